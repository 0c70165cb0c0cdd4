// Carries each pair's impulses, colour and places from step to step, and through any length of sleep.
//
// Nothing is ever deleted from this hash table. A memory holds until one of its bodies is moved without it,
// and from then on its slot is free. So the memories of sleepers cost nothing to keep.

struct Memory {
    ends: vec2<u32>,
    // The last in which the pair had a manifold; zero if the slot was never used.
    step: atomic<u32>,
    colour: u32,
    roll: vec3<f32>,
    count: u32,
    place: u32,
    places: u32,
    arms: array<vec3<f32>, 4>,
    impulses: array<vec3<f32>, 4>,
}

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> bodies: array<Body>;
@group(0) @binding(4) var<storage, read_write> manifolds: array<Manifold>;
@group(0) @binding(5) var<storage, read_write> links: array<Link>;
@group(0) @binding(6) var<storage, read_write> memories: array<Memory>;

// The table is at most two thirds full, so fewer than one pair in 10^11 finds all these slots taken.
const PROBES = 64u;

fn slot_for(ends: vec2<u32>, probe: u32) -> u32 {
    return hash(hash_pair(ends) + probe) % arrayLength(&memories);
}

fn still_holds(ends: vec2<u32>, step: u32) -> bool {
    return step != 0u && step >= max(bodies[ends.x].stamp, bodies[ends.y].stamp);
}

fn find(ends: vec2<u32>) -> u32 {
    for (var probe = 0u; probe < PROBES; probe++) {
        let slot = slot_for(ends, probe);
        let step = atomicLoad(&memories[slot].step);
        if step == 0u {
            break;
        } else if all(memories[slot].ends == ends) && still_holds(ends, step) {
            return slot;
        }
    }
    return NONE;
}

@compute @workgroup_size(64)
fn recall(thread: Thread) {
    let count = min(atomicLoad(&counters.manifolds), arrayLength(&manifolds));
    for (var index = clock.manifolds + thread.id.x; index < count; index += stride(thread)) {
        let ends = manifolds[index].ends;
        let slot = find(ends);
        links[index] = Link(ends, index, NO_COLOUR, 0u);
        manifolds[index].slot = slot;
        manifolds[index].roll = ZERO;
        manifolds[index].places = 0u;
        if slot == NONE {
            continue;
        }
        let was_listed = atomicExchange(&memories[slot].step, clock.step) + 1u == clock.step;
        if was_listed && clock.repacks == 0u {
            manifolds[index].place = memories[slot].place;
            manifolds[index].places = memories[slot].places;
        }
        links[index].colour = memories[slot].colour;
        manifolds[index].roll = memories[slot].roll;
        for (var old = 0u; old < memories[slot].count; old++) {
            hand_down(index, memories[slot].arms[old], memories[slot].impulses[old]);
        }
    }
}

// The nearest new point inherits an old one's impulse, so the pair's force lasts however its points change.
fn hand_down(index: u32, arm: vec3<f32>, impulse: vec3<f32>) {
    var heir = 0u;
    var least = 3e38;
    for (var point = 0u; point < manifolds[index].count; point++) {
        let apart = distance(manifolds[index].points[point].arm, arm);
        heir = select(heir, point, apart < least);
        least = min(least, apart);
    }
    manifolds[index].points[heir].impulse += impulse;
}

fn take_slot(ends: vec2<u32>) -> u32 {
    for (var probe = 0u; probe < PROBES; probe++) {
        let slot = slot_for(ends, probe);
        let is_free = !still_holds(memories[slot].ends, atomicLoad(&memories[slot].step));
        // Of the threads that want it, one finds the old step there.
        if is_free && atomicExchange(&memories[slot].step, clock.step) != clock.step {
            return slot;
        }
    }
    return NONE;
}

@compute @workgroup_size(64)
fn remember(thread: Thread) {
    for (var index = thread.id.x; index < clock.manifolds; index += stride(thread)) {
        let ends = manifolds[index].ends;
        var slot = manifolds[index].slot;
        if slot == NONE {
            slot = take_slot(ends);
        }
        if slot == NONE {
            atomicStore(&counters.forgotten, 1u);
            continue;
        }
        let count = manifolds[index].count;
        memories[slot].ends = ends;
        memories[slot].colour = links[index].colour;
        memories[slot].roll = manifolds[index].roll;
        memories[slot].count = count;
        memories[slot].place = manifolds[index].place;
        memories[slot].places = manifolds[index].places;
        for (var point = 0u; point < count; point++) {
            memories[slot].arms[point] = manifolds[index].points[point].arm;
            memories[slot].impulses[point] = manifolds[index].points[point].impulse;
        }
    }
}
