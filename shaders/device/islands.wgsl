// After the solver: this step's links, those that were lost, and the islands of the awake bodies.
// The twin of `reference/islands.rs`.

// A forest holds each body's parent xor its own index, so zero means a root.
fn parent_of(forest: u32, body: u32) -> u32 {
    return word(forest + body) ^ body;
}

// A root hooks under one of lower rank. Ranks are scrambled indices, so every tree is shallow, whatever
// the graph's numbering. The index BODIES has the lowest.
fn rank(body: u32) -> u32 {
    return scramble(body ^ BODIES);
}

// One hop towards the root, which halves the path.
fn hop(forest: u32, body: u32, parent: u32) -> u32 {
    let above = parent_of(forest, parent);
    if above != parent {
        put(forest + body, above ^ body);
    }
    return above;
}

fn root_of(forest: u32, body: u32) -> u32 {
    var at = body;
    var parent = parent_of(forest, at);
    for (var hops = 0u; parent != at && hops < MOST_HOPS; hops++) {
        at = hop(forest, at, parent);
        parent = parent_of(forest, at);
    }
    if parent != at {
        fault(EXHAUSTED);
    }
    return at;
}

// It ends with both in one tree, or with a fault.
fn unite(forest: u32, ends: vec2<u32>) {
    var pair = ends;
    for (var hops = 0u; pair.x != pair.y && hops < MOST_HOPS; hops++) {
        pair = select(pair, pair.yx, rank(pair.x) < rank(pair.y));
        let parent = parent_of(forest, pair.x);
        if parent != pair.x {
            pair.x = hop(forest, pair.x, parent);
        } else if atomicCompareExchangeWeak(&words[forest + pair.x], 0u, pair.x ^ pair.y).exchanged {
            pair.x = pair.y;
        }
    }
    if pair.x != pair.y {
        fault(EXHAUSTED);
    }
}

@compute @workgroup_size(64)
fn join_links(thread: Thread) {
    for (var own = share(thread, link_count()); own.x < own.y; own.x += 64u) {
        join_link(own.x);
    }
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        put(MARKS + awake[own.x], 0u);
    }
    if is_first(thread) {
        put(NEW_LINKS, link_count());
        fault(bit_if(TOO_MANY_LINKS, read_contact_count(0u).x > CONTACTS || read_joint_count(0u).x > JOINTS));
    }
}

fn join_link(index: u32) {
    var link = listed(index);
    var statuses = vec2(ABSENT);
    if link.x != NONE {
        statuses = statuses_of(link);
    }
    let ends = ends_of(link);
    var counts = true;
    if is_awake(statuses.x) && is_awake(statuses.y) && !has(link.x, JOINT) {
    } else if any((statuses & vec2(STATE)) == vec2(ABSENT)) {
        fault(BAD_INDEX);
        counts = false;
    } else {
        let edits = vec2(edit_of(ends.x), edit_of(ends.y));
        let is_found = is_awake(statuses.x) || is_awake(statuses.y) || has(edits.x | edits.y, IS_LISTED);
        counts = is_found && (is_dynamic(statuses.x) || is_dynamic(statuses.y));
        let side = u32(is_ground(statuses.x) || (!is_awake(statuses.x) && is_awake(statuses.y)));
        join_end(vec2(ends[side], ends[1u - side]), vec2(statuses[side], statuses[1u - side]), edits[1u - side], has(link.x, JOINT));
    }
    if is_awake(statuses.x) && is_awake(statuses.y) {
        unite(PARENTS, ends);
    }
    put_live(index, select(vec2(NONE, HEADS), link, counts));
    if counts {
        chain(index, link);
    }
}

// What the second end, with this edit, is to the first.
fn join_end(ends: vec2<u32>, statuses: vec2<u32>, edit: u32, is_joint: bool) {
    if !is_awake(statuses.x) {
        if has(edit, CARRIES) {
            ask(ends.x, statuses.x, ASKED_BY_SUPPORT, word(STEP) + 1u);
        }
        return;
    }
    var bits = bit_if(JOINTED, is_joint) | bit_if(ON_GROUND, is_ground(statuses.y));
    if is_awake(statuses.y) {
        raise(STATUSES + ends.y, bits);
    } else if has(edit, CARRIES) {
        bits |= WAITS | RESTARTS;
        stamp(RESTARTS_FOR, word(STEP) + 1u);
    } else if is_sleeper(statuses.y) && is_touchy(statuses.y, is_joint) {
        bits |= WAITS;
        ask(ends.y, statuses.y, ASKED_BY_LINK, word(STEP) + 1u);
    } else if is_sleeper(statuses.y) {
        bits |= ON_GROUND | ON_SLEEPER;
    }
    raise(STATUSES + ends.x, bits);
}

