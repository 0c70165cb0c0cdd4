//! Warns of a trace whose ground pushes another way than its gravity pulls, as when z is up and it names no
//! gravity. Under `frontier` such a world never balances.

use glam::Vec3;
use islesleep::{BodyKind, Evaluator, Reason};

use crate::output::note;

#[derive(Default)]
pub struct GravityCheck {
    /// Steps in which a load woke something.
    upsets: u64,
    has_warned: bool,
}

impl GravityCheck {
    pub fn after_step(&mut self, sleep: &Evaluator) -> islesleep::Result<()> {
        let is_upset = sleep
            .events()
            .iter()
            .any(|event| matches!(event.reason(), Reason::Unbalanced | Reason::Stranded));
        self.upsets += u64::from(is_upset);
        // It reads every link, so it looks ever more rarely.
        if self.has_warned || !is_upset || !self.upsets.is_power_of_two() {
            return Ok(());
        }
        let gravity = sleep.settings().gravity();
        if let Some(push) = push_of_the_ground(sleep)?
            .filter(|push| push.dot(-Vec3::from(gravity).normalize_or_zero()) < 0.5)
        {
            let down = (-push * 100.0).round() / 100.0 + 0.0;
            note(format_args!(
                "warning: bodies wake unbalanced, as gravity is {gravity:?} but the contacts say that down is {:?}; set `gravity` on the trace's `world` line",
                down.to_array()
            ));
            self.has_warned = true;
        }
        Ok(())
    }
}

/// The direction in which the links to static and kinematic bodies push, if they agree on one.
fn push_of_the_ground(sleep: &Evaluator) -> islesleep::Result<Option<Vec3>> {
    let (mut sum, mut total) = (Vec3::ZERO, 0.0);
    for link in sleep.links() {
        let link = sleep.link(link)?;
        let is_dynamic =
            |body| sleep.body(body).map(|it| f32::from(it.kind() == BodyKind::Dynamic));
        let load = link.load().force().or(link.load().normal()).unwrap_or_default();
        let push = (is_dynamic(link.a())? - is_dynamic(link.b())?) * Vec3::from(load);
        (sum, total) = (sum + push, total + push.length());
    }
    Ok(sum.try_normalize().filter(|_| sum.length() > total / 2.0))
}
