// Watches the forces on one checking body. The twin of `src/equilibrium/watch.rs`.

struct EndLoad {
    force: array<u32, 3>,
    torque: array<u32, 3>,
    point: array<u32, 3>,
}

const MOST_BURDEN: u32 = 4194304u;

// What one link adds to the sum.
struct Term {
    wrench: Six,
    burden: u32,
}

fn term_of(b: u32, load: EndLoad, has_point: bool) -> Term {
    if !(are_sane(load.force) && are_sane(load.torque) && are_sane(load.point)) {
        return Term(Six(), MOST_BURDEN);
    }
    let force = from_floats(load.force, bodies[b].scales[0], RANGE);
    let torque = from_floats(load.torque, bodies[b].scales[1], RANGE);
    var arm = vec3(0);
    if has_point && largest(force) != 0 {
        let pose = body_states[b].pose;
        let scale = bodies[b].arm_scale;
        arm.x = signed_gap(load.point[0], pose[0], scale);
        arm.y = signed_gap(load.point[1], pose[1], scale);
        arm.z = signed_gap(load.point[2], pose[2], scale);
    }
    let burden = 2 * (((largest(force) >> 8u) + 1) * ((largest(arm) >> 16u) + 1) + (largest(torque) >> 8u));
    let wrench = Six(force, torque + cross_fixed(arm, force));
    return Term(wrench, select(min(u32(burden), MOST_BURDEN), MOST_BURDEN, largest(arm) > LONGEST_ARM));
}

// The largest torque that leaves room for the lever, and for a rotation that is not quite unit.
fn twist_range(lever: array<i32, 3>) -> i32 {
    return i32(u32(RANGE / 4) / (u32(largest(three(lever)) >> 16u) + 1u));
}

fn judge_sum(b: u32, sum: Six, is_valid: bool) -> u32 {
    let gain = vec3(bodies[b].gain);
    let force = without_locked(three(bodies[b].push) + mul3(sum.linear, gain), bodies[b].flags);
    let torque = without_locked(three(bodies[b].twist) + mul3(sum.angular, gain), bodies[b].flags >> 3u);
    if !is_valid || u32(largest(torque)) > u32(twist_range(bodies[b].lever)) {
        return INVALID;
    }
    return integrate(b, six_within(Six(force, turn(b, torque)), RANGE));
}

fn approach(gap: vec3<i32>) -> vec3<i32> {
    return max(mul3(abs(gap), vec3(globals.leak)), vec3(sign(globals.leak))) * sign(gap);
}

fn integrate(b: u32, raw: Six) -> u32 {
    if globals.improved == 0u {
        return select(IDLE, UNBALANCED, passes(b, raw, bodies[b].wake));
    }
    let state = &body_states[b].balance_state;
    var mean = unpack((*state).mean);
    let change = Six(approach(raw.linear - mean.linear), approach(raw.angular - mean.angular));
    mean = Six(mean.linear + change.linear, mean.angular + change.angular);
    let old = unpack((*state).net);
    let net = six_within(Six(old.linear + change.linear, old.angular + change.angular), RANGE);
    (*state).mean = pack(mean);
    (*state).net = pack(net);

    let gap = Six(raw.linear - mean.linear, raw.angular - mean.angular);
    return select(0u, SHIFTED, passes(b, mean, bodies[b].rest)) | weigh_net(b, net, gap);
}

// `gap` is how far the mean lags.
fn weigh_net(b: u32, net: Six, gap: Six) -> u32 {
    let state = &body_states[b].balance_state;
    if passes(b, net, bodies[b].wake) {
        (*state).strain = max((*state).strain, 0);
        return HOLDING;
    } else if has_news(b) {
        (*state).strain -= globals.ticks;
        if (*state).strain < -bodies[b].delay {
            (*state).accepted = pack(net);
            (*state).strain = 0;
        }
        return verdict_on_news(b);
    }
    (*state).strain = 0;
    return select(IDLE, CHANGING, passes(b, gap, bodies[b].rest));
}
