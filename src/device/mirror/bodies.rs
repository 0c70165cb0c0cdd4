//! The flags, as edits of bodies.

use super::Mirror;
use crate::body::NO_ROTATION;
use crate::device::bits::{HEAVIEST_MASS, LIGHTEST_MASS, has};
use crate::device::flags::*;
use crate::device::inputs::{Copied, Quantity, or_zero};
use crate::numbers::{HUGE, is_sane, unit_quaternion};
use crate::{Body, BodyHandle, BodyKind, LockedAxes, Motion, Result, State};

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub handle: BodyHandle,
    kind: BodyKind,
    world: u32,
    is_driven: bool,
    may_sleep: bool,
    may_freeze: bool,
    /// It is dynamic, and this step's flags wake it.
    pub is_flagged: bool,
    /// It is not awake, and the host lists its pairs in this step.
    pub is_listed: bool,
    pub carries: bool,
}

impl Member {
    pub fn is_dynamic(&self) -> bool {
        self.kind == BodyKind::Dynamic
    }

    /// It was added asleep in this step.
    pub fn is_unstepped(&self) -> bool {
        self.is_dynamic() && self.is_listed
    }

    fn follow_switches(&mut self, flags: u32) {
        let switch = |on, off, before| if has(flags, on | off) { has(flags, on) } else { before };
        self.is_driven = switch(DRIVEN, UNDRIVEN, self.is_driven);
        self.may_sleep = !switch(NEVER_SLEEP, MAY_SLEEP, !self.may_sleep);
        self.may_freeze = !switch(NEVER_FREEZE, MAY_FREEZE, !self.may_freeze);
    }
}

fn is_rotation(q: [f32; 4]) -> bool {
    unit_quaternion("", q).is_ok()
}

/// A static or kinematic body has a velocity only while it carries, and then always has one.
fn motion_of_ground(given: Motion, carries: bool) -> Motion {
    let rotation = if is_rotation(given.rotation) { given.rotation } else { NO_ROTATION };
    let mut motion = Motion { rotation, ..Motion::at(or_zero(given.position)) };
    if carries {
        (motion.velocity, motion.angular_velocity) =
            (or_zero(given.velocity), or_zero(given.angular_velocity));
        if motion.same_velocity(&Motion::IDENTITY) {
            motion.velocity[0] = f32::MIN_POSITIVE;
        }
    }
    motion
}

impl Mirror {
    /// The edits of the ground come last, since what they wake depends on the masses.
    pub(super) fn follow_flags(
        &mut self,
        host: &Copied,
        resets: &[bool],
        wakes_all: bool,
    ) -> Result<()> {
        let mut grounds = Vec::new();
        for body in 0..self.members.len() {
            let mut flags = host.word(Quantity::Flags, body);
            if wakes_all && has(flags, ADD_ASLEEP) {
                flags = flags & !ADD_ASLEEP | ADD_DYNAMIC;
            }
            self.members[body].iter_mut().for_each(|it| it.is_listed = false);
            let is_reset =
                self.members[body].is_some_and(|it| resets.get(it.world as usize) == Some(&true));
            match self.members[body] {
                _ if is_reset || has(flags, REPLACES) => {
                    self.replace(host, body, flags)?;
                }
                Some(member) if !member.is_dynamic() => grounds.push((body, member, flags)),
                Some(member) if flags != 0 => self.edit(host, body, member, flags)?,
                _ => {}
            }
        }
        grounds
            .into_iter()
            .try_for_each(|(body, member, flags)| self.edit_ground(host, body, member, flags))
    }

    fn replace(&mut self, host: &Copied, body: usize, flags: u32) -> Result<()> {
        let old = self.members[body].take();
        if let Some(old) = old {
            self.sleep.rules().set_driven(old.handle.index, false);
            self.sleep.remove_body(old.handle, true)?;
            self.known.forget(body as u32);
        }
        let kinds = [
            (ADDS_DYNAMIC, BodyKind::Dynamic),
            (ADD_KINEMATIC, BodyKind::Kinematic),
            (ADD_STATIC, BodyKind::Static),
        ];
        let added = kinds.into_iter().find(|&(flag, _)| has(flags, flag)).map(|(_, kind)| Member {
            handle: BodyHandle::from_bits(0),
            kind,
            world: 0,
            is_driven: false,
            may_sleep: self.sleep.settings().can_sleep_by_default,
            may_freeze: true,
            is_flagged: false,
            is_listed: false,
            carries: false,
        });
        let Some(mut member) = added.or(old.filter(|_| !has(flags, REMOVE))) else { return Ok(()) };
        member.world = host.word(Quantity::World, body);
        member.follow_switches(flags);
        member.carries = member.kind == BodyKind::Kinematic && has(flags, MOVED);
        let described = self.describe(host, body, &member).with_asleep(has(flags, ADD_ASLEEP));
        member.handle = self.sleep.add_body(&described)?;
        member.is_flagged =
            member.is_dynamic() && self.sleep.state(member.handle)? == State::Pending;
        member.is_listed = !member.is_flagged;
        let (slot, birth) = (member.handle.index, self.births.get(member.world as usize));
        self.sleep.rules().set_birth(slot, birth.copied().unwrap_or(0));
        if member.is_dynamic() {
            self.sleep.rules().overwrite_motion(slot, &host.motion(body));
            self.sleep.rules().set_driven(slot, member.is_driven);
        }
        self.members[body] = Some(member);
        Ok(())
    }

