// Puts a sleeper into the equilibrium kernel's units. The twin of `equilibrium/describe.rs`.

struct Globals {
    ticks: i32,
    leak: i32,
    improved: u32,
}

// What the kernel's own functions read of the step.
var<private> globals: Globals;

fn set_globals() {
    globals = Globals(i32(clock.ticks), rules.mean_leak, u32(is_on(IMPROVED)));
}

fn scale_of(exponent: i32) -> u32 {
    return power(-clamp(exponent, -60, 60));
}

// Of the unit of mass in which its links' loads are best counted.
fn mass_exponent_of(body: u32) -> i32 {
    let split = clamp(link_count(body) / 4u, 1u, FINEST_SPLIT);
    return exponent_of(over(properties.mass[body], float_of(i32(split))));
}

fn length_exponent_of(it: WorkBody) -> i32 {
    return 16 - exponent_of(it.arm_scale);
}

fn pose_of(body: u32) -> array<u32, 7> {
    let p = position_of(body);
    let q = motions.rotation[body];
    return array(p[0], p[1], p[2], q[0], q[1], q[2], q[3]);
}

fn over_gyration(length: u32, gyration: u32) -> i32 {
    return select(0, q16(least(over(length, gyration), THINNEST)), is_positive(gyration));
}

fn moment_of(body: u32, axis: u32) -> u32 {
    if HAS_INERTIAS {
        return properties.inertia[body][axis];
    }
    return solid_sphere(body);
}

// What follows from the body's own properties and limits, and from the number of its links.
fn build(body: u32) -> WorkBody {
    let mass = properties.mass[body];
    // A solid sphere has one moment three times.
    let axes = select(1u, 3u, HAS_INERTIAS);
    var gyration = vec3(0u);
    for (var axis = 0u; axis < axes; axis++) {
        gyration[axis] = root(over(moment_of(body, axis), mass));
    }
    var radius = properties.radius[body];
    if is_zero(radius) {
        radius = greatest(greatest(gyration.x, gyration.y), gyration.z);
    }
    let length_exponent = select(0, clamp(exponent_of(radius) + 1, -40, 60), is_positive(radius));
    let summing = max(mass_exponent_of(body), exponent_of(mass) - 1);
    let exponents = summing + rules.unit + vec2(0, length_exponent);

    var it = WorkBody();
    for (var axis = 0u; axis < axes; axis++) {
        it.lever[axis] = over_gyration(power(length_exponent), gyration[axis]);
        it.reach[axis] = over_gyration(radius, gyration[axis]);
    }
    it.frame = array(0, 0, 0, ONE);
    if HAS_INERTIAS {
        let frame = properties.frame[body];
        it.frame = array(q16(frame[0]), q16(frame[1]), q16(frame[2]), q16(frame[3]));
    } else {
        it.lever = array(it.lever[0], it.lever[0], it.lever[0]);
        it.reach = array(it.reach[0], it.reach[0], it.reach[0]);
    }
    it.slot = body;
    it.flags = bit_if(OVERLOADED, any(abs(exponents) > vec2(60)));
    if HAS_LOCKS {
        it.flags |= properties.locked_axes[body];
    }
    it.stride = i32(u32(RANGE) / max(link_count(body), 1u));
    it.arm_scale = power(16 - length_exponent);
    it.scales = array(scale_of(exponents.x), scale_of(exponents.y));
    it.gain = q16(over(power(summing), mass));
    it.rest = classes[kind_of(body)].rest;
    it.wake = classes[kind_of(body)].wake;
    it.delay = i32(delay_of(body));
    it.turn = i32(min(period_of(body), delay_of(body) / 4u));
    return it;
}

// What a body's sleeping links are to it. While the kernel runs, those are just its kept ones.
struct Hold {
    grip: u32,
    is_welded: bool,
    // It can swing about a joint away from its centre, and no contact holds it up.
    hangs: bool,
    // It lies on a mechanism or has a joint that may break, and so must hide no load.
    passes_all_on: bool,
}

