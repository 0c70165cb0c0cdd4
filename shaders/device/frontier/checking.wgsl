// Which sleepers are watched. The twin of `sleep/frontier/checking.rs` and `adrift.rs`.

fn holds_load(body: u32) -> bool {
    return atomicLoad(&standing.load[body]) != 0u;
}

// Has a sleeper looked at, which may have to start or stop checking. It gets these marks too.
fn recheck(body: u32, marks: u32) {
    mark(body, RECHECK | marks);
    stamp(ANY_RECHECK);
}

fn has_watchable() -> bool {
    return control.had_checking != 0u || moment() - control.any_recheck <= 2u;
}

fn is_watchable(body: u32) -> bool {
    let state = standing.state[body];
    return state == CHECKING || (state == ASLEEP && is_marked(body, RECHECK));
}

// Takes the links that are gone out of a body's chain of kept ones.
@compute @workgroup_size(64)
fn prune_chains(thread: Thread) {
    for (var it = sweep_for(PRUNED, thread, are_kept_touched(), false); it.body < it.end; it = sweep_on(it)) {
        var head = 0u;
        var count = 0u;
        var flags = 0u;
        var end = first_kept_end(it.body);
        while end.entry != 0u {
            let entry = end.entry;
            flags |= end.flags;
            end = next_end(end);
            put_before(entry, head);
            head = entry;
            count++;
        }
        standing.kept_head[it.body] = head;
        standing.kept_count[it.body] = count;
        unmark(it.body, MUST_PRUNE | bit_if(HAS_KEPT_JOINT, !has(flags, JOINT)));
    }
}

// The sleepers beside a body that woke must do without what their links to it had taken up.
@compute @workgroup_size(64)
fn follow_wakes(thread: Thread) {
    let is_due = at_this_moment(control.any_woke);
    for (var it = sweep_for(WOKEN, thread, is_due, false); it.body < it.end; it = sweep_on(it)) {
        for (var end = first_end(it.body); end.entry != 0u; end = next_end(end)) {
            if has(end.flags, HAS_TAKEN) {
                put_link(end.link, Link(link_at(end.link).ends, end.flags & ~HAS_TAKEN));
                raise_load(end.other, LOAD_VOIDED);
            }
            if is_sleeper(end.other) {
                recheck(end.other, 0u);
            }
        }
    }
    // If they were welded to the ground, they took any load and passed none on.
    if HAS_JOINT_LOADS {
        let were_stirred = at_this_moment(control.any_welds_stirred);
        for (var it = sweep_for(ANY, thread, were_stirred, true); it.body < it.end; it = sweep_on(it)) {
            if is_marked(it.body, WAS_WATCHED) && is_marked(standing.weld[it.body], WELDS_STIRRED) {
                raise_load(it.body, LOAD_CHANGING);
            }
        }
    }
}

// Some sleepers wake rather than check.
@compute @workgroup_size(64)
fn wake_unfit(thread: Thread) {
    for (var it = sweep_for(UNFIT, thread, has_watchable(), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let is_beside_awake = is_beside(body, false);
        if has_trait(body, UNFREEZABLE) && (is_beside_awake || holds_load(body)) {
            request(body, STRONGLY | BY_ISLAND);
        }
        // A load that has nowhere to go would hang in the air for good.
        let label = standing.label[body];
        let is_all_asleep = atomicLoad(&standing.sleepers[label]) == atomicLoad(&standing.members[label]);
        let is_cut_off = holds_load(body) && !island_is(body, HAS_GROUND) && is_all_asleep;
        if is_cut_off || (is_beside_awake && !is_supported(body)) {
            request(body, STRONGLY | BY_UNSUPPORTED);
            request_jolt(body, WHOLE_ISLAND);
        }
    }
}

// Changes the states of this thread's sleepers, and gives how many are then checking.
fn update_checking(thread: Thread) -> u32 {
    var count = 0u;
    for (var it = sweep_for(WATCHABLE, thread, has_watchable(), false); it.body < it.end; it = sweep_on(it)) {
        var before = 0u;
        var state = 0u;
        for (; it.body < it.end; it = sweep_on(it)) {
            before = select(standing.state[it.body], AWAKE, has_trait(it.body, SHOWN_AWAKE));
            state = select(ASLEEP, CHECKING, holds_load(it.body) || is_beside(it.body, false));
            standing.marks[it.body] &= ~RECHECK;
            if state == CHECKING {
                stir(it.body);
                count++;
            }
            if state != before {
                break;
            }
        }
        if it.body < it.end {
            let reason = select(select(BY_UNWATCHED, BY_WATCHED, state == CHECKING), BY_RESTED, before == AWAKE);
            change_state(it.body, before, state, reason);
        }
    }
    return count;
}

@compute @workgroup_size(64)
fn find_checking(thread: Thread) {
    update_checking(thread);
}

// The same, and lists them for the equilibrium kernel.
@compute @workgroup_size(64)
fn list_checking(thread: Thread) {
    let count = update_checking(thread);
    var place = take_from_watched_count(thread.lane, 0u, count);
    for (var it = sweep_for(WATCHABLE, thread, count != 0u, false); it.body < it.end; it = sweep_on(it)) {
        control.watched[place] = it.body;
        place++;
    }
}
