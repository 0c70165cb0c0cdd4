// Relaxing. The twin of `src/cpu/equilibrium.rs`.
//
// Dispatches over bodies and over links alternate. A link adds its change to each end's net with
// an integer atomic, so the order does not matter and a body with 10,000 links holds nothing up.

// Replaces a link's part of one end's net.
fn replace(l: u32, side: u32, now: Six) {
    let b = links[l].ends[side].body;
    let old = unpack(link_states[l].pushed[side]);
    add_three(b, 0u, now.linear - old.linear);
    add_three(b, 3u, now.angular - old.angular);
    link_states[l].pushed[side] = pack(now);
}

fn add_three(b: u32, first: u32, change: vec3<i32>) {
    if any(change != vec3(0)) {
        atomicAdd(&nets[b].sum[first], change.x);
        atomicAdd(&nets[b].sum[first + 1u], change.y);
        atomicAdd(&nets[b].sum[first + 2u], change.z);
    }
}

fn open_net(b: u32) {
    open_body(b);
    let state = body_states[b].balance_state;
    if body_is(b, RELAXING) {
        set_net(b, state.mean);
    } else {
        set_net(b, state.net);
    }
}

fn couple_link(l: u32) {
    let valid = couple(l);
    for (var side = 0u; side < 2u; side++) {
        let b = links[l].ends[side].body;
        if b == NONE {
            continue;
        }
        let pushed = full_push(l, side, 0u);
        link_states[l].opening[side] = pack(pushed);
        add_burden(b, u32(select(RANGE, largest_of(pushed), valid)), u32(RANGE));
        // The boundary's links add only their changes.
        link_states[l].pushed[side] = pack(pushed);
        if body_is(b, RELAXING) {
            link_states[l].pushed[side] = array<i32, 6>();
            replace(l, side, pushed);
        }
    }
}

fn feel_net(b: u32) {
    // An overburdened body's net may not have fitted, and starts from nothing.
    if params.round == 0u && params.alone == 0u && (atomicLoad(&nets[b].faults) & OVERBURDENED) != 0u {
        set_net(b, array<i32, 6>());
    }
    let net = net_of(b);
    body_states[b].felt = pack(felt(b, net));
    if params.round == 0u {
        if params.alone == 0u {
            body_states[b].opening = largest_of(net);
        } else {
            body_states[b].net = pack(net);
            body_states[b].stuck = u32(is_stuck(b, net));
        }
    }
}

// A bit for each end that is a body.
fn sides_of(l: u32) -> u32 {
    return u32(links[l].ends[0].body != NONE) | (u32(links[l].ends[1].body != NONE) << 1u);
}

// Comes between the sweeps and the trials.
fn end_sweeps(l: u32) {
    keep_taken(l);
    let may_break = nears_breaking(l);
    for (var sides = sides_of(l); sides != 0u; sides &= sides - 1u) {
        let side = firstTrailingBit(sides);
        atomicAdd(&nets[links[l].ends[side].body].eased, eased(l, side));
        if may_break {
            atomicOr(&nets[links[l].ends[side].body].faults, MAY_BREAK);
        }
    }
    link_states[l].efforts[1] = link_states[l].efforts[0];
}

fn has_trial(l: u32, side: u32) -> bool {
    let b = links[l].ends[side].body;
    return b != NONE && body_states[b].stuck != 0u;
}

// A bit for each effort that this round moves. A sweep moves one against both ends; a trial moves that of each
// end which is stuck, against that end alone.
fn efforts_of(l: u32) -> u32 {
    if params.alone == 0u {
        return 1u;
    }
    return u32(has_trial(l, 0u)) | (u32(has_trial(l, 1u)) << 1u);
}

fn sweep_link(l: u32, efforts: u32) {
    for (var left = efforts; left != 0u; left &= left - 1u) {
        let effort = firstTrailingBit(left);
        let sides = select(sides_of(l), 1u << effort, params.alone != 0u);
        for (var moved = select(0u, sides, sweep(l, sides, effort)); moved != 0u; moved &= moved - 1u) {
            replace(l, firstTrailingBit(moved), push(l, firstTrailingBit(moved), effort));
        }
    }
}

fn judge_net(b: u32) -> u32 {
    let found = atomicLoad(&nets[b].faults);
    return judge(b, net_of(b), atomicLoad(&nets[b].eased), (found & MAY_BREAK) != 0u, (found & ~MAY_BREAK) != 0u);
}
