// Moves the bodies, between the sweeps over their links.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(4) var<storage, read_write> motions: array<Motion>;
@group(0) @binding(5) var<storage, read_write> tallies: array<Tally>;

// Begins the first substep.
@compute @workgroup_size(64)
fn apply_forces(thread: Thread) {
    let count = member_count();
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let body = member(entry);
        if body == NONE {
            continue;
        }
        let own = bodies[body];
        var gain = ZERO;
        var kept = 1.0;
        if own.kind == DYNAMIC {
            gain = config.substep * (config.gravity + own.force / own.mass);
            kept -= config.substep * min(own.drag, 1.0 / config.dt);
        }
        motions[body].old_velocity = own.velocity;
        motions[body].old_spin = own.spin;
        motions[body].velocity = kept * own.velocity + gain;
        motions[body].spin = kept * own.spin;
    }
}

fn take_nudge(body: u32, first: u32) -> vec3<f32> {
    let nudges = &tallies[body].nudges;
    let x = atomicExchange(&(*nudges)[first], 0);
    let y = atomicExchange(&(*nudges)[first + 1u], 0);
    return NUDGE * vec3<f32>(vec3(x, y, atomicExchange(&(*nudges)[first + 2u], 0)));
}

// Adds what the links without a colour asked for in the last sweep.
fn take_nudges(body: u32) {
    if atomicLoad(&tallies[body].uncoloured) > 0u {
        motions[body].velocity += take_nudge(body, 0u);
        motions[body].spin += take_nudge(body, 3u);
    }
}

@compute @workgroup_size(64)
fn end_warm_start(thread: Thread) {
    for (var entry = thread.id.x; entry < args.w; entry += stride(thread)) {
        take_nudges(list[entry]);
    }
}

@compute @workgroup_size(64)
fn advance(thread: Thread) {
    let count = member_count();
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let body = member(entry);
        if body != NONE {
            take_nudges(body);
            motions[body].shift += config.substep * motions[body].velocity;
            motions[body].turn += config.substep * motions[body].spin;
        }
    }
}

// Begins a later substep. Its forces and its warm start are the impulses of the last substep over again, so it
// repeats the change that those made, and needs no sweep over the links.
@compute @workgroup_size(64)
fn repeat_impulses(thread: Thread) {
    for (var entry = thread.id.x; entry < args.w; entry += stride(thread)) {
        let body = member(entry);
        if body != NONE {
            take_nudges(body);
            let velocity = motions[body].velocity;
            let spin = motions[body].spin;
            motions[body].velocity = velocity + (velocity - motions[body].old_velocity);
            motions[body].spin = spin + (spin - motions[body].old_spin);
            motions[body].old_velocity = velocity;
            motions[body].old_spin = spin;
        }
    }
}

@compute @workgroup_size(64)
fn finish_bodies(thread: Thread) {
    let count = member_count();
    for (var entry = thread.id.x; entry < count; entry += stride(thread)) {
        let body = member(entry);
        if body == NONE {
            continue;
        }
        take_nudges(body);
        bodies[body].position += motions[body].shift;
        bodies[body].rotation = turned(bodies[body].rotation, motions[body].turn);
        bodies[body].velocity = motions[body].velocity;
        bodies[body].spin = motions[body].spin;
        bodies[body].stamp = clock.step;
        motions[body] = at_rest(bodies[body]);
        atomicStore(&tallies[body].uncoloured, 0u);
        for (var round = 0u; round < ROUNDS; round++) {
            atomicStore(&tallies[body].claims[round], 0u);
        }
    }
}
