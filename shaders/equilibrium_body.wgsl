// What the equilibrium pass does for one body. The twin of `src/equilibrium/body.rs`.

struct WorkBody {
    slot: u32,
    flags: u32,
    stride: i32,
    arm_scale: u32,
    frame: array<i32, 4>,
    lever: array<i32, 3>,
    reach: array<i32, 3>,
    push: array<i32, 3>,
    twist: array<i32, 3>,
    scales: array<u32, 2>,
    gain: i32,
    rest: array<i32, 2>,
    wake: array<i32, 2>,
    delay: i32,
    turn: i32,
}

const RELAXING: u32 = 64u;
const FRESH_BODY: u32 = 128u;
const OVERLOADED: u32 = 256u;
const PILED: u32 = 512u;
const GRIPPED: u32 = 2048u;
const GRIP_PER_LIMIT: u32 = 12u;

struct BalanceState {
    net: array<i32, 6>,
    mean: array<i32, 6>,
    accepted: array<i32, 6>,
    strain: i32,
}

// The first two members are gathered before the pass, and `balance_state` is scattered back after it.
struct BodyState {
    pose: array<u32, 7>,
    balance_state: BalanceState,
    turning: array<array<i32, 3>, 3>,
    // The largest component of the net before the sweeps, and whether they left it stuck.
    opening: i32,
    stuck: u32,
    net: array<i32, 6>,
    felt: array<i32, 6>,
}

const IDLE: u32 = 0u;
const CHANGING: u32 = 1u;
const HOLDING: u32 = 3u;
const UNBALANCED: u32 = 4u;
const STRANDED: u32 = 5u;
const INVALID: u32 = 6u;
const SHIFTED: u32 = 8u;

fn body_is(b: u32, flag: u32) -> bool {
    return (bodies[b].flags & flag) != 0u;
}

fn without_locked(vector: vec3<i32>, locks: u32) -> vec3<i32> {
    return select(vector, vec3(0), (vec3(locks) & vec3(1u, 2u, 4u)) != vec3(0u));
}

fn rotate(q: vec4<i32>, v: vec3<i32>) -> vec3<i32> {
    let once = cross_fixed(q.xyz, v);
    return v + 2 * (mul3(once, q.www) + cross_fixed(q.xyz, once));
}

// Sets how the body answers torque, and returns whether it is valid.
fn set_frame(b: u32) -> bool {
    let pose = body_states[b].pose;
    let q = vec4(pose[3], pose[4], pose[5], pose[6]);
    var valid = true;
    for (var i = 0u; i < 7u; i++) {
        valid = valid && is_sane(body_states[b].pose[i]);
    }
    if !(valid && is_unit(q)) {
        body_states[b].pose = array<u32, 7>();
        body_states[b].turning = array<array<i32, 3>, 3>();
        return false;
    }
    let scale = power_of_two(16u);
    let rotation = vec4(from_floats(array(q.x, q.y, q.z), scale, 2 * ONE), from_float(q.w, scale, 2 * ONE));
    let frame = bodies[b].frame;
    for (var k = 0u; k < 3u; k++) {
        let own = select(vec3(0), vec3(ONE), vec3(k) == vec3(0u, 1u, 2u));
        let axis = rotate(rotation, rotate(vec4(frame[0], frame[1], frame[2], frame[3]), own));
        let row = without_locked(mul3(axis, vec3(bodies[b].lever[k])), bodies[b].flags >> 3u);
        body_states[b].turning[k] = array(row.x, row.y, row.z);
    }
    return !body_is(b, OVERLOADED);
}

fn turn(b: u32, torque: vec3<i32>) -> vec3<i32> {
    let rows = body_states[b].turning;
    return vec3(dot_fixed(three(rows[0]), torque), dot_fixed(three(rows[1]), torque), dot_fixed(three(rows[2]), torque));
}

fn passes(b: u32, net: Six, limits: array<i32, 2>) -> bool {
    let on_sphere = mul3(within(net.angular, 1 << 22u), three(bodies[b].reach));
    return reaches(net.linear, limits[0]) || reaches(on_sphere, limits[1]);
}

fn felt(b: u32, net: Six) -> Six {
    var limits = bodies[b].rest;
    if body_is(b, PILED) {
        limits = bodies[b].wake;
    }
    if body_is(b, RELAXING) && passes(b, net, array(limits[0] >> 2u, limits[1] >> 2u)) {
        return net;
    }
    return Six();
}

fn has_news(b: u32) -> bool {
    let net = unpack(body_states[b].balance_state.net);
    let accepted = unpack(body_states[b].balance_state.accepted);
    return passes(b, Six(net.linear - accepted.linear, net.angular - accepted.angular), bodies[b].rest);
}

fn verdict_on_news(b: u32) -> u32 {
    return select(HOLDING, CHANGING, body_is(b, PILED));
}

fn is_stuck(b: u32, net: Six) -> bool {
    return body_is(b, RELAXING) && passes(b, net, bodies[b].wake) && largest_of(net) >= (body_states[b].opening >> 1u);
}

fn judge(b: u32, left: Six, eased: i32, may_break: bool, invalid: bool) -> u32 {
    let swept = unpack(body_states[b].net);
    body_states[b].balance_state.net = pack(six_within(swept, RANGE));
    if !passes(b, six_within(swept, RANGE), bodies[b].rest) {
        body_states[b].balance_state.accepted = array<i32, 6>();
    }
    if !body_is(b, RELAXING) {
        let is_strained = invalid || passes(b, six_within(swept, RANGE), bodies[b].wake);
        return select(select(IDLE, verdict_on_news(b), has_news(b)), HOLDING, is_strained);
    }
    let strain = body_states[b].balance_state.strain;
    if invalid {
        return INVALID;
    } else if may_break {
        return UNBALANCED;
    } else if body_is(b, GRIPPED) && i32(u32(max(eased, 0)) / (GRIP_PER_LIMIT / 2u)) > min(bodies[b].wake[0], bodies[b].wake[1]) {
        return UNBALANCED;
    } else if body_states[b].stuck == 0u {
        body_states[b].balance_state.strain = min(strain, 0);
        return IDLE;
    } else if passes(b, left, bodies[b].wake) && 4 * (largest_of(left) >> 2u) >= 3 * (largest_of(swept) >> 2u) {
        return UNBALANCED;
    }
    body_states[b].balance_state.strain = min(max(strain, 0) + max(bodies[b].turn, globals.ticks), bodies[b].delay);
    return select(IDLE, STRANDED, body_states[b].balance_state.strain == bodies[b].delay);
}
