// Files every body in the grid, sleepers too.

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read> states: array<u32>;
@group(0) @binding(4) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(5) var<storage, read_write> bounds: array<Bounds>;
@group(0) @binding(6) var<storage, read_write> buckets: array<atomic<u32>>;
// Each body has the one at its own index for when it is large, and the rest are shared.
@group(0) @binding(7) var<storage, read_write> entries: array<Entry>;
// The static and kinematic bodies that were placed in this step, or move in it.
@group(0) @binding(8) var<storage, read_write> movers: array<u32>;

@compute @workgroup_size(64)
fn file_bodies(thread: Thread) {
    for (var body = thread.id.x; body < arrayLength(&bodies); body += stride(thread)) {
        if states[body] == AWAKE || bodies[body].stamp + 1u >= clock.step || bodies[body].kind == KINEMATIC {
            measure(body);
        }
        if (bounds[body].traits & IS_PRESENT) != 0u {
            file(body);
        }
    }
    if is_cut_short(thread) {
        atomicStore(&counters.cut_short, clock.step);
    }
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
    bounds[body] = Bounds(low, own.world, high, traits);
}

// By the bits, since a compiler may take it that no number is infinite.
fn is_finite(v: vec3<f32>) -> bool {
    const EXPONENT = vec3(0x7f800000u);
    return all((bitcast<vec3<u32>>(v) & EXPONENT) != EXPONENT);
}

fn file(body: u32) {
    let own = bounds[body];
    let first = cell_of(own.low);
    let span = min(cell_of(own.high) - first, vec3(i32(MOST_CELLS))) + 1;
    let cells = span.x * span.y * span.z;
    var is_large = u32(cells) > MOST_CELLS || own.world == EVERY_WORLD;
    if !is_large {
        let start = arrayLength(&bodies) + atomicAdd(&counters.entries, u32(cells));
        // A body for which the grid has no room counts as large. That is slow, but loses no pair.
        is_large = start + u32(cells) > arrayLength(&entries);
        for (var n = 0; n < cells && !is_large; n++) {
            chain(start + u32(n), body, key_of(nth_cell(first, span, n)), own.world);
        }
    }
    if is_large {
        chain(body, body, LARGE_KEY, own.world);
    }
    bounds[body].traits = (own.traits & ~IS_LARGE) | select(0u, IS_LARGE, is_large);
}

fn chain(entry: u32, body: u32, key: u32, world: u32) {
    entries[entry] = Entry(body, key, atomicExchange(&buckets[bucket_of(key, world)], entry + 1u));
}
