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
        let relapses = bit_if(min(standing.relapses[body] + 1u, MOST_RELAPSES), has_trait(body, WAS_UPSET));
        standing.relapses[body] = relapses;
        wait_until(body, rounds_later(step_end(), (1u << relapses) - 1u));
        set_trait(body, WAS_UPSET, true);
    }
}

// Whether an awake body rests, and will be ready if it goes on so.
fn is_settling(body: u32) -> bool {
    return !is_ready(body) && !is_failing(body) && can_sleep(body);
}

// A thread's share of the bodies that were awake in this step, if any world has a round.
fn share_of_round(thread: Thread) -> vec2<u32> {
    return share(thread, bit_if(awake_count(), in_this_step(ANY_ROUND)));
}

@compute @workgroup_size(64)
fn nominate_bodies(thread: Thread) {
    for (var own = share_of_round(thread); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if !is_awake(body) {
            continue;
        }
        let is_waiting = has_trait(body, WAS_UPSET) && is_before(step_end(), waits_until(body));
        if has_round(body) && !is_waiting {
            wait_until(body, step_end());
        }
        if has_round(body) && is_ready(body) && !is_waiting && !is_marked(body, HELD) && is_free(body) {
            mark(body, NOMINATED);
        } else if has_joint(body) && (is_waiting || (is_settling(body) && !has_trait(body, IS_DRIVEN))) {
            enqueue(body);
        }
        // The tallies are by label.
        let tallies = TALLIES * standing.label[body];
        for (var tally = 0u; tally < TALLIES; tally++) {
            atomicStore(&standing.tallies[tallies + tally], 0u);
        }
    }
    notice_cut_loops();
}

// A mechanism that froze piece by piece would set what is left of it swinging each time.
fn hold_mechanism(end: End) {
    if has(end.flags, JOINT) && unmark(end.other, NOMINATED) {
        enqueue(end.other);
    }
}

const NOMINEES: u32 = 0u;
const LOOSE_NOMINEES: u32 = 1u;
const MOVING: u32 = 2u;
const SETTLING: u32 = 3u;

fn count_in_island(body: u32, tally: u32, counts: bool) {
    if counts {
        atomicAdd(&standing.tallies[TALLIES * standing.label[body] + tally], 1u);
    }
}

fn tally_of(body: u32, tally: u32) -> u32 {
    return atomicLoad(&standing.tallies[TALLIES * standing.label[body] + tally]);
}

// An island that is frozen in part already only gains by freezing more.
fn is_all_awake(body: u32) -> bool {
    return atomicLoad(&standing.sleepers[standing.label[body]]) == 0u;
}

@compute @workgroup_size(64)
fn tally_islands(thread: Thread) {
    for (var own = share_of_round(thread); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if is_awake(body) && is_all_awake(body) {
            count_in_island(body, NOMINEES, is_marked(body, NOMINATED));
            count_in_island(body, LOOSE_NOMINEES, is_marked(body, NOMINATED) && !has_joint(body));
            count_in_island(body, MOVING, is_failing(body));
            count_in_island(body, SETTLING, is_settling(body));
        }
    }
}

fn pays(body: u32) -> bool {
    let members = atomicLoad(&standing.members[standing.label[body]]);
    let nominees = tally_of(body, NOMINEES);
    let restless = max(tally_of(body, MOVING) + tally_of(body, SETTLING) / 8u, 1u);
    return 3u * tally_of(body, LOOSE_NOMINEES) >= members || nominees >= (restless - 1u) * min(members - nominees, REACH);
}

@compute @workgroup_size(64)
fn confirm_nominees(thread: Thread) {
    for (var own = share_of_round(thread); own.x < own.y; own.x += 64u) {
        let body = control.awake[own.x];
        if is_marked(body, NOMINATED) && is_all_awake(body) && !pays(body) {
            unmark(body, NOMINATED);
        }
    }
}
