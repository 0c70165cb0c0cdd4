// Lists the work of relaxing, and runs the kernel on it. The twin of `equilibrium/work.rs`.

const LINK_ROWS: u32 = TAKEN_WORDS;

fn work_bodies() -> u32 {
    return bit_if(control.work_counts[0], !is_work_too_large());
}

fn work_links() -> u32 {
    return bit_if(control.work_counts[1], !is_work_too_large());
}

// Which of three rows hold, where the first lies along the joint's axis.
fn bearing_rows(free: u32) -> u32 {
    return (0x0167u >> (4u * free)) & 7u;
}

fn rows_of(link: u32, flags: u32) -> u32 {
    if has(flags, JOINT) {
        return bearing_rows(freedom_of(link) & 3u) | (bearing_rows(freedom_of(link) >> 2u) << 3u);
    }
    return bit_if(7u | CONTACT, bears(link));
}

fn include(body: u32) {
    if is_sleeper(body) && mark(body, IN_WORK) {
        standing.work_place[body] = atomicAdd(&control.work_counts[0], 1u);
        if standing.work_place[body] < sizes.work_body_room {
            bodies[standing.work_place[body]].slot = body;
        }
    }
}

// The work is the relaxing bodies, their sleeping links, and the sleepers at the other ends of those.
@compute @workgroup_size(64)
fn list_work(thread: Thread) {
    for (var own = share(thread, bit_if(control.watched_count[0], is_on(IMPROVED))); own.x < own.y; own.x += 64u) {
        let body = control.watched[own.x];
        if !is_marked(body, RELAXES) {
            continue;
        }
        include(body);
        for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
            let is_others = is_marked(it.other, RELAXES) && it.other < body;
            if !is_awake(it.other) && !is_others && rows_of(it.link, it.flags) != 0u {
                include(it.other);
                let place = atomicAdd(&control.work_counts[1], 1u);
                if place < sizes.work_link_room {
                    links[place].slot = it.link;
                }
            }
        }
    }
}

@compute @workgroup_size(64)
fn describe_work(thread: Thread) {
    for (var own = share(thread, work_bodies()); own.x < own.y; own.x += 64u) {
        let body = bodies[own.x].slot;
        bodies[own.x] = describe(body);
        bodies[own.x].flags |= bit_if(RELAXING, is_marked(body, RELAXES));
        control.sleeping_links[body] = standing.kept_count[body];
    }
}

@compute @workgroup_size(64)
fn open_nets(thread: Thread) {
    for (var own = share(thread, work_bodies()); own.x < own.y; own.x += 64u) {
        body_states[own.x].pose = pose_of(bodies[own.x].slot);
        body_states[own.x].balance_state = balances[bodies[own.x].slot];
        open_net(own.x);
    }
}

fn record_of(link: u32, flags: u32) -> LoadRecord {
    var axes = array(load_three(link, AXIS_WORD), load_three(link, TURNING_AXIS_WORD));
    var friction = strengths_of(link);
    if !has(flags, JOINT) {
        axes[0] = select(force_of(link), pushing_normal(link), HAS_NORMALS);
        friction = friction_of(link);
    }
    var record = LoadRecord();
    record.force = words_of(force_of(link));
    record.torque = words_of(load_three(link, TORQUE_WORD));
    record.point = words_of(load_three(link, POINT_WORD));
    record.friction = friction;
    for (var part = 0u; part <= u32(HAS_JOINT_LOADS); part++) {
        record.axes[part] = words_of(direction(axes[part]));
    }
    return record;
}

fn describe_end(body: u32, mass_exponent: i32, length_exponent: i32) -> WorkEnd {
    if !is_sleeper(body) {
        return WorkEnd(NONE, 0, 0u, 0u, 0u);
    }
    let place = standing.work_place[body];
    let gain = over(power(mass_exponent), properties.mass[body]);
    let shift = clamp(-1 - exponent_of(gain), 0, 30);
    let sharing = times(times(gain, float_of(i32(control.sleeping_links[body]))), power(8));
    let shared_gain = bit_if(u32(min(whole_part(sharing), 100000000)) + 1u, body_is(place, RELAXING));
    let length_shift = min(length_exponent_of(bodies[place]) - length_exponent, 30);
    return WorkEnd(place, q16(times(gain, power(shift))), u32(shift), shared_gain, u32(length_shift));
}

// A link's units are those of its lighter and its smaller end.
@compute @workgroup_size(64)
fn describe_links(thread: Thread) {
    for (var own = share(thread, work_links()); own.x < own.y; own.x += 64u) {
        let link = links[own.x].slot;
        let it = link_at(link);
        var exponents = vec2(OFF);
        for (var side = 0u; side < 2u; side++) {
            let body = it.ends[side];
            if is_sleeper(body) {
                let own_length = length_exponent_of(bodies[standing.work_place[body]]);
                exponents = min(exponents, vec2(mass_exponent_of(body), own_length));
            }
        }
        for (var side = 0u; side < 2u; side++) {
            links[own.x].ends[side] = describe_end(it.ends[side], exponents.x, exponents.y);
        }
        let is_fresh = !has(it.flags, HAS_TAKEN);
        links[own.x].flags = rows_of(link, it.flags) | bit_if(HAS_POINT, has_point(it.flags)) | bit_if(FRESH_LINK, is_fresh);
        links[own.x].scales = array(scale_of(exponents.x + rules.unit), scale_of(exponents.x + rules.unit + exponents.y));
        link_states[own.x].load = record_of(link, it.flags);
        put_link(link, Link(it.ends, it.flags | HAS_TAKEN));
    }
}

// Every link that relaxes is a kept one.
fn taken_place(l: u32) -> u32 {
    return (links[l].slot - KEPT) * TAKEN_WORDS;
}

@compute @workgroup_size(64)
fn couple_links(thread: Thread) {
    for (var own = share(thread, work_links()); own.x < own.y; own.x += 64u) {
        for (var row = 0u; row < TAKEN_WORDS; row++) {
            link_states[own.x].taken[row] = taken[taken_place(own.x) + row];
        }
        couple_link(own.x);
    }
}

@compute @workgroup_size(64)
fn feel_nets(thread: Thread) {
    for (var own = share(thread, work_bodies()); own.x < own.y; own.x += 64u) {
        feel_net(own.x);
    }
}

@compute @workgroup_size(64)
fn sweep_links(thread: Thread) {
    for (var own = share(thread, work_links()); own.x < own.y; own.x += 64u) {
        var efforts = 0u;
        for (; own.x < own.y; own.x += 64u) {
            efforts = efforts_of(own.x);
            if efforts != 0u {
                break;
            }
        }
        sweep_link(own.x, efforts);
    }
}

@compute @workgroup_size(64)
fn store_taken(thread: Thread) {
    for (var own = share(thread, work_links()); own.x < own.y; own.x += 64u) {
        end_sweeps(own.x);
        for (var row = 0u; row < TAKEN_WORDS; row++) {
            taken[taken_place(own.x) + row] = link_states[own.x].taken[row];
        }
    }
}

@compute @workgroup_size(64)
fn judge_nets(thread: Thread) {
    set_globals();
    for (var own = share(thread, work_bodies()); own.x < own.y; own.x += 64u) {
        let body = bodies[own.x].slot;
        control.relaxed[body] = judge_net(own.x);
        balances[body] = body_states[own.x].balance_state;
        mark(body, WAS_WATCHED);
        // That of a checking body is noted with its own verdict.
        if standing.state[body] == ASLEEP {
            raise_load(body, control.relaxed[body]);
        }
    }
}
