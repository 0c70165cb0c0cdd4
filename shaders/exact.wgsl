// Arithmetic that gives the same bits on every GPU. The twin of `src/rest/exact.rs`.
//
// Floats travel as their bits, because a driver may assume that NaN never occurs. The only float
// operations of any decision are in the first four functions, and each has an exact result.

const SIGN: u32 = 0x80000000u;
const EXPONENT: u32 = 0x7f800000u;
// The bits of 2^60.
const HUGE: u32 = 0x5d800000u;
const NEAR: i32 = 16384;
const FAR: i32 = 8388607;

// A float times a power of two, truncated.
fn scaled(value: u32, scale: u32) -> f32 {
    return trunc(bitcast<f32>(value) * bitcast<f32>(scale & EXPONENT));
}

// `range` has at most 24 significant bits.
fn from_float(value: u32, scale: u32, range: i32) -> i32 {
    return i32(clamp(scaled(value, scale), f32(-range), f32(range)));
}

// Both terms are whole. A difference within FAR is a float too; any other is clamped.
fn signed_gap(a: u32, b: u32, scale: u32) -> i32 {
    return i32(clamp(scaled(a, scale) - scaled(b, scale), f32(-FAR), f32(FAR)));
}

// Drops the bits that a float cannot hold, so that no rounding mode has a say.
fn to_float(value: i32, scale: u32) -> u32 {
    let shift = firstLeadingBit(u32(abs(value)) | 0x800000u) - 23u;
    let kept = ((abs(value) >> shift) << shift) * sign(value);
    return bitcast<u32>(f32(kept) * bitcast<f32>(((254u << 23u) - scale) & EXPONENT));
}

fn is_sane(value: u32) -> bool {
    return (value & ~SIGN) < HUGE;
}

fn power_of_two(exponent: u32) -> u32 {
    return (127u + exponent) << 23u;
}

fn scale_for(limit: u32) -> u32 {
    return (267u << 23u) - (limit & EXPONENT);
}

fn gap(a: u32, b: u32, limit: u32) -> i32 {
    return abs(signed_gap(a, b, scale_for(limit)));
}

// Written out, as some drivers have no dot product of integers.
fn sum_of_products(a: vec4<i32>, b: vec4<i32>) -> i32 {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

fn exceeds(sizes: vec4<i32>, limit: u32) -> bool {
    let threshold = i32(((limit >> 10u) & 0x1fffu) | 0x2000u);
    let near = min(sizes, vec4(NEAR));
    return sum_of_products(near, near) >= threshold * threshold;
}

fn coarse(q: vec4<u32>) -> vec4<i32> {
    let scale = power_of_two(13u);
    return vec4(
        from_float(q.x, scale, NEAR),
        from_float(q.y, scale, NEAR),
        from_float(q.z, scale, NEAR),
        from_float(q.w, scale, NEAR),
    );
}

fn is_unit(q: vec4<u32>) -> bool {
    let c = coarse(q);
    let norm = sum_of_products(c, c);
    return norm >= (7 << 23u) && norm <= (9 << 23u);
}
