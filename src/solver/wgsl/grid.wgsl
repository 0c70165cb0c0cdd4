// Files the bodies in the grid, sleepers too.
//
// A body is filed again only when it reaches other cells, and its old entries stay in their chains. Once those are
// many, or a body comes or goes, the whole grid is made afresh.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read_write> bounds: array<Bounds>;
@group(0) @binding(4) var<storage, read_write> buckets: array<atomic<u32>>;
// Each body has the one at its own index for when it is large, and the rest are shared.
@group(0) @binding(5) var<storage, read_write> entries: array<Entry>;

@compute @workgroup_size(64)
fn empty_buckets(thread: Thread) {
    for (var bucket = thread.id.x; bucket < clock.refiles * arrayLength(&buckets); bucket += stride(thread)) {
        atomicStore(&buckets[bucket], 0u);
    }
}

@compute @workgroup_size(64)
fn file_bodies(thread: Thread) {
    let count = arrayLength(&bounds);
    for (var body = thread.id.x; body < count; body += stride(thread)) {
        while body < count && clock.refiles == 0u && bounds[body].first_entry != NONE {
            body += stride(thread);
        }
        if body < count && (bounds[body].traits & IS_PRESENT) != 0u {
            file(body);
        }
    }
    if is_cut_short(thread) {
        atomicStore(&counters.cut_short, clock.step);
    }
}

fn file(body: u32) {
    let own = bounds[body];
    var is_large = is_too_large(own);
    var start = body;
    if !is_large {
        let cells = cell_count(own);
        start = arrayLength(&bounds) + atomicAdd(&counters.entries, cells);
        // A body for which the grid has no room counts as large. That is slow, but loses no pair.
        is_large = start + cells > arrayLength(&entries);
        let first = cell_of(own.low);
        let last = cell_of(own.high);
        var cell = first;
        for (var entry = start; entry < start + cells && !is_large; entry++) {
            chain(entry, body, key_of(cell), own.world);
            cell = cell_after(cell, first, last);
        }
    }
    if is_large {
        chain(body, body, LARGE_KEY, own.world);
    }
    bounds[body].first_entry = start;
    bounds[body].traits = (own.traits & ~IS_LARGE) | select(0u, IS_LARGE, is_large);
}

fn chain(entry: u32, body: u32, key: u32, world: u32) {
    entries[entry] = Entry(body, key, atomicExchange(&buckets[bucket_of(key, world)], entry + 1u));
}
