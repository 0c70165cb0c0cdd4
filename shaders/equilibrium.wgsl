// An `Evaluator`'s passes that relax.

const LINK_ROWS: u32 = 6u;

@group(0) @binding(3) var<storage, read> links: array<WorkLink>;
@group(0) @binding(5) var<storage, read_write> link_states: array<LinkState>;

@compute @workgroup_size(64)
fn open_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b < params.count {
        open_net(b);
    }
}

@compute @workgroup_size(64)
fn couple_links(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let l = invocation(id, groups);
    if l < params.count {
        couple_link(l);
    }
}

@compute @workgroup_size(64)
fn feel_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b < params.count {
        feel_net(b);
    }
}

@compute @workgroup_size(64)
fn sweep_links(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let l = invocation(id, groups);
    if l < params.count {
        if params.alone != 0u && params.round == 0u {
            end_sweeps(l);
        }
        sweep_link(l, efforts_of(l));
    }
}

@compute @workgroup_size(64)
fn judge_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b < params.count {
        give_verdict(b, judge_net(b));
    }
}
