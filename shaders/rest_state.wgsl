// What is remembered of an awake body. Each user of this file defines `recall` and `keep`.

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

fn or_zero(values: vec3<u32>) -> vec3<u32> {
    return select(vec3(0u), values, vec3(is_sane(values.x), is_sane(values.y), is_sane(values.z)));
}

fn restart_filter(slot: u32, motion: Motion, thresholds: RestThresholds) {
    keep_three(slot, FILTER, bitcast<vec3<u32>>(for_filter(or_zero(motion.velocity), thresholds.acceleration)));
    keep_three(slot, FILTER + 3u, bitcast<vec3<u32>>(for_filter(or_zero(motion.spin), thresholds.spin_acceleration)));
    keep(slot, SWINGS, 0u);
}

fn restart_timer(slot: u32, motion: Motion, as_ready: bool) {
    drop_anchor(slot, or_zero(motion.position), vec4(or_zero(motion.rotation.xyz), or_zero(motion.rotation.www).x));
    keep(slot, TIMER, select(0u, READY, as_ready));
    keep(slot, FAILED_TEST, 0u);
}
