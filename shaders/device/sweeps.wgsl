// Finds the bodies that a pass must visit, without looking at all.
//
// A *row* is 64 bodies, one for each thread of a workgroup, and a *block* is 16 rows. A block has words with a bit
// for each row, which say where there may be something to do.

fn row_bit(body: u32) -> u32 {
    return 1u << (body % BLOCK / 64u);
}

var<private> last_stirred: u32 = NONE;

// Has the sweeps of this step and the next visit the body's row.
fn stir(body: u32) {
    if body / 64u != last_stirred {
        last_stirred = body / 64u;
        atomicOr(&control.stirred_rows[body / BLOCK], row_bit(body));
    }
}

// A step's stirred rows move to the high half of their word in the next.
fn age_rows(block: u32) {
    control.stirred_rows[block] <<= 16u;
    control.rebuilt_rows[block] = 0u;
}

fn rows_to_visit(block: u32, wanted: u32) -> u32 {
    if wanted == OUTDATED {
        return control.awake_rows[block];
    } else if wanted == RELABELLED {
        return (atomicLoad(&control.rebuilt_rows[block]) >> (16u * params.is_end)) & 0xffffu;
    }
    let rows = atomicLoad(&control.stirred_rows[block]);
    return (rows | (rows >> 16u)) & 0xffffu;
}

// A thread's way through its share of the bodies: those of the rows that may hold what it wants, or of all.
struct Sweep {
    body: u32,
    end: u32,
    is_whole: bool,
    wanted: u32,
}

// What a sweep may want.
const ANY: u32 = 0u;
const EDITED: u32 = 1u;
const OUTDATED: u32 = 2u;
const RELABELLED: u32 = 3u;
const REQUESTED: u32 = 4u;
const WAKING: u32 = 5u;
const WOKEN: u32 = 6u;
const PRUNED: u32 = 7u;
const WATCHABLE: u32 = 8u;
const UNFIT: u32 = 9u;
const UNSTEPPED: u32 = 10u;

fn is_wanted(body: u32, wanted: u32) -> bool {
    if wanted == EDITED {
        return has_edit(body, DESCRIBED);
    } else if wanted == UNSTEPPED {
        return has_edit(body, STARTS_ASLEEP);
    } else if wanted == OUTDATED {
        return is_dynamic(body) && island_is(body, IS_OUTDATED);
    } else if wanted == RELABELLED {
        return is_marked(body, REBUILT);
    } else if wanted == REQUESTED {
        return atomicLoad(&standing.request[body]) != 0u;
    } else if wanted == WAKING {
        let is_reached = (FRONTIER && is_marked(body, REACHED)) || island_is(body, WAKES_WHOLE);
        return atomicLoad(&standing.request[body]) != 0u || (is_reached && is_sleeper(body));
    } else if wanted == WOKEN {
        return is_marked(body, JUST_WOKE);
    } else if wanted == PRUNED {
        return is_marked(body, MUST_PRUNE);
    } else if wanted == WATCHABLE {
        return is_watchable(body);
    } else if wanted == UNFIT {
        return is_watchable(body) && (!island_is(body, HAS_GROUND) || has_trait(body, UNFREEZABLE));
    }
    return true;
}

// Finding the next body is a loop of its own, which software drivers run far faster than a branch.
fn seek(start: Sweep) -> Sweep {
    var it = start;
    while it.body < it.end {
        if !it.is_whole {
            let ahead = (rows_to_visit(it.body / BLOCK, it.wanted) | 0x10000u) >> (it.body % BLOCK / 64u);
            if ahead % 2u == 0u {
                it.body += 64u * firstTrailingBit(ahead);
                continue;
            }
        }
        if is_wanted(it.body, it.wanted) {
            break;
        }
        it.body += 64u;
    }
    return it;
}

fn sweep_for(wanted: u32, thread: Thread, is_due: bool, is_whole: bool) -> Sweep {
    let own = share(thread, bit_if(sizes.bodies, is_due));
    return seek(Sweep(own.x, own.y, is_whole, wanted));
}

fn sweep_on(it: Sweep) -> Sweep {
    return seek(Sweep(it.body + 64u, it.end, it.is_whole, it.wanted));
}
