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
    rest: array<i32, 2>,
    wake: array<i32, 2>,
    delay: i32,
}

const CHECKING: u32 = 64u;
const FRESH_BODY: u32 = 128u;
const ENTERING: u32 = 256u;
const OVERLOADED: u32 = 512u;

struct BalanceState {
    net: array<i32, 6>,
    integral: array<i32, 6>,
    strain: i32,
}

// The first two members are gathered before the pass, and `balance_state` is scattered back after it.
struct BodyState {
    pose: array<u32, 7>,
    balance_state: BalanceState,
    turning: array<array<i32, 3>, 3>,
    was_holding: u32,
    tried: u32,
    net: array<i32, 6>,
    felt: array<i32, 6>,
}

const IDLE: u32 = 0u;
const HOLDING: u32 = 1u;
const CALM: u32 = 2u;
const UNBALANCED: u32 = 3u;
const STRANDED: u32 = 4u;
const INVALID: u32 = 5u;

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

fn recall(b: u32) {
    if body_is(b, FRESH_BODY) {
        body_states[b].balance_state = BalanceState();
    } else if body_is(b, ENTERING) {
        body_states[b].balance_state.integral = array<i32, 6>();
    }
}

fn opening_net(b: u32) -> Six {
    if body_is(b, CHECKING) {
        return Six(without_locked(three(bodies[b].push), bodies[b].flags), turn(b, three(bodies[b].twist)));
    }
    return unpack(body_states[b].balance_state.net);
}

fn passes(b: u32, net: Six, limits: array<i32, 2>) -> bool {
    let on_sphere = mul3(within(net.angular, 1 << 22u), three(bodies[b].reach));
    return reaches(net.linear, limits[0]) || reaches(on_sphere, limits[1]);
}

fn felt(b: u32, net: Six) -> Six {
    let rest = bodies[b].rest;
    if body_is(b, CHECKING) && passes(b, net, array(max(rest[0] >> 2u, 1), max(rest[1] >> 2u, 1))) {
        return net;
    }
    return Six();
}

fn integrate(integral: vec3<i32>, left: vec3<i32>) -> vec3<i32> {
    return integral + mul3(within(left, 1 << 25u) * 16 - integral, vec3(globals.leak));
}

fn judge(b: u32, left: Six, invalid: bool) -> u32 {
    let net = unpack(body_states[b].net);
    body_states[b].balance_state.net = pack(six_within(net, RANGE));
    let holding = passes(b, net, bodies[b].rest);
    if !body_is(b, CHECKING) {
        return u32(globals.improved != 0u && (holding || invalid));
    }
    if invalid {
        return INVALID;
    }
    let strained = passes(b, net, bodies[b].wake);
    if globals.improved == 0u {
        return select(IDLE, UNBALANCED, strained);
    }

    let old = unpack(body_states[b].balance_state.integral);
    let integral = Six(integrate(old.linear, left.linear), integrate(old.angular, left.angular));
    body_states[b].balance_state.integral = pack(integral);
    let delay = bodies[b].delay;
    var strain = body_states[b].balance_state.strain;
    strain = select(max(strain - globals.ticks, -delay), min(max(strain, 0) + globals.ticks, delay), strained);
    body_states[b].balance_state.strain = strain;

    if passes(b, Six(integral.linear >> vec3(4u), integral.angular >> vec3(4u)), bodies[b].wake) {
        return UNBALANCED;
    } else if strained && globals.ticks > 0 && strain >= delay {
        return STRANDED;
    } else if !holding && body_states[b].was_holding == 0u {
        return IDLE;
    }
    return select(HOLDING, CALM, !strained && strain <= -delay);
}
