import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { launchBrowser, SETTLED, shows, SOURCE, startDaemon, submit, visit } from "./harness";
import { image, probed, storeBuild, storeSamples } from "./samples";

const browser = await launchBrowser();
const daemon = await startDaemon(1);
await storeSamples(daemon);

const scenario = (name: string, act: Parameters<typeof visit>[2]): Promise<void> =>
  test(name, () => visit(browser, daemon.url, act));

await scenario("Next goes to the top of the list", async (page, go) => {
  const records = Array.from({ length: 120 }, (_, i) => image(`paged_${i}`, "sm_90", 32));
  await daemon.call("Put", { records });
  await go("kernels?q=paged_");
  await page.getByRole("link", { name: "Next" }).click();
  await shows(page.locator(SETTLED), "51–100 of 120");
  const top = (await page.locator("tbody tr").first().boundingBox())?.y ?? -1;
  assert(top >= 0 && top < 300, `the first row is at ${top}`);
});

await scenario("a slow Store is busy until it is answered", async (page, go) => {
  let answer = (): void => undefined;
  const held = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/api/Import", (route) => held.then(() => route.continue()));
  await go("explain");
  const listing = readFileSync(join(SOURCE, "tests/fixtures/h100/nvidia-smi.txt"), "utf8");
  await page.getByRole("textbox").fill(listing);
  await page.getByRole("button", { name: "Store 1 GPU" }).click();
  assert(await page.getByRole("button", { name: "Working…" }).isDisabled());
  answer();
  await shows(page.getByRole("row"), "imported");
});

await scenario("a wide comparison keeps its labels in view", async (page, go) => {
  await page.setViewportSize({ width: 600, height: 700 });
  await go(`compare?${[50, 61, 70, 75, 80, 86, 89, 90].map((sm) => `gpu=sm_${sm}`).join("&")}`);
  const label = page.getByRole("rowheader", { name: "Warp size" });
  await label.waitFor();
  const scrolled = await page.locator(".scroll").evaluate((it) => {
    it.scrollTo(10_000, 0);
    return it.scrollLeft;
  });
  assert(scrolled > 100);
  assert(((await label.boundingBox())?.x ?? -1) >= 0);
});

await scenario("one of a unit is singular", async (page, go) => {
  const kernel = { ...image("lone", "sm_75", 16).kernel, launch_bounds: 1, max_threads: 1 };
  await daemon.call("Put", { records: [{ kernel }] });
  await go("calculator?kernel=lone&gpu=T4&block=2");
  await shows(page.getByRole("region", { name: "T4" }).locator("dd"), /^1 thread$/);
});

await scenario("a failed Occupancy call is an error, and not a bare Runs", async (page, go) => {
  await page.route("**/api/Occupancy", (route) => route.abort(), { times: 1 });
  await go("calculator?gpu=T4");
  await shows(page.getByRole("alert"), "does not answer");
  await page.getByRole("button", { name: "Try again" }).click();
  await shows(page.getByRole("region", { name: "T4" }), "Runs", "100%");
});

await scenario("the focus stays after the last GPU that fits is added", async (page, go) => {
  await go(`calculator?${[70, 75, 80, 86, 89].map((sm) => `gpu=sm_${sm}`).join("&")}`);
  await page.getByRole("combobox", { name: "Add a GPU" }).fill("1080ti");
  await shows(page.locator("[role=listbox][aria-busy=false]"), /^GTX 1080 Ti/);
  await page.keyboard.press("Enter");
  await page.getByRole("region", { name: "GTX 1080 Ti" }).waitFor();
  await page.keyboard.press("ArrowDown");
  await shows(page.getByRole("listbox"), "This page takes 6 GPUs");
});

await scenario("the card that was measured is among a kernel's first cards", async (page, go) => {
  const measured = { kernel: "saxpy@sm_61", kernel_name: "saxpy", kind: "measured" } as const;
  const choice = { ...measured, gpu: "Tesla P40", values: { block: 64 }, time_ms: 1 };
  await daemon.call("Put", { records: [{ choice }] });
  await go("kernel?name=saxpy");
  await shows(page.getByRole("region", { name: "What to launch" }).getByRole("row"), "P40");
});

await scenario("the plots mark the registers of each image that is loaded", async (page, go) => {
  await storeBuild(daemon, "app", [image("scale", "sm_75", 40), image("scale", "sm_90", 72)]);
  await go("calculator?kernel=scale&gpu=T4&gpu=sm_90&block=32x4");
  await shows(page.getByRole("figure"), "registers", "now 40, 72");
  await shows(page.getByRole("figure"), "block size", "now 128");
});

await scenario("a bad field is marked, and no other", async (page, go) => {
  const marked = page.locator("[aria-invalid]");
  await go("calculator?gpu=T4&registers=-1");
  await shows(page.getByRole("alert"), /^Registers per thread/);
  assert.equal(await marked.getAttribute("name"), "registers");
  await go("program?name=app&gpu=T4&opt_in=some");
  await shows(page.getByRole("alert"), /^Opt-in size.*some/);
  await go("spec?name=hvm.evaluator&gpu=T4");
  await submit(page.getByRole("region", { name: "Safe values" }), "Pin", { L: "7" });
  await shows(page.getByRole("alert"), "L=7 is not among");
  assert.equal(await marked.getAttribute("name"), "L");
  // This error starts with the name of a field, and is about a kernel.
  await daemon.call("Put", { records: [image("grid", "sm_75", 16)] });
  await go("calculator?kernel=grid&build=app&gpu=T4");
  await shows(page.getByRole("alert"), "has no kernel named");
  assert.equal(await marked.count(), 0);
});

await scenario("mixed drivers are counted over every page", async (page, go) => {
  const { device } = await probed(daemon, "t4", "rack", "580.178.04");
  const records = Array.from({ length: 60 }, (_, i) => ({
    device: { ...device, uuid: `GPU-${i}` },
  }));
  await daemon.call("Put", { records });
  await go("devices");
  await shows(page.getByRole("note"), "580.178.04 on 61 GPUs, 550.54.15 on 1 GPU.");
  assert.doesNotMatch(await page.getByRole("table").innerText(), /4090|differs/);
  await page.getByRole("link", { name: "550.54.15" }).click();
  await shows(page.getByRole("main"), "RTX 4090", "differs", "GPUs 1–1 of 1");
});

await scenario("a node whose driver is broken is named, with the reason", async (page, go) => {
  const report = { run: "1", gpus: ["GPU-render-1"], probe_error: "the driver does not load" };
  await daemon.call("Sync", { node: "render-1", version: "1", report });
  await go("devices?q=render");
  // A report changes no record, so an open page sees it only at its next poll.
  await page.reload();
  await shows(page.getByRole("note"), "1 node could not probe", "render-1 (the driver does not");
  await shows(page.getByRole("row"), "RTX 4090", "probe fails");
});

await daemon.stop();
await browser.close();
