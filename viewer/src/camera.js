// One camera for all views, so that runs side by side turn and zoom together.

import { Box3, PerspectiveCamera, Quaternion, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { placement } from "viewer/paint";
import { isDynamic } from "viewer/states";

/** @import { FrameLog } from "viewer/frame_log" */

const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7].map(
  (bits) => new Vector3(bits & 1 ? 1 : -1, bits & 2 ? 1 : -1, bits & 4 ? 1 : -1),
);

/**
 * The turn that stands a run upright, whichever way its gravity points.
 * @param {FrameLog} log
 */
export function upright(log) {
  return new Quaternion().setFromUnitVectors(new Vector3(...log.data.up), new Vector3(0, 1, 0));
}

/**
 * The corners of the dynamic bodies at the start and at the end, upright.
 * @param {FrameLog} log
 */
function outlineOf(log) {
  const turn = upright(log);
  const all = [0, log.data.frames.length - 1].flatMap((frame) => log.at(frame).bodies);
  const dynamic = all.filter((body) => isDynamic(body.role));
  const points = (dynamic.length ? dynamic : all).flatMap((body) =>
    body.look.parts.flatMap((part) => {
      const matrix = placement(body, part);
      return CORNERS.map((corner) => corner.clone().applyMatrix4(matrix).applyQuaternion(turn));
    }),
  );
  if (!points.length) return CORNERS;
  // A few bodies that fell off the world must not shrink the rest to a dot.
  const middle = new Vector3().fromArray(
    [0, 1, 2].map((axis) => quantile(points, (point) => point.getComponent(axis), 0.5)),
  );
  const reach = 3 * quantile(points, (point) => point.distanceTo(middle), 0.9);
  return points.filter((point) => point.distanceTo(middle) <= reach);
}

/**
 * @param {Vector3[]} points
 * @param {(point: Vector3) => number} measure
 * @param {number} share
 */
function quantile(points, measure, share) {
  return Float64Array.from(points, measure).sort()[Math.floor(share * (points.length - 1))];
}

export class Camera {
  lens = new PerspectiveCamera(30);
  #points;
  #target = new Vector3();

  /** @param {FrameLog} log the run to frame */
  constructor(log) {
    this.#points = outlineOf(log);
    const box = new Box3().setFromPoints(this.#points);
    this.centre = box.getCenter(new Vector3());
    this.radius = box.getSize(new Vector3()).length() / 2 || 1;
  }

  /**
   * Lets the pointer orbit, pan and zoom over a picture.
   * @param {HTMLElement} picture
   * @param {() => void} moved
   */
  steerFrom(picture, moved) {
    const controls = new OrbitControls(this.lens, picture);
    controls.target = this.#target;
    controls.zoomToCursor = true;
    controls.addEventListener("change", moved);
  }

  /**
   * Stands back just far enough to see every body.
   * @param {number} aspect
   */
  frame(aspect) {
    const back = new Vector3(0.5, 0.42, 1).normalize();
    const right = new Vector3(0, 1, 0).cross(back).normalize();
    const up = back.clone().cross(right);
    const slope = 0.86 * Math.tan((this.lens.fov * Math.PI) / 360);
    const target = this.#target.copy(this.centre);
    /**
     * Closes two opposite sides of the view on the bodies, and moves the target between them.
     * @param {Vector3} axis
     * @param {number} slope
     * @returns {number} how far back the sides meet
     */
    const enclose = (axis, slope) => {
      const [high, low] = [1, -1].map((side) => {
        const outward = axis.clone().multiplyScalar(side).addScaledVector(back, slope);
        const most = this.#points.reduce((far, at) => Math.max(far, at.dot(outward)), -Infinity);
        return most - this.centre.dot(outward);
      });
      target.addScaledVector(axis, (high - low) / 2);
      return (high + low) / (2 * slope);
    };
    const distance = Math.max(this.radius, enclose(up, slope), enclose(right, slope * aspect));
    this.lens.position.copy(target).addScaledVector(back, distance);
    this.lens.lookAt(target);
  }

  /** @param {number} aspect */
  focus(aspect) {
    const distance = this.lens.position.distanceTo(this.#target);
    this.lens.aspect = aspect;
    this.lens.near = distance / 100;
    this.lens.far = 100 * Math.max(distance, this.radius);
    this.lens.updateProjectionMatrix();
    return this.lens;
  }
}
