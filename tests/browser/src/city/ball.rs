//! Aims the ball.

use glam::{Quat, Vec3};
use islesleep::solver::Body;

use super::camera::Ray;

/// It starts on the line of sight, so many metres and seconds from its target.
const RANGE: f32 = 8.0;
const FLIGHT: f32 = 0.3;

/// A ball on its way to the first of these bodies that the ray meets, if it meets one.
pub fn thrown(ray: Ray, bodies: &[Body], gravity: Vec3) -> Option<Body> {
    let present = bodies.iter().filter(|body| body.kind().is_some());
    let distance = present.filter_map(|body| distance(&ray, body)).min_by(f32::total_cmp)?;
    let range = RANGE.min(distance);
    let ball = Body::sphere(0.5).with_mass(2000.0).with_rolling_friction(0.2);
    let velocity = ray.along * range / FLIGHT - gravity * FLIGHT / 2.0;
    Some(ball.at(ray.from + ray.along * (distance - range)).with_velocity(velocity))
}

/// How far the ray goes before it enters the body's box.
fn distance(ray: &Ray, body: &Body) -> Option<f32> {
    let to_body = Quat::from_array(body.rotation).conjugate();
    let (from, along) = (to_body * (ray.from - Vec3::from(body.position)), to_body * ray.along);
    let half = Vec3::from(body.half_extents());
    let [low, high] = [-half, half].map(|side| (side - from) / along);
    let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
    (0.0 < enters && enters <= leaves).then_some(enters)
}
