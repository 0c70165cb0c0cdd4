// An `Evaluator`'s passes that watch the forces on the checking bodies.

// A link as one checking body sees it.
struct WatchedEnd {
    link: u32,
    body: u32,
    sense: i32,
    has_point: u32,
}

@group(0) @binding(3) var<storage, read> ends: array<WatchedEnd>;
@group(0) @binding(5) var<storage, read_write> loads: array<EndLoad>;

@compute @workgroup_size(64)
fn open_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b < params.count {
        open_body(b);
        set_net(b, array<i32, 6>());
    }
}

@compute @workgroup_size(64)
fn sum_links(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let e = invocation(id, groups);
    if e >= params.count {
        return;
    }
    let b = ends[e].body;
    let term = term_of(b, loads[e], ends[e].has_point != 0u);
    add_burden(b, term.burden, MOST_BURDEN);
    var wrench = pack(term.wrench);
    for (var k = 0u; k < 6u; k++) {
        if wrench[k] != 0 {
            atomicAdd(&nets[b].sum[k], ends[e].sense * wrench[k]);
        }
    }
}

@compute @workgroup_size(64)
fn judge_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b < params.count {
        give_verdict(b, judge_sum(b, net_of(b), atomicLoad(&nets[b].faults) == 0u));
    }
}
