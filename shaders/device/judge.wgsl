// Rest, and falling asleep.

// A body's rest state is four rows of four words, each row in a column of its own. The rule works on this copy,
// which has the words in its own order.
var<private> memory: array<u32, 16>;

fn recall(body: u32, word: u32) -> u32 {
    return memory[word];
}

fn keep(body: u32, word: u32, value: u32) {
    memory[word] = value;
}

fn recall_row(first: u32, last: u32) -> vec4<u32> {
    return vec4(recall_three(0u, first), memory[last]);
}

fn keep_row(first: u32, last: u32, row: vec4<u32>) {
    keep_three(0u, first, row.xyz);
    memory[last] = row.w;
}

fn store_anchor(body: u32) {
    motions.anchor[body] = recall_row(ANCHOR, FAILED_TEST);
    motions.anchor_rotation[body] = recall_row(ANCHOR + 3u, ANCHOR + 6u);
}

fn store_filters(body: u32) {
    motions.filter_and_timer[body] = recall_row(FILTER, TIMER);
    motions.spin_filter_and_swings[body] = recall_row(FILTER + 3u, SWINGS);
}

fn timer_of(body: u32) -> u32 {
    return motions.filter_and_timer[body].w;
}

fn thresholds_of(kind: u32) -> array<RestThresholds, 2> {
    let a = classes[kind].speeds_and_accelerations;
    let b = classes[kind].fast_speeds_and_delay;
    let drifts = classes[kind].drifts;
    return array(
        RestThresholds(a.x, a.y, drifts.x, drifts.y, a.z, a.w, b.x, b.y, b.z),
        RestThresholds(a.x, a.y, drifts.z, drifts.w, a.z, a.w, b.x, b.y, b.z),
    );
}

fn hosts_motion(body: u32) -> Motion {
    return with_hosts_pose_and_spin(body, read_velocity(body).xyz);
}

fn with_hosts_pose_and_spin(body: u32, velocity: vec3<u32>) -> Motion {
    return Motion(read_position(body).xyz, read_rotation(body), velocity, read_spin(body).xyz);
}

fn is_creeping(motion: Motion, thresholds: RestThresholds) -> bool {
    let half = thresholds.speed - (1u << 23u);
    return is_sane3(motion.velocity) && !exceeds(size(motion.velocity, half), half);
}

// The anchor of a body that woke is its pose before the solver.
@compute @workgroup_size(64)
fn restart_bodies(thread: Thread) {
    let count = bit_if(control.listed, between_solvers(control.restarts_are_due));
    for (var own = share(thread, count); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !has_trait(control.awake[own.x], RESTARTS | RESUMES) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            let thresholds = thresholds_of(kind_of(body))[0];
            let motion = motion_of(body);
            restart_filter(body, motion, thresholds);
            restart_timer(body, motion, !has_trait(body, RESTARTS));
            store_anchor(body);
            store_filters(body);
            set_trait(body, RESTARTS | RESUMES, false);
            set_trait(body, CREEPS, is_creeping(motion, thresholds));
            if !FRONTIER {
                // The host may not list all its kept links again.
                outdate_island(body, NEXT);
            }
        }
    }
}

@compute @workgroup_size(64)
fn judge_bodies(thread: Thread) {
    let step = Step(clock.ticks, rules.step.leak, rules.step.leak_shift, u32(FRONTIER));
    let is_vetoed = control.faults != 0u;
    if is_first(thread) {
        control.was_vetoed = u32(is_vetoed);
    }
    var both = thresholds_of(0u);
    var first_invalid = NONE;
    for (var own = share(thread, control.listed); own.x < own.y; own.x += 64u) {
        var body = 0u;
        var motion = Motion();
        // A racing body needs little more than its velocity, and has a loop of its own.
        for (; own.x < own.y; own.x += 64u) {
            body = control.awake[own.x];
            if HAS_CLASSES {
                both = thresholds_of(kind_of(body));
            }
            motion.velocity = read_velocity(body).xyz;
            if FRONTIER {
                motion = with_hosts_pose_and_spin(body, motion.velocity);
                copy_motion(body, motion);
            }
            if !is_sane3(motion.velocity) || !is_racing(motion.velocity, both[0]) || (FRONTIER && !is_valid(motion)) {
                break;
            }
            motions.filter_and_timer[body].w = 0u;
            motions.anchor[body].w = racing_failure(motion.velocity, both[0]);
            conclude(body, racing_verdict(step), standing.traits[body], 0u, both[0]);
        }
        if own.x < own.y {
            if !FRONTIER {
                motion = with_hosts_pose_and_spin(body, motion.velocity);
            }
            let traits = standing.traits[body];
            let is_strict = (is_on(STRICT_WHEN_UNSUPPORTED) && !is_supported(body))
                || (is_on(STRICT_WHEN_DRIVEN) && has(traits, IS_DRIVEN));
            var thresholds = both[0];
            if is_strict {
                thresholds = both[1];
            }
            let verdict = judge(body, motion, thresholds, step);
            first_invalid = min(first_invalid, select(NONE, body, (verdict & CODE) == IS_INVALID));
            let found = bit_if(CREEPS, is_creeping(motion, thresholds)) | bit_if(IS_STRICT, is_strict);
            conclude(body, select(verdict, unready(verdict), is_vetoed), traits, found, thresholds);
        }
    }
    if first_invalid != NONE {
        note_culprit(0u, BAD_MOTION, first_invalid);
        atomicOr(&control.unreported, BAD_MOTION);
    }
}

