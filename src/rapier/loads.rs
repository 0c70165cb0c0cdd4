//! Decides which loads the evaluator needs, and reports them.
//!
//! A link between two frozen bodies, or to the ground, is read once, point by point, and can then
//! take up more. A link to a simulated body is read as a plain force and torque: at each step if its
//! other end is checking, and once if that is about to freeze. No other load is read.

use rapier3d::prelude::{ImpulseJointHandle, PhysicsWorld, RigidBodyHandle, Vector};

use super::Adapter;
use super::contact_loads::{contact_loads, keep_in_cone};
use super::contacts::PairKey;
use super::holding::Hold;
use super::joint_loads::{joint_load, lasting_load};
use super::joints::Joint;
use super::solve::Solve;
use crate::{BodyHandle, BodyKind, Error, FreeAxes, Link, Load, State};

/// For how many seconds freezing a body jolts what is jointed to it.
const JOLT: f32 = 0.25;

/// The sum of some loads, as one that can take up no more.
pub(super) fn resultant(loads: &[Load]) -> Load {
    let point = Vector::from(loads.first().and_then(Load::point).unwrap_or_default());
    let (mut force, mut torque) = (Vector::ZERO, Vector::ZERO);
    for load in loads {
        let own = Vector::from(load.force().unwrap_or_default());
        let arm = load.point().map_or(Vector::ZERO, |at| Vector::from(at) - point);
        force += own;
        torque += Vector::from(load.torque()) + arm.cross(own);
    }
    let load = Load::new().with_force(force).with_torque(torque).with_normal(Vector::ZERO);
    let load = load.with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
    if loads.first().and_then(Load::point).is_some() { load.with_point(point) } else { load }
}

/// A joint's impulses are those of the last substep. A velocity that the user `set` is gone after the
/// first, so what it lost is added to each joint that could have taken it.
pub(super) fn with_lost_momentum(
    world: &PhysicsWorld,
    ends: [RigidBodyHandle; 2],
    set: [Option<Vector>; 2],
    load: Load,
    dt: f32,
) -> Load {
    let [first, second] = [0, 1].map(|end| {
        let body = &world.bodies[ends[end]];
        set[end].map_or(Vector::ZERO, |set| (body.linvel() - set) * body.mass() / dt)
    });
    load.force().map_or(load, |force| load.with_force(Vector::from(force) + first - second))
}

/// A joint to a frozen body is stiffer, and so pulls harder than the body would have had to bear.
/// What its load gains over the `known` one just after the freeze is its `excess`, and is left out from
/// then on. `since` is the time since one of its ends froze.
pub(super) fn without_jolt(
    load: Load,
    known: Load,
    since: Option<f32>,
    excess: &mut [Vector; 2],
) -> Load {
    let wrench = |load: Load| [load.force().unwrap_or_default(), load.torque()].map(Vector::from);
    let ([force, torque], known) = (wrench(load), wrench(known));
    match since.filter(|_| load.force().is_some()) {
        None => {
            *excess = [Vector::ZERO; 2];
            return load;
        }
        Some(..JOLT) => *excess = [force - known[0], torque - known[1]],
        Some(_) => {}
    }
    load.with_force(force - excess[0]).with_torque(torque - excess[1])
}

/// Which of a body's links to read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    ToAwake,
    ToFrozen,
    /// It is about to be frozen.
    All,
}

impl Adapter {
    /// Reports what the end of this step reads.
    pub(super) fn report_live_loads(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
    ) -> Result<(), Error> {
        // The links between the two sets are found from the smaller.
        let (active, checking) = (self.evaluator.active(), self.evaluator.checking());
        let (near, wanted) = if active.len() < checking.len() {
            (active, Wanted::ToFrozen)
        } else {
            (checking, Wanted::ToAwake)
        };
        let mut freezing: Vec<_> = self.evaluator.about_to_freeze().collect();
        freezing.sort_unstable();
        let freezing = freezing.into_iter().map(|body| (body, Wanted::ToAwake));
        for (body, wanted) in
            near.iter().map(|&body| (body, wanted)).chain(freezing).collect::<Vec<_>>()
        {
            if let Some(body) = self.bodies.rapier_handle(body) {
                self.report_loads_of(world, solve, body, wanted)?;
            }
        }
        Ok(())
    }

