// Rest, and falling asleep.

fn recall(body: u32, part: u32) -> u32 {
    return rest_states[part * BODIES + body];
}

fn keep(body: u32, part: u32, value: u32) {
    rest_states[part * BODIES + body] = value;
}

fn hosts_motion(body: u32) -> Motion {
    return Motion(read_position(body).xyz, read_rotation(body), read_velocity(body).xyz, read_spin(body).xyz);
}

fn is_creeping(motion: Motion, thresholds: RestThresholds) -> bool {
    let half = thresholds.speed - (1u << 23u);
    return is_sane3(motion.velocity) && !exceeds(size(motion.velocity, half), half);
}

// The anchor of a body that woke is its pose before the solver.
@compute @workgroup_size(64)
fn restart_bodies(thread: Thread) {
    for (var own = share(thread, bit_if(control.listed, in_this_step(RESTARTS_ARE_DUE))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !has_trait(control.awake[own.x], RESTARTS | RESUMES) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            let thresholds = classes[standing.kind[body]].thresholds[0];
            let motion = motion_of(body);
            restart_filter(body, motion, thresholds);
            restart_timer(body, motion, !has_trait(body, RESTARTS));
            set_trait(body, RESTARTS | RESUMES, false);
            set_trait(body, CREEPS, is_creeping(motion, thresholds));
        }
    }
}

@compute @workgroup_size(64)
fn judge_bodies(thread: Thread) {
    let step = Step(control.ticks, rules.step.leak, rules.step.leak_shift, u32(FRONTIER));
    let is_vetoed = atomicLoad(&control.faults) != 0u;
    for (var own = share(thread, control.listed); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        let is_strict = (is_on(STRICT_WHEN_UNSUPPORTED) && !is_supported(body))
            || (is_on(STRICT_WHEN_DRIVEN) && has_trait(body, IS_DRIVEN));
        let thresholds = classes[standing.kind[body]].thresholds[u32(is_strict)];
        let motion = motion_of(body);
        standing.verdict[body] = rest(body, motion, thresholds, step);

        let wait = atomicLoad(&standing.wait[body]);
        if wait != 0u {
            atomicStore(&standing.wait[body], wait - min(wait, step.ticks));
        }
        let waits = wait > step.ticks || is_marked(body, AWAITS_A_FALL);
        let found = bit_if(CREEPS, is_creeping(motion, thresholds)) | bit_if(IS_STRICT, is_strict) | bit_if(WAITED, waits);
        standing.traits[body] = (standing.traits[body] & ~(CREEPS | IS_STRICT | WAITED)) | found;
        if !is_ready(body) || !can_sleep(body) || waits || is_vetoed {
            withhold_ready(body);
        }
        if FRONTIER {
            follow_motion(body);
        }
        stir(body);
    }
    if is_first(thread) {
        control.was_vetoed = u32(is_vetoed);
        control.must_read_all = 0u;
    }
}

fn falls_asleep(body: u32) -> bool {
    return !island_is(body, HAS_UNREADY) || (FRONTIER && is_marked(body, MAY_FREEZE_NOW));
}

@compute @workgroup_size(64)
fn put_to_sleep(thread: Thread) {
    for (var own = share(thread, control.listed); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !falls_asleep(control.awake[own.x]) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            stamp(ANY_SLEPT, control.step);
            tell_island(body, HAS_SLEEPERS);
            if island_is(body, IS_OUTDATED) {
                outdate_island(body, moment() + 1u);
            }
            if FRONTIER {
                freeze(body);
            } else {
                change_state(body, AWAKE, ASLEEP, BY_RESTED);
            }
        }
    }
}

@compute @workgroup_size(64)
fn close_step(thread: Thread) {
    for (var own = share(thread, WORLDS); own.x < own.y; own.x += 64u) {
        world_counts[own.x] = atomicLoad(&control.world_awake[own.x]);
    }
    if is_first(thread) {
        control.is_open = 0u;
    }
}
