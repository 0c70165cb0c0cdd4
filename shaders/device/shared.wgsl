// What the device evaluator's passes share. `src/device/columns.rs` says what each column and bit means,
// and `src/device/passes.rs` gives the order of the passes. Each rule names its twin in `src/sleep/`.
//
// A pass has a fixed number of workgroups, which share out a count that is on the device. So none needs an
// indirect dispatch, and one with nothing to do ends at once.

struct Rules {
    step: Step,
    gravity: vec3<u32>,
    dt: u32,
    nanos: u32,
    epoch: u32,
    switches: u32,
    round: u32,
    mean_leak: i32,
    unit: i32,
    friction: u32,
    spare: u32,
}

struct Params {
    is_end: u32,
    round: u32,
    rounds: u32,
    alone: u32,
}

struct Class {
    // Ordinary, then strict.
    thresholds: array<RestThresholds, 2>,
    // After a lost link, in the world's gravity: ordinary, then for a body that creeps.
    waits: array<u32, 2>,
    ticks_to_show_a_load: u32,
    rest: array<i32, 2>,
    wake: array<i32, 2>,
    impact: u32,
}

@group(1) @binding(0) var<uniform> rules: Rules;
@group(1) @binding(1) var<uniform> params: Params;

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

fn has(value: u32, bits: u32) -> bool {
    return (value & bits) != 0u;
}

fn bit_if(bits: u32, condition: bool) -> u32 {
    return select(0u, bits, condition);
}

fn is_on(switches: u32) -> bool {
    return has(rules.switches, switches);
}

fn is_end() -> bool {
    return params.is_end != 0u;
}

// A step has two *moments*: before the solver, and after it.
fn moment() -> u32 {
    return 2u * control.step + params.is_end;
}

// A *stamp* holds the step or the moment for which it is true, and so is never cleared. Many threads set
// the same one, and reading is far cheaper than writing.
fn stamp(which: u32, when: u32) {
    if !is_stamped(which, when) {
        atomicStore(&control.stamps[which], when);
    }
}

fn is_stamped(which: u32, when: u32) -> bool {
    return atomicLoad(&control.stamps[which]) == when;
}

fn in_this_step(which: u32) -> bool {
    return is_stamped(which, control.step);
}

fn at_this_moment(which: u32) -> bool {
    return is_stamped(which, moment());
}

fn fault(bit: u32) {
    if (atomicLoad(&control.faults) & bit) != bit {
        atomicOr(&control.faults, bit);
        atomicOr(&control.unreported, bit);
    }
}

// lavapipe ends every loop after one turn, once a thread has taken 65,535 in all. A chain may be longer than
// that, so a pass that walks any ends with this.
fn notice_cut_loops() {
    var turns = 0u;
    while turns < 2u + params.is_end {
        turns++;
    }
    fault(bit_if(EXHAUSTED, turns < 2u));
}

// A bijection that leaves zero alone.
fn scramble(value: u32) -> u32 {
    var x = (value ^ (value >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

// Time has 64 bits, the low word first.
fn later(time: vec2<u32>, ticks: u32) -> vec2<u32> {
    return vec2(time.x + ticks, time.y + u32(time.x + ticks < ticks));
}

fn is_before(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

fn step_start() -> vec2<u32> {
    return vec2(control.now[0], control.now[1]);
}

fn step_end() -> vec2<u32> {
    return later(step_start(), control.ticks);
}
