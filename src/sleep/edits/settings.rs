//! Changing the world's settings, its shared profiles and its origin.

use crate::backend::Wanted;
use crate::handle::MAX_PROFILES;
use crate::lists::put;
use crate::numbers::HUGE;
use crate::rest::RestReset;
use crate::rest::thresholds::filter_units;
use crate::sleep::requests::Jolt;
use crate::sleep::{Sleep, strict};
use crate::world::classes::ClassKey;
use crate::{Error, Profile, ProfileHandle, Reason, Result, Settings, Wake};

impl Sleep {
    pub fn set_settings(&mut self, settings: &Settings, wake: Wake) {
        self.frontier.before_edit(&self.world, wake);
        let old = std::mem::replace(&mut self.world.settings, *settings);
        if old != *settings {
            self.frontier.world_changed();
        }
        if old.with_gravity(settings.gravity) != *settings {
            let everyone: Vec<u32> = self.world.bodies.slots.used().collect();
            self.resolve_limits(&everyone);
            self.frontier.limits_changed(&self.world);
            if old.policy != settings.policy {
                self.kernels.set_up(settings);
                everyone.into_iter().for_each(|slot| self.frontier.consider(&self.world, slot));
            }
        }
        self.wake_rules().settings_changed(&old, wake);
    }

    /// Works out the limits of these bodies again. They must be all the users of their classes.
    fn resolve_limits(&mut self, slots: &[u32]) {
        let mut old_units = rustc_hash::FxHashMap::default();
        for &slot in slots {
            let (class, world) = (self.world.class(slot), &mut self.world);
            let units = *old_units.entry(class).or_insert_with(|| {
                let units = filter_units(world.limits(slot));
                world.classes.resolve(class, &world.settings);
                units
            });
            self.follow_limits(slot, units);
        }
    }

    /// Keeps a body in step with limits that have just changed.
    pub(super) fn follow_limits(&mut self, slot: u32, old_units: [f32; 2]) {
        strict::update(&mut self.world, slot, self.support.has(slot));
        if self.world.is_awake(slot) && filter_units(self.world.limits(slot)) != old_units {
            self.resets.add(slot, RestReset::Filter);
        }
        self.frontier.body_changed(slot);
        self.wake_rules().limits_changed(slot);
    }

    pub fn add_profile(&mut self, profile: &Profile) -> Result<ProfileHandle> {
        let classes = &mut self.world.classes;
        let index = classes.profile_slots.allocate("profiles", MAX_PROFILES)?;
        put(&mut classes.profiles, index, *profile);
        Ok(classes.profile_handle(index))
    }

    pub fn edit_profile(&mut self, profile: u32, new: &Profile, wake: Wake) {
        if std::mem::replace(&mut self.world.classes.profiles[profile as usize], *new) != *new {
            let users = self.world.classes.users_of(profile);
            self.resolve_limits(&users);
            for slot in users {
                self.wake_rules().body(slot, wake, Jolt::NONE, Reason::SettingsChanged, None);
            }
        }
    }

    pub fn remove_profile(&mut self, profile: u32, wake: Wake) {
        for slot in self.world.classes.users_of(profile) {
            self.reclassify(slot, ClassKey::of(&self.world.body(slot).with_profile(None)));
            self.wake_rules().body(slot, wake, Jolt::NONE, Reason::SettingsChanged, None);
        }
        self.world.classes.profile_slots.release(profile);
    }

    /// The anchors move too if the kernels can be read at once; otherwise their timers restart.
    pub fn shift_origin(&mut self, origin: [f32; 3]) -> Result<()> {
        let shift = |point: &mut [f32]| {
            for (c, by) in point.iter_mut().zip(origin).filter(|(c, _)| c.abs() < HUGE) {
                *c = (*c - by).clamp(-HUGE.next_down(), HUGE.next_down());
            }
        };
        let wanted = Wanted { awake: self.bodies_with_rest_state(), ..Wanted::default() };
        match self.world.resident.is_none().then(|| self.kernels.export(&self.world, &wanted)) {
            Some(Ok(mut memory)) => {
                memory.rest.iter_mut().for_each(|state| shift(&mut state.anchor[..3]));
                self.kernels.import(&self.world, &wanted, &memory);
            }
            Some(Err(error @ Error::Gpu(_))) => return Err(error),
            _ => {
                wanted.awake.into_iter().for_each(|slot| self.resets.add(slot, RestReset::Restart))
            }
        }
        self.frontier.world_changed();
        self.world.move_points(shift);
        Ok(())
    }
}
