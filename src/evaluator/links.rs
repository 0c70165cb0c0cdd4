//! Adding, changing and removing links, and what each change wakes.

use glam::Vec3;

use super::Evaluator;
use super::op::Op;
use crate::handle::MAX_LINKS;
use crate::islands::WakeRequest;
use crate::rest::verdict;
use crate::world::bodies::{Status, flag};
use crate::world::links::{LinkRecord, role};
use crate::{Error, Limit, Link, LinkHandle, LinkKind, Reason, Result, Wake};

impl Evaluator {
    /// Adds a contact, joint or sensor overlap. One with no dynamic end has no effect until one of
    /// its bodies becomes dynamic.
    ///
    /// # Errors
    /// If a body's handle is stale, both are one body, a value is invalid, or there are
    /// [`MAX_LINKS`] already.
    pub fn add_link(&mut self, link: &Link, wake: impl Into<Wake>) -> Result<LinkHandle> {
        let (bodies, wake) = ([self.edit("add_link", link.a)?, self.slot(link.b)?], wake.into());
        if link.a == link.b {
            return Err(Error::SelfLink(link.a));
        }
        link.check()?;
        let slot = self.world.links.slots.allocate("links", MAX_LINKS)?;
        self.credit_frozen_before(wake);
        let Link { kind, driven, together, .. } = *link;
        let record = LinkRecord { bodies, places: [0; 2], kind, driven, together, wake };
        self.world.links.insert(slot, record, role::IDLE);
        self.world.links.set_load(slot, &link.load);
        self.note_uncredited(slot, wake);
        self.wire(slot);
        self.link_appeared(slot, wake, link.closing_speed);
        let handle = self.world.links.handle(slot);
        self.log(|| Op::AddLink(handle, link, wake));
        Ok(handle)
    }

    /// Removes a link, and wakes the sleepers at its ends.
    ///
    /// # Errors
    /// If the handle is stale, as it is once either body has been removed.
    pub fn remove_link(&mut self, link: LinkHandle, wake: impl Into<Wake>) -> Result<()> {
        self.idle("remove_link")?;
        let (slot, wake) = (self.link_slot(link)?, wake.into());
        self.credit_frozen_before(wake);
        self.link_lost(slot, wake);
        self.unwire(slot);
        self.world.links.remove(slot);
        self.log(|| Op::RemoveLink(link, wake));
        Ok(())
    }

