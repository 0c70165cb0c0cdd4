//! Adding, changing and removing bodies.

use super::Evaluator;
use super::observer::Op;
use crate::numbers::finite;
use crate::{Body, BodyHandle, Motion, Result, Wake};

impl Evaluator {
    /// Adds a body. A dynamic one is [`Pending`](crate::State::Pending) until the next
    /// [`begin_step`](Self::begin_step), unless it starts asleep.
    ///
    /// # Errors
    /// If a value is invalid, the profile is stale, or there are [`MAX_BODIES`](crate::MAX_BODIES)
    /// already.
    pub fn add_body(&mut self, body: &Body) -> Result<BodyHandle> {
        self.idle("add_body")?;
        self.check_body(body)?;
        body.motion.check()?;
        let handle = self.sleep.add_body(body)?;
        self.log(|| Op::AddBody(handle, body));
        Ok(handle)
    }

    fn check_body(&self, body: &Body) -> Result<()> {
        body.profile.map(|profile| self.profile_slot(profile)).transpose()?;
        body.check()
    }

    /// Lets a [held](Body::held) body in at the next [`begin_step`](Self::begin_step). Its links
    /// then count as new. For any other body this does nothing.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn admit(&mut self, body: BodyHandle) -> Result<()> {
        let slot = self.edit("admit", body)?;
        self.sleep.admit(slot);
        self.log(|| Op::Admit(body));
        Ok(())
    }

    /// Removes a body and all its links, and wakes what was linked to it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn remove_body(&mut self, body: BodyHandle, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("remove_body", body)?, wake.into());
        self.sleep.remove_body(slot, wake);
        self.log(|| Op::RemoveBody(body, wake));
        Ok(())
    }

    /// The body as the evaluator knows it. Change this and pass it to
    /// [`edit_body`](Self::edit_body).
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn body(&self, body: BodyHandle) -> Result<Body> {
        Ok(self.world().body(self.slot(body)?))
    }

    /// Replaces a body's description. If nothing differs, nothing wakes. A sleeper that may no
    /// longer sleep wakes whatever the flag says.
    ///
    /// Under a resident feed a dynamic body's true motion is not known here, so this always counts
    /// as a change of it, as [`set_pose`](Self::set_pose) does.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Evaluator, Settings};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let barrel = sleep.add_body(&Body::dynamic())?;
    /// sleep.edit_body(barrel, &sleep.body(barrel)?.with_mass(80.0), true)?;
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a handle is stale or a value is invalid.
    pub fn edit_body(&mut self, body: BodyHandle, new: &Body, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("edit_body", body)?, wake.into());
        self.check_body(new)?;
        let moved = !new.motion.same_bits(&self.world().motion(slot));
        if moved {
            new.motion.check()?;
        }
        let unseen = self.world().is_unseen(slot);
        self.sleep.set_properties(slot, new, wake);
        if moved || unseen {
            self.sleep.set_motion(slot, &new.motion, wake, unseen);
        }
        self.log(|| Op::EditBody(body, new, wake));
        Ok(())
    }

    /// Teleports a body, or moves a kinematic one.
    ///
    /// # Errors
    /// If the handle is stale or a value is invalid.
    pub fn set_pose(
        &mut self,
        body: BodyHandle,
        position: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
        wake: impl Into<Wake>,
    ) -> Result<()> {
        let (slot, wake) = (self.edit("set_pose", body)?, wake.into());
        let new = Motion {
            position: position.into(),
            rotation: rotation.into(),
            ..self.world().motion(slot)
        };
        new.check_pose()?;
        self.sleep.set_motion(slot, &new, wake, self.world().is_unseen(slot));
        self.log(|| Op::SetPose(body, new.position, new.rotation, wake));
        Ok(())
    }

    /// Sets a body's linear and angular velocity.
    ///
    /// # Errors
    /// If the handle is stale or a value is invalid.
    pub fn set_velocity(
        &mut self,
        body: BodyHandle,
        linear: impl Into<[f32; 3]>,
        angular: impl Into<[f32; 3]>,
        wake: impl Into<Wake>,
    ) -> Result<()> {
        let (slot, wake) = (self.edit("set_velocity", body)?, wake.into());
        let new = Motion {
            velocity: linear.into(),
            angular_velocity: angular.into(),
            ..self.world().motion(slot)
        };
        new.check_velocity()?;
        self.sleep.set_motion(slot, &new, wake, self.world().is_unseen(slot));
        self.log(|| Op::SetVelocity(body, new.velocity, new.angular_velocity, wake));
        Ok(())
    }

    /// Applies a force and a torque, which last until they are set again.
    ///
    /// With the wake flag, applying a force wakes the body even if it is the force of the step
    /// before. Pass `false` for a custom gravity that should let the body sleep.
    ///
    /// # Errors
    /// If the handle is stale or a value is invalid.
    pub fn set_force(
        &mut self,
        body: BodyHandle,
        force: impl Into<[f32; 3]>,
        torque: impl Into<[f32; 3]>,
        wake: impl Into<Wake>,
    ) -> Result<()> {
        let (slot, wake) = (self.edit("set_force", body)?, wake.into());
        let new = [force.into(), torque.into()];
        finite("the force", &new[0])?;
        finite("the torque", &new[1])?;
        self.sleep.set_force(slot, new, wake);
        self.log(|| Op::SetForce(body, new[0], new[1], wake));
        Ok(())
    }

    /// Notes an impulse on a body. The host's solver still has to apply it.
    ///
    /// # Errors
    /// If the handle is stale or the impulse is not finite.
    pub fn apply_impulse(
        &mut self,
        body: BodyHandle,
        impulse: impl Into<[f32; 3]>,
        wake: impl Into<Wake>,
    ) -> Result<()> {
        let (slot, impulse, wake) =
            (self.edit("apply_impulse", body)?, impulse.into(), wake.into());
        finite("the impulse", &impulse)?;
        self.sleep.apply_impulse(slot, impulse, wake);
        self.log(|| Op::Impulse(body, impulse, wake));
        Ok(())
    }

    /// Notes a change that the description does not show, such as a new shape or material.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn shape_changed(&mut self, body: BodyHandle, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("shape_changed", body)?, wake.into());
        self.sleep.shape_changed(slot, wake);
        self.log(|| Op::ShapeChanged(body, wake));
        Ok(())
    }
}
