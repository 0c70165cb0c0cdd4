//! Decides which loads the evaluator needs, and reports them.
//!
//! Only the links of frozen bodies have loads. One to another frozen body or to the ground is read
//! once, point by point, and can then take up more. One to a body that Rapier simulates is read at
//! each step, as a plain force and torque. All other loads stay unknown, so an island that sleeps
//! whole costs none of this.

use rapier3d::prelude::{ImpulseJointHandle, PhysicsWorld, RigidBodyHandle, Vector};
use rustc_hash::FxHashSet;

use super::Adapter;
use super::contact_loads::{contact_loads, keep_in_cone, no_load};
use super::contacts::PairKey;
use super::holding::Hold;
use super::joint_loads::{joint_load, lasting_load};
use super::solve::Solve;
use super::strays::Stray;
use crate::{Error, FreeAxes, Limit, Link, LinkHandle, Load, Wake};

/// A frozen body wakes when a contact that held up this share of its weight or more is down to this
/// share of what it held. Friction could otherwise take that load up on the strength of sideways
/// pressure that only the support had caused, and leave a box hanging between two walls.
const LOST_SUPPORT: f32 = 0.25;

#[derive(Clone, Copy)]
enum Site {
    Contact(PairKey),
    Joint(ImpulseJointHandle),
}

/// A contact or an impulse joint, as seen from one of its bodies.
#[derive(Clone, Copy)]
pub(super) struct Bearing {
    site: Site,
    pub link: LinkHandle,
    body: RigidBodyHandle,
    /// The other body, if that is dynamic.
    pub other: Option<RigidBodyHandle>,
    /// Turns the link's load into that on `body`.
    sign: f32,
}

/// The sum of some loads, as one that can take up no more.
fn resultant(loads: &[Load]) -> Load {
    let point = Vector::from(loads.first().and_then(Load::point).unwrap_or_default());
    let (mut force, mut torque) = (Vector::ZERO, Vector::ZERO);
    for load in loads {
        let own = force_of(load);
        let arm = load.point().map_or(Vector::ZERO, |at| Vector::from(at) - point);
        force += own;
        torque += Vector::from(load.torque()) + arm.cross(own);
    }
    let load = Load::new().with_force(force).with_torque(torque).with_normal(Vector::ZERO);
    let load = load.with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
    if loads.first().and_then(Load::point).is_some() { load.with_point(point) } else { load }
}

fn force_of(load: &Load) -> Vector {
    load.force().unwrap_or_default().into()
}

/// The share of a body's weight and applied force that `force` holds up.
fn lift(world: &PhysicsWorld, body: RigidBodyHandle, force: Vector) -> f32 {
    let Some(rigid) = world.bodies.get(body) else { return 0.0 };
    let weight = world.gravity * rigid.mass() * rigid.gravity_scale() + rigid.user_force();
    if weight.length_squared() > 0.0 { -force.dot(weight) / weight.length_squared() } else { 0.0 }
}

impl Adapter {
    pub(super) fn bearings(&self, world: &PhysicsWorld, body: RigidBodyHandle) -> Vec<Bearing> {
        let bearing = |site, link, ends: [Option<RigidBodyHandle>; 2]| {
            let first = ends[0] == Some(body);
            let other = ends[usize::from(first)].filter(|&other| self.bodies.is_dynamic(other));
            Bearing { site, link, body, other, sign: if first { 1.0 } else { -1.0 } }
        };
        let keys = self.bodies.handle(body).map(|handle| self.pairs_of(handle));
        let contacts = keys.into_iter().flatten().filter_map(|key| {
            let pair = self.pairs.by_key.get(&key).filter(|pair| !pair.sensor)?;
            let ends = key.colliders().map(|side| self.parent_of(side));
            Some(bearing(Site::Contact(key), pair.link, ends))
        });
        let joints = world.impulse_joints_with(body).filter_map(|(a, b, joint, _)| {
            let link = self.joints.impulse.get(joint.0)?.link?;
            Some(bearing(Site::Joint(joint), link, [Some(a), Some(b)]))
        });
        contacts.chain(joints).collect()
    }

