// One run on the page: its picture, legend, chart and the card that explains a body.

import { upright } from "viewer/camera";
import { element, find, grouped, swatch } from "viewer/dom";
import { Stage } from "viewer/stage";
import { ROLES, STATES } from "viewer/states";
import { Timeline } from "viewer/timeline";

/** @import { Camera } from "viewer/camera" */
/** @import { Style } from "viewer/paint" */
/** @import { Body, FrameLog, Sample } from "viewer/frame_log" */

/**
 * @typedef {object} Requests
 * @property {(name: string | undefined) => void} select
 * @property {(step: number) => void} seek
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

    const chooser = find("select", HTMLSelectElement, this.#root);
    chooser.append(...logs.map((each) => element("option", {}, each.data.label)));
    chooser.selectedIndex = logs.indexOf(log);
    chooser.hidden = logs.length === 1;
    chooser.addEventListener("change", () => {
      this.#load(logs[chooser.selectedIndex]);
      requests.redraw();
    });

    camera.steerFrom(this.canvas, requests.redraw);
    let pressed = { clientX: 0, clientY: 0 };
    this.canvas.addEventListener("pointerdown", (event) => (pressed = event));
    this.canvas.addEventListener("click", (event) => {
      const travel = Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY);
      if (travel <= CLICK_SLOP) requests.select(this.#stage?.pick(event)?.look.name);
    });
    this.#load(log);
  }

  /**
   * @param {number} step
   * @param {Style} style
   * @param {string | undefined} name the selected body's
   */
  draw(step, style, name) {
    const frame = this.log.frameAt(step);
    const wanted = JSON.stringify([frame, style, name]);
    if (wanted !== this.#built) {
      this.#built = wanted;
      const { sample, time } = this.log.data.frames[frame];
      const bodies = this.log.bodiesAt(frame);
      const selected = bodies.find((body) => body.look.name === name);
      this.#stage?.show(bodies, upright(this.log), style, selected);
      this.#part(".moment").textContent = `step ${grouped(sample.step)} · ${time.toFixed(2)} s`;
      this.#timeline.markAt(sample.step);
      this.#count(sample);
      this.#explain(name, selected);
    }
    this.#stage?.draw();
  }

  /** @param {FrameLog} log */
  #load(log) {
    const { facts, thinning, chart } = log.data;
    this.log = log;
    this.#built = "";
    this.#part(".facts").textContent = facts.join(" · ");
    this.#part(".thinning").textContent = thinning;
    this.#timeline.load(chart);
    // The legend takes its room now, so that the camera frames a picture of its final size.
    this.#count(chart[0]);
  }

  /** @param {Sample} sample */
  #count(sample) {
    const rows = STATES.map((state) =>
      element(
        "li",
        { className: sample[state] ? state : `${state} none` },
        swatch(ROLES[state].colour),
        element("b", {}, grouped(sample[state])),
        element("span", {}, state),
        element("small", {}, ROLES[state].meaning),
      ),
    );
    this.#part(".legend").replaceChildren(...rows);
  }

  /**
   * @param {string | undefined} name
   * @param {Body | undefined} body
   */
  #explain(name, body) {
    this.#part(".card").hidden = name === undefined;
    this.#part(".hint").hidden = name !== undefined;
    this.#part(".name").textContent = name ?? "";
    const state = body ? [swatch(ROLES[body.role].colour), body.role] : [];
    this.#part(".state").replaceChildren(...state);
    this.#part(".reason").textContent =
      body?.reason ?? "No body of this name is shown at this step.";
  }

  /** @param {string} selector */
  #part(selector) {
    return find(selector, HTMLElement, this.#root);
  }
}
