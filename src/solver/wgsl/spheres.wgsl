// Where a sphere touches a sphere or a cuboid.

fn touch_sphere() {
    if a.shape == SPHERE {
        let nearest = surface_of(b, a.position - b.position);
        let gap = nearest.w - a.radius;
        normal = nearest.xyz;
        offer(-(a.radius + 0.5 * gap) * normal, gap);
    } else {
        let centre = b.position - a.position;
        let nearest = surface_of(a, centre);
        let gap = nearest.w - b.radius;
        normal = -nearest.xyz;
        offer(centre + (b.radius + 0.5 * gap) * normal, gap);
    }
}

// The outward normal of the surface that is nearest to a point, and the point's height above it.
fn surface_of(body: Body, point: vec3<f32>) -> vec4<f32> {
    if body.shape == SPHERE {
        let apart = length(point);
        return vec4(select(IDENTITY[1], point / apart, apart > 0.0), apart - body.radius);
    }
    let axes = axes_of(body.rotation);
    let local = point * axes;
    let outside = local - clamp(local, -body.half_extents, body.half_extents);
    let apart = length(outside);
    if apart > 0.0 {
        return vec4(axes * outside / apart, apart);
    }
    let heights = abs(local) - body.half_extents;
    let face = largest_axis(heights);
    return vec4(side_of(local[face]) * axes[face], heights[face]);
}
