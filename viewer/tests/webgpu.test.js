// Runs the library's browser build, from tests/browser, on WebGPU in headless Chromium.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const folder = process.env.BINDINGS ?? assert.fail("run scripts/check-browser");
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"],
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

/**
 * Calls one of the build's functions in a new page.
 * @param {string} call
 * @param {string} [refused] the label of the buffers for which there is no memory
 * @returns {Promise<string[]>}
 */
async function run(call, refused) {
  const page = await browser.newPage();
  // WebGPU needs a secure origin. Nothing listens there: every request is answered here.
  await page.route("**/*", (route) => {
    const path = new URL(route.request().url()).pathname;
    return route.fulfill(
      path === "/" ? { contentType: "text/html" } : { path: join(folder, path) },
    );
  });
  await page.goto("http://localhost/");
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
