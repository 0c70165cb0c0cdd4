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

    var motion = motion_of(slot);
    for (var i = 0u; i < 3u; i++) {
        motion.position[i] = or_zero(motion.position[i]);
        motion.rotation[i] = or_zero(motion.rotation[i]);
        keep(slot, FILTER + i, bitcast<u32>(for_filter(or_zero(motion.velocity[i]), thresholds.acceleration)));
        keep(slot, FILTER + 3u + i, bitcast<u32>(for_filter(or_zero(motion.spin[i]), thresholds.spin_acceleration)));
    }
    motion.rotation.w = or_zero(motion.rotation.w);
    if reset != FILTER_ONLY {
        drop_anchor(slot, motion);
        keep(slot, TIMER, select(0u, READY, reset == AS_READY));
        keep(slot, FAILED_TEST, 0u);
    }
}

fn or_zero(value: u32) -> u32 {
    return select(0u, value, is_sane(value));
}
