// The narrow phase: makes a manifold of each pair that touches, or may within the step.

@group(0) @binding(1) var<storage, read_write> counters: Counters;
@group(0) @binding(2) var<storage, read> bodies: array<Body>;
@group(0) @binding(3) var<storage, read> pairs: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read> joints: array<Joint>;
// The joints of a body are named from entry `joints_of[body]` up to entry `joints_of[body + 1]`.
@group(0) @binding(5) var<storage, read> joints_of: array<u32>;
@group(0) @binding(6) var<storage, read_write> manifolds: array<Manifold>;
@group(0) @binding(7) var<uniform> clock: Clock;

// The pair at hand. Points are measured from the centre of `a`, and the normal pushes `a`.
var<private> a: Body;
var<private> b: Body;
var<private> normal: vec3<f32>;
// Each is a point midway between the surfaces, and the gap there.
var<private> candidates: array<vec4<f32>, 8>;
var<private> candidate_count: u32;

// Points nearer than this to a line or to each other add no support.
const NEAR = 0.2 * MARGIN;

@compute @workgroup_size(64)
fn find_manifolds(thread: Thread) {
    let count = min(atomicLoad(&counters.pairs), arrayLength(&pairs));
    for (var pair = thread.id.x; pair < count; pair += stride(thread)) {
        // The smaller comes first, so that the points are precise even on a vast floor.
        var ends = pairs[pair];
        let radii = vec2(bodies[ends.x].radius, bodies[ends.y].radius);
        ends = select(ends, ends.yx, radii.x > radii.y || (radii.x == radii.y && ends.x > ends.y));
        if are_joined(ends) {
            continue;
        }
        a = bodies[ends.x];
        b = bodies[ends.y];
        candidate_count = 0u;
        if a.shape == CUBOID && b.shape == CUBOID {
            touch_cuboids();
        } else {
            touch_sphere();
        }
        if candidate_count > 0u {
            add_manifold(ends);
        }
    }
    if is_cut_short(thread) {
        atomicStore(&counters.cut_short, clock.step);
    }
}

fn are_joined(ends: vec2<u32>) -> bool {
    for (var entry = joints_of[ends.x]; entry < joints_of[ends.x + 1u]; entry++) {
        if any(joints[joints_of[entry]].listed == ends.yy) {
            return true;
        }
    }
    return false;
}

// Keeps a point whose gap may close in this step. The solver lets it close no further, so nothing tunnels.
fn offer(point: vec3<f32>, gap: f32) {
    let velocity = a.velocity + cross(a.spin, point) - b.velocity - cross(b.spin, point + (a.position - b.position));
    if gap < MARGIN + config.dt * max(-dot(velocity, normal), 0.0) {
        candidates[candidate_count] = vec4(point, gap);
        candidate_count++;
    }
}

fn rolling_arm(body: Body) -> f32 {
    return select(0.0, body.rolling_friction * body.radius, body.shape == SPHERE);
}

fn add_manifold(ends: vec2<u32>) {
    let index = atomicAdd(&counters.manifolds, 1u);
    if index >= arrayLength(&manifolds) {
        return;
    }
    var count = 0u;
    var sum = ZERO;
    for (; count < min(candidate_count, 4u); count++) {
        if !choose(count) {
            break;
        }
        manifolds[index].points[count] = Point(candidates[count].xyz, candidates[count].w, ZERO, ZERO);
        sum += candidates[count].xyz;
    }
    manifolds[index].ends = ends;
    manifolds[index].count = count;
    manifolds[index].middle = sum / f32(count);
    manifolds[index].normal = normal;
    manifolds[index].friction = sqrt(a.friction * b.friction);
    manifolds[index].offset = a.position - b.position;
    manifolds[index].rolling_arm = max(rolling_arm(a), rolling_arm(b));
    manifolds[index].total_roll = ZERO;
}

// Puts the best of the remaining candidates after those that are chosen, if it adds any support.
fn choose(chosen: u32) -> bool {
    var best = chosen;
    var most = -3e38;
    for (var candidate = chosen; candidate < candidate_count; candidate++) {
        let score = worth(candidates[candidate], chosen);
        best = select(best, candidate, score > most);
        most = max(most, score);
    }
    let winner = candidates[best];
    candidates[best] = candidates[chosen];
    candidates[chosen] = winner;
    return chosen == 0u || most > NEAR;
}

// First the deepest point; then the furthest from it, from the line of those two, and from the triangle of three.
fn worth(candidate: vec4<f32>, chosen: u32) -> f32 {
    // Where faces lie flat, rounding would pick the deepest anew in each step. A slight slant decides instead.
    const SLANT = 0.01 * vec3(0.8, 0.5, 0.3);
    let point = candidate.xyz;
    let p = candidates[0].xyz;
    let q = candidates[1].xyz;
    let r = candidates[2].xyz;
    switch chosen {
        case 0u: { return dot(point, SLANT) - candidate.w; }
        case 1u: { return distance(point, p); }
        case 2u: { return abs(left_of(p, q, point)); }
        default: {
            let sides = vec3(left_of(p, q, point), left_of(q, r, point), left_of(r, p, point));
            return largest(-side_of(left_of(p, q, r)) * sides);
        }
    }
}

fn left_of(start: vec3<f32>, end: vec3<f32>, point: vec3<f32>) -> f32 {
    return dot(cross(normalize(end - start), point - start), normal);
}
