// Relaxing. The twin of `src/cpu/equilibrium.rs`.
//
// Dispatches over bodies and over links alternate. A link adds its change to each end's net with
// an integer atomic, so the order does not matter and a body with 10,000 links holds nothing up.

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

fn sweep_link(l: u32) {
    let present = u32(links[l].ends[0].body != NONE) | (u32(links[l].ends[1].body != NONE) << 1u);
    if params.alone != 0u && params.round == 0u {
        keep_taken(l);
        for (var side = 0u; side < 2u; side++) {
            if ((present >> side) & 1u) != 0u {
                atomicAdd(&nets[links[l].ends[side].body].eased, eased(l, side));
            }
        }
        link_states[l].efforts[1] = link_states[l].efforts[0];
    }
    // A sweep moves one effort against both ends; a trial moves each end's against that end alone.
    for (var effort = 0u; effort <= params.alone; effort++) {
        var sides = present;
        if params.alone != 0u {
            sides &= 1u << effort;
            if sides == 0u || body_states[links[l].ends[effort].body].stuck == 0u {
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

fn judge_net(b: u32) -> u32 {
    return judge(b, net_of(b), atomicLoad(&nets[b].eased), atomicLoad(&nets[b].faults) != 0u);
}
