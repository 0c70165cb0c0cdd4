//! Adding, changing and removing bodies, and what each change wakes.

use glam::Vec3;

use super::op::Op;
use super::{Evaluator, Phase};
use crate::handle::MAX_BODIES;
use crate::lists::put;
use crate::numbers::finite;
use crate::rest::RestReset;
use crate::world::bodies::{Status, flag};
use crate::world::classes::ClassKey;
use crate::world::links::role;
use crate::{Body, BodyHandle, BodyKind, Limit, Motion, Reason, Result, Wake};

impl Evaluator {
    /// Adds a body. A dynamic one is [`Pending`](crate::State::Pending) until the next
    /// [`begin_step`](Self::begin_step), unless it starts asleep.
    ///
    /// # Errors
    /// If a value is invalid, the profile is stale, or there are [`MAX_BODIES`] already.
    pub fn add_body(&mut self, body: &Body) -> Result<BodyHandle> {
        self.idle("add_body")?;
        self.check_body(body)?;
        body.motion.check()?;
        let slot = self.world.bodies.slots.allocate("bodies", MAX_BODIES)?;
        self.world.bodies.reset(slot);
        put(&mut self.world.links.ends, slot, Vec::new());
        self.world.place(slot, body);
        if body.kind == BodyKind::Dynamic && body.held {
            self.world.set_status(slot, Status::Held);
        } else if body.kind == BodyKind::Dynamic && body.asleep && self.world.rules(slot).can_sleep
        {
            self.due.changes.entered.push(slot);
            self.start_asleep(slot);
        } else {
            self.start_as(slot, body.kind);
        }
        let handle = self.world.bodies.handle(slot);
        self.log(|| Op::AddBody(handle, body));
        Ok(handle)
    }

    pub(super) fn check_body(&self, body: &Body) -> Result<()> {
        body.profile.map(|profile| self.profile_slot(profile)).transpose()?;
        body.check()
    }

    /// Gives a body with no active links the first status of its kind.
    fn start_as(&mut self, slot: u32, kind: BodyKind) {
        match kind {
            BodyKind::Static => self.world.set_status(slot, Status::Static),
            BodyKind::Kinematic => {
                self.world.set_status(slot, Status::Kinematic);
                self.note_mover(slot);
            }
            BodyKind::Dynamic => {
                self.due.arrivals.push(slot);
                if self.phase == Phase::Between {
                    self.world.set_status(slot, Status::Pending);
                    self.due.changes.entered.push(slot);
                } else {
                    // It misses this step, so its island must be able to sleep without it.
                    self.world.set_status(slot, Status::Held);
                    self.world.set_flag(slot, flag::ARRIVING, true);
                }
            }
        }
    }

