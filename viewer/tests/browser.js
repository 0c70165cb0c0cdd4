// Makes reports with the real program, and opens them in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Locator, Page } from "playwright-core" */

/** @param {string} name */
function setting(name) {
  return process.env[name] ?? assert.fail(`set ${name}, or run scripts/check-viewer`);
}

const folder = mkdtempSync(join(tmpdir(), "islesleep-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let reports = 0;

/**
 * Runs a command with `--json --report`.
 * @param {string} command
 * @param {object[]} trace for standard input
 */
export function report(command, trace = []) {
  const file = join(folder, `${reports++}.html`);
  const output = execFileSync(
    setting("ISLESLEEP"),
    [...command.split(" "), "--json", "--report", file],
    {
      input: trace.map((line) => `${JSON.stringify(line)}\n`).join(""),
      encoding: "utf8",
      maxBuffer: Infinity,
    },
  );
  return { file, result: JSON.parse(output.trimEnd().split("\n").at(-1) || "null") };
}

/**
 * Opens a report, uses it, and fails if it complained or asked for anything outside its own file.
 * @param {string} file
 * @param {(page: Page) => Promise<void>} use
 * @param {{playing?: boolean, flags?: string[]}} options
 */
export async function visit(file, use, { playing = false, flags = [] } = {}) {
  const browser = await chromium.launch({
    executablePath: setting("CHROMIUM"),
    args: ["--enable-unsafe-swiftshader", "--disable-quic", ...flags],
  });
  try {
    const page = await browser.newPage({
      viewport: { width: 1200, height: 720 },
      offline: true,
      reducedMotion: playing ? "no-preference" : "reduce",
    });
    page.setDefaultTimeout(120_000);
    const url = pathToFileURL(file).href;
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => {
      const wanted = request.url();
      if (wanted.split("#")[0] !== url && !wanted.startsWith("data:"))
        faults.push(`requested ${wanted}`);
    });
    await page.goto(url);
    try {
      await (playing ? page.locator(".legend li").first().waitFor() : drawn(page));
      await use(page);
    } finally {
      assert.deepEqual(faults, []);
    }
  } finally {
    await browser.close();
  }
}

/** @param {Page} page */
export function drawn(page) {
  return page.locator("main[aria-busy=false]").waitFor();
}

/**
 * @param {Page} page
 * @param {number} step
 */
export async function slideTo(page, step) {
  await page.getByRole("slider").fill(String(step));
  await drawn(page);
}

/**
 * The legend's count of the bodies in a state.
 * @param {Page | Locator} view
 * @param {string} state
 */
export async function count(view, state) {
  return Number((await view.locator(`.legend .${state} b`).innerText()).replaceAll(",", ""));
}

/**
 * A screenshot of the 3D picture, without what lies over it.
 * @param {Page} page
 */
export async function picture(page) {
  await drawn(page);
  const style = ".moment, .hint { visibility: hidden }";
  return page.locator(".picture").first().screenshot({ style });
}

/**
 * Where the picture has a colour, from its top left corner.
 * @param {Page} page
 * @param {string} colour
 */
export async function pixelsOf(page, colour) {
  const png = (await picture(page)).toString("base64");
  const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return page.evaluate(
    async ({ png, wanted }) => {
      const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
      await image.decode();
      const { width, height } = image;
      const context = new OffscreenCanvas(width, height).getContext("2d");
      context?.drawImage(image, 0, 0);
      const bytes = context?.getImageData(0, 0, width, height).data ?? [];
      const found = [];
      for (let at = 0; at < width * height; at++) {
        if (wanted.every((value, channel) => Math.abs(bytes[4 * at + channel] - value) < 12)) {
          found.push({ x: at % width, y: Math.floor(at / width) });
        }
      }
      return found;
    },
    { png, wanted },
  );
}

/**
 * Clicks the middle of the picture, where the camera puts a lone body.
 * @param {Page} page
 */
export async function clickTheMiddle(page) {
  await page.getByLabel("The scene").click();
  await drawn(page);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function findBody(page, name) {
  await page.getByLabel("Body").fill(name);
  await drawn(page);
}

/** @param {Page} page */
export async function card(page) {
  const [name, state, reason] = await Promise.all(
    [".name", ".state", ".reason"].map((part) => page.locator(`.card ${part}`).innerText()),
  );
  return { name, state, reason };
}
