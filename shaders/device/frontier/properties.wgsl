// What `frontier` has copied of each body. A part that the feed lacks has no column.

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
    return vector(motions.position[body]);
}

fn copied_motion(body: u32) -> Motion {
    return Motion(position_of(body), motions.rotation[body], vector(motions.velocity[body]), vector(motions.spin[body]));
}

fn copy_motion(body: u32, motion: Motion) {
    motions.position[body] = words_of(motion.position);
    motions.rotation[body] = motion.rotation;
    motions.velocity[body] = words_of(motion.velocity);
    motions.spin[body] = words_of(motion.spin);
}

fn applied_force(body: u32) -> vec3<u32> {
    if !HAS_APPLIED {
        return vec3(0u);
    }
    return vector(properties.force[body]);
}

fn applied_torque(body: u32) -> vec3<u32> {
    if !HAS_APPLIED {
        return vec3(0u);
    }
    return vector(properties.torque[body]);
}

fn solid_sphere(body: u32) -> u32 {
    let radius = properties.radius[body];
    return least(times(times(times(TWO_FIFTHS, properties.mass[body]), radius), radius), INFINITY - 1u);
}

const TWO_FIFTHS: u32 = 0x3ecccccdu;

// The acceleration that gravity and its applied force give a dynamic body.
fn free_fall(body: u32) -> vec3<u32> {
    var fall = rules.gravity;
    if HAS_GRAVITY_SCALES {
        fall = times3(fall, properties.gravity_scale[body]);
    }
    if HAS_APPLIED_FORCES && !is_null(applied_force(body)) {
        fall = plus3(fall, over3(applied_force(body), properties.mass[body]));
    }
    return fall;
}