// Lets go of the old links that the host has had to list again, and notes those that it has not.
@compute @workgroup_size(64)
fn lose_links(thread: Thread) {
    for (var own = share(thread, old_count(is_now(KEPT_ARE_DUE))); own.x < own.y; own.x += 64u) {
        let link = old_link(own.x);
        if link.x != NONE {
            lose_link(own.x, link);
        }
    }
    for (var own = share(thread, word(OLD_WAITS)); own.x < own.y; own.x += 64u) {
        let at = WAITS_AT + 3u * ((1u - word(SIDE)) * WAIT_ROOM + own.x);
        var link = vec2(kept[at], kept[at + 1u]);
        if link.y != NONE && has(edit_of(link.y), REPLACED) {
            link.y = NONE;
        }
        let body = link.x & ~JOINT;
        let is_back = link.y != NONE && is_chained(word(SIDE), link);
        if is_awake(status_of(body)) && !has(edit_of(body), REPLACED) && !is_back {
            wait_on(link, kept[at + 2u]);
        }
    }
}

fn lose_link(index: u32, link: vec2<u32>) {
    let ends = ends_of(link);
    var edits = 0u;
    if is_now(ANY_EDIT) {
        edits = edit_of(ends.x) | edit_of(ends.y);
    }
    let statuses = statuses_of(link);
    if index >= word(OLD_LINKS) {
        let is_absent = any((statuses & vec2(STATE)) == vec2(ABSENT));
        if !(is_awake(statuses.x) || is_awake(statuses.y) || is_absent || has(edits, REPLACED | IS_LISTED)) {
            return;
        }
        kept[2u * (index - word(OLD_LINKS))] = NONE;
        kept[FREE_PLACES + atomicAdd(&words[FREE_KEPT], 1u)] = index - word(OLD_LINKS);
    }
    let is_lost = has(edits, REPLACED) || !is_chained(word(SIDE), link);
    let has_work = is_lost || (FRONTIER && (is_sleeper(statuses.x) || is_sleeper(statuses.y)));
    for (var side = 0u; side < 2u && has_work; side++) {
        let body = ends[side];
        let status = statuses[side];
        if FRONTIER && is_sleeper(status) {
            let load = old_load(index, side);
            add_load(body, Six(-load.linear, -load.angular), -length_of(load.linear));
        } else if is_lost && is_awake(status) && !has(edit_of(body), REPLACED) {
            raise(STATUSES + body, LOOSENED);
            // A timer that starts now is wait enough.
            if !has(status, UNTIMED) {
                wait_on(vec2(body | (link.x & JOINT), ends[1u - side]), classes[limits_of(body)].waits[u32(has(status, CREEPS))]);
            }
        }
    }
}

// The first end must be simulated without this link for so long.
fn wait_on(link: vec2<u32>, ticks: u32) {
    if ticks <= word(TICKS) {
        return;
    }
    raise(STATUSES + (link.x & ~JOINT), WAITS);
    let place = atomicAdd(&words[NEW_WAITS], 1u);
    if place >= WAIT_ROOM {
        fault(TOO_MANY_LINKS);
        return;
    }
    let at = WAITS_AT + 3u * (word(SIDE) * WAIT_ROOM + place);
    kept[at] = link.x;
    kept[at + 1u] = link.y;
    kept[at + 2u] = ticks - word(TICKS);
}

// Gives each awake body its label, and tells its island what supports it.
@compute @workgroup_size(64)
fn label_bodies(thread: Thread) {
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        let body = awake[own.x];
        let status = status_of(body);
        let label = root_of(PARENTS, body);
        put(LABELS + body, label);
        var is_graced = false;
        if has(status, GRACED | LOOSENED) {
            let delay = delay_of(body);
            is_graced = has(status, GRACED) && word(GRACES + body) - word(NOW) - word(TICKS) - 1u < delay;
            put(STATUSES + body, status & ~bit_if(GRACED, !is_graced));
            is_graced = is_graced || (has(status, LOOSENED) && has(status, GROUNDED) && delay > word(TICKS));
        }
        raise(MARKS + label, (status & (ON_GROUND | ON_SLEEPER)) | bit_if(GRACED, is_graced));
    }
}
