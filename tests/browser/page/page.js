// Runs the city. The address may say ?bodies=100000, &stride=10 for the steps in a frame, and &paused.

import { showAdapter, showCensus, showFault, showTime } from "./caption.js";
import load, { City } from "./islesleep_browser.js";
import { watch } from "./pointer.js";

const STEP_MS = 1000 / 60;
const address = new URLSearchParams(location.search);
const [canvas, sleep, pause, step] = ["canvas", "#sleep", "#pause", "#step"].map((it) =>
  document.querySelector(it),
);

/** The test looks into it while it is paused. */
export let city;
let steps = 0;

function given(name) {
  const text = address.get(name);
  if (text === null) return undefined;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new Error(`${name} must be a whole number from 1 to 999999999, and is "${text}"`);
}

async function advance(stride) {
  const [maySleep, start] = [sleep.checked, performance.now()];
  const timed = await city.step(stride, maySleep);
  const milliseconds = timed ?? performance.now() - start;
  const where = city.is_software ? "in software" : "on the GPU";
  const clock = timed === undefined ? `${where}, with the wait for its answer` : where;
  // The first steps wait for the shaders.
  if (steps > 0) showTime(milliseconds / stride, maySleep, clock);
  steps += stride;
  city.draw();
  const census = await city.census();
  showCensus(census, maySleep, city.bodies, steps);
  census.free();
}

async function run() {
  const [bodies, stride] = [given("bodies"), given("stride") ?? 1];
  if (!(await navigator.gpu?.requestAdapter())) {
    throw new Error(
      "this browser offers no WebGPU. Try a recent Chrome or Edge, on 127.0.0.1 or https",
    );
  }
  await load();
  city = await City.open(canvas, bodies);
  showAdapter(city.is_software);

  const takeInput = watch(canvas);
  let [asked, due] = [1, 0];
  step.onclick = () => ((pause.checked = true), asked++);
  for (;;) {
    const [now, input] = [await new Promise(requestAnimationFrame), takeInput()];
    if (input?.click) await city.throw_ball(...input.click);
    if (input) city.orbit(input.right, input.down, input.zoom);
    // A fast display must not make the city run fast.
    if (asked > 0 || (!pause.checked && now >= due)) {
      [asked, due] = [Math.max(asked - 1, 0), Math.max(due + STEP_MS, now)];
      await advance(stride);
    } else if (input) {
      city.draw();
    }
  }
}

pause.checked = address.has("paused");
run().catch((error) => {
  document.querySelector("#progress").value = "Stopped";
  showFault(`The demo stopped: ${error.message}`);
});
