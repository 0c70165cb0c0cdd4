// IEEE 754 arithmetic on the bits of floats, in integers, since a GPU may round as it likes. With
// `src/rounded.rs` it gives what Rust's `f32` does.
//
// The special cases are branches on purpose. With none, SwiftShader takes five times as long to compile for
// each further operation in a row.

const NAN: u32 = 0x7fc00000u;
const INFINITY: u32 = 0x7f800000u;
const UNITY: u32 = 0x3f800000u;
const HALF: u32 = 0x3f000000u;

fn is_nan(x: u32) -> bool {
    return (x & ~SIGN) > INFINITY;
}

fn is_finite(x: u32) -> bool {
    return (x & ~SIGN) < INFINITY;
}

fn is_zero(x: u32) -> bool {
    return (x & ~SIGN) == 0u;
}

fn is_null(v: vec3<u32>) -> bool {
    return is_zero(v.x | v.y | v.z);
}

fn is_positive(x: u32) -> bool {
    return x - 1u < INFINITY;
}

// An integer that is in the order of the floats.
fn ordinal(x: u32) -> i32 {
    return select(i32(x & ~SIGN), -i32(x & ~SIGN), x >= SIGN);
}

fn less(a: u32, b: u32) -> bool {
    return ordinal(a) < ordinal(b) && !is_nan(a) && !is_nan(b);
}

fn equal(a: u32, b: u32) -> bool {
    return ordinal(a) == ordinal(b) && !is_nan(a);
}

// Like Rust's, these pass over a NaN.
fn least(a: u32, b: u32) -> u32 {
    return select(a, b, less(b, a) || is_nan(a));
}

fn greatest(a: u32, b: u32) -> u32 {
    return select(a, b, less(a, b) || is_nan(a));
}

fn exponent_of(x: u32) -> i32 {
    return i32((x >> 23u) & 255u) - 127;
}

fn power(exponent: i32) -> u32 {
    return u32(clamp(exponent, -126, 127) + 127) << 23u;
}

// The lowest bit tells whether any was lost.
fn shift_sticky(digits: u32, by: i32) -> u32 {
    let shift = u32(clamp(by, 0, 31));
    return (digits >> shift) | u32((digits & ((1u << shift) - 1u)) != 0u);
}

// The float that is nearest to `digits`, which is under 2^31, times 2^`scale`.
fn nearest(sign: u32, digits: u32, scale: i32) -> u32 {
    let lead = 30u - firstLeadingBit(digits | 1u);
    let biased = scale + 157 - i32(lead);
    let all = shift_sticky(digits << lead, 1 - biased);
    let kept = (all + 63u + ((all >> 7u) & 1u)) >> 7u;
    return sign | select(min((u32(clamp(biased, 1, 255) - 1) << 23u) + kept, INFINITY), 0u, digits == 0u);
}

// A finite float that is not zero, as 24 digits times 2^`scale`.
struct Unpacked {
    digits: u32,
    scale: i32,
}

fn unpacked(x: u32) -> Unpacked {
    let digits = (x & 0x7fffffu) | select(0x800000u, 0u, (x & EXPONENT) == 0u);
    let lead = 23u - firstLeadingBit(digits | 1u);
    return Unpacked(digits << lead, max(exponent_of(x), -126) - 23 - i32(lead));
}

fn plus(a: u32, b: u32) -> u32 {
    let is_swapped = (a & ~SIGN) < (b & ~SIGN);
    let large = select(a, b, is_swapped);
    let small = select(b, a, is_swapped);
    let is_opposed = (a ^ b) >= SIGN;
    if !is_finite(large) {
        return select(large, NAN, is_opposed && !is_finite(small));
    }
    let x = unpacked(large);
    let y = unpacked(small);
    let aligned = shift_sticky(y.digits << 6u, x.scale - y.scale);
    let digits = select((x.digits << 6u) + aligned, (x.digits << 6u) - aligned, is_opposed);
    return nearest(select(large, a & b, digits == 0u) & SIGN, digits, x.scale - 6);
}

fn minus(a: u32, b: u32) -> u32 {
    return plus(a, b ^ SIGN);
}

fn times(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    if !is_finite(a) || !is_finite(b) {
        return select(sign | INFINITY, NAN, is_nan(a) || is_nan(b) || is_zero(a) || is_zero(b));
    }
    let x = unpacked(a);
    let y = unpacked(b);
    let low = (x.digits & 4095u) * (y.digits & 4095u);
    let middle = (x.digits >> 12u) * (y.digits & 4095u) + (x.digits & 4095u) * (y.digits >> 12u) + (low >> 12u);
    let high = (x.digits >> 12u) * (y.digits >> 12u);
    let digits = ((high << 7u) + (middle >> 5u)) | u32(((middle & 31u) | (low & 4095u)) != 0u);
    return nearest(sign, digits, x.scale + y.scale + 17);
}

// Seven more digits of a quotient, and its remainder. Dividing is dear, so they are estimated from a reciprocal that
// is a little too small: by so little that they fall short by one at most.
fn divide_on(so_far: vec2<u32>, divisor: u32, reciprocal: u32) -> vec2<u32> {
    let estimate = ((so_far.y >> 9u) * reciprocal) >> 23u;
    let left = (so_far.y << 7u) - estimate * divisor;
    return vec2((so_far.x << 7u) + estimate + u32(left >= divisor), min(left, left - divisor));
}

