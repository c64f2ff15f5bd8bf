import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";

import { modelName } from "../../web/src/format";
import { BUILD, launchBrowser, SETTLED, shows, startDaemon, submit, visit } from "./harness";

const browser = await launchBrowser();
const daemon = await startDaemon(1);

const wholeProgram = (page: Page): Locator =>
  page.getByRole("region", { name: "The whole program" });

const scripted = join(BUILD, "stand-in-guard/scripted");
const noGuard = !existsSync(scripted) && "the guard's stand-ins need cupti.h";

await test("each run reaches Activity and its program's page", { skip: noGuard }, () =>
  visit(browser, daemon.url, async (page, go) => {
    const load = `load ${join(BUILD, "test-kernels/guard/faults.fatbin")}`;
    const script = ["init", load, "launch reverse shared=98304 returns=1"];
    await go("activity");
    await shows(page.getByRole("main"), "No launch was refused");
    for (const runs of [1, 2]) {
      daemon.gpuprobe("run", "--", "env", "-u", "LD_LIBRARY_PATH", scripted, ...script);
      await shows(page.locator("summary"), "Refused", "reverse", `${runs}×`);
    }
    assert.equal(await page.locator("summary").count(), 1);
    assert.doesNotMatch(await page.locator("summary").innerText(), /_Z/);
    await page.getByRole("searchbox").fill("reverse(");
    await shows(page.locator(SETTLED), "Launches 1–1 of 1");
    await page.locator("summary").click();
    await page.getByRole("link", { name: "Open in the calculator" }).click();
    await shows(page.getByRole("region", { name: "H100" }), "Fails", "needs-opt-in");
    await page.goBack();
    await page.locator("summary").click();
    await page.getByRole("link", { name: "The program" }).click();
    await shows(wholeProgram(page).getByRole("row"), "H100", "Fails", "reverse", "a run on a GPU");
  }),
);

const cases = join(BUILD, "test-kernels/dry/cases");
const skip = !existsSync(cases) && "a sanitizer's build has no dry run";

const scenario = (name: string, act: Parameters<typeof visit>[2]): Promise<void> =>
  test(name, { skip }, () => visit(browser, daemon.url, act));

const WORDS = { ok: "Runs", fails: "Fails", unknown: "Unknown" };

/** Each card's verdict as the command gave it, in the page's words. */
function runDry(command: string): Array<[gpu: string, verdict: string]> {
  const printed = daemon.shell(`gpuprobe run --dry --json --as common ${command} 2>&1 | tail -n 1`);
  const results: Array<{ gpu: string; verdict: keyof typeof WORDS }> = JSON.parse(printed).results;
  return results.map(({ gpu, verdict }) => [modelName(gpu), WORDS[verdict]]);
}

async function verdictsOn(page: Page): Promise<string[][]> {
  const rows = await wholeProgram(page).locator("tbody tr").all();
  return Promise.all(
    rows.map(async (row) => (await row.locator("td").allInnerTexts()).slice(0, 2)),
  );
}

await scenario("a dry run shows for each card, with a lack of memory first", async (page, go) => {
  // The failure is accepted for this command only, and is still the program's.
  const cards = runDry(`--ignore global-memory -- env A=1 ${cases} allocate 14000`);
  const failing = cards.filter(([, verdict]) => verdict === "Fails").map(([gpu]) => gpu);
  assert(failing.length > 0 && failing.length < cards.length);
  const total = `Fails: ${failing.length} of ${cards.length} GPUs`;
  await go("programs");
  await shows(page.getByRole("row", { name: "cases" }), total);
  await go("program?name=cases&gpu=RTX+3060+12GB&gpu=RTX+4090");
  await shows(wholeProgram(page).getByRole("status"), total, "cases@");
  const shown = await verdictsOn(page);
  assert.deepEqual([...shown].sort(), [...cards].sort());
  assert(shown.slice(0, failing.length).every(([, verdict]) => verdict === "Fails"));

  const kernels = page.getByRole("region", { name: "Each kernel" });
  await kernels.getByLabel(/^Fails: the whole program on RTX 3060/).waitFor();
  await kernels.getByLabel("Runs: the whole program on RTX 4090").waitFor();
  await shows(kernels.getByRole("status"), "the whole program failed or is unknown on RTX 3060");
  await wholeProgram(page).locator("tbody a").first().click();
  await page.reload();
  await shows(page.getByRole("dialog"), "global-memory/", "cudaMalloc, from");
});

await scenario("a run that cards share is stored for each of them", async (page, go) => {
  const cards = runDry(`-- ${cases} healthy`);
  await go("program?name=cases");
  await shows(wholeProgram(page), `Runs: ${cards.length} of ${cards.length} GPUs`);
  await page.getByRole("link", { name: "See its launches" }).click();
  await shows(page.getByRole("main"), `Launches 1–${cards.length} of ${cards.length}`);
  for (const [gpu] of cards) await shows(page.locator("summary"), `run dry as ${gpu} ·`);
  assert.doesNotMatch(
    daemon.shell("gpuprobe export"),
    /healthy/,
    "a command's arguments may be secret",
  );
});

await scenario("an undecided run replaces a clean one, and never reads Runs", async (page, go) => {
  await go("program?name=cases");
  const cards = runDry(`-- ${cases} verify`);
  await shows(wholeProgram(page), `Unknown: ${cards.length} of ${cards.length} GPUs`, "status 3");
  assert.doesNotMatch(await wholeProgram(page).innerText(), /Runs/);
});

await scenario("a script is listed as a program, and can be removed", async (page, go) => {
  // The launches come from a process that is named as Python's is.
  const python = join(daemon.home, "python3");
  symlinkSync(cases, python);
  runDry(`-- ${python} shared 98304 scripts/train.py`);
  await go("programs");
  await page.getByRole("link", { name: "train.py" }).click();
  await shows(wholeProgram(page).getByRole("row"), "Tesla T4", "Fails", "staged");
  assert.equal(await page.getByRole("region").count(), 1);
  await page.getByRole("link", { name: "See its launches" }).click();
  await shows(page.locator("summary"), "Refused", "train.py run dry as Tesla T4");
  await page.goBack();
  assert.equal(
    await submit(page.getByRole("main"), "Remove the program"),
    "gpuprobe remove train.py",
  );
  await shows(page.locator(SETTLED), "Programs 1–2 of 2");
});

await daemon.stop();
await browser.close();
