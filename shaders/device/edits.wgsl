// The flags that the host wrote. The twin of `sleep/edits/bodies.rs`.

@compute @workgroup_size(64)
fn edit_bodies(thread: Thread) {
    let visits_all = in_this_step(control.any_reset) || control.wake_all != 0u || control.must_read_all != 0u;
    for (var own = share(thread, sizes.bodies); own.x < own.y; own.x += 64u) {
        // The usual case has a loop of its own, which software drivers run twice as fast.
        while own.x < own.y && !visits_all && host_flags[own.x] == 0u {
            own.x += 64u;
        }
        while own.x < own.y && visits_all && host_flags[own.x] == 0u && !is_concerned(own.x) {
            own.x += 64u;
        }
        if own.x < own.y {
            edit_body(own.x);
        }
    }
}

fn is_reset(body: u32) -> bool {
    let world = standing.home[body];
    return world < WORLDS && control.world_reset_in[world] == clock.step;
}

fn is_concerned(body: u32) -> bool {
    return standing.state[body] != ABSENT && (is_reset(body) || (control.wake_all | control.must_read_all) != 0u);
}

fn edit_body(body: u32) {
    let given = host_flags[body];
    host_flags[body] = 0u;
    if has(given, ~KNOWN_FLAGS) {
        blame(BAD_FLAG, body);
    }
    let before = standing.state[body];
    var edit = bit_if(DESCRIBED | ONLY_READ, control.must_read_all != 0u && before != ABSENT);
    if has(given, REPLACES) || (before != ABSENT && is_reset(body)) {
        replace_body(body, given);
        edit = bit_if(REPLACED, before != ABSENT) | bit_if(DESCRIBED | IS_NEW_BODY, standing.state[body] != ABSENT);
        edit |= bit_if(WAS_PLACED, is_ground(body)) | bit_if(STARTS_ASLEEP, has(given, ADD_ASLEEP));
    } else if is_ground(body) {
        let is_felt = has(given, WAKE | WAKE_ISLAND) || (has(given, MOVED) && (before == KINEMATIC || is_on(MOVED_STATIC_WAKES)));
        edit |= bit_if(SHAKES, is_felt) | bit_if(DESCRIBED | WAS_PLACED, has(given, MOVED));
    } else if is_dynamic(body) && (given | control.wake_all) != 0u {
        // A sleeper wakes with the rest, once the host has listed its contacts.
        let by_hand = select(BY_EDITED, BY_REQUESTED, !has(given, ~(WAKE | WAKE_ISLAND)));
        request(body, STRONGLY | bit_if(by_hand, given != 0u) | control.wake_all);
        if has(given, WAKE_ISLAND) {
            request_jolt(body, WHOLE_ISLAND);
        }
        show_awake(body, true);
        states[body] = AWAKE;
        edit |= bit_if(DESCRIBED, given != 0u);
    }
    if is_dynamic(body) {
        follow_switch(body, IS_DRIVEN, given, DRIVEN, UNDRIVEN);
        follow_switch(body, SLEEPLESS, given, NEVER_SLEEP, MAY_SLEEP);
        follow_switch(body, UNFREEZABLE, given, NEVER_FREEZE, MAY_FREEZE);
    }
    edit |= bit_if(CARRIES | SHAKES, standing.state[body] == KINEMATIC && has(given, MOVED));
    // No link of a body that goes on carrying is kept.
    let goes_on = has(edit, CARRIES) && has_edit(body, CARRIED_BEFORE) && !has(edit, REPLACED);
    if has(edit, REPLACED | SHAKES | WAS_PLACED) && before > AWAKE && !goes_on {
        stamp(KEPT_ARE_EDITED | bit_if(KEPT_ARE_DUE, has(edit, WAS_PLACED) && !has(edit, IS_NEW_BODY)));
    }
    standing.edit[body] |= edit;
    set_trait(body, IS_LISTED, has(edit, WAS_PLACED));
    stamp(bit_if(ANY_FELT_EDIT, has(edit, REPLACED | SHAKES | WAS_PLACED)));
    stir(body);
    stamp(ANY_EDIT | bit_if(ANY_UNSTEPPED, has(edit, STARTS_ASLEEP)));
}

fn follow_switch(body: u32, switched: u32, given: u32, on: u32, off: u32) {
    if has(given, on | off) {
        set_trait(body, switched, has(given, on));
    }
}

