//! Every call that changes an evaluator, as a value that a recorder can watch.

use std::any::Any;

use super::Evaluator;
use crate::{
    Body, BodyHandle, Link, LinkHandle, Load, Motion, Profile, ProfileHandle, Settings, Wake,
};
#[cfg(feature = "trace")]
use crate::{Error, Result};

/// An accepted call, with its arguments as the host gave them.
#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "only the recorder of the `trace` feature reads these")]
pub(crate) enum Op<'a> {
    AddBody(BodyHandle, &'a Body),
    RemoveBody(BodyHandle, Wake),
    Admit(BodyHandle),
    EditBody(BodyHandle, &'a Body, Wake),
    SetPose(BodyHandle, [f32; 3], [f32; 4], Wake),
    SetVelocity(BodyHandle, [f32; 3], [f32; 3], Wake),
    SetForce(BodyHandle, [f32; 3], [f32; 3], Wake),
    Impulse(BodyHandle, [f32; 3], Wake),
    ShapeChanged(BodyHandle, Wake),
    Wake(BodyHandle, Wake),
    Sleep(BodyHandle),
    WakeAll,
    WakeRegion([f32; 3], f32),
    AddLink(LinkHandle, &'a Link, Wake),
    RemoveLink(LinkHandle, Wake),
    EditLink(LinkHandle, &'a Link, Wake),
    LinkChanged(LinkHandle, Wake),
    AddProfile(ProfileHandle, &'a Profile),
    EditProfile(ProfileHandle, &'a Profile, Wake),
    RemoveProfile(ProfileHandle, Wake),
    SetSettings(&'a Settings, Wake),
    ShiftOrigin([f32; 3]),
    BeginStep,
    Report(BodyHandle, &'a Motion),
    ReportLoad(LinkHandle, &'a Load),
    EndStep(f32),
}

/// Hears of each call once it has taken effect.
pub(crate) trait Observer: Any {
    fn see(&mut self, evaluator: &Evaluator, op: &Op<'_>);
}

#[cfg(feature = "trace")]
impl Evaluator {
    /// Shows the observer that `start` makes the world as it stands, and then every call.
    pub(crate) fn observe<T: Observer + Send + Sync>(
        &mut self,
        start: impl FnOnce() -> T,
    ) -> Result<()> {
        let out_of_order = |remedy| Err(Error::OutOfOrder { call: "record", remedy });
        if self.is_in_step() {
            return out_of_order("end the current step first");
        } else if self.observer.is_some() {
            return out_of_order("call finish_recording on the current recording first");
        } else if self.world().resident.is_some() {
            return Err(Error::Unsupported {
                what: "a trace needs the motion that a resident feed keeps on the GPU",
                remedy: "record a host-fed evaluator",
            });
        }
        let mut observer = start();
        self.introduce(&mut observer)?;
        self.observer = Some(Box::new(observer));
        Ok(())
    }

    /// Takes the observer back if it is a `T`. Otherwise it stays, and this says whether there is
    /// one.
    pub(crate) fn take_observer<T: Observer>(&mut self) -> Result<Box<T>, bool> {
        let fits = self.observer.as_deref().is_some_and(|it| (it as &dyn Any).is::<T>());
        let taken =
            self.observer.take_if(|_| fits).and_then(|it| (it as Box<dyn Any>).downcast().ok());
        taken.ok_or(self.observer.is_some())
    }

    /// Shows an observer the calls that would build the world as it stands.
    fn introduce(&self, observer: &mut impl Observer) -> Result<()> {
        let classes = &self.world().classes;
        for handle in classes.profile_slots.used().map(|index| classes.profile_handle(index)) {
            observer.see(self, &Op::AddProfile(handle, &self.profile(handle)?));
        }
        for handle in self.bodies() {
            let status = self.world().status(handle.index);
            let held = self.sleep.is_held(handle.index);
            let body = self.body(handle)?.with_asleep(status.is_sleeper()).with_held(held);
            observer.see(self, &Op::AddBody(handle, &body));
            if body.motion.check().is_err() {
                observer.see(self, &Op::Report(handle, &body.motion));
            }
        }
        for handle in self.links() {
            let is_new = self.totals().steps == 0;
            let wake =
                if is_new { self.world().links.records[handle.index()].wake } else { Wake::No };
            observer.see(self, &Op::AddLink(handle, &self.link(handle)?, wake));
        }
        Ok(())
    }
}

impl Evaluator {
    #[inline]
    pub(super) fn log<'a>(&mut self, op: impl FnOnce() -> Op<'a>) {
        if let Some(mut observer) = self.observer.take() {
            observer.see(self, &op());
            self.observer = Some(observer);
        }
    }
}