    fn edit(&mut self, host: &Copied, body: usize, mut member: Member, flags: u32) -> Result<()> {
        member.follow_switches(flags);
        member.is_flagged = true;
        self.sleep.edit_body(member.handle, &self.describe(host, body, &member), true)?;
        self.sleep.wake(member.handle, true)?;
        if has(flags, WAKE_ISLAND) {
            self.sleep.rules().wake_island(member.handle.index);
        }
        self.sleep.rules().overwrite_motion(member.handle.index, &host.motion(body));
        self.sleep.rules().set_driven(member.handle.index, member.is_driven);
        self.members[body] = Some(member);
        Ok(())
    }

    fn edit_ground(
        &mut self,
        host: &Copied,
        body: usize,
        mut member: Member,
        flags: u32,
    ) -> Result<()> {
        let (is_moved, carried) = (has(flags, MOVED), member.carries);
        (member.is_listed, member.carries) =
            (is_moved, is_moved && member.kind == BodyKind::Kinematic);
        self.members[body] = Some(member);
        if is_moved {
            self.sleep.edit_body(member.handle, &self.describe(host, body, &member), true)?;
        } else if carried {
            self.sleep.set_velocity(member.handle, [0.0; 3], [0.0; 3], false)?;
        }
        if has(flags, WAKE | WAKE_ISLAND)
            || is_moved && (member.carries || self.sleep.settings().moved_static_wakes)
        {
            self.sleep.wake(member.handle, true)?;
        } else if is_moved {
            for joint in self.known.joints_of(body as u32) {
                self.sleep.link_changed(joint, true)?;
            }
        }
        Ok(())
    }

    /// A property that is out of range gets a harmless value, and keeps the body awake. A motion that is
    /// invalid stays as it was.
    fn describe(&self, host: &Copied, body: usize, member: &Member) -> Body {
        let (bits, motion) = (host.word(Quantity::Radius, body), host.motion(body));
        if !member.is_dynamic() {
            let radius = if bits < HUGE.to_bits() { f32::from_bits(bits) } else { 0.0 };
            let plain =
                Body::new(member.kind).with_radius(radius).with_profile(Some(self.profiles[0]));
            return plain.with_motion(motion_of_ground(motion, member.carries));
        }
        let [least, most] =
            [self.terms.radii[0], self.terms.radii[0] + self.terms.radii[1] - 1].map(|it| it << 12);
        let profile =
            self.profiles.get(host.word(Quantity::Profile, body) as usize).filter(|_| bits <= most);
        let radius = f32::from_bits(if profile.is_some() { bits.max(least) } else { least });
        let mut is_valid = profile.is_some();
        let mut given = |is_right: bool| {
            is_valid &= is_right;
            is_right
        };

        let mass = Some(host.word(Quantity::Mass, body))
            .filter(|it| given((LIGHTEST_MASS..=HEAVIEST_MASS).contains(it)));
        let moments = host.vector(Quantity::Inertia, body);
        let has_inertia = given(moments.iter().all(|it| it.to_bits() < HUGE.to_bits()))
            && host.has(Quantity::Inertia);
        let frame = Some(host.words(Quantity::Frame, body).map(f32::from_bits))
            .filter(|&it| given(is_rotation(it)));
        let scale = Some(f32::from_bits(host.word(Quantity::GravityScale, body)))
            .filter(|&it| given(is_sane(&[it])));
        let applied =
            [Quantity::AppliedForce, Quantity::AppliedTorque].map(|it| host.vector(it, body));
        given(is_sane(applied.as_flattened()));
        let old = self.sleep.motion(member.handle).ok().filter(|_| self.members[body].is_some());
        Body {
            motion: if motion.check().is_ok() { motion } else { old.unwrap_or_default() },
            mass: mass.map_or(1.0, f32::from_bits),
            radius,
            inertia: has_inertia.then_some(moments),
            inertia_frame: frame.unwrap_or(NO_ROTATION),
            gravity_scale: scale.unwrap_or(1.0),
            locked_axes: LockedAxes(host.word(Quantity::LockedAxes, body) as u8 & 63),
            force: or_zero(applied[0]),
            torque: or_zero(applied[1]),
            can_sleep: Some(member.may_sleep && is_valid),
            can_freeze: member.may_freeze,
            profile: Some(*profile.unwrap_or(&self.profiles[0])),
            ..Body::dynamic()
        }
    }
}
