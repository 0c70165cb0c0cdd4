// `frontier` keeps its own copy of what the host has said of each body, since it reads no sleeper's.

struct Properties {
    position: array<u32, 3>,
    rotation: array<u32, 4>,
    velocity: array<u32, 3>,
    spin: array<u32, 3>,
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
    return vector(properties[body].position);
}

fn copied_motion(body: u32) -> Motion {
    let q = properties[body].rotation;
    let rotation = vec4(q[0], q[1], q[2], q[3]);
    return Motion(position_of(body), rotation, vector(properties[body].velocity), vector(properties[body].spin));
}

fn copy_motion(body: u32, motion: Motion) {
    properties[body].position = words_of(motion.position);
    properties[body].rotation = array(motion.rotation.x, motion.rotation.y, motion.rotation.z, motion.rotation.w);
    properties[body].velocity = words_of(motion.velocity);
    properties[body].spin = words_of(motion.spin);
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
