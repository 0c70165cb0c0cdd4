// A dynamic body has a chain of its live and fresh links, and one of its kept ones. Under `island` only those
// live ones are chained that may have to be looked up.

// An entry of a chain is twice a link, plus the side, plus one. So zero ends a chain.
fn entry_of(link: u32, side: u32) -> u32 {
    return 2u * link + side + 1u;
}

// Where `control.chain_next` has what follows an entry.
fn slot_after(entry: u32) -> u32 {
    return 2u * slot_of((max(entry, 1u) - 1u) / 2u, CHAINED_KINDS) + 1u - entry % 2u;
}

fn entry_after(entry: u32) -> u32 {
    let slot = slot_after(entry);
    return control.chain_next[slot];
}

fn put_before(entry: u32, next: u32) {
    let slot = slot_after(entry);
    control.chain_next[slot] = next;
}

fn chain_end(link: u32, it: Link, side: u32) {
    let body = it.ends[side];
    put_before(entry_of(link, side), atomicExchange(&standing.live_head[body], entry_of(link, side)));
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
        end.entry = entry_after(end.entry);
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

fn first_kept_end(body: u32) -> End {
    return end_from(atomicLoad(&standing.kept_head[body]), 0u);
}

fn next_end(end: End) -> End {
    return end_from(entry_after(end.entry), end.then);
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

// Before the solver it chains the fresh links, and after it the live ones of the bodies that were unchained.
@compute @workgroup_size(64)
fn chain_links(thread: Thread) {
    let span = live_span();
    let first = bit_if(FRESH, !is_end());
    var is_due = losses_matter();
    if FRONTIER {
        is_due = select(at_this_moment(control.any_new), moment() - control.any_rechained <= 2u, is_end());
    }
    for (var own = share(thread, bit_if(span.x + span.y, is_due)); own.x < own.y; own.x += 64u) {
        var it = Link();
        var sides = vec2(false);
        for (; own.x < own.y; own.x += 64u) {
            it = link_at(first + place_in(span, own.x));
            sides = sides_to_chain(it);
            if any(sides) {
                break;
            }
        }
        for (var side = 0u; side < 2u; side++) {
            if own.x < own.y && sides[side] && is_dynamic(it.ends[side]) {
                chain_end(first + place_in(span, own.x), it, side);
            }
        }
    }
}

fn sides_to_chain(it: Link) -> vec2<bool> {
    if !is_present(it) {
        return vec2(false);
    } else if !FRONTIER {
        return vec2(is_minded(it));
    }
    return vec2(!is_end() || is_marked(it.ends.x, UNCHAINED), !is_end() || is_marked(it.ends.y, UNCHAINED));
}
