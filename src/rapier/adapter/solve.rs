//! The timing of a solve, which turns its impulses into forces.

use super::engine::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The length of a solve, and how many substeps it had.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Timing {
    dt: f32,
    substeps: usize,
}

impl Timing {
    /// That of the solve that just ran. `None` if impulses cannot be turned into forces: no time passed,
    /// or CCD split the step into parts whose lengths Rapier does not tell.
    pub fn of(world: &PhysicsWorld) -> Option<Self> {
        let was_split = world.physics_pipeline.counters.ccd.num_substeps > 1;
        Some(Self::whole(world)).filter(|timing| !was_split && timing.dt > 0.0)
    }

    /// That of a step which CCD does not split.
    pub fn whole(world: &PhysicsWorld) -> Self {
        let parameters = &world.integration_parameters;
        Self { dt: parameters.dt, substeps: parameters.num_solver_iterations.max(1) }
    }
}

/// A solve whose impulses are being read.
pub struct Solve {
    pub dt: f32,
    /// Room for the loads of one contact.
    pub loads: Vec<crate::Load>,
    usual_substeps: usize,
    /// The substeps that groups of bodies took beyond the usual; found when first needed.
    extra_substeps: Option<FxHashMap<RigidBodyHandle, usize>>,
}

impl Solve {
    pub fn new(Timing { dt, substeps }: Timing, may_have_extra: bool) -> Self {
        let extra_substeps = (!may_have_extra).then(FxHashMap::default);
        Self { dt, loads: Vec::new(), usual_substeps: substeps, extra_substeps }
    }

    /// The timing of the links between these bodies.
    pub fn timing(&mut self, world: &PhysicsWorld, bodies: [Option<RigidBodyHandle>; 2]) -> Timing {
        let extra = self.extra_substeps.get_or_insert_with(|| extra_substeps(world));
        let extra = bodies.iter().flatten().filter_map(|body| extra.get(body));
        Timing { dt: self.dt, substeps: self.usual_substeps + extra.max().unwrap_or(&0) }
    }

    /// The length of one substep for a link between these bodies.
    pub fn substep(&mut self, world: &PhysicsWorld, bodies: [Option<RigidBodyHandle>; 2]) -> f32 {
        self.dt / self.timing(world, bodies).substeps as f32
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
        let is_solved = |rigid: &&RigidBody| rigid.is_dynamic() && !rigid.is_sleeping();
        let Some(rigid) = world.bodies.get(body).filter(is_solved) else { continue };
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

/// Whether a body is a moving link of a multibody, or a frame of a soft body. Rapier solves those apart.
pub fn is_special(world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    let is_link = world.multibody_joints.rigid_body_link(body).is_some();
    let rigid = world.bodies.get(body);
    rigid.is_some_and(|rigid| rigid.is_soft_frame() || (is_link && rigid.is_dynamic()))
}
