//! Changing the world's settings, its shared profiles and its origin.

use super::Evaluator;
use super::op::Op;
use crate::backend::Wanted;
use crate::handle::MAX_PROFILES;
use crate::lists::put;
use crate::numbers::{HUGE, finite};
use crate::rest::RestReset;
use crate::world::bodies::flag;
use crate::world::classes::ClassKey;
use crate::{Profile, ProfileHandle, Reason, Result, Settings, Wake};

impl Evaluator {
    /// The world's settings.
    pub fn settings(&self) -> Settings {
        self.world.settings
    }

    /// Replaces the world's settings. Any difference wakes everything, but one of gravity alone
    /// only if [`gravity_wakes`](Settings::gravity_wakes). A change of policy wakes everything
    /// whatever the flag says, and so does switching sleep off.
    ///
    /// # Errors
    /// If a setting is invalid.
    pub fn set_settings(&mut self, settings: &Settings, wake: impl Into<Wake>) -> Result<()> {
        self.idle("set_settings")?;
        settings.check()?;
        let (old, wake) = (std::mem::replace(&mut self.world.settings, *settings), wake.into());
        let only_gravity = old.with_gravity(settings.gravity) == *settings;
        if !only_gravity {
            self.follow_limits();
            // What sleepers hold is in a unit that follows the limits.
            for slot in 0..self.world.bodies.core.len() as u32 {
                self.world.set_flag(slot, flag::REMEMBERED, false);
            }
        }
        if old.policy != settings.policy {
            self.ask_all(Wake::Strong, Reason::SettingsChanged);
            self.due.suspects.extend(self.world.bodies.slots.used());
        } else if !only_gravity || old.gravity != settings.gravity && settings.gravity_wakes {
            self.ask_all(wake, Reason::SettingsChanged);
        }
        self.log(|| Op::SetSettings(settings, wake));
        Ok(())
    }

    /// Changes only gravity: see [`set_settings`](Self::set_settings).
    ///
    /// # Errors
    /// If it is not finite.
    pub fn set_gravity(
        &mut self,
        gravity: impl Into<[f32; 3]>,
        wake: impl Into<Wake>,
    ) -> Result<()> {
        self.set_settings(&self.world.settings.with_gravity(gravity), wake)
    }

    /// Applies changed settings or profiles to every body.
    fn follow_limits(&mut self) {
        let old_gates = self.world.classes.threshold_table.clone();
        self.world.classes.recompile(&self.world.settings);
        for row in 0..self.world.rows.handles.len() {
            let (slot, old_gate) = (
                self.world.rows.slot(row),
                &old_gates[self.world.rows.threshold_ids[row] as usize],
            );
            self.world.choose_thresholds(slot, self.world.class(slot));
            self.follow_gate(slot, old_gate);
        }
    }

    /// Adds a profile for bodies to [share](crate::Body::profile).
    ///
    /// # Errors
    /// If a limit is invalid, or there are [`MAX_PROFILES`] already.
    pub fn add_profile(&mut self, profile: &Profile) -> Result<ProfileHandle> {
        self.idle("add_profile")?;
        profile.check()?;
        let classes = &mut self.world.classes;
        let index = classes.profile_slots.allocate("profiles", MAX_PROFILES)?;
        put(&mut classes.profiles, index, *profile);
        let handle =
            ProfileHandle { index, generation: classes.profile_slots.generations[index as usize] };
        self.log(|| Op::AddProfile(handle, profile));
        Ok(handle)
    }

    /// A shared profile's limits.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn profile(&self, profile: ProfileHandle) -> Result<Profile> {
        Ok(self.world.classes.profiles[self.profile_slot(profile)? as usize])
    }

    /// Replaces a shared profile's limits, and wakes the bodies that use it. It looks at every
    /// body, so it is not for every step.
    ///
    /// # Errors
    /// If the handle is stale or a limit is invalid.
    pub fn edit_profile(
        &mut self,
        profile: ProfileHandle,
        new: &Profile,
        wake: impl Into<Wake>,
    ) -> Result<()> {
        self.idle("edit_profile")?;
        let wake = wake.into();
        new.check()?;
        if self.profile(profile)? != *new {
            self.world.classes.profiles[profile.index()] = *new;
            self.follow_limits();
            for slot in self.users_of(profile) {
                self.request(slot, wake, false, Reason::SettingsChanged, None);
            }
        }
        self.log(|| Op::EditProfile(profile, new, wake));
        Ok(())
    }

    /// Removes a shared profile. The bodies that used it follow the world's limits.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn remove_profile(&mut self, profile: ProfileHandle, wake: impl Into<Wake>) -> Result<()> {
        self.idle("remove_profile")?;
        let (index, wake) = (self.profile_slot(profile)?, wake.into());
        for slot in self.users_of(profile) {
            self.reclassify(slot, ClassKey::of(&self.world.body(slot).with_profile(None)));
            self.request(slot, wake, false, Reason::SettingsChanged, None);
        }
        self.world.classes.profile_slots.release(index);
        self.log(|| Op::RemoveProfile(profile, wake));
        Ok(())
    }

    fn users_of(&self, profile: ProfileHandle) -> Vec<u32> {
        let uses = |slot: &u32| {
            self.world.classes.list[self.world.class(*slot) as usize].key.profile == Some(profile)
        };
        self.world.bodies.slots.used().filter(uses).collect()
    }

    /// Moves the world's origin to `new_origin`: subtracts it from every position and contact
    /// point, as the host must from its own. Nothing wakes.
    ///
    /// Timers go on, unless the back end is a GPU that cannot be waited for (a resident feed, or a
    /// build without `blocking`); then those of the awake bodies restart.
    ///
    /// # Errors
    /// If the origin is not finite, or the GPU fails.
    pub fn shift_origin(&mut self, new_origin: impl Into<[f32; 3]>) -> Result<()> {
        self.idle("shift_origin")?;
        let origin = new_origin.into();
        finite("the new origin", &origin)?;
        let shift = |point: &mut [f32]| {
            for (c, by) in point.iter_mut().zip(origin).filter(|(c, _)| c.abs() < HUGE) {
                *c = (*c - by).clamp(-HUGE.next_down(), HUGE.next_down());
            }
        };

        let wanted = Wanted { awake: self.seeded_slots(), ..Wanted::default() };
        let exported = self.resident.is_none().then(|| self.kernels.export(&self.world, &wanted));
        match exported {
            Some(Ok(mut memory)) => {
                memory.rest.iter_mut().for_each(|state| shift(&mut state.anchor[..3]));
                self.kernels.import(&self.world, &wanted, &memory);
            }
            Some(Err(error @ crate::Error::Gpu(_))) => return Err(error),
            _ => wanted.awake.into_iter().for_each(|slot| self.reseed(slot, RestReset::Restart)),
        }

        for row in 0..self.world.rows.handles.len() {
            let mut motion = self.world.rows.motion(row);
            shift(&mut motion.position);
            self.world.rows.set_motion(row, &motion);
        }
        self.world.links.move_points(shift);
        self.log(|| Op::ShiftOrigin(origin));
        Ok(())
    }
}
