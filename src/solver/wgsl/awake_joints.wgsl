// Makes a link of each joint of a set.

@group(0) @binding(1) var<storage, read_write> counters: Counters;
@group(0) @binding(2) var<storage, read> joints: array<Joint>;
@group(0) @binding(3) var<storage, read_write> links: array<Link>;
@group(0) @binding(4) var<uniform> args: vec4<u32>;
@group(0) @binding(5) var<storage, read> list: array<u32>;

@compute @workgroup_size(64)
fn link_joints(thread: Thread) {
    for (var entry = thread.id.x; entry < args.w; entry += stride(thread)) {
        let index = list[entry];
        // With sleep off, the list names those that do not hold too.
        if joints[index].listed.x != NONE {
            let place = arrayLength(&links) - 1u - atomicAdd(&counters.awake_joints, 1u);
            links[place] = Link(joints[index].listed, index, joints[index].colour, 0u);
        }
    }
}
