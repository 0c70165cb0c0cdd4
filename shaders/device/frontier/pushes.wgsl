// Causes of load, and what they may move. The twin of `sleep/frontier/causes.rs` and `pushes.rs`.

fn renew_cause(body: u32, is_forced: bool) {
    standing.cause[body] = max(delay_of(body), 1u);
    set_trait(body, IS_FORCED, is_forced);
}

fn is_cause(body: u32) -> bool {
    return standing.cause[body] != 0u;
}

// For a body whose request is being carried out.
fn follow_request(body: u32, what: u32) {
    standing.jolt[body] = 0u;
    if has(what, BY_PUSHED) {
        set_trait(body, TRIED, true);
    }
    let reason = what & (0u - what);
    let is_under_way = is_cause(body) && !has_trait(body, IS_FORCED);
    if has(what, RESTARTS_TIMER) && (reason == BY_SUPPORT_CHANGED || (reason < BY_SUPPORT_CHANGED && !is_under_way)) {
        renew_cause(body, true);
    }
}

// For a body that has just been judged. It gives the new traits.
fn follow_motion(body: u32, traits: u32, verdict: u32, delay: u32) -> u32 {
    stamp(bit_if(ANY_TRIED, has(traits, TRIED)));
    let before = standing.cause[body];
    let left = before - min(before, clock.ticks);
    let code = verdict & CODE;
    let creeps = code == IS_DRIFTING || code == IS_TURNING;
    let renews = code == IS_SPEEDING || (creeps && (left != 0u || has(traits, IS_DRIVEN)));
    let cause = select(left, max(delay, 1u), renews);
    if cause != before {
        standing.cause[body] = cause;
    }
    let is_forced = creeps && (left == 0u || has(traits, IS_FORCED));
    return select(traits, (traits & ~IS_FORCED) | bit_if(IS_FORCED, is_forced), renews);
}

// Tells the islands which of them have bodies that are being tried, and wakes those that have grown.
@compute @workgroup_size(64)
fn open_round(thread: Thread) {
    for (var own = share(thread, bit_if(control.listed, in_this_step(control.any_round))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !has_trait(control.awake[own.x], TRIED | IS_NEWCOMER) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            tell_island(body, bit_if(HAS_TRIED, has_trait(body, TRIED)));
            wake_outgrown(body);
        }
    }
}

fn is_forcing(body: u32) -> bool {
    return (has_trait(body, IS_FORCED | IS_DRIVEN) || !is_null(applied_force(body))) && !is_fast(body);
}

fn try_body(body: u32) {
    request(body, STRONGLY | BY_PUSHED);
}

fn hold_if_tried(body: u32) {
    if has_trait(body, TRIED) {
        mark(body, HELD);
    }
}

fn must_search_from(body: u32) -> bool {
    return is_cause(body) && island_is(body, HAS_SHIFTED | HAS_TRIED);
}

@compute @workgroup_size(64)
fn follow_causes(thread: Thread) {
    let is_due = in_this_step(control.any_shifted) || (in_this_step(control.any_round) && in_this_step(control.any_tried));
    for (var own = share(thread, bit_if(control.listed, is_due)); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !must_search_from(control.awake[own.x]) {
            own.x += 64u;
        }
        if own.x >= own.y {
            break;
        }
        let body = control.awake[own.x];
        let label = standing.label[body];
        if standing.members[label] > SMALL {
            try_slender(body);
            if is_forcing(body) {
                force_through(body);
            }
        } else if tell_island(body, WAS_SEARCHED) {
            try_small_island(body);
        }
    }
}

// The last two rings of a slender structure and the next; or the members of a small island.
var<private> path: array<u32, SMALL>;

// One thread does this for an island.
fn try_small_island(cause: u32) {
    path[0] = cause;
    mark(cause, TRIED_WHOLE);
    var count = 1u;
    for (var at = 0u; at < count; at++) {
        hold_if_tried(path[at]);
        if island_is(cause, HAS_SHIFTED) {
            try_body(path[at]);
        }
        for (var it = first_end(path[at]); it.entry != 0u && count < SMALL; it = next_end(it)) {
            if is_dynamic(it.other) && mark(it.other, TRIED_WHOLE) {
                path[count] = it.other;
                count++;
            }
        }
    }
}

