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
   * The link to a step that was just followed, and the line that held it.
   * @type {{step: number, line: string} | undefined}
   */
  #followed;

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

  /**
   * @param {Finding[]} strays
   * @param {number} more how many are not listed
   */
  load(strays, more) {
    const rows = strays.map(({ key, name, text, step }) => {
      const [who, when] = [undefined, step].map((step) => this.#link({ key, name }, step));
      return element("li", {}, who, ` ${text}, at `, when);
    });
    this.#part(".strays ol").replaceChildren(...rows);
    this.#part(".strays .more").textContent = more ? `And ${grouped(more)} more.` : "";
    this.#part(".strays").hidden = !strays.length;
  }

  /**
   * @param {number} step
   * @param {Body[]} bodies
   * @param {Ranking} ranking
   * @param {Named | undefined} selected
   */
  show(step, bodies, ranking, selected) {
    const focused = this.#root.contains(document.activeElement) ? document.activeElement : null;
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
    const story = body?.wake.split("\n").map((line) => element("div", {}, ...linked(line)));
    this.#part(".card").hidden = !selected;
    this.#part(".name").textContent = selected?.name ?? "";
    this.#part(".state").replaceChildren(...state);
    this.#part(".reason").replaceChildren(...linked(reason));
    this.#part(".wake").replaceChildren(...(body?.wake ? (story ?? []) : []));

    const followed = this.#followed;
    this.#followed = undefined;
    this.#part(".missed").textContent =
      followed && followed.step !== step
        ? `Step ${grouped(followed.step)} was thinned out, so this is step ${grouped(step)}. ${followed.line}`
        : "";
    // A link that had the focus is gone, and the keyboard must not lose its place with it.
    if (focused && !focused.isConnected) this.reveal();
  }

  /** Brings the card into view, with the focus. */
  reveal() {
    this.#part(".card").focus();
  }

  /**
   * Chooses the body and goes to the step, of which one may be missing.
   * @param {Named | undefined} body
   * @param {number | undefined} step
   */
  #link(body, step) {
    const text = step === undefined ? (body?.name ?? "") : `step ${grouped(step)}`;
    const follow = () => {
      if (step !== undefined) {
        this.#followed = { step, line: link.parentElement?.textContent ?? "" };
        this.#requests.seekFrom(step);
      }
      if (body) this.#requests.select(body, this);
    };
    // While the run plays, the link is replaced before a click can end.
    const link = element(
      "button",
      { className: "link", onclick: follow, onmousedown: follow },
      text,
    );
    return link;
  }

  /** Whether a link to a step waits for the next `show`. */
  get isDue() {
    return this.#followed !== undefined;
  }

  /** @param {string} selector */
  #part(selector) {
    return find(selector, HTMLElement, this.#root);
  }
}
