import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BUILD, launchBrowser, shows, startDaemon, submit, visit } from "./harness";
import { image, storeBuild } from "./samples";

const browser = await launchBrowser();
const daemon = await startDaemon(1);

const scenario = (name: string, act: Parameters<typeof visit>[2]): Promise<void> =>
  test(name, () => visit(browser, daemon.url, act));

const older = await storeBuild(daemon, "app", [image("saxpy", "sm_80", 16)]);
const newer = await storeBuild(daemon, "app", [
  image("saxpy", "sm_75", 16),
  image("saxpy", "sm_80", 16),
]);

await scenario(
  "a verdict names its build, and the calculator judges that one",
  async (page, go) => {
    await go("program?name=app&gpu=T4&gpu=sm_80");
    await shows(page.getByRole("status"), "Runs: 1 of 1 kernel", newer);
    await page.getByRole("link", { name: older }).click();
    await shows(page.getByRole("status"), "Fails: 1 of 1 kernel", older, "1 of 2 GPUs (Tesla T4)");
    await shows(page.getByRole("note"), "is not the current build");
    await page.getByRole("button", { name: "Fails: saxpy on Tesla T4" }).click();
    await shows(page.getByRole("dialog"), older);
    await page.getByRole("link", { name: "Open in the calculator" }).click();
    await shows(page.getByRole("region", { name: "T4" }), "Fails", "no-kernel-image");
    await shows(page.getByRole("main"), older);
    await page.getByRole("link", { name: "saxpy" }).click();
    await shows(page.getByRole("region", { name: "What to launch" }), older);
    assert.doesNotMatch(await page.getByRole("region", { name: "Images" }).innerText(), /sm_75/);
  },
);

await scenario("a cell is reached by keyboard, and has a URL", async (page, go) => {
  await go("program?name=app&gpu=T4&gpu=RTX+5090");
  await page.getByRole("button", { name: "Runs: saxpy on Tesla T4" }).focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("dialog"), "RTX 5090", "Fails", "no-kernel-image");
  await page.reload();
  await shows(page.getByRole("dialog"), "RTX 5090");
  await page.keyboard.press("Escape");
  await page.waitForURL((url) => !url.hash.includes("cell="));
});

await scenario("the failures of a whole build come first, with a total", async (page, go) => {
  const healthy = Array.from({ length: 150 }, (_, i) => [
    image(`healthy_${i}`, "sm_75", 32),
    image(`healthy_${i}`, "sm_80", 32),
  ]);
  await storeBuild(daemon, "library", [...healthy.flat(), image("hopper_only", "sm_90", 32)]);
  await go("program?name=library&gpu=T4");
  await shows(page.getByRole("status"), "Fails: 1 of 151 kernels");
  await shows(page.locator(".heat-map tbody tr").nth(1), "hopper_only");
  await shows(page.getByRole("main"), "Kernels 1–50 of 151");
  await page.getByRole("searchbox").fill("health 149");
  await shows(page.getByRole("main"), "Kernels 1–1 of 1", "healthy_149");
});

await scenario("overloads and template instances can be told apart", async (page, go) => {
  const names = ["tile<64>(float*)", "tile<128>(float*)", "scale(float*)", "scale(double*)"];
  const images = names.map((demangled, i) => ({
    kernel: { ...image(`_Z${i}`, "sm_75", 32).kernel, demangled },
  }));
  await storeBuild(daemon, "templates", images);
  await go("program?name=templates&gpu=T4");
  await shows(page.getByRole("status"), "Runs: 4 of 4 kernels");
  const shown = await page.locator(".heat-map a").allInnerTexts();
  assert.deepEqual(shown.sort(), ["scale(double*)", "scale(float*)", "tile<128>", "tile<64>"]);
});

await scenario("a launch that needs an opt-in can be given one", async (page, go) => {
  await go("program?name=app&gpu=sm_80&block=256&shared=96K");
  await shows(page.getByRole("status"), "Fails");
  await page.getByLabel("Opt-in size").fill("96K");
  await shows(page.getByRole("status"), "Runs");
});

await scenario("an old build is removed, and brought back", async (page, go) => {
  await go("program?name=app&gpu=T4");
  const row = page.getByRole("row", { name: older });
  assert.equal(await submit(row, "Remove"), `gpuprobe remove ${older}`);
  await row.waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Undo" }).click();
  await row.waitFor();
});

const scripted = join(BUILD, "stand-in-guard/scripted");
const skip = !existsSync(scripted) && "the guard's stand-ins need cupti.h";

await test("each run reaches Activity and its program's page", { skip }, () =>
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
    await page.locator("summary").click();
    await page.getByRole("link", { name: "Open in the calculator" }).click();
    await shows(page.getByRole("region", { name: "H100" }), "Fails", "needs-opt-in");
    await page.goBack();
    await page.locator("summary").click();
    await page.getByRole("link", { name: "The program" }).click();
    const seen = page.getByRole("region", { name: "Launches seen" });
    await shows(seen.locator("[data-label=Refused]"), /^2$/);
  }),
);

await daemon.stop();
await browser.close();
