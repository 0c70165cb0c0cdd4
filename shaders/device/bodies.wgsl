// Reading and marking bodies.

fn is_awake(body: u32) -> bool {
    return standing.state[body] == AWAKE;
}

fn is_sleeper(body: u32) -> bool {
    return standing.state[body] - CHECKING <= ASLEEP - CHECKING;
}

fn is_dynamic(body: u32) -> bool {
    return standing.state[body] - AWAKE <= ASLEEP - AWAKE;
}

fn is_ground(body: u32) -> bool {
    return standing.state[body] >= STATIC;
}

fn has_trait(body: u32, traits: u32) -> bool {
    return has(standing.traits[body], traits);
}

// Only the body's own thread may call it.
fn set_trait(body: u32, traits: u32, is_set: bool) {
    standing.traits[body] = (standing.traits[body] & ~traits) | bit_if(traits, is_set);
}

fn has_edit(body: u32, edits: u32) -> bool {
    return has(standing.edit[body], edits);
}

fn is_marked(body: u32, marks: u32) -> bool {
    return has(atomicLoad(&standing.marks[body]), marks);
}

// Returns whether this call set it.
fn mark(body: u32, bit: u32) -> bool {
    if (atomicLoad(&standing.marks[body]) & bit) == bit {
        return false;
    }
    stir(body);
    return !has(atomicOr(&standing.marks[body], bit), bit);
}

// Returns whether this call cleared it.
fn unmark(body: u32, marks: u32) -> bool {
    return is_marked(body, marks) && has(atomicAnd(&standing.marks[body], ~marks), marks);
}

fn island_is(body: u32, bits: u32) -> bool {
    let label = standing.label[body];
    return has(atomicLoad(&standing.island[label]), bits);
}

// Returns whether this call set any of them.
fn tell_island(body: u32, bits: u32) -> bool {
    let label = standing.label[body];
    if (atomicLoad(&standing.island[label]) & bits) == bits {
        return false;
    }
    stir(label);
    return (atomicOr(&standing.island[label], bits) & bits) != bits;
}

fn is_supported(body: u32) -> bool {
    return island_is(body, HAS_GROUND | HAS_GRACE);
}

// Under `frontier`, whether its island has no sleeper.
fn is_all_awake(body: u32) -> bool {
    let label = standing.label[body];
    return atomicLoad(&standing.sleepers[label]) == 0u;
}

fn is_ready(body: u32) -> bool {
    return (standing.verdict[body] & CODE) == IS_READY;
}

fn is_failing(body: u32) -> bool {
    return (standing.verdict[body] & CODE) > IS_READY;
}

fn is_fast(body: u32) -> bool {
    return has(standing.verdict[body], IS_FAST);
}

// Turns the verdict on a ready body into that on one which merely rests.
fn unready(verdict: u32) -> u32 {
    return select(verdict, verdict & IS_FAST, (verdict & CODE) == IS_READY);
}

fn withhold_ready(body: u32) {
    standing.verdict[body] = unready(standing.verdict[body]);
}

fn has_unready(body: u32) -> bool {
    let label = standing.label[body];
    return standing.vetoed_in[label] == clock.step;
}

// Its place in the table of classes.
fn kind_of(body: u32) -> u32 {
    if !HAS_CLASSES {
        return 0u;
    }
    return standing.kind[body];
}

fn delay_of(body: u32) -> u32 {
    return classes[kind_of(body)].fast_speeds_and_delay.z & ~NEVER_READY;
}

fn may_sleep(traits: u32) -> bool {
    return is_on(SLEEP_ENABLED) && !has(traits, SLEEPLESS | UNDESCRIBED);
}

fn can_sleep(body: u32) -> bool {
    return may_sleep(standing.traits[body]);
}

fn has_sleepers() -> bool {
    return control.had_sleepers != 0u;
}

// A body of no world has the last entry of the worlds' columns.
fn home_of(body: u32) -> u32 {
    return min(standing.home[body], WORLDS);
}

// Clears what held only for the last moment. After the solver that includes the chains of live links that
// are out of date, which under `island` is all of them.
@compute @workgroup_size(64)
fn tidy_bodies(thread: Thread) {
    let is_whole = control.was_unfinished != 0u;
    for (var it = sweep_for(ANY, thread, true, is_whole); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let marks = standing.marks[body];
        let unchains = is_whole || (is_end() && (!FRONTIER || has(marks, MUST_RECHAIN)));
        let cleared = PASSING_MARKS | bit_if(HAS_LIVE_JOINT | MUST_RECHAIN, unchains);
        // One that is waiting must know whether its lost link is back.
        let minds = !FRONTIER && is_end() && has_trait(body, WAITED);
        standing.marks[body] = (marks & ~cleared) | bit_if(UNCHAINED, FRONTIER && unchains) | bit_if(MINDS_LOSSES, minds);
        standing.island[body] &= ~PASSING_OF_ISLAND;
        if unchains {
            standing.live_head[body] = 0u;
            standing.live_count[body] = 0u;
        }
        let edit = standing.edit[body];
        if edit != 0u {
            standing.edit[body] = select(bit_if(CARRIED_BEFORE, has(edit, CARRIES)), edit & ~CARRIED_BEFORE, is_end());
            set_trait(body, bit_if(IS_LISTED, !is_end()), false);
        }
        if FRONTIER {
            standing.borne[body] = 0u;
            standing.jolted[body] = 0u;
        }
    }
}
