// The page of `run`, `replay` and `compare`: one view, or two side by side.

import { Camera } from "viewer/camera";
import { find, openReport } from "viewer/dom";
import { Player } from "viewer/player";
import { Reel } from "viewer/reel";
import { View } from "viewer/view";

/** @import { ReelData } from "viewer/reel" */

const report = /** @type {{reels: ReelData[]}} */ (openReport());
const reels = await Promise.all(report.reels.map(Reel.load));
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

const steps = reels.flatMap((reel) => reel.data.frames.map((frame) => frame.sample.step));
const player = new Player(Math.min(...steps), Math.max(...steps), redraw);
const camera = new Camera(reels[0]);

surface.replaceChildren();
const views = [...new Set([reels[0], reels[reels.length - 1]])].map(
  (reel) =>
    new View(surface, reels, reel, camera, {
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
