//! Heaps of grains.

use fastrand::Rng;
use glam::Vec3;

use super::{Body, EVERY_WORLD, NEVER, Scene};

const RADIUS: f32 = 0.05;
/// The tangent of a heap's slope.
const SLOPE: f32 = 0.5;
/// The steps after which each of many worlds begins again.
const EPISODE: u32 = 600;

fn grain(position: Vec3) -> Body {
    Body::sphere(RADIUS).at(position).with_friction(0.6).with_rolling_friction(0.2).with_drag(1.0)
}

/// Of a heap in which the grains fill 58% of the space.
fn height(grains: u32) -> f32 {
    RADIUS * (4.0 * SLOPE * SLOPE * grains as f32 / 0.58).cbrt()
}

/// Loose layers of grains that fall into a heap.
fn cone(grains: u32, seed: u64) -> Vec<Vec3> {
    const PITCH: f32 = 2.5 * RADIUS;
    // The layers are so much looser than the heap.
    const LOOSENESS: f32 = 1.75;
    let (top, reach) = (LOOSENESS * height(grains), (height(grains) / SLOPE / PITCH) as i32 + 2);
    let mut random = Rng::with_seed(seed);
    let mut shake = |size: f32| size * Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5);
    let mut places = Vec::new();
    for layer in 0..(top / RADIUS) as u32 / 2 + 2 {
        let middle = Vec3::Y * RADIUS * (1 + 2 * layer) as f32 + shake(PITCH);
        for (x, z) in (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |z| (x, z))) {
            places.push(
                middle + PITCH * Vec3::new(x as f32, 0.0, z as f32) + shake(PITCH - 2.0 * RADIUS),
            );
        }
    }
    let depth = |place: &Vec3| place.y / LOOSENESS + SLOPE * place.with_y(0.0).length();
    places.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
    places.truncate(grains as usize);
    places.sort_by_key(|place| [place.y, place.x, place.z].map(|c| (c / PITCH).floor() as i32));
    places
}

impl Scene {
    /// In so many steps the grains of [`pour`](Self::pour) have become a heap, and the spout opens.
    pub const SETTLING: u32 = 300;

    /// The first body is a floor that no grain rolls off.
    fn on_a_floor(most_grains: u32) -> Self {
        let (mut scene, reach) = (Self::new(), 10.0 + 4.0 * height(most_grains) / SLOPE);
        let floor = Body::cuboid([reach, 0.5, reach]).at(0.5 * Vec3::NEG_Y).with_friction(0.6);
        scene.add(floor.fixed().in_world(EVERY_WORLD));
        scene
    }

    /// A heap of grains with a radius of 5 cm, on which 30 more a second fall for so many steps after
    /// [`SETTLING`](Self::SETTLING).
    pub fn pour(grains: u32, steps: u32) -> Self {
        let mut scene = Self::on_a_floor(grains + steps / 2);
        cone(grains, 0).into_iter().for_each(|place| _ = scene.add(grain(place)));
        for number in 0..steps.div_ceil(2) {
            // Round a ring by the golden angle, so that none starts inside another.
            let (sin, cos) = (number as f32 * 2.399_963).sin_cos();
            let place = 4.0 * RADIUS * Vec3::new(cos, 3.0, sin) + Vec3::Y * height(grains + number);
            scene.add_during(grain(place), Self::SETTLING + 1 + 2 * number..NEVER);
        }
        scene
    }

    /// Small heaps, each in a world of its own. They begin again every ten seconds, at different times.
    pub fn heaps(grains_each: u32, worlds: u32) -> Self {
        let mut scene = Self::on_a_floor(grains_each);
        for world in 0..worlds {
            for place in cone(grains_each, world.into()) {
                scene.add(grain(place).in_world(world));
            }
            scene.repeat(world, 1 + world % EPISODE * 271 % EPISODE, EPISODE);
        }
        scene
    }
}
