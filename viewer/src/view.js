// One run on the page: its picture, legend, chart, figures and panel.

import { upright } from "viewer/camera";
import { element, find, grouped, swatch } from "viewer/dom";
import { Panel } from "viewer/panel";
import { Stage } from "viewer/stage";
import { ROLES, STATES } from "viewer/states";
import { Timeline } from "viewer/timeline";

/** @import { Camera } from "viewer/camera" */
/** @import { Style } from "viewer/paint" */
/** @import { FrameLog, Named, Sample } from "viewer/frame_log" */

/**
 * @typedef {object} Requests
 * @property {(body: Named | undefined, from?: Panel) => void} select its card is shown in that panel
 * @property {(step: number) => void} seek
 * @property {(step: number) => void} seekFrom to the first frame at or after it
 * @property {() => void} loaded when another run is on view
 * @property {() => void} pause
 * @property {() => void} redraw
 */

/** A press that travels further than this many pixels turns the camera, and is no click. */
const CLICK_SLOP = 4;

export class View {
  #root;
  #stage;
  #timeline;
  /** What the picture holds, so that an unchanged one is not built again. */
  #built = "";

  /**
   * @param {HTMLElement} parent
   * @param {FrameLog[]} logs
   * @param {FrameLog} log the one to show first
   * @param {Camera} camera
   * @param {Requests} requests
   */
  constructor(parent, logs, log, camera, requests) {
    const template = find("#view", HTMLTemplateElement).content;
    this.#root = parent.appendChild(
      document.importNode(find(".view", HTMLElement, template), true),
    );
    this.log = log;
    this.canvas = find("canvas", HTMLCanvasElement, this.#root);
    const context = this.canvas.getContext("webgl2", { antialias: true });
    this.#stage = context && new Stage(this.canvas, context, camera);
    this.#part(".no-webgl").hidden = context !== null;
    this.#timeline = new Timeline(this.#part(".timeline"), requests.seek);
    this.panel = new Panel(this.#part(".panel"), requests);

    const chooser = find("select", HTMLSelectElement, this.#root);
    chooser.append(...logs.map((each) => element("option", {}, each.data.label)));
    chooser.selectedIndex = logs.indexOf(log);
    chooser.hidden = logs.length === 1;
    chooser.addEventListener("change", () => {
      this.#load(logs[chooser.selectedIndex]);
      requests.loaded();
    });

    camera.steerFrom(this.canvas, requests.redraw);
    let pressed = { clientX: 0, clientY: 0 };
    this.canvas.addEventListener("pointerdown", (event) => (pressed = event));
    this.canvas.addEventListener("click", (event) => {
      const travel = Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY);
      if (travel <= CLICK_SLOP) requests.select(this.#stage?.pick(event)?.look);
    });
    this.#load(log);
  }

  /**
   * @param {number} step
   * @param {Style} style
   * @param {Named | undefined} selected
   */
  draw(step, style, selected) {
    const frame = this.log.frameAt(step);
    const wanted = JSON.stringify([frame, style, selected?.key]);
    if (wanted !== this.#built || this.panel.isDue) {
      this.#built = wanted;
      const { sample, time } = this.log.data.frames[frame];
      const { bodies, ranking } = this.log.at(frame);
      this.#stage?.show(bodies, upright(this.log), style, selected?.key);
      this.#part(".moment").textContent = `step ${grouped(sample.step)} · ${time.toFixed(2)} s`;
      this.#timeline.markAt(sample.step);
      this.#count(sample);
      this.panel.show(sample.step, bodies, ranking, selected);
      this.#part(".hint").hidden = !this.#stage || selected !== undefined;
    }
    this.#stage?.draw();
  }

  /**
   * Marks this run's surges on its chart, and returns their steps.
   * @param {Set<number>} shown the steps that can be shown
   */
  markSurges(shown) {
    const surges = this.log.data.frames.filter((it) => it.is_surge && shown.has(it.sample.step));
    const steps = surges.map((frame) => frame.sample.step);
    this.#timeline.markSurges(steps);
    return steps;
  }

  /** @param {FrameLog} log */
  #load(log) {
    const { caption, figures, terms, strays, more_strays, thinning, chart } = log.data;
    this.log = log;
    this.#built = "";
    const tiles = figures.map(([label, value]) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, value)),
    );
    this.#part(".figures").replaceChildren(...tiles);
    this.#part(".caption").textContent = [caption && `${caption}.`, ...terms].join(" ").trim();
    this.panel.load(strays, more_strays);
    this.#part(".thinning").textContent = thinning;
    this.#timeline.load(chart);
    const most = Math.max(...chart.flatMap((sample) => STATES.map((state) => sample[state])));
    this.#part(".legend").style.setProperty("--digits", `${grouped(most).length + 0.5}ch`);
    // The legend takes its room now, so that the camera frames a picture of its final size.
    this.#count(chart[0]);
  }

  /** @param {Sample} sample */
  #count(sample) {
    const occurs = this.log.data.chart.some((it) => it.unfrozen) || sample.unfrozen > 0;
    const rows = STATES.filter((state) => state !== "unfrozen" || occurs).map((state) =>
      element(
        "li",
        { className: sample[state] ? state : `${state} none`, title: ROLES[state].meaning },
        swatch(ROLES[state].colour),
        element("span", {}, state),
        element("small", {}, ROLES[state].meaning),
        element("b", {}, grouped(sample[state])),
      ),
    );
    this.#part(".legend").replaceChildren(...rows);
  }

  /** @param {string} selector */
  #part(selector) {
    return find(selector, HTMLElement, this.#root);
  }
}
