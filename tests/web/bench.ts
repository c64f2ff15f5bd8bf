// Times each page from a fresh load until nothing on it is loading, with a large database.
// SCALE multiplies its records. KEEP names a folder that keeps the database for the next time.

import { launchBrowser, startDaemon, visit, type Daemon } from "./harness";
import { H100, image, storeBuild, storeSamples } from "./samples";

const SCALE = Number(process.env["SCALE"] ?? 1);
const KEPT = process.env["KEEP"];
const DEVICES = Math.ceil(1000 * SCALE);
const KERNELS = Math.ceil(50_000 * SCALE);
const LAUNCHES = Math.min(10_000, Math.ceil(10_000 * SCALE));
const BATCH = 5000;
const RUNS = 5;

const times = <T>(length: number, make: (i: number) => T) =>
  Array.from({ length }, (_, i) => make(i));

async function fill(daemon: Daemon): Promise<void> {
  await storeSamples(daemon);
  const [h100] = (await daemon.call("Devices", {})).devices;
  const targets = ["sm_75", "sm_80", "sm_86", "sm_90", "compute_90"];
  const nameOf = (i: number) => `_ZN2at6native29vectorized_elementwise_kernelILi${i}EEEviT0_T1_`;
  const records = [
    ...times(DEVICES, (i) => ({ device: { ...h100, uuid: `GPU-${i}`, node: `node-${i >> 3}` } })),
    ...times(KERNELS, (i) => image(nameOf(i), targets[i % 5] ?? "", 16 + (i % 200))),
    ...times(LAUNCHES, (i) => ({
      launch: {
        program: "train",
        gpu: H100,
        launch: { kernel: nameOf(i), grid: "1", block: "256" },
        verdict: i % 100 === 0 ? ("fails" as const) : ("ok" as const),
      },
    })),
  ];
  for (let first = 0; first < records.length; first += BATCH) {
    await daemon.call("Put", { records: records.slice(first, first + BATCH) });
  }
  const library = times(1000, (i) => image(nameOf(i), targets[i % 5] ?? "", 16 + (i % 200)));
  await storeBuild(daemon, "train", library);

  const cards = (await daemon.call("Devices", { gpus: [{ name: "common" }] })).devices;
  const runs = cards.map(({ name }) => ({ run: { program: "train", gpu: name, dry: true } }));
  await daemon.call("Put", { records: runs });
}

const daemon = await startDaemon(1, [], KEPT);
if ((await daemon.call("Programs", {})).total === 0) await fill(daemon);

const browser = await launchBrowser();
await visit(browser, daemon.url, async (page, go) => {
  const views = ["devices", "device?id=GPU-7", "compare", "kernels", "kernels?q=49999"];
  const more = [
    "kernel?name=saxpy",
    "spec?name=hvm.evaluator",
    "calculator",
    "programs",
    "program?name=train",
  ];
  for (const view of [...views, ...more, "activity", "choices", "history"]) {
    const loads: number[] = [];
    for (let run = 0; run < RUNS; ++run) {
      await page.goto("about:blank");
      await go(view);
      const ready = await page.waitForFunction(
        (settled) => document.querySelector(settled) && performance.now(),
        "main:has(h1):not(:has([aria-busy=true], [role=alert]))",
      );
      loads.push(Math.round(Number(await ready.jsonValue())));
    }
    loads.sort((a, b) => a - b);
    console.log(`${view.padEnd(26)} median ${loads[RUNS >> 1]} ms, worst ${loads.at(-1)} ms`);
  }
});
await browser.close();
await (KEPT === undefined ? daemon.stop() : daemon.kill());
