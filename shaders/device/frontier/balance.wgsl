// Who relaxes, and what wakes a checking body. The twin of `sleep/frontier/balance.rs`.

// The ticks between a body's turns to relax.
fn period_of(body: u32) -> u32 {
    let count = clamp(link_count(body), 1u, MOST_TIMED_LINKS);
    let period = TICKS_PER_LINK << firstLeadingBit(count + count / 2u);
    return select(period, period / 4u, has_joint(body));
}

fn has_turn(body: u32) -> bool {
    let period = period_of(body);
    return age_of(home_of(body)).x % period + clock.ticks >= period;
}

fn is_holding(body: u32) -> bool {
    return atomicLoad(&standing.load[body]) >= LOAD_HOLDING;
}

// One that holds load waits for the turn of each neighbour that does, and takes along those that have passed
// theirs on.
@compute @workgroup_size(64)
fn choose_relaxing(thread: Thread) {
    for (var own = share(thread, control.watched_count[0]); own.x < own.y; own.x += 64u) {
        let body = control.watched[own.x];
        if !is_holding(body) || !has_turn(body) {
            continue;
        }
        var it = first_end(body);
        while it.entry != 0u && (!is_holding(it.other) || has_turn(it.other)) {
            it = next_end(it);
        }
        if it.entry == 0u {
            mark(body, RELAXES);
            for (it = first_end(body); it.entry != 0u; it = next_end(it)) {
                if atomicLoad(&standing.load[it.other]) == LOAD_PASSED_ON {
                    mark(it.other, RELAXES);
                }
            }
        }
    }
}

// There is no room to relax all that should, so those wake.
fn is_work_too_large() -> bool {
    return control.work_counts[0] > sizes.work_body_room || control.work_counts[1] > sizes.work_link_room;
}

// The verdict of relaxing, for a body that took part.
fn relaxed_verdict(body: u32) -> u32 {
    if is_work_too_large() {
        return bit_if(LOAD_UNBALANCED, is_marked(body, RELAXES));
    }
    return bit_if(control.relaxed[body], is_marked(body, IN_WORK));
}

// A sleeper is checking for as long as it has a verdict.
fn note_load(body: u32, verdict: u32) {
    let before = atomicLoad(&standing.load[body]);
    var load = min(verdict, LOAD_HOLDING);
    if before == LOAD_VOIDED && !is_marked(body, RELAXES) {
        load = before;
    } else if before >= LOAD_PASSED_ON && load < LOAD_PASSED_ON {
        mark(body, RELIEVED);
    }
    atomicStore(&standing.load[body], max(load, min(relaxed_verdict(body), LOAD_HOLDING)));
    standing.verdict[body] = verdict;
}

// With a margin, a body that an awake one has upset gets a second opinion from the host's solver.
fn effect_of_check(is_beside_awake: bool, verdict: u32) -> u32 {
    let is_strong = !is_on(MARGIN) || !is_beside_awake || verdict == LOAD_INVALID;
    return BY_A_CHECK | bit_if(STRONGLY, is_strong) | bit_if(LETS_GO, is_on(MARGIN));
}

fn heed_verdict(body: u32, verdict: u32, is_beside_awake: bool, is_beside_fast: bool) {
    var reason = bit_if(BY_UNBALANCED, verdict == LOAD_UNBALANCED) | bit_if(BY_STRANDED, verdict == LOAD_STRANDED);
    reason = select(select(reason, BY_FAST_NEIGHBOUR, is_beside_fast), BY_INVALID_VALUE, verdict == LOAD_INVALID);
    if reason != 0u {
        request(body, reason | effect_of_check(is_beside_awake, verdict));
    }
}

@compute @workgroup_size(64)
fn heed_balances(thread: Thread) {
    for (var own = share(thread, control.watched_count[0]); own.x < own.y; own.x += 64u) {
        let body = control.watched[own.x];
        let relaxed = relaxed_verdict(body);
        var beside = vec3(false);
        // No kept link has an awake end by now.
        let kept = bit_if(standing.kept_head[body], is_marked(body, RELIEVED));
        for (var it = end_from(standing.live_head[body], kept); it.entry != 0u; it = next_end(it)) {
            beside |= vec3(is_awake(it.other), is_awake(it.other) && is_fast(it.other), is_holding(it.other));
        }
        if beside.z && is_marked(body, RELIEVED) {
            raise_load(body, LOAD_PASSED_ON);
        }
        heed_verdict(body, standing.verdict[body], beside.x, beside.y);
        heed_verdict(body, relaxed, beside.x, false);
        // Load that has nowhere to go moves its holders together.
        if relaxed == LOAD_STRANDED {
            for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
                if is_holding(it.other) {
                    request(it.other, BY_STRANDED | effect_of_check(beside.x, relaxed));
                }
            }
        }
    }
}
