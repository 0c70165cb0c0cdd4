//! Decides which loads the evaluator needs, and reports them.
//!
//! A link between two frozen bodies, or to the ground, is read once, point by point, and can then
//! take up more. A link to a simulated body is read as a plain force and torque: at each step if its
//! other end is checking, and once if that is about to freeze. No other load is read.

use glam::Vec3;

use super::engine::prelude::{ImpulseJointHandle, PhysicsWorld, RigidBodyHandle};
use super::space;

use super::contact_loads::{contact_loads, keep_in_cone};
use super::joint_loads::{joint_load, lasting_load};
use super::mirror::Hold;
use super::mirror::Joint;
use super::mirror::Mirror;
use super::mirror::PairKey;
use super::solve::Solve;
use crate::{BodyHandle, BodyKind, Error, FreeAxes, Link, Load, State};

/// For how many seconds freezing a body jolts what is jointed to it.
const JOLT: f32 = 0.25;

/// The sum of some loads, as one that can take up no more.
pub fn resultant(loads: &[Load]) -> Load {
    let point = Vec3::from(loads.first().and_then(Load::point).unwrap_or_default());
    let (mut force, mut torque) = (Vec3::ZERO, Vec3::ZERO);
    for load in loads {
        let own = Vec3::from(load.force().unwrap_or_default());
        let arm = load.point().map_or(Vec3::ZERO, |at| Vec3::from(at) - point);
        force += own;
        torque += Vec3::from(load.torque()) + arm.cross(own);
    }
    let load = Load::new().with_force(force).with_torque(torque).with_normal(Vec3::ZERO);
    let load = load.with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
    if loads.first().and_then(Load::point).is_some() { load.with_point(point) } else { load }
}

/// A joint's impulses are those of the last substep. A velocity that the user `set` is gone after the
/// first, so what it lost is added to each joint that could have taken it.
pub fn with_lost_momentum(
    world: &PhysicsWorld,
    ends: [RigidBodyHandle; 2],
    set: [Option<Vec3>; 2],
    load: Load,
    dt: f32,
) -> Load {
    let [first, second] = [0, 1].map(|end| {
        let body = &world.bodies[ends[end]];
        set[end].map_or(Vec3::ZERO, |set| (space::linear(body.linvel()) - set) * body.mass() / dt)
    });
    load.force().map_or(load, |force| load.with_force(Vec3::from(force) + first - second))
}

/// A joint to a frozen body is stiffer, and so pulls harder than the body would have had to bear.
/// What its load gains over the `known` one just after the freeze is its `excess`, and is left out from
/// then on. `since` is the time since one of its ends froze.
pub fn without_jolt(load: Load, known: Load, since: Option<f32>, excess: &mut [Vec3; 2]) -> Load {
    let wrench = |load: Load| [load.force().unwrap_or_default(), load.torque()].map(Vec3::from);
    let ([force, torque], known) = (wrench(load), wrench(known));
    match since.filter(|_| load.force().is_some()) {
        None => {
            *excess = [Vec3::ZERO; 2];
            return load;
        }
        Some(..JOLT) => *excess = [force - known[0], torque - known[1]],
        Some(_) => {}
    }
    load.with_force(force - excess[0]).with_torque(torque - excess[1])
}

/// Which of a body's links to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    ToAwake,
    ToFrozen,
    /// It is about to be frozen.
    All,
}

/// Reports what the end of this step reads.
pub fn report_live_loads(
    mirror: &mut Mirror,
    world: &PhysicsWorld,
    solve: &mut Solve,
) -> Result<(), Error> {
    // The links between the two sets are found from the smaller.
    let (active, checking) = (mirror.evaluator.active(), mirror.evaluator.checking());
    let (near, wanted) = if active.len() < checking.len() {
        (active, Wanted::ToFrozen)
    } else {
        (checking, Wanted::ToAwake)
    };
    let mut freezing: Vec<_> = mirror.evaluator.about_to_freeze().collect();
    freezing.sort_unstable();
    let freezing = freezing.into_iter().map(|body| (body, Wanted::ToAwake));
    for (body, wanted) in
        near.iter().map(|&body| (body, wanted)).chain(freezing).collect::<Vec<_>>()
    {
        if let Some(body) = mirror.bodies.rapier_handle(body) {
            report_loads_of(mirror, world, solve, body, wanted)?;
        }
    }
    Ok(())
}

