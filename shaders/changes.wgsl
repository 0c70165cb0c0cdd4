// Finds the stretches of awake bodies in which a verdict has changed, so that the CPU can pass over the rest.

struct Params {
    // Of words of verdicts, in all and in a stretch.
    count: u32,
    stretch: u32,
    // The word of `verdicts` at which the stretches' bits start.
    first_change: u32,
}

@group(0) @binding(2) var<storage, read_write> previous: array<u32>;
@group(0) @binding(3) var<storage, read_write> verdicts: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let word = invocation(id, groups);
    if word >= params.count {
        return;
    }
    let now = atomicLoad(&verdicts[1u + word]);
    if now != previous[word] {
        previous[word] = now;
        let stretch = word / params.stretch;
        atomicOr(&verdicts[params.first_change + stretch / 32u], 1u << (stretch % 32u));
    }
}
