// What every stage may use.

// Surfaces this near are in contact. It is about twice as far as a body falls from rest in a 60th of a second.
const MARGIN = 0.005;
// The square of a number much below this underflows, and with it a vector's length.
const TINY = 1e-18;
const ZERO = vec3(0.0);
const IDENTITY = mat3x3(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
// Sums of whole numbers do not depend on their order. This unit leaves them a range of 2,048 m/s.
const NUDGE = 1.0 / 1048576.0;

@group(0) @binding(0) var<uniform> config: Config;

struct Thread {
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

// A pass has a fixed number of threads, which share out its list. That spares it an indirect dispatch.
fn stride(thread: Thread) -> u32 {
    return 64u * thread.groups.x;
}

// lavapipe silently ends each loop of a thread after one turn, once they have had 65,535 in all. This one, whose
// length no compiler knows, should take two.
fn is_cut_short(thread: Thread) -> bool {
    var turns = 0u;
    for (var left = 3u * thread.groups.y; left > 0u; left >>= 1u) {
        turns++;
    }
    return turns != 2u;
}

// Chris Wellons's `lowbias32`.
fn hash(seed: u32) -> u32 {
    var x = (seed ^ (seed >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

fn hash_pair(pair: vec2<u32>) -> u32 {
    return hash(hash(pair.x) + pair.y);
}

fn compose(p: vec4<f32>, q: vec4<f32>) -> vec4<f32> {
    return vec4(p.w * q.xyz + q.w * p.xyz + cross(p.xyz, q.xyz), p.w * q.w - dot(p.xyz, q.xyz));
}

fn rotate(q: vec4<f32>, v: vec3<f32>) -> vec3<f32> {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

fn axes_of(q: vec4<f32>) -> mat3x3<f32> {
    return mat3x3(rotate(q, IDENTITY[0]), rotate(q, IDENTITY[1]), rotate(q, IDENTITY[2]));
}

// Turns `q` about a vector whose length is the angle. The series for the tangent of half of that is good to
// 0.1% at one radian, and a GPU's own sine is poor at the small angles that are usual.
fn turned(q: vec4<f32>, turn: vec3<f32>) -> vec4<f32> {
    let square = dot(turn, turn);
    return normalize(compose(vec4(turn * (0.5 + square / 24.0 + square * square / 240.0), 1.0), q));
}

fn absolute(m: mat3x3<f32>) -> mat3x3<f32> {
    return mat3x3(abs(m[0]), abs(m[1]), abs(m[2]));
}

fn largest(v: vec3<f32>) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn largest_axis(v: vec3<f32>) -> u32 {
    return select(select(2u, 1u, v.y >= v.z), 0u, v.x >= max(v.y, v.z));
}

// Unlike `sign`, it is never zero.
fn side_of(x: f32) -> f32 {
    return select(1.0, -1.0, x < 0.0);
}

fn at_most(v: vec3<f32>, most: f32) -> vec3<f32> {
    let size = max(length(v), TINY);
    return select(v, v * (most / size), size > most);
}

fn packed(v: vec3<f32>) -> array<f32, 3> {
    return array(v.x, v.y, v.z);
}

fn is_steered(body: Body) -> bool {
    return body.kind == KINEMATIC && (any(body.velocity != ZERO) || any(body.spin != ZERO));
}

// A body's record between steps.
fn at_rest(body: Body) -> Motion {
    var motion = Motion();
    if body.kind == DYNAMIC {
        let axes = axes_of(body.rotation);
        let scaled = mat3x3(axes[0] / body.inertia.x, axes[1] / body.inertia.y, axes[2] / body.inertia.z);
        motion.inverse_mass = 1.0 / body.mass;
        motion.inverse_inertia = scaled * transpose(axes);
    }
    return motion;
}
