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

fn nth_cell(first: vec3<i32>, span: vec3<i32>, n: i32) -> vec3<i32> {
    return first + vec3(n % span.x, n / span.x % span.y, n / (span.x * span.y));
}

fn bucket_of(key: u32, world: u32) -> u32 {
    return hash_pair(vec2(world, key)) % arrayLength(&buckets);
}
