//! Fixed-point arithmetic. The twin of `shaders/fixed.wgsl`.
//!
//! A number in Q16 is an integer that stands for itself over 2^16.

pub(crate) type Three = [i32; 3];

pub(crate) const ONE: i32 = 1 << 16;
/// A limit that nothing passes.
pub(crate) const OFF: i32 = i32::MAX;
/// The largest force, torque or net. Twice this still fits an `i32`.
pub(crate) const RANGE: i32 = 1 << 29;

/// `x` times the Q16 number `factor`, rounded.
#[inline]
pub(crate) fn mul(x: i32, factor: i32) -> i32 {
    ((i64::from(x) * i64::from(factor) + 0x8000) >> 16) as i32
}

#[inline]
pub(crate) fn shift_rounded(x: i32, shift: u32) -> i32 {
    (x + ((1 << shift) >> 1)) >> shift
}

#[inline]
pub(crate) fn dot(a: Three, b: Three) -> i32 {
    mul(a[0], b[0]) + mul(a[1], b[1]) + mul(a[2], b[2])
}

#[inline]
pub(crate) fn cross(a: Three, b: Three) -> Three {
    let term = |i: usize, j: usize| mul(a[i], b[j]) - mul(a[j], b[i]);
    [term(1, 2), term(2, 0), term(0, 1)]
}

/// How far to shift `largest` right to leave at most 14 bits.
pub(crate) fn excess_bits(largest: i32) -> u32 {
    (largest | 1 << 13).ilog2() - 13
}

/// Whether the vector is at least `limit` long.
#[inline]
pub(crate) fn reaches(vector: Three, limit: i32) -> bool {
    let shift = excess_bits(limit);
    let squares = vector.iter().map(|c| (c.abs() >> shift).min(1 << 14).pow(2));
    limit != OFF && squares.sum::<i32>() >= (limit >> shift).pow(2)
}

/// `value` times the power of two `scale`, within `range`.
#[inline]
pub(crate) fn from_float(value: f32, scale: f32, range: i32) -> i32 {
    (value * scale).clamp(-range as f32, range as f32) as i32
}

/// The inverse of [`from_float`]. It drops the bits that a float cannot hold, so that no rounding
/// mode has a say.
pub(crate) fn to_float(value: i32, scale: f32) -> f32 {
    let shift = (value.abs() | 1 << 23).ilog2() - 23;
    let kept = (value.abs() >> shift << shift) * value.signum();
    kept as f32 * f32::from_bits((254 << 23) - scale.to_bits())
}

/// Three directions at right angles in Q16, the first along `axis`; or the world's axes and
/// `false` if `axis` is not a unit vector.
pub(crate) fn basis(axis: [f32; 3]) -> ([Three; 3], bool) {
    let n = axis.map(|c| from_float(c, ONE as f32, 2 * ONE));
    if (dot(n, n) - ONE).abs() > ONE / 256 {
        return ([[ONE, 0, 0], [0, ONE, 0], [0, 0, ONE]], false);
    }
    // The images of the x and y axes under the reflection that takes the nearer pole to `n`.
    let [x, y, z] = n;
    let pole = if z < 0 { -1 } else { 1 };
    let k = (u32::MAX / (ONE + z.abs()) as u32) as i32;
    let xy = mul(mul(x, y), k);
    (
        [n, [ONE - mul(mul(x, x), k), -xy, -pole * x], [-xy, ONE - mul(mul(y, y), k), -pole * y]],
        true,
    )
}
