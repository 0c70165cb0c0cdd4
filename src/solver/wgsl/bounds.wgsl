// Finds the space that each body which moves may take up in this step, and whether the grid still has it right.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> states: array<u32>;
@group(0) @binding(4) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(5) var<storage, read_write> bounds: array<Bounds>;
// The static and kinematic bodies that were placed in this step, or move in it.
@group(0) @binding(6) var<storage, read_write> movers: array<u32>;

@compute @workgroup_size(64)
fn measure_bodies(thread: Thread) {
    let count = arrayLength(&bodies);
    for (var body = thread.id.x; body < count; body += stride(thread)) {
        // Passing over the sleepers is a loop of its own, which software drivers run far faster than a branch.
        while body < count && !may_have_moved(body) {
            body += stride(thread);
        }
        if body < count {
            measure(body);
        }
    }
}

fn may_have_moved(body: u32) -> bool {
    return states[body] == AWAKE || bodies[body].stamp + 1u >= clock.step || bodies[body].kind == KINEMATIC;
}

fn measure(body: u32) {
    if bodies[body].kind == DYNAMIC && states[body] != AWAKE {
        // It has just fallen asleep, and will wake at rest.
        bodies[body].velocity = ZERO;
        bodies[body].spin = ZERO;
    }
    let own = bodies[body];
    var reach = vec3(own.radius);
    if own.shape == CUBOID {
        let swing = config.dt * length(own.spin) * own.radius;
        reach = min(reach, absolute(axes_of(own.rotation)) * own.half_extents + swing);
    }
    let travel = config.dt * own.velocity;
    let low = own.position + min(travel, ZERO) - reach - 0.5 * MARGIN;
    let high = own.position + max(travel, ZERO) + reach + 0.5 * MARGIN;
    var traits = 0u;
    if own.kind != ABSENT && !(is_finite(low) && is_finite(high) && is_finite(own.rotation.xyz)) {
        atomicMin(&counters.runaway, body);
    } else if own.kind != ABSENT {
        let is_mover = own.kind != DYNAMIC && (own.stamp == clock.step || is_steered(own));
        if is_mover {
            movers[atomicAdd(&counters.movers, 1u)] = body;
        }
        traits = IS_PRESENT | select(0u, IS_DYNAMIC, own.kind == DYNAMIC);
        traits |= select(0u, SEARCHES_FIRST, is_mover || states[body] == AWAKE);
    }
    let old = bounds[body];
    var now = Bounds(low, own.world, high, traits | (old.traits & IS_LARGE), old.first_entry);
    if own.stamp == clock.step || ((traits ^ old.traits) & IS_PRESENT) != 0u || is_too_large(now) != is_too_large(old) {
        atomicStore(&counters.must_refile, 1u);
    } else if (now.traits & (IS_PRESENT | IS_LARGE)) == IS_PRESENT && !reach_the_same_cells(now, old) {
        now.first_entry = NONE;
        atomicAdd(&counters.wanted_entries, cell_count(now));
    }
    bounds[body] = now;
}

fn reach_the_same_cells(a: Bounds, b: Bounds) -> bool {
    return all(cell_of(a.low) == cell_of(b.low)) && all(cell_of(a.high) == cell_of(b.high));
}

// By the bits, since a compiler may take it that no number is infinite.
fn is_finite(v: vec3<f32>) -> bool {
    const EXPONENT = vec3(0x7f800000u);
    return all((bitcast<vec3<u32>>(v) & EXPONENT) != EXPONENT);
}
