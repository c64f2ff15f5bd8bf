import assert from "node:assert/strict";
import { test } from "node:test";

import { launchBrowser, shows, startDaemon, visit } from "./harness";
import { H100, image, seen, storeBuild } from "./samples";

const browser = await launchBrowser();
const daemon = await startDaemon(0);
const MARKUP = `<script>alert(1)</script><img src=x onerror="alert(2)">`;

await test("an empty database says what to do next on every page", () =>
  visit(browser, daemon.url, async (page, go) => {
    const advice = {
      devices: "Paste a listing from another machine",
      kernels: "gpuprobe inspect",
      specs: "gpuprobe params add",
      choices: "gpuprobe tune",
      calculator: "Limited by",
      programs: "gpuprobe inspect",
      history: "Nothing has been changed",
      activity: "gpuprobe run",
      nowhere: "There is no such page",
    };
    for (const [view, text] of Object.entries(advice)) {
      await go(view);
      await shows(page.getByRole("main"), text);
    }
  }));

await test("the link's token leaves the address bar, and signing out forgets it", () =>
  visit(browser, daemon.url, async (page, go) => {
    await shows(page.getByRole("banner"), "administrator");
    assert.equal(page.url(), `${daemon.address}#/programs`);
    await go("kernels");
    await page.getByRole("button", { name: "Sign out" }).click();
    await shows(page.getByRole("heading"), "Sign in");
  }));

await test("a kernel and a GPU named like markup stay text", () =>
  visit(browser, daemon.url, async (page, go) => {
    const device = { name: MARKUP, uuid: "GPU-1", compute_capability: "9.0", notes: [MARKUP] };
    const measured = { kernel: `${MARKUP}@sm_90`, kind: "measured", time_ms: 1 } as const;
    const choice = { ...measured, gpu: `${H100} ${MARKUP}`, values: { block: 64 }, note: MARKUP };
    await daemon.call("Put", { records: [{ device }, image(MARKUP, "sm_90", 200), { choice }] });
    await daemon.call("Put", { records: [await seen(daemon, { kernel: MARKUP, block: "1024" })] });
    await storeBuild(daemon, "marked", [image(MARKUP, "sm_90", 200)]);
    const name = encodeURIComponent(MARKUP);
    const views = ["devices", "device?id=GPU-1", "compare", "kernels", `kernel?name=${name}`];
    const more = [
      "choices",
      `calculator?kernel=${name}`,
      `program?name=marked&cell=${name}&on=GPU-1`,
    ];
    for (const view of [...views, ...more, "activity", "history"]) {
      await go(view);
      await page.reload();
      await shows(page.locator("main:not(:has([aria-busy=true]))"), MARKUP);
      assert.equal(await page.locator("main :is(script, img)").count(), 0, view);
    }
  }));

await test("without the token the page shows devices and nothing else", () =>
  visit(browser, daemon.address, async (page, go) => {
    await daemon.call("Put", { records: [image("private_kernel", "sm_90", 32)] });
    await go("devices?in=catalog&q=4090");
    await shows(page.getByRole("row"), "RTX 4090");
    for (const view of ["kernels", "programs", "activity"]) {
      await go(view);
      await shows(page.getByRole("heading"), "Sign in");
    }
    await go("kernels");
    // Or the typing may go to the last view's form, which is about to be replaced.
    await page.reload();
    await page.getByLabel("Link or token").fill("not-the-token");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("note"), "That token is wrong");
    await page.getByLabel("Link or token").fill(daemon.token);
    await page.keyboard.press("Enter");
    await shows(page.getByRole("row"), "private_kernel");
  }));

await test("signing in with the whole link keeps the view and its pasted text", () =>
  visit(browser, daemon.address, async (page, go) => {
    await go("explain");
    await page.getByLabel("Report").fill("cudaErrorNoKernelImageForDevice");
    await shows(page.getByRole("main"), "Sign in to have the error explained");
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.getByLabel("Link or token").fill(daemon.url);
    await page.keyboard.press("Enter");
    await shows(page.getByRole("main"), "no-kernel-image");
  }));

await test("a slow answer shows as loading, and a stopped daemon as an error", () =>
  visit(browser, daemon.url, async (page, go) => {
    await shows(page.getByRole("main"), "marked");
    const held = new Promise<() => void>((resolve) => {
      page.route("**/api/List", (route) => resolve(() => route.continue()), { times: 1 });
    });
    await go("activity");
    await shows(page.getByRole("status"), "Loading");
    (await held)();
    await shows(page.getByRole("log"), "Refused");
    await go("calculator");
    await daemon.stop();
    await shows(page.getByRole("alert"), "The daemon does not answer");
    await page.getByRole("combobox", { name: "Find a stored kernel" }).fill("saxpy");
    await shows(page.getByRole("listbox"), "The daemon does not answer");
  }));

await daemon.stop();
await browser.close();
