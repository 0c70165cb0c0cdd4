// The host's lists, and what their links wake. The twin of `sleep/wake.rs`.

// Of contacts, and of joints.
fn given_counts() -> vec2<u32> {
    return vec2(read_contact_count(0u).x, read_joint_count(0u).x);
}

fn is_listed(body: u32) -> bool {
    return has_trait(body, SHOWN_AWAKE | IS_LISTED);
}

// The entry of the host's lists that is in this place, if they have so many and it is not empty.
fn given_link(place: u32, counts: vec2<u32>) -> Link {
    if JOINTS > 0u && place >= CONTACTS {
        let joint = place - CONTACTS;
        let is_together = !HAS_JOINT_LOADS || has(read_joint_freedom(joint).x, JOINT_TOGETHER);
        let ends = read_joint(joint).xy;
        return Link(ends, bit_if(PRESENT | JOINT | bit_if(TOGETHER, is_together), joint < counts.y && ends.x != NONE));
    }
    let ends = read_contact(place).xy;
    return Link(ends, bit_if(PRESENT, place < counts.x && ends.x != NONE));
}

fn is_steady(given: Link, live: Link) -> bool {
    let differences = given.ends ^ live.ends;
    let flags = live.flags & (PRESENT | JOINT | TOGETHER | HAS_EDITED_END);
    return given.flags == flags && ((differences.x | differences.y) == 0u || !is_present(given));
}

// It is not present unless the host had to list it.
fn checked(given: Link) -> Link {
    let is_pair = max(given.ends.x, given.ends.y) < BODIES && given.ends.x != given.ends.y;
    let ends = select(vec2(0u), given.ends, is_pair);
    let both = vec2(standing.state[ends.x], standing.state[ends.y]);
    let is_bad = !is_pair || min(both.x, both.y) == ABSENT;
    fault(bit_if(BAD_INDEX, is_bad && is_present(given)));
    let is_idle = both.x != AWAKE && both.y != AWAKE;
    let is_due = !is_idle || (min(both.x, both.y) <= ASLEEP && (is_listed(ends.x) || is_listed(ends.y)));
    let it = Link(ends, bit_if(given.flags, is_due && !is_bad));
    stamp(bit_if(ANY_IDLE, is_present(it) && is_idle));
    return it;
}

fn listed_counts() -> vec2<u32> {
    return min(given_counts(), vec2(CONTACTS, JOINTS));
}

// The places that hold an entry, or did. The first thread notes how long the lists are.
fn open_lists(thread: Thread) -> vec2<u32> {
    let span = max(max(listed_counts(), control.old_pairs), select(vec2(0u), control.fresh_pairs, is_end()));
    if is_first(thread) {
        if is_end() {
            control.listed_pairs = listed_counts();
        } else {
            control.fresh_pairs = listed_counts();
        }
        fault(bit_if(TOO_MANY_LINKS, any(given_counts() > listed_counts())));
    }
    return span;
}

// Finds the entries that are not steady. Before the solver it notes the fresh links among them, and after it
// they take their places.
@compute @workgroup_size(64)
fn read_links(thread: Thread) {
    let counts = listed_counts();
    let span = open_lists(thread);
    let has_chains = control.was_unfinished == 0u;
    for (var own = share(thread, span.x + span.y); own.x < own.y; own.x += 64u) {
        var given = Link();
        var live = Link();
        for (; own.x < own.y; own.x += 64u) {
            given = given_link(place_in(span, own.x), counts);
            live = link_at(place_in(span, own.x));
            if !has_chains || !is_steady(given, live) {
                break;
            }
        }
        if own.x < own.y {
            follow_entry(place_in(span, own.x), checked(given), live);
        }
    }
}

// Whether it is neither a sleeper nor kinematic, nor any other index that needs a closer look.
fn is_plain(body: u32) -> bool {
    let state = standing.state[min(body, BODIES - 1u)];
    return body < BODIES && (state == AWAKE || state == STATIC);
}

// Under `island` it takes the place of `read_links` before the solver, where only a link that wakes something counts.
@compute @workgroup_size(64)
fn read_waking_links(thread: Thread) {
    let counts = listed_counts();
    let span = open_lists(thread);
    let is_due = has_sleepers() || in_this_step(control.any_edit);
    let are_fresh_cleared = control.was_unfinished == 0u;
    for (var own = share(thread, bit_if(span.x + span.y, is_due)); own.x < own.y; own.x += 64u) {
        var given = Link();
        for (; own.x < own.y; own.x += 64u) {
            given = given_link(place_in(span, own.x), counts);
            if !are_fresh_cleared || (is_present(given) && !(is_plain(given.ends.x) && is_plain(given.ends.y))) {
                break;
            }
        }
        if own.x < own.y {
            follow_entry(place_in(span, own.x), checked(given), Link());
        }
    }
}

