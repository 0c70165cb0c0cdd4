// The broad phase: lists once each pair whose bounds overlap, and of which an end searches.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> bounds: array<Bounds>;
@group(0) @binding(4) var<storage, read> buckets: array<u32>;
@group(0) @binding(5) var<storage, read> entries: array<Entry>;
@group(0) @binding(6) var<storage, read_write> pairs: array<vec2<u32>>;

// The movers have their turn in the first search.
fn searcher_count() -> u32 {
    return select(args.w, member_count(), clock.searches == 0u);
}

fn has_searched(it: Bounds) -> bool {
    return clock.searches > 0u && (it.traits & SEARCHES_FIRST) != 0u;
}

fn searches(body: u32, it: Bounds) -> bool {
    return select(states[body] == AWAKE, (it.traits & SEARCHES_FIRST) != 0u, clock.searches == 0u);
}

fn may_touch(a: Bounds, b: Bounds) -> bool {
    let overlaps = all(a.low <= b.high) && all(b.low <= a.high);
    return overlaps && ((a.traits | b.traits) & IS_DYNAMIC) != 0u && !has_searched(a) && !has_searched(b);
}

fn add_pair(a: u32, b: u32) {
    let place = atomicAdd(&counters.pairs, 1u);
    if place < arrayLength(&pairs) {
        pairs[place] = vec2(a, b);
    }
}

@compute @workgroup_size(64)
fn pair_by_cells(thread: Thread) {
    let count = searcher_count();
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let body = member(entry);
        if body == NONE {
            continue;
        }
        let own = bounds[body];
        if (own.traits & IS_LARGE) != 0u {
            atomicAdd(&counters.large_searchers, 1u);
        } else if (own.traits & IS_PRESENT) != 0u {
            let first = cell_of(own.low);
            let last = cell_of(own.high);
            for (var cell = first; cell.z <= last.z; cell = cell_after(cell, first, last)) {
                search_cell(body, own, cell);
            }
        }
    }
    if is_cut_short(thread) {
        atomicStore(&counters.cut_short, clock.step);
    }
}

fn search_cell(body: u32, own: Bounds, cell: vec3<i32>) {
    let key = key_of(cell);
    for (var next = buckets[bucket_of(key, own.world)]; next != 0u; ) {
        let place = next - 1u;
        let entry = entries[place];
        next = entry.next;
        if entry.key == key && entry.body != body && place >= bounds[entry.body].first_entry {
            let other = bounds[entry.body];
            // Two bodies may share many cells. They meet in the one where their overlap begins.
            let meets_here = other.world == own.world && all(cell_of(max(own.low, other.low)) == cell);
            if meets_here && may_touch(own, other) && (body < entry.body || !searches(entry.body, other)) {
                add_pair(body, entry.body);
            }
        }
    }
}

// A pair with a large body is found from its other end. So in a step in which a large body searches, all bodies
// must look for it, even those that sleep.
@compute @workgroup_size(64)
fn pair_with_large(thread: Thread) {
    let visits_all = atomicLoad(&counters.large_searchers) > 0u;
    let count = select(searcher_count(), arrayLength(&bounds), visits_all);
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        var body = entry;
        if !visits_all {
            body = member(entry);
        }
        if body != NONE && (bounds[body].traits & IS_PRESENT) != 0u {
            let own = bounds[body];
            search_large(body, own, own.world);
            if own.world != EVERY_WORLD {
                search_large(body, own, EVERY_WORLD);
            }
        }
    }
    if is_cut_short(thread) {
        atomicStore(&counters.cut_short, clock.step);
    }
}

fn search_large(body: u32, own: Bounds, world: u32) {
    let sees_us_too = (own.traits & IS_LARGE) != 0u && own.world == world;
    for (var next = buckets[bucket_of(LARGE_KEY, world)]; next != 0u; ) {
        let entry = entries[next - 1u];
        next = entry.next;
        if entry.key == LARGE_KEY && (body < entry.body || !sees_us_too) {
            let other = bounds[entry.body];
            if other.world == world && may_touch(own, other) && (searches(body, own) || searches(entry.body, other)) {
                add_pair(body, entry.body);
            }
        }
    }
}
