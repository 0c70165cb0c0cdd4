// Copies records between a dense list and a table that is indexed by each entry's key. Uploads
// scatter with it, and the equilibrium pass gathers with it.

struct Params {
    keys: View,
    source: View,
    destination: View,
    count: u32,
    // The low 16 bits are the words in a record. Bit 16 is set if the source is the table.
    shape: u32,
    // Entries whose key is outside this range belong to another dispatch.
    first_key: u32,
    end_key: u32,
}

@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read> source: array<u32>;
@group(0) @binding(4) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let entry = invocation(id, groups);
    if entry >= params.count {
        return;
    }
    let key = keys[word_at(params.keys, entry, 0u)];
    if key < params.first_key || key >= params.end_key {
        return;
    }
    let gathers = (params.shape >> 16u) != 0u;
    let read = select(entry, key, gathers);
    let written = select(key, entry, gathers);
    for (var word = 0u; word < (params.shape & 0xffffu); word++) {
        destination[word_at(params.destination, written, word)] = source[word_at(params.source, read, word)];
    }
}
