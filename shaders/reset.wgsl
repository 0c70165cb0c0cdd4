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

    let motion = motion_of(slot);
    keep_three(slot, FILTER, bitcast<vec3<u32>>(for_filter(or_zero(motion.velocity), thresholds.acceleration)));
    keep_three(slot, FILTER + 3u, bitcast<vec3<u32>>(for_filter(or_zero(motion.spin), thresholds.spin_acceleration)));
    keep(slot, SWINGS, 0u);
    if reset != FILTER_ONLY {
        drop_anchor(slot, or_zero(motion.position), vec4(or_zero(motion.rotation.xyz), or_zero(motion.rotation.www).x));
        keep(slot, TIMER, select(0u, READY, reset == AS_READY));
        keep(slot, FAILED_TEST, 0u);
    }
}

fn or_zero(values: vec3<u32>) -> vec3<u32> {
    return select(vec3(0u), values, vec3(is_sane(values.x), is_sane(values.y), is_sane(values.z)));
}
