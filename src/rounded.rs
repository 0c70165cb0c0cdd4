//! The floats of the `frontier` rules. The twin of `shaders/rounded.wgsl`.
//!
//! Those rules add, subtract, multiply and divide `f32`s, which IEEE 754 rounds in one way, and the
//! shaders do the same in integers. They sum no list of floats, whose order would matter.

use glam::Vec3;

/// The whole part of the base-two logarithm of a positive number.
pub(crate) fn exponent(value: f32) -> i32 {
    (value.to_bits() >> 23 & 0xff) as i32 - 127
}

/// Two to this power, or the nearest that is a normal number.
pub(crate) fn power(exponent: i32) -> f32 {
    f32::from_bits(((exponent.clamp(-126, 127) + 127) as u32) << 23)
}

/// A square root to one part in a million: a guess from the bits, and two steps of Heron's method.
pub(crate) fn root(square: f32) -> f32 {
    if square == 0.0 || !square.is_finite() {
        return square;
    }
    let better = |guess: f32| (guess + square / guess) * 0.5;
    better(better(f32::from_bits((square.to_bits() >> 1) + 0x1fbb_4f2e)))
}

pub(crate) fn length(vector: Vec3) -> f32 {
    root(vector.dot(vector))
}

/// The vector times the power of two that brings it near a length of one, so that its square fits.
pub(crate) fn near_one(vector: Vec3) -> Vec3 {
    let largest = vector.to_array().map(exponent).into_iter().fold(i32::MIN, i32::max);
    vector * power(-largest)
}

/// A unit vector, or zero.
pub(crate) fn direction(vector: Vec3) -> Vec3 {
    let scaled = near_one(vector);
    if scaled == Vec3::ZERO { Vec3::ZERO } else { scaled / length(scaled) }
}

/// In Q16, to the nearest.
pub(crate) fn q16(value: f32) -> i32 {
    (value * 65536.0 + 0.5_f32.copysign(value)) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_and_directions_are_good_to_a_millionth_at_every_scale() {
        for square in (1 << 23..255 << 23).step_by(100_003).map(f32::from_bits) {
            assert!((root(square) / square.sqrt() - 1.0).abs() < 1e-6, "{square}");
            let found = direction(Vec3::new(-0.6, 0.0, 0.8) * square);
            assert!(found.distance(Vec3::new(-0.6, 0.0, 0.8)) < 1e-6, "{square}");
        }
    }
}
