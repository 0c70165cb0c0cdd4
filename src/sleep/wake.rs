//! What each edit wakes. These rules only read the world; all that they produce is requests.

use glam::Vec3;

use super::arrivals::Arrivals;
use super::frontier::sudden;
use super::movers::Movers;
use super::requests::{Effect, Jolt, WakeQueue};
use crate::rest::Verdicts;
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::links::role;
use crate::{LinkKind, Reason, Settings, Wake};

pub(super) struct WakeRules<'a> {
    pub world: &'a World,
    pub arrivals: &'a Arrivals,
    pub movers: &'a Movers,
    pub verdicts: &'a Verdicts,
    pub queue: &'a mut WakeQueue,
}

impl WakeRules<'_> {
    /// Wakes a dynamic body.
    #[inline]
    pub fn body(&mut self, slot: u32, wake: Wake, jolt: Jolt, reason: Reason, by: Option<u32>) {
        if let Some(effect) = Effect::of(wake, jolt) {
            self.queue.add(self.world, slot, effect, reason, by);
        }
    }

    /// Wakes what a static or kinematic body supports.
    pub fn supported_by(&mut self, slot: u32, wake: Wake, jolt: impl Fn(&World, u32) -> Jolt) {
        if wake != Wake::No && self.world.status(slot).is_ground() {
            for other in self.world.links.neighbours(slot, role::GROUND) {
                self.body(other, wake, jolt(self.world, other), Reason::SupportChanged, Some(slot));
            }
        }
    }

    /// While a kinematic body moves, what is linked to it is awake.
    pub fn carried(&mut self) {
        for mover in self.movers.moving(self.world) {
            self.supported_by(mover, Wake::Strong, |_, _| Jolt::NONE);
        }
    }

    pub fn by_hand(&mut self, slot: u32, wake: Wake) {
        self.body(slot, wake, Jolt::NONE, Reason::Requested, None);
        self.supported_by(slot, wake, |_, _| Jolt::NONE);
    }

    pub fn everything(&mut self, wake: Wake, reason: Reason) {
        for slot in 0..self.world.bodies.core.len() as u32 {
            self.body(slot, wake, Jolt::NONE, reason, None);
        }
    }

    /// Wakes the island of each body whose bounding sphere meets this one.
    pub fn region(&mut self, centre: [f32; 3], radius: f32) {
        let world = self.world;
        for (row, body) in world.rows.handles.iter().enumerate() {
            let position = Vec3::from(world.rows.motion(row).position).as_dvec3();
            let reach = f64::from(radius) + f64::from(world.bodies.mass[body.index()].radius);
            if position.distance(Vec3::from(centre).into()) <= reach {
                self.body(body.index, Wake::Strong, Jolt::ISLAND, Reason::Region, None);
            }
        }
    }

    /// Any difference wakes everything, but one of gravity alone only if the settings say so.
    pub fn settings_changed(&mut self, old: &Settings, wake: Wake) {
        let new = &self.world.settings;
        let counts = if new.gravity_wakes { *old } else { old.with_gravity(new.gravity) };
        if old.policy != new.policy {
            self.everything(Wake::Strong, Reason::SettingsChanged);
        } else if counts != *new {
            self.everything(wake, Reason::SettingsChanged);
        }
    }

    /// A sleeper that may no longer sleep wakes, whatever the edit's flag says.
    pub fn limits_changed(&mut self, slot: u32) {
        if self.world.status(slot).is_sleeper() && !self.world.limits(slot).can_sleep {
            self.body(slot, Wake::Strong, Jolt::NONE, Reason::SettingsChanged, None);
        }
    }

    /// A change to a body wakes it, or what it supports.
    pub fn body_changed(&mut self, slot: u32, wake: Wake, jolt: impl Fn(&World, u32) -> Jolt) {
        match self.world.status(slot) {
            Status::Static if !self.world.settings.moved_static_wakes => {}
            Status::Static | Status::Kinematic => self.supported_by(slot, wake, jolt),
            _ => self.body(slot, wake, jolt(self.world, slot), Reason::Edited, None),
        }
    }

    /// Wakes all that a body is linked to, also by links that its new kind has made idle.
    pub fn kind_changed(&mut self, slot: u32, wake: Wake) {
        for end in self.world.links.of(slot) {
            if self.world.links.record(end.link()).kind != LinkKind::Sensor {
                self.body(end.other, wake, Jolt::NONE, Reason::SupportChanged, Some(slot));
            }
        }
    }

    /// For a body that is about to go.
    pub fn body_removed(&mut self, slot: u32, wake: Wake) {
        for end in self.world.links.active_of(slot) {
            let jolt = sudden::removal(self.world, end.link());
            self.body(end.other, wake, jolt, Reason::LinkRemoved, Some(slot));
        }
    }

    pub fn link_added(&mut self, link: u32, wake: Wake, closing_speed: Option<f32>) {
        if wake == Wake::No {
            return;
        }
        let (world, record) = (self.world, self.world.links.record(link));
        let is_joint = record.kind == LinkKind::Joint;
        for (end, other) in world.links.active_ends(link) {
            let has_stepped = !self.arrivals.is_unstepped(end);
            let wakes = match world.status(other) {
                // Contacts that come and go on an awake body restart no timer.
                _ if !world.status(end).is_sleeper() => is_joint && world.is_awake(end),
                Status::Awake | Status::Pending => {
                    record.together || !sudden::is_only_load(world, link, other)
                }
                Status::Static => has_stepped && (is_joint || world.settings.moved_static_wakes),
                _ => has_stepped,
            };
            if wakes {
                self.body(end, wake, Jolt::NONE, Reason::LinkAdded, Some(other));
            }
            let jolt = sudden::impact(world, self.verdicts, link, [end, other], closing_speed);
            if jolt != Jolt::NONE {
                let effect = Effect { strong: wake == Wake::Strong, restarts: false, jolt };
                self.queue.add(world, end, effect, Reason::Impact, Some(other));
            }
        }
    }

    pub fn link_changed(&mut self, link: u32, wake: Wake) {
        for (end, other) in self.world.links.active_ends(link) {
            self.body(end, wake, Jolt::NONE, Reason::LinkChanged, Some(other));
        }
    }

    /// For a link that is about to go. Losing a contact restarts no awake body's timer.
    pub fn link_lost(&mut self, link: u32, wake: Wake) {
        let world = self.world;
        let is_joint = world.links.record(link).kind == LinkKind::Joint;
        for (end, other) in world.links.active_ends(link) {
            let wakes = world.status(end).is_sleeper() && !sudden::is_only_load(world, link, other);
            if wakes || is_joint {
                let jolt = if is_joint { sudden::removal(world, link) } else { Jolt::NONE };
                self.body(end, wake, jolt, Reason::LinkRemoved, Some(other));
            }
        }
    }
}
