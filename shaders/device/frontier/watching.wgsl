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
        bodies[0] = describe(body);
        body_states[0].pose = pose_of(body);
        body_states[0].balance_state = balances[body];
        let has_frame = set_frame(0u);
        let sum = sum_links(body);
        let verdict = judge_sum(0u, sum.wrench, has_frame && sum.burden < MOST_BURDEN);
        balances[body] = body_states[0].balance_state;
        note_load(body, verdict & ~SHIFTED);
        mark(body, WAS_WATCHED);
        if has(verdict, SHIFTED) && standing.live_count[body] != 0u {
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
// `sleep/frontier/inferred.rs`. It gives the sum of its links' forces.
fn infer_load(body: u32) -> vec3<u32> {
    bodies[0] = build(body);
    body_states[0].pose = pose_of(body);
    var sum = sum_links(body);
    if sum.burden == MOST_BURDEN {
        sum = Term();
    }
    let force = to_floats(sum.wrench.linear, bodies[0].scales[0]);
    let torque = to_floats(sum.wrench.angular, bodies[0].scales[1]);
    properties.inferred_force[body] = opposed(plus3(force, times3(free_fall(body), properties.mass[body])));
    properties.inferred_torque[body] = opposed(plus3(torque, applied_torque(body)));
    balances[body] = BalanceState();
    return force;
}

// Impulses hold up a body's weight times the length of a step, or of one of up to 32 substeps.
fn look_for_impulses(body: u32, force: vec3<u32>) {
    let down = free_fall(body);
    let lift = over(dot3(negated(force), down), times(dot3(down, down), properties.mass[body]));
    if less(power(-3), lift) {
        stamp(ANY_FORCES);
    } else if less(times(control.dt, power(-6)), lift) && less(lift, times(control.dt, power(1))) {
        add_to_on_impulses(0u, 1u);
        stamp(ANY_IMPULSES);
    }
}

@compute @workgroup_size(64)
fn infer_loads(thread: Thread) {
    for (var own = share(thread, bit_if(control.listed, in_this_step(control.any_slept))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_marked(control.awake[own.x], JUST_FROZE) {
            own.x += 64u;
        }
        if own.x < own.y {
            look_for_impulses(control.awake[own.x], infer_load(control.awake[own.x]));
        }
    }
}

// The same for the bodies that start asleep. If none of its links has a force, a body may lean on any of them.
@compute @workgroup_size(64)
fn infer_first_loads(thread: Thread) {
    for (var it = sweep_for(UNSTEPPED, thread, in_this_step(control.any_unstepped), false); it.body < it.end; it = sweep_on(it)) {
        if is_awake(it.body) {
            continue;
        }
        infer_load(it.body);
        var flags = 0u;
        for (var end = first_end(it.body); end.entry != 0u; end = next_end(end)) {
            flags |= end.flags;
        }
        for (var end = first_end(it.body); end.entry != 0u && !has(flags, LOADED); end = next_end(end)) {
            put_link(end.link, Link(link_at(end.link).ends, end.flags | bit_if(TOGETHER, !is_awake(end.other))));
        }
    }
}
