// The start of a step: the clock, the worlds that are reset, and the flags that the host wrote.

// One workgroup.
@compute @workgroup_size(64)
fn open_step(thread: Thread) {
    let step = word(STEP) + 1u;
    storageBarrier();
    for (var world = thread.lane; world < WORLDS; world += 64u) {
        let is_reset = resets[world] != 0u;
        put(WORLD_STEPS + world, select(word(WORLD_STEPS + world), 0u, is_reset) + 1u);
        if is_reset {
            resets[world] = 0u;
            put(WORLD_RESETS + world, step);
            put(ANY_RESET, step);
        }
    }
    if thread.lane != 0u {
        return;
    }
    put(STEP, step);
    let nanos = word(CARRY) + rules.nanos;
    put(NOW, word(NOW) + word(TICKS));
    put(TICKS, rules.step.ticks + nanos / 1000u);
    put(CARRY, nanos % 1000u);

    // After a fault links may be missing, so nothing that sleeps can be trusted.
    let has_changed = word(EPOCH) != rules.epoch && step > 1u;
    put(WAKE_ALL, select(bit_if(SETTINGS_CHANGED, has_changed), INVALID_VALUE, word(FAULTS) != 0u));
    put(EPOCH, rules.epoch);
    put(FAULTS, 0u);
    if word(IS_OPEN) != 0u {
        fault(UNFINISHED_STEP);
        put(WAKE_ALL, INVALID_VALUE);
        put(KEPT_ARE_DUE, step);
    } else {
        put(SIDE, 1u - word(SIDE));
        put(OLD_LINKS, word(NEW_LINKS));
        put(OLD_WAITS, min(word(NEW_WAITS), WAIT_ROOM));
    }
    put(IS_OPEN, 1u);
    put(NEW_WAITS, 0u);
    put(WOKEN, 0u);
    let free = u32(max(i32(word(FREE_KEPT)), 0));
    let end = min(word(KEPT_END), LINKS);
    put(FREE_KEPT, bit_if(free, free < end));
    put(KEPT_END, bit_if(end, free < end));
    put(RING_TO_COUNT, 1u);
    put(SPILLS, 0u);
    put(SPILLS + 1u, 0u);
}

@compute @workgroup_size(64)
fn edit_bodies(thread: Thread) {
    read_step();
    let was_flooded = FRONTIER && word(FLOODED) + 1u == this_step;
    // An edit holds 26 bits of its step, so it must not lie for 2^26 steps.
    let visits_all = was_flooded || this_step % (1u << 24u) == 0u || is_now(ANY_RESET) || word(WAKE_ALL) != 0u;
    // Finding the next edit is a loop of its own, which software drivers run far faster.
    for (var own = share(thread, BODIES); own.x < own.y; own.x += 64u) {
        while !visits_all && own.x < own.y && flags[own.x] == 0u {
            own.x += 64u;
        }
        if own.x < own.y {
            if was_flooded {
                put(FLOODS + own.x, 0u);
            }
            edit_body(own.x);
        }
    }
}

fn edit_body(body: u32) {
    let given = flags[body];
    flags[body] = 0u;
    if has(given, ~KNOWN_FLAGS) {
        fault(BAD_FLAG);
    }
    let step = this_step;
    let before = status_of(body);
    let world = word(HOMES + body);
    let is_reset = world < WORLDS && is_now(WORLD_RESETS + world) && (before & STATE) != ABSENT;
    var edit = 0u;
    var status = before;
    if is_reset || has(given, REMOVE | ADD_DYNAMIC | ADD_KINEMATIC | ADD_STATIC) {
        status = replacement(before, given);
        if (before & STATE) != ABSENT {
            edit = REPLACED | SHAKES | select(LETS_GO, FLOODS_ALL, is_ground(before));
        }
        edit |= bit_if(IS_LISTED, is_ground(status));
        tally(body, before & STATE, NONE);
        put(HISTORIES + body, 0u);
        put(HOMES + body, read_world(body).x);
        if word(HOMES + body) >= WORLDS && word(HOMES + body) != NONE {
            fault(BAD_WORLD);
        }
        enter(body, PENDING, described(body, status, given), ADDED);
    } else if is_dynamic(before) && (given | word(WAKE_ALL)) != 0u {
        edit = bit_if(SHAKES | LETS_GO, FRONTIER && has(given, MOVED));
        status = described(body, (before & LASTING) | AWAKE | RESTARTS, given);
        ask(body, before, 0u, step);
        if is_sleeper(before) {
            let by_hand = select(EDITED, REQUESTED, given == WAKE);
            change_state(body, before, status, select(by_hand, word(WAKE_ALL), given == 0u));
        } else {
            put(STATUSES + body, status);
        }
    } else if is_ground(before) {
        let is_static = (before & STATE) == STATIC;
        let leaps = is_static && has(rules.switches, MOVED_STATIC_WAKES);
        edit = bit_if(SHAKES, has(given, WAKE)) | bit_if(IS_LISTED | bit_if(SHAKES | FLOODS_ALL, leaps), has(given, MOVED));
    }
    edit |= bit_if(CARRIES | SHAKES, (status & STATE) == KINEMATIC && has(given, MOVED));
    if is_awake(status) {
        stamp(RESTARTS_FOR, step);
    }
    if edit != 0u {
        // No link of an awake body is kept, and none of one that goes on carrying.
        if !is_awake(before) && (before & STATE) != ABSENT && (has(edit, REPLACED) || !has(edit & edit_at(body, step - 1u), CARRIES)) {
            stamp(KEPT_ARE_DUE, step);
        }
        stamp(ANY_EDIT, step);
    }
    put(EDITS + body, (step << 6u) | edit);
}

// The first status of what takes a body's place.
fn replacement(before: u32, given: u32) -> u32 {
    if has(given, ADD_DYNAMIC) {
        return AWAKE | RESTARTS | bit_if(SLEEPLESS, !has(rules.switches, CAN_SLEEP_BY_DEFAULT));
    } else if has(given, ADD_KINEMATIC | ADD_STATIC) {
        return select(STATIC, KINEMATIC, has(given, ADD_KINEMATIC));
    } else if has(given, REMOVE) {
        return ABSENT;
    }
    return select(before & STATE, (before & (IS_DRIVEN | SLEEPLESS)) | AWAKE | RESTARTS, is_dynamic(before));
}

// Reads a dynamic body's radius, mass and profile, and gives its status after the flags.
fn described(body: u32, status: u32, given: u32) -> u32 {
    if !is_dynamic(status) {
        return status;
    }
    let radius = read_radius(body).x;
    let size = max((min(radius, EXPONENT) + 0xfffu) >> 12u, SMALLEST_RADIUS) - SMALLEST_RADIUS;
    let profile = read_profile(body).x;
    let mass = read_mass(body).x;
    let is_bad = size >= RADII || profile >= PROFILES || (FRONTIER && (mass < LIGHTEST || mass > HEAVIEST));
    if is_bad {
        raise(UNREPORTED, BAD_PROPERTY);
    }
    put(CLASSES + body, select(profile * RADII + size, 0u, is_bad));
    if FRONTIER {
        put_part(MASSES, body, select(mass, power_of_two(0u), is_bad));
    }
    let cleared = UNDESCRIBED | bit_if(IS_DRIVEN, has(given, UNDRIVEN)) | bit_if(SLEEPLESS, has(given, MAY_SLEEP));
    return (status & ~cleared) | bit_if(UNDESCRIBED, is_bad) | bit_if(IS_DRIVEN, has(given, DRIVEN)) | bit_if(SLEEPLESS, has(given, NEVER_SLEEP));
}
