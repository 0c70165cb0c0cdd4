// The links that the host no longer lists. The twin of `sleep/lost_links.rs`.

fn losses_matter() -> bool {
    return FRONTIER || in_this_step(ANY_MINDS_LOSSES) || control.old_waits > 0u;
}

// For how long a body must be simulated before a free fall is sure to show.
fn ticks_to_notice(body: u32) -> u32 {
    let creeps = has_trait(body, CREEPS);
    if !FRONTIER {
        return classes[standing.kind[body]].waits[u32(creeps)];
    }
    let change = times(classes[standing.kind[body]].thresholds[0].speed, select(power(1), UNITY | 0x400000u, creeps));
    let fall = length3(free_fall(body));
    let ticks = u32(whole_part(times(over(change, fall), float_of(1000000)))) + 1u;
    return select(max(min(ticks, delay_of(body)), 1u), 1u, is_zero(fall));
}

// Whether it could be ready before a wait that starts now is over.
fn is_nearly_ready(body: u32) -> bool {
    var wait = delay_of(body);
    if !FRONTIER {
        wait = classes[standing.kind[body]].waits[u32(has_trait(body, CREEPS))];
    }
    return wait > control.ticks && recall(body, TIMER) + wait >= delay_of(body);
}

// Lets go of the old links that the host has had to list again, and notes those that it has not.
@compute @workgroup_size(64)
fn lose_links(thread: Thread) {
    let skipped = bit_if(control.old_links, !FRONTIER && !in_this_step(ANY_MINDS_LOSSES));
    for (var own = share(thread, old_count() - skipped) + skipped; own.x < own.y; own.x += 64u) {
        var it = Link();
        for (; own.x < own.y; own.x += 64u) {
            it = link_at(old_link(own.x));
            if is_lost(old_link(own.x), it) {
                break;
            }
        }
        for (var side = 0u; side < 2u && own.x < own.y; side++) {
            lose_link(it.ends[side], it.ends[1u - side], it.flags);
        }
    }
    for (var own = share(thread, control.old_waits); own.x < own.y; own.x += 64u) {
        let at = 3u * ((1u - control.side) * WAIT_ROOM + own.x);
        let body = control.waits[at] & INDEX_BITS;
        var it = Link(vec2(body, control.waits[at + 1u]), control.waits[at] >> 27u);
        if it.ends.y != NONE && has_edit(it.ends.y, REPLACED) {
            it.ends.y = NONE;
        }
        if is_awake(body) && !has_edit(body, REPLACED) && (it.ends.y == NONE || !is_chained(it, false)) {
            wait_for(it, control.waits[at + 2u]);
        }
    }
    notice_cut_loops();
}

// Whether an old link is lost, and that matters. It lets go of a kept one that was due to be listed.
fn is_lost(link: u32, it: Link) -> bool {
    let is_kept = link >= KEPT;
    if !is_present(it) || (is_kept && !is_listed(it.ends.x) && !is_listed(it.ends.y)) {
        return false;
    }
    if is_kept {
        drop_link(link, it);
        if FRONTIER && has(it.flags, HAS_TAKEN) {
            raise_load(it.ends.x, LOAD_VOIDED);
            raise_load(it.ends.y, LOAD_VOIDED);
        }
        // A static body has moved under a sleeper, and the settings let it sleep on.
        let sleeper = select(it.ends.y, it.ends.x, is_sleeper(it.ends.x));
        if !FRONTIER && is_sleeper(sleeper) {
            mark(sleeper, LOST_A_LINK);
            outdate_island(sleeper, moment() + 1u);
        }
    }
    let matters = FRONTIER || is_marked(it.ends.x, MINDS_LOSSES) || is_marked(it.ends.y, MINDS_LOSSES);
    return matters && !is_chained(it, false);
}

fn lose_link(body: u32, other: u32, flags: u32) {
    if !is_dynamic(body) {
        return;
    }
    if FRONTIER {
        mark(body, LOST_A_LINK);
        outdate_island(body, moment());
        if has(flags, JOINT) {
            request(body, BY_LINK_REMOVED);
            request_jolt(body, removal(flags));
        } else if is_awake(other) {
            raise_load(body, LOAD_CHANGING);
        }
    } else if is_marked(body, HAS_LIFTED) {
        standing.grace_end[body] = control.now[0] + delay_of(body);
        follow_grace(body);
    }
    if is_awake(body) && is_nearly_ready(body) {
        wait_for(Link(vec2(body, other), flags), ticks_to_notice(body));
    }
}

// The first end must be simulated without this link for so long, or until the link is back. If the list of
// those is full, it waits whatever comes back.
fn wait_for(it: Link, ticks: u32) {
    if ticks <= control.ticks {
        return;
    }
    mark(it.ends.x, AWAITS_A_FALL);
    let place = atomicAdd(&control.new_waits, 1u);
    if place >= WAIT_ROOM {
        atomicMax(&standing.wait[it.ends.x], ticks);
        return;
    }
    let at = 3u * (control.side * WAIT_ROOM + place);
    control.waits[at] = it.ends.x | ((it.flags & JOINT) << 27u);
    control.waits[at + 1u] = it.ends.y;
    control.waits[at + 2u] = ticks - control.ticks;
}
