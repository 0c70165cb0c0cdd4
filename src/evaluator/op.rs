//! Every call that changes an evaluator, as a value that a recorder can watch.

use super::Evaluator;
use crate::{
    Body, BodyHandle, Link, LinkHandle, Load, Motion, Profile, ProfileHandle, Settings, Wake,
};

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
pub(crate) trait Observer: std::any::Any {
    fn see(&mut self, evaluator: &Evaluator, op: &Op<'_>);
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
