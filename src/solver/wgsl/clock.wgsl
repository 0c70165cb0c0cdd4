// The books that one thread keeps between passes.

@group(0) @binding(1) var<storage, read_write> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read_write> batches: array<Batch>;
@group(0) @binding(4) var<storage, read> pairs: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read> manifolds: array<Manifold>;
@group(0) @binding(6) var<storage, read> contacts: array<Contact>;

// So many empty places are too few to be worth moving every contact for.
const FEW_PLACES = 64u;

@compute @workgroup_size(1)
fn tick() {
    // Contacts keep their places, and new ones go to the end. The list is packed again before its empty places
    // outnumber the held ones, or take half of the room that is to spare.
    let room = arrayLength(&contacts);
    let held = min(atomicExchange(&counters.held_places, 0u), room);
    let repacks = atomicLoad(&counters.contacts) > held + min(held + FEW_PLACES, (room - held) / 2u);
    if repacks {
        atomicStore(&counters.contacts, 0u);
    }
    clock = Clock(clock.step + 1u, 0u, 0u, u32(repacks), 0u, 0u, clock.fresh_entries);
    atomicStore(&counters.movers, 0u);
    atomicStore(&counters.manifolds, 0u);
    atomicStore(&counters.awake_joints, 0u);
    for (var colour = 0u; colour <= COLOURS; colour++) {
        batches[colour].manifolds = 0u;
        batches[colour].joints = 0u;
    }
}

// The grid is made afresh before a third of its entries are out of date, or it runs out of room.
@compute @workgroup_size(1)
fn plan_grid() {
    let wanted = atomicLoad(&counters.entries) + atomicExchange(&counters.wanted_entries, 0u);
    let most = min(clock.fresh_entries + clock.fresh_entries / 2u, config.grid_room);
    if atomicExchange(&counters.must_refile, 0u) != 0u || wanted > most {
        clock.refiles = 1u;
        atomicStore(&counters.entries, 0u);
    }
}

@compute @workgroup_size(1)
fn end_search() {
    let found_pairs = atomicExchange(&counters.pairs, 0u);
    let found_manifolds = atomicLoad(&counters.manifolds);
    clock.fresh_entries = select(clock.fresh_entries, atomicLoad(&counters.entries), clock.refiles != 0u);
    atomicMax(&counters.most_entries, clock.fresh_entries);
    atomicMax(&counters.most_pairs, found_pairs);
    atomicMax(&counters.most_manifolds, found_manifolds);
    atomicMax(&counters.most_contacts, atomicLoad(&counters.contacts));
    clock.lost_contacts |= u32(found_pairs > arrayLength(&pairs) || found_manifolds > arrayLength(&manifolds));
    atomicStore(&counters.large_searchers, 0u);
    atomicStore(&counters.joints_changed, 0u);
    clock.searches++;
    clock.manifolds = min(found_manifolds, arrayLength(&manifolds));
}

// A reader of the contacts must not take a list that lacks some for complete, so its length then passes its room.
@compute @workgroup_size(1)
fn end_step() {
    if clock.lost_contacts != 0u || atomicLoad(&counters.cut_short) == clock.step {
        atomicMax(&counters.contacts, arrayLength(&contacts) + 1u);
    }
}