    pub(super) fn report_loads_of(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
        body: RigidBodyHandle,
        wanted: Wanted,
    ) -> Result<(), Error> {
        // A pair is read once before the end of the step and once after, whichever end asks first.
        let reading = 2 * self.step + u64::from(wanted == Wanted::All);
        for &own in world.bodies.get(body).into_iter().flat_map(|rigid| rigid.colliders()) {
            for contact in
                world.contact_pairs_with(own).filter(|pair| pair.has_any_active_contact())
            {
                let key = PairKey::new(contact.collider1, contact.collider2);
                let other = self.parent_of(if contact.collider1 == own {
                    contact.collider2
                } else {
                    contact.collider1
                });
                let Some(is_live) = self.is_live(other, wanted) else { continue };
                let Some(pair) = self.pairs.by_key.get_mut(&key) else {
                    continue;
                };
                if std::mem::replace(&mut pair.reading, reading) == reading {
                    continue;
                }
                let (times, loads) =
                    ([solve.dt, solve.substep(world, [Some(body), other])], &mut solve.loads);
                contact_loads(world, contact, key.colliders()[0], times, loads);
                if is_live {
                    let normal = loads[0].normal().unwrap_or_default();
                    loads[0] = resultant(loads).with_normal(normal);
                    loads.truncate(1);
                } else {
                    loads.iter_mut().for_each(keep_in_cone);
                    let ends = pair.ends;
                    if self.needs_slack(ends) {
                        loads.push(Load::new());
                    }
                }
                self.set_loads(key, loads)?;
            }
        }
        for (a, b, handle, joint) in world.impulse_joints_with(body) {
            let Some(is_live) = self.is_live(Some(if a == body { b } else { a }), wanted) else {
                continue;
            };
            if let Some(load) = joint_load(world, solve, handle) {
                let load = match is_live {
                    true => {
                        let set = [a, b].map(|end| self.edits.velocities.get(&end).copied());
                        with_lost_momentum(world, [a, b], set, load, solve.dt)
                    }
                    false => lasting_load(&joint.data, load),
                };
                self.report_joint_load(handle, [a, b], load, solve.dt)?;
            }
            let ends = self.joints.impulse.get(handle.0).and_then(|joint| joint.ends);
            if let Some([a, b]) = ends.filter(|&ends| !is_live && self.needs_slack(ends))
                && let Some(Joint { slack: slack @ None, .. }) =
                    self.joints.impulse.get_mut(handle.0)
            {
                let unknown =
                    Load::new().with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
                *slack =
                    Some(self.evaluator.add_link(&Link::joint(a, b).with_load(unknown), false)?);
            }
        }
        Ok(())
    }

    /// For a body that freezes after a solve whose forces cannot be read.
    pub(super) fn forget_loads_of(
        &mut self,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        for key in self.bodies.handle(body).map(|handle| self.pairs_of(handle)).unwrap_or_default()
        {
            self.set_loads(key, &[Load::new()])?;
        }
        let joints = world
            .impulse_joints_with(body)
            .filter_map(|(.., joint, _)| self.joints.impulse.get(joint.0)?.link);
        joints
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|link| self.evaluator.report_load(link, &Load::new()))
    }

    fn report_joint_load(
        &mut self,
        joint: ImpulseJointHandle,
        ends: [RigidBodyHandle; 2],
        load: Load,
        dt: f32,
    ) -> Result<(), Error> {
        let frozen = ends
            .iter()
            .filter_map(|&end| self.bodies.get(end))
            .find(|end| end.hold == Hold::Frozen);
        let since = frozen.map(|end| (self.step - end.frozen_at) as f32 * dt);
        let Some(Joint { link: Some(link), excess, .. }) = self.joints.impulse.get_mut(joint.0)
        else {
            return Ok(());
        };
        let known = self.evaluator.link(*link)?.load();
        self.evaluator.report_load(*link, &without_jolt(load, known, since, excess))
    }

    /// Whether a link to `other` has a simulated end; `None` if it is not wanted.
    fn is_live(&self, other: Option<RigidBodyHandle>, wanted: Wanted) -> Option<bool> {
        let other = other
            .and_then(|body| self.bodies.get(body))
            .filter(|other| other.kind == BodyKind::Dynamic);
        let hold = other.map(|other| other.hold);
        match wanted {
            Wanted::ToAwake => (hold == Some(Hold::Free)).then_some(true),
            Wanted::ToFrozen => (hold == Some(Hold::Frozen)).then_some(true),
            Wanted::All => Some(
                other.is_some_and(|other| self.evaluator.state(other.handle) == Ok(State::Awake)),
            ),
        }
    }

    /// Rapier's lever arms are a little out of date, so its forces do not quite balance: by 0.08 m/s²
    /// in a pyramid, enough to set all of it checking. Each body therefore freezes with one link of
    /// unknown load, which the evaluator credits with the rest.
    fn needs_slack(&mut self, ends: [BodyHandle; 2]) -> bool {
        let mut needs = false;
        for body in ends.map(|end| self.bodies.rapier_handle(end)).into_iter().flatten() {
            if let Some(tracked) = self
                .bodies
                .get_mut(body)
                .filter(|tracked| tracked.kind == BodyKind::Dynamic && tracked.hold != Hold::Frozen)
            {
                needs |= std::mem::replace(&mut tracked.frozen_at, self.step) != self.step;
            }
        }
        needs
    }

    /// Gives a contact one link for each point, since a link takes up no torque about its own.
    fn set_loads(&mut self, key: PairKey, loads: &[Load]) -> Result<(), Error> {
        let ([first, further @ ..], Some(pair)) = (loads, self.pairs.by_key.get_mut(&key)) else {
            return Ok(());
        };
        self.evaluator.report_load(pair.link, first)?;
        for link in pair.points.drain(further.len().min(pair.points.len())..) {
            self.evaluator.remove_link(link, false)?;
        }
        for (index, load) in further.iter().enumerate() {
            match pair.points.get(index) {
                Some(&link) => self.evaluator.report_load(link, load)?,
                None => {
                    let link = Link::contact(pair.ends[0], pair.ends[1]).with_load(*load);
                    pair.points.push(self.evaluator.add_link(&link, false)?);
                }
            }
        }
        Ok(())
    }
}
