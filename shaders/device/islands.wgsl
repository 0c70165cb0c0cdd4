// Islands and their support. The twin of `reference/islands.rs` and `sleep/support.rs`.
//
// Every dynamic body has its island's label, which is the index of one member. An island is *outdated* when
// it may have split or joined another, and is then found afresh by a union-find. The rest cost nothing.

// When an outdated island is found afresh: at this moment, or at the next.
const NOW: bool = true;
const NEXT: bool = false;

fn outdate_island(body: u32, is_now: bool) {
    let label = standing.label[body];
    let bits = atomicLoad(&standing.island[label]);
    if !has(bits, IS_OUTDATED) {
        atomicOr(&standing.island[label], IS_OUTDATED);
    }
    stamp(select(ANY_OUTDATED_NEXT, ANY_OUTDATED, is_now));
    stamp(bit_if(select(SLEEPERS_OUTDATED_NEXT, SLEEPERS_OUTDATED, is_now), has(bits, HAS_SLEEPERS)));
}

fn sweep_rebuilt(thread: Thread) -> Sweep {
    return sweep_for(RELABELLED, thread, at_this_moment(control.any_rebuilt), false);
}

// There are two forests: the islands, and after them under `frontier` the sleepers that welds join.
fn welds() -> u32 {
    return sizes.bodies;
}

fn parent_of(forest: u32, body: u32) -> u32 {
    return atomicLoad(&standing.parent[forest + body]);
}

fn root_of(forest: u32, body: u32) -> u32 {
    var at = NONE;
    var parent = body;
    for (var hops = 0u; parent != at && hops < MOST_HOPS; hops++) {
        at = parent;
        parent = parent_of(forest, at);
    }
    fault(bit_if(EXHAUSTED, parent != at));
    return at;
}

// It ends with both in one tree, or with a fault. A root hooks under a body of lower scrambled index, so every
// tree is shallow, whatever the graph's numbering.
fn unite(forest: u32, ends: vec2<u32>) {
    let parents = vec2(parent_of(forest, ends.x), parent_of(forest, ends.y));
    var pair = parents;
    for (var hops = 0u; pair.x != pair.y && hops < MOST_HOPS; hops++) {
        pair = select(pair, pair.yx, scramble(pair.x) < scramble(pair.y));
        let parent = parent_of(forest, pair.x);
        if parent != pair.x {
            pair.x = parent;
        } else if atomicCompareExchangeWeak(&standing.parent[forest + pair.x], pair.x, pair.y).exchanged {
            pair.x = pair.y;
        }
    }
    fault(bit_if(EXHAUSTED, pair.x != pair.y));
    // Both go straight to where they met. An end that is not there is no root.
    if pair.x == pair.y && pair.x != parents.x {
        atomicStore(&standing.parent[forest + ends.x], pair.x);
    }
    if pair.x == pair.y && pair.x != parents.y {
        atomicStore(&standing.parent[forest + ends.y], pair.x);
    }
}

@compute @workgroup_size(64)
fn clear_islands(thread: Thread) {
    let is_due = at_this_moment(control.any_outdated) || at_last_moment(control.any_outdated_next);
    // Sleepers may be in any row.
    let is_whole = at_this_moment(control.sleepers_outdated) || at_last_moment(control.sleepers_outdated_next);
    var last_row = NONE;
    for (var it = sweep_for(OUTDATED, thread, is_due, is_whole); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        standing.marks[body] = (standing.marks[body] & ~ANCHORS_WELDS) | REBUILT;
        standing.parent[body] = body;
        if FRONTIER {
            standing.members[body] = 0u;
            standing.sleepers[body] = 0u;
            standing.newcomers[body] = 0u;
        }
        if HAS_JOINT_LOADS {
            standing.parent[welds() + body] = body;
        }
        if body / 64u != last_row {
            last_row = body / 64u;
            atomicOr(&control.rebuilt_rows[body / BLOCK], row_bit(body) << (16u * params.is_end));
        }
        stamp(ANY_REBUILT | bit_if(SLEEPERS_REBUILT, is_sleeper(body)));
    }
}

fn kept_links_matter() -> bool {
    return at_this_moment(control.sleepers_rebuilt) || (at_last_moment(control.any_woke) && !is_end());
}

// The links are the live ones, the fresh ones if there are any, and under `island` the kept ones.
@compute @workgroup_size(64)
fn join_islands(thread: Thread) {
    let span = live_span();
    let lives = span.x + span.y;
    let unkept = lives + bit_if(lives, !is_end() && at_this_moment(control.any_new));
    let with_kept = !FRONTIER && kept_links_matter();
    let count = bit_if(unkept + bit_if(kept_count(), with_kept), at_this_moment(control.any_rebuilt));
    for (var own = share(thread, count); own.x < own.y; own.x += 64u) {
        var it = Link();
        for (; own.x < own.y; own.x += 64u) {
            let place = place_in(span, own.x - bit_if(lives, own.x >= lives)) + bit_if(FRESH, own.x >= lives);
            it = link_at(select(KEPT + own.x - unkept, place, own.x < unkept));
            it.ends = select(it.ends.yx, it.ends, is_dynamic(it.ends.x));
            if is_present(it) && is_marked(it.ends.x, REBUILT) {
                break;
            }
        }
        // Under `island`, the kept links that the host has listed again have yet to be let go.
        if own.x < own.y && !(!FRONTIER && is_end() && own.x >= unkept && is_relisted(it)) {
            join(it);
        }
    }
    // Every member has read the bits of its old island by now.
    for (var it = sweep_rebuilt(thread); it.body < it.end; it = sweep_on(it)) {
        standing.island[it.body] = 0u;
    }
}

