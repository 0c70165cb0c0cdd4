// What the device evaluator's passes share. `src/device/columns.rs` says what each column and bit means,
// and `src/device/passes.rs` gives the order of the passes. Each rule names its twin in `src/sleep/`.
//
// A column is atomic only in the passes that write it so. In the others, `atomicLoad` is a plain read.
//
// `standing.state[body]` stands for an item of a block, as `src/device/table.rs` explains. The index is then
// evaluated twice, and so must not read a buffer.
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
    // The thresholds of rest, in fours. The last has drift and turn, and then the strict ones.
    speeds_and_accelerations: vec4<u32>,
    fast_speeds_and_delay: vec4<u32>,
    drifts: vec4<u32>,
    // After a lost link, in the world's gravity: ordinary, then for a body that creeps.
    waits: array<u32, 2>,
    ticks_to_show_a_load: u32,
    rest: array<i32, 2>,
    wake: array<i32, 2>,
    impact: u32,
}

@group(1) @binding(0) var<uniform> rules: Rules;
@group(1) @binding(1) var<uniform> params: Params;
// All that may change when the buffers grow. `src/device/layout.rs` lists its members.
@group(1) @binding(2) var<uniform> sizes: Sizes;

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

// Each thread reads these once, before its pass.
struct Clock {
    step: u32,
    ticks: u32,
}

var<private> clock: Clock;

// A step has two *moments*: before the solver, and after it.
fn moment() -> u32 {
    return 2u * clock.step + params.is_end;
}

// A *stamp* is a word that holds the last moment at which something happened, and so is never cleared. A
// thread gathers its stamps and faults, and writes them after its pass. So no pass reads one that it sets.
var<private> stamped: u32;
var<private> faults: u32;

fn stamp(which: u32) {
    stamped |= which;
}

fn fault(bit: u32) {
    faults |= bit;
}

// The first list is of bodies or contacts, and the second of joints.
fn note_culprit(list: u32, bit: u32, index: u32) {
    atomicMax(&control.culprits[2u * firstTrailingBit(bit) + list], ~index);
}

fn blame_in(list: u32, bit: u32, index: u32) {
    fault(bit);
    note_culprit(list, bit, index);
}

fn blame(bit: u32, body: u32) {
    blame_in(0u, bit, body);
}

fn blame_link(bit: u32, place: u32) {
    let is_joint = place >= sizes.contacts;
    blame_in(u32(is_joint), bit, place - bit_if(sizes.contacts, is_joint));
}

fn at_this_moment(when: u32) -> bool {
    return when == moment();
}

fn at_last_moment(when: u32) -> bool {
    return when + 1u == moment();
}

fn in_this_step(when: u32) -> bool {
    return when - 2u * clock.step < 2u;
}

// Whether it was after the last step's solver, and before this one's.
fn between_solvers(when: u32) -> bool {
    return in_this_step(when + 1u);
}

// lavapipe ends every loop after one turn, once a thread has taken 65,535 in all. A chain may be longer than
// that, so passes end with this.
fn report_faults() {
    var turns = 0u;
    while turns < 2u + params.is_end {
        turns++;
    }
    fault(bit_if(EXHAUSTED, turns < 2u));
    if faults != 0u {
        atomicOr(&control.faults, faults & ~LOCAL_FAULTS);
        atomicOr(&control.unreported, faults);
    }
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
    return later(step_start(), clock.ticks);
}
