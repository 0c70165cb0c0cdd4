// The least that a step could do: it reads every body's motion and every contact's ends, and writes a word
// for each body.

@group(0) @binding(0) var<storage, read> motions: array<u32>;
@group(0) @binding(1) var<storage, read> pairs: array<u32>;
@group(0) @binding(2) var<storage, read_write> results: array<u32>;

fn four(at: u32) -> u32 {
    return motions[at] ^ motions[at + 1u] ^ motions[at + 2u] ^ motions[at + 3u];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let stride = 64u * groups.x;
    var ends = 0u;
    for (var pair = id.x; pair < CONTACTS; pair += stride) {
        ends ^= pairs[2u * pair] ^ pairs[2u * pair + 1u];
    }
    for (var body = id.x; body < BODIES; body += stride) {
        let at = 13u * body;
        results[body] = ends ^ motions[at] ^ four(at + 1u) ^ four(at + 5u) ^ four(at + 9u);
    }
}
