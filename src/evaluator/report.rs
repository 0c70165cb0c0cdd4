//! What the host's solver produced.

use super::Evaluator;
use super::op::Op;
use crate::world::bodies::Status;
use crate::{BodyHandle, Error, LinkHandle, Load, Motion, Reason, Result, Wake};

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
        if self.world.status(slot) == Status::Awake {
            self.world.rows.set_motion(self.world.row(slot), motion);
        } else {
            self.report_inactive(slot, motion);
        }
        self.log(|| Op::Report(body, motion));
        Ok(())
    }

    fn report_inactive(&mut self, slot: u32, motion: &Motion) {
        let valid = motion.check().is_ok();
        if !valid {
            self.note_invalid(slot);
        }
        if !self.world.status(slot).is_ground() {
            self.world.rows.set_motion(self.world.row(slot), motion);
        } else if valid {
            self.change_motion(slot, motion, Wake::Strong, false);
        } else {
            self.ask_supported(slot, Wake::Strong, false);
        }
    }

    fn note_invalid(&mut self, slot: u32) {
        self.due.invalid.push(self.world.bodies.handle(slot));
        self.request(slot, Wake::Strong, false, Reason::InvalidValue, None);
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
        if self.resident.is_some() {
            return Err(Error::Unsupported {
                what: "under a resident feed the kernels read the host's buffers, not reports",
                remedy: "write the motion into those buffers",
            });
        }
        let expected = self.world.rows.awake;
        match lengths.iter().find(|(_, got)| *got != expected) {
            Some(&(what, got)) => Err(Error::WrongLength { what, expected, got }),
            None => Ok(()),
        }
    }

    #[inline]
    fn report_each(&mut self, motion_of: impl Fn(usize) -> Motion) {
        self.world.rows.set_awake_motions(&motion_of);
        if self.observer.is_some() {
            for row in 0..self.world.rows.awake {
                let (body, motion) = (self.world.rows.handles[row], motion_of(row));
                self.log(|| Op::Report(body, &motion));
            }
        }
    }

    /// Gives a link's load after the solver. This wakes nothing, unless a value is not finite:
    /// then the link keeps its last load, and its dynamic bodies are kept awake and listed by
    /// [`invalid_bodies`](Self::invalid_bodies).
    ///
    /// `frontier` reads only the links of sleepers. So it is enough to report the links between
    /// awake and [`checking`](Self::checking) bodies before [`end_step`](Self::end_step), and the
    /// links of each body whose event says that it [slept](crate::Event::slept) just after it.
    ///
    /// # Errors
    /// If the handle is stale, or the friction or a free axis is invalid.
    pub fn report_load(&mut self, link: LinkHandle, load: &Load) -> Result<()> {
        self.idle("report_load")?;
        let slot = self.link_slot(link)?;
        load.check_shape()?;
        if load.check().is_ok() {
            self.store_load(slot, load);
        } else if self.world.links.role(slot) != crate::world::links::role::IDLE {
            for end in self.world.links.records[slot as usize].bodies {
                if self.world.status(end).is_member() {
                    self.note_invalid(end);
                }
            }
        }
        self.log(|| Op::ReportLoad(link, load));
        Ok(())
    }
}
