// Which changes a frozen body can take, and which are sudden. The twin of `sleep/frontier/sudden.rs`.

struct Jolt {
    // Zero if it is gentle, or else one more than the bits of the mass that must wake.
    mass: u32,
    lets_go: bool,
}

const WHOLE_ISLAND: Jolt = Jolt(INFINITY + 1u, false);

// For a body that has a request.
fn request_jolt(body: u32, jolt: Jolt) {
    if FRONTIER {
        request(body, bit_if(LETS_GO, jolt.lets_go));
        if jolt.mass != 0u {
            atomicMax(&standing.jolt[body], jolt.mass);
        }
    }
}

fn removal(flags: u32) -> Jolt {
    return Jolt(u32(has(flags, LOADED)), has(flags, LOADED));
}

fn impact_speed(body: u32) -> u32 {
    return classes[kind_of(body)].impact;
}

// Asks for the mass that would take `momentum` at the impact speed, and `extra`.
fn mass_for(body: u32, momentum: u32, extra: u32) -> u32 {
    let lacking = minus(over(momentum, impact_speed(body)), properties.mass[body]);
    return bit_if(plus(lacking, extra) + 1u, is_positive(lacking));
}

// What the edit of a body's motion does to that body, or to one that it supports.
fn shove(edited: u32, body: u32) -> Jolt {
    let mass = mass_for(body, times(properties.mass[body], properties.kick[edited]), 0u);
    let is_teleport = has_edit(edited, TELEPORTED);
    if is_ground(edited) {
        return Jolt(max(mass, u32(is_teleport)), is_teleport || mass != 0u);
    }
    // Any mass at all asks for one ring: the bodies that it has left.
    return Jolt(max(mass, bit_if(power(-126) + 1u, is_teleport)), is_teleport);
}

fn are_equal(a: vec3<u32>, b: vec3<u32>) -> bool {
    return equal(a.x, b.x) && equal(a.y, b.y) && equal(a.z, b.z);
}

fn is_same_pose(a: Motion, b: Motion) -> bool {
    let is_same = are_equal(a.rotation.xyz, b.rotation.xyz) && equal(a.rotation.w, b.rotation.w);
    let is_opposite = are_equal(a.rotation.xyz, negated(b.rotation.xyz)) && equal(a.rotation.w, b.rotation.w ^ SIGN);
    return are_equal(a.position, b.position) && (is_same || is_opposite);
}

// A static or kinematic body has a velocity only in a step in which it carries.
fn moving_as(motion: Motion, moves: bool) -> Motion {
    let velocity = select(vec3(0u), motion.velocity, moves);
    return Motion(motion.position, motion.rotation, velocity, select(vec3(0u), motion.spin, moves));
}

