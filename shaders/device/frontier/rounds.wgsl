// When bodies freeze, where there is a margin. The twin of `sleep/frontier/rounds.rs`.

fn has_round(body: u32) -> bool {
    return control.world_has_round[home_of(body)] != 0u;
}

fn waits_until(body: u32) -> vec2<u32> {
    return vec2(standing.waits_until[2u * body], standing.waits_until[2u * body + 1u]);
}

fn wait_until(body: u32, time: vec2<u32>) {
    standing.waits_until[2u * body] = time.x;
    standing.waits_until[2u * body + 1u] = time.y;
}

fn rounds_later(time: vec2<u32>, rounds: u32) -> vec2<u32> {
    let high = (rules.round >> 16u) * rounds;
    return later(later(time, (rules.round & 0xffffu) * rounds), high << 16u) + vec2(0u, high >> 16u);
}

// No round visits a sleeper, so this is for one that wakes.
fn forget_old_upset(body: u32) {
    let world = home_of(body);
    let last_round = vec2(control.world_last_round[2u * world], control.world_last_round[2u * world + 1u]);
    if !is_before(last_round, rounds_later(waits_until(body), MEMORY)) {
        set_trait(body, WAS_UPSET, false);
    }
}

// For a body that should not have frozen.
fn upset(body: u32) {
    if is_on(MARGIN) {
        let before = (standing.traits[body] & RELAPSES) >> firstTrailingBit(RELAPSES);
        let relapses = bit_if(min(before + 1u, MOST_RELAPSES), has_trait(body, WAS_UPSET));
        standing.traits[body] = (standing.traits[body] & ~RELAPSES) | (relapses << firstTrailingBit(RELAPSES));
        wait_until(body, rounds_later(step_end(), (1u << relapses) - 1u));
        set_trait(body, WAS_UPSET, true);
    }
}

// Whether an awake body rests, and will be ready if it goes on so.
fn is_settling(body: u32) -> bool {
    return !is_ready(body) && !is_failing(body) && can_sleep(body);
}

// A thread's share of the bodies that were awake in this step, if this stamp is of it.
fn share_if(thread: Thread, when: u32) -> vec2<u32> {
    return share(thread, bit_if(awake_count(), in_this_step(when)));
}

@compute @workgroup_size(64)
fn nominate_bodies(thread: Thread) {
    var last_label = NONE;
    for (var own = share_if(thread, control.any_round); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if !is_awake(body) {
            continue;
        }
        let is_waiting = has_trait(body, WAS_UPSET) && is_before(step_end(), waits_until(body));
        if has_round(body) {
            follow_newcomer(body);
        }
        if has_round(body) && !is_waiting {
            wait_until(body, step_end());
        }
        if has_round(body) && is_ready(body) && !is_waiting && !is_marked(body, HELD) && is_free(body) {
            mark(body, NOMINATED);
            stamp(ANY_NOMINATED);
        } else if has_joint(body) && (is_waiting || (is_settling(body) && !has_trait(body, IS_DRIVEN))) {
            enqueue(body);
        }
        let label = standing.label[body];
        if label != last_label {
            atomicStore(&standing.nominees[label], 0u);
            atomicStore(&standing.loose_nominees[label], 0u);
            atomicStore(&standing.restless[label], 0u);
            last_label = label;
        }
    }
}

// A mechanism that froze piece by piece would set what is left of it swinging each time.
fn hold_mechanism(end: End) {
    if has(end.flags, JOINT) && unmark(end.other, NOMINATED) {
        enqueue(end.other);
    }
}

// A body that is settling will soon rest, so it takes this many to count as one that moves.
const SETTLING_TO_A_MOVER: u32 = 8u;

// An island that is frozen in part already only gains by freezing more, and needs no tally.
@compute @workgroup_size(64)
fn tally_islands(thread: Thread) {
    for (var own = share_if(thread, control.any_nominated); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if is_awake(body) && is_all_awake(body) {
            let label = standing.label[body];
            add_to_nominees(label, u32(is_marked(body, NOMINATED)));
            add_to_loose_nominees(label, u32(is_marked(body, NOMINATED) && !has_joint(body)));
            add_to_restless(label, select(u32(is_settling(body)), SETTLING_TO_A_MOVER, is_failing(body)));
        }
    }
}

fn pays(body: u32) -> bool {
    let label = standing.label[body];
    let members = standing.members[label];
    let nominees = standing.nominees[label];
    let restless = max(standing.restless[label] / SETTLING_TO_A_MOVER, 1u);
    return 3u * standing.loose_nominees[label] >= members || nominees >= (restless - 1u) * min(members - nominees, REACH);
}

@compute @workgroup_size(64)
fn confirm_nominees(thread: Thread) {
    for (var own = share_if(thread, control.any_nominated); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if is_marked(body, NOMINATED) && is_all_awake(body) && !pays(body) {
            unmark(body, NOMINATED);
        }
    }
}
