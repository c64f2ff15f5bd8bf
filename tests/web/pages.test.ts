import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { launchBrowser, SETTLED, shows, SOURCE, startDaemon, submit, visit } from "./harness";
import { image, seen, storeSamples } from "./samples";

const browser = await launchBrowser();
const daemon = await startDaemon(2);
await storeSamples(daemon);

const scenario = (name: string, act: Parameters<typeof visit>[2]) =>
  test(name, () => visit(browser, daemon.url, act));

await scenario("devices are listed, searched and flagged for mixed drivers", async (page, go) => {
  await go("devices");
  const rows = page.locator("tbody tr");
  await shows(rows, "H100 80GB HBM3", "132", "227 KiB", "workstation");
  await shows(rows, "RTX 4090", "render-1", "550.54.15", "differs");
  await shows(page.getByRole("note"), "580.178.04 on 2 GPUs, 550.54.15 on 1 GPU");
  await page.getByRole("searchbox").fill("1080 ti");
  await shows(rows, "GTX 1080 Ti", "6.1");
  assert.equal(await rows.count(), 1);
});

await scenario("a card is found by what people call it", async (page, go) => {
  const cards = {
    "3060 12gb": "RTX 3060 12GB",
    "jetson nano": "Jetson Nano",
    "h100 sxm": "H100 80GB HBM3",
    "dgx spark": /GB10|Spark/,
    "jetson tx1": "Jetson TX1",
    "orin nx 8gb": "Jetson Orin NX 8GB",
    "4090 ": "render-1",
    sm_86: "8.6",
    sm_89: "render-1",
    "550.54": "render-1",
  };
  await go("devices");
  for (const [typed, name] of Object.entries(cards)) {
    await page.getByRole("searchbox").fill(typed);
    await shows(page.locator("tbody tr"), name);
  }
});

await scenario("a kernel is found by its words and by its mangled name", async (page, go) => {
  const mangled = "_Z9flash_fwdILi128EEvPf";
  const kernel = { ...image(mangled, "sm_90", 32).kernel, demangled: "flash_fwd<128>(float*)" };
  await daemon.call("Put", { records: [{ kernel }] });
  for (const typed of ["flash 128", "flash_fwd ", mangled]) {
    await go(`kernels?q=${encodeURIComponent(typed)}`);
    await page.reload();
    await shows(page.getByRole("main"), "flash_fwd<128>", "1–1 of 1");
  }
  await page.getByRole("link", { name: "flash_fwd" }).click();
  await page.getByRole("link", { name: "← Kernels" }).click();
  await shows(page.getByRole("main"), "1–1 of 1");
});

await scenario("a profile shows each fact's source and its history", async (page, go) => {
  await go("devices");
  await shows(page.getByRole("main"), "GPUs 1–3 of 3");
  await page.getByRole("link", { name: "RTX 4090" }).click();
  await shows(page.getByRole("row"), "Multiprocessors", "128", "probed");
  await shows(page.getByRole("row"), "Registers per SM", "65,536", "architecture");
  await shows(page.getByRole("region", { name: "History" }), "Driver: 535.183.01 → 550.54.15");
});

await scenario("a comparison highlights only what differs", async (page, go) => {
  await go("devices");
  await page.getByLabel("Compare RTX 4090").check();
  await page.getByLabel("Compare H100").first().check();
  await page.getByRole("link", { name: "Compare 2 GPUs" }).click();
  await shows(page.locator("tr.differs"), "opted in", "99 KiB", "227 KiB");
  await shows(page.locator("tr:not(.differs)"), "Warp size");
  await page.getByLabel("Differences only").check();
  await page.getByText("Warp size").waitFor({ state: "detached" });
});

await scenario("a comparison claims no difference that it does not know", async (page, go) => {
  await go("compare?gpu=sm_90&gpu=H100+PCIe");
  await shows(page.locator("tr:not(.differs)"), "Multiprocessors", "unknown", "114");
  await go("compare?gpu=T4&differences=1");
  await shows(page.getByRole("main"), "Add another GPU", "Warp size");
  const { devices } = await daemon.call("Devices", { gpus: [{ name: "sm_20+" }] });
  await go(
    `compare?${devices
      .slice(0, 14)
      .map(({ name }) => `gpu=${name}`)
      .join("&")}`,
  );
  await shows(page.getByRole("note"), "the first 12 of your 14");
});

await scenario(
  "a bug report gives its card, cause and remedy, and no link changes",
  async (page, go) => {
    await go("compare");
    await page.waitForURL(/gpu=/);
    const shared = page.url();
    await page.locator("thead th").first().waitFor();
    const cards = await page.locator("thead th").allInnerTexts();

    await go("explain");
    await page.getByRole("textbox").fill("Dear all, my program crashes.");
    await shows(page.getByRole("main"), "No card was found", "No CUDA failure");
    const listing = readFileSync(join(SOURCE, "tests/fixtures/h100/nvidia-smi.txt"), "utf8");
    const error = "CUDA error: no kernel image is available for execution on the device";
    await page.getByRole("textbox").fill(`It fails here:\n${error}\n\n${listing}`);
    await shows(page.getByRole("region", { name: "The card" }), "H100", "9.0");
    await shows(page.getByRole("region", { name: "The cause" }), "no-kernel-image", "Fix");
    await page.getByRole("button", { name: "Store 1 GPU" }).click();
    await page.getByRole("row", { name: "imported" }).getByRole("link").click();
    await shows(page.getByRole("region", { name: "History" }), "First stored");
    const imported = page.url();

    await page.goto(shared);
    await page.locator("thead th a").first().waitFor();
    assert.deepEqual(await page.locator("thead th").allInnerTexts(), cards);

    await page.goto(imported);
    await submit(page.getByRole("main"), "Remove");
    await shows(page.getByRole("main"), "GPUs 1–3 of 3");
  },
);

