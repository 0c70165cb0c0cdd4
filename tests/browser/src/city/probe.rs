//! What the test needs of the city, and the page does not.

use std::mem::offset_of;

use glam::Vec3;
use islesleep::solver::Body;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use super::City;

#[wasm_bindgen]
impl City {
    /// Seven numbers for each body: the evaluator's state, its position, and the same in clip space.
    pub async fn probe(&self) -> Result<Vec<f32>, JsError> {
        let states = self.solver.read::<u32>(self.sleep.active().states()).await?;
        let to_clip = self.camera.view().to_clip;
        let numbers = |(body, state): (Body, u32)| {
            let at = Vec3::from(body.position);
            let seen = to_clip.project_point3(at);
            [state as f32, at.x, at.y, at.z, seen.x, seen.y, seen.z]
        };
        Ok(self.solver.bodies().await?.into_iter().zip(states).flat_map(numbers).collect())
    }

    /// Wakes a body, and makes its velocity NaN behind the back of the solver's checks.
    pub fn spoil(&self, index: u32) -> Result<(), JsError> {
        self.solver.set_velocity(index, Vec3::ZERO)?;
        let offset = index as usize * size_of::<Body>() + offset_of!(Body, velocity);
        let (queue, bodies) = (self.screen.gpu.queue(), self.solver.body_buffer());
        queue.write_buffer(bodies, offset as u64, &f32::NAN.to_le_bytes());
        Ok(())
    }
}
