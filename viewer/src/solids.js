// Draws every solid of one kind in one call. Outlines are found in the fragment shader, so they
// keep their width at any zoom and cost no second pass.

import {
  BoxGeometry,
  CylinderGeometry,
  InstancedBufferAttribute,
  InstancedMesh,
  MeshLambertMaterial,
  SphereGeometry,
} from "three";

/** @import { BufferGeometry, Color, Matrix4, Object3D, Raycaster } from "three" */
/** @import { Body, Solid } from "viewer/frame_log" */

/** Each solid fills the cube from -1 to 1. `edge` is GLSL for the distance to its outline. */
const SPHERE = {
  /** @param {number} sides */
  geometry: (sides) => new SphereGeometry(1, sides, sides / 2),
  edge: "rim",
  round: true,
};

/** @type {Record<Solid, {geometry: (sides: number) => BufferGeometry, edge: string, round: boolean}>} */
const SOLIDS = {
  box: {
    geometry: () => new BoxGeometry(2, 2, 2),
    edge: "min(min(faces.x, faces.y), faces.z)",
    round: false,
  },
  ball: SPHERE,
  bounds: SPHERE,
  cylinder: {
    geometry: (sides) => new CylinderGeometry(1, 1, 2, sides),
    edge: "onCap ? circle : min(rim, faces.y)",
    round: true,
  },
};

const VARYINGS = "varying vec3 vLocal; varying vec3 vLocalNormal; varying vec4 vOutline;";

const FAINT = { transparent: true, opacity: 0.16, depthWrite: false };
/** What lies behind a faint solid shows through it. The last kind shows through all others. */
const FINISHES = { solid: {}, faint: FAINT, through: { ...FAINT, depthTest: false } };

/** @typedef {keyof typeof FINISHES} Finish */

/**
 * @param {Solid} solid
 * @param {Finish} finish
 */
function material(solid, finish) {
  const { edge, round } = SOLIDS[solid];
  const made = new MeshLambertMaterial(FINISHES[finish]);
  made.customProgramCacheKey = () => solid;
  made.onBeforeCompile = (shader) => {
    shader.vertexShader = shader.vertexShader.replace(
      "void main() {",
      `attribute vec4 outline; ${VARYINGS}
       void main() { vLocal = position; vLocalNormal = normal; vOutline = outline;`,
    );
    shader.fragmentShader = shader.fragmentShader
      .replace(
        "void main() {",
        `${VARYINGS}
         float pixelsToOne(float x) {
           return (1.0 - abs(x)) / max(length(vec2(dFdx(x), dFdy(x))), 1e-7);
         }
         void main() {`,
      )
      .replace(
        "#include <opaque_fragment>",
        `vec3 faces = vec3(pixelsToOne(vLocal.x), pixelsToOne(vLocal.y), pixelsToOne(vLocal.z));
         faces = mix(faces, vec3(1e6), step(0.99, abs(vLocalNormal)));
         bool onCap = abs(vLocalNormal.y) > 0.99;
         float circle = pixelsToOne(length(vLocal.xz));
         // Two faces share an edge, but a silhouette has only one side to draw on.
         float rim = 0.5 * pixelsToOne(length(cross(normal, normalize(vViewPosition))));
         // Darker quarters show a round body turning.
         outgoingLight *= ${round} && vLocal.x * vLocal.z > 0.0 ? 0.84 : 1.0;
         float ink = vOutline.a > 0.0 ? clamp(vOutline.a + 0.5 - (${edge}), 0.0, 1.0) : 0.0;
         outgoingLight = mix(outgoingLight, vOutline.rgb, ink);
         diffuseColor.a = max(diffuseColor.a, ink);
         #include <opaque_fragment>`,
      );
  };
  return made;
}

/** @typedef {{body: Body, matrix: Matrix4, fill: Color, outline: Color, width: number}} Instance */

export class Batch {
  /** @type {InstancedMesh | undefined} */
  #mesh;
  /** @type {Instance[]} */
  #instances = [];
  #parent;
  #solid;
  #material;

  /**
   * @param {Object3D} parent
   * @param {Solid} solid
   * @param {Finish} finish
   */
  constructor(parent, solid, finish) {
    this.#parent = parent;
    this.#solid = solid;
    this.#material = material(solid, finish);
    this.faint = finish !== "solid";
  }

  /** @param {Instance[]} instances */
  show(instances) {
    this.#instances = instances;
    const mesh = this.#withRoomFor(instances.length);
    const outlines = mesh.geometry.getAttribute("outline");
    instances.forEach(({ matrix, fill, outline, width }, at) => {
      mesh.setMatrixAt(at, matrix);
      mesh.setColorAt(at, fill);
      outlines.setXYZW(at, outline.r, outline.g, outline.b, width);
    });
    mesh.count = instances.length;
    mesh.visible = instances.length > 0;
    mesh.boundingSphere = null;
    for (const attribute of [mesh.instanceMatrix, mesh.instanceColor, outlines]) {
      if (attribute) attribute.needsUpdate = true;
    }
  }

  /** @param {Raycaster} ray */
  hits(ray) {
    if (!this.#mesh?.visible) return [];
    return ray.intersectObject(this.#mesh).map(({ distance, instanceId = 0 }) => ({
      body: this.#instances[instanceId].body,
      distance,
      faint: this.faint,
    }));
  }

  /** @param {number} count */
  #withRoomFor(count) {
    if (this.#mesh && this.#mesh.instanceMatrix.count >= count) return this.#mesh;
    this.#mesh?.removeFromParent().dispose();
    this.#mesh?.geometry.dispose();
    const room = 2 * count;
    const geometry = SOLIDS[this.#solid].geometry(count > 2000 ? 12 : count > 200 ? 20 : 48);
    geometry.setAttribute("outline", new InstancedBufferAttribute(new Float32Array(4 * room), 4));
    const mesh = new InstancedMesh(geometry, this.#material, room);
    mesh.frustumCulled = false;
    mesh.renderOrder = Number(!this.#material.depthTest);
    mesh.castShadow = mesh.receiveShadow = !this.faint;
    this.#parent.add(mesh);
    return (this.#mesh = mesh);
  }
}
