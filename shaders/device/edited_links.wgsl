// Wakes what was linked to a body that moved or went. The twin of `sleep/wake.rs`.

@compute @workgroup_size(64)
fn follow_edits(thread: Thread) {
    let span = control.old_pairs;
    let lives = span.x + span.y;
    let count = lives + bit_if(control.kept_end, are_kept_touched());
    for (var own = share(thread, bit_if(count, in_this_step(control.any_felt_edit))); own.x < own.y; own.x += 64u) {
        var link = 0u;
        for (; own.x < own.y; own.x += 64u) {
            link = select(KEPT + own.x - lives, place_in(span, own.x), own.x < lives);
            if is_edited(link_at(link)) {
                break;
            }
        }
        if own.x < own.y {
            follow_edited(link, link_at(link));
        }
    }
    free_places(thread.lane);
}

fn follow_edited(link: u32, it: Link) {
    for (var side = 0u; side < 2u; side++) {
        follow_edit(it.ends[side], it.ends[1u - side], it.flags);
    }
    let is_void = has_edit(it.ends.x, REPLACED) || has_edit(it.ends.y, REPLACED);
    if link < KEPT {
        put_link(link, Link(it.ends, bit_if(it.flags | HAS_EDITED_END, !is_void)));
        rechain(it);
    } else if is_void {
        drop_kept(link, it);
    }
}

fn is_edited(it: Link) -> bool {
    return is_present(it) && has(standing.edit[it.ends.x] | standing.edit[it.ends.y], REPLACED | SHAKES | WAS_PLACED);
}

fn follow_edit(body: u32, edited: u32, flags: u32) {
    if !is_dynamic(body) || has_edit(body, REPLACED) {
        return;
    }
    if has_edit(edited, REPLACED) {
        request(body, STRONGLY | BY_LINK_REMOVED);
        request_jolt(body, removal(flags));
        mark(body, LOST_A_LINK);
        outdate_island(body, NOW);
    } else if has_edit(edited, SHAKES) || (has_edit(edited, WAS_PLACED) && has(flags, JOINT)) {
        request(body, STRONGLY | select(BY_LINK_CHANGED, BY_SUPPORT_CHANGED, has_edit(edited, SHAKES)));
        if FRONTIER && has_edit(edited, SHOVED) {
            request_jolt(body, shove(edited, body));
        }
    }
}
