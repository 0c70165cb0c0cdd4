// Rest, and falling asleep. The twin of `reference/judge.rs`.

fn recall(body: u32, part: u32) -> u32 {
    return rest_states[part * BODIES + body];
}

fn keep(body: u32, part: u32, value: u32) {
    rest_states[part * BODIES + body] = value;
}

fn motion_of(body: u32) -> Motion {
    return Motion(read_position(body).xyz, read_rotation(body), read_velocity(body).xyz, read_spin(body).xyz);
}

fn is_creeping(motion: Motion, thresholds: RestThresholds) -> bool {
    let half = thresholds.speed - (1u << 23u);
    return !exceeds(size(or_zero(motion.velocity), half), half);
}

// The anchor of a body that woke is its pose before the solver.
@compute @workgroup_size(64)
fn restart_bodies(thread: Thread) {
    for (var own = share(thread, bit_if(word(LISTED), is_now(RESTARTS_FOR))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !has(status_of(awake[own.x]), RESTARTS | RESUMES) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = awake[own.x];
            let status = status_of(body);
            let thresholds = classes[limits_of(body)].thresholds[0];
            let motion = motion_of(body);
            restart_filter(body, motion, thresholds);
            restart_timer(body, motion, !has(status, RESTARTS));
            let bits = bit_if(UNTIMED, has(status, RESTARTS)) | bit_if(CREEPS, is_creeping(motion, thresholds));
            put(STATUSES + body, (status & (LASTING | STATE)) | bits);
        }
    }
}

@compute @workgroup_size(64)
fn judge_bodies(thread: Thread) {
    let step = Step(word(TICKS), rules.step.leak, rules.step.leak_shift, u32(FRONTIER));
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        let body = awake[own.x];
        var status = status_of(body);
        let island = MARKS + word(LABELS + body);
        let marks = word(island);
        if has(status, LOOSENED) && has(status, GROUNDED) && !has(marks, ON_GROUND) {
            put(GRACES + body, word(NOW) + delay_of(body));
            status |= GRACED;
        }
        let is_strict = (has(rules.switches, STRICT_WHEN_UNSUPPORTED) && !has(marks, ON_GROUND | GRACED))
            || (has(rules.switches, STRICT_WHEN_DRIVEN) && has(status, IS_DRIVEN));
        let thresholds = classes[limits_of(body)].thresholds[u32(is_strict)];
        let motion = motion_of(body);
        let verdict = rest(body, motion, thresholds, step);
        let is_ready = (verdict & 7u) == 1u && !has(status, WAITS | SLEEPLESS | UNDESCRIBED);
        status &= ~(GROUNDED | UNTIMED | CREEPS | IS_STRICT | IS_READY | IS_FAST | LOOSENED);
        status |= bit_if(GROUNDED, has(marks, ON_GROUND)) | bit_if(IS_STRICT, is_strict) | bit_if(IS_READY, is_ready);
        status |= bit_if(UNTIMED, (verdict & 7u) > 1u) | bit_if(IS_FAST, has(verdict, FAST));
        put(STATUSES + body, status | bit_if(CREEPS, is_creeping(motion, thresholds)));
        if !is_ready && !has(marks, WAITS) {
            atomicOr(&words[island], WAITS);
        }
    }
}

// Under `frontier` bodies freeze only in rounds, which each world counts from its own start.
fn is_round(body: u32) -> bool {
    let world = word(HOMES + body);
    return word(select(STEP, WORLD_STEPS + world, world < WORLDS)) % rules.round == 0u;
}

@compute @workgroup_size(64)
fn put_to_sleep(thread: Thread) {
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        let body = awake[own.x];
        let status = status_of(body);
        let marks = word(MARKS + word(LABELS + body));
        put(PARENTS + body, 0u);
        var sleeps = !has(marks, WAITS | ON_SLEEPER);
        if FRONTIER && has(status, IS_READY) && is_round(body) {
            sleeps = !has(marks, WAITS) || (has(status, GROUNDED) && !has(status, HELD | JOINTED));
        }
        if sleeps && word(FAULTS) == 0u {
            let is_whole = !FRONTIER || has(status, JOINTED) || !has(status, GROUNDED);
            change_state(body, status, (status & LASTING) | ASLEEP | bit_if(WHOLE, is_whole) | bit_if(JUST_FROZE, FRONTIER), RESTED);
            stamp(ANY_SLEPT, word(STEP));
            for (var column = 0u; column < 13u && FRONTIER; column++) {
                put_part(CHANGES + column, body, 0u);
            }
        } else if has(status, PASSING | WAITED) {
            put(STATUSES + body, (status & ~(PASSING | WAITED)) | bit_if(WAITED, has(status, WAITS)));
        }
    }
}
