// What the equilibrium pass does for one link. The twin of `src/equilibrium/link.rs`.
//
// Each user of this file defines `LINK_ROWS`: three for force, and three more if a link may take up torque.

struct WorkEnd {
    body: u32,
    gain: i32,
    shift: u32,
    share: u32,
    length_shift: u32,
}

struct WorkLink {
    slot: u32,
    flags: u32,
    scales: array<u32, 2>,
    ends: array<WorkEnd, 2>,
}

const CONTACT: u32 = 64u;
const HAS_POINT: u32 = 128u;
const FRESH_LINK: u32 = 256u;

struct LoadRecord {
    force: array<u32, 3>,
    torque: array<u32, 3>,
    point: array<u32, 3>,
    axes: array<array<u32, 3>, 2>,
    friction: u32,
}

struct Effort {
    force: array<i32, 6>,
    ahead: array<i32, 6>,
}

// The first two members are gathered before the pass, and `taken` is scattered back after it.
struct LinkState {
    load: LoadRecord,
    taken: array<u32, 6>,
    rows: array<array<array<i32, 6>, LINK_ROWS>, 2>,
    weights: array<array<u32, LINK_ROWS>, 2>,
    base: array<i32, 6>,
    cap: i32,
    friction: i32,
    holds: u32,
    // The sweeps use the first. The trials then use one for each end.
    efforts: array<Effort, 2>,
    opening: array<array<i32, 6>, 2>,
    pushed: array<array<i32, 6>, 2>,
}

const OFF_THE_BODY: i32 = 4 * ONE;
const LARGEST_ROW: i32 = 256 * ONE;
const HEAVIEST: u32 = 1073741824u;

fn link_is(l: u32, flag: u32) -> bool {
    return (links[l].flags & flag) != 0u;
}

fn holds(l: u32, row: u32) -> bool {
    return ((link_states[l].holds >> row) & 1u) != 0u;
}

fn are_zeros(bits: array<u32, 3>) -> bool {
    return (bits[0] | bits[1] | bits[2]) << 1u == 0u;
}

// Whether a contact is an unused place of a manifold.
fn is_padding(l: u32, arm: vec3<i32>) -> bool {
    let is_nowhere = are_zeros(link_states[l].load.point) || largest(arm) > OFF_THE_BODY;
    return link_is(l, CONTACT) && are_zeros(link_states[l].load.force) && is_nowhere;
}

// Sets the link's coupling and its opening force, and returns whether it is valid.
fn couple(l: u32) -> bool {
    let load = link_states[l].load;
    link_states[l].efforts[0] = Effort();
    link_states[l].base = array<i32, 6>();
    link_states[l].holds = 0u;
    if !(are_sane(load.force) && are_sane(load.torque) && are_sane(load.point)
        && are_sane(load.axes[0]) && are_sane(load.axes[1]) && is_sane(load.friction)) {
        return false;
    }
    var valid = true;
    var bearing = links[l].flags & 63u;
    link_states[l].friction = max(from_float(load.friction, power_of_two(16u), 16 * ONE), 0);

    var directions: array<vec3<i32>, 6>;
    var vectors = array(load.force, load.torque);
    for (var part = 0u; part < 2u; part++) {
        var frame = basis(link_states[l].load.axes[part]);
        let all_alike = ((bearing >> (3u * part)) & 7u) == 7u && !link_is(l, CONTACT);
        if !frame.known && !all_alike {
            bearing &= ~(7u << (3u * part));
        }
        let vector = from_floats(vectors[part], links[l].scales[part], RANGE);
        valid = valid && all(abs(vector) != vec3(RANGE));
        for (var i = 0u; i < 3u; i++) {
            directions[3u * part + i] = frame.axes[i];
            link_states[l].base[3u * part + i] = dot_fixed(vector, frame.axes[i]);
        }
    }
    link_states[l].holds = bearing;

    var spread = 1;
    for (var side = 0u; side < 2u; side++) {
        let end = links[l].ends[side];
        if end.body == NONE {
            continue;
        }
        var arm = vec3(0);
        if link_is(l, HAS_POINT) {
            for (var i = 0u; i < 3u; i++) {
                arm[i] = signed_gap(link_states[l].load.point[i], body_states[end.body].pose[i], bodies[end.body].arm_scale);
            }
            if is_padding(l, arm) {
                link_states[l].base = array<i32, 6>();
                link_states[l].holds = 0u;
                return true;
            }
            valid = valid && all(abs(arm) <= vec3(LONGEST_ARM));
            arm = within(arm, LONGEST_ARM);
        }
        var end_spread = 0;
        for (var r = 0u; r < LINK_ROWS; r++) {
            var row = Six();
            if holds(l, r) {
                if r < 3u {
                    row.linear = without_locked(directions[r], bodies[end.body].flags);
                    row.angular = turn(end.body, cross_fixed(arm, directions[r]));
                } else {
                    row.angular = shift_rounded(turn(end.body, directions[r]), end.length_shift);
                }
                valid = valid && largest_of(row) <= LARGEST_ROW;
                row = six_within(row, LARGEST_ROW);
                end_spread += (largest_of(row) >> 16u) + 1;
            }
            let sense = 1 - 2 * i32(side);
            link_states[l].rows[side][r] = pack(Six(sense * row.linear, sense * row.angular));
        }
        spread = max(spread, end_spread);
        weigh(l, side, end.share);
    }
    let cap = i32(u32(RANGE) / u32(spread));
    link_states[l].cap = cap;

    for (var r = 0u; r < 6u; r++) {
        valid = valid && abs(link_states[l].base[r]) <= cap;
        var force = clamp(link_states[l].base[r], -cap, cap);
        link_states[l].base[r] = force;
        if holds(l, r) && !link_is(l, FRESH_LINK) {
            force = clamp(force + from_float(link_states[l].taken[r], links[l].scales[r / 3u], RANGE), -cap, cap);
        }
        link_states[l].efforts[0].force[r] = force;
        link_states[l].efforts[0].ahead[r] = force;
    }
    return valid;
}

