// The links that the evaluator remembers.
//
// A *live* link has the place that it has in the host's list, with the joints after the room for contacts.
// One that keeps its place from step to step is *steady*, and costs one comparison. A link moves to the *kept*
// ones when no end is awake any more, and is let go when one is again.
//
// The other two kinds have a live link's places too, and are all absent between steps. *Fresh* links came
// before the solver. *Former* ones lost their place after it.
//
// A dynamic body has a chain of its live and fresh links, and one of its kept ones. Under `island` only those
// live ones are chained that may have to be looked up.

struct Link {
    ends: vec2<u32>,
    flags: u32,
}

// Where each kind starts. The live ones are first.
const KEPT: u32 = LINKS;
const FRESH: u32 = 2u * LINKS;
const FORMER: u32 = select(FRESH, 3u * LINKS, FRONTIER);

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

// Numbers those places from zero.
fn place_in(span: vec2<u32>, index: u32) -> u32 {
    return index + bit_if(CONTACTS - span.x, JOINTS > 0u && index >= span.x);
}

// When no place is free, the count of free ones goes below zero, and the kept links grow by as much.
fn kept_count() -> u32 {
    return min(control.kept_end + u32(max(-i32(control.free_kept), 0)), LINKS);
}

// An entry of a chain is twice a link, plus the side, plus one.
fn next_of(entry: u32) -> u32 {
    return entry - 1u;
}

fn chain_end(link: u32, it: Link, side: u32) {
    let body = it.ends[side];
    let entry = 2u * link + side + 1u;
    graph.next[next_of(entry)] = atomicExchange(&standing.live_head[body], entry);
    atomicAdd(&standing.live_count[body], 1u);
    if FRONTIER {
        mark(body, bit_if(HAS_LIVE_JOINT, has(it.flags, JOINT)) | bit_if(RECHECK, is_sleeper(body)));
        stamp(bit_if(ANY_RECHECK, is_sleeper(body)));
    } else {
        stir(body);
    }
}

// Has the chains of a link's ends made again after the solver.
fn rechain(it: Link) {
    if FRONTIER && is_present(it) {
        for (var side = 0u; side < 2u; side++) {
            if is_dynamic(it.ends[side]) {
                mark(it.ends[side], MUST_RECHAIN);
            }
        }
        stamp(ANY_RECHAINED);
    }
}

// A link as one of its bodies sees it, on a walk along that body's chains.
struct End {
    entry: u32,
    // The chain to go on with.
    then: u32,
    link: u32,
    flags: u32,
    other: u32,
    is_second: bool,
}

fn end_from(first: u32, second: u32) -> End {
    var end = End(first, second, 0u, 0u, 0u, false);
    loop {
        if end.entry == 0u {
            end.entry = end.then;
            end.then = 0u;
        }
        end.link = (max(end.entry, 1u) - 1u) / 2u;
        let it = link_at(end.link);
        end.is_second = end.entry % 2u == 0u;
        end.flags = it.flags;
        end.other = select(it.ends.y, it.ends.x, end.is_second);
        if end.entry == 0u || is_present(it) {
            break;
        }
        end.entry = graph.next[next_of(end.entry)];
    }
    return end;
}

fn first_end(body: u32) -> End {
    var kept = 0u;
    if FRONTIER {
        kept = atomicLoad(&standing.kept_head[body]);
    }
    return end_from(atomicLoad(&standing.live_head[body]), kept);
}

fn next_end(end: End) -> End {
    return end_from(graph.next[next_of(end.entry)], end.then);
}

fn link_count(body: u32) -> u32 {
    var count = atomicLoad(&standing.live_count[body]);
    if FRONTIER {
        count += atomicLoad(&standing.kept_count[body]);
    }
    return count;
}

fn has_joint(body: u32) -> bool {
    return is_marked(body, HAS_LIVE_JOINT | HAS_KEPT_JOINT);
}

// Whether the chains have a link of this kind between these bodies. It walks those of the end with fewer.
fn is_chained(it: Link, with_kept: bool) -> bool {
    let is_second = !is_dynamic(it.ends.x) || (is_dynamic(it.ends.y) && link_count(it.ends.y) < link_count(it.ends.x));
    let ends = select(it.ends, it.ends.yx, is_second);
    var kept = 0u;
    if FRONTIER && with_kept {
        kept = atomicLoad(&standing.kept_head[ends.x]);
    }
    var end = end_from(atomicLoad(&standing.live_head[ends.x]), kept);
    while end.entry != 0u && (end.other != ends.y || has(end.flags ^ it.flags, JOINT)) {
        end = next_end(end);
    }
    return end.entry != 0u;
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
    let part = part_of_group(freed_count);
    if lane == 0u && part.total != 0u {
        group_start = atomicAdd(&control.free_kept, part.total);
    }
    let first = workgroupUniformLoad(&group_start) + part.start;
    for (var nth = 0u; nth < freed_count; nth++) {
        control.free_places[first + nth] = last_freed;
        last_freed = graph.links[KEPT + last_freed].x;
    }
}
