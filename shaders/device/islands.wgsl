// After the solver: this step's links, and the islands of the awake bodies.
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
    read_step();
    for (var own = share(thread, link_count()); own.x < own.y; own.x += 64u) {
        join_link(own.x);
    }
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        put(MARKS + awake[own.x], 0u);
    }
    if is_first(thread) {
        put(NEW_LINKS, link_count());
        check_counts();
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
}

// What the second end, with this edit, is to the first.
fn join_end(ends: vec2<u32>, statuses: vec2<u32>, edit: u32, is_joint: bool) {
    if !is_awake(statuses.x) {
        if has(edit, CARRIES) {
            ask(ends.x, statuses.x, ASKED_BY_SUPPORT, this_step + 1u);
        }
        return;
    }
    var bits = bit_if(JOINTED, is_joint) | bit_if(ON_GROUND, is_ground(statuses.y));
    if is_awake(statuses.y) {
        raise(STATUSES + ends.y, bits);
    } else if has(edit, CARRIES) {
        bits |= WAITS | RESTARTS;
        stamp(RESTARTS_FOR, this_step + 1u);
    } else if is_sleeper(statuses.y) && is_touchy(statuses.y, is_joint) {
        bits |= WAITS;
        ask(ends.y, statuses.y, ASKED_BY_LINK, this_step + 1u);
    } else if is_sleeper(statuses.y) {
        bits |= ON_GROUND | ON_SLEEPER;
    }
    raise(STATUSES + ends.x, bits);
}

// Gives each awake body its label, and tells its island what supports it.
@compute @workgroup_size(64)
fn label_bodies(thread: Thread) {
    read_step();
    for (var own = share(thread, word(LISTED)); own.x < own.y; own.x += 64u) {
        let body = awake[own.x];
        let label = root_of(PARENTS, body);
        put(LABELS + body, label);
        var status = status_of(body);
        let delay = delay_of(body);
        if has(status, GRACED) && word(GRACES + body) - word(NOW) - these_ticks - 1u >= delay {
            status &= ~GRACED;
            put(STATUSES + body, status);
        }
        // An island that had ground in the last step has it still, or has just begun its grace.
        let had_ground = has(status, GROUNDED) && delay > these_ticks;
        raise(MARKS + label, (status & (ON_GROUND | ON_SLEEPER | GRACED)) | bit_if(GRACED, had_ground));
    }
}
