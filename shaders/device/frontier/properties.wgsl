// `frontier` keeps its own copy of what the host has said of each body, since it reads no sleeper's.

struct Properties {
    mass: u32,
    radius: u32,
    inertia: array<u32, 3>,
    frame: array<u32, 4>,
    gravity_scale: u32,
    locked_axes: u32,
    force: array<u32, 3>,
    torque: array<u32, 3>,
    // What its links and its weight lacked for balance when it froze.
    inferred_force: array<u32, 3>,
    inferred_torque: array<u32, 3>,
    // By how much this step's edit changed its speed, and its position.
    kick: u32,
    leap: u32,
}

fn vector(words: array<u32, 3>) -> vec3<u32> {
    return vec3(words[0], words[1], words[2]);
}

fn words_of(v: vec3<u32>) -> array<u32, 3> {
    return array(v.x, v.y, v.z);
}

fn is_sane3(v: vec3<u32>) -> bool {
    return are_sane(words_of(v));
}

fn is_rotation(q: vec4<u32>) -> bool {
    return is_sane3(q.xyz) && is_sane(q.w) && is_unit(q);
}

const NO_ROTATION: vec4<u32> = vec4(0u, 0u, 0u, UNITY);

fn position_of(body: u32) -> vec3<u32> {
    return motions.position[body].xyz;
}

fn copied_motion(body: u32) -> Motion {
    return Motion(position_of(body), motions.rotation[body], motions.velocity[body].xyz, motions.spin[body].xyz);
}

fn copy_motion(body: u32, motion: Motion) {
    motions.position[body] = vec4(motion.position, 0u);
    motions.rotation[body] = motion.rotation;
    motions.velocity[body] = vec4(motion.velocity, 0u);
    motions.spin[body] = vec4(motion.spin, 0u);
}

// The acceleration that gravity and its applied force give a dynamic body.
fn free_fall(body: u32) -> vec3<u32> {
    var fall = rules.gravity;
    if HAS_GRAVITY_SCALES {
        fall = times3(fall, properties[body].gravity_scale);
    }
    if HAS_APPLIED_FORCES {
        fall = plus3(fall, over3(vector(properties[body].force), properties[body].mass));
    }
    return fall;
}