fn hold_on(body: u32) -> Hold {
    let to_limit = over(over(power(-rules.unit), properties.mass[body]), float_of(i32(GRIP_PER_LIMIT)));
    var hold = Hold();
    for (var it = first_kept_end(body); it.entry != 0u; it = next_end(it)) {
        if !has(it.flags, JOINT) {
            hold.passes_all_on |= HAS_JOINTS && has_joint(it.other) && is_sleeper(it.other);
            let grip = times(times(length3(force_of(it.link)), least(friction_of(it.link), UNITY)), to_limit);
            hold.grip = min(hold.grip + min(u32(whole_part(grip)), 1u << 24u), 1u << 24u);
        }
    }
    if HAS_JOINT_LOADS && has_joint(body) {
        add_joints(body, &hold);
    }
    return hold;
}

fn add_joints(body: u32, hold: ptr<function, Hold>) {
    for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
        while it.entry != 0u && !has(it.flags, JOINT) {
            it = next_end(it);
        }
        if it.entry == 0u {
            break;
        }
        (*hold).is_welded |= has(it.flags, WELD);
        if !is_awake(it.other) {
            (*hold).passes_all_on |= strengths_of(it.link) != 0u;
            (*hold).hangs |= lets_swing(body, it.link);
        }
    }
    (*hold).hangs = (*hold).hangs && !is_held_up(body);
}

fn lets_swing(body: u32, joint: u32) -> bool {
    let freedom = freedom_of(joint);
    let turns = freedom >> 2u != 0u && (freedom & 3u) != 3u;
    return turns && less(times(properties.radius[body], power(-4)), length3(minus3(load_three(joint, POINT_WORD), position_of(body))));
}

fn is_held_up(body: u32) -> bool {
    let down = free_fall(body);
    var it = first_kept_end(body);
    while it.entry != 0u && (has(it.flags, JOINT) || !less(dot3(on_own(it, force_of(it.link)), down), 0u)) {
        it = next_end(it);
    }
    return it.entry != 0u;
}

// Fits a body's limits to what holds it.
fn fit_limits(it: ptr<function, WorkBody>) {
    let hold = hold_on((*it).slot);
    if HAS_JOINT_LOADS && hold.is_welded && is_marked(standing.weld[(*it).slot], ANCHORS_WELDS) {
        (*it).rest = array(OFF, OFF);
        (*it).wake = array(OFF, OFF);
    } else if hold.hangs {
        (*it).wake = (*it).rest;
    } else if !hold.passes_all_on {
        let wake = vec2((*it).wake[0], (*it).wake[1]);
        let gripped = max(wake, vec2(i32(min(hold.grip, LARGEST_LIMIT))));
        (*it).wake = array(gripped.x, gripped.y);
        (*it).flags |= bit_if(GRIPPED, any(vec2(i32(hold.grip / 2u)) > wake)) | bit_if(PILED, all(wake != vec2(OFF)));
    }
}

fn whole_parts(v: vec3<u32>) -> vec3<i32> {
    return vec3(whole_part(v.x), whole_part(v.y), whole_part(v.z));
}

fn describe(body: u32) -> WorkBody {
    var it = build(body);
    if is_on(IMPROVED) {
        fit_limits(&it);
    }
    let mass = properties.mass[body];
    let falling = plus3(free_fall(body), over3(vector(properties.inferred_force[body]), mass));
    let torque = plus3(vector(properties.inferred_torque[body]), applied_torque(body));
    let pushing = whole_parts(times3(falling, power(-rules.unit)));
    let twist = whole_parts(times3(over3(torque, mass), power(-rules.unit - length_exponent_of(it))));
    if largest(pushing) <= RANGE / 2 && largest(twist) <= twist_range(it.lever) {
        it.push = array(pushing.x, pushing.y, pushing.z);
        it.twist = array(twist.x, twist.y, twist.z);
    } else {
        it.flags |= OVERLOADED;
    }
    return it;
}