    /// The link as the evaluator knows it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn link(&self, link: LinkHandle) -> Result<Link> {
        let slot = self.link_slot(link)?;
        let LinkRecord { bodies, kind, driven, together, .. } =
            self.world.links.records[slot as usize];
        let [a, b] = bodies.map(|slot| self.world.bodies.handle(slot));
        Ok(Link {
            a,
            b,
            kind,
            driven,
            together,
            load: self.world.links.load(slot),
            closing_speed: None,
        })
    }

    /// Replaces a link's description. A change of its kind or its drive wakes its ends. A change
    /// of its load only makes them checking, under `frontier`.
    ///
    /// # Errors
    /// If the handle is stale, the ends differ, or a value is invalid.
    pub fn edit_link(&mut self, link: LinkHandle, new: &Link, wake: impl Into<Wake>) -> Result<()> {
        self.idle("edit_link")?;
        let (old, wake) = (self.link(link)?, wake.into());
        if (new.a, new.b) != (old.a, old.b) {
            return Err(Error::LinkEnds(link));
        }
        new.check()?;
        let slot = link.index;
        self.credit_frozen_before(wake);
        let [was_solid, is_solid] = [old.kind, new.kind].map(|kind| kind != LinkKind::Sensor);
        if was_solid && !is_solid {
            self.link_lost(slot, wake);
        }
        if self.store_load(slot, &new.load)
            && wake != Wake::No
            && self.world.links.role(slot) != role::IDLE
        {
            self.hold(old.a.index);
            self.hold(old.b.index);
        }
        if (new.kind, new.driven, new.together) != (old.kind, old.driven, old.together) {
            self.unwire(slot);
            let record = &mut self.world.links.records[slot as usize];
            (record.kind, record.driven, record.together) = (new.kind, new.driven, new.together);
            self.world.links.reloaded.insert(slot);
            self.wire(slot);
            if was_solid {
                self.wake_ends(slot, wake);
            } else {
                self.link_appeared(slot, wake, None);
            }
        }
        self.log(|| Op::EditLink(link, new, wake));
        Ok(())
    }

    /// Notes a change that the description does not show, such as a motor's new target.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn link_changed(&mut self, link: LinkHandle, wake: impl Into<Wake>) -> Result<()> {
        self.idle("link_changed")?;
        let wake = wake.into();
        self.wake_ends(self.link_slot(link)?, wake);
        self.log(|| Op::LinkChanged(link, wake));
        Ok(())
    }

    /// Each end of a link that counts, with the other end.
    fn active_ends(&self, link: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let [a, b] = self.world.links.records[link as usize].bodies;
        let counts = self.world.links.role(link) != role::IDLE;
        [(a, b), (b, a)].into_iter().filter(move |_| counts)
    }

    fn wake_ends(&mut self, link: u32, wake: Wake) {
        for (end, other) in self.active_ends(link) {
            self.request(end, wake, false, Reason::LinkChanged, Some(other));
        }
    }

    /// Gives an idle link its role, and counts it.
    pub(super) fn wire(&mut self, link: u32) {
        let record = self.world.links.records[link as usize];
        let role = self.world.role_for(&record);
        self.world.links.set_role(link, role);
        self.count_link(&record, role, true);
    }

    /// Makes a link idle. Its bodies must have the statuses that it was wired with.
    pub(super) fn unwire(&mut self, link: u32) {
        let (record, role) = (self.world.links.records[link as usize], self.world.links.role(link));
        self.world.links.set_role(link, role::IDLE);
        self.world.links.set_taken(link, false);
        self.count_link(&record, role, false);
    }

    fn count_link(&mut self, record: &LinkRecord, role: u32, added: bool) {
        let (world, changes) = (&mut self.world, &mut self.due.changes);
        let step = if added { 1 } else { -1 };
        if role & role::JOIN != 0 {
            if added { &mut changes.joined } else { &mut changes.cut }.push(record.bodies);
            if added && world.settings.is_frontier() {
                self.due
                    .suspects
                    .extend(record.bodies.iter().filter(|&&slot| world.status(slot).is_sleeper()));
            }
        } else if role == role::GROUND {
            let slot = record.bodies[usize::from(world.status(record.bodies[0]).is_ground())];
            let footing = &mut world.bodies.footing[slot as usize];
            *footing = footing.wrapping_add_signed(step);
            if *footing == u32::from(added) {
                if added { &mut changes.landed } else { &mut changes.lifted }.push(slot);
            }
        }
        if record.driven && role != role::IDLE {
            for slot in record.bodies {
                let drives =
                    world.bodies.drives.remove(&slot).unwrap_or(0).wrapping_add_signed(step);
                if drives > 0 {
                    world.bodies.drives.insert(slot, drives);
                }
                world.set_flag(slot, flag::DRIVEN, drives > 0);
                world.choose_thresholds(slot, world.class(slot));
            }
        }
    }

    /// The wake rules for a new link.
    pub(super) fn link_appeared(&mut self, link: u32, wake: Wake, closing_speed: Option<f32>) {
        if wake == Wake::No {
            return;
        }
        let record = self.world.links.records[link as usize];
        let (is_joint, frontier) =
            (record.kind == LinkKind::Joint, self.world.settings.is_frontier());
        for (end, other) in self.active_ends(link) {
            let status = self.world.status(end);
            let has_stepped = !self.world.has(end, flag::UNSTEPPED);
            let wakes = match self.world.status(other) {
                // Contacts that come and go on an awake body restart no timer.
                _ if !status.is_sleeper() => is_joint && status == Status::Awake,
                Status::Awake | Status::Pending => !frontier || is_joint || record.together,
                Status::Static => {
                    has_stepped && (is_joint || self.world.settings.moved_static_wakes)
                }
                _ => has_stepped,
            };
            if wakes {
                self.request(end, wake, false, Reason::LinkAdded, Some(other));
            }
            if frontier && !is_joint && status.is_member() {
                let speed = closing_speed.unwrap_or_else(|| self.closing_speed(link));
                if f64::from(speed) > self.world.rules(end).get(Limit::ImpactSpeed) {
                    let strong = if wake == Wake::Strong { WakeRequest::STRONG } else { 0 };
                    self.ask_bits(
                        end,
                        WakeRequest::WAKE | WakeRequest::WHOLE | strong,
                        Reason::Impact,
                        Some(other),
                    );
                }
            }
        }
    }

    /// How fast a contact's bodies approach, going by their last known velocities. What the load
    /// does not say of the contact's geometry is assumed to be the worst.
    fn closing_speed(&self, link: u32) -> f32 {
        let load = self.world.links.load(link);
        let normal = load.normal.and_then(|normal| Vec3::from(normal).try_normalize());
        let (mut relative, mut unknown) = (Vec3::ZERO, 0.0);
        for (slot, sign) in
            self.world.links.records[link as usize].bodies.into_iter().zip([1.0, -1.0])
        {
            let status = self.world.status(slot);
            if status == Status::Awake && self.is_unseen(slot) {
                unknown +=
                    if self.world.verdict(slot) & verdict::FAST == 0 { 0.0 } else { f32::INFINITY };
            } else if !status.is_sleeper() && status != Status::Static {
                let motion = self.world.motion(slot);
                let spin = Vec3::from(motion.angular_velocity);
                relative += sign * Vec3::from(motion.velocity);
                match load.point {
                    Some(point) => {
                        relative +=
                            sign * spin.cross(Vec3::from(point) - Vec3::from(motion.position))
                    }
                    None => unknown += spin.length() * self.world.bodies.mass[slot as usize].radius,
                }
            }
        }
        let speed = normal.map_or(relative.length(), |normal| relative.dot(normal).abs()) + unknown;
        if speed.is_nan() { f32::INFINITY } else { speed }
    }

    /// The wake rules for a link that is about to go.
    fn link_lost(&mut self, link: u32, wake: Wake) {
        if wake == Wake::No {
            return;
        }
        let is_joint = self.world.links.records[link as usize].kind == LinkKind::Joint;
        for (end, other) in self.active_ends(link) {
            let other_is_simulated =
                matches!(self.world.status(other), Status::Awake | Status::Pending);
            if !is_joint && other_is_simulated && self.world.settings.is_frontier() {
                self.lose_credit(end, link);
                self.hold(end);
            } else if is_joint || self.world.status(end).is_sleeper() {
                self.request(
                    end,
                    wake,
                    is_joint && self.carries_load(link),
                    Reason::LinkRemoved,
                    Some(other),
                );
            }
        }
    }

    /// Whether the link carries load, or might.
    pub(super) fn carries_load(&self, link: u32) -> bool {
        let load = self.world.links.load(link);
        self.resident.is_some() || load.force != Some([0.0; 3]) || load.torque != [0.0; 3]
    }
}
