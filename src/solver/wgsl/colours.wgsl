// Sorts the links into colours, of which no awake body has two links, so that a colour can be solved all at once.
//
// In each round a link claims a colour at both its ends, and wins it if no other link claimed it at either. Who
// came first plays no part, so neither does the order of the threads. The first round is for the colours of the
// last step, so only new links have to search. Those that win none are solved together, more gently.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> states: array<u32>;
@group(0) @binding(4) var<storage, read_write> links: array<Link>;
@group(0) @binding(5) var<storage, read_write> tallies: array<Tally>;
@group(0) @binding(6) var<storage, read_write> batches: array<CountedBatch>;
@group(0) @binding(7) var<storage, read_write> order: array<u32>;

// A `Batch`, while it is filled.
struct CountedBatch {
    manifolds: atomic<u32>,
    joints: atomic<u32>,
    start: u32,
    end: u32,
    colour: u32,
    padding: array<vec4<u32>, 14>,
}

const ALL_COLOURS = (1u << COLOURS) - 1u;
// Joints, and contacts with the ground, carry the most. They have this round to themselves.
const ROUND_OF_SUPPORTS = 1u;

fn link_count() -> u32 {
    return clock.manifolds + atomicLoad(&counters.awake_joints);
}

fn place_of(entry: u32) -> u32 {
    return select(arrayLength(&links) - 1u - (entry - clock.manifolds), entry, entry < clock.manifolds);
}

// The colours that were claimed at a body in a round, and those that were contested.
fn claims_at(body: u32, round: u32) -> vec2<u32> {
    if states[body] != AWAKE {
        return vec2(0u);
    }
    let claims = atomicLoad(&tallies[body].claims[round]);
    return vec2(claims & ALL_COLOURS, claims >> COLOURS);
}

fn claim(body: u32, round: u32, colour: u32) {
    let bit = 1u << colour;
    if states[body] == AWAKE && (atomicOr(&tallies[body].claims[round], bit) & bit) != 0u {
        atomicOr(&tallies[body].claims[round], bit << COLOURS);
    }
}

fn has_won(link: Link) -> bool {
    if link.round == NONE || link.round == 0u || link.colour == NO_COLOUR {
        return link.round == NONE;
    }
    let contested = claims_at(link.ends.x, link.round - 1u).y | claims_at(link.ends.y, link.round - 1u).y;
    return (contested & (1u << link.colour)) == 0u;
}

// One at random, since neighbours that all took the lowest would contest it for ever.
fn free_colour(link: Link, salt: u32) -> u32 {
    var free = ALL_COLOURS;
    for (var round = 0u; round < link.round; round++) {
        let first = claims_at(link.ends.x, round);
        let second = claims_at(link.ends.y, round);
        free &= ~((first.x & ~first.y) | (second.x & ~second.y));
    }
    if free == 0u {
        return NO_COLOUR;
    }
    let draw = hash(hash_pair(link.ends) ^ hash_pair(vec2(salt, free * ROUNDS + link.round)));
    for (var skipped = draw % countOneBits(free); skipped > 0u; skipped--) {
        free &= free - 1u;
    }
    return firstTrailingBit(free);
}

@compute @workgroup_size(64)
fn claim_colours(thread: Thread) {
    let count = link_count();
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let place = place_of(entry);
        if links[place].round == NONE {
            continue;
        }
        var link = links[place];
        if has_won(link) {
            links[place].round = NONE;
            continue;
        }
        let is_joint = entry >= clock.manifolds;
        let is_support = is_joint || min(states[link.ends.x], states[link.ends.y]) < AWAKE;
        if link.round == ROUND_OF_SUPPORTS && !is_support {
            link.colour = NO_COLOUR;
        } else if link.round > 0u {
            // Two joints may have the same ends. A manifold's index depends on the threads, and must not count.
            link.colour = free_colour(link, select(0u, link.source, is_joint));
        }
        if link.colour != NO_COLOUR {
            claim(link.ends.x, link.round, link.colour);
            claim(link.ends.y, link.round, link.colour);
        }
        links[place].colour = link.colour;
        links[place].round++;
    }
}

@compute @workgroup_size(64)
fn fill_batches(thread: Thread) {
    let count = link_count();
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let link = links[place_of(entry)];
        let is_awake = vec2(states[link.ends.x], states[link.ends.y]) == vec2(AWAKE);
        if !any(is_awake) {
            continue;
        }
        let colour = select(NO_COLOUR, link.colour, has_won(link));
        if colour == NO_COLOUR {
            links[place_of(entry)].colour = NO_COLOUR;
            for (var side = 0u; side < 2u; side++) {
                if is_awake[side] {
                    atomicAdd(&tallies[link.ends[side]].uncoloured, 1u);
                }
            }
        }
        if entry < clock.manifolds {
            order[batches[colour].start + atomicAdd(&batches[colour].manifolds, 1u)] = link.source;
        } else {
            order[batches[colour].end - 1u - atomicAdd(&batches[colour].joints, 1u)] = link.source;
        }
    }
}
