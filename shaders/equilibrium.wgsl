// The equilibrium pass. The twin of `src/cpu/equilibrium.rs`.
//
// Dispatches over bodies and over links alternate. A link adds its change to each end's net with
// an integer atomic, so the order does not matter and a body with 10,000 links holds nothing up.

struct Params {
    count: u32,
    round: u32,
    rounds: u32,
    // Whether the round is a trial.
    alone: u32,
    checking: u32,
    // The word of `verdicts` at which this pass's bits start.
    first_word: u32,
}

struct Net {
    sum: array<atomic<i32>, 6>,
    burden: atomic<u32>,
    faults: atomic<u32>,
}

const BAD_FRAME: u32 = 1u;
const OVERBURDENED: u32 = 2u;

@group(0) @binding(2) var<storage, read> bodies: array<WorkBody>;
@group(0) @binding(3) var<storage, read> links: array<WorkLink>;
@group(0) @binding(4) var<storage, read_write> body_states: array<BodyState>;
@group(0) @binding(5) var<storage, read_write> link_states: array<LinkState>;
@group(0) @binding(6) var<storage, read_write> nets: array<Net>;
@group(0) @binding(7) var<storage, read_write> verdicts: array<atomic<u32>>;

fn net_of(b: u32) -> Six {
    var words: array<i32, 6>;
    for (var k = 0u; k < 6u; k++) {
        words[k] = atomicLoad(&nets[b].sum[k]);
    }
    return unpack(words);
}

// Replaces a link's part of one end's net.
fn replace(l: u32, side: u32, now: Six) {
    var words = pack(now);
    for (var k = 0u; k < 6u; k++) {
        let change = words[k] - link_states[l].pushed[side][k];
        if change != 0 {
            atomicAdd(&nets[links[l].ends[side].body].sum[k], change);
        }
    }
    link_states[l].pushed[side] = words;
}

@compute @workgroup_size(64)
fn open_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b >= params.count {
        return;
    }
    atomicStore(&nets[b].faults, select(BAD_FRAME, 0u, set_frame(b)));
    atomicStore(&nets[b].burden, 0u);
    recall(b);
    var net = pack(opening_net(b));
    for (var k = 0u; k < 6u; k++) {
        atomicStore(&nets[b].sum[k], net[k]);
    }
}

@compute @workgroup_size(64)
fn couple_links(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let l = invocation(id, groups);
    if l >= params.count {
        return;
    }
    let valid = couple(l);
    for (var side = 0u; side < 2u; side++) {
        let b = links[l].ends[side].body;
        if b == NONE {
            continue;
        }
        let pushed = full_push(l, side, 0u);
        link_states[l].opening[side] = pack(pushed);
        // Whatever the order, some link sees the sum pass the limit before it can wrap.
        let burden = u32(select(RANGE, largest_of(pushed), valid));
        if atomicAdd(&nets[b].burden, burden) + burden >= u32(RANGE) {
            atomicOr(&nets[b].faults, OVERBURDENED);
        }
        // The boundary's links add only their changes.
        link_states[l].pushed[side] = pack(pushed);
        if body_is(b, CHECKING) {
            link_states[l].pushed[side] = array<i32, 6>();
            replace(l, side, pushed);
        }
    }
}

@compute @workgroup_size(64)
fn feel_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b >= params.count {
        return;
    }
    // An overburdened body's net may not have fitted, and starts from nothing.
    if params.round == 0u && params.alone == 0u && (atomicLoad(&nets[b].faults) & OVERBURDENED) != 0u {
        for (var k = 0u; k < 6u; k++) {
            atomicStore(&nets[b].sum[k], 0);
        }
    }
    let net = net_of(b);
    body_states[b].felt = pack(felt(b, net));
    if params.round == 0u {
        let holding = passes(b, net, bodies[b].rest);
        if params.alone == 0u {
            body_states[b].was_holding = u32(holding);
        } else {
            body_states[b].net = pack(net);
            body_states[b].tried = u32(holding && body_is(b, CHECKING));
        }
    }
}

@compute @workgroup_size(64)
fn sweep_links(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let l = invocation(id, groups);
    if l >= params.count {
        return;
    }
    let present = u32(links[l].ends[0].body != NONE) | (u32(links[l].ends[1].body != NONE) << 1u);
    if params.alone != 0u && params.round == 0u {
        keep_taken(l);
        link_states[l].efforts[1] = link_states[l].efforts[0];
    }
    // A sweep moves one effort against both ends; a trial moves each end's against that end alone.
    for (var effort = 0u; effort <= params.alone; effort++) {
        var sides = present;
        if params.alone != 0u {
            sides &= 1u << effort;
            if sides == 0u || body_states[links[l].ends[effort].body].tried == 0u {
                continue;
            }
        }
        if sweep(l, sides, effort) {
            for (var side = 0u; side < 2u; side++) {
                if ((sides >> side) & 1u) != 0u {
                    replace(l, side, push(l, side, effort));
                }
            }
        }
    }
}

// Four bits for each checking body, then one for each on the boundary.
@compute @workgroup_size(64)
fn judge_bodies(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let b = invocation(id, groups);
    if b >= params.count {
        return;
    }
    let verdict = judge(b, net_of(b), atomicLoad(&nets[b].faults) != 0u);
    let bit = b + 3u * min(b, params.checking);
    if verdict != 0u {
        atomicOr(&verdicts[params.first_word + bit / 32u], verdict << (bit % 32u));
    }
}
