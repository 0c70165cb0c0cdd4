// The chart of how many bodies are in each state over time, with a mark at the step shown,
// and one at each surge, which may be too brief for the chart itself to show.

import uPlot from "uplot";
import { element } from "viewer/dom";
import { AXIS, compact, plotIn } from "viewer/plot";
import { ROLES, STATES } from "viewer/states";

/** @import { Sample } from "viewer/frame_log" */

/** Bands are stacked by painting each running total over the larger one before it. */
const PAINT_ORDER = STATES.toReversed();

/** A press this many pixels from a surge chooses it. */
const SNAP = 8;

export class Timeline {
  #plot;
  #mark = element("div", { className: "mark" });
  #surgeMarks = element("div");
  /** @type {number[]} */
  #surges = [];
  #span = { first: 0, last: 1 };

  /**
   * @param {HTMLElement} container
   * @param {(step: number) => void} seek
   */
  constructor(container, seek) {
    const paths = uPlot.paths.stepped?.({ align: 1 });
    const bands = PAINT_ORDER.map((state) => ({
      fill: `color-mix(in srgb, ${ROLES[state].colour} 75%, white)`,
      width: 0,
      paths,
      points: { show: false },
    }));
    const incrs = Array.from({ length: 48 }, (_, n) => [1, 2, 5][n % 3] * 10 ** Math.floor(n / 3));
    this.#plot = plotIn(
      container,
      {
        height: container.clientHeight,
        padding: [8, 24, 0, 0],
        legend: { show: false },
        cursor: { show: false },
        scales: { x: { time: false }, y: { range: (_, __, most) => [0, Math.max(most, 1)] } },
        axes: [
          { ...AXIS, incrs, size: 26 },
          { ...AXIS, incrs, size: 46, space: 24, values: (_, ticks) => ticks.map(compact) },
        ],
        series: [{}, ...bands],
      },
      [[], ...bands.map(() => [])],
    );
    this.#plot.over.append(this.#surgeMarks, this.#mark);
    for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
      this.#plot.over.addEventListener(type, ({ buttons, offsetX }) => {
        if (buttons !== 1) return;
        /** @param {number} step */
        const away = (step) => Math.abs(this.#plot.valToPos(step, "x") - offsetX);
        const near = this.#surges.filter((step) => away(step) <= SNAP);
        seek(near.sort((a, b) => away(a) - away(b))[0] ?? this.#plot.posToVal(offsetX, "x"));
      });
    }
  }

  /** @param {Sample[]} samples */
  load(samples) {
    const steps = samples.map((sample) => sample.step);
    const totals = PAINT_ORDER.map((_, band) =>
      samples.map((sample) => PAINT_ORDER.slice(band).reduce((sum, s) => sum + sample[s], 0)),
    );
    this.#span = { first: steps[0], last: Math.max(steps[0] + 1, ...steps) };
    this.#plot.setData([steps, ...totals], false);
    this.#plot.setScale("x", { min: this.#span.first, max: this.#span.last });
  }

  /** @param {number[]} steps */
  markSurges(steps) {
    this.#surges = steps;
    const marks = steps.map((step) => this.#placed(element("div", { className: "surge" }), step));
    this.#surgeMarks.replaceChildren(...marks);
  }

  /** @param {number} step */
  markAt(step) {
    this.#placed(this.#mark, step);
  }

  /**
   * @param {HTMLElement} mark
   * @param {number} step
   */
  #placed(mark, step) {
    const { first, last } = this.#span;
    mark.style.left = `${(100 * Math.max(0, step - first)) / (last - first)}%`;
    return mark;
  }
}
