//! Puts one system in the place of another.
//!
//! The newcomer inherits the sets, the order and the run conditions. So it runs exactly when the other
//! would have, however the game has arranged its physics, and the two never both run.

use std::any::TypeId;

use bevy::ecs::schedule::{Schedules, SystemWithAccess};
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;

/// A system to look for, and how to make the one that takes its place.
pub struct Replacement {
    old: TypeId,
    new: Box<dyn Fn() -> ScheduleSystem>,
}

impl Replacement {
    pub fn new<Old, New, System: IntoSystem<(), (), New>>(
        old: impl IntoSystem<(), (), Old>,
        new: impl Fn() -> System + 'static,
    ) -> Self {
        let new = Box::new(move || Box::new(IntoSystem::into_system(new())) as ScheduleSystem);
        Self { old: IntoSystem::into_system(old).system_type(), new }
    }

    /// Whether the old system is in a schedule that has yet to run. Only such a one can be changed.
    pub fn is_possible(&self, schedules: &Schedules) -> bool {
        let mut systems =
            schedules.iter().flat_map(|(_, schedule)| schedule.graph().systems.iter());
        systems.any(|(_, system, _)| system.system_type() == self.old)
    }

    pub fn make(&self, schedules: &mut Schedules) {
        for (_, schedule) in schedules.iter_mut() {
            let systems = &mut schedule.graph_mut().systems;
            let old = systems.iter().filter(|(_, system, _)| system.system_type() == self.old);
            for key in old.map(|(key, ..)| key).collect::<Vec<_>>() {
                systems[key] = SystemWithAccess::new((self.new)());
            }
        }
    }
}
