// The grid: a hash table whose buckets are chains of entries, with an entry for each cell that a body reaches.
//
// A large body has a single entry instead, in a chain that all the bodies of its world go through.

struct Entry {
    body: u32,
    key: u32,
    // One more than its index, so that zero ends a chain.
    next: u32,
}

// No cell has this key.
const LARGE_KEY = 0x80000000u;
// Further cells count as this one, which keeps their numbers within an `i32`.
const FURTHEST_CELL = 1e9;

fn cell_of(point: vec3<f32>) -> vec3<i32> {
    return vec3<i32>(floor(clamp(point / config.cell, vec3(-FURTHEST_CELL), vec3(FURTHEST_CELL))));
}

// Cells that share a key are 1,024 apart, which is more than a body that is filed by cells can span.
fn key_of(cell: vec3<i32>) -> u32 {
    let low = vec3<u32>(cell & vec3(1023));
    return low.x | (low.y << 10u) | (low.z << 20u);
}

// The next of the cells from `first` to `last`. After the last, it is further along z.
fn cell_after(cell: vec3<i32>, first: vec3<i32>, last: vec3<i32>) -> vec3<i32> {
    let ends_row = cell.x == last.x;
    let ends_layer = ends_row && cell.y == last.y;
    return select(cell + vec3(1, i32(ends_row), i32(ends_layer)), first, vec3(ends_row, ends_layer, false));
}

fn cell_count(it: Bounds) -> u32 {
    let span = min(vec3<u32>(cell_of(it.high) - cell_of(it.low)), vec3(MOST_CELLS)) + 1u;
    return span.x * span.y * span.z;
}

fn is_too_large(it: Bounds) -> bool {
    return cell_count(it) > MOST_CELLS || it.world == EVERY_WORLD;
}

// The number of buckets is a power of two.
fn bucket_of(key: u32, world: u32) -> u32 {
    return hash_pair(vec2(world, key)) & (config.buckets - 1u);
}
