// Opens the library's browser build, from tests/browser, on WebGPU in headless Chromium.

import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{index: number, state?: string, at: number[], seen: number[]}} Body */

const folder = process.env.BINDINGS ?? assert.fail("run scripts/check-browser");

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    ...["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"],
    // Without these, drawing on a canvas loses the device.
    ...["--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"],
  ],
});

/**
 * @param {string} address
 * @param {string} [script] runs before the page's own
 */
export async function open(address, script) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  if (script) await page.addInitScript(script);
  // WebGPU needs a secure origin. Nothing listens there: every request is answered here.
  await page.route("**/*", (route) => {
    const path = new URL(route.request().url()).pathname;
    return route.fulfill(
      path === "/" ? { contentType: "text/html" } : { path: join(folder, path) },
    );
  });
  await page.goto(`http://localhost${address}`);
  return page;
}

/**
 * The demo, paused after its first frame.
 * @param {string} query
 */
export async function openCity(query) {
  const page = await open(`/index.html?paused&${query}`);
  page.setDefaultTimeout(600_000);
  await progress(page, "Compiling");
  return page;
}

/**
 * Waits until the demo's word on its progress no longer has this text.
 * @param {Page} page
 * @param {string} old
 */
async function progress(page, old) {
  const isNew = (/** @type {string} */ old) =>
    !document.querySelector("#progress")?.textContent?.includes(old);
  await page.waitForFunction(isNew, old, { polling: 50 });
  if ((await page.locator("#progress").innerText()) === "Stopped") {
    assert.fail(await page.locator("#faults").innerText());
  }
}

/**
 * Presses the demo's button for so many frames.
 * @param {Page} page
 * @param {number} frames
 */
export async function advance(page, frames) {
  for (let frame = 0; frame < frames; frame++) {
    const old = await page.locator("#progress").innerText();
    await page.getByRole("button", { name: "Step" }).click();
    await progress(page, old);
  }
}

/**
 * @param {Page} page
 * @param {number[]} point from -1 to 1 over the canvas, rightwards and upwards
 */
export async function click(page, [x, y]) {
  const canvas = page.locator("canvas");
  const { width, height } = (await canvas.boundingBox()) ?? assert.fail("no canvas");
  await canvas.click({ position: { x: (width * (1 + x)) / 2, y: (height * (1 - y)) / 2 } });
}

/**
 * The bodies of the paused demo.
 * @param {Page} page
 * @returns {Promise<Body[]>}
 */
export async function probe(page) {
  /** @type {number[]} */
  const numbers = await page.evaluate(
    `import("/page.js").then(async (it) => [...(await it.city.probe())])`,
  );
  return Array.from({ length: numbers.length / 7 }, (_, index) => {
    const [state, x, y, z, ...seen] = numbers.slice(7 * index, 7 * index + 7);
    return { index, state: ["awake", "checking", "asleep"][state - 2], at: [x, y, z], seen };
  });
}
