// Which sleepers are watched. The twin of `sleep/frontier/checking.rs` and `adrift.rs`.

fn holds_load(body: u32) -> bool {
    return atomicLoad(&standing.load[body]) != 0u;
}

// Takes the links that are gone out of a body's chain of kept ones.
@compute @workgroup_size(64)
fn prune_chains(thread: Thread) {
    for (var it = sweep_for(PRUNED, thread, between_solvers(control.kept_are_due), false); it.body < it.end; it = sweep_on(it)) {
        var head = 0u;
        var count = 0u;
        var flags = 0u;
        var end = end_from(atomicLoad(&standing.kept_head[it.body]), 0u);
        while end.entry != 0u {
            let entry = end.entry;
            flags |= end.flags;
            end = next_end(end);
            graph.next[next_of(entry)] = head;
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
    for (var it = sweep_for(WOKEN, thread, at_this_moment(control.any_request), false); it.body < it.end; it = sweep_on(it)) {
        for (var end = first_end(it.body); end.entry != 0u; end = next_end(end)) {
            if has(end.flags, HAS_TAKEN) {
                put_link(end.link, Link(link_at(end.link).ends, end.flags & ~HAS_TAKEN));
                raise_load(end.other, LOAD_VOIDED);
            }
            if is_sleeper(end.other) {
                mark(end.other, RECHECK);
            }
        }
    }
    // If they were welded to the ground, they took any load and passed none on.
    if HAS_JOINT_LOADS {
        for (var it = sweep_for(ANY, thread, at_this_moment(control.any_welds_stirred), true); it.body < it.end; it = sweep_on(it)) {
            if is_marked(it.body, WAS_WATCHED) && is_marked(standing.weld[it.body], WELDS_STIRRED) {
                raise_load(it.body, LOAD_CHANGING);
            }
        }
    }
}

// Some sleepers wake rather than check.
@compute @workgroup_size(64)
fn wake_unfit(thread: Thread) {
    for (var it = sweep_for(WATCHABLE, thread, has_sleepers(), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        if island_is(body, HAS_GROUND) && !has_trait(body, UNFREEZABLE) {
            continue;
        }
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

fn update_checking(body: u32) {
    let state = select(ASLEEP, CHECKING, holds_load(body) || is_beside(body, false));
    let before = select(standing.state[body], AWAKE, has_trait(body, SHOWN_AWAKE));
    unmark(body, RECHECK);
    if state != before {
        change_state(body, before, state, select(select(BY_UNWATCHED, BY_WATCHED, state == CHECKING), BY_RESTED, before == AWAKE));
    }
    if state == CHECKING {
        stir(body);
    }
}

@compute @workgroup_size(64)
fn find_checking(thread: Thread) {
    let is_due = has_sleepers() || in_this_step(control.any_slept);
    for (var it = sweep_for(WATCHABLE, thread, is_due, false); it.body < it.end; it = sweep_on(it)) {
        update_checking(it.body);
    }
}

// The same, for the equilibrium kernel.
@compute @workgroup_size(64)
fn list_checking(thread: Thread) {
    for (var it = sweep_for(WATCHABLE, thread, has_sleepers(), false); it.body < it.end; it = sweep_on(it)) {
        update_checking(it.body);
        if standing.state[it.body] == CHECKING {
            control.watched[atomicAdd(&control.watched_count, 1u)] = it.body;
        }
    }
}
