// The links that the host no longer lists. The twin of `sleep/lost_links.rs`.

fn losses_matter() -> bool {
    return FRONTIER || in_this_step(control.any_minds_losses) || control.old_waits > 0u;
}

// For how long a body must be simulated before a free fall is sure to show.
fn ticks_to_notice(body: u32) -> u32 {
    let creeps = has_trait(body, CREEPS);
    if !FRONTIER {
        return classes[kind_of(body)].waits[u32(creeps)];
    }
    let change = times(classes[kind_of(body)].speeds_and_accelerations.x, select(power(1), UNITY | 0x400000u, creeps));
    let fall = length3(free_fall(body));
    let ticks = u32(whole_part(times(over(change, fall), float_of(1000000)))) + 1u;
    return select(max(min(ticks, delay_of(body)), 1u), 1u, is_zero(fall));
}

// Whether it could be ready before a wait that starts now is over.
fn is_nearly_ready(body: u32) -> bool {
    var wait = delay_of(body);
    if !FRONTIER {
        wait = classes[kind_of(body)].waits[u32(has_trait(body, CREEPS))];
    }
    return wait > clock.ticks && timer_of(body) + wait >= delay_of(body);
}

// Lets go of the fresh and the former links, and of the kept ones that the host has had to list again. It notes
// those that are no longer listed.
@compute @workgroup_size(64)
fn lose_links(thread: Thread) {
    let span = live_span();
    let formers = bit_if(span.x + span.y, at_this_moment(control.any_displaced));
    let unkept = formers + bit_if(span.x + span.y, has_fresh_links());
    let count = unkept + bit_if(control.kept_end, between_solvers(control.kept_are_due));
    let minds = losses_matter();
    for (var own = share(thread, count); own.x < own.y; own.x += 64u) {
        var link = 0u;
        var it = Link();
        for (; own.x < own.y; own.x += 64u) {
            let is_kept = own.x >= unkept;
            link = select(FRESH + place_in(span, own.x - formers), FORMER + place_in(span, own.x), own.x < formers);
            link = select(link, KEPT + own.x - unkept, is_kept);
            it = link_at(link);
            if is_present(it) && !is_kept {
                put_link(link, Link());
            }
            if is_present(it) && ((is_kept && is_relisted(it)) || (!is_kept && minds && is_minded(it))) {
                break;
            }
        }
        if own.x < own.y && own.x >= unkept {
            let_go(link, it);
        }
        let is_lost = own.x < own.y && is_minded(it) && !is_chained(it, false);
        for (var side = 0u; side < 2u && is_lost; side++) {
            lose_link(it.ends[side], it.ends[1u - side], it.flags);
        }
    }
    for (var own = share(thread, control.old_waits); own.x < own.y; own.x += 64u) {
        let at = 3u * (2u * own.x + 1u - control.side);
        let body = link_waits[at] & INDEX_BITS;
        var it = Link(vec2(body, link_waits[at + 1u]), link_waits[at] >> 27u);
        if it.ends.y != NONE && has_edit(it.ends.y, REPLACED) {
            it.ends.y = NONE;
        }
        if is_awake(body) && !has_edit(body, REPLACED) && (it.ends.y == NONE || !is_chained(it, false)) {
            wait_for(it, link_waits[at + 2u]);
        }
    }
    free_places(thread.lane);
}

// Whether the host has had to list a kept link in this step.
fn is_relisted(it: Link) -> bool {
    return is_listed(it.ends.x) || is_listed(it.ends.y);
}

fn is_minded(it: Link) -> bool {
    return FRONTIER || is_marked(it.ends.x, MINDS_LOSSES) || is_marked(it.ends.y, MINDS_LOSSES);
}

fn let_go(link: u32, it: Link) {
    drop_kept(link, it);
    if FRONTIER && has(it.flags, HAS_TAKEN) {
        raise_load(it.ends.x, LOAD_VOIDED);
        raise_load(it.ends.y, LOAD_VOIDED);
    }
    // A static body has moved under a sleeper, and the settings let it sleep on.
    let sleeper = select(it.ends.y, it.ends.x, is_sleeper(it.ends.x));
    if !FRONTIER && is_sleeper(sleeper) {
        mark(sleeper, LOST_A_LINK);
        outdate_island(sleeper, NEXT);
    }
}

fn lose_link(body: u32, other: u32, flags: u32) {
    if !is_dynamic(body) {
        return;
    }
    if FRONTIER {
        mark(body, LOST_A_LINK);
        outdate_island(body, NOW);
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
    if ticks <= clock.ticks {
        return;
    }
    mark(it.ends.x, AWAITS_A_FALL);
    let place = atomicAdd(&control.new_waits, 1u);
    if place >= sizes.wait_room {
        atomicMax(&standing.wait[it.ends.x], ticks);
        return;
    }
    let at = 3u * (2u * place + control.side);
    link_waits[at] = it.ends.x | ((it.flags & JOINT) << 27u);
    link_waits[at + 1u] = it.ends.y;
    link_waits[at + 2u] = ticks - clock.ticks;
}
