// Turns a frame's bodies into coloured solids.

import { Color, Matrix4, Quaternion, Vector3 } from "three";
import { ROLES, SELECTED, isDynamic } from "viewer/states";

/** @import { Body, Part, Pose, Triple } from "viewer/frame_log" */
/** @import { Finish, Instance } from "viewer/solids" */

/** @typedef {{byIsland: boolean, seeThrough: boolean}} Style */

const WHITE = new Color("white");
const GOLDEN = 0.618034;

/**
 * @param {Pose} pose
 * @param {Triple} scale
 */
function transform(pose, scale) {
  const rotation = new Quaternion().fromArray(pose, 3).normalize();
  return new Matrix4().compose(new Vector3().fromArray(pose), rotation, new Vector3(...scale));
}

/**
 * Maps the cube from -1 to 1 onto a part of a body.
 * @param {Body} body
 * @param {Part} part
 */
export function placement(body, part) {
  return transform(body.pose, [1, 1, 1]).multiply(transform(part.pose, part.half));
}

/**
 * @param {Body} body
 * @param {Style} style
 */
function fillOf({ role, island, slot }, style) {
  const colour = new Color(ROLES[role].colour);
  if (!isDynamic(role)) return colour;
  if (style.byIsland && island !== null) colour.setHSL((0.45 + island * GOLDEN) % 1, 0.7, 0.36);
  else if (ROLES[role].outlined) colour.lerp(WHITE, 0.22);
  // Sleepers have no outline, so only a change of shade tells one from its neighbour.
  return colour.multiplyScalar(0.82 + 0.3 * ((slot * GOLDEN) % 1));
}

/**
 * @param {Body} body
 * @param {Style} style
 * @param {boolean} selected
 * @returns {(Instance & {part: Part, finish: Finish})[]}
 */
export function paint(body, style, selected) {
  const { colour, outlined } = ROLES[body.role];
  const fill = fillOf(body, style);
  const outline = new Color(selected ? SELECTED : colour);
  const width = (selected ? 3.5 : outlined ? 1.4 : 0) * devicePixelRatio;
  return body.look.parts.flatMap((part) => {
    // The bounding sphere of a floor holds the whole scene, and must not hide it.
    const scenery = part.solid === "bounds" && !isDynamic(body.role);
    const faint = scenery || (style.seeThrough && body.role === "asleep" && !selected);
    /** @type {Finish[]} */
    const finishes = [faint ? "faint" : "solid"];
    if (selected) finishes.push("through");
    const matrix = placement(body, part);
    return finishes.map((finish) => ({ body, part, finish, matrix, fill, outline, width }));
  });
}
