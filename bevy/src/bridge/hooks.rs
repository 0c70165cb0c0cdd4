//! Gives Rapier the game's hooks. The host's own go-between is private.

use super::host::prelude::{
    BevyPhysicsHooks, ContactModificationContextView, PairFilterContextView,
};
use super::host::rapier::prelude::{
    ContactModificationContext, PairFilterContext, PhysicsHooks, SolverFlags,
};

pub struct GameHooks<Hooks>(pub Hooks);

impl<Hooks: BevyPhysicsHooks> PhysicsHooks for GameHooks<Hooks> {
    fn filter_contact_pair(&self, raw: &PairFilterContext) -> Option<SolverFlags> {
        self.0.filter_contact_pair(PairFilterContextView { raw })
    }

    fn filter_intersection_pair(&self, raw: &PairFilterContext) -> bool {
        self.0.filter_intersection_pair(PairFilterContextView { raw })
    }

    fn modify_solver_contacts(&self, raw: &mut ContactModificationContext) {
        self.0.modify_solver_contacts(ContactModificationContextView { raw });
    }
}
