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
    atomicAdd(&control.world_awake[home_of(body)], change);
    stamp(LIST_IS_STALE, 1u);
    stir(body);
}

fn count_state(state: u32, change: u32) {
    if state - AWAKE <= ASLEEP - AWAKE {
        atomicAdd(&control.counts[state - AWAKE], change);
    }
}

// Wakes, then sleeps. Each has two words.
fn count_total(first: u32) {
    if atomicAdd(&control.totals[first], 1u) == NONE {
        atomicAdd(&control.totals[first + 1u], 1u);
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
    atomicAdd(&control.hash, scramble(scramble(body + 1u) + control.step * 8u + state));
    if before == AWAKE {
        count_total(2u);
    } else if state == AWAKE && before != PENDING {
        count_total(0u);
        standing.history[body] = (min((standing.history[body] >> 8u) + 1u, 0xffffu) << 8u) | place;
    }
    if EVENT_ROOM > 0u && atomicLoad(&control.event_count) < SIGN {
        let at = atomicAdd(&control.event_count, 1u);
        if at < EVENT_ROOM {
            control.events[3u * at] = control.step;
            control.events[3u * at + 1u] = body;
            control.events[3u * at + 2u] = before | (state << 8u) | (place << 16u);
        }
    }
}
