// Runs the library's browser build, from tests/browser, on WebGPU in headless Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { advance, browser, click, open, openCity, probe } from "./webgpu.js";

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

test("the demo says why it cannot start", { timeout }, async () => {
  for (const [query, script, message] of /** @type {const} */ ([
    ["", "delete Navigator.prototype.gpu", /offers no WebGPU/],
    ["", "GPU.prototype.requestAdapter = async () => null", /offers no WebGPU/],
    ["?bodies=many", "", /bodies must be a whole number/],
    ["?bodies=5", "", /a city's bodies.*from 100/],
  ])) {
    const page = await open(`/index.html${query}`, script);
    assert.match(await page.locator("#faults:not(:empty)").innerText(), message);
    await page.close();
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

/** @typedef {import("./webgpu.js").Body} Body */

/** @type {(one: Body, other: Body) => number} */
const apart = (one, other) => Math.hypot(...one.at.map((it, axis) => it - other.at[axis]));

/** @param {Body[]} bodies */
const sleepers = (bodies) => bodies.filter((body) => body.state === "asleep");

// One page serves all of these in turn, since its shaders are slow to compile.
test("the city", { timeout: 900_000 }, async (city) => {
  const page = await openCity("stride=5");
  const text = (/** @type {string} */ id) => page.locator(`#${id}`).innerText();
  const colours = async () => {
    const picture = await page.locator("canvas").screenshot();
    return page.evaluate(countColours, picture.toString("base64"));
  };
  /** Clicks on the sleeper nearest the eye. */
  const throwBall = async () => {
    const [target] = sleepers(await probe(page)).sort((one, other) => other.seen[2] - one.seen[2]);
    await click(page, target.seen);
    return target;
  };

  await city.test("is drawn awake at first, small and with a warning in software", async () => {
    const { warm, blue } = await colours();
    assert.ok(warm > 30_000 && blue === 0, `${warm} warm pixels and ${blue} blue`);
    assert.equal(await text("progress"), "500 bodies, step 5");
    assert.match(await text("adapter"), /software driver/);
  });

  await city.test("mostly falls asleep, and is coloured so", async () => {
    await advance(page, 10);
    const [asleep, { warm, blue }] = [sleepers(await probe(page)).length, await colours()];
    assert.ok(asleep > 250, `${asleep} asleep`);
    assert.equal(await text("asleep"), `${asleep}`);
    assert.ok(blue > warm && warm > 0, `${warm} warm pixels and ${blue} blue`);
    assert.match(await text("time"), /took [\d.]+ ms with sleep on, in software/);
  });

  await city.test("wakes what the ball of a click hits", async () => {
    const target = await throwBall();
    await advance(page, 2);
    assert.notEqual((await probe(page))[target.index].state, "awake", "while the ball flies");
    await advance(page, 3);
    const after = await probe(page);
    assert.equal(after[target.index].state, "awake");
    assert.ok(apart(after[target.index], target) > 0.01, "the target gives way");
  });

  await city.test("moves its sleepers with sleep off, and wakes them all after", async () => {
    await advance(page, 2);
    const slept = sleepers(await probe(page));
    await page.getByLabel("Sleep").uncheck();
    await throwBall();
    await advance(page, 5);
    const off = await probe(page);
    const moves = slept.map((body) => apart(body, off[body.index]));
    const moved = moves.filter((move) => move > 0).length;
    assert.ok(moved > 0.9 * slept.length, `${moved} of ${slept.length} sleepers moved`);
    assert.equal((await colours()).blue, 0);
    assert.match(await text("time"), /sleep on and [\d.]+ ms with sleep off, in software/);

    // The evaluator last knew this one as a sleeper, and did not see the blow.
    const struck = off[slept[moves.indexOf(Math.max(...moves))].index];
    await page.getByLabel("Sleep").check();
    await advance(page, 1);
    const on = await probe(page);
    assert.equal(on.filter((it) => it.state === "asleep" || it.state === "checking").length, 0);
    assert.ok(apart(on[struck.index], struck) > 0.01, "what was struck moves on");
  });

  await city.test("falls asleep again, with no fault so far", async () => {
    await advance(page, 9);
    assert.ok(Number(await text("asleep")) > 100, `${await text("asleep")} asleep`);
    assert.equal(await text("faults"), "");
  });

  await city.test("runs by itself, and shows the faults of a NaN", async () => {
    await page.evaluate(`import("/page.js").then((it) => it.city.spoil(499))`);
    await page.getByLabel("Pause").uncheck();
    const faults = await page.locator("#faults:not(:empty)").innerText({ timeout });
    assert.match(faults, /Solver: the motion of body 499 is not finite/);
    assert.match(faults, /Evaluator: .*499/);
  });
});
