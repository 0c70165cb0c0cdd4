// What a joint does in a sweep. All its axes are solved at once, since on a long arm they depend much on each other.

// Something along the three axes, and about them.
struct Six {
    linear: vec3<f32>,
    angular: vec3<f32>,
}

fn warm_start_joint(index: u32) {
    let it = &joints[index];
    let ends = (*it).ends;
    let impulse = (*it).impulse;
    load_ends(ends, 1u);
    apply(impulse, cross((*it).arms[0], impulse) + (*it).twist, cross((*it).arms[1], impulse) + (*it).twist);
    store_ends(ends);
    (*it).total_impulse = ZERO;
    (*it).total_twist = ZERO;
}

fn solve_joint(index: u32, is_spring: bool) {
    let it = &joints[index];
    let ends = (*it).ends;
    let kind = (*it).kind;
    load_ends(ends, 1u);
    a.parts = max(a.parts, b.parts);
    b.parts = a.parts;
    let rotation_a = turned(bodies[ends.x].rotation, motions[ends.x].turn);
    let rotation_b = turned(bodies[ends.y].rotation, motions[ends.y].turn);
    let arm_a = rotate(rotation_a, (*it).anchors[0].xyz);
    let arm_b = rotate(rotation_b, (*it).anchors[1].xyz);
    var held = Six((*it).impulse, (*it).twist);
    // The warm start acted where the anchors were. They have turned since.
    apply(ZERO, cross(arm_a - (*it).arms[0], held.linear), cross(arm_b - (*it).arms[1], held.linear));
    (*it).arms = array(arm_a, arm_b);

    // How `a` would be turned if the joint had not given, and the matrix that keeps only the axes that it locks.
    let proper = compose(rotation_b, (*it).rest);
    let difference = compose(rotation_a, vec4(-proper.xyz, proper.w));
    var bend = 2.0 * side_of(difference.w) * difference.xyz;
    var locked = f32(kind != BALL) * IDENTITY;
    if kind == HINGE {
        let axis = rotate(rotation_a, (*it).axis);
        bend = cross(rotate(proper, (*it).axis), axis);
        locked -= mat3x3(axis.x * axis, axis.y * axis, axis.z * axis);
        held.angular += drive(index, axis, arm_a, arm_b, dot(held.angular, axis)) * axis;
    }

    var error = Six(velocity_at(arm_a, arm_b), a.spin - b.spin);
    if is_spring {
        let apart = bodies[ends.x].position - bodies[ends.y].position + arm_a - arm_b;
        error.linear += CLOSING / config.substep * (apart + (motions[ends.x].shift - motions[ends.y].shift));
        error.angular += CLOSING / config.substep * bend;
    }
    var change = cancel(error, arm_a, arm_b, locked);
    if is_spring {
        let yielding = YIELDING * max(1.0 / a.parts, LEAST_YIELDING);
        change.linear = (1.0 - YIELDING) * change.linear - yielding * held.linear;
        change.angular = (1.0 - YIELDING) * change.angular - yielding * (locked * held.angular);
    }
    apply(change.linear, cross(arm_a, change.linear) + change.angular, cross(arm_b, change.linear) + change.angular);
    store_ends(ends);
    (*it).impulse = held.linear + change.linear;
    (*it).twist = held.angular + change.angular;
    if !is_spring {
        (*it).total_impulse += (*it).impulse;
        (*it).total_twist += (*it).twist;
    }
}

// A motor gives the twist that a weld turning at its speed would, as far as it can. Returns what it adds to `old`.
fn drive(index: u32, axis: vec3<f32>, arm_a: vec3<f32>, arm_b: vec3<f32>, old: f32) -> f32 {
    let most = joints[index].motor_torque * config.substep;
    var wanted = 0.0;
    if most > 0.0 {
        let error = Six(velocity_at(arm_a, arm_b), a.spin - b.spin - joints[index].motor_speed * axis);
        wanted = old + dot(cancel(error, arm_a, arm_b, IDENTITY).angular, axis);
    }
    let change = clamp(wanted, -most, most) - old;
    apply(ZERO, change * axis, change * axis);
    return change;
}

// The impulse and twist that cancel a relative velocity, and a relative spin about the locked axes. The system
// has four blocks of 3 by 3, and the twist is eliminated first.
fn cancel(error: Six, arm_a: vec3<f32>, arm_b: vec3<f32>, locked: mat3x3<f32>) -> Six {
    let lever_a = cross_matrix(arm_a) * a.inverse_inertia;
    let lever_b = cross_matrix(arm_b) * b.inverse_inertia;
    let levering = lever_a * cross_matrix(arm_a) + lever_b * cross_matrix(arm_b);
    let sliding = (a.inverse_mass + b.inverse_mass) * IDENTITY - levering;
    let coupling = -1.0 * (lever_a + lever_b);
    let turning = a.inverse_inertia + b.inverse_inertia;
    // The free axes get a stand-in of the same size, so that there is an inverse, and are then taken out again.
    let size = turning[0].x + turning[1].y + turning[2].z;
    let inertia = locked * inverse(locked * turning * locked + size * (IDENTITY - locked)) * locked;
    let mass = inverse(sliding - coupling * inertia * transpose(coupling));
    let impulse = mass * (coupling * (inertia * error.angular) - error.linear);
    let twist = inertia * (-error.angular - impulse * coupling);
    return Six(impulse / a.parts, twist / a.parts);
}

fn cross_matrix(v: vec3<f32>) -> mat3x3<f32> {
    return mat3x3(0.0, v.z, -v.y, -v.z, 0.0, v.x, v.y, -v.x, 0.0);
}

// Of a symmetric matrix. It is scaled first, or the determinant for a very heavy body would round to zero.
fn inverse(whole: mat3x3<f32>) -> mat3x3<f32> {
    let scale = 1.0 / (whole[0].x + whole[1].y + whole[2].z);
    let m = scale * whole;
    let cofactors = mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return cofactors * (scale / dot(m[0], cofactors[0]));
}