fn coarse_row(l: u32, side: u32, r: u32) -> Six {
    let row = unpack(link_states[l].rows[side][r]);
    return Six(row.linear >> vec3(4u), row.angular >> vec3(4u));
}

fn dot_six(a: Six, b: Six) -> i32 {
    return dot_fixed(a.linear, b.linear) + dot_fixed(a.angular, b.angular);
}

fn weigh(l: u32, side: u32, share: u32) {
    let held = link_states[l].holds;
    for (var left = held; left != 0u; left &= left - 1u) {
        let row = coarse_row(l, side, firstTrailingBit(left));
        var sum = 0u;
        for (var others = select(held, 0u, share == 0u); others != 0u; others &= others - 1u) {
            sum += u32(abs(dot_six(row, coarse_row(l, side, firstTrailingBit(others)))));
        }
        link_states[l].weights[side][firstTrailingBit(left)] = min((sum >> 4u) + 1u, HEAVIEST / max(share, 1u) + 1u) * share;
    }
}

// What an effort, less the host's load, adds to the net of one end.
fn push(l: u32, side: u32, effort: u32) -> Six {
    let opening = unpack(link_states[l].opening[side]);
    let stride = bodies[links[l].ends[side].body].stride;
    let full = full_push(l, side, effort);
    return Six(
        clamp(full.linear, opening.linear - stride, opening.linear + stride),
        clamp(full.angular, opening.angular - stride, opening.angular + stride),
    );
}

fn full_push(l: u32, side: u32, effort: u32) -> Six {
    var sum = Six();
    for (var left = link_states[l].holds; left != 0u; left &= left - 1u) {
        let r = firstTrailingBit(left);
        let force = link_states[l].efforts[effort].ahead[r] - link_states[l].base[r];
        if force != 0 {
            let row = unpack(link_states[l].rows[side][r]);
            sum.linear += mul3(vec3(force), row.linear);
            sum.angular += mul3(vec3(force), row.angular);
        }
    }
    let end = links[l].ends[side];
    let gain = vec3(end.gain);
    let net = Six(shift_rounded(mul3(sum.linear, gain), end.shift), shift_rounded(mul3(sum.angular, gain), end.shift));
    return six_within(net, RANGE);
}

