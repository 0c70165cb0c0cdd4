// The links that the evaluator remembers.
//
// *Live* links are a copy of the host's list, in its order: the last step's, and this one's. A link moves
// to the *kept* ones when no end is awake any more, and is let go when one is again. *Fresh* links are
// those that came before the solver. A dynamic body has a chain of its live and fresh links, and one of
// its kept ones. Under `island` only live ones are chained, in the steps that must look a pair up.

struct Link {
    ends: vec2<u32>,
    flags: u32,
}

const KEPT: u32 = 2u * LINKS;

fn old_live() -> u32 {
    return (1u - control.side) * LINKS;
}

fn new_live() -> u32 {
    return control.side * LINKS;
}

fn fresh() -> u32 {
    return select(new_live(), 3u * LINKS, FRONTIER);
}

// The flags are in the bits that no index needs.
fn link_at(link: u32) -> Link {
    let words = vec2(graph.first[link], graph.second[link]);
    return Link(words & vec2(INDEX_BITS), (words.x >> 27u) | ((words.y >> 27u) << 5u));
}

fn put_link(link: u32, it: Link) {
    graph.first[link] = it.ends.x | (it.flags << 27u);
    graph.second[link] = it.ends.y | ((it.flags >> 5u) << 27u);
}

fn is_present(it: Link) -> bool {
    return has(it.flags, PRESENT);
}

fn kept_count() -> u32 {
    return min(atomicLoad(&control.kept_end), LINKS);
}

// The old links are the last step's live ones, and then the kept ones if those are due.
fn old_count() -> u32 {
    return control.old_links + bit_if(kept_count(), in_this_step(KEPT_ARE_DUE));
}

fn old_link(index: u32) -> u32 {
    return select(KEPT + index - control.old_links, old_live() + index, index < control.old_links);
}

// An entry of a chain is twice a link, plus the side, plus one. Both steps' live links share their places.
fn next_of(entry: u32) -> u32 {
    return entry - 1u - bit_if(2u * LINKS, entry > 2u * LINKS);
}

fn chain(link: u32, it: Link) {
    let is_kept = link - KEPT < LINKS;
    for (var side = 0u; side < 2u; side++) {
        let body = it.ends[side];
        let entry = 2u * link + side + 1u;
        if is_dynamic(body) {
            stir(body);
            if FRONTIER && is_kept {
                graph.next[next_of(entry)] = atomicExchange(&standing.kept_head[body], entry);
                atomicAdd(&standing.kept_count[body], 1u);
            } else {
                graph.next[next_of(entry)] = atomicExchange(&standing.live_head[body], entry);
                atomicAdd(&standing.live_count[body], 1u);
            }
            if FRONTIER {
                let joint = bit_if(select(HAS_LIVE_JOINT, HAS_KEPT_JOINT, is_kept), has(it.flags, JOINT));
                mark(body, joint | bit_if(RECHECK, is_sleeper(body)));
            }
        }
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

// Ends a link. It stays in its chains until they are pruned or cleared, and the walks pass over it.
fn drop_link(link: u32, it: Link) {
    put_link(link, Link(it.ends, 0u));
    if link - KEPT < LINKS {
        control.free_places[atomicAdd(&control.free_kept, 1u)] = link - KEPT;
        if FRONTIER {
            mark(it.ends.x, MUST_PRUNE);
            mark(it.ends.y, MUST_PRUNE);
        }
    }
}
