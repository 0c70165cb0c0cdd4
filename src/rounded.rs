//! The floats of the `frontier` rules. The twin of `shaders/rounded.wgsl`.
//!
//! Those rules add, subtract, multiply and divide `f32`s, which IEEE 754 rounds in one way, and the
//! shaders do the same in integers. They sum no list of floats, whose order would matter.

use glam::{IVec3, Vec3};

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

fn largest_exponent(vector: Vec3) -> i32 {
    vector.to_array().map(exponent).into_iter().fold(i32::MIN, i32::max)
}

/// A unit vector, or zero.
pub(crate) fn direction(vector: Vec3) -> Vec3 {
    // Near a length of one, so that its square fits.
    let scaled = vector * power(-largest_exponent(vector));
    if scaled == Vec3::ZERO { Vec3::ZERO } else { scaled / length(scaled) }
}

/// Whether the angle between two vectors is acute, and the square of its cosine is at least so many 256ths. It is
/// good to a thousandth, and in integers, which take a shader far fewer operations than exactly rounded floats.
pub(crate) fn is_within(a: Vec3, b: Vec3, squared_cosine: u32) -> bool {
    let (a, b) = (coarse_direction(a), coarse_direction(b));
    let [along, aa, bb] = [a.dot(b), a.dot(a), b.dot(b)].map(|it| (it.max(0) >> 14) as u32);
    along > 0 && along * along >= ((aa * bb) >> 8) * squared_cosine
}

/// The vector with its largest component brought to 14 bits, or zero if that is out of range.
fn coarse_direction(vector: Vec3) -> IVec3 {
    let largest = largest_exponent(vector);
    if largest.abs() < 60 { (vector * power(13 - largest)).as_ivec3() } else { IVec3::ZERO }
}

/// In Q16, to the nearest.
pub(crate) fn q16(value: f32) -> i32 {
    (value * 65536.0 + 0.5_f32.copysign(value)) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angles_are_good_to_a_tenth_of_a_degree_at_every_scale() {
        for scale in (-50..50).map(|exponent| 1.7_f32.powi(exponent)) {
            let turned =
                |degrees: f32| Vec3::new(0.6, 0.0, 0.8).rotate_y(degrees.to_radians()) * scale;
            let within = [59.9, 60.1, 180.0].map(|it| is_within(turned(0.0), turned(it), 64));
            assert_eq!(within, [true, false, false], "{scale}");
        }
        assert!(![0.0, f32::NAN, f32::INFINITY].iter().any(|&c| is_within(
            Vec3::X * c,
            Vec3::X,
            64
        )));
    }

    #[test]
    fn roots_and_directions_are_good_to_a_millionth_at_every_scale() {
        for square in (1 << 23..255 << 23).step_by(100_003).map(f32::from_bits) {
            assert!((root(square) / square.sqrt() - 1.0).abs() < 1e-6, "{square}");
            let found = direction(Vec3::new(-0.6, 0.0, 0.8) * square);
            assert!(found.distance(Vec3::new(-0.6, 0.0, 0.8)) < 1e-6, "{square}");
        }
    }
}
