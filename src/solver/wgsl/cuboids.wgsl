// Where two cuboids touch. Of the fifteen axes that can part them, the one with the widest gap is the normal.

struct Cuboid {
    centre: vec3<f32>,
    axes: mat3x3<f32>,
    half_extents: vec3<f32>,
}

// An axis must be better by this much to be preferred, so that rounding does not switch between equals.
const PREFERENCE = 0.1 * MARGIN;
// The cosine of 8°. Crossed edges whose normal is this near a face's lie almost flat, and need more than one point.
const ALMOST_FLAT = 0.99;
// Edges with a smaller sine between them have no normal to speak of.
const PARALLEL = 0.01;

fn touch_cuboids() {
    let first = Cuboid(ZERO, axes_of(a.rotation), a.half_extents);
    let second = Cuboid(b.position - a.position, axes_of(b.rotation), b.half_extents);
    let first_gaps = face_gaps(first, second);
    let second_gaps = face_gaps(second, first);
    let face_gap = max(largest(first_gaps), largest(second_gaps));
    let speed = distance(a.velocity, b.velocity) + length(a.spin) * a.radius + length(b.spin) * b.radius;
    if face_gap > MARGIN + config.dt * speed {
        return;
    }
    var owner = second;
    var guest = first;
    var face = largest_axis(second_gaps);
    if largest(first_gaps) > largest(second_gaps) + PREFERENCE {
        owner = first;
        guest = second;
        face = largest_axis(first_gaps);
    }
    normal = towards_first(owner.axes[face], second);

    var edges = vec2(NONE);
    var edge_normal = normal;
    var gap = face_gap + PREFERENCE;
    for (var both = 0u; both < 9u; both++) {
        let across = cross(first.axes[both / 3u], second.axes[both % 3u]);
        let sine = length(across);
        let axis = across / max(sine, PARALLEL);
        let apart = abs(dot(second.centre, axis)) - reach_along(first, axis) - reach_along(second, axis);
        if sine > PARALLEL && apart > gap {
            edges = vec2(both / 3u, both % 3u);
            edge_normal = towards_first(axis, second);
            gap = apart;
        }
    }
    if dot(edge_normal, normal) > ALMOST_FLAT {
        touch_face(owner, face, guest);
    }
    if candidate_count == 0u && edges.x != NONE {
        normal = edge_normal;
        touch_edges(first, second, edges, gap);
    }
}

fn towards_first(axis: vec3<f32>, second: Cuboid) -> vec3<f32> {
    return -side_of(dot(second.centre, axis)) * axis;
}

fn reach_along(it: Cuboid, axis: vec3<f32>) -> f32 {
    return dot(abs(axis * it.axes), it.half_extents);
}

fn face_gaps(owner: Cuboid, guest: Cuboid) -> vec3<f32> {
    let reach = absolute(transpose(owner.axes) * guest.axes) * guest.half_extents;
    return abs((guest.centre - owner.centre) * owner.axes) - owner.half_extents - reach;
}

// The middle of the edge along this axis that lies furthest in a direction.
fn furthest_edge(it: Cuboid, axis: u32, direction: vec3<f32>) -> vec3<f32> {
    var corner = select(it.half_extents, -it.half_extents, direction * it.axes < ZERO);
    corner[axis] = 0.0;
    return it.centre + it.axes * corner;
}

fn touch_edges(first: Cuboid, second: Cuboid, edges: vec2<u32>, gap: f32) {
    let middle = furthest_edge(first, edges.x, -normal);
    let between = furthest_edge(second, edges.y, normal) - middle;
    let own = first.axes[edges.x];
    let other = second.axes[edges.y];
    let cosine = dot(own, other);
    let along = dot(between, own - cosine * other) / (1.0 - cosine * cosine);
    let end = first.half_extents[edges.x];
    offer(middle + clamp(along, -end, end) * own - 0.5 * gap * normal, gap);
}

var<private> polygon: array<vec3<f32>, 8>;
var<private> corners: u32;

// Cuts the guest's nearest face down to the part that lies over the owner's face.
fn touch_face(owner: Cuboid, face: u32, guest: Cuboid) {
    let outward = side_of(dot(guest.centre - owner.centre, owner.axes[face])) * owner.axes[face];
    let slopes = outward * guest.axes;
    let nearest = largest_axis(abs(slopes));
    let middle = guest.centre - side_of(slopes[nearest]) * guest.half_extents[nearest] * guest.axes[nearest];
    let u = guest.half_extents[(nearest + 1u) % 3u] * guest.axes[(nearest + 1u) % 3u];
    let v = guest.half_extents[(nearest + 2u) % 3u] * guest.axes[(nearest + 2u) % 3u];
    polygon = array(middle + u + v, middle - u + v, middle - u - v, middle + u - v, ZERO, ZERO, ZERO, ZERO);
    corners = 4u;
    for (var side = 0u; side < 4u; side++) {
        let axis = (face + 1u + side / 2u) % 3u;
        let direction = select(1.0, -1.0, side % 2u == 0u) * owner.axes[axis];
        clip(direction, dot(owner.centre, direction) + owner.half_extents[axis]);
    }
    let surface = dot(owner.centre, outward) + owner.half_extents[face];
    for (var corner = 0u; corner < corners; corner++) {
        let gap = dot(polygon[corner], outward) - surface;
        offer(polygon[corner] - 0.5 * gap * outward, gap);
    }
}

// Keeps what lies no further than `limit` in a direction, as Sutherland and Hodgman do.
fn clip(direction: vec3<f32>, limit: f32) {
    var whole = polygon;
    let count = corners;
    var previous = whole[max(count, 1u) - 1u];
    corners = 0u;
    for (var corner = 0u; corner < count; corner++) {
        let next = whole[corner];
        let beyond = vec2(dot(previous, direction), dot(next, direction)) - limit;
        if (beyond.x > 0.0) != (beyond.y > 0.0) {
            add_corner(mix(previous, next, beyond.x / (beyond.x - beyond.y)));
        }
        if beyond.y <= 0.0 {
            add_corner(next);
        }
        previous = next;
    }
}

// A cut adds one corner at most, unless rounding has dented a sliver.
fn add_corner(point: vec3<f32>) {
    polygon[min(corners, 7u)] = point;
    corners = min(corners + 1u, 8u);
}
