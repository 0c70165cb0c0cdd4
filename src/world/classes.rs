//! Shared profiles, and the classes of bodies that are judged alike.
//!
//! Bodies with the same limits and nearly the same radius share a class. Its two thresholds, ordinary
//! and strict, are all that the rest kernel knows of profiles, units and radii.

use rustc_hash::FxHashMap;

use crate::handle::Slots;
use crate::rest::{RestThresholds, Rules};
use crate::{Body, Limit, Profile, ProfileHandle, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClassKey {
    pub profile: Option<ProfileHandle>,
    pub limits: Profile,
    pub can_sleep: Option<bool>,
    radius_bits: u32,
}

impl ClassKey {
    pub fn of(body: &Body) -> Self {
        // Rounding the radius up by at most 0.05% errs towards staying awake, and bounds the
        // number of classes where every body has a size of its own.
        let radius_bits = ((body.radius + 0.0).to_bits() + 0xfff) & !0xfff;
        Self { profile: body.profile, limits: body.limits, can_sleep: body.can_sleep, radius_bits }
    }
}

pub(crate) struct Class {
    pub key: ClassKey,
    pub rules: Rules,
    pub users: u32,
}

#[derive(Default)]
pub(crate) struct Classes {
    pub profile_slots: Slots,
    pub profiles: Vec<Profile>,
    pub list: Vec<Class>,
    pub threshold_table: Vec<RestThresholds>,
    /// Counts changes to `thresholds`, so that a copy knows when it is stale.
    pub version: u64,
    /// The step length that `thresholds` is for.
    pub dt: f32,
    shortest_delay: f64,
    by_key: FxHashMap<ClassKey, u32>,
    free: Vec<u32>,
}

impl Classes {
    pub fn acquire(&mut self, key: ClassKey, settings: &Settings) -> u32 {
        if let Some(&class) = self.by_key.get(&key) {
            self.list[class as usize].users += 1;
            return class;
        }
        let entry = Class { key, rules: Rules::default(), users: 1 };
        let class = self.free.pop().unwrap_or(self.list.len() as u32);
        crate::lists::put(&mut self.list, class, entry);
        self.threshold_table.resize(2 * self.list.len(), RestThresholds::default());
        self.by_key.insert(key, class);
        self.compile(class as usize, settings);
        class
    }

    pub fn release(&mut self, class: u32) {
        let entry = &mut self.list[class as usize];
        entry.users -= 1;
        if entry.users == 0 {
            self.by_key.remove(&entry.key);
            self.free.push(class);
        }
    }

    /// Follows a change of the settings or of a shared profile.
    pub fn recompile(&mut self, settings: &Settings) {
        self.shortest_delay = f64::INFINITY;
        for class in 0..self.list.len() {
            self.compile(class, settings);
        }
    }

    /// Follows the step length, which matters only where it is longer than a delay.
    pub fn set_dt(&mut self, dt: f32, settings: &Settings) {
        let before = std::mem::replace(&mut self.dt, dt);
        if dt != before && f64::from(dt.max(before)) > self.shortest_delay {
            self.recompile(settings);
        }
    }

    fn compile(&mut self, class: usize, settings: &Settings) {
        let key = self.list[class].key;
        let shared = key.profile.map(|profile| self.profiles[profile.index()]).unwrap_or_default();
        let radius = f32::from_bits(key.radius_bits);
        let rules = Rules::new(settings, &key.limits.over(&shared), radius, key.can_sleep);
        let delay = rules.get(Limit::Delay);
        let first = self.list.len() == 1;
        self.shortest_delay = if first { delay } else { self.shortest_delay.min(delay) };
        self.threshold_table[2 * class] = rules.thresholds(false, self.dt);
        self.threshold_table[2 * class + 1] = rules.thresholds(true, self.dt);
        self.list[class].rules = rules;
        self.version += 1;
    }
}
