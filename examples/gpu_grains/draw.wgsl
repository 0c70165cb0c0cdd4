// Each grain as a disc in the colour of its state, seen from a little above.

// Four to a body, of which the first is its position.
@group(0) @binding(0) var<storage, read> bodies: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read> states: array<u32>;

override RADIUS: f32;
// Half the picture's width in metres. It is half as high as it is wide.
override VIEW: f32;

struct Corner {
    @builtin(position) place: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) colour: vec3<f32>,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, @builtin(instance_index) body: u32) -> Corner {
    // Awake, checking and asleep.
    var colours = array(vec3(0.88, 0.12, 0.15), vec3(1.0, 0.58, 0.0), vec3(0.56, 0.65, 0.76));
    let offset = vec2(f32(index % 2u), f32(index / 2u)) * 2.0 - 1.0;
    let at = bodies[4u * body].xyz;
    let seen = (vec2(at.x, 0.96 * at.y - 0.28 * at.z) + select(0.0, RADIUS, states[body] >= 2u) * offset) / VIEW;
    let depth = 0.5 - (0.28 * at.y + 0.96 * at.z) / (8.0 * VIEW);
    return Corner(vec4(seen.x, 2.0 * seen.y - 0.45, depth, 1.0), offset, colours[max(states[body], 2u) - 2u]);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let out = dot(corner.offset, corner.offset);
    if out > 1.0 {
        discard;
    }
    return vec4(corner.colour * (0.55 + 0.45 * sqrt(1.0 - out)), 1.0);
}
