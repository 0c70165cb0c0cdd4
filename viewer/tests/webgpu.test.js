// Runs the library's browser build, from tests/browser, on WebGPU in headless Chromium.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const folder = process.env.BINDINGS ?? assert.fail("run scripts/check-browser");
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    ...["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"],
    // Without these, drawing on a canvas loses the device.
    ...["--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"],
  ],
});
after(() => browser.close());

/**
 * Makes the buffers with this label fail as they do when memory runs out: each is invalid, and the
 * innermost error scope for memory hears of it. SwiftShader itself would take the machine's first.
 * @param {string} label
 */
function refuse(label) {
  const page = /** @type {any} */ (globalThis);
  const device = page.GPUDevice.prototype;
  const { createBuffer, pushErrorScope, popErrorScope } = device;
  /** @type {any[]} */
  const scopes = [];
  device.pushErrorScope = function (/** @type {string} */ filter) {
    scopes.push({ filter, failed: false });
    pushErrorScope.call(this, filter);
  };
  device.popErrorScope = async function () {
    const [scope, error] = [scopes.pop(), await popErrorScope.call(this)];
    // Later than a readback, as a browser is free to be.
    await new Promise((resolve) => setTimeout(resolve, 100));
    return scope.failed ? new page.GPUOutOfMemoryError("no memory") : error;
  };
  device.createBuffer = function (/** @type {{label: string}} */ descriptor) {
    if (descriptor.label !== label) return createBuffer.call(this, descriptor);
    scopes.findLast((scope) => scope.filter === "out-of-memory").failed = true;
    pushErrorScope.call(this, "validation");
    const invalid = createBuffer.call(this, { ...descriptor, size: 2 ** 40 });
    popErrorScope.call(this);
    return invalid;
  };
}

/** @param {string} address */
async function open(address) {
  const page = await browser.newPage();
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
 * Calls one of the build's functions in a new page.
 * @param {string} call
 * @param {string} [refused] the label of the buffers for which there is no memory
 * @returns {Promise<string[]>}
 */
async function run(call, refused) {
  const page = await open("/");
  if (refused) await page.evaluate(refuse, refused);
  return page.evaluate(
    `import("/islesleep_browser.js").then(async (it) => (await it.default(), it.${call}))`,
  );
}

const timeout = 120_000;

test(
  "explain, survey and snapshot have forms that work, and the rest name them",
  { timeout },
  async () => {
    const [explanation, refusal] = await run("questions()");
    assert.match(explanation, /#1 is checking: it is held by #3 .* fails linear_speed \(2\.00/);
    assert.match(refusal, /await explain_async/);
  },
);

test("a step works under both feeds", { timeout }, async () => {
  for (const resident of [false, true]) {
    assert.deepEqual(await run(`first_step(${resident})`), ["", "3"]);
  }
});

test("a failed allocation is OutOfMemory, and the CPU takes over", { timeout }, async () => {
  for (const label of ["globals", "rest states", "readback", "export readback"]) {
    for (const resident of [false, true]) {
      const outcome = await run(`first_step(${resident})`, `islesleep ${label}`);
      assert.deepEqual(outcome, ["Gpu(OutOfMemory)", "3"], label);
    }
  }
});

/**
 * How many pixels of a PNG are red or orange, and how many blue.
 * @param {string} base64
 */
async function countColours(base64) {
  const image = new Image();
  image.src = `data:image/png;base64,${base64}`;
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context?.drawImage(image, 0, 0);
  const pixels = context?.getImageData(0, 0, image.width, image.height).data ?? [];
  const counts = { warm: 0, blue: 0 };
  for (let at = 0; at < pixels.length; at += 4) {
    if (pixels[at] > pixels[at + 2] + 15) counts.warm++;
    if (pixels[at + 2] > pixels[at] + 15) counts.blue++;
  }
  return counts;
}

test("the grains of the example fall asleep, and are drawn so", { timeout: 600_000 }, async () => {
  const page = await open("/index.html?grains=300&pouring=60&stride=20");
  await page.locator("output.over").waitFor({ timeout: 0 });
  assert.equal(await page.locator("output").textContent(), "0 awake, 0 checking, 330 asleep");
  const picture = await page.locator("canvas").screenshot();
  const { warm, blue } = await page.evaluate(countColours, picture.toString("base64"));
  assert.ok(warm === 0 && blue > 5000, `${warm} warm pixels and ${blue} blue`);
});
