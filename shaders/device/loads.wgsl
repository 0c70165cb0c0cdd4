// `frontier`: the margin, and the loads on sleepers. The twin of `reference/loads.rs`.
//
// A body that froze was in balance, so only the *change* of its load counts. Each link remembers what it
// adds to either end, in that end's unit, and takes exactly that back when it is let go.

fn part(column: u32, body: u32) -> u32 {
    return atomicLoad(&parts[column * BODIES + body]);
}

fn put_part(column: u32, body: u32, value: u32) {
    atomicStore(&parts[column * BODIES + body], value);
}

fn three_parts(column: u32, body: u32) -> vec3<i32> {
    return bitcast<vec3<i32>>(vec3(part(column, body), part(column + 1u, body), part(column + 2u, body)));
}

fn add_three(column: u32, body: u32, values: vec3<i32>) {
    atomicAdd(&parts[column * BODIES + body], bitcast<u32>(values.x));
    atomicAdd(&parts[(column + 1u) * BODIES + body], bitcast<u32>(values.y));
    atomicAdd(&parts[(column + 2u) * BODIES + body], bitcast<u32>(values.z));
}

// From 128 to 255. A body's unit of force follows the rest of its mass.
fn mantissa(mass: u32) -> i32 {
    return i32((mass >> 16u) & 127u) | 128;
}

// Within a tenth.
fn length_of(vector: vec3<i32>) -> i32 {
    let most = largest(vector);
    return most + ((abs(vector.x) + abs(vector.y) + abs(vector.z) - most) >> 3u) * 3;
}

fn add_load(body: u32, load: Six, grip: i32) {
    add_three(CHANGES, body, load.linear);
    if LOAD_WORDS == 6u {
        add_three(CHANGES + 3u, body, load.angular);
    }
    atomicAdd(&parts[GRIPS * BODIES + body], bitcast<u32>(grip));
    raise(STATUSES + body, TOUCHED);
    stamp(BLOCKS_WATCHED + body / BLOCK, this_step);
}

fn old_three(index: u32, first: u32) -> vec3<i32> {
    let at = (first + vec3(0u, 1u, 2u)) * LINKS + index;
    if index < old_lives {
        return vec3(live_loads[at.x], live_loads[at.y], live_loads[at.z]);
    }
    return vec3(kept_loads[at.x - old_lives], kept_loads[at.y - old_lives], kept_loads[at.z - old_lives]);
}

// What an old link exerts on an end that has slept since.
fn old_load(index: u32, side: u32) -> Six {
    var load = Six(old_three(index, side * LOAD_WORDS), vec3(0));
    if LOAD_WORDS == 6u {
        load.angular = old_three(index, side * LOAD_WORDS + 3u);
    }
    return load;
}

// Whether it bears a tenth of that end's weight.
fn leans(index: u32, side: u32, body: u32) -> bool {
    return dot_fixed(old_load(index, side).linear, rules.up) > (rules.leaning * mantissa(part(MASSES, body))) >> 7u;
}

// What bodies do to their neighbours, once each is judged.
@compute @workgroup_size(64)
fn heed_neighbours(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(word(NEW_LINKS), is_now(ANY_ROUND) || has_sleepers())); own.x < own.y; own.x += 64u) {
        let link = live_link(this_side, own.x);
        if link.x != NONE {
            let statuses = statuses_of(link);
            heed(ends_of(link).x, statuses);
            heed(link.y, statuses.yx);
        }
    }
}

fn heed(body: u32, statuses: vec2<u32>) {
    if is_awake(statuses.x) && has(statuses.x, IN_ROUND) {
        // A sleeper that is about to wake is no ground.
        let is_strained = is_sleeper(statuses.y) && has(statuses.y, STRAINED);
        if is_strained || (is_awake(statuses.y) && has(statuses.y, IS_FAST | bit_if(UNTIMED, has(rules.switches, MARGIN)))) {
            raise(STATUSES + body, HELD);
            raise(MARKS + word(LABELS + body), WAITS);
        }
    } else if is_awake(statuses.y) && has(statuses.y, IS_FAST) {
        ask(body, statuses.x, ASKED_BY_SPEED, this_step + 1u);
    }
}

