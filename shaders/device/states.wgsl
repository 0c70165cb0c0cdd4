// Changes of state, and all that follows them: the counts, the host's view, the events and the hash.

fn count_up(at: u32) {
    if atomicAdd(&words[at], 1u) == NONE {
        atomicAdd(&words[at + 1u], 1u);
    }
}

// Counts a body into or out of its state.
fn tally(body: u32, state: u32, change: u32) {
    if is_dynamic(state) {
        atomicAdd(&words[COUNTS + state - AWAKE], change);
    }
    if state == AWAKE {
        atomicXor(&words[AWAKE_BITS + body / 32u], 1u << (body % 32u));
        atomicAdd(&words[BLOCK_COUNTS + body / BLOCK], change);
        let world = word(HOMES + body);
        if world < WORLDS {
            atomicAdd(&words[WORLD_COUNTS + world], change);
        }
        stamp(LIST_IS_STALE, 1u);
    }
}

// For a body that was counted out of `before`, or is new.
fn enter(body: u32, before: u32, status: u32, reason: u32) {
    let state = status & STATE;
    put(STATUSES + body, status);
    states[body] = bit_if(state, is_dynamic(status));
    tally(body, state, 1u);
    if !is_dynamic(status) {
        return;
    }
    let step = this_step;
    atomicAdd(&words[HASH], scramble(scramble(body + 1u) + step * 8u + state));
    if before == AWAKE {
        count_up(SLEEPS);
    } else if state == AWAKE && before != PENDING {
        count_up(WAKES);
        put(HISTORIES + body, (min((word(HISTORIES + body) >> 8u) + 1u, 0xffffu) << 8u) | reason);
        stamp(KEPT_ARE_DUE, step);
    }
    if EVENT_ROOM > 0u && word(EVENT_COUNT) < 0x80000000u {
        let at = atomicAdd(&words[EVENT_COUNT], 1u);
        if at < EVENT_ROOM {
            put(EVENTS + 3u * at, step);
            put(EVENTS + 3u * at + 1u, body);
            put(EVENTS + 3u * at + 2u, before | (state << 8u) | (reason << 16u));
        }
    }
}

fn change_state(body: u32, before: u32, status: u32, reason: u32) {
    tally(body, before & STATE, NONE);
    enter(body, before & STATE, status, reason);
}
