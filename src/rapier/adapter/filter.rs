//! Stands between Rapier and the user's hooks and event handler.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::engine::prelude::{
    ActiveHooks, ColliderHandle, ColliderSet, CollisionEvent, ContactModificationContext,
    ContactPair, EventHandler, PairFilterContext, PhysicsHooks, RigidBodyHandle, RigidBodySet,
    SoftBodySet, SoftBodyTearEvent, SolverFlags,
};
use super::in_step::{is_watched, own_hooks};
use super::mirror::{Bodies, Change, Ledger, Pair, PairKey, What};

/// The hooks that Rapier gets. They take a frozen body's resting contacts out of the solver, and leave
/// their impulses in place for the thaw.
pub struct Hooks<'a> {
    pub bodies: &'a Bodies,
    pub pairs: &'a FxHashMap<PairKey, Pair>,
    pub user: &'a dyn PhysicsHooks,
}

fn is_asked(colliders: &ColliderSet, pair: [ColliderHandle; 2], hook: ActiveHooks) -> bool {
    pair.into_iter().filter_map(|side| colliders.get(side)).any(|it| own_hooks(it).contains(hook))
}

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let pair = [context.collider1, context.collider2];
        let flags = match is_asked(context.colliders, pair, ActiveHooks::FILTER_CONTACT_PAIRS) {
            true => self.user.filter_contact_pair(context)?,
            false => SolverFlags::default(),
        };
        let mut ends = [context.rigid_body1, context.rigid_body2].into_iter().flatten();
        let yields = |end: RigidBodyHandle| {
            !self.bodies.is_frozen(end) && context.bodies.get(end).is_some_and(|it| it.is_dynamic())
        };
        let is_still = ends.clone().any(|end| self.bodies.is_frozen(end)) && !ends.any(yields);
        Some(if is_still { SolverFlags::empty() } else { flags })
    }

    fn filter_intersection_pair(&self, context: &PairFilterContext) -> bool {
        self.user.filter_intersection_pair(context)
    }

    /// A contact without points for the solver does not join its bodies' islands.
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let [a, b] = [context.collider1, context.collider2];
        if is_asked(context.colliders, [a, b], ActiveHooks::MODIFY_SOLVER_CONTACTS) {
            self.user.modify_solver_contacts(context);
        }
        // One that begins as its bodies freeze is heard of first, and cut a step later.
        if self.bodies.are_frozen([context.rigid_body1, context.rigid_body2])
            && self.pairs.contains_key(&PairKey::new(a, b))
            && let Some(manifold) = context.rigid_mut()
        {
            manifold.solver_contacts.clear();
        }
    }
}

/// The highest speed at which the points of a contact approach each other.
fn closing_speed(bodies: &RigidBodySet, pair: &ContactPair) -> f32 {
    let mut fastest = 0.0_f32;
    for manifold in pair.solver_manifolds() {
        let data = &manifold.data;
        for contact in &data.solver_contacts {
            let (point, _) = data.solver_contact_world_points(contact, bodies);
            let [first, second] = [data.rigid_body1, data.rigid_body2].map(|body| {
                let body = body.and_then(|body| bodies.get(body));
                body.map(|body| body.velocity_at_point(point)).unwrap_or_default()
            });
            fastest = fastest.max((first - second).dot(data.normal));
        }
    }
    fastest
}

/// The handler that Rapier gets. It notes each change of a contact, and passes on those that are real
/// and were asked for.
pub struct Events<'a> {
    bodies: &'a Bodies,
    notes: Mutex<(&'a mut Ledger, Vec<Change>)>,
    user: &'a dyn EventHandler,
}

impl<'a> Events<'a> {
    pub fn new(bodies: &'a Bodies, ledger: &'a mut Ledger, user: &'a dyn EventHandler) -> Self {
        Self { bodies, notes: Mutex::new((ledger, Vec::new())), user }
    }

    pub fn into_changes(self) -> Vec<Change> {
        self.notes.into_inner().unwrap_or_else(PoisonError::into_inner).1
    }
}

impl EventHandler for Events<'_> {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let (key, sensor) = (PairKey::new(event.collider1(), event.collider2()), event.sensor());
        let sides = key.colliders().map(|side| colliders.get(side));
        let is_watched = sides.into_iter().flatten().any(is_watched);
        let (ledger, changes) = &mut *self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        let (what, passes) = if event.started() {
            if let Some(ended) = ledger.end_other_kind(key, sensor).filter(|_| is_watched) {
                self.user.handle_collision_event(bodies, colliders, ended, None);
            }
            let closing_speed = pair.map_or(0.0, |pair| closing_speed(bodies, pair));
            (What::Started { sensor, closing_speed }, ledger.start(key, is_watched))
        } else if event.removed() {
            (What::Removed, ledger.stop(key))
        } else if !sensor && self.bodies.are_frozen(sides.map(|side| side?.parent())) {
            ledger.cut(key, sensor);
            (What::Cut, false)
        } else {
            ledger.stop(key);
            (What::Stopped, is_watched)
        };
        changes.push(Change { key, what });
        if passes {
            self.user.handle_collision_event(bodies, colliders, event, pair);
        }
    }

    fn handle_contact_force_event(
        &self,
        dt: f32,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: &ContactPair,
        total_force_magnitude: f32,
    ) {
        self.user.handle_contact_force_event(dt, bodies, colliders, pair, total_force_magnitude);
    }

    fn handle_soft_body_tear_event(&self, soft_bodies: &SoftBodySet, event: &SoftBodyTearEvent) {
        self.user.handle_soft_body_tear_event(soft_bodies, event);
    }
}
