// Publishes the joints and their loads, and breaks those that carry too much. Each keeps its place for good.

struct JointLoad {
    force: array<f32, 3>,
    torque: array<f32, 3>,
    point: array<f32, 3>,
    axes: array<array<f32, 3>, 2>,
    freedom: u32,
    strengths: array<f32, 2>,
}

// In a `JointLoad`'s freedom, for each axis about which it turns.
const TURNS = 4u;
// A `JointLoad` has zero for any strength from this on.
const UNBREAKABLE = 1e18;

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> bodies: array<Body>;
@group(0) @binding(4) var<storage, read> links: array<Link>;
@group(0) @binding(5) var<storage, read_write> joints: array<Joint>;
@group(0) @binding(6) var<storage, read_write> joint_loads: array<JointLoad>;
@group(0) @binding(7) var<storage, read_write> flags: array<atomic<u32>>;

// A joint holds while it is whole and both its bodies are there. Placing either of them mends it.
@compute @workgroup_size(64)
fn list_joints(thread: Thread) {
    let count = select(0u, config.joints, atomicLoad(&counters.joints_changed) != 0u);
    for (var index = thread.id.x; index < count; index += stride(thread)) {
        let ends = joints[index].ends;
        let kinds = vec2(bodies[ends.x].kind, bodies[ends.y].kind);
        let is_new = max(bodies[ends.x].stamp, bodies[ends.y].stamp) == clock.step;
        if is_new {
            joints[index].is_broken = 0u;
            joints[index].colour = NO_COLOUR;
            joints[index].impulse = ZERO;
            joints[index].twist = ZERO;
            publish(index, ZERO, ZERO);
        }
        let holds = joints[index].is_broken == 0u && all(kinds != vec2(ABSENT)) && any(kinds == vec2(DYNAMIC));
        if holds != (joints[index].listed.x != NONE) || (holds && is_new) {
            joints[index].listed = select(vec2(NONE), ends, holds);
            let drives = holds && joints[index].motor_speed != 0.0 && joints[index].motor_torque > 0.0;
            // Waking a static end would wake all that rests on it.
            for (var side = 0u; side < 2u; side++) {
                if kinds[side] == DYNAMIC {
                    atomicOr(&flags[ends[side]], WAKE | select(0u, DRIVEN, drives));
                }
            }
        }
    }
}

@compute @workgroup_size(64)
fn publish_loads(thread: Thread) {
    let count = atomicLoad(&counters.awake_joints);
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let link = links[arrayLength(&links) - 1u - entry];
        let index = link.source;
        let force = joints[index].total_impulse / config.dt;
        let torque = joints[index].total_twist / config.dt;
        joints[index].colour = link.colour;
        publish(index, force, torque);
        // It did act in this step, so it stays in the list until the next.
        if length(force) > joints[index].breaking_force || length(torque) > joints[index].breaking_torque {
            joints[index].is_broken = 1u;
            atomicStore(&counters.joints_changed, 1u);
        }
    }
}

fn publish(index: u32, force: vec3<f32>, torque: vec3<f32>) {
    let first = joints[index].ends.x;
    let rotation = bodies[first].rotation;
    let point = bodies[first].position + rotate(rotation, joints[index].anchors[0].xyz);
    let kind = joints[index].kind;
    let axes = array(packed(ZERO), packed(rotate(rotation, joints[index].axis)));
    let freedom = select(select(0u, TURNS, kind == HINGE), 3u * TURNS, kind == BALL);
    let given = vec2(joints[index].breaking_force, joints[index].breaking_torque);
    let strengths = select(given, vec2(0.0), given >= vec2(UNBREAKABLE));
    joint_loads[index] = JointLoad(packed(force), packed(torque), packed(point), axes, freedom, array(strengths.x, strengths.y));
}
