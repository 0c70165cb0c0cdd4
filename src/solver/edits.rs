//! Changes from the CPU. Each takes effect in the next step that is submitted, and wakes what it must.

use std::mem::offset_of;

use bytemuck::{Pod, bytes_of};

use super::buffers::{Config, Counters};
use super::joint::JointRecord;
use super::scene::Script;
use super::stages::{PLACE, TAKE_AWAY};
use super::{Body, EVERY_WORLD, Solver};
use crate::Result;
use crate::numbers::{finite, require};

impl Solver {
    /// Puts a body at an index, in place of any that is there. It is also how that index starts from now on.
    ///
    /// # Errors
    /// If the index, the body or its world is not valid, or it is larger than any of the scene.
    pub fn place(&self, index: u32, body: Body) -> Result<()> {
        let (index, body) = (self.body_index(index)?, body.checked()?);
        let is_known = body.world < self.worlds || body.world == EVERY_WORLD;
        require(is_known, "a body's world", body.world, "one of the scene's")?;
        let fits = body.radius <= *self.radii.end();
        require(fits, "a body's radius", body.radius, "at most that of the scene's largest")?;
        self.write::<Script>("scripts", index, offset_of!(Script, start), body)?;
        self.tell_script(index, offset_of!(Script, request), PLACE)
    }

    /// Takes a body away.
    ///
    /// # Errors
    /// If the scene has no such index.
    pub fn remove(&self, index: u32) -> Result<()> {
        self.tell_script(self.body_index(index)?, offset_of!(Script, request), TAKE_AWAY)
    }

    /// Sets the lasting force on a body that is already there.
    ///
    /// # Errors
    /// If the scene has no such index, or the force is not finite.
    pub fn set_force(&self, index: u32, force: impl Into<[f32; 3]>) -> Result<()> {
        self.edit(index, "a body's force", offset_of!(Body, force), force.into())
    }

    /// Sets the velocity of a dynamic or kinematic body that is already there.
    ///
    /// # Errors
    /// If the scene has no such index, or the velocity is not finite.
    pub fn set_velocity(&self, index: u32, velocity: impl Into<[f32; 3]>) -> Result<()> {
        self.edit(index, "a body's velocity", offset_of!(Body, velocity), velocity.into())
    }

    /// Breaks a joint whose bodies are already there.
    ///
    /// # Errors
    /// If the scene has no such joint.
    pub fn cut(&self, joint: u32) -> Result<()> {
        require(joint < self.joints, "a joint's index", joint, "one of the scene's")?;
        self.write::<JointRecord>("joints", joint, offset_of!(JointRecord, is_broken), 1_u32)?;
        self.write::<Counters>("counters", 0, offset_of!(Counters, joints_changed), 1_u32)
    }

    /// Drops the rest of the scene's timetable: no body comes or goes by it, and no world begins again.
    ///
    /// # Errors
    /// If the device is lost.
    pub fn stop_script(&self) -> Result<()> {
        self.write::<Config>("config", 0, offset_of!(Config, is_scripted), 0_u32)
    }

    /// Has an evaluator forget what it knows of the bodies, and wake them all. Call it before a step with
    /// sleep that follows steps without, since an evaluator never reads a sleeper's motion.
    ///
    /// # Errors
    /// If the device is lost.
    pub fn restart_sleep(&self) -> Result<()> {
        (0..self.worlds).try_for_each(|world| self.write::<u32>("resets", world, 0, 1_u32))
    }

    fn body_index(&self, index: u32) -> Result<u32> {
        require(index < self.bodies, "a body's index", index, "one of the scene's").map(|()| index)
    }

    fn edit(&self, index: u32, what: &'static str, field: usize, value: [f32; 3]) -> Result<()> {
        finite(what, &value)?;
        self.write::<Body>("bodies", self.body_index(index)?, field, value)?;
        self.tell_script(index, offset_of!(Script, is_edited), 1)
    }

    fn tell_script(&self, index: u32, field: usize, value: u32) -> Result<()> {
        self.write::<Script>("scripts", index, field, value)?;
        self.write::<Script>("scripts", index, offset_of!(Script, due), 0_u32)
    }

    fn write<Record>(&self, buffer: &str, index: u32, field: usize, value: impl Pod) -> Result<()> {
        let offset = u64::from(index) * size_of::<Record>() as u64 + field as u64;
        let write = || {
            self.gpu.queue().write_buffer(&self.buffers[buffer], offset, bytes_of(&value));
            Ok(())
        };
        self.gpu.guarded(write).0
    }
}
