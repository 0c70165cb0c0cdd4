//! What the host's solver produced.

use super::Evaluator;
use super::observer::Op;
use crate::{BodyHandle, Error, LinkHandle, Load, Motion, Result};

impl Evaluator {
    /// Gives a body's motion after the solver. A body that is not reported keeps its last motion.
    ///
    /// This never wakes a dynamic body. A kinematic body whose pose changes counts as moving. A
    /// value that is not finite, or a rotation that is not a unit quaternion, is no error: the
    /// body is kept awake and listed by [`invalid_bodies`](Self::invalid_bodies).
    ///
    /// Under a resident feed the kernels read the host's buffers, and for a dynamic body this only
    /// sets what [`motion`](Self::motion) and a snapshot give.
    ///
    /// # Errors
    /// If the handle is stale.
    #[inline]
    pub fn report(&mut self, body: BodyHandle, motion: &Motion) -> Result<()> {
        let slot = self.edit("report", body)?;
        self.sleep.report(slot, motion);
        self.log(|| Op::Report(body, motion));
        Ok(())
    }

    /// [Reports](Self::report) every active body at once, in the order of
    /// [`active`](Self::active).
    ///
    /// # Errors
    /// If the slice is not as long as the active set.
    pub fn report_all(&mut self, motions: &[Motion]) -> Result<()> {
        self.check_bulk("report_all", &[("motions", motions.len())])?;
        self.report_each(|row| motions[row]);
        Ok(())
    }

    /// The same from a host's columns.
    ///
    /// # Errors
    /// If a slice is not as long as the active set.
    pub fn report_columns(
        &mut self,
        positions: &[[f32; 3]],
        rotations: &[[f32; 4]],
        velocities: &[[f32; 3]],
        angular_velocities: &[[f32; 3]],
    ) -> Result<()> {
        let lengths = [
            ("positions", positions.len()),
            ("rotations", rotations.len()),
            ("velocities", velocities.len()),
            ("angular_velocities", angular_velocities.len()),
        ];
        self.check_bulk("report_columns", &lengths)?;
        self.report_each(|row| Motion {
            position: positions[row],
            rotation: rotations[row],
            velocity: velocities[row],
            angular_velocity: angular_velocities[row],
        });
        Ok(())
    }

    fn check_bulk(&self, call: &'static str, lengths: &[(&'static str, usize)]) -> Result<()> {
        self.idle(call)?;
        if self.world().resident.is_some() {
            return Err(Error::Unsupported {
                what: "under a resident feed the kernels read the host's buffers, not reports",
                remedy: "write the motion into those buffers",
            });
        }
        let expected = self.world().rows.awake;
        match lengths.iter().find(|(_, got)| *got != expected) {
            Some(&(what, got)) => Err(Error::WrongLength { what, expected, got }),
            None => Ok(()),
        }
    }

    #[inline]
    fn report_each(&mut self, motion_of: impl Fn(usize) -> Motion) {
        self.sleep.report_active(&motion_of);
        if self.observer.is_some() {
            for row in 0..self.world().rows.awake {
                let (body, motion) = (self.world().rows.handles[row], motion_of(row));
                self.log(|| Op::Report(body, &motion));
            }
        }
    }

    /// Gives a link's load after the solver. This wakes nothing, unless a value is not finite:
    /// then the link keeps its last load, and its dynamic bodies are kept awake and listed by
    /// [`invalid_bodies`](Self::invalid_bodies).
    ///
    /// `frontier` needs only some loads. It is enough to report the links of the
    /// [`checking`](Self::checking) bodies and of those [`about_to_freeze`](Self::about_to_freeze)
    /// before [`end_step`](Self::end_step), and the
    /// links of each body whose event says that it [slept](crate::Event::slept) just after it.
    ///
    /// # Errors
    /// If the handle is stale, or the friction, a free axis or a breaking load is invalid.
    pub fn report_load(&mut self, link: LinkHandle, load: &Load) -> Result<()> {
        self.idle("report_load")?;
        let slot = self.link_slot(link)?;
        load.check_shape()?;
        self.sleep.report_load(slot, load);
        self.log(|| Op::ReportLoad(link, load));
        Ok(())
    }
}
