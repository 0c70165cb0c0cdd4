// The time slider and the play button.

import { find } from "viewer/dom";

/** A run plays at 60 steps a second, or faster if it would take more than this many seconds. */
const LONGEST_SHOWING = 40;

export class Player {
  step = 0;
  #slider = find("#time", HTMLInputElement);
  #button = find("#play", HTMLButtonElement);
  #speed = find("#speed", HTMLSelectElement);
  /** @type {number | undefined} */
  #request;
  #changed;

  /**
   * @param {number} first
   * @param {number} last
   * @param {() => void} changed
   */
  constructor(first, last, changed) {
    this.first = this.step = first;
    this.last = last;
    this.#changed = changed;
    Object.assign(this.#slider, { min: first, max: last, value: first });
    this.#slider.addEventListener("input", () => this.seek(this.#slider.valueAsNumber));
    this.#button.addEventListener("click", () => (this.#request ? this.pause() : this.play()));
  }

  /** @param {number} step */
  seek(step) {
    this.pause();
    this.#moveTo(Math.round(step));
  }

  play() {
    if (this.step >= this.last) this.#moveTo(this.first);
    this.#button.textContent = "Pause";
    const rate = Math.max(60, (this.last - this.first) / LONGEST_SHOWING);
    let before = performance.now();
    const tick = () => {
      const now = performance.now();
      // A tab that was hidden goes on from where it stood.
      const seconds = Math.min((now - before) / 1000, 0.25);
      before = now;
      this.#moveTo(this.step + seconds * rate * Number(this.#speed.value));
      if (this.step < this.last) this.#request = requestAnimationFrame(tick);
      else this.pause();
    };
    this.#request = requestAnimationFrame(tick);
  }

  pause() {
    if (this.#request) cancelAnimationFrame(this.#request);
    this.#request = undefined;
    this.#button.textContent = "Play";
  }

  /** @param {number} step */
  #moveTo(step) {
    this.step = Math.min(Math.max(step, this.first), this.last);
    this.#slider.valueAsNumber = Math.floor(this.step);
    this.#changed();
  }
}
