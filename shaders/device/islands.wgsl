// Islands and their support. The twin of `reference/islands.rs` and `sleep/support.rs`.
//
// Every dynamic body has its island's label, which is the index of one member. An island is *outdated* when
// it may have split or joined another, and is then found afresh by a union-find. The rest cost nothing.

fn outdate_island(body: u32, when: u32) {
    tell_island(body, IS_OUTDATED);
    stamp(ANY_OUTDATED + when % 2u, when);
    if island_is(body, HAS_SLEEPERS) {
        stamp(SLEEPERS_OUTDATED + when % 2u, when);
    }
}

fn has_outdated() -> bool {
    return at_this_moment(ANY_OUTDATED + params.is_end) || (!FRONTIER && is_end());
}

// Sleepers may be in any block.
fn has_outdated_sleepers() -> bool {
    return at_this_moment(SLEEPERS_OUTDATED + params.is_end);
}

fn sweep_islands(wanted: u32, thread: Thread) -> Sweep {
    return sweep_for(wanted, thread, has_outdated(), has_outdated_sleepers());
}

// There are two forests: the islands, and under `frontier` the sleepers that welds join.
const WELDS: u32 = BODIES;

fn parent_of(forest: u32, body: u32) -> u32 {
    return atomicLoad(&standing.parent[forest + body]);
}

// One hop towards the root, which halves the path.
fn hop(forest: u32, body: u32, parent: u32) -> u32 {
    let above = parent_of(forest, parent);
    if above != parent {
        atomicStore(&standing.parent[forest + body], above);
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

// It ends with both in one tree, or with a fault. A root hooks under one of lower scrambled index, so every
// tree is shallow, whatever the graph's numbering.
fn unite(forest: u32, ends: vec2<u32>) {
    var pair = ends;
    for (var hops = 0u; pair.x != pair.y && hops < MOST_HOPS; hops++) {
        pair = select(pair, pair.yx, scramble(pair.x) < scramble(pair.y));
        let parent = parent_of(forest, pair.x);
        if parent != pair.x {
            pair.x = hop(forest, pair.x, parent);
        } else if atomicCompareExchangeWeak(&standing.parent[forest + pair.x], pair.x, pair.y).exchanged {
            pair.x = pair.y;
        }
    }
    if pair.x != pair.y {
        fault(EXHAUSTED);
    }
}

@compute @workgroup_size(64)
fn clear_islands(thread: Thread) {
    for (var it = sweep_islands(OUTDATED, thread); it.body < it.end; it = sweep_on(it)) {
        atomicOr(&standing.marks[it.body], REBUILT);
        atomicStore(&standing.parent[it.body], it.body);
        // The other members may have yet to read that bit.
        atomicAnd(&standing.island[it.body], IS_OUTDATED);
        if FRONTIER {
            atomicStore(&standing.members[it.body], 0u);
            atomicStore(&standing.sleepers[it.body], 0u);
            atomicStore(&standing.parent[WELDS + it.body], it.body);
            unmark(it.body, ANCHORS_WELDS);
        }
    }
}

// Before the solver the links are the old, the fresh and the kept ones; after it, the live and the kept.
@compute @workgroup_size(64)
fn join_islands(thread: Thread) {
    let with_kept = has_outdated_sleepers() || (in_this_step(KEPT_ARE_DUE) && !is_end());
    let lives = select(control.old_links, control.new_links, is_end());
    let unkept = lives + control.fresh_links;
    let count = bit_if(unkept + bit_if(kept_count(), with_kept), has_outdated());
    for (var own = share(thread, count); own.x < own.y; own.x += 64u) {
        var it = Link();
        for (; own.x < own.y; own.x += 64u) {
            let later = select(KEPT + own.x - unkept, fresh() + own.x - lives, own.x < unkept);
            it = link_at(select(later, select(old_live(), new_live(), is_end()) + own.x, own.x < lives));
            it.ends = select(it.ends.yx, it.ends, is_dynamic(it.ends.x));
            // Under `island`, the kept links that the host has listed again have yet to be let go.
            let is_stale = is_end() && own.x >= unkept && (is_listed(it.ends.x) || is_listed(it.ends.y));
            if is_present(it) && is_marked(it.ends.x, REBUILT) && (FRONTIER || !is_stale) {
                break;
            }
        }
        if own.x < own.y {
            join(it);
        }
    }
}

// The first end is dynamic.
fn join(it: Link) {
    if is_dynamic(it.ends.y) {
        unite(0u, it.ends);
    } else {
        mark(it.ends.x, ON_GROUND);
    }
    if FRONTIER && HAS_JOINT_LOADS && has(it.flags, WELD) && is_sleeper(it.ends.x) {
        if is_sleeper(it.ends.y) {
            unite(WELDS, it.ends);
        } else if standing.state[it.ends.y] == STATIC {
            mark(it.ends.x, WELDED_TO_STATIC);
        }
    }
}

@compute @workgroup_size(64)
fn label_islands(thread: Thread) {
    for (var it = sweep_islands(RELABELLED, thread); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let label = root_of(0u, body);
        standing.label[body] = label;
        if has(atomicLoad(&standing.island[body]), IS_OUTDATED) {
            atomicAnd(&standing.island[body], ~IS_OUTDATED);
        }
        tell_island(body, bit_if(HAS_GROUND, unmark(body, ON_GROUND)) | bit_if(HAS_SLEEPERS, is_sleeper(body)));
        if FRONTIER {
            atomicAdd(&standing.members[label], 1u);
            atomicAdd(&standing.sleepers[label], u32(is_sleeper(body)));
            standing.weld[body] = body;
            if HAS_JOINT_LOADS {
                standing.weld[body] = root_of(WELDS, body);
                if unmark(body, WELDED_TO_STATIC) {
                    mark(standing.weld[body], ANCHORS_WELDS);
                }
            }
        }
    }
}

@compute @workgroup_size(64)
fn support_islands(thread: Thread) {
    for (var it = sweep_islands(RELABELLED, thread); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let is_grounded = island_is(body, HAS_GROUND);
        let has_lifted = has_trait(body, GROUNDED) && !is_grounded;
        set_trait(body, GROUNDED, is_grounded);
        let marks = atomicAnd(&standing.marks[body], ~(REBUILT | LOST_A_LINK));
        if has_lifted && has(marks, LOST_A_LINK) {
            standing.grace_end[body] = control.now[0] + delay_of(body);
        }
        if has(marks, GRACED) || (has_lifted && has(marks, LOST_A_LINK)) {
            follow_grace(body);
        }
        // Under `island` the lost links are looked for later, and only if one could matter.
        if !FRONTIER && is_end() && (has_lifted || (is_awake(body) && is_nearly_ready(body))) {
            mark(body, MINDS_LOSSES | bit_if(HAS_LIFTED, has_lifted));
            stamp(ANY_MINDS_LOSSES, control.step);
        }
    }
}

// An island with a grace is outdated at every moment, until that ends.
fn follow_grace(body: u32) {
    let until = select(step_start(), step_end(), is_end()).x;
    if i32(standing.grace_end[body] - until) > 0 {
        mark(body, GRACED);
        tell_island(body, HAS_GRACE);
        outdate_island(body, moment() + 1u);
    } else {
        unmark(body, GRACED);
    }
}