fn over(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    let is_huge = !is_finite(a) || is_zero(b);
    let is_tiny = is_zero(a) || !is_finite(b);
    if is_huge || is_tiny {
        return select(sign | select(0u, INFINITY, is_huge), NAN, is_nan(a) || is_nan(b) || (is_huge && is_tiny));
    }
    let x = unpacked(a);
    let y = unpacked(b);
    let reciprocal = 0x7fffffffu / ((y.digits >> 8u) + 1u);
    let half_way = divide_on(divide_on(vec2(0u, x.digits), y.digits, reciprocal), y.digits, reciprocal);
    let quotient = divide_on(divide_on(half_way, y.digits, reciprocal), y.digits, reciprocal);
    return nearest(sign, quotient.x | u32(quotient.y != 0u), x.scale - y.scale - 28);
}

fn float_of(whole: i32) -> u32 {
    return nearest(select(0u, SIGN, whole < 0), u32(abs(whole)), 0);
}

// As Rust's `as i32` does, but that the lowest is one more.
fn whole_part(x: u32) -> i32 {
    let it = unpacked(x);
    let size = select(it.digits >> u32(clamp(-it.scale, 0, 31)), it.digits << u32(clamp(it.scale, 0, 7)), it.scale > 0);
    let kept = i32(select(select(size, 0x7fffffffu, it.scale > 7), 0u, is_nan(x)));
    return select(kept, -kept, x >= SIGN);
}

fn q16(x: u32) -> i32 {
    return whole_part(plus(times(x, power(16)), HALF | (x & SIGN)));
}

// Drivers inline every call. These are loops so that a pass compiles in seconds. Each has its test at the end,
// since lavapipe runs the rest of a turn after a `break`.
fn root(square: u32) -> u32 {
    var guess = (square >> 1u) + 0x1fbb4f2eu;
    for (var nth = 0u; ; nth++) {
        guess = times(plus(guess, over(square, guess)), HALF);
        if nth == 1u { break; }
    }
    return select(guess, square, is_zero(square) || !is_finite(square));
}

fn plus3(a: vec3<u32>, b: vec3<u32>) -> vec3<u32> {
    var added = a;
    for (var axis = 0u; ; axis++) {
        added = vec3(added.yz, plus(added.x, b[axis]));
        if axis == 2u { break; }
    }
    return added;
}

fn minus3(a: vec3<u32>, b: vec3<u32>) -> vec3<u32> {
    return plus3(a, negated(b));
}

fn negated(v: vec3<u32>) -> vec3<u32> {
    return v ^ vec3(SIGN);
}

fn products(a: vec3<u32>, b: vec3<u32>) -> vec3<u32> {
    var terms = a;
    for (var axis = 0u; ; axis++) {
        terms = vec3(terms.yz, times(terms.x, b[axis]));
        if axis == 2u { break; }
    }
    return terms;
}

fn times3(v: vec3<u32>, factor: u32) -> vec3<u32> {
    return products(v, vec3(factor));
}

fn over3(v: vec3<u32>, divisor: u32) -> vec3<u32> {
    var parts = v;
    for (var axis = 0u; ; axis++) {
        parts = vec3(parts.yz, over(parts.x, divisor));
        if axis == 2u { break; }
    }
    return parts;
}

fn dot3(a: vec3<u32>, b: vec3<u32>) -> u32 {
    // Adding to minus zero changes nothing.
    var sum = SIGN;
    for (var axis = 0u; ; axis++) {
        sum = plus(sum, times(a[axis], b[axis]));
        if axis == 2u { break; }
    }
    return sum;
}

fn cross3(a: vec3<u32>, b: vec3<u32>) -> vec3<u32> {
    return minus3(products(a.yzx, b.zxy), products(a.zxy, b.yzx));
}

fn length3(v: vec3<u32>) -> u32 {
    return root(dot3(v, v));
}

fn largest_exponent(v: vec3<u32>) -> i32 {
    return max(max(exponent_of(v.x), exponent_of(v.y)), exponent_of(v.z));
}

fn direction(v: vec3<u32>) -> vec3<u32> {
    let scaled = times3(v, power(-largest_exponent(v)));
    return select(over3(scaled, length3(scaled)), vec3(0u), is_null(scaled));
}

fn coarse_direction(v: vec3<u32>) -> vec4<i32> {
    let kept = select(vec3(0u), v, abs(largest_exponent(v)) < 60);
    let scale = power(13 - largest_exponent(v));
    return vec4(from_float(kept.x, scale, NEAR), from_float(kept.y, scale, NEAR), from_float(kept.z, scale, NEAR), 0);
}

// Whether the angle between two vectors is acute, and the square of its cosine is at least so many 256ths.
fn is_within(first: vec3<u32>, second: vec3<u32>, squared_cosine: u32) -> bool {
    let a = coarse_direction(first);
    let b = coarse_direction(second);
    let dots = vec3<u32>(vec3(max(sum_of_products(a, b), 0), sum_of_products(a, a), sum_of_products(b, b))) >> vec3(14u);
    return dots.x > 0u && dots.x * dots.x >= ((dots.y * dots.z) >> 8u) * squared_cosine;
}
