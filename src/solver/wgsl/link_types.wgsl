// The records of contacts and joints.

struct Point {
    // From the first body's centre.
    arm: vec3<f32>,
    gap: f32,
    // On the first body: in a substep, and in the step so far.
    impulse: vec3<f32>,
    total: vec3<f32>,
}

// Where two bodies touch, or may within the step.
struct Manifold {
    ends: vec2<u32>,
    count: u32,
    // In the table of memories.
    slot: u32,
    // The way in which it pushes the first body.
    normal: vec3<f32>,
    friction: f32,
    // Of the first body's centre from the second's.
    offset: vec3<f32>,
    // The most torque against rolling for each newton of pressure.
    rolling_arm: f32,
    roll: vec3<f32>,
    // It holds `places` entries of the list of contacts, from this one on.
    place: u32,
    total_roll: vec3<f32>,
    places: u32,
    // The mean of the points' arms.
    middle: vec3<f32>,
    points: array<Point, 4>,
}

struct Joint {
    // Its ends while it holds, and otherwise NONE.
    listed: vec2<u32>,
    ends: vec2<u32>,
    // Each in its body's frame.
    anchors: array<vec4<f32>, 2>,
    // The first body's rotation in the second's frame, as they were joined.
    rest: vec4<f32>,
    // In the first body's frame.
    axis: vec3<f32>,
    kind: u32,
    motor_speed: f32,
    motor_torque: f32,
    breaking_force: f32,
    breaking_torque: f32,
    // On the first body: in a substep, and in the step so far.
    impulse: vec3<f32>,
    colour: u32,
    twist: vec3<f32>,
    is_broken: u32,
    total_impulse: vec3<f32>,
    total_twist: vec3<f32>,
    // From each centre to where the impulse last acted.
    arms: array<vec3<f32>, 2>,
}

// A manifold or a joint, as colouring sees it. Those of the joints come last in their list.
struct Link {
    ends: vec2<u32>,
    // Its index among the manifolds or the joints.
    source: u32,
    colour: u32,
    // The next round of colouring, or NONE once it has won its colour.
    round: u32,
}

// The links of one colour. Its manifolds fill `order` upwards from `start`, and its joints downwards from `end`.
struct Batch {
    manifolds: u32,
    joints: u32,
    start: u32,
    end: u32,
    colour: u32,
    // A sweep binds one batch as a uniform, and those lie 256 bytes apart. On OpenGL, `@size` would be ignored.
    padding: array<vec4<u32>, 14>,
}

// An entry of the list that a `DeviceFeed` reads.
struct Contact {
    ends: vec2<u32>,
    point: array<f32, 3>,
    normal: array<f32, 3>,
    force: array<f32, 3>,
    friction: f32,
}
