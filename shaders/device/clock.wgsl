// The start of a step: the clock, and each world's own.

@compute @workgroup_size(1)
fn open_step() {
    control.step += 1u;
    let now = later(step_start(), control.ticks);
    let nanos = control.carry + rules.nanos;
    control.now = array(now.x, now.y);
    control.ticks = rules.step.ticks + nanos / 1000u;
    control.carry = nanos % 1000u;
    control.last_dt = control.dt;
    control.dt = rules.dt;

    // After a fault links may be missing, so nothing that sleeps can be trusted.
    let has_changed = control.epoch != rules.epoch && control.step > 1u;
    let had_fault = control.faults != 0u || control.is_open != 0u;
    control.wake_all = select(bit_if(BY_SETTINGS_CHANGED, has_changed), BY_INVALID_VALUE, had_fault);
    control.epoch = rules.epoch;
    control.was_unfinished = control.is_open;
    control.faults = bit_if(UNFINISHED_STEP, control.is_open != 0u);
    control.unreported |= control.faults;
    if control.is_open != 0u {
        control.kept_are_due = 2u * control.step;
        control.any_woke = 2u * control.step - 1u;
        control.any_outdated = 2u * control.step;
        control.sleepers_outdated = 2u * control.step;
        control.old_pairs = max(control.old_pairs, control.fresh_pairs);
    } else {
        control.side = 1u - control.side;
        control.old_pairs = control.listed_pairs;
        control.old_waits = min(control.new_waits, WAIT_ROOM);
        control.new_waits = 0u;
    }
    control.is_open = 1u;
    control.had_checking = control.checking_count[0];
    control.had_sleepers = control.checking_count[0] | control.asleep_count[0];

    control.total_wakes = later(control.total_wakes, control.wakes[0]);
    control.total_sleeps = later(control.total_sleeps, control.sleeps[0]);
    control.wakes[0] = 0u;
    control.sleeps[0] = 0u;
    control.event_count[0] = min(control.event_count[0], SIGN);
    control.woken_counts = array(0u, 0u);
    control.watched_count[0] = 0u;
    control.work_counts = array(0u, 0u);
    control.origin_counts = array(0u, 0u, 0u);

    let free = u32(max(i32(control.free_kept[0]), 0));
    let end = kept_count();
    control.free_kept[0] = bit_if(free, free < end);
    control.kept_end = bit_if(end, free < end);
}

// Each world counts its rounds and its turns to relax from its own start.
@compute @workgroup_size(64)
fn open_worlds(thread: Thread) {
    for (var own = share(thread, BLOCKS); own.x < own.y; own.x += 64u) {
        age_rows(own.x);
    }
    for (var own = share(thread, WORLDS + 1u); own.x < own.y; own.x += 64u) {
        let world = own.x;
        let now = step_start();
        if world < WORLDS && host_resets[world] != 0u {
            host_resets[world] = 0u;
            control.world_reset_in[world] = clock.step;
            control.world_start[2u * world] = now.x;
            control.world_start[2u * world + 1u] = now.y;
            stamp(ANY_RESET);
        }
        if FRONTIER {
            if control.world_has_round[world] != 0u {
                control.world_last_round[2u * world] = now.x;
                control.world_last_round[2u * world + 1u] = now.y;
            }
            let has_round = is_on(MARGIN) && into_round(world) + clock.ticks >= rules.round;
            control.world_has_round[world] = u32(has_round);
            if has_round {
                stamp(ANY_ROUND);
            }
        }
    }
}

fn age_of(world: u32) -> vec2<u32> {
    let now = step_start();
    let start = vec2(control.world_start[2u * world], control.world_start[2u * world + 1u]);
    return vec2(now.x - start.x, now.y - start.y - u32(now.x < start.x));
}

// The world's age modulo a round.
fn into_round(world: u32) -> u32 {
    let age = age_of(world);
    var high = age.y % rules.round;
    for (var bit = 0u; bit < 32u && high != 0u; bit++) {
        high = 2u * high % rules.round;
    }
    return (high + age.x % rules.round) % rules.round;
}
