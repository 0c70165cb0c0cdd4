// The page of `run`, `replay` and `compare`: one view, or two side by side.

import { readAddress, writeAddress } from "viewer/address";
import { Camera } from "viewer/camera";
import { find, openReport } from "viewer/dom";
import { Player } from "viewer/player";
import { FrameLog } from "viewer/frame_log";
import { Search } from "viewer/search";
import { View } from "viewer/view";

/** @import { FrameLogData, Named } from "viewer/frame_log" */
/** @import { Panel } from "viewer/panel" */

const report = /** @type {{frame_logs: FrameLogData[]}} */ (openReport());
const logs = await Promise.all(report.frame_logs.map(FrameLog.load));
const surface = find("main", HTMLElement);
const colouring = find("#colouring", HTMLSelectElement);
const seeThrough = find("#see-through", HTMLInputElement);

/** @type {Named | undefined} */
let selected;
/**
 * Where the next drawing brings the card into view.
 * @type {Panel | undefined}
 */
let revealing;
let drawRequested = false;

function redraw() {
  if (drawRequested) return;
  drawRequested = true;
  surface.ariaBusy = "true";
  requestAnimationFrame(() => {
    drawRequested = false;
    const style = { byIsland: colouring.value === "island", seeThrough: seeThrough.checked };
    for (const view of views) view.draw(player.shown, style, selected);
    revealing?.reveal();
    revealing = undefined;
    if (!player.isPlaying) writeAddress(player.shown, selected);
    surface.ariaBusy = "false";
  });
}

/**
 * @param {Named | undefined} body
 * @param {Panel} [panel]
 */
function select(body, panel) {
  [selected, revealing] = [body, panel];
  if (body) player.pause();
  redraw();
}

/** Runs are thinned apart, so only the steps that all those on view have kept can be shown. */
function shareSteps() {
  const kept = views.map((view) => new Set(view.log.data.frames.map((it) => it.sample.step)));
  const steps = [...kept[0]].filter((step) => kept.every((others) => others.has(step)));
  const shared = new Set(steps);
  const surges = views.flatMap((view) => view.markSurges(shared));
  const wakes = views.flatMap((view) => view.log.stepsWithWakes()).filter((it) => shared.has(it));
  player.load(steps, surges.length ? surges : wakes);
}

function frameScene() {
  const { clientWidth, clientHeight } = views[0].canvas;
  camera.frame(clientWidth / clientHeight);
  redraw();
}

const player = new Player(redraw);
const search = new Search(logs, (body, isFinal) =>
  select(body, isFinal ? views[0].panel : undefined),
);
const camera = new Camera(logs[0]);

surface.replaceChildren();
const views = [...new Set([logs[0], logs[logs.length - 1]])].map(
  (log) =>
    new View(surface, logs, log, camera, {
      select: (body, panel) => {
        search.show(body);
        select(body, panel);
      },
      seek: (step) => player.seek(step),
      seekFrom: (step) => player.seekFrom(step),
      loaded: shareSteps,
      pause: () => player.pause(),
      redraw,
    }),
);

colouring.addEventListener("change", redraw);
seeThrough.addEventListener("change", redraw);
find("#frame", HTMLButtonElement).addEventListener("click", frameScene);
new ResizeObserver(redraw).observe(views[0].canvas);

shareSteps();
frameScene();
const asked = readAddress();
selected = logs.flatMap((log) => log.everyone()).find((body) => body.key === asked.key);
search.show(selected);
if (asked.step !== undefined) player.seek(asked.step);
else if (matchMedia("(prefers-reduced-motion: reduce)").matches) player.seek(player.last);
else player.play();
