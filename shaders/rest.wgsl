// The rule for rest. The twin of `src/reference/rest.rs`.

const SPEED: u32 = 1u;
const SPIN: u32 = 2u;
const DRIFT: u32 = 3u;
const TURN: u32 = 4u;
const ACCELERATION: u32 = 5u;
const SPIN_ACCELERATION: u32 = 6u;
const INVALID: u32 = 7u;
const FAST: u32 = 8u;
const NEVER: u32 = 0x80000000u;
const UNTRACKED: u32 = 0x10000000u;
const TREMBLE: u32 = 4u;
const SWING_TICKS: u32 = 500000u;

// The first failed test, and what it measured.
struct Failure {
    test: u32,
    sizes: vec4<i32>,
}

fn rest(slot: u32, motion: Motion, thresholds: RestThresholds, step: Step) -> u32 {
    if !is_valid(motion) {
        keep(slot, TIMER, 0u);
        keep(slot, FAILED_TEST, (INVALID << 29u) | UNTRACKED);
        return INVALID | FAST;
    }
    if is_racing(motion.velocity, thresholds) {
        keep(slot, TIMER, 0u);
        keep(slot, FAILED_TEST, racing_failure(motion.velocity, thresholds));
        return racing_verdict(step);
    }
    let failed_test = recall(slot, FAILED_TEST);
    let has_slowed = (failed_test & UNTRACKED) != 0u;
    if has_slowed {
        restart_filter(slot, motion, thresholds);
        drop_anchor(slot, motion.position, motion.rotation);
        keep(slot, FAILED_TEST, failed_test & ~UNTRACKED);
    }
    var failure = Failure(0u, vec4(0));
    note(&failure, SPEED, size(motion.velocity, thresholds.speed), thresholds.speed);
    note(&failure, SPIN, size(motion.spin, thresholds.spin), thresholds.spin);
    // Moving bodies never read their anchors.
    if failure.test == 0u {
        note(&failure, DRIFT, apart(motion.position, recall_three(slot, ANCHOR), thresholds.drift), thresholds.drift);
    }
    if failure.test == 0u {
        note(&failure, TURN, turn(slot, motion.rotation, thresholds.turn), thresholds.turn);
    }
    let linear = lag(slot, FILTER, motion.velocity, thresholds.acceleration, step);
    let angular = lag(slot, FILTER + 3u, motion.spin, thresholds.spin_acceleration, step);
    var swings = 0u;
    if failure.test == 0u {
        swings = swing(recall(slot, SWINGS), linear, angular, thresholds, step);
    }
    keep(slot, SWINGS, swings);
    var accelerating = Failure(0u, vec4(0));
    if failure.test == 0u && ((swings >> 20u) & 15u) < TREMBLE {
        note(&accelerating, ACCELERATION, abs(linear), thresholds.acceleration);
        note(&accelerating, SPIN_ACCELERATION, abs(angular), thresholds.spin_acceleration);
    }
    // A body that is slowing down, or was only jolted, is not ready meanwhile. Its timer goes on.
    if accelerating.test != 0u && (swings & 0xfffffu) == 0u {
        let speeding_up = sum_of_products(linear, vec4(sign(for_filter(motion.velocity, thresholds.acceleration)), 0))
            + sum_of_products(angular, vec4(sign(for_filter(motion.spin, thresholds.spin_acceleration)), 0));
        if speeding_up > 0 {
            failure = accelerating;
        }
    }

    var code = min(failure.test + 1u, SPIN_ACCELERATION);
    if failure.test != 0u {
        drop_anchor(slot, motion.position, motion.rotation);
        keep(slot, TIMER, 0u);
        keep(slot, FAILED_TEST, pack_failure(failure));
    } else {
        var timer = recall(slot, TIMER);
        // A step that showed neither drift nor acceleration is never the whole delay.
        let ticks = select(step.ticks, 0u, has_slowed && step.ticks >= (thresholds.delay & ~NEVER));
        let elapsed = (timer & ~READY) + ticks;
        timer = (timer & READY) | elapsed;
        if ticks > 0u && elapsed >= (thresholds.delay & ~NEVER) {
            drop_anchor(slot, motion.position, motion.rotation);
            timer = READY;
        }
        keep(slot, TIMER, timer);
        code = u32((timer & READY) != 0u && (thresholds.delay & NEVER) == 0u && accelerating.test == 0u);
    }

    if step.frontier != 0u
        && (exceeds(size(motion.velocity, thresholds.fast_speed), thresholds.fast_speed)
            || exceeds(size(motion.spin, thresholds.fast_spin), thresholds.fast_spin)) {
        code |= FAST;
    }
    return code;
}

