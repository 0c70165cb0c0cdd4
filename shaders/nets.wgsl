// What relaxing and watching share: the bodies, and the sums that their links add to.

struct Net {
    sum: array<atomic<i32>, 6>,
    burden: atomic<u32>,
    faults: atomic<u32>,
    eased: atomic<i32>,
}

const BAD_FRAME: u32 = 1u;
const OVERBURDENED: u32 = 2u;
// This one is no fault of the input.
const MAY_BREAK: u32 = 4u;

fn net_of(b: u32) -> Six {
    var words: array<i32, 6>;
    for (var k = 0u; k < 6u; k++) {
        words[k] = atomicLoad(&nets[b].sum[k]);
    }
    return unpack(words);
}

fn set_net(b: u32, net: array<i32, 6>) {
    var words = net;
    for (var k = 0u; k < 6u; k++) {
        atomicStore(&nets[b].sum[k], words[k]);
    }
}

fn open_body(b: u32) {
    atomicStore(&nets[b].faults, select(BAD_FRAME, 0u, set_frame(b)));
    atomicStore(&nets[b].burden, 0u);
    atomicStore(&nets[b].eased, 0);
    if body_is(b, FRESH_BODY) {
        body_states[b].balance_state = BalanceState();
    }
}

// Whatever the order, some link sees the sum pass the limit before it can wrap.
fn add_burden(b: u32, burden: u32, limit: u32) {
    if atomicAdd(&nets[b].burden, burden) + burden >= limit {
        atomicOr(&nets[b].faults, OVERBURDENED);
    }
}
