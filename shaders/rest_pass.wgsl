// Applies the rule for rest, one invocation for each awake body.

// The ticket, then four bits for each row.
@group(0) @binding(9) var<storage, read_write> verdicts: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    if invocation(id, groups) >= params.count {
        return;
    }
    let row = params.first_entry + invocation(id, groups);
    let slot = list[word_at(params.list, row, 0u)];
    if slot >= params.first_slot && slot < params.end_slot {
        let verdict = rest(slot, motion_of(slot), threshold_table[list[word_at(params.list, row, 1u)]], globals.step);
        if verdict != 0u {
            atomicOr(&verdicts[1u + row / 8u], verdict << (row % 8u * 4u));
        }
    }
}
