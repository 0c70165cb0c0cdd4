// Solves the links of one colour. The method is the "soft step" of Erin Catto's Box2D.
//
// A substep sweeps twice. In the first sweep each link is a stiff, damped spring, which pushes its error out. The
// bodies then move, and the second sweep takes back the speed that this push gave them.

@group(0) @binding(1) var<uniform> batch: Batch;
@group(0) @binding(2) var<storage, read> order: array<u32>;
@group(0) @binding(3) var<storage, read> states: array<u32>;
@group(0) @binding(4) var<storage, read> bodies: array<Body>;
@group(0) @binding(5) var<storage, read_write> motions: array<Motion>;
@group(0) @binding(6) var<storage, read_write> tallies: array<Tally>;
@group(0) @binding(7) var<storage, read_write> manifolds: array<Manifold>;
@group(0) @binding(8) var<storage, read_write> joints: array<Joint>;

// The springs' frequency, in radians a substep. Two sweeps cannot follow a stiffer spring, and tall stacks then sway.
const FREQUENCY = 1.0;
// As in Box2D. Overlaps ease out over a few steps, and do not bounce.
const DAMPING_RATIO = 10.0;
// Of a spring in one implicit substep: the part of its error that it closes, and of its impulse that it gives up.
const CLOSING = FREQUENCY / (2.0 * DAMPING_RATIO + FREQUENCY);
const YIELDING = 1.0 / (1.0 + FREQUENCY * (2.0 * DAMPING_RATIO + FREQUENCY));
// Springs that are stiffer than a sweep can follow lag behind the motion, and so feed vibration. That sets in when
// those that act as one each give up less than half of YIELDING. This keeps a tenth clear of it.
const LEAST_YIELDING = 0.55 * FREQUENCY * FREQUENCY;

// One end of the link at hand.
//
// A sleeper keeps its mass here, though it does not move. A spring's stiffness follows from the masses, so the
// link carries the same load at the same depth as when both ends were awake, and freezing gives no jolt.
struct End {
    velocity: vec3<f32>,
    spin: vec3<f32>,
    inverse_mass: f32,
    inverse_inertia: mat3x3<f32>,
    is_awake: bool,
    // Links with no colour act at once. So that they do not overshoot together, each point of one reckons with
    // only one of so many parts of the body's mass.
    parts: f32,
}

var<private> a: End;
var<private> b: End;

fn end_of(body: u32, points: u32) -> End {
    let motion = &motions[body];
    var parts = 1u;
    if batch.colour == NO_COLOUR {
        parts += points * (max(atomicLoad(&tallies[body].uncoloured), 1u) - 1u);
    }
    let is_awake = states[body] == AWAKE;
    return End((*motion).velocity, (*motion).spin, (*motion).inverse_mass, (*motion).inverse_inertia, is_awake, f32(parts));
}

fn load_ends(ends: vec2<u32>, points: u32) {
    a = end_of(ends.x, points);
    b = end_of(ends.y, points);
}

fn store_end(body: u32, end: End) {
    if end.is_awake && batch.colour != NO_COLOUR {
        motions[body].velocity = end.velocity;
        motions[body].spin = end.spin;
    } else if end.is_awake {
        let push = vec3<i32>(round((end.velocity - motions[body].velocity) / NUDGE));
        let twist = vec3<i32>(round((end.spin - motions[body].spin) / NUDGE));
        for (var axis = 0u; axis < 3u; axis++) {
            atomicAdd(&tallies[body].nudges[axis], push[axis]);
            atomicAdd(&tallies[body].nudges[3u + axis], twist[axis]);
        }
    }
}

fn store_ends(ends: vec2<u32>) {
    store_end(ends.x, a);
    store_end(ends.y, b);
}

// Gives `a` an impulse through its centre and an angular one, and `b` their opposites.
fn apply(impulse: vec3<f32>, twist_a: vec3<f32>, twist_b: vec3<f32>) {
    let scale = vec2(f32(a.is_awake), f32(b.is_awake));
    a.velocity += scale.x * a.inverse_mass * impulse;
    a.spin += scale.x * (a.inverse_inertia * twist_a);
    b.velocity -= scale.y * b.inverse_mass * impulse;
    b.spin -= scale.y * (b.inverse_inertia * twist_b);
}

fn apply_at(impulse: vec3<f32>, arm_a: vec3<f32>, arm_b: vec3<f32>) {
    apply(impulse, cross(arm_a, impulse), cross(arm_b, impulse));
}

fn velocity_at(arm_a: vec3<f32>, arm_b: vec3<f32>) -> vec3<f32> {
    return a.velocity + cross(a.spin, arm_a) - b.velocity - cross(b.spin, arm_b);
}

@compute @workgroup_size(64)
fn warm_start(thread: Thread) {
    for (var entry = thread.id.x; entry < batch.manifolds; entry += stride(thread)) {
        warm_start_manifold(order[batch.start + entry]);
    }
    for (var entry = thread.id.x; entry < batch.joints; entry += stride(thread)) {
        warm_start_joint(order[batch.end - 1u - entry]);
    }
}

fn sweep(thread: Thread, is_spring: bool) {
    for (var entry = thread.id.x; entry < batch.manifolds; entry += stride(thread)) {
        solve_manifold(order[batch.start + entry], is_spring);
    }
    for (var entry = thread.id.x; entry < batch.joints; entry += stride(thread)) {
        solve_joint(order[batch.end - 1u - entry], is_spring);
    }
}

@compute @workgroup_size(64)
fn push(thread: Thread) {
    sweep(thread, true);
}

@compute @workgroup_size(64)
fn relax(thread: Thread) {
    sweep(thread, false);
}
