// Copies the host's values. One that is out of range gets a harmless value, and keeps its bodies awake.

@compute @workgroup_size(64)
fn read_masses(thread: Thread) {
    for (var it = sweep_for(EDITED, thread, in_this_step(control.any_edit), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let given = read_mass(body).x;
        let has_mass = given >= LIGHTEST_MASS && given <= HEAVIEST_MASS;
        properties.mass[body] = select(UNITY, given, has_mass);
        let moments = read_inertia(body).xyz;
        // Chromium's software adapter gets `all` wrong for a vector that is constant, as this may be.
        let has_inertia = max(max(moments.x, moments.y), moments.z) < HUGE;
        if HAS_INERTIAS {
            properties.inertia[body] = words_of(select(vec3(solid_sphere(body)), moments, has_inertia));
            properties.frame[body] = select(NO_ROTATION, read_frame(body), is_rotation(read_frame(body)));
        }
        if HAS_LOCKS {
            properties.locked_axes[body] = read_locked_axes(body).x & 63u;
        }
        refuse_unless(body, has_mass && has_inertia && is_rotation(read_frame(body)));
    }
}

@compute @workgroup_size(64)
fn read_applied_forces(thread: Thread) {
    for (var it = sweep_for(EDITED, thread, in_this_step(control.any_edit), false); it.body < it.end; it = sweep_on(it)) {
        let body = it.body;
        let scale = read_gravity_scale(body).x;
        let force = read_applied_force(body).xyz;
        let torque = read_applied_torque(body).xyz;
        if HAS_APPLIED {
            properties.gravity_scale[body] = select(UNITY, scale, is_sane(scale));
            properties.force[body] = words_of(or_zero(force));
            properties.torque[body] = words_of(or_zero(torque));
        }
        refuse_unless(body, is_sane(scale) && is_sane3(force) && is_sane3(torque));
        if has_edit(body, ONLY_READ) {
            // The snapshot had no loads, so its links carry none.
            properties.inferred_force[body] = words_of(negated(times3(free_fall(body), properties.mass[body])));
        }
    }
}

fn store_three(link: u32, first: u32, values: vec3<u32>) {
    if first < LOAD_WORDS {
        let at = load_place(link) + first;
        loads[at] = values.x;
        loads[at + 1u] = values.y;
        loads[at + 2u] = values.z;
    }
}

fn store_load(link: u32, it: Link, load: Load) {
    store_three(link, FORCE_WORD, load.force);
    store_three(link, AXIS_WORD, load.axis);
    store_three(link, POINT_WORD, load.point);
    if FRICTION_WORD < LOAD_WORDS {
        loads[load_place(link) + FRICTION_WORD] = select(load.friction, load.freedom, has(it.flags, JOINT));
    }
    store_three(link, TORQUE_WORD, load.torque);
    store_three(link, TURNING_AXIS_WORD, load.turning_axis);
    if HAS_JOINT_LOADS && has(it.flags, JOINT) {
        loads[load_place(link) + STRENGTHS_WORD] = load.strengths;
    }
    let is_weld = has(it.flags, JOINT) && load.freedom == 0u && load.strengths == 0u;
    let found = bit_if(LOADED, !is_null(load.force | load.torque)) | bit_if(WELD, is_weld);
    if (it.flags & (LOADED | WELD)) != found {
        put_link(link, Link(it.ends, (it.flags & ~(LOADED | WELD)) | found));
    }
}

fn refuse_load(link: u32) {
    blame_link(BAD_LOAD, link);
    let it = link_at(link);
    for (var side = 0u; side < 2u; side++) {
        if is_dynamic(it.ends[side]) {
            request(it.ends[side], STRONGLY | BY_INVALID_VALUE | FOR_A_BAD_LOAD);
        }
    }
}

@compute @workgroup_size(64)
fn read_contact_loads(thread: Thread) {
    for (var own = share(thread, control.listed_pairs.x); own.x < own.y;) {
        var is_refused = false;
        for (; own.x < own.y && !is_refused; own.x += 64u) {
            is_refused = !read_contact_load(own.x);
        }
        if is_refused {
            refuse_load(own.x - 64u);
        }
    }
}

// Returns false if it is of a link, and not valid.
fn read_contact_load(link: u32) -> bool {
    let it = link_at(link);
    if !is_present(it) {
        return true;
    }
    var load = Load();
    load.force = read_force(link).xyz;
    load.axis = read_normal(link).xyz;
    load.point = read_point(link).xyz;
    load.friction = read_friction(link).x;
    let is_valid = is_sane3(load.force) && is_sane3(load.axis) && is_sane3(load.point) && load.friction < HUGE;
    if !is_valid {
        load = Load();
    }
    store_load(link, it, load);
    return is_valid;
}

// An axis is read only where it is the odd one out.
fn odd_axis(given: vec3<u32>, free: u32) -> vec3<u32> {
    return select(vec3(0u), given, free == 1u || free == 2u);
}

fn is_strength(value: u32) -> bool {
    return value < HUGE || value == SIGN;
}

fn upper_half(strength: u32) -> u32 {
    return bit_if(strength >> 16u, has(strength, EXPONENT));
}

fn is_axis(axis: vec3<u32>, free: u32) -> bool {
    return free == 0u || free == 3u || (is_sane3(axis) && !is_null(axis));
}

@compute @workgroup_size(64)
fn read_joint_loads(thread: Thread) {
    for (var own = share(thread, control.listed_pairs.y); own.x < own.y; own.x += 64u) {
        var load = Load();
        load.freedom = read_joint_freedom(own.x).x & ALL_FREE;
        load.force = read_joint_force(own.x).xyz;
        load.torque = read_joint_torque(own.x).xyz;
        load.point = read_joint_point(own.x).xyz;
        load.axis = odd_axis(read_joint_axis(own.x).xyz, load.freedom & 3u);
        load.turning_axis = odd_axis(read_joint_turning_axis(own.x).xyz, load.freedom >> 2u);
        let strengths = read_joint_strengths(own.x).xy;
        load.strengths = (upper_half(strengths.x) << 16u) | upper_half(strengths.y);
        let is_valid = is_sane3(load.force) && is_sane3(load.torque) && is_sane3(load.point)
            && is_strength(strengths.x) && is_strength(strengths.y)
            && is_axis(load.axis, load.freedom & 3u) && is_axis(load.turning_axis, load.freedom >> 2u);
        if !is_valid || !HAS_JOINT_LOADS {
            load = Load();
            load.freedom = ALL_FREE;
        }
        let it = link_at(sizes.contacts + own.x);
        if is_present(it) {
            store_load(sizes.contacts + own.x, it, load);
            if !is_valid {
                refuse_load(sizes.contacts + own.x);
            }
        }
    }
}
