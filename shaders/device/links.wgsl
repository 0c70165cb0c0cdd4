// The links that the evaluator remembers.
//
// *Live* links are a copy of the host's last list, in its order, and chained by a hash of their pair
// in the steps that must look one up.
// A link moves to the *kept* ones when no end is awake any more, and is let go when one is again.
// A link is its two bodies, with JOINT in the first. An empty place holds NONE.

fn contact_count() -> u32 {
    return min(read_contact_count(0u).x, CONTACTS);
}

fn link_count() -> u32 {
    return contact_count() + min(read_joint_count(0u).x, JOINTS);
}

fn check_counts() {
    fault(bit_if(TOO_MANY_LINKS, read_contact_count(0u).x > CONTACTS || read_joint_count(0u).x > JOINTS));
}

// The host's contacts, then its joints. One that does not name two bodies is NONE.
fn listed(index: u32) -> vec2<u32> {
    let contacts = contact_count();
    if JOINTS > 0u && index >= contacts {
        return checked(read_joint(index - contacts).xy) | vec2(JOINT, 0u);
    }
    return checked(read_contact(index).xy);
}

fn checked(ends: vec2<u32>) -> vec2<u32> {
    return select(vec2(NONE), ends, max(ends.x, ends.y) < BODIES && ends.x != ends.y);
}

fn ends_of(link: vec2<u32>) -> vec2<u32> {
    return vec2(link.x & ~JOINT, link.y);
}

fn statuses_of(link: vec2<u32>) -> vec2<u32> {
    return vec2(status_of(link.x & ~JOINT), status_of(link.y));
}

// The same for both orders of the ends.
fn key_of(link: vec2<u32>) -> vec2<u32> {
    let ends = ends_of(link);
    return vec2(min(ends.x, ends.y) | (link.x & JOINT), max(ends.x, ends.y));
}

// Pairs of near indices get near buckets, which keeps a regular list's reads together.
fn bucket_of(link: vec2<u32>) -> u32 {
    let key = key_of(ends_of(link));
    return HEADS + (key.x + (scramble(key.y - key.x) >> 1u)) % LINKS;
}

fn live_at(side: u32, index: u32) -> u32 {
    return PAIRS + 2u * (side * LINKS + index);
}

fn live_link(side: u32, index: u32) -> vec2<u32> {
    let at = live_at(side, index);
    return vec2(atomicLoad(&live[at]), atomicLoad(&live[at + 1u]));
}

fn put_live(index: u32, link: vec2<u32>) {
    let at = live_at(this_side, index);
    atomicStore(&live[at], link.x);
    atomicStore(&live[at + 1u], link.y);
}

fn chain(index: u32, link: vec2<u32>) {
    if link.x != NONE {
        atomicStore(&live[NEXTS + index], atomicExchange(&live[bucket_of(link)], index + 1u));
    }
}

// Whether the chained side has this pair.
fn is_chained(side: u32, link: vec2<u32>) -> bool {
    let key = key_of(link);
    var at = atomicLoad(&live[bucket_of(link)]);
    var hops = 0u;
    for (; at != 0u && hops < MOST_HOPS && any(key_of(live_link(side, at - 1u)) != key); hops++) {
        at = atomicLoad(&live[NEXTS + at - 1u]);
    }
    if hops == MOST_HOPS {
        fault(EXHAUSTED);
    }
    return at != 0u;
}

// The old links are the last step's live ones, then, if asked for, the kept ones.
fn old_count(with_kept: bool) -> u32 {
    return old_lives + bit_if(word(KEPT_END), with_kept);
}

fn old_link(index: u32) -> vec2<u32> {
    if index < old_lives {
        return live_link(1u - this_side, index);
    }
    return vec2(kept[2u * (index - old_lives)], kept[2u * (index - old_lives) + 1u]);
}

// Keeps the links that have no awake end any more, and ends the step.
@compute @workgroup_size(64)
fn keep_links(thread: Thread) {
    read_step();
    // The next step's impacts are the contacts that are not chained.
    let chains = FRONTIER && has_sleepers() && !losses_matter();
    for (var own = share(thread, bit_if(word(NEW_LINKS), chains || is_now(ANY_SLEPT) || is_now(ANY_EDIT))); own.x < own.y; own.x += 64u) {
        let link = live_link(this_side, own.x);
        if link.x != NONE && !is_awake(statuses_of(link).x) && !is_awake(statuses_of(link).y) {
            keep_link(own.x, link);
        } else if chains {
            chain(own.x, link);
        }
    }
    for (var own = share(thread, WORLDS); own.x < own.y; own.x += 64u) {
        world_counts[own.x] = word(WORLD_COUNTS + own.x);
    }
    if is_first(thread) {
        put(IS_OPEN, 0u);
        put(IS_CHAINED, u32(chains || losses_matter()));
    }
}

fn keep_link(index: u32, link: vec2<u32>) {
    // Its chain is left in place, and must be found to be cleared.
    put_live(index, vec2(NONE, bucket_of(link)));
    let free = i32(atomicSub(&words[FREE_KEPT], 1u));
    var place: u32;
    if free > 0 {
        place = kept[FREE_PLACES + u32(free) - 1u];
    } else {
        place = atomicAdd(&words[KEPT_END], 1u);
    }
    if place >= LINKS {
        fault(TOO_MANY_LINKS);
        return;
    }
    kept[2u * place] = link.x;
    kept[2u * place + 1u] = link.y;
    for (var part = 0u; part < 2u * LOAD_WORDS; part++) {
        kept_loads[part * LINKS + place] = live_loads[part * LINKS + index];
    }
}
