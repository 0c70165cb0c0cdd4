// One recorded run. The types mirror src/bin/islesleep/report/log.rs and changes.rs.

/** @import { Role, State } from "viewer/states" */

/** @typedef {[number, number, number]} Triple */
/** @typedef {"box" | "ball" | "cylinder" | "bounds"} Solid */
/** @typedef {number[]} Pose A position, then a quaternion. */
/** @typedef {{solid: Solid, half: Triple, pose: Pose}} Part */
/** @typedef {{name: string, parts: Part[]}} Look */
/** @typedef {{step: number} & Record<State, number>} Sample */

/**
 * What differs from the frame before, by slot. A null look empties its slot.
 * @typedef {object} Changes
 * @property {Record<number, Look | null>} looks
 * @property {Record<number, Pose>} poses
 * @property {Record<number, Role>} roles
 * @property {Record<number, number | null>} islands
 * @property {Record<number, string>} reasons
 */

/**
 * @typedef {object} FrameLogData
 * @property {string} label
 * @property {string[]} facts
 * @property {string | null} thinning
 * @property {Triple} up
 * @property {{sample: Sample, time: number, changes: string}[]} frames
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

/** @returns {Changes} */
function nothing() {
  return { looks: {}, poses: {}, roles: {}, islands: {}, reasons: {} };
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

  /**
   * @param {number} frame
   * @returns {Body[]}
   */
  bodiesAt(frame) {
    if (this.#applied > frame + 1) {
      this.#shown = nothing();
      this.#applied = 0;
    }
    const { looks, poses, roles, islands, reasons } = this.#shown;
    for (; this.#applied <= frame; this.#applied++) {
      const changes = this.#changes[this.#applied];
      Object.assign(looks, changes.looks);
      Object.assign(poses, changes.poses);
      Object.assign(roles, changes.roles);
      Object.assign(islands, changes.islands);
      Object.assign(reasons, changes.reasons);
    }
    return Object.entries(looks).flatMap(([key, look]) => {
      if (!look) return [];
      const slot = Number(key);
      const [pose, role, island, reason] = [poses[slot], roles[slot], islands[slot], reasons[slot]];
      return { slot, look, pose, role, island, reason };
    });
  }
}
