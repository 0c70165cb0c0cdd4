// Keeps the links that have no awake end, since the host need not list them again.

fn is_idle(it: Link) -> bool {
    return is_present(it) && !is_awake(it.ends.x) && !is_awake(it.ends.y);
}

@compute @workgroup_size(64)
fn keep_links(thread: Thread) {
    let span = control.listed_pairs;
    let is_due = in_this_step(control.any_slept) || at_this_moment(control.any_idle);
    var own = share(thread, bit_if(span.x + span.y, is_due));
    var count = 0u;
    for (var index = own.x; index < own.y; index += 64u) {
        count += u32(is_idle(link_at(place_in(span, index))));
    }
    var free = i32(take_from_free_kept(thread.lane, 0u, 0u - count));
    for (; count > 0u; count--) {
        while own.x < own.y && !is_idle(link_at(place_in(span, own.x))) {
            own.x += 64u;
        }
        free--;
        var place = control.kept_end + u32(-1 - free);
        if free >= 0 {
            place = control.free_places[free];
        }
        keep_link(place_in(span, own.x), place);
        own.x += 64u;
    }
}

fn keep_link(live: u32, place: u32) {
    let it = link_at(live);
    put_link(live, Link(it.ends, 0u));
    rechain(it);
    if place >= LINKS {
        fault(TOO_MANY_LINKS);
        return;
    }
    put_link(KEPT + place, it);
    if FRONTIER {
        for (var side = 0u; side < 2u; side++) {
            chain_kept_end(KEPT + place, it, side);
        }
        for (var word = 0u; word < LOAD_WORDS; word++) {
            loads[load_place(KEPT + place) + word] = loads[load_place(live) + word];
        }
    }
}

fn chain_kept_end(link: u32, it: Link, side: u32) {
    let body = it.ends[side];
    if is_dynamic(body) {
        control.chain_next[2u * link + side] = atomicExchange(&standing.kept_head[body], entry_of(link, side));
        atomicSub(&standing.live_count[body], 1u);
        atomicAdd(&standing.kept_count[body], 1u);
        recheck(body, bit_if(HAS_KEPT_JOINT, has(it.flags, JOINT)));
    }
}
