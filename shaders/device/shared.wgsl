// What the device evaluator's passes share. `src/device/layout.rs` names the words and bits, and
// `src/device/passes.rs` the buffers and the order. `src/device/reference/` is the twin of them all.
//
// A pass has a fixed number of workgroups, which share out a count that is on the device. So none
// needs an indirect dispatch, and one with nothing to do ends at once.

struct Rules {
    step: Step,
    nanos: u32,
    epoch: u32,
    round: u32,
    mean_leak: i32,
    up: vec3<i32>,
    leaning: i32,
    unit: u32,
    grip: i32,
    switches: u32,
    spare: u32,
}

struct Class {
    // Ordinary, then strict.
    thresholds: array<RestThresholds, 2>,
    // After a lost link: ordinary, then for a body that creeps.
    waits: array<u32, 2>,
    // The timer with which a body resumes.
    resumed: u32,
    wake: array<i32, 2>,
    arm_scale: u32,
    impact: u32,
}

@group(1) @binding(0) var<uniform> rules: Rules;

struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
}

// A thread's first item, and its end. It takes every 64th between them.
fn share(thread: Thread, count: u32) -> vec2<u32> {
    let rows = (count + 63u) / 64u;
    let ends = thread.group.x + vec2(0u, 1u);
    let items = 64u * (rows / thread.groups.x * ends + rows % thread.groups.x * ends / thread.groups.x);
    return vec2(items.x + thread.lane, min(count, items.y));
}

fn is_first(thread: Thread) -> bool {
    return thread.group.x + thread.lane == 0u;
}

fn word(at: u32) -> u32 {
    return atomicLoad(&words[at]);
}

// The words that only `open_step` writes, and most items need.
var<private> this_step: u32;
var<private> this_side: u32;
var<private> these_ticks: u32;
var<private> old_lives: u32;

fn read_step() {
    this_step = word(STEP);
    this_side = word(SIDE);
    these_ticks = word(TICKS);
    old_lives = word(OLD_LINKS);
}

fn put(at: u32, value: u32) {
    atomicStore(&words[at], value);
}

// Many threads raise the same bits, and reading is far cheaper than writing.
fn raise(at: u32, bits: u32) {
    if (word(at) & bits) != bits {
        atomicOr(&words[at], bits);
    }
}

// A stamp holds the number of the step for which it is true, and so is never cleared.
fn stamp(at: u32, step: u32) {
    if word(at) != step {
        put(at, step);
    }
}

fn is_now(at: u32) -> bool {
    return word(at) == this_step;
}

// The first of a thread's bodies, from this one on, in a block that is stamped for this step or the next.
fn in_stamped_block(stamps: u32, own: vec2<u32>) -> u32 {
    var body = own.x;
    while body < own.y && word(stamps + body / BLOCK) - this_step > 1u {
        body = (body / BLOCK + 1u) * BLOCK + body % 64u;
    }
    return body;
}

fn has(value: u32, bits: u32) -> bool {
    return (value & bits) != 0u;
}

fn bit_if(bits: u32, condition: bool) -> u32 {
    return select(0u, bits, condition);
}

fn fault(bit: u32) {
    raise(FAULTS, bit);
    raise(UNREPORTED, bit);
}

fn has_sleepers() -> bool {
    return word(COUNTS + 1u) + word(COUNTS + 2u) > 0u;
}

fn status_of(body: u32) -> u32 {
    return word(STATUSES + body);
}

fn is_awake(status: u32) -> bool {
    return (status & STATE) == AWAKE;
}

fn is_sleeper(status: u32) -> bool {
    return (status & STATE) - CHECKING <= 1u;
}

fn is_dynamic(status: u32) -> bool {
    return (status & STATE) - AWAKE <= 2u;
}

fn is_ground(status: u32) -> bool {
    return (status & STATE) >= STATIC;
}

// What was done to a body for a step.
fn edit_at(body: u32, step: u32) -> u32 {
    let edit = word(EDITS + body);
    return bit_if(edit & 63u, (edit & ~63u) == step << 6u);
}

fn edit_of(body: u32) -> u32 {
    return edit_at(body, this_step);
}

fn limits_of(body: u32) -> u32 {
    return word(CLASSES + body);
}

fn delay_of(body: u32) -> u32 {
    return classes[limits_of(body)].thresholds[0].delay & ~NEVER;
}

// A bijection that leaves zero alone.
fn scramble(value: u32) -> u32 {
    var x = (value ^ (value >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

// Requests a sleeper's wake for this step or the next, and that of all that sleep whole with it.
fn ask(body: u32, status: u32, why: u32, step: u32) {
    if is_sleeper(status) {
        raise(STATUSES + body, why);
        stamp(ASKED_FOR, step);
        stamp(BLOCKS_ASKED + body / BLOCK, step);
        if has(status, WHOLE) {
            stamp(CALLED_FOR, step);
            stamp(CALLS + word(LABELS + body), step);
        }
    }
}

// The same, and an awake body's timer restarts.
fn shake(body: u32, status: u32, why: u32, step: u32) {
    ask(body, status, why, step);
    if is_awake(status) {
        raise(STATUSES + body, RESTARTS);
        stamp(RESTARTS_FOR, step);
    }
}

// Whether a sleeper wakes at any link to an awake body, rather than check its load.
fn is_touchy(status: u32, is_joint: bool) -> bool {
    return !FRONTIER || is_joint || !has(status, GROUNDED);
}
