// Starts rest states again from a resident host's buffers. The twin of `RestState::after_reset`.

const FILTER_ONLY: u32 = 1u;
const AS_READY: u32 = 2u;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let entry = invocation(id, groups);
    if entry >= params.count {
        return;
    }
    let slot = list[word_at(params.list, entry, 0u)];
    if slot < params.first_slot || slot >= params.end_slot {
        return;
    }
    let thresholds = threshold_table[list[word_at(params.list, entry, 1u)]];
    let reset = list[word_at(params.list, entry, 2u)];

    restart_filter(slot, motion_of(slot), thresholds);
    if reset != FILTER_ONLY {
        restart_timer(slot, motion_of(slot), reset == AS_READY);
    }
}
