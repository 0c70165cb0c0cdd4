// Changes of state, and all that follows them: the counts, the host's view, the events and the hash.

// Puts a body into the host's active set, or takes it out.
fn show_awake(body: u32, is_shown: bool) {
    if has_trait(body, SHOWN_AWAKE) == is_shown {
        return;
    }
    set_trait(body, SHOWN_AWAKE, is_shown);
    let change = select(NONE, 1u, is_shown);
    atomicXor(&control.awake_bits[body / 32u], 1u << (body % 32u));
    atomicAdd(&control.block_awake[body / BLOCK], change);
    add_to_world_awake(home_of(body), change);
    add_to_unlisted(0u, 1u);
    stir(body);
}

fn count_state(state: u32, change: u32) {
    add_to_awake_count(0u, bit_if(change, state == AWAKE));
    add_to_checking_count(0u, bit_if(change, state == CHECKING));
    add_to_asleep_count(0u, bit_if(change, state == ASLEEP));
}

var<private> events_are_full: bool;

fn note_event(body: u32, what: u32) {
    if events_are_full {
        add_to_event_count(0u, 1u);
        return;
    }
    let at = atomicAdd(&control.event_count[0], 1u);
    events_are_full = at >= EVENT_ROOM;
    if !events_are_full {
        control.events[3u * at] = clock.step;
        control.events[3u * at + 1u] = body;
        control.events[3u * at + 2u] = what;
    }
}

// `reason` is a bit of a request. A new body comes from PENDING.
fn change_state(body: u32, before: u32, state: u32, reason: u32) {
    standing.state[body] = state;
    states[body] = state;
    count_state(before, NONE);
    count_state(state, 1u);
    show_awake(body, state == AWAKE);
    let place = firstTrailingBit(reason);
    add_to_hash(0u, scramble(scramble(body + 1u) + clock.step * 8u + state));
    if before == AWAKE {
        add_to_sleeps(0u, 1u);
    } else if state == AWAKE && before != PENDING {
        add_to_wakes(0u, 1u);
        standing.history[body] = (min((standing.history[body] >> 8u) + 1u, 0xffffu) << 8u) | place;
    }
    if EVENT_ROOM > 0u {
        note_event(body, before | (state << 8u) | (place << 16u));
    }
}
