// The 3D picture of one run.

import {
  DirectionalLight,
  Group,
  HemisphereLight,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";
import { paint } from "viewer/paint";
import { Batch } from "viewer/solids";

/** @import { Quaternion } from "three" */
/** @import { Camera } from "viewer/camera" */
/** @import { Style } from "viewer/paint" */
/** @import { Body } from "viewer/frame_log" */
/** @import { Instance } from "viewer/solids" */

/** @param {Camera} camera */
function sunOver({ centre, radius }) {
  const sun = new DirectionalLight("white", 1.6);
  sun.position.copy(centre).addScaledVector(new Vector3(-0.7, 2, 1.1), radius);
  sun.target.position.copy(centre);
  sun.castShadow = true;
  sun.shadow.mapSize.set(2048, 2048);
  sun.shadow.normalBias = radius / 400;
  sun.shadow.intensity = 0.6;
  const reach = 1.3 * radius;
  const sides = { left: -reach, right: reach, bottom: -reach, top: reach };
  Object.assign(sun.shadow.camera, sides, { near: 0, far: 8 * radius });
  return sun;
}

export class Stage {
  #scene = new Scene();
  #world = new Group();
  /** @type {Map<string, Batch>} */
  #batches = new Map();
  #renderer;
  #camera;
  #canvas;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} context
   * @param {Camera} camera
   */
  constructor(canvas, context, camera) {
    this.#canvas = canvas;
    this.#camera = camera;
    this.#renderer = new WebGLRenderer({ canvas, context });
    this.#renderer.setClearColor("#f3f6fa");
    this.#renderer.shadowMap.enabled = true;
    // Turning the camera moves no shadow.
    this.#renderer.shadowMap.autoUpdate = false;
    const sun = sunOver(camera);
    this.#scene.add(this.#world, sun, sun.target, new HemisphereLight("white", "#c9c6c2", 1.9));
  }

  /**
   * @param {Body[]} bodies
   * @param {Quaternion} turn
   * @param {Style} style
   * @param {string | undefined} selected its key
   */
  show(bodies, turn, style, selected) {
    this.#world.quaternion.copy(turn);
    /** @type {Map<Batch, Instance[]>} */
    const sorted = new Map([...this.#batches.values()].map((batch) => [batch, []]));
    for (const instance of bodies.flatMap((it) => paint(it, style, it.look.key === selected))) {
      const key = `${instance.part.solid} ${instance.finish}`;
      let batch = this.#batches.get(key);
      if (!batch) {
        batch = new Batch(this.#world, instance.part.solid, instance.finish);
        this.#batches.set(key, batch);
        sorted.set(batch, []);
      }
      sorted.get(batch)?.push(instance);
    }
    sorted.forEach((instances, batch) => batch.show(instances));
    this.#renderer.shadowMap.needsUpdate = true;
  }

  draw() {
    const { clientWidth, clientHeight } = this.#canvas;
    const [width, height] = [clientWidth, clientHeight].map((n) => Math.ceil(n * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      this.#renderer.setSize(width, height, false);
    }
    this.#renderer.render(this.#scene, this.#camera.focus(width / height));
  }

  /**
   * The nearest body under the pointer. A faint one counts only when no other is there.
   * @param {MouseEvent} event
   * @returns {Body | undefined}
   */
  pick({ clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const at = new Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
    const ray = new Raycaster();
    ray.setFromCamera(at, this.#camera.focus(width / height));
    const hits = [...this.#batches.values()].flatMap((batch) => batch.hits(ray));
    hits.sort((a, b) => Number(a.faint) - Number(b.faint) || a.distance - b.distance);
    return hits.at(0)?.body;
  }
}
