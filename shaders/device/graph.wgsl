// The links that the evaluator remembers.
//
// A *live* link has the place that it has in the host's list, with the joints after the room for contacts.
// One that keeps its place from step to step is *steady*, and costs one comparison. A link moves to the *kept*
// ones when no end is awake any more, and is let go when one is again.
//
// The other two kinds have a live link's places too, and are all absent between steps. *Fresh* links came
// before the solver. *Former* ones lost their place after it.

struct Link {
    ends: vec2<u32>,
    flags: u32,
}

// Where each kind starts. The live ones are first.
const KEPT: u32 = LINKS;
const FRESH: u32 = 2u * LINKS;
const FORMER: u32 = 3u * LINKS;

// The flags are in the bits that no index needs.
fn link_at(link: u32) -> Link {
    let words = graph.links[link];
    return Link(words & vec2(INDEX_BITS), (words.x >> 27u) | ((words.y >> 27u) << 5u));
}

fn put_link(link: u32, it: Link) {
    graph.links[link] = it.ends | (vec2(it.flags, it.flags >> 5u) << vec2(27u));
}

fn is_present(it: Link) -> bool {
    return has(it.flags, PRESENT);
}

// How many places of contacts and of joints may be in use in this step.
fn live_span() -> vec2<u32> {
    return max(max(control.old_pairs, control.fresh_pairs), select(vec2(0u), control.listed_pairs, is_end()));
}

fn has_fresh_links() -> bool {
    return in_this_step(control.any_new) || control.was_unfinished != 0u;
}

// Whether this step's edits or wakes may concern a kept link.
fn are_kept_touched() -> bool {
    return in_this_step(control.kept_are_edited) || between_solvers(control.kept_are_due);
}

// Numbers those places from zero.
fn place_in(span: vec2<u32>, index: u32) -> u32 {
    return index + bit_if(CONTACTS - span.x, JOINTS > 0u && index >= span.x);
}

// When no place is free, the count of free ones goes below zero, and the kept links grow by as much.
fn kept_count() -> u32 {
    return min(control.kept_end + u32(max(-i32(control.free_kept[0]), 0)), LINKS);
}

// The places of the kept links that this thread has dropped, each of which holds the one before.
var<private> last_freed: u32;
var<private> freed_count: u32;

// Ends a kept link. It stays in its chains until they are pruned, and the walks pass over it. The pass must
// end with `free_places`.
fn drop_kept(link: u32, it: Link) {
    graph.links[link] = vec2(last_freed, 0u);
    last_freed = link - KEPT;
    freed_count++;
    if FRONTIER {
        mark(it.ends.x, MUST_PRUNE);
        mark(it.ends.y, MUST_PRUNE);
    }
}

fn free_places(lane: u32) {
    let first = take_from_free_kept(lane, 0u, freed_count);
    for (var nth = 0u; nth < freed_count; nth++) {
        control.free_places[first + nth] = last_freed;
        last_freed = graph.links[KEPT + last_freed].x;
    }
}