// Such a body keeps no anchor and no filter.
fn is_racing(velocity: vec3<u32>, thresholds: RestThresholds) -> bool {
    return exceeds(size(velocity, thresholds.speed), thresholds.speed)
        && exceeds(size(velocity, thresholds.fast_speed), thresholds.fast_speed);
}

fn racing_failure(velocity: vec3<u32>, thresholds: RestThresholds) -> u32 {
    return pack_failure(Failure(SPEED, size(velocity, thresholds.speed))) | UNTRACKED;
}

fn racing_verdict(step: Step) -> u32 {
    return (SPEED + 1u) | select(0u, FAST, step.frontier != 0u);
}

fn is_valid(motion: Motion) -> bool {
    let bits = vec3(~SIGN);
    let vectors = max(max(motion.position & bits, motion.velocity & bits), motion.spin & bits);
    let largest = max(vec4(vectors, 0u), motion.rotation & vec4(~SIGN));
    return all(largest < vec4(HUGE)) && is_unit(motion.rotation);
}

fn note(failure: ptr<function, Failure>, test: u32, sizes: vec4<i32>, limit: u32) {
    if (*failure).test == 0u && exceeds(sizes, limit) {
        *failure = Failure(test, sizes);
    }
}

fn apart(a: vec3<u32>, b: vec3<u32>, limit: u32) -> vec4<i32> {
    return vec4(gap(a.x, b.x, limit), gap(a.y, b.y, limit), gap(a.z, b.z, limit), 0);
}

fn size(vector: vec3<u32>, limit: u32) -> vec4<i32> {
    return apart(vector, vec3(0u), limit);
}

// q and -q are one orientation: measure to the one on the same side.
fn turn(slot: u32, rotation: vec4<u32>, limit: u32) -> vec4<i32> {
    let anchor = vec4(recall_three(slot, ANCHOR + 3u), recall(slot, ANCHOR + 6u));
    let nearer = anchor ^ vec4(select(0u, SIGN, sum_of_products(coarse(rotation), coarse(anchor)) < 0));
    return vec4(apart(rotation.xyz, nearer.xyz, limit).xyz, gap(rotation.w, nearer.w, limit));
}

// Advances a filter, and measures how far it then lags the velocity.
fn lag(slot: u32, word: u32, velocity: vec3<u32>, limit: u32, step: Step) -> vec4<i32> {
    let now = for_filter(velocity, limit);
    let before = now - bitcast<vec3<i32>>(recall_three(slot, word));
    let product = (before >> vec3(10u)) * step.leak + (((before & vec3(1023)) * step.leak) >> vec3(10u));
    let after = before - ((product + ((1i << step.leak_shift) >> 1u)) >> vec3(step.leak_shift));
    keep_three(slot, word, bitcast<vec3<u32>>(now - clamp(after, vec3(-FILTER_LAG), vec3(FILTER_LAG))));
    let lags = select(after, now, abs(now) == vec3(FILTER_RANGE));
    return vec4(clamp(lags >> vec3(FILTER_BITS), vec3(-FAR), vec3(FAR)), 0);
}

// Counts the reversals of the acceleration.
fn swing(old: u32, linear: vec4<i32>, angular: vec4<i32>, thresholds: RestThresholds, step: Step) -> u32 {
    let aged = select(0u, old - step.ticks, (old & 0xfffffu) > step.ticks);
    if !exceeds(abs(2 * linear), thresholds.acceleration) && !exceeds(abs(2 * angular), thresholds.spin_acceleration) {
        return aged;
    }
    var lags = array(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z);
    var onward = 0;
    var signs = 0u;
    for (var i = 0u; i < 6u; i++) {
        let bit = 1u << (24u + i);
        onward += select(lags[i], -lags[i], (old & bit) != 0u);
        signs |= select(0u, bit, lags[i] < 0);
    }
    if old == 0u || onward < 0 {
        return (min(TREMBLE, ((aged >> 20u) & 15u) + 1u) << 20u) | signs | min(SWING_TICKS, thresholds.delay & ~NEVER);
    }
    return select(aged, (1u << 20u) | (old & 0x3f000000u), aged == 0u);
}

fn pack_failure(failure: Failure) -> u32 {
    let sizes = failure.sizes;
    let shift = firstLeadingBit(u32(sizes.x | sizes.y | sizes.z | sizes.w | 1024)) - 10u;
    let shifted = sizes >> vec4(shift);
    return (failure.test << 29u) | (shift << 24u) | u32(sum_of_products(shifted, shifted));
}
