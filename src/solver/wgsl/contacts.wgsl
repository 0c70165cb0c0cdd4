// What a manifold does in a sweep: each point pushes and then rubs, and a sphere resists rolling.

// Bodies that overlap deeply part at no more than this speed, as in Box2D.
const FASTEST_PARTING = 3.0;

fn warm_start_manifold(index: u32) {
    let it = &manifolds[index];
    let ends = (*it).ends;
    let offset = (*it).offset;
    load_ends(ends, 1u);
    for (var point = 0u; point < (*it).count; point++) {
        let arm = (*it).points[point].arm;
        apply_at((*it).points[point].impulse, arm, arm + offset);
    }
    apply(ZERO, (*it).roll, (*it).roll);
    store_ends(ends);
}

// For each end, the speed along `u` that a unit impulse along `v` gives the point, were the end whole and awake.
fn response(arm_a: vec3<f32>, arm_b: vec3<f32>, u: vec3<f32>, v: vec3<f32>) -> vec2<f32> {
    let turning_a = dot(cross(arm_a, u), a.inverse_inertia * cross(arm_a, v));
    let turning_b = dot(cross(arm_b, u), b.inverse_inertia * cross(arm_b, v));
    return dot(u, v) * vec2(a.inverse_mass, b.inverse_mass) + vec2(turning_a, turning_b);
}

fn solve_manifold(index: u32, is_spring: bool) {
    let it = &manifolds[index];
    let ends = (*it).ends;
    let normal = (*it).normal;
    let offset = (*it).offset;
    let friction = (*it).friction;
    let count = (*it).count;
    let shift = motions[ends.x].shift - motions[ends.y].shift;
    let turn_a = motions[ends.x].turn;
    let turn_b = motions[ends.y].turn;
    load_ends(ends, count);
    // Points that lie close together, for the size of their bodies, act as one spring of their summed stiffness.
    let middle = (*it).middle;
    let crowding = f32(count) * dot(response(middle, middle + offset, normal, normal), vec2(1.0));
    var pressure = 0.0;
    for (var point = 0u; point < count; point++) {
        let arm_a = (*it).points[point].arm;
        let arm_b = arm_a + offset;
        let gap = (*it).points[point].gap + dot(shift + cross(turn_a, arm_a) - cross(turn_b, arm_b), normal);
        let old = (*it).points[point].impulse;
        let pushed = press(arm_a, arm_b, normal, gap, dot(old, normal), crowding, is_spring);
        let impulse = pushed * normal + rub(arm_a, arm_b, normal, old - dot(old, normal) * normal, friction * pushed);
        (*it).points[point].impulse = impulse;
        if !is_spring {
            (*it).points[point].total += impulse;
        }
        pressure += pushed;
    }
    if (*it).rolling_arm > 0.0 {
        (*it).roll = resist_rolling((*it).roll, (*it).rolling_arm * pressure);
        (*it).total_roll += select((*it).roll, ZERO, is_spring);
    }
    store_ends(ends);
}

// Each of these three takes its impulse of the substep so far, applies a better one, and returns that.
fn press(arm_a: vec3<f32>, arm_b: vec3<f32>, normal: vec3<f32>, gap: f32, old: f32, crowding: f32, is_spring: bool) -> f32 {
    let each = response(arm_a, arm_b, normal, normal);
    let mass = 1.0 / dot(each, vec2(a.parts, b.parts));
    let parting = dot(velocity_at(arm_a, arm_b), normal);
    var change = -mass * (parting + max(gap, 0.0) / config.substep);
    if is_spring && gap <= 0.0 {
        let wanted = min(-CLOSING * gap / config.substep, FASTEST_PARTING);
        let yielding = YIELDING * max(mass * (each.x + each.y), LEAST_YIELDING * max(mass * crowding, 1.0));
        change = (1.0 - YIELDING) * mass * (wanted - parting) - yielding * old;
    }
    let impulse = max(old + change, 0.0);
    apply_at((impulse - old) * normal, arm_a, arm_b);
    return impulse;
}

fn rub(arm_a: vec3<f32>, arm_b: vec3<f32>, normal: vec3<f32>, old: vec3<f32>, most: f32) -> vec3<f32> {
    let u = normalize(cross(normal, select(IDENTITY[0], IDENTITY[1], abs(normal.x) > 0.5)));
    let v = cross(normal, u);
    let parts = vec2(a.parts, b.parts);
    let uu = dot(response(arm_a, arm_b, u, u), parts);
    let vv = dot(response(arm_a, arm_b, v, v), parts);
    let uv = dot(response(arm_a, arm_b, u, v), parts);
    // One mass for all directions makes friction oppose the slip exactly. The least of them never overshoots.
    let mass = 2.0 / (uu + vv + length(vec2(uu - vv, 2.0 * uv)));
    let velocity = velocity_at(arm_a, arm_b);
    let impulse = at_most(old - mass * (velocity - dot(velocity, normal) * normal), most);
    apply_at(impulse - old, arm_a, arm_b);
    return impulse;
}

fn resist_rolling(old: vec3<f32>, most: f32) -> vec3<f32> {
    let inertia = 1.0 / largest(absolute(a.parts * a.inverse_inertia + b.parts * b.inverse_inertia) * vec3(1.0));
    let twist = at_most(old - inertia * (a.spin - b.spin), most);
    apply(ZERO, twist - old, twist - old);
    return twist;
}
