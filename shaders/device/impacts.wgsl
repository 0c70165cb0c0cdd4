// `frontier`: how far a sudden change reaches. The twin of `reference/impacts.rs`.
//
// A body's *need* is the mass that would take a blow at the impact speed, in sixteenths of its own. It
// takes up 16, and shares the rest among its links to bodies that the blow has not reached. What is left
// after the last ring floods the island.

// Wakes the island that a body has through sleepers too.
fn flood(body: u32) {
    put(FLOODS + body, BODIES ^ body);
    stamp(FLOODED, this_step);
    stamp(ASKED_FOR, this_step);
}

// A need of one mass, as a need of another.
fn rescale(need: u32, mass: u32, other: u32) -> u32 {
    let scaled = min(need, MOST_NEED) * u32(mantissa(mass)) / u32(mantissa(other));
    let shift = i32(mass >> 23u) - i32(other >> 23u);
    return min(select(scaled >> u32(min(-shift, 31)), scaled << u32(min(shift, 14)), shift >= 0), MOST_NEED);
}

fn scaled_velocity(body: u32, moves: bool, impact: u32) -> vec3<i32> {
    let velocity = select(vec3(0u), or_zero(read_velocity(body).xyz), moves);
    return from_floats(array(velocity.x, velocity.y, velocity.z), scale_for(impact), FAR);
}

fn join_ring(body: u32, ring: u32) {
    put_part(RINGS, body, ring);
    stamp(BLOCKS_ASKED + body / BLOCK, this_step);
}

// Notes that a ring has a body with need to share.
fn open_ring(ring: u32, status: u32) {
    stamp(RINGS_OPEN + ring, this_step);
    if is_sleeper(status) {
        stamp(RINGS_ASLEEP + ring, this_step);
    }
}

@compute @workgroup_size(64)
fn find_impacts(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(contact_count(), has_sleepers())); own.x < own.y; own.x += 64u) {
        let link = checked(read_contact(own.x).xy);
        let is_new = link.x != NONE && !is_chained(1u - this_side, link);
        for (var side = 0u; side < 2u && link.x != NONE; side++) {
            // A contact that was there already passes on an edit, and a sleeper has yet to feel a fast neighbour.
            let by = status_of(link[1u - side]);
            if is_new || (is_awake(by) && has(by, RESTARTS | bit_if(IS_FAST, is_sleeper(status_of(link[side]))))) {
                strike(own.x, link[side], link[1u - side]);
            }
        }
    }
}

fn strike(index: u32, body: u32, by: u32) {
    let status = status_of(body);
    let is_carrier = has(edit_of(by), CARRIES);
    if !is_dynamic(status) || !(is_carrier || is_awake(status_of(by))) {
        return;
    }
    let impact = classes[limits_of(body)].impact;
    let theirs = scaled_velocity(by, true, impact);
    let relative = theirs - scaled_velocity(body, is_awake(status), impact);
    // Of two that move, each brings only its own share of the closing speed.
    var closing = min(length_of(relative), length_of(theirs));
    if HAS_NORMALS {
        let normal = or_zero(read_normal(index).xyz);
        let along = from_floats(array(normal.x, normal.y, normal.z), power_of_two(16u), 2 * ONE);
        if abs(dot_fixed(along, along) - ONE) < ONE / 8 {
            closing = min(closing, abs(dot_fixed(relative, along)));
        }
    }
    let speed = u32(closing) * 16u / (((impact >> 10u) & 0x1fffu) | 0x2000u);
    if is_carrier {
        if speed > 16u {
            flood(body);
        }
        return;
    }
    let need = rescale(speed, part(MASSES, by), part(MASSES, body));
    if max(need, speed) > 16u {
        ask(body, status, ASKED_BY_IMPACT, this_step);
    }
    if need > 16u {
        join_ring(body, 1u);
        atomicMax(&parts[NEEDS * BODIES + body], need);
        open_ring(1u, status);
        stamp(ASKED_FOR, this_step);
    }
}

// Whether an old link joins two dynamic bodies that are still the same.
fn joins(link: vec2<u32>) -> bool {
    return link.x != NONE && is_dynamic(statuses_of(link).x) && is_dynamic(statuses_of(link).y)
        && !has(edit_of(link.x & ~JOINT) | edit_of(link.y), REPLACED);
}

// Lists the links that lead out of a ring, and counts them for each of its bodies.
@compute @workgroup_size(64)
fn count_outlets(thread: Thread) {
    read_step();
    let ring = word(RING_TO_COUNT);
    let count = old_count(is_now(RINGS_ASLEEP + ring) || is_now(KEPT_ARE_DUE));
    for (var own = share(thread, bit_if(count, is_now(RINGS_OPEN + ring))); own.x < own.y; own.x += 64u) {
        var link = vec2(NONE);
        var rings = vec2(0u);
        for (; own.x < own.y; own.x += 64u) {
            link = old_link(own.x);
            if link.x != NONE {
                rings = vec2(part(RINGS, link.x & ~JOINT), part(RINGS, link.y));
                if min(rings.x, rings.y) == 0u && max(rings.x, rings.y) == ring {
                    break;
                }
            }
        }
        let ends = select(ends_of(link), ends_of(link).yx, rings.x == 0u);
        if own.x < own.y && part(NEEDS, ends.x) > 16u && joins(link) {
            atomicAdd(&parts[OUTLETS * BODIES + ends.x], 1u);
            let at = atomicAdd(&words[SPILLS + ring % 2u], 1u);
            if at < LINKS {
                spills[at] = ends;
            } else {
                fault(TOO_MANY_LINKS);
            }
        }
    }
    if is_first(thread) {
        put(RING_TO_SHARE, ring);
    }
}

@compute @workgroup_size(64)
fn share_needs(thread: Thread) {
    read_step();
    let ring = word(RING_TO_SHARE);
    for (var own = share(thread, min(word(SPILLS + ring % 2u), LINKS)); own.x < own.y; own.x += 64u) {
        let ends = spills[own.x];
        let each = (part(NEEDS, ends.x) - 16u) / part(OUTLETS, ends.x);
        let given = rescale(each, part(MASSES, ends.x), part(MASSES, ends.y));
        let need = atomicAdd(&parts[NEEDS * BODIES + ends.y], given) + given;
        let status = status_of(ends.y);
        join_ring(ends.y, ring + 1u);
        ask(ends.y, status, ASKED_BY_IMPACT, this_step);
        if need >= select(MOST_NEED, LAST_NEED, ring == RING_COUNT) {
            flood(ends.y);
        }
        if need > 16u {
            open_ring(ring + 1u, status);
        }
    }
    if is_first(thread) {
        put(RING_TO_COUNT, ring + 1u);
        put(SPILLS + (ring + 1u) % 2u, 0u);
    }
}

@compute @workgroup_size(64)
fn spread_floods(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(old_count(true), is_now(FLOODED))); own.x < own.y; own.x += 64u) {
        let link = old_link(own.x);
        if joins(link) {
            unite(FLOODS, ends_of(link));
        }
    }
}
