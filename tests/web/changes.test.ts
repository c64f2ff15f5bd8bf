import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";

import { BUILD, launchBrowser, shows, startDaemon, submit, visit } from "./harness";
import { image, storeBuild, storeSamples } from "./samples";

const browser = await launchBrowser();
let daemon = await startDaemon(1, ["--shared"]);
await storeSamples(daemon);

const scenario = (name: string, act: Parameters<typeof visit>[2]): Promise<void> =>
  test(name, () => visit(browser, daemon.url, act));

const region = (page: Page, name: string): Locator => page.getByRole("region", { name });
const SPEC = "spec?name=hvm.evaluator&gpu=GTX+1080+Ti";

await scenario("a pin is made, taken back, and made again by its command", async (page, go) => {
  await go(SPEC);
  const served = region(page, "Safe values").locator("tbody");
  await submit(served, "Pin", { L: "8192" });
  await shows(page.getByRole("dialog").getByRole("alert"), "shared");
  await page.keyboard.press("Escape");
  const command = await submit(served, "Pin", { L: "2048", note: "it's $HOME" });
  await shows(served, "2,048", "pinned");
  await page.getByRole("button", { name: "Undo" }).click();
  await shows(served, "model");
  daemon.shell(command);
  await shows(served, "2,048", "pinned");
  await shows(region(page, "Stored values"), "it's $HOME", "served");
  await submit(region(page, "Stored values"), "Remove");
  await shows(served, "model");
  await go("history");
  await submit(page.getByRole("row", { name: "Removed" }), "Undo");
  await go(SPEC);
  await shows(served, "2,048", "pinned");
  daemon.gpuprobe("params", "remove", "hvm.evaluator", "--pinned");
  await shows(served, "model");
});

await scenario("a banned trial is marked, and is no longer the fastest", async (page, go) => {
  await go("kernel?name=saxpy");
  const trial = region(page, "Stored values").getByRole("row", { name: /block=256.*measured/ });
  await submit(trial, "Ban");
  await shows(trial, "inapplicable", "It is banned");
  await shows(region(page, "Tuning results"), "no longer applies", "3 usable trials took 0.4 ms");
  await shows(region(page, "What to launch").getByRole("row"), "H100", "512");
  await page.getByRole("link", { name: "Bans and failed trials" }).click();
  await shows(region(page, "Stored values"), "banned", "enforced", "1–1 of 1");
});

await scenario("a pin shows its exact opt-in, and what a rebuild did to it", async (page, go) => {
  const build = await storeBuild(daemon, "app", [image("reduce", "sm_80", 32)]);
  await go("kernel?name=reduce&gpu=sm_80");
  const launch = region(page, "What to launch").locator("tbody");
  const command = await submit(launch, "Pin", { block: "1024", dynamic_shared: "101041" });
  assert.equal(
    command,
    `gpuprobe params pin --stored reduce --build ${build} --block 1024 --shared 101041 --gpu sm_80`,
  );
  await page.getByRole("button", { name: "Undo" }).click();
  await shows(launch, "model");
  daemon.shell(command);
  await shows(launch.locator("[data-label='Opt in to']"), /101,041\sB/);
  const { kernel } = image("reduce", "sm_80", 128);
  await storeBuild(daemon, "app", [{ kernel: { ...kernel, id: "rebuilt" } }]);
  await shows(region(page, "Stored values"), "inapplicable", "would fail");
  await shows(launch, "model");
});

function linkOf(user: number): string {
  // The build folder may be closed to them.
  const program = join(daemon.home, "gpuprobe");
  chmodSync(daemon.home, 0o755);
  copyFileSync(join(BUILD, "bin/gpuprobe"), program);
  const env = { GPUPROBE_ADDRESS: `unix:${join(daemon.home, "gpuprobe.sock")}` };
  return execFileSync(program, ["dashboard"], { env, uid: user, encoding: "utf8" }).trim();
}

const skip = process.getuid?.() !== 0 && "only root can act as other users";

await test("a second user's pins are their own", { skip }, async () => {
  await visit(browser, linkOf(61001), async (page, go) => {
    await go(SPEC);
    await submit(region(page, "Safe values"), "Pin", { L: "1536" });
    await shows(region(page, "Safe values"), "1,536", "pinned");
    await submit(page.getByRole("main"), "Remove the spec");
    await page.getByRole("link", { name: "hvm.evaluator" }).waitFor();
    await page.getByRole("button", { name: "Undo" }).click();
    await go("program?name=app");
    await submit(page.getByRole("main"), "Remove the program");
    await shows(page.getByRole("dialog"), "published by someone else");
    await go(SPEC);
    await shows(region(page, "Safe values"), "1,536", "pinned");
  });
  for (const url of [linkOf(61002), daemon.url]) {
    await visit(browser, url, async (page, go) => {
      await go(SPEC);
      await shows(region(page, "Safe values").locator("tbody"), "model");
      await shows(region(page, "Stored values"), "No such values");
    });
  }
});

await scenario("a link opens the same view after a restart", async (page, go) => {
  await go("calculator?registers=78&block=1024");
  await shows(region(page, "H100"), "Fails");
  const { address } = daemon;
  const saved = page.url();
  await daemon.kill();
  daemon = await startDaemon(1, [], daemon.home);
  assert.equal(daemon.address, address);
  await shows(page.getByRole("main"), "before the daemon restarted");
  await page.goto(daemon.url);
  await shows(region(page, "H100"), "Fails");
  assert.equal(page.url(), saved);
});

await daemon.stop();
await browser.close();
