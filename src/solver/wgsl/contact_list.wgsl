// Publishes each point of each manifold: before the solver so that it can wake what it strikes, and after it with
// its force. An evaluator's work is least when contacts keep their places, so ended ones leave theirs empty.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> states: array<u32>;
@group(0) @binding(4) var<storage, read> bodies: array<Body>;
@group(0) @binding(5) var<storage, read_write> manifolds: array<Manifold>;
@group(0) @binding(6) var<storage, read_write> contacts: array<Contact>;

@compute @workgroup_size(64)
fn empty_places(thread: Thread) {
    let count = min(atomicLoad(&counters.contacts), arrayLength(&contacts));
    for (var place = thread.id.x; place < count; place += stride(thread)) {
        contacts[place].ends.x = NONE;
    }
}

@compute @workgroup_size(64)
fn list_contacts(thread: Thread) {
    let count = min(atomicLoad(&counters.manifolds), arrayLength(&manifolds));
    for (var index = clock.manifolds + thread.id.x; index < count; index += stride(thread)) {
        let points = manifolds[index].count;
        if points > manifolds[index].places {
            manifolds[index].place = atomicAdd(&counters.contacts, points);
            manifolds[index].places = points;
        }
        atomicAdd(&counters.held_places, manifolds[index].places);
        let ends = manifolds[index].ends;
        let centre = bodies[ends.x].position;
        let normal = packed(manifolds[index].normal);
        let friction = manifolds[index].friction;
        let first = manifolds[index].place;
        for (var point = 0u; point < points && first + point < arrayLength(&contacts); point++) {
            let at = centre + manifolds[index].points[point].arm;
            // The last force stands until the pair is solved, which it is not if neither end is awake.
            let force = manifolds[index].points[point].impulse / config.substep;
            contacts[first + point] = Contact(ends, packed(at), normal, packed(force), friction);
        }
    }
}

@compute @workgroup_size(64)
fn publish_forces(thread: Thread) {
    for (var index = thread.id.x; index < clock.manifolds; index += stride(thread)) {
        let ends = manifolds[index].ends;
        if states[ends.x] != AWAKE && states[ends.y] != AWAKE {
            continue;
        }
        let centre = bodies[ends.x].position + rolling_offset(index);
        let first = manifolds[index].place;
        for (var point = 0u; point < manifolds[index].count && first + point < arrayLength(&contacts); point++) {
            contacts[first + point].point = packed(centre + manifolds[index].points[point].arm);
            contacts[first + point].force = packed(manifolds[index].points[point].total / config.dt);
        }
    }
}

// A listed contact has no torque. Friction against rolling shows as it does in nature: the force acts a little ahead.
fn rolling_offset(index: u32) -> vec3<f32> {
    let normal = manifolds[index].normal;
    let pressure = dot(manifolds[index].points[0].total, normal);
    return select(ZERO, cross(normal, manifolds[index].total_roll) / pressure, pressure > TINY);
}
