// Makes a link of each joint that has an awake end.

@group(0) @binding(1) var<storage, read_write> counters: Counters;
@group(0) @binding(2) var<storage, read> joints: array<Joint>;
@group(0) @binding(3) var<storage, read> joints_of: array<u32>;
@group(0) @binding(4) var<storage, read_write> links: array<Link>;

@compute @workgroup_size(64)
fn gather_joints(thread: Thread) {
    for (var entry = thread.id.x; entry < args.w; entry += stride(thread)) {
        let body = member(entry);
        if body == NONE {
            continue;
        }
        for (var at = joints_of[body]; at < joints_of[body + 1u]; at++) {
            let index = joints_of[at];
            let ends = joints[index].listed;
            // It is the first end's to add, unless that one is not awake.
            if ends.x == body || (ends.y == body && states[ends.x] != AWAKE) {
                let place = arrayLength(&links) - 1u - atomicAdd(&counters.awake_joints, 1u);
                links[place] = Link(ends, index, joints[index].colour, 0u);
            }
        }
    }
}