fn replace_body(body: u32, given: u32) {
    let before = standing.state[body];
    var state = select(before, AWAKE, is_dynamic(body));
    var traits = standing.traits[body] & (IS_DRIVEN | SLEEPLESS | UNFREEZABLE);
    if has(given, ADDS_DYNAMIC) {
        state = AWAKE;
        traits = bit_if(SLEEPLESS, !is_on(CAN_SLEEP_BY_DEFAULT));
    } else if has(given, ADD_KINEMATIC | ADD_STATIC | REMOVE) {
        state = select(bit_if(STATIC, has(given, ADD_STATIC)), KINEMATIC, has(given, ADD_KINEMATIC));
        traits = 0u;
    }
    show_awake(body, false);
    count_state(before, NONE);
    standing.state[body] = state;
    states[body] = 0u;
    standing.traits[body] = traits | bit_if(RESTARTS | IS_NEWCOMER, state == AWAKE);
    standing.history[body] = 0u;
    standing.label[body] = body;
    standing.home[body] = read_world(body).x;
    if state != ABSENT && standing.home[body] >= WORLDS && standing.home[body] != NONE {
        blame(BAD_WORLD, body);
    }
    standing.marks[body] = 0u;
    atomicStore(&standing.request[body], 0u);
    standing.wait[body] = 0u;
    standing.live_head[body] = 0u;
    standing.live_count[body] = 0u;
    if FRONTIER {
        standing.kept_head[body] = 0u;
        standing.kept_count[body] = 0u;
        standing.load[body] = 0u;
        atomicStore(&standing.jolt[body], 0u);
    }
    if state == AWAKE {
        change_state(body, PENDING, AWAKE, BY_ADDED);
        // What was linked to it outdates the old island, whose label this may still be.
        atomicOr(&standing.island[body], IS_OUTDATED);
        stamp(ANY_OUTDATED);
        stamp(RESTARTS_ARE_DUE);
    }
}

// Finds the limits that a body's radius and profile give it. A static or kinematic one has the first.
@compute @workgroup_size(64)
fn classify_bodies(thread: Thread) {
    for (var it = sweep_for(EDITED, thread, in_this_step(control.any_edit), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let radius = read_radius(body).x;
        let size = max((min(radius, EXPONENT) + 0xfffu) >> 12u, SMALLEST_RADIUS) - SMALLEST_RADIUS;
        let profile = read_profile(body).x;
        let is_bad = size >= RADII || profile >= PROFILES;
        if HAS_CLASSES {
            standing.kind[body] = bit_if(profile * RADII + size, is_dynamic(body) && !is_bad);
        }
        set_trait(body, UNDESCRIBED, false);
        refuse_unless(body, !is_bad);
        if FRONTIER {
            let least = SMALLEST_RADIUS << 12u;
            properties.radius[body] = select(max(radius, least), least, is_bad);
            if !is_dynamic(body) {
                properties.radius[body] = bit_if(radius, radius < HUGE);
            }
            if has_edit(body, IS_NEW_BODY) {
                renew_cause(body, false);
            }
        }
    }
}

// A body that is to start asleep was added as any other, since only now is it known whether it may sleep.
@compute @workgroup_size(64)
fn start_asleep(thread: Thread) {
    for (var it = sweep_for(UNSTEPPED, thread, in_this_step(control.any_unstepped), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let is_never_ready = has(classes[kind_of(body)].fast_speeds_and_delay.z, NEVER_READY);
        if !can_sleep(body) || is_never_ready || control.wake_all != 0u {
            standing.edit[body] &= ~STARTS_ASLEEP;
            continue;
        }
        change_state(body, AWAKE, ASLEEP, BY_ADDED);
        set_trait(body, RESTARTS | IS_NEWCOMER, false);
        set_trait(body, IS_LISTED, true);
        standing.island[body] |= HAS_SLEEPERS;
        stamp(SLEEPERS_OUTDATED);
        if FRONTIER {
            standing.cause[body] = 0u;
            recheck(body, 0u);
        }
    }
}

fn refuse_unless(body: u32, is_valid: bool) {
    if !is_valid && is_dynamic(body) {
        set_trait(body, UNDESCRIBED, true);
        blame(BAD_PROPERTY, body);
    }
}