// Runs the rule on the stored state. A body that rests seldom writes its anchor.
fn judge(body: u32, motion: Motion, thresholds: RestThresholds, step: Step) -> u32 {
    keep_row(FILTER, TIMER, motions.filter_and_timer[body]);
    keep_row(FILTER + 3u, SWINGS, motions.spin_filter_and_swings[body]);
    keep_row(ANCHOR, FAILED_TEST, motions.anchor[body]);
    keep_row(ANCHOR + 3u, ANCHOR + 6u, motions.anchor_rotation[body]);
    let was_untracked = has(memory[FAILED_TEST], UNTRACKED);
    let verdict = rest(body, motion, thresholds, step);
    store_filters(body);
    if (memory[TIMER] & ~READY) == 0u || was_untracked {
        store_anchor(body);
    }
    return verdict;
}

// Counts down a body's wait, and stores its verdict with the traits that judging has `found`.
fn conclude(body: u32, judged: u32, traits: u32, found: u32, thresholds: RestThresholds) {
    let wait = standing.wait[body];
    if wait != 0u {
        standing.wait[body] = wait - min(wait, clock.ticks);
    }
    let waits = wait > clock.ticks || is_marked(body, AWAITS_A_FALL);
    let verdict = select(judged, unready(judged), waits || !may_sleep(traits));
    standing.verdict[body] = verdict;
    stamp(bit_if(ANY_READY, (verdict & CODE) == IS_READY));
    var now = (traits & ~(CREEPS | IS_STRICT | WAITED)) | found | bit_if(WAITED, waits);
    if FRONTIER {
        now = follow_motion(body, now, verdict, thresholds.delay & ~NEVER_READY);
    }
    if now != traits {
        standing.traits[body] = now;
    }
}

// An island sleeps only if none of its bodies objects.
@compute @workgroup_size(64)
fn veto_islands(thread: Thread) {
    var last_label = NONE;
    for (var own = share(thread, bit_if(awake_count(), in_this_step(control.any_ready))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && is_ready(control.awake[own.x]) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            let label = standing.label[body];
            if label != last_label {
                atomicStore(&standing.vetoed_in[label], clock.step);
                last_label = label;
            }
        }
    }
}

fn falls_asleep(body: u32) -> bool {
    return !has_unready(body) || (FRONTIER && is_marked(body, MAY_FREEZE_NOW));
}

@compute @workgroup_size(64)
fn put_to_sleep(thread: Thread) {
    for (var own = share(thread, bit_if(control.listed, in_this_step(control.any_ready))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !falls_asleep(control.awake[own.x]) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            stamp(ANY_SLEPT);
            tell_island(body, HAS_SLEEPERS);
            if island_is(body, IS_OUTDATED) {
                outdate_island(body, NEXT);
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
        world_counts[own.x] = control.world_awake[own.x];
    }
    if is_first(thread) {
        control.is_open = 0u;
        control.must_read_all = 0u;
        control.has_seen_forces |= u32(in_this_step(control.any_forces));
        let are_many = control.on_impulses[0] >= ENOUGH_IMPULSES && in_this_step(control.any_impulses);
        fault(bit_if(IMPULSES, are_many && control.has_seen_forces == 0u));
    }
}
