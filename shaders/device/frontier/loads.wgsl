// The loads of links, and which bodies lean on others. The twin of `sleep/frontier/leaning.rs`.

// What a link exerts on its first body.
struct Load {
    force: vec3<u32>,
    // A contact's normal, or the odd axis of a joint's sliding.
    axis: vec3<u32>,
    point: vec3<u32>,
    torque: vec3<u32>,
    turning_axis: vec3<u32>,
    friction: u32,
    freedom: u32,
    // The upper halves of a joint's breaking force and torque.
    strengths: u32,
}

// Only live and kept links have loads.
fn load_place(link: u32) -> u32 {
    return slot_of(link, 2u) * LOAD_WORDS;
}

fn load_three(link: u32, first: u32) -> vec3<u32> {
    if first >= LOAD_WORDS {
        return vec3(0u);
    }
    let at = load_place(link) + first;
    return vec3(loads[at], loads[at + 1u], loads[at + 2u]);
}

fn force_of(link: u32) -> vec3<u32> {
    return load_three(link, FORCE_WORD);
}

// Turns what a link exerts on its first body into what it exerts on this end's own.
fn on_own(end: End, v: vec3<u32>) -> vec3<u32> {
    return select(v, negated(v), end.is_second);
}

fn friction_of(link: u32) -> u32 {
    if !HAS_FRICTIONS {
        return rules.friction;
    }
    return loads[load_place(link) + FRICTION_WORD];
}

fn freedom_of(link: u32) -> u32 {
    if !HAS_JOINT_LOADS {
        return ALL_FREE;
    }
    return loads[load_place(link) + FRICTION_WORD];
}

fn strengths_of(link: u32) -> u32 {
    if !HAS_JOINT_LOADS {
        return 0u;
    }
    return loads[load_place(link) + STRENGTHS_WORD];
}

fn has_point(flags: u32) -> bool {
    return select(HAS_POINTS, HAS_JOINT_LOADS, has(flags, JOINT));
}

// Whether a contact has a direction in which it can take up load.
fn bears(link: u32) -> bool {
    return !is_null(load_three(link, select(FORCE_WORD, AXIS_WORD, HAS_NORMALS)));
}

// A contact's normal, the way in which it pushes its first body; or zero.
fn pushing_normal(link: u32) -> vec3<u32> {
    if !HAS_NORMALS {
        return vec3(0u);
    }
    let normal = load_three(link, AXIS_WORD);
    return select(normal, negated(normal), less(dot3(normal, force_of(link)), 0u));
}

// The same link from its other end.
fn reversed(body: u32, end: End) -> End {
    return End(end.entry, 0u, end.link, end.flags, body, !end.is_second);
}

// Whether a link is a contact that bears the body from beneath.
fn rests_on(body: u32, end: End) -> bool {
    if has(end.flags, JOINT) {
        return false;
    }
    var towards = negated(on_own(end, pushing_normal(end.link)));
    if is_null(towards) {
        towards = minus3(position_of(end.other), position_of(body));
    }
    return is_within(towards, free_fall(body), BENEATH);
}

// Counts one link of a body that is simulated. Returns whether its other end now leans.
fn comes_to_lean(body: u32, end: End) -> bool {
    let own = reversed(body, end);
    if !has(end.flags, LOADED) || !(has(end.flags, JOINT) || rests_on(end.other, own)) {
        return false;
    }
    let down = free_fall(end.other);
    let lift = over(dot3(negated(on_own(own, force_of(end.link))), down), properties.mass[end.other]);
    let borne = u32(clamp(whole_part(times(over(lift, dot3(down, down)), float_of(1000000))), 0, i32(LEANING)));
    stir(end.other);
    return borne > 0u && atomicAdd(&standing.borne[end.other], borne) + borne >= LEANING;
}

// Has a sleeper checked, and its load taken to stand at least so.
fn raise_load(body: u32, load: u32) {
    if is_sleeper(body) && load != 0u {
        atomicMax(&standing.load[body], load);
        recheck(body, 0u);
    }
}