// One sweep of an effort, against the ends whose bits are in `sides`. Returns whether it was updated.
fn sweep(l: u32, sides: u32, effort: u32) -> bool {
    let cap = link_states[l].cap;
    let old = unpack(link_states[l].efforts[effort].force);
    let ahead = unpack(link_states[l].efforts[effort].ahead);
    var still = all(ahead.linear == old.linear) && all(ahead.angular == old.angular);
    var nets: array<Six, 2>;
    for (var side = 0u; side < 2u; side++) {
        if ((sides >> side) & 1u) != 0u {
            let net = unpack(body_states[links[l].ends[side].body].felt);
            still = still && largest_of(net) == 0;
            nets[side] = six_within(net, cap >> 2u);
        }
    }
    if link_states[l].holds == 0u || (still && params.round > 0u) {
        return false;
    }

    var force = pack(old);
    for (var left = link_states[l].holds; left != 0u; left &= left - 1u) {
        let r = firstTrailingBit(left);
        var slip = 0;
        var weight = 0u;
        for (var side = 0u; side < 2u; side++) {
            if ((sides >> side) & 1u) != 0u {
                slip += dot_six(nets[side], unpack(link_states[l].rows[side][r])) >> 1u;
                weight += link_states[l].weights[side][r];
            }
        }
        let size = (min(u32(abs(slip)), 1u << 24u) << 5u) / ((weight >> 8u) + 1u);
        let change = select(0, i32(size) * sign(slip), weight < HEAVIEST);
        force[r] = clamp(link_states[l].efforts[effort].ahead[r] - change, -cap, cap);
    }
    var now = unpack(force);
    if link_is(l, CONTACT) {
        now.linear = keep_in_cone(now.linear, link_states[l].friction);
    }
    let momentum = vec3(select(ONE / 8 * 7, 0, params.round + 1u == params.rounds));
    let carried = Six(
        now.linear + mul3(now.linear - old.linear, momentum),
        now.angular + mul3(now.angular - old.angular, momentum),
    );
    link_states[l].efforts[effort] = Effort(pack(now), pack(six_within(carried, cap)));
    return true;
}

fn keep_in_cone(force: vec3<i32>, friction: i32) -> vec3<i32> {
    let normal = max(force.x, 0);
    let hold = mul(min(normal, i32(u32(RANGE) / (u32(friction >> 16u) + 1u))), friction);
    let sizes = abs(force.yz);
    if sizes.x + sizes.y > hold {
        let shift = excess_bits(sizes.x | sizes.y);
        let small = sizes >> vec2(shift);
        let extent = whole_root(small.x * small.x + small.y * small.y);
        if (hold >> shift) < extent {
            let share = i32((u32(hold >> shift) << 16u) / u32(extent));
            return vec3(normal, mul3(force, vec3(share)).yz);
        }
    }
    return vec3(normal, force.yz);
}

// How much less grip the link gives one end than the host's load does.
fn eased(l: u32, side: u32) -> i32 {
    if !link_is(l, CONTACT) || link_states[l].holds == 0u {
        return 0;
    }
    let end = links[l].ends[side];
    let grip = mul(link_states[l].base[0] - link_states[l].efforts[0].force[0], min(link_states[l].friction, ONE));
    return within(shift_rounded(vec3(mul(grip, end.gain)), end.shift), bodies[end.body].stride).x;
}

// Whether a joint would break under twice what it has taken up. Its strengths are packed in place of a friction.
fn nears_breaking(l: u32) -> bool {
    let packed = select(link_states[l].load.friction, 0u, link_is(l, CONTACT) || LINK_ROWS < 6u);
    let strengths = vec2(packed & 0xffff0000u, packed << 16u);
    let force = unpack(link_states[l].efforts[0].force);
    let base = unpack(link_states[l].base);
    let by_force = reaches(2 * force.linear - base.linear, from_float(strengths.x, links[l].scales[0], RANGE));
    let by_torque = reaches(2 * force.angular - base.angular, from_float(strengths.y, links[l].scales[1], RANGE));
    return (strengths.x != 0u && by_force) || (strengths.y != 0u && by_torque);
}

fn keep_taken(l: u32) {
    for (var r = 0u; r < 6u; r++) {
        let taken = link_states[l].efforts[0].force[r] - link_states[l].base[r];
        link_states[l].taken[r] = to_float(taken, links[l].scales[r / 3u]);
    }
}
