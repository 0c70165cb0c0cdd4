//! A view that circles the middle of the city.

use glam::{Mat4, Quat, Vec3, Vec4};
use islesleep::BodyKind;
use islesleep::solver::Scene;

/// Half the picture's height, a metre from the eye.
const SLOPE: f32 = 0.3;
/// From further off, a brick is only a few pixels.
const FURTHEST_START: f32 = 130.0;

pub struct Camera {
    target: Vec3,
    distance: f32,
    yaw: f32,
    pitch: f32,
    aspect: f32,
}

pub struct Ray {
    pub from: Vec3,
    /// Of length 1.
    pub along: Vec3,
}

/// As `draw.wgsl` takes it.
pub struct View {
    pub to_world: Mat4,
    pub to_clip: Mat4,
}

impl Camera {
    pub fn over(scene: &Scene, aspect: f32) -> Self {
        let loose = scene.bodies().iter().filter(|body| body.kind() == Some(BodyKind::Dynamic));
        let places = loose.map(|body| Vec3::from(body.position));
        let (low, high) =
            (places.clone().fold(Vec3::MAX, Vec3::min), places.fold(Vec3::MIN, Vec3::max));
        let distance = (12.0 + 1.1 * low.distance(high)).min(FURTHEST_START);
        Self {
            target: low.midpoint(high).with_y(high.y / 3.0),
            distance,
            yaw: -0.6,
            pitch: 0.55,
            aspect,
        }
    }

    pub fn orbit(&mut self, right: f32, down: f32, zoom: f32) {
        self.yaw -= right;
        self.pitch = (self.pitch + down).clamp(0.05, 1.5);
        self.distance = (self.distance * zoom).clamp(5.0, 3000.0);
    }

    /// Through a point of the picture, which spans -1 to 1 rightwards and upwards.
    pub fn ray(&self, x: f32, y: f32) -> Ray {
        let seen = Vec3::new(x * SLOPE * self.aspect, y * SLOPE, -1.0);
        Ray { from: self.eye(), along: self.rotation() * seen.normalize() }
    }

    pub fn view(&self) -> View {
        let to_world = Mat4::from_rotation_translation(self.rotation(), self.eye());
        // Depth is one over the distance, which keeps its precision far away.
        let lens =
            Mat4::from_cols(Vec4::X / (SLOPE * self.aspect), Vec4::Y / SLOPE, -Vec4::W, Vec4::Z);
        View { to_world, to_clip: lens * to_world.inverse() }
    }

    fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-self.pitch)
    }

    fn eye(&self) -> Vec3 {
        self.target + self.rotation() * Vec3::Z * self.distance
    }
}
