//! All that the solver needs in order to sleep.

use super::{Bound, Solver, fields::Fields};
use crate::device::{DeviceEvaluator, DeviceFeed, Pairs};

#[rustfmt::skip]
impl Solver {
    /// The solver's buffers, for [`DeviceEvaluator::new`].
    pub fn feed(&self) -> DeviceFeed {
        let Fields { body, contact, joint } = Fields::of(&self.buffers);
        let contacts = Pairs::new(contact.ends, contact.count, self.room.contacts);
        DeviceFeed::new(self.bodies, &self.buffers["flags"], body.position, contacts)
            .with_rotations(body.rotation).with_velocities(body.velocity).with_angular_velocities(body.spin)
            .with_radii(body.radius, self.radii.clone()).with_masses(body.mass).with_inertias(body.inertia)
            .with_applied_forces(body.force).with_worlds(body.world, &self.buffers["resets"])
            .with_forces(contact.force).with_points(contact.point).with_normals(contact.normal).with_frictions(contact.friction)
            .with_joints(Pairs::new(joint.ends, joint.count, self.joints)).with_joint_loads(joint.load)
    }

    /// Records a step in which only the awake bodies are simulated. It takes the [bindings](Self::bind) of
    /// `sleep.active()`, `sleep.woken()` and `sleep.awake_joints()`.
    ///
    /// # Errors
    /// The evaluator's.
    pub fn encode_step_with(&self, encoder: &mut wgpu::CommandEncoder, sleep: &mut DeviceEvaluator, [active, woken, joints]: &[Bound; 3]) -> crate::Result<()> {
        self.direct(encoder); // sets the flags of what it adds, moves and removes
        sleep.encode_begin_step(encoder, self.dt)?;
        self.collide(encoder, active);
        sleep.encode_wakes(encoder)?;
        self.add_contacts(encoder, woken);
        self.solve(encoder, active, joints);
        sleep.encode_end_step(encoder)
    }
}
