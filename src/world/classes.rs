//! Shared profiles, and the classes of bodies that are judged alike.
//!
//! Bodies with the same limits and nearly the same radius share a class.

use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::BodyLimits;
use crate::lists::{grown, put};
use crate::sets::SlotSet;
use crate::slots::Slots;
use crate::{Body, Profile, ProfileHandle, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClassKey {
    pub profile: Option<ProfileHandle>,
    pub limits: Profile,
    pub can_sleep: Option<bool>,
    radius_bits: u32,
}

/// A radius's bits, rounded up by at most 0.05%. That errs towards staying awake, and bounds the
/// number of classes where every body has a size of its own.
pub(crate) fn rounded_radius(radius: f32) -> u32 {
    ((radius + 0.0).to_bits() + 0xfff) & !0xfff
}

impl ClassKey {
    pub fn of(body: &Body) -> Self {
        let radius_bits = rounded_radius(body.radius);
        Self { profile: body.profile, limits: body.limits, can_sleep: body.can_sleep, radius_bits }
    }
}

#[derive(Clone)]
pub(crate) struct Class {
    pub key: ClassKey,
    pub limits: BodyLimits,
    pub users: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Classes {
    pub profile_slots: Slots,
    pub profiles: Vec<Profile>,
    pub list: Vec<Class>,
    /// The classes whose limits are newer than their thresholds.
    pub changed: SlotSet,
    /// By profile, the bodies that use it.
    profile_users: Vec<FxHashSet<u32>>,
    by_key: FxHashMap<ClassKey, u32>,
    free: Vec<u32>,
}

impl Classes {
    /// Counts a body into the class of `key`, which it returns.
    pub(super) fn join(&mut self, slot: u32, key: ClassKey, settings: &Settings) -> u32 {
        if let Some(profile) = key.profile {
            grown(&mut self.profile_users, profile.index).insert(slot);
        }
        if let Some(&class) = self.by_key.get(&key) {
            self.list[class as usize].users += 1;
            return class;
        }
        let class = self.free.pop().unwrap_or(self.list.len() as u32);
        put(&mut self.list, class, Class { key, limits: BodyLimits::default(), users: 1 });
        self.by_key.insert(key, class);
        self.resolve(class, settings);
        class
    }

    pub(super) fn leave(&mut self, slot: u32, class: u32) {
        let entry = &mut self.list[class as usize];
        if let Some(profile) = entry.key.profile {
            self.profile_users[profile.index()].remove(&slot);
        }
        entry.users -= 1;
        if entry.users == 0 {
            self.by_key.remove(&entry.key);
            self.free.push(class);
        }
    }

    pub fn profile_handle(&self, index: u32) -> ProfileHandle {
        ProfileHandle { index, generation: self.profile_slots.generations[index as usize] }
    }

    /// The bodies that use a profile, in order.
    pub fn users_of(&self, profile: u32) -> Vec<u32> {
        let users = self.profile_users.get(profile as usize).into_iter().flatten();
        let mut users: Vec<u32> = users.copied().collect();
        users.sort_unstable();
        users
    }

    /// Works out a class's limits again, after a change of the settings or of its profile.
    pub fn resolve(&mut self, class: u32, settings: &Settings) {
        let Class { key, limits, .. } = &mut self.list[class as usize];
        let shared = key.profile.map(|profile| self.profiles[profile.index()]).unwrap_or_default();
        let radius = f32::from_bits(key.radius_bits);
        *limits = BodyLimits::new(settings, &key.limits.over(&shared), radius, key.can_sleep);
        self.changed.insert(class);
    }
}