pub fn report_loads_of(
    mirror: &mut Mirror,
    world: &PhysicsWorld,
    solve: &mut Solve,
    body: RigidBodyHandle,
    wanted: Wanted,
) -> Result<(), Error> {
    // A pair is read once before the end of the step and once after, whichever end asks first.
    let reading = 2 * mirror.step + u64::from(wanted == Wanted::All);
    for &own in world.bodies.get(body).into_iter().flat_map(|rigid| rigid.colliders()) {
        for contact in world.contact_pairs_with(own).filter(|pair| pair.has_any_active_contact()) {
            let key = PairKey::new(contact.collider1, contact.collider2);
            let other = mirror.colliders.parent_of(if contact.collider1 == own {
                contact.collider2
            } else {
                contact.collider1
            });
            let Some(is_live) = has_simulated_end(mirror, other, wanted) else { continue };
            let Some(pair) = mirror.pairs.by_key.get_mut(&key) else {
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
                if needs_slack(mirror, ends) {
                    loads.push(Load::new());
                }
            }
            set_loads(mirror, key, loads)?;
        }
    }
    for (a, b, handle, joint) in world.impulse_joints_with(body) {
        let Some(is_live) = has_simulated_end(mirror, Some(if a == body { b } else { a }), wanted)
        else {
            continue;
        };
        if let Some(load) = joint_load(world, solve, &|it| mirror.bodies.is_frozen(it), handle) {
            let load = match is_live {
                true => {
                    let set = [a, b].map(|end| mirror.edits.velocities.get(&end).copied());
                    with_lost_momentum(world, [a, b], set, load, solve.dt)
                }
                false => lasting_load(&joint.data, load),
            };
            report_joint_load(mirror, handle, [a, b], load, solve.dt)?;
        }
        let ends = mirror.joints.impulse.get(handle.0).and_then(|joint| joint.ends);
        if let Some([a, b]) = ends.filter(|&ends| !is_live && needs_slack(mirror, ends))
            && let Some(Joint { slack: slack @ None, .. }) = mirror.joints.impulse.get_mut(handle.0)
        {
            let unknown =
                Load::new().with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
            *slack = Some(mirror.evaluator.add_link(&Link::joint(a, b).with_load(unknown), false)?);
        }
    }
    Ok(())
}

/// For a body that freezes after a solve whose forces cannot be read.
pub fn forget_loads_of(
    mirror: &mut Mirror,
    world: &PhysicsWorld,
    body: RigidBodyHandle,
) -> Result<(), Error> {
    for key in mirror.bodies.handle(body).map(|handle| mirror.pairs_of(handle)).unwrap_or_default()
    {
        set_loads(mirror, key, &[Load::new()])?;
    }
    let joints = world
        .impulse_joints_with(body)
        .filter_map(|(.., joint, _)| mirror.joints.impulse.get(joint.0)?.link);
    joints
        .collect::<Vec<_>>()
        .into_iter()
        .try_for_each(|link| mirror.evaluator.report_load(link, &Load::new()))
}

fn report_joint_load(
    mirror: &mut Mirror,
    joint: ImpulseJointHandle,
    ends: [RigidBodyHandle; 2],
    load: Load,
    dt: f32,
) -> Result<(), Error> {
    let mut ends = ends.iter().filter_map(|&end| mirror.bodies.get(end));
    // What a joint gains while its other end is disturbed is a true load.
    let is_disturbed =
        ends.clone().any(|end| end.hold == Hold::Free && mirror.evaluator.is_cause(end.handle));
    let since = ends.find(|end| end.hold == Hold::Frozen).map(|end| match is_disturbed {
        true => JOLT,
        false => (mirror.step - end.frozen_at) as f32 * dt,
    });
    let Some(Joint { link: Some(link), excess, .. }) = mirror.joints.impulse.get_mut(joint.0)
    else {
        return Ok(());
    };
    let known = mirror.evaluator.link(*link)?.load();
    mirror.evaluator.report_load(*link, &without_jolt(load, known, since, excess))
}

/// Whether a link to `other` has a simulated end; `None` if it is not wanted.
fn has_simulated_end(
    mirror: &Mirror,
    other: Option<RigidBodyHandle>,
    wanted: Wanted,
) -> Option<bool> {
    let other = other
        .and_then(|body| mirror.bodies.get(body))
        .filter(|other| other.kind == BodyKind::Dynamic);
    let hold = other.map(|other| other.hold);
    match wanted {
        Wanted::ToAwake => (hold == Some(Hold::Free)).then_some(true),
        Wanted::ToFrozen => (hold == Some(Hold::Frozen)).then_some(true),
        Wanted::All => Some(
            other.is_some_and(|other| mirror.evaluator.state(other.handle) == Ok(State::Awake)),
        ),
    }
}

/// Rapier's lever arms are a little out of date, so its forces do not quite balance: by 0.08 m/s²
/// in a pyramid, enough to set all of it checking. Each body therefore freezes with one link of
/// unknown load, which the evaluator credits with the rest.
fn needs_slack(mirror: &mut Mirror, ends: [BodyHandle; 2]) -> bool {
    let mut needs = false;
    for body in ends.map(|end| mirror.bodies.rapier_handle(end)).into_iter().flatten() {
        if let Some(tracked) = mirror
            .bodies
            .get_mut(body)
            .filter(|tracked| tracked.kind == BodyKind::Dynamic && tracked.hold != Hold::Frozen)
        {
            needs |= std::mem::replace(&mut tracked.frozen_at, mirror.step) != mirror.step;
        }
    }
    needs
}

/// Gives a contact one link for each point, since a link takes up no torque about its own.
fn set_loads(mirror: &mut Mirror, key: PairKey, loads: &[Load]) -> Result<(), Error> {
    let ([first, further @ ..], Some(pair)) = (loads, mirror.pairs.by_key.get_mut(&key)) else {
        return Ok(());
    };
    mirror.evaluator.report_load(pair.link, first)?;
    for link in pair.points.drain(further.len().min(pair.points.len())..) {
        mirror.evaluator.remove_link(link, false)?;
    }
    for (index, load) in further.iter().enumerate() {
        match pair.points.get(index) {
            Some(&link) => mirror.evaluator.report_load(link, load)?,
            None => {
                let link = Link::contact(pair.ends[0], pair.ends[1]).with_load(*load);
                pair.points.push(mirror.evaluator.add_link(&link, false)?);
            }
        }
    }
    Ok(())
}
