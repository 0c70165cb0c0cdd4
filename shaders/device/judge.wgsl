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
    read_step();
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
            restart_timer(body, motion, false);
            keep(body, TIMER, bit_if(classes[limits_of(body)].resumed, !has(status, RESTARTS)));
            let bits = bit_if(UNTIMED, has(status, RESTARTS)) | bit_if(CREEPS, is_creeping(motion, thresholds));
            put(STATUSES + body, (status & (LASTING | STATE)) | bits);
        }
    }
}

@compute @workgroup_size(64)
fn judge_bodies(thread: Thread) {
    read_step();
    let step = Step(these_ticks, rules.step.leak, rules.step.leak_shift, u32(FRONTIER));
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        let body = awake[own.x];
        var status = status_of(body);
        let island = MARKS + word(LABELS + body);
        let marks = word(island);
        let is_strict = (has(rules.switches, STRICT_WHEN_UNSUPPORTED) && !has(marks, ON_GROUND | GRACED))
            || (has(rules.switches, STRICT_WHEN_DRIVEN) && has(status, IS_DRIVEN));
        let thresholds = classes[limits_of(body)].thresholds[u32(is_strict)];
        let motion = motion_of(body);
        let verdict = rest(body, motion, thresholds, step);
        let is_ready = (verdict & 7u) == 1u && !has(status, WAITS | SLEEPLESS | UNDESCRIBED);
        let wait = classes[limits_of(body)].waits[u32(has(status, CREEPS))];
        let is_wary = !has(status, UNTIMED) && wait > step.ticks && recall(body, TIMER) >= (thresholds.delay & ~NEVER) - min(wait, thresholds.delay & ~NEVER);
        status |= bit_if(WARY | bit_if(CREPT, has(status, CREEPS)), is_wary) | bit_if(LOST_GROUND, has(status, GROUNDED) && !has(marks, ON_GROUND));
        if has(status, WARY | LOST_GROUND) {
            stamp(ANY_WARY, this_step);
        }
        if FRONTIER && is_ready && is_round(body) {
            stamp(ANY_ROUND, this_step);
            status |= IN_ROUND;
        }
        status &= ~(GROUNDED | UNTIMED | CREEPS | IS_STRICT | IS_READY | IS_FAST);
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
    read_step();
    let has_fault = word(FAULTS) != 0u;
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        let body = awake[own.x];
        let status = status_of(body);
        let marks = word(MARKS + word(LABELS + body));
        put(PARENTS + body, 0u);
        var sleeps = !has(marks, WAITS | ON_SLEEPER);
        if has(status, IS_READY) && has(status, IN_ROUND) {
            sleeps = !has(marks, WAITS) || (has(status, GROUNDED) && !has(status, HELD | JOINTED));
        }
        if sleeps && !has_fault {
            let is_whole = !FRONTIER || has(status, JOINTED) || !has(status, GROUNDED);
            change_state(body, status, (status & LASTING) | ASLEEP | bit_if(WHOLE, is_whole) | bit_if(JUST_FROZE, FRONTIER), RESTED);
            stamp(ANY_SLEPT, this_step);
            if FRONTIER {
                stamp(BLOCKS_WATCHED + body / BLOCK, this_step);
            }
            for (var column = 0u; column < 13u && FRONTIER; column++) {
                put_part(CHANGES + column, body, 0u);
            }
        } else if has(status, PASSING | WAITED) {
            put(STATUSES + body, (status & ~(PASSING | WAITED)) | bit_if(WAITED, has(status, WAITS)));
        }
    }
}