await scenario("a kernel shows what to launch and plots its tuning results", async (page, go) => {
  await go("kernels?q=sax");
  await page.getByRole("link", { name: "saxpy" }).first().click();
  const launches = page.getByRole("region", { name: "What to launch" }).getByRole("row");
  await shows(launches, "H100", "256", "measured");
  await shows(page.getByRole("region", { name: "Tuning results" }), "4 usable trials took 0.25 ms");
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
  await shows(page.getByRole("figure"), "block size", "now 768");
  await page.getByRole("link", { name: "Undo the fix" }).click();
  await shows(h100, "Fails");
  await page.getByLabel("Dynamic shared", { exact: true }).fill("lots");
  await shows(page.getByRole("alert"), /^Dynamic shared.*lots/);
  assert.equal(await page.locator("[aria-invalid]").getAttribute("name"), "dynamic_shared");
  assert.equal(await page.getByRole("button", { name: "Try again" }).count(), 0);
});

await scenario("a fix keeps all of the work, and allows a large cluster", async (page, go) => {
  const outcome = page.getByRole("region", { name: "H100" });
  const volume = async (label: string): Promise<number> => {
    const text = await page.getByLabel(label, { exact: true }).inputValue();
    return text.split("x").reduce((product, side) => product * Number(side), 1);
  };
  await go("calculator?gpu=H100+PCIe&registers=78&block=32,32&grid=1,60000");
  await outcome.getByRole("button", { name: "Apply the fix" }).click();
  await shows(outcome, "Runs");
  assert((await volume("Grid")) * (await volume("Block")) >= 60_000 * 1024);
  await go("calculator?gpu=H100+PCIe&cluster=16");
  await outcome.getByRole("button", { name: "Apply the fix" }).click();
  await shows(page.getByRole("note"), "The fix is applied");
  await outcome.getByRole("button", { name: "Apply the fix" }).waitFor({ state: "detached" });
  await page.waitForSelector(SETTLED);
  assert.doesNotMatch(await outcome.innerText(), /Fails/);
});

await scenario("no curve shows a failing launch as running", async (page, go) => {
  await go("calculator?gpu=sm_80&shared=64K");
  await shows(page.getByRole("region", { name: "sm_80" }), "Fails", "opt");
  assert.equal(await page.getByRole("figure").count(), 0);
  await page.getByLabel("Opt-in size").fill("64K");
  await shows(page.getByRole("region", { name: "sm_80" }), "Runs", "25%");
  await shows(page.getByRole("figure"), "now 64 KiB");
});

await scenario("numbers are read as they are meant, and shown exactly", async (page, go) => {
  await go("calculator?gpu=T4&grid=65,536");
  await page.getByRole("button", { name: "Use 65536" }).click();
  assert.equal(await page.getByLabel("Grid").inputValue(), "65536");
  await page.getByLabel("Block", { exact: true }).fill("32 × 4");
  await shows(page.getByRole("region", { name: "T4" }), "Runs", "8 blocks");
  await page.getByLabel("Grid").fill("9007199254740993");
  await shows(page.getByRole("region", { name: "T4" }), "9,007,199,254,740,993");
});

await scenario("a stored kernel and a GPU are picked by keyboard", async (page, go) => {
  await go("calculator?gpu=");
  await page.getByRole("combobox", { name: "Find a stored kernel" }).fill("regs_b");
  await shows(page.locator("[role=listbox][aria-busy=false]"), /^regs_b\s*$/);
  await page.keyboard.press("Enter");
  await page.getByRole("combobox", { name: "Add a GPU" }).fill("1080ti");
  await shows(page.locator("[role=listbox][aria-busy=false]"), /^GTX 1080 Ti/);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("region", { name: "GTX 1080 Ti" }), "Fails", "no-kernel-image");
  await page.getByRole("button", { name: "Remove GTX 1080 Ti" }).click();
  await page.locator("[aria-label='Add a GPU']:focus").waitFor();
});

await scenario("refused and repaired launches appear as they happen", async (page, go) => {
  await go("activity");
  await shows(page.getByRole("main"), "No launch was refused");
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
  await shows(entries, "Clean", "plain");
});

await scenario("long lists come in pages that the history remembers", async (page, go) => {
  const records = Array.from({ length: 120 }, (_, i) => image(`paged_${i}`, "sm_90", 32));
  await daemon.call("Put", { records });
  await go("kernels?q=paged_");
  await page.getByRole("link", { name: "Next" }).click();
  await shows(page.getByRole("main"), "51–100 of 120", "paged_20");
  await page.goBack();
  await shows(page.getByRole("main"), "1–50 of 120", "paged_119");
});

await scenario("nothing but a matrix scrolls sideways on a phone", async (page, go) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const views = ["devices", "compare", "kernels", "kernel?name=saxpy", "spec?name=hvm.evaluator"];
  const more = [
    "programs",
    "program?name=h100.cubin",
    "calculator",
    "activity",
    "choices",
    "history",
  ];
  for (const view of [...views, ...more]) {
    await go(view);
    await page.reload();
    await page.waitForSelector(SETTLED);
    const widths = await page
      .locator("html, .list")
      .evaluateAll((all) => all.map((it) => it.scrollWidth));
    assert(Math.max(...widths) <= 360, view);
  }
});

await daemon.stop();
await browser.close();