    /// The loads in the last solve, one for each point; none where Rapier does not know them.
    fn read(&self, world: &PhysicsWorld, solve: &mut Solve, bearing: Bearing) -> Vec<Load> {
        match bearing.site {
            Site::Contact(key) if self.pairs.by_key[&key].muted => Vec::new(),
            Site::Contact(key) => {
                let substep = solve.substep(world, [Some(bearing.body), bearing.other]);
                contact_loads(world, key.colliders(), solve.dt, substep)
            }
            Site::Joint(joint) => joint_load(world, solve, joint).into_iter().collect(),
        }
    }

    /// The share of its body's weight that a bearing held up in the last solve.
    pub(super) fn lift_of(&self, world: &PhysicsWorld, solve: &mut Solve, bearing: Bearing) -> f32 {
        let force: Vector = self.read(world, solve, bearing).iter().map(force_of).sum();
        lift(world, bearing.body, force * bearing.sign)
    }

    /// Reports the loads between frozen bodies and those that Rapier has just simulated.
    pub(super) fn report_live_loads(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
        strays: &[Stray],
    ) -> Result<(), Error> {
        if self.held.frozen == 0 {
            return Ok(());
        }
        let is_held = |hold, body: Option<RigidBodyHandle>| {
            body.and_then(|body| self.bodies.hold(body)) == Some(hold)
        };
        let checking = self.evaluator.checking().iter();
        let checking = checking.filter_map(|&body| self.bodies.rapier_handle(body));
        let to_awake = checking
            .filter(|&body| self.bodies.is_frozen(body))
            .flat_map(|body| self.bearings(world, body))
            .filter(|bearing| is_held(Hold::Free, bearing.other));
        let to_waiting = (strays.iter())
            .filter(|stray| is_held(Hold::Parked, Some(stray.body)))
            .flat_map(|stray| self.bearings(world, stray.body))
            .filter(|bearing| is_held(Hold::Frozen, bearing.other))
            .filter_map(|b| {
                Some(Bearing { body: b.other?, other: Some(b.body), sign: -b.sign, ..b })
            });
        for bearing in to_awake.chain(to_waiting).collect::<Vec<_>>() {
            self.report_live_load(world, solve, bearing)?;
        }
        Ok(())
    }

    /// Reports one such load, as seen from the frozen body.
    fn report_live_load(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
        bearing: Bearing,
    ) -> Result<(), Error> {
        let loads = self.read(world, solve, bearing);
        let (Some(frozen), false) = (self.bodies.handle(bearing.body), loads.is_empty()) else {
            return Ok(());
        };
        let load = resultant(&loads);
        if let Site::Contact(key) = bearing.site
            && let Some(pair) = self.pairs.by_key.get_mut(&key)
        {
            let lift = lift(world, bearing.body, force_of(&load) * bearing.sign);
            if lift >= pair.held_up.map_or(LOST_SUPPORT, |(_, most)| most) {
                pair.held_up = Some((frozen, lift));
            } else if pair.held_up.take_if(|&mut (_, most)| lift < LOST_SUPPORT * most).is_some() {
                self.evaluator.wake(frozen, Wake::Strong)?;
            }
        }

        if let Some(waiting) =
            bearing.other.filter(|&body| self.bodies.hold(body) == Some(Hold::Parked))
        {
            // The evaluator checks no sleeper for a sleeper's sake, unless their link is edited.
            let link = self.evaluator.link(bearing.link)?;
            let rules = self.evaluator.limits_of(frozen);
            let noticed = rules.get(Limit::WakeLinearAcceleration) as f32 / 16.0
                * world.bodies[bearing.body].mass();
            let torque = Vector::from(link.load().torque()).distance(load.torque().into());
            if link.load().normal() == load.normal()
                && force_of(&link.load()).distance(force_of(&load)) <= noticed
                && torque <= noticed * rules.radius as f32
            {
                return Ok(());
            }
            self.evaluator.edit_link(bearing.link, &link.with_load(load), true)?;
            self.rebalance(world, waiting)?;
        }
        self.set_loads(bearing, &[load])
    }

