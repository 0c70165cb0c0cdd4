// Requests for wakes, and carrying them out. The twin of `sleep/requests.rs` and `sleep/transitions.rs`.

// Strong, and an awake body's timer restarts too.
const STRONGLY: u32 = IS_STRONG | RESTARTS_TIMER;

// `what` has the bit of a reason, and those of the effect.
fn request(body: u32, what: u32) {
    if (atomicLoad(&standing.request[body]) & what) != what {
        atomicOr(&standing.request[body], what);
        stir(body);
        stamp(ANY_REQUEST);
    }
}

fn wake_island(body: u32, is_strong: bool) {
    if island_is(body, HAS_SLEEPERS) {
        tell_island(body, WAKES_WHOLE | bit_if(WAKES_STRONGLY, is_strong));
        stamp(ANY_WHOLE);
    }
}

// Finds how far each request reaches, or lists it for a search.
@compute @workgroup_size(64)
fn spread_requests(thread: Thread) {
    let is_due = at_this_moment(control.any_request);
    var searches = 0u;
    for (var it = sweep_for(REQUESTED, thread, is_due, false); it.body < it.end; it = sweep_on(it)) {
        let what = atomicLoad(&standing.request[it.body]);
        if !FRONTIER || !is_confined(it.body) {
            wake_island(it.body, has(what, IS_STRONG));
        } else if needs_search(it.body) {
            searches++;
        } else if !is_all_awake(it.body) {
            reach(it.body, has(what, LETS_GO) || (is_sleeper(it.body) && is_on(MARGIN)));
        }
    }
    if FRONTIER {
        var place = take_from_origin_counts(thread.lane, JOLTS + params.is_end, searches);
        for (var it = sweep_for(REQUESTED, thread, searches != 0u, false); it.body < it.end; it = sweep_on(it)) {
            if is_confined(it.body) && needs_search(it.body) {
                control.origins[place] = it.body;
                place++;
            }
        }
    }
}

// This thread's next place in the list of woken bodies.
var<private> next_woken: u32;

@compute @workgroup_size(64)
fn wake_bodies(thread: Thread) {
    let is_due = at_this_moment(control.any_request);
    let is_whole = at_this_moment(control.any_whole);
    // The first sweep counts the bodies that need a place in the list, and tells the second where to go.
    var count = 0u;
    for (var it = sweep_for(WAKING, thread, is_due, is_whole); it.body < it.end; it = sweep_on(it)) {
        stir(it.body);
        count += u32(is_sleeper(it.body) && !has_trait(it.body, SHOWN_AWAKE));
    }
    next_woken = take_from_woken_counts(thread.lane, params.is_end, count);
    for (var it = sweep_for(WAKING, thread, is_due, false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let what = standing.request[body];
        standing.request[body] = 0u;
        if FRONTIER {
            follow_request(body, what);
        }
        if is_sleeper(body) {
            wake_body(body, what);
        } else if has(what, RESTARTS_TIMER) {
            restart(body, RESTARTS);
        }
    }
}

fn restart(body: u32, how: u32) {
    set_trait(body, how, true);
    stamp(RESTARTS_ARE_DUE);
    if is_end() {
        withhold_ready(body);
    }
}

// A body that a wake reaches only in case it moves may freeze again as soon as it proves still.
fn is_woken_strongly(body: u32, what: u32) -> bool {
    if island_is(body, WAKES_STRONGLY) || what != 0u {
        return island_is(body, WAKES_STRONGLY) || has(what, IS_STRONG);
    }
    return !island_is(body, WAKES_WHOLE) && (!is_on(MARGIN) || has_joint(body));
}

fn wake_body(body: u32, what: u32) {
    if !has_trait(body, SHOWN_AWAKE) {
        if is_end() {
            control.awake[control.listed + next_woken] = body;
        } else {
            woken[next_woken] = body;
        }
        next_woken++;
    }
    // Until it is judged, it may be as fast as any.
    standing.verdict[body] = IS_FAST;
    restart(body, select(RESUMES, RESTARTS, is_woken_strongly(body, what)));
    change_state(body, standing.state[body], AWAKE, select(what, BY_ISLAND, what == 0u));
    stamp(KEPT_ARE_DUE | ANY_WOKE);
    if FRONTIER {
        thaw(body, what);
    }
}
