// The links that the host no longer lists. The twin of `reference/losses.rs`.
//
// A loss matters only to a body that has just lost the ground, or could sleep before its fall would show.
// Most steps have no such body, and so search nothing.

fn losses_matter() -> bool {
    return is_now(ANY_WARY) || word(OLD_WAITS) > 0u;
}

@compute @workgroup_size(64)
fn chain_links(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(word(NEW_LINKS), losses_matter())); own.x < own.y; own.x += 64u) {
        chain(own.x, live_link(this_side, own.x));
    }
}

// Lets go of the old links that the host has had to list again, and notes those that it has not.
@compute @workgroup_size(64)
fn lose_links(thread: Thread) {
    read_step();
    let any_edit = is_now(ANY_EDIT);
    let skipped = bit_if(old_lives, !is_now(ANY_WARY) && !(FRONTIER && has_sleepers()));
    for (var own = share(thread, old_count(is_now(KEPT_ARE_DUE)) - skipped) + skipped; own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_due(own.x, any_edit) {
            own.x += 64u;
        }
        if own.x < own.y {
            lose_link(own.x, old_link(own.x));
        }
    }
    for (var own = share(thread, word(OLD_WAITS)); own.x < own.y; own.x += 64u) {
        let at = WAITS_AT + 3u * ((1u - this_side) * WAIT_ROOM + own.x);
        var link = vec2(kept[at], kept[at + 1u]);
        if link.y != NONE && has(edit_of(link.y), REPLACED) {
            link.y = NONE;
        }
        let body = link.x & ~JOINT;
        let is_back = link.y != NONE && is_chained(this_side, link);
        if is_awake(status_of(body)) && !has(edit_of(body), REPLACED) && !is_back {
            wait_on(link, kept[at + 2u]);
        }
    }
}

fn is_due(index: u32, any_edit: bool) -> bool {
    let link = old_link(index);
    if link.x == NONE {
        return false;
    }
    let statuses = statuses_of(link);
    if index < old_lives {
        return minds_loss(statuses.x) || minds_loss(statuses.y);
    }
    let is_absent = any((statuses & vec2(STATE)) == vec2(ABSENT));
    return is_awake(statuses.x) || is_awake(statuses.y) || is_absent
        || (any_edit && has(edit_of(link.x & ~JOINT) | edit_of(link.y), REPLACED | IS_LISTED));
}

fn lose_link(index: u32, link: vec2<u32>) {
    let ends = ends_of(link);
    let statuses = statuses_of(link);
    if index >= old_lives {
        kept[2u * (index - old_lives)] = NONE;
        kept[FREE_PLACES + atomicAdd(&words[FREE_KEPT], 1u)] = index - old_lives;
    }
    for (var side = u32(!minds_loss(statuses.x)); side <= u32(minds_loss(statuses.y)); side++) {
        let body = ends[side];
        let status = statuses[side];
        if is_sleeper(status) {
            let load = old_load(index, side);
            add_load(body, Six(-load.linear, -load.angular), -length_of(load.linear));
        } else if has(edit_of(ends[1u - side]), REPLACED) || !is_chained(this_side, link) {
            if has(status, LOST_GROUND) {
                put(GRACES + body, word(NOW) + delay_of(body));
                raise(STATUSES + body, GRACED);
            }
            let ticks = classes[limits_of(body)].waits[u32(has(status, CREPT))];
            wait_on(vec2(body | (link.x & JOINT), ends[1u - side]), bit_if(ticks, has(status, WARY)));
        }
    }
}

fn minds_loss(status: u32) -> bool {
    return select(FRONTIER && is_sleeper(status), has(status, LOST_GROUND | WARY), is_awake(status));
}

// The first end must be simulated without this link for so long.
fn wait_on(link: vec2<u32>, ticks: u32) {
    if ticks <= these_ticks {
        return;
    }
    let body = link.x & ~JOINT;
    atomicAnd(&words[STATUSES + body], ~IS_READY);
    raise(STATUSES + body, WAITS);
    raise(MARKS + word(LABELS + body), WAITS);
    let place = atomicAdd(&words[NEW_WAITS], 1u);
    if place >= WAIT_ROOM {
        fault(TOO_MANY_LINKS);
        return;
    }
    let at = WAITS_AT + 3u * (this_side * WAIT_ROOM + place);
    kept[at] = link.x;
    kept[at + 1u] = link.y;
    kept[at + 2u] = ticks - these_ticks;
}