    /// Lets a [held](Body::held) body in at the next [`begin_step`](Self::begin_step). Its links
    /// then count as new. For any other body this does nothing.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn admit(&mut self, body: BodyHandle) -> Result<()> {
        let slot = self.edit("admit", body)?;
        if self.world.status(slot) == Status::Held {
            self.world.set_flag(slot, flag::ARRIVING, true);
            self.due.arrivals.push(slot);
        }
        self.log(|| Op::Admit(body));
        Ok(())
    }

    /// Removes a body and all its links, and wakes what was linked to it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn remove_body(&mut self, body: BodyHandle, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("remove_body", body)?, wake.into());
        self.credit_frozen_before(wake);
        while let Some(&end) = self.world.links.of(slot).last() {
            if end.role() != role::IDLE {
                let sudden = self.carries_load(end.link());
                self.request(end.other, wake, sudden, Reason::LinkRemoved, Some(slot));
            }
            self.unwire(end.link());
            self.world.links.remove(end.link());
        }
        self.world.links.ends[slot as usize] = Vec::new();
        self.withdraw(slot);
        self.world.set_status(slot, Status::Vacant);
        self.world.classes.release(self.world.class(slot));
        let last = self.world.rows.handles.len() - 1;
        self.world.swap_rows(self.world.row(slot), last);
        self.world.rows.handles.pop();
        self.world.bodies.reset(slot);
        self.world.bodies.slots.release(slot);
        self.log(|| Op::RemoveBody(body, wake));
        Ok(())
    }

    /// Takes a body with no active links out of the active set, its island and all that is due.
    fn withdraw(&mut self, slot: u32) {
        let status = self.world.status(slot);
        if status == Status::Awake {
            self.deactivate_one(slot, Status::Held);
        } else if status == Status::Checking {
            self.checking_handles.retain(|handle| handle.index != slot);
        }
        if status.is_member() {
            self.due.changes.left.push(slot);
        }
        let core = &mut self.world.bodies.core[slot as usize];
        core.flags &= flag::DRIVEN;
        core.asked = 0;

        self.world.bodies.credit.remove(&slot);
    }

    /// The body as the evaluator knows it. Change this and pass it to
    /// [`edit_body`](Self::edit_body).
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn body(&self, body: BodyHandle) -> Result<Body> {
        Ok(self.world.body(self.slot(body)?))
    }

    /// Replaces a body's description. If nothing differs, nothing wakes. A sleeper that may no
    /// longer sleep wakes whatever the flag says.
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
        let old = self.world.body(slot);
        let moved = !new.motion.same_bits(&old.motion);
        if moved {
            new.motion.check()?;
        }

        // A default inertia and the same one spelt out are no change.
        let essence = |body: &Body| {
            let sleeps = body.can_sleep.unwrap_or(self.world.settings.can_sleep_by_default);
            let plain = Body { motion: Motion::IDENTITY, asleep: false, held: false, ..*body };
            plain.with_inertia(body.inertia()).with_can_sleep(sleeps)
        };
        let changed = essence(new) != essence(&old);
        self.world.set_properties(slot, new);
        self.reclassify(slot, ClassKey::of(new));
        if new.kind != old.kind {
            self.change_kind(slot, new.kind, wake);
        } else if changed {
            self.disturb(slot, wake, false);
        }
        if moved {
            self.change_motion(slot, &new.motion, wake, false);
        }
        self.log(|| Op::EditBody(body, new, wake));
        Ok(())
    }

    pub(super) fn reclassify(&mut self, slot: u32, key: ClassKey) {
        let (old_class, old_gate) =
            (self.world.class(slot), *self.world.thresholds(self.world.row(slot)));
        if self.world.classes.list[old_class as usize].key != key {
            let class = self.world.classes.acquire(key, &self.world.settings);
            self.world.classes.release(old_class);
            self.world.choose_thresholds(slot, class);
            self.follow_gate(slot, &old_gate);
        }
    }

    /// Keeps a body in step with limits that have just changed.
    pub(super) fn follow_gate(&mut self, slot: u32, old: &crate::rest::RestThresholds) {
        let (status, new) = (self.world.status(slot), self.world.thresholds(self.world.row(slot)));
        let unit_changed =
            (new.acceleration, new.spin_acceleration) != (old.acceleration, old.spin_acceleration);
        if status == Status::Awake && unit_changed {
            self.reseed(slot, RestReset::Filter);
        } else if status.is_sleeper() && !self.world.rules(slot).can_sleep {
            self.request(slot, Wake::Strong, false, Reason::SettingsChanged, None);
        }
    }

    fn change_kind(&mut self, slot: u32, kind: BodyKind, wake: Wake) {
        let links: Vec<u32> = self.world.links.of(slot).iter().map(|end| end.link()).collect();
        for &link in &links {
            self.unwire(link);
        }
        self.withdraw(slot);
        self.start_as(slot, kind);
        self.world.choose_thresholds(slot, self.world.class(slot));
        for link in links {
            self.wire(link);
            let record = self.world.links.records[link as usize];
            if record.kind != crate::LinkKind::Sensor {
                let other = record.bodies[usize::from(record.bodies[0] == slot)];
                self.request(other, wake, false, Reason::SupportChanged, Some(slot));
            }
        }
    }

    /// Wakes what a change to this body must wake: the body, or what it supports.
    pub(super) fn disturb(&mut self, slot: u32, wake: Wake, sudden: bool) {
        match self.world.status(slot) {
            Status::Static if !self.world.settings.moved_static_wakes => {}
            Status::Static | Status::Kinematic => self.ask_supported(slot, wake, sudden),
            _ => self.request(slot, wake, sudden, Reason::Edited, None),
        }
    }

    /// Stores a body's edited motion. With `unseen`, the old one is not known to be current.
    pub(super) fn change_motion(&mut self, slot: u32, new: &Motion, wake: Wake, unseen: bool) {
        let old = self.world.motion(slot);
        self.world.rows.set_motion(self.world.row(slot), new);
        let displaced = !new.same_pose(&old);
        if !displaced && new.same_velocity(&old) && !unseen {
            return;
        }
        let rules = self.world.rules(slot);
        let apart = |a: [f32; 3], b: [f32; 3]| f64::from(Vec3::from(a).distance(b.into()));
        let kick = apart(new.velocity, old.velocity)
            .max(apart(new.angular_velocity, old.angular_velocity) * rules.radius);
        let impact = rules.get(Limit::ImpactSpeed);
        let mut teleported = displaced;
        if self.world.status(slot) == Status::Kinematic {
            // Setting its pose is how a kinematic body moves, so only a leap from rest is sudden.
            let in_one_step = impact * f64::from(self.world.classes.dt);
            teleported &= !self.world.has(slot, flag::MOVER)
                && apart(new.position, old.position) > in_one_step;
            if displaced && wake != Wake::No {
                self.world.set_flag(slot, flag::DISPLACED, true);
            }
            self.note_mover(slot);
        }
        self.disturb(slot, wake, teleported || unseen || kick > impact);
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
            ..self.world.motion(slot)
        };
        new.check_pose()?;
        self.change_motion(slot, &new, wake, self.is_unseen(slot));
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
            ..self.world.motion(slot)
        };
        new.check_velocity()?;
        self.change_motion(slot, &new, wake, self.is_unseen(slot));
        self.log(|| Op::SetVelocity(body, new.velocity, new.angular_velocity, wake));
        Ok(())
    }

    /// Whether the body's true motion is in the host's GPU buffers.
    pub(super) fn is_unseen(&self, slot: u32) -> bool {
        self.resident.is_some() && self.world.status(slot).is_member()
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
        if new != [[0.0; 3]; 2] || new != self.world.applied(slot) {
            self.world.set_applied(slot, new);
            self.request(slot, wake, false, Reason::Edited, None);
        }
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
        if impulse != [0.0; 3] {
            let kick = Vec3::from(impulse).length() / self.world.bodies.mass[slot as usize].mass;
            let sudden = f64::from(kick) > self.world.rules(slot).get(Limit::ImpactSpeed);
            self.request(slot, wake, sudden, Reason::Edited, None);
        }
        self.log(|| Op::Impulse(body, impulse, wake));
        Ok(())
    }

    /// Notes a change that the description does not show, such as a new shape or material.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn shape_changed(&mut self, body: BodyHandle, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("shape_changed", body)?, wake.into());
        self.disturb(slot, wake, false);
        self.log(|| Op::ShapeChanged(body, wake));
        Ok(())
    }
}
