//! The timing of a solve, which turns its impulses into forces.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashMap;

/// The timing of the solve that just ran.
pub(super) struct Solve {
    pub dt: f32,
    /// Room for the loads of one contact.
    pub loads: Vec<crate::Load>,
    usual_substeps: usize,
    /// The substeps that groups of bodies took beyond the usual; found when first needed.
    extra_substeps: Option<FxHashMap<RigidBodyHandle, usize>>,
}

impl Solve {
    /// `None` if impulses cannot be turned into forces: no time passed, or CCD split the step into
    /// parts whose lengths Rapier does not tell.
    pub fn last(world: &PhysicsWorld, was_split: bool) -> Option<Self> {
        let parameters = &world.integration_parameters;
        (!was_split && parameters.dt > 0.0).then_some(Self {
            dt: parameters.dt,
            loads: Vec::new(),
            usual_substeps: parameters.num_solver_iterations.max(1),
            extra_substeps: None,
        })
    }

    /// The length of one substep for a link between these bodies.
    pub fn substep(&mut self, world: &PhysicsWorld, bodies: [Option<RigidBodyHandle>; 2]) -> f32 {
        let extra = self.extra_substeps.get_or_insert_with(|| extra_substeps(world));
        let extra = bodies.iter().flatten().filter_map(|body| extra.get(body));
        self.dt / (self.usual_substeps + extra.max().unwrap_or(&0)) as f32
    }
}

/// Rapier gives connected dynamic bodies the most substeps that one of them asks for.
fn extra_substeps(world: &PhysicsWorld) -> FxHashMap<RigidBodyHandle, usize> {
    let asking = world.active_bodies();
    let asking = asking.map(|(body, rigid)| (rigid.additional_solver_iterations(), body));
    let mut pending: Vec<_> = asking.filter(|&(extra, _)| extra > 0).collect();
    pending.sort_by_key(|&(extra, _)| extra);
    let mut found = FxHashMap::default();
    while let Some((extra, body)) = pending.pop() {
        let Some(rigid) = world.bodies.get(body).filter(|rigid| rigid.is_dynamic()) else {
            continue;
        };
        if found.contains_key(&body) {
            continue;
        }
        found.insert(body, extra);
        let pairs = rigid.colliders().iter().flat_map(|&own| world.contact_pairs_with(own));
        let touching = pairs
            .filter(|pair| pair.has_any_active_contact())
            .flat_map(|pair| [pair.collider1, pair.collider2])
            .filter_map(|collider| world.colliders.get(collider)?.parent());
        let jointed = world.impulse_joints_with(body).flat_map(|(a, b, ..)| [a, b]);
        let linked = world.multibody_joints.attached_bodies(body);
        pending.extend(touching.chain(jointed).chain(linked).map(|other| (extra, other)));
    }
    found
}