// Adds each live link's load to the sleepers at its ends.
@compute @workgroup_size(64)
fn weigh_links(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(word(NEW_LINKS), has_sleepers())); own.x < own.y; own.x += 64u) {
        let link = live_link(this_side, own.x);
        if link.x == NONE {
            continue;
        }
        let statuses = statuses_of(link);
        for (var side = u32(!is_sleeper(statuses.x)); side <= u32(is_sleeper(statuses.y)); side++) {
            let body = ends_of(link)[side];
            var load = Six(vec3(0), vec3(0));
            if !has(link.x, JOINT) {
                load = weigh(own.x, body, statuses[side], 1 - 2 * i32(side));
            }
            let at = (side * LOAD_WORDS + vec3(0u, 1u, 2u)) * LINKS + own.x;
            live_loads[at.x] = load.linear.x;
            live_loads[at.y] = load.linear.y;
            live_loads[at.z] = load.linear.z;
            if LOAD_WORDS == 6u {
                live_loads[at.x + 3u * LINKS] = load.angular.x;
                live_loads[at.y + 3u * LINKS] = load.angular.y;
                live_loads[at.z + 3u * LINKS] = load.angular.z;
            }
            let is_change = i32(!has(statuses[side], JUST_FROZE));
            add_load(body, Six(is_change * load.linear, is_change * load.angular), length_of(load.linear));
            raise(STATUSES + body, bit_if(BESIDE_AWAKE, is_awake(statuses[1u - side])));
        }
    }
}

fn weigh(index: u32, body: u32, status: u32, sense: i32) -> Six {
    let given = read_force(index).xyz;
    let scale = (254u << 23u) - (part(MASSES, body) & EXPONENT) - rules.unit;
    let sane = or_zero(given);
    var load = Six(sense * from_floats(array(sane.x, sane.y, sane.z), scale, MOST_FORCE), vec3(0));
    var is_valid = all(sane == given) && largest(load.linear) < MOST_FORCE;
    if LOAD_WORDS == 6u {
        let point = read_point(index).xyz;
        let at = or_zero(point);
        let centre = or_zero(read_position(body).xyz);
        let arm_scale = classes[limits_of(body)].arm_scale;
        let arm = vec3(signed_gap(at.x, centre.x, arm_scale), signed_gap(at.y, centre.y, arm_scale), signed_gap(at.z, centre.z, arm_scale));
        is_valid = is_valid && all(at == point) && largest(arm) <= 4 * ONE;
        load.angular = cross_fixed(within(arm, 4 * ONE), load.linear);
    }
    if !is_valid {
        ask(body, status, ASKED_BY_VALUE, this_step + 1u);
    }
    return load;
}

// Follows the mean of each change, and finds who is checking.
@compute @workgroup_size(64)
fn watch_bodies(thread: Thread) {
    read_step();
    for (var own = share(thread, bit_if(BODIES, has_sleepers())); own.x < own.y; own.x += 64u) {
        for (; own.x < own.y; own.x += 64u) {
            own.x = in_stamped_block(BLOCKS_WATCHED, own);
            if own.x >= own.y || has(status_of(own.x), TOUCHED | JUST_FROZE | WATCHED_BIT) {
                break;
            }
        }
        if own.x < own.y {
            watch(own.x);
        }
    }
}

// Whether a change passes the limit now, and whether its mean does.
fn follow_mean(column: u32, body: u32, limit: i32) -> vec2<bool> {
    let change = within(three_parts(CHANGES + column, body), RANGE);
    let mean = three_parts(MEANS + column, body);
    let moved = max(mul3(abs(change - mean), vec3(rules.mean_leak)), vec3(sign(rules.mean_leak))) * sign(change - mean);
    add_three(MEANS + column, body, moved);
    return vec2(reaches(change, limit), reaches(mean + moved, limit));
}

fn watch(body: u32) {
    let status = status_of(body);
    let limits = classes[limits_of(body)].wake;
    let own = (vec2(limits[0], limits[1]) * mantissa(part(MASSES, body))) >> vec2(7u);
    let grip = mul(clamp(i32(part(GRIPS, body)), 0, RANGE), rules.grip);
    var passes = follow_mean(0u, body, max(own.x, grip));
    if LOAD_WORDS == 6u {
        passes |= follow_mean(3u, body, max(own.y, grip));
    }
    let is_watched = passes.x || has(status, BESIDE_AWAKE);
    var next = status & ~(STATE | TOUCHED | JUST_FROZE | BESIDE_AWAKE | STRAINED | WATCHED_BIT);
    next |= select(ASLEEP, CHECKING | WATCHED_BIT, is_watched) | bit_if(STRAINED, passes.x);
    if ((next ^ status) & STATE) != 0u {
        change_state(body, status, next, select(UNWATCHED, WATCHED, is_watched));
    } else {
        put(STATUSES + body, next);
    }
    if is_watched {
        stamp(BLOCKS_WATCHED + body / BLOCK, this_step + 1u);
    }
    if passes.y {
        ask(body, next, ASKED_BY_LOAD, this_step + 1u);
    }
}
