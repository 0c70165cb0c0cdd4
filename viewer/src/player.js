// The time slider, and the buttons that play and step.

import { find } from "viewer/dom";

/** A run plays at 60 steps a second, or faster if it would take more than this many seconds. */
const LONGEST_SHOWING = 40;

export class Player {
  step = 0;
  /** The steps that have a frame, in order. */
  #steps = [0];
  /** @type {number[]} */
  #surges = [];
  #nextWake = find("#next-wake", HTMLButtonElement);
  #slider = find("#time", HTMLInputElement);
  #button = find("#play", HTMLButtonElement);
  #speed = find("#speed", HTMLSelectElement);
  /** @type {number | undefined} */
  #request;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    this.#slider.addEventListener("input", () => this.seek(this.#slider.valueAsNumber));
    this.#button.addEventListener("click", () => (this.#request ? this.pause() : this.play()));
    find("#back", HTMLElement).addEventListener("click", () => this.seek(this.#before()));
    find("#forward", HTMLElement).addEventListener("click", () => this.seekFrom(this.shown + 1));
    this.#nextWake.addEventListener("click", () =>
      this.seek(this.#surges.find((step) => step > this.shown) ?? this.#surges[0]),
    );
  }

  get first() {
    return this.#steps[0];
  }

  get last() {
    return this.#steps[this.#steps.length - 1];
  }

  get isPlaying() {
    return this.#request !== undefined;
  }

  /** The last step so far that has a frame. */
  get shown() {
    return this.#steps.findLast((step) => step <= this.step) ?? this.first;
  }

  /**
   * @param {number[]} steps those that have a frame
   * @param {number[]} surges those of them to which "Next wake" goes
   */
  load(steps, surges) {
    this.#steps = steps;
    this.#surges = surges.toSorted((a, b) => a - b);
    this.#nextWake.disabled = !surges.length;
    Object.assign(this.#slider, { min: this.first, max: this.last });
    this.#moveTo(this.step);
  }

  /**
   * Goes to the first frame that shows what happened in a step.
   * @param {number} step
   */
  seekFrom(step) {
    this.seek(this.#steps.find((kept) => kept >= step) ?? this.last);
  }

  #before() {
    const { shown } = this;
    return this.#steps.findLast((step) => step < shown) ?? this.first;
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
    if (!this.#request) return;
    cancelAnimationFrame(this.#request);
    this.#request = undefined;
    this.#button.textContent = "Play";
    this.#changed();
  }

  /** @param {number} step */
  #moveTo(step) {
    this.step = Math.min(Math.max(step, this.first), this.last);
    this.#slider.valueAsNumber = Math.floor(this.step);
    this.#changed();
  }
}
