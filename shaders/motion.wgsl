// What the rest and reset passes share: a window of bodies, with their motion and rest state.

struct RestThresholds {
    speed: u32,
    spin: u32,
    drift: u32,
    turn: u32,
    acceleration: u32,
    spin_acceleration: u32,
    fast_speed: u32,
    fast_spin: u32,
    delay: u32,
}

struct Params {
    // The entries of `list` to visit, and the row of the first.
    list: View,
    state: View,
    position: View,
    rotation: View,
    velocity: View,
    spin: View,
    count: u32,
    first_entry: u32,
    // Entries whose slot is outside this range belong to another dispatch.
    first_slot: u32,
    end_slot: u32,
}

// A slot, the id of its thresholds, and for a reset its kind.
@group(0) @binding(2) var<storage, read> list: array<u32>;
@group(0) @binding(3) var<storage, read> threshold_table: array<RestThresholds>;
@group(0) @binding(4) var<storage, read> positions: array<u32>;
@group(0) @binding(5) var<storage, read> rotations: array<u32>;
@group(0) @binding(6) var<storage, read> velocities: array<u32>;
@group(0) @binding(7) var<storage, read> spins: array<u32>;
@group(0) @binding(8) var<storage, read_write> states: array<u32>;

// The words of a rest state.
const ANCHOR: u32 = 0u;
const FILTER: u32 = 7u;
const TIMER: u32 = 13u;
const FAILED_TEST: u32 = 14u;
const SWINGS: u32 = 15u;

const READY: u32 = 0x80000000u;
const FILTER_BITS: u32 = 4u;
const FILTER_RANGE: i32 = 536870912;
const FILTER_LAG: i32 = 2097152;

struct Motion {
    position: vec3<u32>,
    rotation: vec4<u32>,
    velocity: vec3<u32>,
    spin: vec3<u32>,
}

// Nothing here loops over components. naga guards every loop with a counter, which keeps a driver
// from unrolling it, and the vectors would then live in memory.

fn three_words(view: View, slot: u32, first: u32) -> vec3<u32> {
    return word_at(view, slot, first) + view.pitch * vec3(0u, 1u, 2u);
}

fn motion_of(slot: u32) -> Motion {
    let p = three_words(params.position, slot, 0u);
    let q = three_words(params.rotation, slot, 0u);
    let v = three_words(params.velocity, slot, 0u);
    let w = three_words(params.spin, slot, 0u);
    return Motion(
        vec3(positions[p.x], positions[p.y], positions[p.z]),
        vec4(rotations[q.x], rotations[q.y], rotations[q.z], rotations[word_at(params.rotation, slot, 3u)]),
        vec3(velocities[v.x], velocities[v.y], velocities[v.z]),
        vec3(spins[w.x], spins[w.y], spins[w.z]),
    );
}

fn recall(slot: u32, word: u32) -> u32 {
    return states[word_at(params.state, slot, word)];
}

fn keep(slot: u32, word: u32, value: u32) {
    states[word_at(params.state, slot, word)] = value;
}

fn recall_three(slot: u32, word: u32) -> vec3<u32> {
    return vec3(recall(slot, word), recall(slot, word + 1u), recall(slot, word + 2u));
}

fn keep_three(slot: u32, word: u32, values: vec3<u32>) {
    keep(slot, word, values.x);
    keep(slot, word + 1u, values.y);
    keep(slot, word + 2u, values.z);
}

fn drop_anchor(slot: u32, position: vec3<u32>, rotation: vec4<u32>) {
    keep_three(slot, ANCHOR, position);
    keep_three(slot, ANCHOR + 3u, rotation.xyz);
    keep(slot, ANCHOR + 6u, rotation.w);
}

fn for_filter(velocity: vec3<u32>, limit: u32) -> vec3<i32> {
    let scale = scale_for(limit) + (FILTER_BITS << 23u);
    return vec3(
        from_float(velocity.x, scale, FILTER_RANGE),
        from_float(velocity.y, scale, FILTER_RANGE),
        from_float(velocity.z, scale, FILTER_RANGE),
    );
}
