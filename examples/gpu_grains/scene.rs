//! Where and when each grain starts.

use bytemuck::{Pod, Zeroable};

pub const RADIUS: f32 = 0.05;
pub const FRICTION: f32 = 0.6;
pub const DT: f32 = 1.0 / 60.0;
/// The floor and the trapdoor, which come before a world's grains.
pub const STATICS: u32 = 2;
pub const NEVER: u32 = u32::MAX;
/// In so many steps the loose cone has become a heap, and the spout opens.
pub const SETTLING: u32 = 300;
const GRAINS_A_WORLD: u32 = 32;
/// The tangent of a heap's slope.
const SLOPE: f32 = 0.5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Start {
    pub position: [f32; 3],
    pub step: u32,
}

pub struct Scene {
    pub starts: Vec<Start>,
    /// Bodies in each world.
    pub each_world: u32,
    /// If this is not [`NEVER`], all bodies are there from the first step. Each then starts again at its
    /// own step, and after every so many more.
    pub episode: u32,
    /// The trapdoor's radius.
    pub door: f32,
}

/// From -0.5 to 0.5.
fn noise(seed: u32) -> f32 {
    let x = (seed ^ seed >> 15).wrapping_mul(0x2c1b_3c6d);
    ((x ^ x >> 12).wrapping_mul(0x297a_2d39) >> 8) as f32 / (1 << 24) as f32 - 0.5
}

/// Of a heap in which the grains fill 58% of the space.
fn height(grains: u32) -> f32 {
    RADIUS * (4.0 * SLOPE * SLOPE * grains as f32 / 0.58).cbrt()
}

/// The statics, and then loose layers of grains that fall into a heap.
fn cone(grains: u32, seed: u32) -> impl Iterator<Item = [f32; 3]> {
    const PITCH: f32 = 2.5 * RADIUS;
    let (top, reach) = (1.75 * height(grains), (height(grains) / SLOPE / PITCH) as i32 + 2);
    let mut seeds = seed.wrapping_mul(0x9e37_79b9)..;
    let mut shake =
        move |size: f32| size * noise(seeds.next().unwrap_or_default().wrapping_mul(0x9e37_79b9));
    let mut places = Vec::new();
    for layer in 0..(top / RADIUS) as u32 / 2 + 2 {
        let (y, offset) = (RADIUS * (1 + 2 * layer) as f32, [shake(PITCH), shake(PITCH)]);
        for (column, row) in
            (-reach..=reach).flat_map(|column| (-reach..=reach).map(move |row| (column, row)))
        {
            let [x, z] = [(column, 0), (row, 1)]
                .map(|(at, axis)| at as f32 * PITCH + offset[axis] + shake(PITCH - 2.0 * RADIUS));
            places.push([x, y, z]);
        }
    }
    let depth = |[x, y, z]: &[f32; 3]| y / 1.75 + SLOPE * (x * x + z * z).sqrt();
    places.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
    places.truncate(grains as usize);
    places.sort_by_key(|place| [1, 0, 2].map(|axis| (place[axis] / PITCH).floor() as i32));
    [[0.0; 3]; STATICS as usize].into_iter().chain(places)
}

impl Scene {
    /// A heap, on which 30 grains a second fall for so many steps after [`SETTLING`].
    pub fn pour(grains: u32, steps: u32) -> Self {
        let falling = (0..steps.div_ceil(2)).map(|number| {
            // Round a ring by the golden angle, so that none starts inside another.
            let (sin, cos) = (number as f32 * 2.399_963).sin_cos();
            let position =
                [4.0 * RADIUS * cos, height(grains + number) + 12.0 * RADIUS, 4.0 * RADIUS * sin];
            Start { position, step: SETTLING + 1 + 2 * number }
        });
        let starts: Vec<_> =
            cone(grains, 0).map(|position| Start { position, step: 1 }).chain(falling).collect();
        Self {
            each_world: starts.len() as u32,
            starts,
            episode: NEVER,
            door: height(grains) / SLOPE / 3.0,
        }
    }

    /// Small heaps, each in a world of its own. They start again every ten seconds, at different times.
    pub fn worlds(grains: u32) -> Self {
        Self::worlds_of(grains.min(GRAINS_A_WORLD), grains.div_ceil(GRAINS_A_WORLD))
    }

    pub fn worlds_of(each: u32, worlds: u32) -> Self {
        let episode = 600;
        let world = |world: u32| {
            cone(each, world)
                .map(move |position| Start { position, step: 1 + world % episode * 271 % episode })
        };
        Self {
            starts: (0..worlds).flat_map(world).collect(),
            each_world: STATICS + each,
            episode,
            door: 0.0,
        }
    }

    pub fn bodies(&self) -> u32 {
        self.starts.len() as u32
    }
}
