// Before the solver: what the edits and the host's pairs wake. The twin of `reference/wakes.rs`.

// Wakes what was linked to a body that moved or went.
@compute @workgroup_size(64)
fn follow_edits(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(old_count(is_now(KEPT_ARE_DUE)), is_now(ANY_EDIT))); own.x < own.y; own.x += 64u) {
        let link = old_link(own.x);
        for (var side = 0u; side < 2u && link.x != NONE; side++) {
            let ends = ends_of(link);
            let edit = edit_of(ends[1u - side]);
            if has(edit, SHAKES) && !has(edit_of(ends[side]), REPLACED) {
                let status = status_of(ends[side]);
                shake(ends[side], status, select(ASKED_BY_SUPPORT, ASKED_BY_LOSS, has(edit, REPLACED)), this_step);
                if FRONTIER && is_dynamic(status) {
                    let falls = has(edit, LETS_GO) && is_sleeper(status) && (has(link.x, JOINT) || leans(own.x, side, ends[side]));
                    if falls || has(edit, FLOODS_ALL) {
                        flood(ends[side]);
                    }
                }
            }
        }
    }
}

@compute @workgroup_size(64)
fn follow_pairs(thread: Thread) {
    read_step();
    let matters = has_sleepers() || is_now(ANY_EDIT);
    for (var own = share(thread, bit_if(link_count(), matters)); own.x < own.y; own.x += 64u) {
        let link = listed(own.x);
        if link.x != NONE {
            let statuses = statuses_of(link);
            follow_end(ends_of(link), statuses, has(link.x, JOINT));
            follow_end(ends_of(link).yx, statuses.yx, has(link.x, JOINT));
        } else if has_sleepers() {
            fault(BAD_INDEX);
        }
    }
    if is_first(thread) {
        check_counts();
    }
}

// What the second end does to the first.
fn follow_end(ends: vec2<u32>, statuses: vec2<u32>, is_joint: bool) {
    var edit = 0u;
    if is_ground(statuses.y) {
        edit = edit_of(ends.y);
    }
    let intrudes = has(edit, IS_LISTED) && (is_joint || (statuses.y & STATE) == KINEMATIC || has(rules.switches, MOVED_STATIC_WAKES));
    if has(edit, CARRIES) {
        shake(ends.x, statuses.x, ASKED_BY_SUPPORT, this_step);
    } else if intrudes || (is_awake(statuses.y) && is_touchy(statuses.x, is_joint)) {
        ask(ends.x, statuses.x, ASKED_BY_LINK, this_step);
    }
}

@compute @workgroup_size(64)
fn wake_bodies(thread: Thread) {
    read_step();
    let visits_all = is_now(CALLED_FOR) || (FRONTIER && is_now(FLOODED));
    for (var own = share(thread, bit_if(BODIES, is_now(ASKED_FOR))); own.x < own.y; own.x += 64u) {
        for (; own.x < own.y; own.x += 64u) {
            if !visits_all {
                own.x = in_stamped_block(BLOCKS_ASKED, own);
            }
            if own.x >= own.y || must_wake(own.x) {
                break;
            }
        }
        if own.x < own.y {
            wake_body(own.x);
        }
    }
    // The chains are built afresh after the solver.
    for (var own = share(thread, word(IS_CHAINED) * old_lives); own.x < own.y; own.x += 64u) {
        let link = live_link(1u - this_side, own.x);
        atomicStore(&live[select(bucket_of(link), link.y, link.x == NONE)], 0u);
    }
}

fn wakes_with_island(body: u32, status: u32) -> bool {
    let is_called = has(status, WHOLE) && is_now(CALLS + word(LABELS + body));
    return is_called || (FRONTIER && is_now(FLOODED) && root_of(FLOODS, body) == BODIES);
}

// It also clears what an impact left on the body.
fn must_wake(body: u32) -> bool {
    if FRONTIER && part(RINGS, body) != 0u {
        put_part(RINGS, body, 0u);
        put_part(NEEDS, body, 0u);
        put_part(OUTLETS, body, 0u);
    }
    let status = status_of(body);
    return is_sleeper(status) && (has(status, ASKED) || wakes_with_island(body, status));
}

fn wake_body(body: u32) {
    let status = status_of(body);
    // One that was only reached may freeze again as soon as it proves still.
    let is_strong = wakes_with_island(body, status) || has(status, ASKED_STRONGLY) || !has(rules.switches, MARGIN);
    let reason = ASKED_REASONS + min(firstTrailingBit((status & ASKED) / ASKED_BY_LINK), 7u);
    change_state(body, status, (status & LASTING) | AWAKE | select(RESUMES, RESTARTS, is_strong), reason);
    stamp(RESTARTS_FOR, this_step);
    woken[atomicAdd(&words[WOKEN], 1u)] = body;
}