    /// Has the evaluator take a waiting body to be in balance again, which it does whenever one of its
    /// unknown loads becomes known. Rapier simulates the body, so only its motion should wake it.
    fn rebalance(&mut self, world: &PhysicsWorld, body: RigidBodyHandle) -> Result<(), Error> {
        for bearing in self.bearings(world, body) {
            if !bearing.other.is_some_and(|other| self.bodies.is_frozen(other))
                && self.evaluator.link(bearing.link)?.load() == Load::new()
            {
                self.evaluator.report_load(bearing.link, &no_load())?;
                return self.evaluator.report_load(bearing.link, &Load::new());
            }
        }
        Ok(())
    }

    /// Reports the loads of one of the bodies that are about to freeze, for which `freezes` is true.
    ///
    /// Rapier's lever arms are a little out of date, so its forces do not quite balance: by 0.08 m/s²
    /// in a pyramid, enough to set all of it checking. Each body therefore gets one link of unknown
    /// load, which the evaluator credits with the rest. `balanced` holds those that have one.
    pub(super) fn report_loads_of(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
        body: RigidBodyHandle,
        freezes: impl Fn(RigidBodyHandle) -> bool,
        balanced: &mut FxHashSet<RigidBodyHandle>,
    ) -> Result<(), Error> {
        for bearing in self.bearings(world, body) {
            let both_freeze = bearing.other.is_some_and(&freezes);
            if both_freeze && bearing.sign < 0.0 {
                continue;
            }
            let mut loads = self.read(world, solve, bearing);
            if loads.is_empty() {
                continue;
            }
            if both_freeze || bearing.other.is_none_or(|other| self.bodies.is_frozen(other)) {
                if let Site::Joint(joint) = bearing.site
                    && let Some(joint) = world.impulse_joints.get(joint)
                {
                    loads[0] = lasting_load(&joint.data, loads[0]);
                } else {
                    loads.iter_mut().for_each(keep_in_cone);
                    if balanced.insert(body)
                        | bearing.other.is_some_and(|other| both_freeze && balanced.insert(other))
                    {
                        loads.push(Load::new());
                    }
                }
                self.set_loads(bearing, &loads)?;
            } else {
                self.set_loads(bearing, &[resultant(&loads)])?;
            }
            self.forget_support(bearing);
        }
        self.pairs.any_loaded = true;
        Ok(())
    }

    /// Makes a parked body's loads unknown, so that the evaluator takes it to be in balance. Should
    /// anything bear on it, Rapier will simulate it.
    pub(super) fn forget_loads_of(
        &mut self,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        if !self.pairs.any_loaded {
            return Ok(());
        }
        for bearing in self.bearings(world, body) {
            if !bearing.other.is_some_and(|other| self.bodies.is_frozen(other))
                && self.evaluator.link(bearing.link)?.load() != Load::new()
            {
                self.set_loads(bearing, &[Load::new()])?;
                self.forget_support(bearing);
            }
        }
        Ok(())
    }

    fn forget_support(&mut self, bearing: Bearing) {
        if let Site::Contact(key) = bearing.site
            && let Some(pair) = self.pairs.by_key.get_mut(&key)
        {
            pair.held_up = None;
        }
    }

    /// Gives a contact one link for each point, since a link takes up no torque about its own.
    fn set_loads(&mut self, bearing: Bearing, loads: &[Load]) -> Result<(), Error> {
        let [first, further @ ..] = loads else { return Ok(()) };
        self.evaluator.report_load(bearing.link, first)?;
        let Site::Contact(key) = bearing.site else { return Ok(()) };
        let Some(pair) = self.pairs.by_key.get_mut(&key) else { return Ok(()) };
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
