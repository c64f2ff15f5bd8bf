import assert from "node:assert/strict";
import { test } from "node:test";

import { launchBrowser, SETTLED, shows, startDaemon, submit, visit } from "./harness";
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

await scenario("a build's totals and order agree with check", async (page, go) => {
  const images = Array.from({ length: 120 }, (_, i) => image(`k${i}`, "sm_75", 16 + i));
  const build = await storeBuild(daemon, "mixed", images);
  const gpus = [{ name: "T4" }];
  const launches = images.map((_, i) => ({ kernel: `k${i}`, block: "1024" }));
  const { results } = await daemon.call("Check", { build, gpus, launches });
  const failing = results.filter(({ verdict }) => verdict === "fails").map((it) => it.kernel);
  assert.equal(failing.length, 71);
  await go("program?name=mixed&gpu=T4&block=1024");
  await shows(page.getByRole("status"), "Fails: 71 of 120 kernels");
  await page.getByRole("link", { name: "Next" }).click();
  await shows(page.locator(SETTLED), "Kernels 51–100 of 120");
  const shown = await page.locator(".heat-map a").allInnerTexts();
  assert.deepEqual(shown.slice(0, 22), [...failing.slice(50), "k0"]);
});

await scenario("a library of NVIDIA's is not failed for other GPUs' kernels", async (page, go) => {
  const images = [image("gemm_turing", "sm_75", 32), image("gemm_hopper", "sm_90", 32)];
  await storeBuild(daemon, "libcublas.so.13", images);
  await go("program?name=libcublas.so.13&gpu=T4&gpu=sm_90");
  await shows(page.getByRole("status"), "Runs: 2 of 2 kernels");
  await page.getByRole("button", { name: "Not used on this GPU: gemm_hopper on Tesla T4" }).click();
  await shows(page.getByRole("dialog"), "other kernels for this GPU");
  await go("program?name=libcublas.so.13&gpu=T4&gpu=sm_61");
  await shows(page.getByRole("status"), "Fails: 2 of 2 kernels", "1 of 2 GPUs (sm_61)");
});

await scenario("a build with deleted kernels gets no total", async (page, go) => {
  await storeBuild(daemon, "partial", [image("kept", "sm_75", 16), image("lost", "sm_90", 16)]);
  await daemon.call("Delete", { keys: ["kernel/lost@sm_90"] });
  await go("program?name=partial&gpu=T4");
  await shows(page.getByRole("alert"), "store its file again");
});

await daemon.stop();
await browser.close();
