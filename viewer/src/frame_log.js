// One recorded run. The types mirror src/bin/islesleep/report.

/** @import { Role, State } from "viewer/states" */

/** @typedef {[number, number, number]} Triple */
/** @typedef {"box" | "ball" | "cylinder" | "bounds"} Solid */
/** @typedef {number[]} Pose A position, then a quaternion. */
/** @typedef {{solid: Solid, half: Triple, pose: Pose}} Part */
/** @typedef {{key: string, name: string}} Named Two bodies may share a name, but not a key. */
/** @typedef {Named & {parts: Part[]}} Look */
/** @typedef {{summary: string, blockers: string[], causes: string[]}} Ranking */
/** @typedef {Named & {text: string, step: number}} Finding */
/** @typedef {{step: number} & Record<State, number>} Sample */

/**
 * What differs from the frame before, by slot. A null look empties its slot.
 * @typedef {object} Changes
 * @property {Record<number, Look | null>} looks
 * @property {Record<number, Pose>} poses
 * @property {Record<number, Role>} roles
 * @property {Record<number, number | null>} islands
 * @property {Record<number, string>} reasons
 * @property {Record<number, string>} wakes
 * @property {Ranking | null} ranking
 */

/**
 * @typedef {object} FrameLogData
 * @property {string} label
 * @property {string} caption
 * @property {[string, string][]} figures
 * @property {string[]} terms
 * @property {Finding[]} strays
 * @property {number} more_strays
 * @property {number} left_out
 * @property {string | null} thinning
 * @property {Triple} up
 * @property {{sample: Sample, time: number, is_surge: boolean, changes: string}[]} frames
 * @property {Sample[]} chart
 */

/**
 * @typedef {object} Body
 * @property {number} slot
 * @property {Look} look
 * @property {Pose} pose
 * @property {Role} role
 * @property {number | null} island
 * @property {string} reason
 * @property {string} wake
 */

/**
 * @param {string} packed zlib, in base 64
 * @returns {Promise<Changes>}
 */
function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/** @returns {Changes & {ranking: Ranking}} */
function nothing() {
  const ranking = { summary: "", blockers: [], causes: [] };
  return { looks: {}, poses: {}, roles: {}, islands: {}, reasons: {}, wakes: {}, ranking };
}

export class FrameLog {
  #changes;
  #shown = nothing();
  #applied = 0;

  /** @param {FrameLogData} data */
  static async load(data) {
    return new FrameLog(data, await Promise.all(data.frames.map((frame) => unpack(frame.changes))));
  }

  /**
   * @param {FrameLogData} data
   * @param {Changes[]} changes
   */
  constructor(data, changes) {
    this.data = data;
    this.#changes = changes;
  }

  /**
   * The last frame at or before a step, or else the first.
   * @param {number} step
   */
  frameAt(step) {
    const last = this.data.frames.findLastIndex((frame) => frame.sample.step <= step);
    return Math.max(0, last);
  }

  /** The steps of the frames by which some body has woken since the frame before. */
  stepsWithWakes() {
    const hasWake = this.#changes.map(({ wakes }) => Object.values(wakes).some(Boolean));
    return this.data.frames.filter((_, at) => hasWake[at]).map((frame) => frame.sample.step);
  }

  /** Every body that is ever shown. */
  everyone() {
    return this.#changes.flatMap(({ looks }) => Object.values(looks).filter((it) => it !== null));
  }

  /**
   * @param {number} frame
   * @returns {{bodies: Body[], ranking: Ranking}}
   */
  at(frame) {
    if (this.#applied > frame + 1) {
      this.#shown = nothing();
      this.#applied = 0;
    }
    const { looks, poses, roles, islands, reasons, wakes } = this.#shown;
    for (; this.#applied <= frame; this.#applied++) {
      const changes = this.#changes[this.#applied];
      Object.assign(looks, changes.looks);
      Object.assign(poses, changes.poses);
      Object.assign(roles, changes.roles);
      Object.assign(islands, changes.islands);
      Object.assign(reasons, changes.reasons);
      Object.assign(wakes, changes.wakes);
      this.#shown.ranking = changes.ranking ?? this.#shown.ranking;
    }
    const bodies = Object.entries(looks).flatMap(([key, look]) => {
      if (!look) return [];
      const slot = Number(key);
      const [pose, role, island, reason] = [poses[slot], roles[slot], islands[slot], reasons[slot]];
      return { slot, look, pose, role, island, reason, wake: wakes[slot] };
    });
    return { bodies, ranking: this.#shown.ranking };
  }
}
