// Watches the forces on the checking bodies, each in one thread. The kernel's functions find that body at
// index zero.

var<private> bodies: array<WorkBody, 1>;
var<private> body_states: array<BodyState, 1>;

fn sum_links(body: u32) -> Term {
    var sum = Term();
    for (var it = first_end(body); it.entry != 0u; it = next_end(it)) {
        let torque = words_of(load_three(it.link, TORQUE_WORD));
        let load = EndLoad(words_of(force_of(it.link)), torque, words_of(load_three(it.link, POINT_WORD)));
        let term = term_of(0u, load, has_point(it.flags));
        let sense = select(1, -1, it.is_second);
        sum.wrench.linear += sense * term.wrench.linear;
        sum.wrench.angular += sense * term.wrench.angular;
        sum.burden = min(sum.burden + term.burden, MOST_BURDEN);
    }
    return sum;
}

@compute @workgroup_size(64)
fn watch_bodies(thread: Thread) {
    set_globals();
    for (var own = share(thread, control.watched_count[0]); own.x < own.y; own.x += 64u) {
        let body = control.watched[own.x];
        let hold = hold_on(body);
        bodies[0] = describe(body, hold);
        body_states[0].pose = pose_of(body);
        body_states[0].balance_state = balances[body];
        let has_frame = set_frame(0u);
        let sum = sum_links(body);
        let verdict = judge_sum(0u, sum.wrench, has_frame && sum.burden < MOST_BURDEN);
        balances[body] = body_states[0].balance_state;
        note_load(body, verdict & ~SHIFTED);
        mark(body, WAS_WATCHED);
        if has(verdict, SHIFTED) && hold.count < link_count(body) {
            mark(body, LOAD_SHIFTED);
            tell_island(body, HAS_SHIFTED);
            stamp(ANY_SHIFTED);
        }
    }
}

fn opposed(known: vec3<u32>) -> array<u32, 3> {
    let is_known = vec3(is_finite(known.x), is_finite(known.y), is_finite(known.z));
    return words_of(select(vec3(0u), negated(known), is_known));
}

fn to_floats(v: vec3<i32>, scale: u32) -> vec3<u32> {
    return vec3(to_float(v.x, scale), to_float(v.y, scale), to_float(v.z, scale));
}

// A body that has rested is in balance, so whatever its forces lack is taken to be there. The twin of
// `sleep/frontier/inferred.rs`.
@compute @workgroup_size(64)
fn infer_loads(thread: Thread) {
    for (var own = share(thread, bit_if(control.listed, in_this_step(control.any_slept))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_marked(control.awake[own.x], JUST_FROZE) {
            own.x += 64u;
        }
        if own.x < own.y {
            let body = control.awake[own.x];
            bodies[0] = build(body);
            body_states[0].pose = pose_of(body);
            var sum = sum_links(body);
            if sum.burden == MOST_BURDEN {
                sum = Term();
            }
            let weight = times3(free_fall(body), properties.mass[body]);
            let torque = to_floats(sum.wrench.angular, bodies[0].scales[1]);
            properties.inferred_force[body] = opposed(plus3(to_floats(sum.wrench.linear, bodies[0].scales[0]), weight));
            properties.inferred_torque[body] = opposed(plus3(torque, applied_torque(body)));
            balances[body] = BalanceState();
        }
    }
}
