// The page of `run`, `replay` and `compare`: one view, or two side by side.

import { Camera } from "viewer/camera";
import { find, openReport } from "viewer/dom";
import { Player } from "viewer/player";
import { FrameLog } from "viewer/frame_log";
import { View } from "viewer/view";

/** @import { FrameLogData } from "viewer/frame_log" */

const report = /** @type {{frame_logs: FrameLogData[]}} */ (openReport());
const logs = await Promise.all(report.frame_logs.map(FrameLog.load));
const surface = find("main", HTMLElement);
const colouring = find("#colouring", HTMLSelectElement);
const seeThrough = find("#see-through", HTMLInputElement);
const search = find("#search", HTMLInputElement);

/** @type {string | undefined} */
let selected;
let drawRequested = false;

function redraw() {
  if (drawRequested) return;
  drawRequested = true;
  surface.ariaBusy = "true";
  requestAnimationFrame(() => {
    drawRequested = false;
    const style = { byIsland: colouring.value === "island", seeThrough: seeThrough.checked };
    for (const view of views) view.draw(player.step, style, selected);
    surface.ariaBusy = "false";
  });
}

/** @param {string | undefined} name */
function select(name) {
  selected = name;
  search.value = name ?? "";
  if (name !== undefined) player.pause();
  redraw();
}

function frameScene() {
  const { clientWidth, clientHeight } = views[0].canvas;
  camera.frame(clientWidth / clientHeight);
  redraw();
}

const steps = logs.flatMap((log) => log.data.frames.map((frame) => frame.sample.step));
const player = new Player(Math.min(...steps), Math.max(...steps), redraw);
const camera = new Camera(logs[0]);

surface.replaceChildren();
const views = [...new Set([logs[0], logs[logs.length - 1]])].map(
  (log) =>
    new View(surface, logs, log, camera, {
      select,
      seek: (step) => player.seek(step),
      redraw,
    }),
);

colouring.addEventListener("change", redraw);
seeThrough.addEventListener("change", redraw);
search.addEventListener("input", () => select(search.value || undefined));
find("#frame", HTMLButtonElement).addEventListener("click", frameScene);
new ResizeObserver(redraw).observe(views[0].canvas);

frameScene();
if (matchMedia("(prefers-reduced-motion: reduce)").matches) player.seek(player.last);
else player.play();
