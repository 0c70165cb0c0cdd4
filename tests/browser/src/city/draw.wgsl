// Each body in the colour of its state: a cuboid as six outlined faces, and a sphere as a shaded disc.

struct View {
    to_world: mat4x4<f32>,
    to_clip: mat4x4<f32>,
    // Zero while sleep is off, when the evaluator's states are stale.
    may_sleep: f32,
}

// What is drawn of the solver's `Body`.
struct Body {
    @size(28) position: vec3<f32>,
    @size(20) kind: u32,
    rotation: vec4<f32>,
    @size(48) half_extents: vec3<f32>,
    shape: u32,
}

const ABSENT = 0u;
const DYNAMIC = 1u;
const KINEMATIC = 2u;
const SPHERE = 1u;
const CHECKING = 3u;
const ASLEEP = 4u;
const GROUND = 0u;
const TO_SUN = vec3(-0.25, 0.8, 0.55);

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read> bodies: array<Body>;
@group(0) @binding(2) var<storage, read> states: array<u32>;

struct Corner {
    @builtin(position) place: vec4<f32>,
    // Across the face, from -1 to 1.
    @location(0) offset: vec2<f32>,
    @location(1) @interpolate(flat) colour: vec3<f32>,
    @location(2) @interpolate(flat) shape: u32,
}

fn colour_of(index: u32) -> vec3<f32> {
    let kind = bodies[index].kind;
    if kind != DYNAMIC {
        return vec3(select(select(0.72, 0.3, kind == KINEMATIC), 1.0, index == GROUND));
    } else if view.may_sleep != 0.0 && states[index] == ASLEEP {
        return vec3(0.56, 0.65, 0.76);
    } else if view.may_sleep != 0.0 && states[index] == CHECKING {
        return vec3(1.0, 0.58, 0.0);
    }
    return vec3(0.88, 0.12, 0.15);
}

fn rotate(q: vec4<f32>, v: vec3<f32>) -> vec3<f32> {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

fn axis(index: u32) -> vec3<f32> {
    return vec3<f32>(vec3(index % 3u) == vec3(0u, 1u, 2u));
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) index: u32) -> Corner {
    var square = array(vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0));
    // Two triangles: corners 0, 1, 2 and 2, 3, 0.
    let offset = square[(vertex % 6u - vertex % 6u / 3u) % 4u];
    let face = vertex / 6u;
    let body = bodies[index];
    if body.kind == ABSENT || (body.shape == SPHERE && face > 0u) {
        return Corner();
    }
    var arm = (view.to_world * vec4(offset, 0.7, 0.0)).xyz * body.half_extents;
    var light = 1.0;
    if body.shape != SPHERE {
        let side = select(1.0, -1.0, face >= 3u);
        let local = side * (axis(face) + offset.x * axis(face + 1u)) + offset.y * axis(face + 2u);
        arm = rotate(body.rotation, local * body.half_extents);
        light = 0.72 + 0.3 * dot(rotate(body.rotation, side * axis(face)), TO_SUN);
    }
    return Corner(view.to_clip * vec4(body.position + arm, 1.0), offset, light * colour_of(index), body.shape);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let pixels_to_edge = (1.0 - abs(corner.offset)) / max(fwidth(corner.offset), vec2(1e-6));
    var light = 0.7 + 0.3 * saturate(min(pixels_to_edge.x, pixels_to_edge.y));
    if corner.shape == SPHERE {
        let out = dot(corner.offset, corner.offset);
        if out > 1.0 {
            discard;
        }
        light = 0.55 + 0.45 * sqrt(1.0 - out);
    }
    return vec4(light * corner.colour, 1.0);
}
