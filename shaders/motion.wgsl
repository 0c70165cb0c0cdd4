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

fn motion_of(slot: u32) -> Motion {
    var motion: Motion;
    for (var i = 0u; i < 3u; i++) {
        motion.position[i] = positions[word_at(params.position, slot, i)];
        motion.rotation[i] = rotations[word_at(params.rotation, slot, i)];
        motion.velocity[i] = velocities[word_at(params.velocity, slot, i)];
        motion.spin[i] = spins[word_at(params.spin, slot, i)];
    }
    motion.rotation.w = rotations[word_at(params.rotation, slot, 3u)];
    return motion;
}

fn recall(slot: u32, word: u32) -> u32 {
    return states[word_at(params.state, slot, word)];
}

fn keep(slot: u32, word: u32, value: u32) {
    states[word_at(params.state, slot, word)] = value;
}

fn drop_anchor(slot: u32, motion: Motion) {
    for (var i = 0u; i < 3u; i++) {
        keep(slot, ANCHOR + i, motion.position[i]);
        keep(slot, ANCHOR + 3u + i, motion.rotation[i]);
    }
    keep(slot, ANCHOR + 6u, motion.rotation.w);
}

fn for_filter(velocity: u32, limit: u32) -> i32 {
    return from_float(velocity, scale_for(limit) + (FILTER_BITS << 23u), FILTER_RANGE);
}