// Under `frontier` a large island may be outdated in every step. Its members' chains spare a search of all kept links.
@compute @workgroup_size(64)
fn join_sleepers(thread: Thread) {
    let is_due = at_this_moment(control.any_rebuilt) && kept_links_matter();
    for (var it = sweep_for(RELABELLED, thread, is_due, false); it.body < it.end; it = sweep_on(it)) {
        let own_count = standing.kept_count[it.body];
        var joined = NONE;
        for (var end = first_kept_end(it.body); end.entry != 0u; end = next_end(end)) {
            while end.entry != 0u && !has(end.flags, JOINT) && (end.other == joined || is_left_to(end.other, it.body, own_count)) {
                end = next_end(end);
            }
            if end.entry == 0u {
                break;
            }
            join(Link(vec2(it.body, end.other), end.flags));
            joined = end.other;
        }
    }
}

// One end of a contact is enough. It is that with fewer links, so a body that has very many only walks past them.
fn is_left_to(other: u32, body: u32, own_count: u32) -> bool {
    let count = standing.kept_count[other];
    return count != 0u && (count < own_count || (count == own_count && other < body));
}

// The first end is dynamic.
fn join(it: Link) {
    if is_dynamic(it.ends.y) {
        unite(0u, it.ends);
    } else {
        atomicOr(&standing.marks[it.ends.x], ON_GROUND);
    }
    if HAS_JOINT_LOADS && has(it.flags, WELD) && is_sleeper(it.ends.x) {
        if is_sleeper(it.ends.y) {
            unite(welds(), it.ends);
        } else if standing.state[it.ends.y] == STATIC {
            atomicOr(&standing.marks[it.ends.x], WELDED_TO_STATIC);
        }
    }
}

@compute @workgroup_size(64)
fn label_islands(thread: Thread) {
    // This thread has told that island so much already.
    var told = vec2(NONE, 0u);
    for (var it = sweep_rebuilt(thread); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let label = root_of(0u, body);
        standing.label[body] = label;
        let bits = bit_if(HAS_GROUND, is_marked(body, ON_GROUND)) | bit_if(HAS_SLEEPERS, is_sleeper(body));
        told = vec2(label, bit_if(told.y, told.x == label));
        if has(bits, ~told.y) {
            atomicOr(&standing.island[label], bits);
            told.y |= bits;
        }
        if FRONTIER {
            add_to_members(label, 1u);
            add_to_sleepers(label, u32(has(bits, HAS_SLEEPERS)));
            add_to_newcomers(label, u32(has_trait(body, IS_NEWCOMER)));
        }
        if HAS_JOINT_LOADS {
            let weld = root_of(welds(), body);
            standing.weld[body] = weld;
            if is_marked(body, WELDED_TO_STATIC) {
                atomicOr(&standing.marks[weld], ANCHORS_WELDS);
            }
        }
    }
}

@compute @workgroup_size(64)
fn support_islands(thread: Thread) {
    for (var it = sweep_rebuilt(thread); it.body < it.end; it = sweep_on(it)) {
        var marks = 0u;
        var has_lifted = false;
        var minds = false;
        for (; it.body < it.end; it = sweep_on(it)) {
            let is_grounded = island_is(it.body, HAS_GROUND);
            let traits = standing.traits[it.body];
            has_lifted = has(traits, GROUNDED) && !is_grounded;
            standing.traits[it.body] = (traits & ~GROUNDED) | bit_if(GROUNDED, is_grounded);
            marks = atomicAnd(&standing.marks[it.body], ~(REBUILT | LOST_A_LINK | ON_GROUND | WELDED_TO_STATIC));
            // Under `island` the lost links are looked for later, and only if one could matter.
            minds = !FRONTIER && is_end() && (has_lifted || (is_awake(it.body) && is_nearly_ready(it.body)));
            if has_lifted || minds || has(marks, GRACED) {
                break;
            }
        }
        if it.body >= it.end {
            break;
        }
        let gets_grace = has_lifted && has(marks, LOST_A_LINK);
        if gets_grace {
            standing.grace_end[it.body] = control.now[0] + delay_of(it.body);
        }
        if gets_grace || has(marks, GRACED) {
            follow_grace(it.body);
        }
        if minds {
            mark(it.body, MINDS_LOSSES | bit_if(HAS_LIFTED, has_lifted));
            stamp(ANY_MINDS_LOSSES);
        }
    }
}

// An island with a grace is outdated at every moment, until that ends.
fn follow_grace(body: u32) {
    let until = select(step_start(), step_end(), is_end()).x;
    if i32(standing.grace_end[body] - until) > 0 {
        mark(body, GRACED);
        tell_island(body, HAS_GRACE);
        outdate_island(body, NEXT);
    } else {
        unmark(body, GRACED);
    }
}
