import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";

import type { Method, RequestOf, ResponseOf } from "../../web/src/api/client";

export const [BUILD = "", SOURCE = ""] = process.argv.slice(2);

export function launchBrowser(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  assert(executablePath, "the browser tests need chromium on PATH");
  return chromium.launch({ executablePath });
}

const newHome = (): string => mkdtempSync(join(tmpdir(), "gpuprobe-web-"));

/** A real gpuprobed in a folder of its own, whose driver replays this many H100s. */
export async function startDaemon(gpus: number, options: string[] = [], home = newHome()) {
  writeFileSync(join(home, "driver.txt"), `gpus ${gpus}\n`);
  const env = {
    PATH: process.env.PATH,
    TSAN_OPTIONS: process.env.TSAN_OPTIONS,
    GPUPROBE_HOME: home,
    GPUPROBE_NODE: "workstation",
    LD_LIBRARY_PATH: join(BUILD, "stand-in"),
    STAND_IN_SETTINGS: join(home, "driver.txt"),
  };
  const child = spawn(join(BUILD, "bin/gpuprobed"), options, {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill());
  await new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => (log += text).includes(" serves ") && resolve(log));
    exited.then(() => reject(new Error(`the daemon did not start: ${log}`)));
  });

  const gpuprobe = (...args: string[]) =>
    execFileSync(join(BUILD, "bin/gpuprobe"), args, { env, encoding: "utf8", stdio: "pipe" });
  /** Runs a command that a page offers, as a shell would. */
  const shell = (command: string): string =>
    execFileSync("sh", ["-c", command], {
      env: { ...env, PATH: `${join(BUILD, "bin")}:${env.PATH}` },
      encoding: "utf8",
    });
  const link: { url: string; address: string; token: string } = JSON.parse(
    gpuprobe("dashboard", "--json"),
  );

  async function call<M extends Method>(method: M, request: RequestOf<M>): Promise<ResponseOf<M>> {
    const response = await fetch(`${link.address}api/${method}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${link.token}` },
      body: JSON.stringify(request),
    });
    const text = await response.text();
    assert(response.ok, text);
    return JSON.parse(text);
  }

  async function kill(): Promise<void> {
    child.kill();
    await exited;
  }
  async function stop(): Promise<void> {
    await kill();
    rmSync(home, { recursive: true, force: true });
  }
  return { ...link, home, gpuprobe, shell, call, kill, stop };
}

export type Daemon = Awaited<ReturnType<typeof startDaemon>>;

/** Uses a new browser profile, and fails if the page throws or reaches for another host. */
export async function visit(
  browser: Browser,
  url: string,
  act: (page: Page, go: (view: string) => Promise<unknown>) => Promise<void>,
) {
  const page = await browser.newPage();
  page.setDefaultTimeout(15_000);
  const { origin } = new URL(url);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`));
  page.on("console", (line) => line.text().includes("Security Policy") && faults.push(line.text()));
  page.on("request", (sent) => {
    if (!/^data:/.test(sent.url()) && !sent.url().startsWith(origin)) faults.push(sent.url());
  });
  try {
    await page.goto(url);
    await act(page, (view) => page.goto(`${origin}/#/${view}`));
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

/** Waits until the element shows each of the texts. */
export async function shows(place: Locator, ...texts: Array<string | RegExp>) {
  const all = texts.reduce((found: Locator, hasText) => found.filter({ hasText }), place);
  await all
    .first()
    .waitFor()
    .catch(async () => assert.fail(`${texts} is not in ${await place.allInnerTexts()}`));
}

export const SETTLED = "main:has(h1):not(:has([aria-busy=true]))";

/** Opens a dialog from a button in `place`, fills it in, and sends it. Returns its command. */
export async function submit(
  place: Locator,
  label: string,
  fields: Record<string, string> = {},
): Promise<string> {
  await place.getByRole("button", { name: label, exact: true }).first().click();
  const dialog = place.page().getByRole("dialog");
  for (const [name, text] of Object.entries(fields))
    await dialog.locator(`[name=${name}]`).fill(text);
  const command = await dialog.locator("pre").innerText();
  await dialog.getByRole("button", { name: label, exact: true }).click();
  return command;
}
