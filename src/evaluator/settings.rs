//! Changing the world's settings, its shared profiles and its origin.

use super::Evaluator;
use super::observer::Op;
use crate::numbers::finite;
use crate::{Profile, ProfileHandle, Result, Settings, Wake};

impl Evaluator {
    /// The world's settings.
    pub fn settings(&self) -> Settings {
        self.world().settings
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
        let wake = wake.into();
        self.sleep.set_settings(settings, wake);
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
        self.set_settings(&self.world().settings.with_gravity(gravity), wake)
    }

    /// Adds a profile for bodies to [share](crate::Body::profile).
    ///
    /// # Errors
    /// If a limit is invalid, or there are [`MAX_PROFILES`](crate::MAX_PROFILES) already.
    pub fn add_profile(&mut self, profile: &Profile) -> Result<ProfileHandle> {
        self.idle("add_profile")?;
        profile.check()?;
        let handle = self.sleep.add_profile(profile)?;
        self.log(|| Op::AddProfile(handle, profile));
        Ok(handle)
    }

    /// A shared profile's limits.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn profile(&self, profile: ProfileHandle) -> Result<Profile> {
        Ok(self.world().classes.profiles[self.profile_slot(profile)? as usize])
    }

    /// Replaces a shared profile's limits, and wakes the bodies that use it.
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
        self.sleep.edit_profile(self.profile_slot(profile)?, new, wake);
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
        self.sleep.remove_profile(index, wake);
        self.log(|| Op::RemoveProfile(profile, wake));
        Ok(())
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
        self.sleep.shift_origin(origin)?;
        self.log(|| Op::ShiftOrigin(origin));
        Ok(())
    }
}
