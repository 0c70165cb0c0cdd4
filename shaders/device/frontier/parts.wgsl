// Which bodies freeze, and which wake, without their island. The twin of `sleep/frontier/parts.rs`.

// A wake reaches the body, and all that is bound to it.
fn reach(body: u32, with_leaners: bool) {
    let is_new = mark(body, REACHED);
    if (with_leaners && mark(body, REACHED_WITH_LEANERS)) || (is_new && !with_leaners) {
        enqueue_by(body, 2u * body + bit_if(WITH_LEANERS, with_leaners));
    }
}

// Whether one more link of a simulated body binds its other end.
fn binds(body: u32, end: End, with_leaners: bool) -> bool {
    return has(end.flags, TOGETHER) || has_trait(end.other, UNFREEZABLE) || (with_leaners && comes_to_lean(body, end));
}

fn bind_sleeper(body: u32, end: End, with_leaners: bool) {
    let is_new = is_sleeper(end.other) && !is_marked(end.other, select(REACHED, REACHED_WITH_LEANERS, with_leaners));
    if is_new && binds(body, end, with_leaners) {
        reach(end.other, with_leaners);
    }
}

// Whether a ready body may freeze, unless it is bound to one that does not.
fn is_free(body: u32) -> bool {
    var it = first_end(body);
    while it.entry != 0u && !(is_awake(it.other) && (is_fast(it.other) || (is_on(MARGIN) && is_failing(it.other)))) {
        it = next_end(it);
    }
    return it.entry == 0u && is_supported(body) && !has_trait(body, UNFREEZABLE);
}

fn is_beside(body: u32, sleepers: bool) -> bool {
    var it = first_end(body);
    while it.entry != 0u && !select(is_awake(it.other), is_sleeper(it.other), sleepers) {
        it = next_end(it);
    }
    return it.entry != 0u;
}

fn is_of_interest(body: u32) -> bool {
    return is_marked(body, NOMINATED) || (is_ready(body) && (!is_on(MARGIN) || !island_is(body, HAS_GROUND)));
}

// Where there is a margin, only the bodies that were nominated in the last step may freeze.
@compute @workgroup_size(64)
fn find_candidates(thread: Thread) {
    let has_nominees = moment() - control.any_nominated == 2u || control.was_unfinished != 0u;
    let has_work = has_nominees || in_this_step(control.any_ready);
    for (var own = share(thread, bit_if(control.listed, has_work)); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_of_interest(control.awake[own.x]) {
            own.x += 64u;
        }
        if own.x >= own.y {
            break;
        }
        let body = control.awake[own.x];
        let is_due = unmark(body, NOMINATED) || !is_on(MARGIN);
        // A body that rests against a frozen one proves nothing while neither has a way to the ground.
        if is_ready(body) && !island_is(body, HAS_GROUND) && is_beside(body, true) {
            withhold_ready(body);
        }
        if is_due && is_ready(body) && is_free(body) {
            mark(body, MAY_FREEZE_NOW);
            stamp(ANY_CANDIDATE);
        }
    }
}

@compute @workgroup_size(64)
fn find_staying(thread: Thread) {
    for (var own = share(thread, bit_if(control.listed, in_this_step(control.any_candidate))); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if is_marked(body, MAY_FREEZE_NOW) && has_unready(body) {
            for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
                if is_awake(it.other) && !is_marked(it.other, MAY_FREEZE_NOW) && mark(it.other, STAYS) {
                    enqueue(it.other);
                }
            }
        }
    }
}

// A body that stays awake keeps all that is bound to it awake. One that stays only because it may not sleep
// is as good as the ground, until the forces on what leans on it say otherwise.
fn keep_awake(body: u32, end: End) {
    if is_marked(end.other, MAY_FREEZE_NOW) {
        let may_move = can_sleep(body) || is_failing(body) || has_trait(end.other, WAS_UPSET);
        if binds(body, end, is_on(MARGIN) && may_move) && unmark(end.other, MAY_FREEZE_NOW) {
            enqueue(end.other);
        }
    }
}

// Its event waits until it is known whether it is checking.
fn freeze(body: u32) {
    standing.state[body] = ASLEEP;
    standing.cause[body] = 0u;
    set_trait(body, TRIED, false);
    recheck(body, JUST_FROZE);
    add_to_sleepers(standing.label[body], 1u);
    if HAS_JOINT_LOADS && has_joint(body) {
        outdate_island(body, NEXT);
    }
}

fn thaw(body: u32, what: u32) {
    standing.load[body] = 0u;
    unmark(body, WAS_WATCHED);
    mark(body, JUST_WOKE);
    add_to_sleepers(standing.label[body], NONE);
    if HAS_JOINT_LOADS && has_joint(body) {
        mark(standing.weld[body], WELDS_STIRRED);
        stamp(ANY_WELDS_STIRRED);
        outdate_island(body, NEXT);
    }
    forget_old_upset(body);
    if has(what, NOT_BY_A_CHECK) {
        return;
    }
    if has(what, BY_A_CHECK) {
        standing.wait[body] = classes[kind_of(body)].ticks_to_show_a_load;
    }
    // Freezing part of a stack or a mechanism may itself set the rest going.
    if has(what, BY_A_CHECK) || (has(what, BY_PUSHED) && (is_marked(body, TRIED_WHOLE) || has_joint(body))) {
        upset(body);
    }
}