fn follow_entry(place: u32, it: Link, live: Link) {
    var is_new = false;
    if is_present(it) {
        if FRONTIER {
            is_new = !is_chained(it, true);
        } else {
            // Under `island` only a link that can wake something matters, and such a one is new.
            let is_carried = has_edit(it.ends.x, CARRIES) || has_edit(it.ends.y, CARRIES);
            is_new = is_carried || is_sleeper(it.ends.x) || is_sleeper(it.ends.y);
        }
        meet(it.ends.x, it.ends.y, it.flags, is_new);
        meet(it.ends.y, it.ends.x, it.flags, is_new);
        if is_new || (!FRONTIER && is_end()) {
            outdate_for(it);
        }
    }
    stamp(bit_if(ANY_NEW, is_new));
    let flags = it.flags | bit_if(IS_NEW, is_new && FRONTIER);
    if !is_end() {
        put_link(FRESH + place, Link(it.ends, bit_if(flags, is_new)));
    } else if is_present(it) || is_present(live) {
        stamp(ANY_DISPLACED);
        if FRONTIER {
            // Other threads are walking the chains, so it waits where the former link will be.
            put_link(FORMER + place, Link(it.ends, flags | DISPLACES));
        } else {
            put_link(FORMER + place, live);
            put_link(place, it);
            outdate_island_of(live);
        }
    }
}

// Outdates the islands that a link may join to each other, or to the ground.
fn outdate_for(it: Link) {
    let ends = select(it.ends.yx, it.ends, is_dynamic(it.ends.x));
    if !is_dynamic(ends.y) {
        if !island_is(ends.x, HAS_GROUND) {
            outdate_island(ends.x, NOW);
        }
    } else if standing.label[ends.x] != standing.label[ends.y] {
        outdate_island(ends.x, NOW);
        outdate_island(ends.y, NOW);
    }
}

// The list may have lost a fresh link again, so what that joined is put in doubt. Under `frontier`, the links that
// `read_links` left waiting change places with the live ones.
@compute @workgroup_size(64)
fn displace_links(thread: Thread) {
    let span = live_span();
    let is_due = has_fresh_links() || (FRONTIER && at_this_moment(control.any_displaced));
    for (var own = share(thread, bit_if(span.x + span.y, is_due)); own.x < own.y; own.x += 64u) {
        var fresh = Link();
        var waiting = Link();
        for (; own.x < own.y; own.x += 64u) {
            fresh = link_at(FRESH + place_in(span, own.x));
            if FRONTIER {
                waiting = link_at(FORMER + place_in(span, own.x));
            }
            if is_present(fresh) || has(waiting.flags, DISPLACES) {
                break;
            }
        }
        if own.x >= own.y {
            break;
        }
        if FRONTIER {
            rechain(fresh);
        } else {
            outdate_island_of(fresh);
        }
        if has(waiting.flags, DISPLACES) {
            let place = place_in(span, own.x);
            let former = link_at(place);
            put_link(FORMER + place, former);
            put_link(place, Link(waiting.ends, waiting.flags & ~(IS_NEW | DISPLACES)));
            rechain(former);
            rechain(waiting);
        }
    }
}

// For a link that may be gone, under `island`. `frontier` waits until it knows.
fn outdate_island_of(it: Link) {
    if is_present(it) {
        outdate_island(select(it.ends.y, it.ends.x, is_dynamic(it.ends.x)), NOW);
    }
}

// What a listed link to `other` does to a body.
fn meet(body: u32, other: u32, flags: u32, is_new: bool) {
    if !is_dynamic(body) {
        return;
    }
    let is_carried = has_edit(other, CARRIES);
    // Under `frontier` a contact with an awake body is only a change of load.
    let is_gentle = select(FRONTIER && is_awake(other), !is_on(MOVED_STATIC_WAKES), standing.state[other] == STATIC);
    let is_woken = is_new && is_sleeper(body) && (has(flags, JOINT) || !is_gentle);
    if is_carried || is_woken {
        request(body, STRONGLY | bit_if(BY_SUPPORT_CHANGED, is_carried) | bit_if(BY_LINK_ADDED, is_woken));
    }
}
