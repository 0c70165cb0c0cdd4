// Finds a body by part of its name, whatever the case and the accents.

import { element, find, grouped } from "viewer/dom";

/** @import { FrameLog, Named } from "viewer/frame_log" */

const MOST_SUGGESTIONS = 8;

/** @param {string} text */
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
}

/**
 * Lower is better: the name itself, a scene body's number, its start, any part, or no match.
 * @param {string} name
 * @param {string} wanted
 */
function rank(name, wanted) {
  // A long name has an ellipsis for its middle, which folds to three dots.
  const [head, tail] = name.split("...");
  const isCut = tail !== undefined && wanted.startsWith(head) && wanted.endsWith(tail);
  const tests = [
    name === wanted || isCut,
    name === `body ${wanted}`,
    name.startsWith(wanted),
    name.includes(wanted),
  ];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}

export class Search {
  #input = find("#search", HTMLInputElement);
  #list = find("#suggestions", HTMLElement);
  #bodies;
  #select;
  #leftOut;

  /**
   * @param {FrameLog[]} logs
   * @param {(body: Named | undefined, isFinal: boolean) => void} select not final while a name is typed
   */
  constructor(logs, select) {
    const bodies = new Map(logs.flatMap((log) => log.everyone()).map((it) => [it.key, it]));
    this.#bodies = [...bodies.values()].map((body) => ({ body, name: folded(body.name) }));
    this.#select = select;
    this.#leftOut = Math.max(...logs.map((log) => log.data.left_out));
    this.#input.addEventListener("input", () => this.#suggest());
    this.#input.addEventListener("keydown", ({ key }) => {
      const first = this.#list.querySelector("button");
      if (key === "Enter") first?.click();
      if (key === "ArrowDown") first?.focus();
    });
  }

  /** @param {Named | undefined} body */
  show(body) {
    this.#input.value = body?.name ?? "";
    this.#offer([]);
  }

  #suggest() {
    const wanted = folded(this.#input.value);
    const typed = this.#input.value.trim().normalize();
    const isExact = (/** @type {Named} */ body) => Number(body.name.normalize() === typed);
    const matches = this.#bodies
      .map(({ body, name }) => ({ body, rank: wanted ? rank(name, wanted) : Infinity }))
      .filter((match) => match.rank < Infinity)
      .sort((a, b) => a.rank - b.rank || isExact(b.body) - isExact(a.body));
    const isNamed = matches[0]?.rank <= 1;
    // The body that is wanted may be missing, and another must not pass for it.
    const mayBeMissing = this.#leftOut > 0 && wanted !== "" && !isNamed;
    const isSure = isNamed || (matches.length === 1 && !mayBeMissing);
    this.#select(isSure ? matches[0].body : undefined, false);

    const buttons = matches.slice(0, MOST_SUGGESTIONS).map(({ body }) => {
      const onclick = () => {
        this.show(body);
        this.#select(body, true);
      };
      return element("button", { onclick }, body.name);
    });
    const missing = `No body in the picture has this name. It may be one of the ${grouped(this.#leftOut)} that were left out.`;
    if (mayBeMissing) this.#offer([...buttons, missing]);
    else if (wanted && !matches.length) this.#offer(["No body has such a name."]);
    else this.#offer(matches.length > 1 ? buttons : []);
  }

  /** @param {(Node | string)[]} rows */
  #offer(rows) {
    this.#list.replaceChildren(...rows.map((row) => element("li", {}, row)));
    this.#list.hidden = !rows.length;
  }
}
