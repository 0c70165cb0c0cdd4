// How each state is named and coloured, in the scene, the legend and the chart alike.

/** @typedef {"pending" | "awake" | "unfrozen" | "checking" | "asleep"} State */
/** @typedef {State | "kinematic" | "static"} Role */

/** @type {Record<Role, {colour: string, meaning: string, outlined: boolean}>} */
export const ROLES = {
  awake: { colour: "#e01e26", meaning: "simulated", outlined: true },
  unfrozen: { colour: "#e0409f", meaning: "may sleep, but still simulated", outlined: true },
  checking: { colour: "#ff9500", meaning: "skipped, but watched", outlined: true },
  pending: { colour: "#8a3ddb", meaning: "not yet simulated", outlined: true },
  asleep: { colour: "#8ea6c2", meaning: "skipped", outlined: false },
  kinematic: { colour: "#7d9b8a", meaning: "moved by the host", outlined: false },
  static: { colour: "#e6e2da", meaning: "never moves", outlined: false },
};

/** @type {State[]} */
export const STATES = ["awake", "unfrozen", "checking", "pending", "asleep"];

export const SELECTED = "#0a58f5";

/** @param {Role} role */
export function isDynamic(role) {
  return role !== "static" && role !== "kinematic";
}
