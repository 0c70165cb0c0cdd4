// Watches the forces on the checking bodies. The twin of `src/equilibrium/watch.rs`.

// A link as one checking body sees it.
struct WatchedEnd {
    link: u32,
    body: u32,
    sense: i32,
    has_point: u32,
}

// Gathered before the pass.
struct EndLoad {
    force: array<u32, 3>,
    torque: array<u32, 3>,
    point: array<u32, 3>,
}

const MOST_BURDEN: u32 = 4194304u;

@group(0) @binding(3) var<storage, read> ends: array<WatchedEnd>;
@group(0) @binding(5) var<storage, read_write> loads: array<EndLoad>;

@compute @workgroup_size(64)
fn open_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b < params.count {
        open_body(b);
        set_net(b, array<i32, 6>());
    }
}

@compute @workgroup_size(64)
fn sum_links(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let e = invocation(id, groups);
    if e >= params.count {
        return;
    }
    let b = ends[e].body;
    let load = loads[e];
    if !(are_sane(load.force) && are_sane(load.torque) && are_sane(load.point)) {
        add_burden(b, MOST_BURDEN, MOST_BURDEN);
        return;
    }
    let force = from_floats(load.force, bodies[b].scales[0], RANGE);
    let torque = from_floats(load.torque, bodies[b].scales[1], RANGE);
    var arm = vec3(0);
    if ends[e].has_point != 0u {
        for (var i = 0u; i < 3u; i++) {
            arm[i] = signed_gap(loads[e].point[i], body_states[b].pose[i], bodies[b].arm_scale);
        }
    }
    let burden = 2 * (((largest(force) >> 8u) + 1) * ((largest(arm) >> 16u) + 1) + (largest(torque) >> 8u));
    add_burden(b, select(min(u32(burden), MOST_BURDEN), MOST_BURDEN, largest(arm) > LONGEST_ARM), MOST_BURDEN);
    var wrench = pack(Six(force, torque + cross_fixed(arm, force)));
    for (var k = 0u; k < 6u; k++) {
        if wrench[k] != 0 {
            atomicAdd(&nets[b].sum[k], ends[e].sense * wrench[k]);
        }
    }
}

@compute @workgroup_size(64)
fn judge_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b >= params.count {
        return;
    }
    let sum = net_of(b);
    let gain = vec3(bodies[b].gain);
    let force = without_locked(three(bodies[b].push) + mul3(sum.linear, gain), bodies[b].flags);
    let torque = without_locked(three(bodies[b].twist) + mul3(sum.angular, gain), bodies[b].flags >> 3u);
    let twist_range = u32(RANGE / 4) / (u32(largest(three(bodies[b].lever)) >> 16u) + 1u);
    if atomicLoad(&nets[b].faults) != 0u || u32(largest(torque)) > twist_range {
        give_verdict(b, INVALID);
    } else {
        give_verdict(b, integrate(b, six_within(Six(force, turn(b, torque)), RANGE)));
    }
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
