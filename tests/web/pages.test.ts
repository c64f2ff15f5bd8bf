import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { launchBrowser, shows, SOURCE, startDaemon, visit } from "./harness";
import { image, seen, storeSamples } from "./samples";

const browser = await launchBrowser();
const daemon = await startDaemon(2);
await storeSamples(daemon);

const scenario = (name: string, act: Parameters<typeof visit>[2]) =>
  test(name, () => visit(browser, daemon.url, act));

await scenario("devices are listed, searched and flagged for mixed drivers", async (page) => {
  const rows = page.locator("tbody tr");
  await shows(rows, "H100 80GB HBM3", "132", "227 KiB", "workstation");
  await shows(rows, "RTX 4090", "render-1", "550.54.15", "differs");
  await shows(page.getByRole("note"), "580.178.04 on 2 GPUs, 550.54.15 on 1 GPU");
  await page.getByRole("searchbox").fill("1080 ti");
  await page.getByRole("link", { name: "search the catalog" }).click();
  await shows(rows, "GTX 1080 Ti", "6.1");
  assert.equal(await rows.count(), 1);
});

await scenario("a profile shows each fact's source and its history", async (page) => {
  await page.getByRole("link", { name: "RTX 4090" }).click();
  await shows(page.getByRole("row"), "Multiprocessors", "128", "probed");
  await shows(page.getByRole("row"), "Registers per SM", "65,536", "architecture");
  await shows(page.getByRole("region", { name: "History" }), "Driver: 535.183.01 → 550.54.15");
});

await scenario("a comparison highlights only what differs", async (page) => {
  await page.getByLabel("Compare RTX 4090").check();
  await page.getByLabel("Compare H100").first().check();
  await page.getByRole("link", { name: "Compare 2 GPUs" }).click();
  await shows(page.locator("tr.differs"), "opted in", "99 KiB", "227 KiB");
  await shows(page.locator("tr:not(.differs)"), "Warp size");
  await page.getByLabel("Differences only").check();
  await page.getByText("Warp size").waitFor({ state: "detached" });
});

await scenario("a pasted listing is previewed and stored", async (page, go) => {
  await go("paste");
  await page.getByRole("textbox").fill("Dear all, my program crashes.");
  await shows(page.getByRole("alert"), "listing");
  const listing = readFileSync(join(SOURCE, "tests/fixtures/h100/nvidia-smi.txt"), "utf8");
  await page.getByRole("textbox").fill(listing);
  await page.getByRole("button", { name: "Store 1 GPU" }).click();
  await shows(page.getByRole("row"), "Global memory", "imported");
  await shows(page.getByRole("region", { name: "History" }), "First stored");
  const { devices } = await daemon.call("Devices", { gpus: [{ name: "stored" }] });
  assert.equal(devices.filter(({ source }) => source === "imported").length, 1);
});

await scenario("a kernel shows what to launch and plots its tuning results", async (page, go) => {
  await go("kernels?q=sax");
  await page.getByRole("link", { name: "saxpy" }).first().click();
  const launches = page.getByRole("region", { name: "What to launch" }).getByRole("row");
  await shows(launches, "H100", "256", "measured");
  await shows(page.getByRole("region", { name: "Tuning results" }), "4 trials took 0.25 ms");
  const plot = page.getByRole("figure", { name: "Time against block" });
  await plot.press("ArrowRight");
  await plot.press("ArrowRight");
  await shows(plot.getByRole("status"), "128", "0.5 ms");
});

await scenario("a spec shows the service's safe values for each GPU", async (page, go) => {
  await go("spec?name=hvm.evaluator&gpu=GTX+1080+Ti");
  const request = { name: "hvm.evaluator", gpus: [{ name: "1080 ti" }] };
  const length = (await daemon.call("Fit", request)).results[0]?.values.L;
  assert(length);
  await shows(
    page.getByRole("row"),
    "GTX 1080 Ti",
    length.toLocaleString("en-US"),
    "shared-memory",
  );
});

await scenario("the calculator answers as you type, and its fix runs", async (page, go) => {
  await go("calculator");
  const h100 = page.getByRole("region", { name: "H100" });
  await page.getByLabel("Registers per thread").fill("78");
  await shows(h100, "Runs", "24 of 64 warps", "Limited by registers");
  assert.equal(await page.locator("figure canvas").count(), 3);
  await page.getByLabel("Block", { exact: true }).fill("1024");
  await shows(h100, "Fails", "registers/", "768");
  await page.reload();
  await h100.getByRole("button", { name: "Apply the fix" }).click();
  await shows(h100, "Runs");
  await page.getByLabel("Dynamic shared", { exact: true }).fill("lots");
  await shows(page.getByRole("alert"), "lots");
  assert.equal(await page.getByRole("button", { name: "Try again" }).count(), 0);
});