// Copies the motion of the edited bodies, and notes how it has changed.
@compute @workgroup_size(64)
fn read_edited_motions(thread: Thread) {
    for (var it = sweep_for(EDITED, thread, in_this_step(control.any_edit), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let old = moving_as(copied_motion(body), is_dynamic(body) || has_edit(body, CARRIED_BEFORE));
        var now = hosts_motion(body);
        if is_ground(body) {
            let rotation = select(NO_ROTATION, now.rotation, is_rotation(now.rotation));
            now = Motion(or_zero(now.position), rotation, or_zero(now.velocity), or_zero(now.spin));
            now = moving_as(now, has_edit(body, CARRIES));
        }
        copy_motion(body, now);
        let turning = times(length3(minus3(now.spin, old.spin)), properties.radius[body]);
        properties.kick[body] = greatest(length3(minus3(now.velocity, old.velocity)), turning);
        let is_felt = standing.state[body] != STATIC || is_on(MOVED_STATIC_WAKES);
        if is_valid(now) && is_felt && !has_edit(body, IS_NEW_BODY | ONLY_READ) {
            standing.edit[body] |= SHOVED | bit_if(TELEPORTED, !is_same_pose(now, old));
        }
        properties.leap[body] = length3(minus3(now.position, old.position));
    }
}

@compute @workgroup_size(64)
fn follow_shoves(thread: Thread) {
    for (var it = sweep_for(EDITED, thread, in_this_step(control.any_edit), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        if standing.state[body] == KINEMATIC {
            // Setting its pose is how it moves, so only a leap from rest is a teleport.
            let leaps = less(times(impact_speed(body), control.last_dt), properties.leap[body]);
            let is_teleport = leaps && !has_edit(body, CARRIED_BEFORE);
            standing.edit[body] = (standing.edit[body] & ~TELEPORTED) | bit_if(TELEPORTED, is_teleport);
        } else if is_dynamic(body) && has_edit(body, SHOVED) {
            request_jolt(body, shove(body, body));
        }
    }
}

fn is_moving(body: u32) -> bool {
    return is_awake(body) || has_edit(body, CARRIES);
}

fn top_speed(body: u32) -> u32 {
    let turning = times(length3(vector(motions.spin[body])), properties.radius[body]);
    return plus(length3(vector(motions.velocity[body])), turning);
}

fn is_off_the_body(arm: vec3<u32>, radius: u32) -> bool {
    return is_positive(radius) && less(times(radius, power(1)), length3(arm));
}

// How fast a contact's bodies approach. What the feed does not say of it is assumed to be the worst.
fn closing_speed(index: u32, ends: vec2<u32>) -> u32 {
    var relative = vec3(0u);
    var unknown = 0u;
    for (var side = 0u; side < 2u; side++) {
        let body = ends[side];
        if is_moving(body) {
            let sense = vec3(bit_if(SIGN, side == 1u));
            let spin = vector(motions.spin[body]);
            relative = plus3(relative, vector(motions.velocity[body]) ^ sense);
            let arm = minus3(or_zero(read_point(index).xyz), position_of(body));
            if HAS_POINTS && !is_off_the_body(arm, properties.radius[body]) {
                relative = plus3(relative, cross3(spin, arm) ^ sense);
            } else {
                unknown = plus(unknown, times(length3(spin), properties.radius[body]));
            }
        }
    }
    var speed = length3(relative);
    let normal = or_zero(read_normal(index).xyz);
    if HAS_NORMALS && !is_null(normal) {
        speed = dot3(relative, direction(normal)) & ~SIGN;
    }
    speed = plus(speed, unknown);
    return select(speed, INFINITY, is_nan(speed));
}

// A frozen body would swallow the momentum of a new contact.
@compute @workgroup_size(64)
fn find_impacts(thread: Thread) {
    let first = select(FRESH, FORMER, is_end());
    let count = select(control.fresh_pairs.x, control.listed_pairs.x, is_end());
    let is_due = has_sleepers() && at_this_moment(control.any_new);
    for (var own = share(thread, bit_if(count, is_due)); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !has(link_at(first + own.x).flags, IS_NEW) {
            own.x += 64u;
        }
        if own.x < own.y {
            let ends = link_at(first + own.x).ends;
            let closing = closing_speed(own.x, ends);
            for (var side = 0u; side < 2u; side++) {
                strike(ends[side], ends[1u - side], closing);
            }
        }
    }
}

fn strike(body: u32, by: u32, closing: u32) {
    if !is_dynamic(body) {
        return;
    }
    // Of two that move, each brings only its own share of the closing speed.
    let speed = select(closing, least(closing, top_speed(by)), is_awake(by) && is_awake(body));
    // A kinematic body sets it going at its own speed.
    let mass = select(bit_if(properties.mass[body], standing.state[by] == KINEMATIC), properties.mass[by], is_awake(by));
    let momentum = bit_if(times(mass, speed), mass != 0u);
    let needed = max(mass_for(body, momentum, bit_if(mass, is_awake(by))), u32(less(impact_speed(body), closing)));
    if needed != 0u {
        request(body, IS_STRONG | BY_IMPACT);
        request_jolt(body, Jolt(needed, false));
    }
}
