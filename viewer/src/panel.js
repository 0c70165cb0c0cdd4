// The words beside the picture: the chosen body's story, and what keeps bodies awake.

import { element, find, grouped, swatch } from "viewer/dom";
import { ROLES } from "viewer/states";

/** @import { Body, Finding, Named, Ranking } from "viewer/frame_log" */
/** @import { Requests } from "viewer/view" */

/** A slot, a step or both. src/bin/islesleep/report/words.rs writes them. */
const LINK = /\u0001(.*?)\u0002/;

export class Panel {
  #root;
  #requests;

  /**
   * @param {HTMLElement} root
   * @param {Requests} requests
   */
  constructor(root, requests) {
    this.#root = root;
    this.#requests = requests;
    // Each frame has links of its own, so the keyboard could reach none while the run plays.
    root.addEventListener("focusin", requests.pause);
  }

  /** @param {Finding[]} strays */
  load(strays) {
    const rows = strays.map(({ key, name, text, step }) => {
      const [who, when] = [undefined, step].map((step) => this.#link({ key, name }, step));
      return element("li", {}, who, ` ${text}, at `, when);
    });
    this.#part(".strays ol").replaceChildren(...rows);
    this.#part(".strays").hidden = !strays.length;
  }

  /**
   * @param {Body[]} bodies
   * @param {Ranking} ranking
   * @param {Named | undefined} selected
   */
  show(bodies, ranking, selected) {
    const hadFocus = this.#root.contains(document.activeElement);
    const looks = new Map(bodies.map((body) => [String(body.slot), body.look]));
    /** @param {string} text */
    const linked = (text) =>
      text.split(LINK).map((piece, at) => {
        if (at % 2 === 0) return piece;
        const [slot, step] = piece.split("@");
        return this.#link(looks.get(slot), step === undefined ? undefined : Number(step));
      });
    /** @param {string[]} lines */
    const rows = (lines) => lines.map((line) => element("li", {}, ...linked(line)));
    this.#part(".summary").textContent = ranking.summary;
    this.#part(".blockers").replaceChildren(...rows(ranking.blockers));
    this.#part(".causes").replaceChildren(...rows(ranking.causes));

    const body = bodies.find((body) => body.look.key === selected?.key);
    const state = body ? [swatch(ROLES[body.role].colour), body.role] : [];
    const more = body?.role === "unfrozen" ? " But the solver still simulates it." : "";
    const reason = body ? body.reason + more : "It is not in the picture at this step.";
    this.#part(".card").hidden = !selected;
    this.#part(".name").textContent = selected?.name ?? "";
    this.#part(".state").replaceChildren(...state);
    this.#part(".reason").replaceChildren(...linked(reason));
    this.#part(".wake").replaceChildren(...linked(body?.wake ?? ""));
    // The link that was followed is gone, and the keyboard must not lose its place with it.
    if (hadFocus) Object.assign(this.#part(".card"), { tabIndex: -1 }).focus();
  }

  /**
   * Chooses the body and goes to the step, of which one may be missing.
   * @param {Named | undefined} body
   * @param {number | undefined} step
   */
  #link(body, step) {
    const onclick = () => {
      if (body) this.#requests.select(body);
      if (step !== undefined) this.#requests.seekFrom(step);
    };
    const text = step === undefined ? (body?.name ?? "") : `step ${grouped(step)}`;
    // While the run plays, the link is replaced before a click can end.
    return element("button", { className: "link", onclick, onmousedown: onclick }, text);
  }

  /** @param {string} selector */
  #part(selector) {
    return find(selector, HTMLElement, this.#root);
  }
}