await scenario("a stored kernel and a GPU are picked by keyboard", async (page, go) => {
  await go("calculator?gpu=");
  await page.getByRole("combobox", { name: "Find a stored kernel" }).fill("regs_b");
  await shows(page.locator("[role=listbox][aria-busy=false]"), /^regs_b\s*$/);
  await page.keyboard.press("Enter");
  await page.getByRole("combobox", { name: "Add a GPU" }).fill("1080ti");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("region", { name: "GTX 1080 Ti" }), "Fails", "no-kernel-image");
});

await scenario("a cell of the heat map opens its findings, and has a URL", async (page, go) => {
  await go("portability?q=saxpy");
  await page.getByRole("button", { name: "Runs: saxpy on H100" }).first().focus();
  for (let step = 0; step < 8; ++step) await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("dialog"), "RTX 5090", "Fails", "no-kernel-image");
  await page.reload();
  await shows(page.getByRole("dialog"), "RTX 5090");
  await page.keyboard.press("Escape");
  await page.waitForURL(/portability\?q=saxpy$/);
});

await scenario("a binary's heat map ignores other builds of its kernels", async (page, go) => {
  const binary = { id: "hopper", name: "hopper-only", kernels: ["saxpy@sm_90"] };
  const { records } = await daemon.call("List", { kind: "kernel", subject: "saxpy" });
  const kernels = records.map((record) => record.kernel?.id ?? "");
  const newer = { id: "portable", name: "portable", kernels };
  await daemon.call("Put", { records: [{ binary }, { binary: newer }] });
  await go("portability?q=saxpy");
  await page.getByRole("button", { name: "Runs: saxpy on GTX 1080 Ti" }).waitFor();
  await page.getByRole("link", { name: "Judge one binary" }).click();
  const row = page.getByRole("row", { name: "hopper-only" });
  await row.getByRole("link", { name: "Where it runs" }).click();
  await page.getByRole("button", { name: "Fails: saxpy on GTX 1080 Ti" }).waitFor();
  await page.getByRole("button", { name: "Runs: saxpy on H100" }).first().waitFor();
});

await scenario("refused and repaired launches appear as they happen", async (page, go) => {
  await go("activity");
  await shows(page.getByRole("main"), "No launch was refused", "Live");
  const records = [
    await seen(daemon, { kernel: "plain", grid: "1", block: "256" }),
    await seen(daemon, { kernel: "regs_b", grid: "1", block: "1024" }),
    await seen(daemon, { kernel: "saxpy", grid: "1", block: "256", dynamic_shared: "64K" }, true),
  ];
  await daemon.call("Put", { records });
  const entries = page.getByRole("log").locator("summary");
  await shows(entries, "Refused", "regs_b");
  await shows(entries, "Repaired", "saxpy");
  assert.equal(await entries.count(), 2);
  await page.getByLabel("Clean ones too").check();
  await shows(entries, "Runs", "plain");
});

await scenario("a pasted error is explained", async (page, go) => {
  await go("activity");
  await page.getByRole("textbox").fill("no kernel image is available for execution on the device");
  await shows(page.getByRole("region", { name: "Explain an error" }), "no-kernel-image", "Fix");
});

await scenario("long lists come in pages that the history remembers", async (page, go) => {
  const records = Array.from({ length: 120 }, (_, i) => image(`paged_${i}`, "sm_90", 32));
  await daemon.call("Put", { records });
  await go("kernels?q=paged_");
  await page.getByRole("link", { name: "Next" }).click();
  await shows(page.getByRole("main"), "51–100 of 120", "paged_99");
  await page.goBack();
  await shows(page.getByRole("main"), "1–50 of 120", "paged_0");
});

await scenario("no page is wider than a phone", async (page, go) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const views = ["devices", "compare", "kernels", "kernel?name=saxpy", "spec?name=hvm.evaluator"];
  for (const view of [...views, "calculator", "portability", "activity"]) {
    await go(view);
    await page.reload();
    await page.waitForSelector("main:has(h1):not(:has([aria-busy=true]))");
    assert((await page.evaluate("document.documentElement.scrollWidth")) <= 360, view);
  }
});

await daemon.stop();
await browser.close();