// It goes down the structure once to see whether a load has shifted, and if so again to try it.
fn try_slender(cause: u32) {
    var has_shifted = false;
    for (var trip = 0u; trip <= u32(has_shifted); trip++) {
        path[0] = cause;
        var ring = vec2(0u, 1u);
        for (var rings = 0u; rings < MOST_RINGS && ring.x < ring.y; rings++) {
            let end = add_slender_ring(ring);
            for (var at = ring.x; at < end; at++) {
                let body = path[at];
                path[at - ring.x] = body;
                if at >= ring.y && body != cause {
                    hold_if_tried(body);
                    has_shifted |= is_marked(body, LOAD_SHIFTED);
                    if trip == 1u {
                        mark(body, TRIED_WHOLE);
                        try_body(body);
                    }
                }
            }
            ring = vec2(ring.y, end) - ring.x;
        }
    }
}

fn place_in_path(body: u32, end: u32) -> u32 {
    var at = 0u;
    while at < end && path[at] != body {
        at++;
    }
    return at;
}

// Adds what bears or stands beside a ring. Gives the new end of the path, or the old if those are too many.
fn add_slender_ring(ring: vec2<u32>) -> u32 {
    var end = ring.y;
    var is_stack = true;
    for (var at = ring.x; at < ring.y; at++) {
        let body = path[at];
        if link_count(body) > MOST_SLENDER_LINKS {
            return ring.y;
        }
        let down = free_fall(body);
        for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
            let place = place_in_path(it.other, end);
            if !is_dynamic(it.other) || place < ring.y || rests_on(it.other, reversed(body, it)) {
                continue;
            }
            is_stack &= is_within(minus3(position_of(it.other), position_of(body)), down, STRAIGHT);
            path[place] = it.other;
            end = max(end, place + 1u);
            if end - ring.y > select(SLENDER, STACKED, is_stack) {
                return ring.y;
            }
        }
    }
    return end;
}

fn force_through(body: u32) {
    if mark(body, PASSES_FORCE) {
        hold_if_tried(body);
        // How far a force passes depends on the order of the rings, so one workgroup has the whole island.
        enqueue_by(standing.label[body], 2u * body);
    }
}

fn pass_force_on(body: u32, end: End, depth: u32) {
    if is_awake(end.other) && (depth <= PUSH_RINGS || has_trait(body, TRIED) || has_trait(end.other, TRIED)) {
        force_through(end.other);
    }
}

fn is_pushed(body: u32) -> bool {
    if !is_marked(body, LOAD_SHIFTED) {
        return false;
    }
    var it = first_end(body);
    while it.entry != 0u && !is_marked(it.other, PASSES_FORCE) {
        it = next_end(it);
    }
    return it.entry != 0u;
}

@compute @workgroup_size(64)
fn weigh_pushes(thread: Thread) {
    let count = bit_if(control.watched_count[0], in_this_step(control.any_shifted));
    for (var own = share(thread, count); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_pushed(control.watched[own.x]) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.watched[own.x];
            control.spare_mass[body] = mass_to_spare(body);
            if is_positive(control.spare_mass[body]) {
                let place = atomicAdd(&control.origin_counts[PUSHES], 1u);
                control.origins[place] = body;
            }
        }
    }
}

// How much mass besides its own the awake bodies' push on a sleeper can slide or lift.
fn mass_to_spare(body: u32) -> u32 {
    let mass = properties.mass[body];
    let unit = exponent_of(mass) + rules.unit + 4;
    var sum = vec3(0);
    var friction = UNITY;
    for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
        if is_awake(it.other) {
            sum += from_floats(words_of(on_own(it, force_of(it.link))), power(-unit), 1 << 20u);
        } else if !has(it.flags, JOINT) && bears(it.link) {
            friction = least(friction, friction_of(it.link));
        }
    }
    let pushing = times3(vec3(float_of(sum.x), float_of(sum.y), float_of(sum.z)), power(unit));
    let down = free_fall(body);
    let slides = over(length3(cross3(pushing, down)), greatest(friction, LEAST_FRICTION));
    return minus(over(times(HEADROOM, minus(slides, dot3(pushing, down))), dot3(down, down)), mass);
}
