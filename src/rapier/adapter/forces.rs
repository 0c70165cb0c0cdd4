//! Answers the user's questions about the load on a contact or a joint, whoever holds it now.

use super::engine::prelude::{ColliderHandle, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle};
use super::space;
use glam::Vec3;
use rustc_hash::FxHashSet;

use super::contact_loads::contact_loads;
use super::joint_loads::joint_load;
use super::loads::resultant;
use super::mirror::Hold;
use super::mirror::Mirror;
use super::mirror::PairKey;
use crate::{Error, Load};

/// The same load on the other body.
fn opposite(load: Load) -> Load {
    let Some(force) = load.force() else { return load };
    load.with_force(-Vec3::from(force)).with_torque(-Vec3::from(load.torque()))
}

/// See `Adapter::contact_load`.
pub fn on_contact(
    mirror: &Mirror,
    world: &PhysicsWorld,
    on: ColliderHandle,
    by: ColliderHandle,
) -> Result<Option<Load>, Error> {
    let key = PairKey::new(on, by);
    if mirror.pairs.by_key.get(&key).is_none_or(|pair| pair.sensor) {
        return Ok(None);
    }
    let load = pair_loads(mirror, world, &[key])?.pop();
    Ok(if key.colliders()[0] == on { load } else { load.map(opposite) })
}

/// See `Adapter::joint_load`.
pub fn on_joint(
    mirror: &Mirror,
    world: &PhysicsWorld,
    joint: ImpulseJointHandle,
) -> Result<Option<Load>, Error> {
    let link = mirror.joints.impulse.get(joint.0).and_then(|it| it.link);
    let (Some(link), Some(now)) = (link, world.impulse_joints.get(joint)) else {
        return Ok(None);
    };
    let ends = [now.body1(), now.body2()];
    if mirror.evaluator.link(link).is_err() {
        return Ok(None);
    } else if is_solved(mirror, ends.map(Some))
        || !ends.iter().any(|&end| mirror.bodies.is_frozen(end))
    {
        let solve = mirror.last_solve_of(ends.map(Some));
        return Ok(Some(
            solve
                .and_then(|mut it| {
                    joint_load(world, &mut it, &|it| mirror.bodies.is_frozen(it), joint)
                })
                .unwrap_or_default(),
        ));
    }
    for [end, other] in [ends, [ends[1], ends[0]]] {
        if let Some(branch) = branch(mirror, world, joint, [end, other]) {
            let point = space::linear(
                (world.bodies[ends[1]].position() * now.data.local_frame2).translation,
            );
            let borne = load_on(mirror, world, &branch, point)?;
            return Ok(Some(if end == ends[0] { opposite(borne) } else { borne }));
        }
    }
    Ok(mirror.evaluator.current_loads(&[link])?.pop())
}

/// The dynamic bodies that only this joint holds, from `end` on.
fn branch(
    mirror: &Mirror,
    world: &PhysicsWorld,
    joint: ImpulseJointHandle,
    [end, other]: [RigidBodyHandle; 2],
) -> Option<Vec<RigidBodyHandle>> {
    let (mut branch, mut seen, mut done) = (vec![end], FxHashSet::from_iter([end]), 0);
    while let Some(&body) = branch.get(done) {
        done += 1;
        if body == other || !mirror.bodies.is_dynamic(body) {
            return None;
        }
        let joints =
            world.impulse_joints_with(body).filter(|it| it.2 != joint && it.3.data.is_enabled());
        branch.extend(joints.flat_map(|(a, b, ..)| [a, b]).filter(|&next| seen.insert(next)));
    }
    Some(branch)
}

/// The sum about `point` of these bodies' weights, applied forces and contacts.
fn load_on(
    mirror: &Mirror,
    world: &PhysicsWorld,
    bodies: &[RigidBodyHandle],
    point: Vec3,
) -> Result<Load, Error> {
    let mut loads = vec![Load::new().with_point(point)];
    for handle in bodies.iter().filter_map(|&body| mirror.bodies.handle(body)) {
        let (body, keys) = (mirror.evaluator.body(handle)?, mirror.pairs_of(handle));
        let force = space::linear(world.gravity) * body.gravity_scale() * body.mass()
            + Vec3::from(body.force());
        loads.push(
            Load::new()
                .with_force(force)
                .with_torque(body.torque())
                .with_point(body.motion().position),
        );
        for (key, load) in keys.iter().zip(pair_loads(mirror, world, &keys)?) {
            loads.push(if mirror.pairs.by_key[key].ends[0] == handle {
                load
            } else {
                opposite(load)
            });
        }
    }
    Ok(resultant(&loads))
}

fn is_solved(mirror: &Mirror, ends: [Option<RigidBodyHandle>; 2]) -> bool {
    ends.into_iter()
        .flatten()
        .any(|end| mirror.bodies.is_dynamic(end) && mirror.bodies.hold(end) == Some(Hold::Free))
}

/// For each of these linked pairs, the load on its first collider.
pub fn pair_loads(
    mirror: &Mirror,
    world: &PhysicsWorld,
    keys: &[PairKey],
) -> Result<Vec<Load>, Error> {
    // What Rapier knows, or else how many links the evaluator is asked about.
    let (mut found, mut links) = (Vec::new(), Vec::new());
    for key in keys {
        let ([a, b], pair) = (key.colliders(), &mirror.pairs.by_key[key]);
        let ends = [a, b].map(|side| mirror.colliders.parent_of(side));
        let is_frozen = ends.into_iter().flatten().any(|end| mirror.bodies.is_frozen(end));
        let contact = world.contact_pair(a, b).filter(|it| {
            it.has_any_active_contact()
                && (is_solved(mirror, ends) || !is_frozen && it.total_impulse_magnitude() > 0.0)
        });
        found.push(match (contact, mirror.last_solve_of(ends)) {
            (Some(contact), Some(mut solve)) => {
                let times = [solve.dt, solve.substep(world, ends)];
                contact_loads(world, contact, a, times, &mut solve.loads);
                Ok(resultant(&solve.loads))
            }
            (Some(_), None) => Ok(Load::new()),
            (None, _) => {
                links.extend(std::iter::once(&pair.link).chain(&pair.points));
                Err(1 + pair.points.len())
            }
        });
    }
    let mut held = mirror.evaluator.current_loads(&links)?.into_iter();
    let mut sum = |count| {
        let loads: Vec<_> = held.by_ref().take(count).collect();
        if loads.iter().any(|load| load.force().is_some()) {
            resultant(&loads)
        } else {
            Load::new()
        }
    };
    Ok(found.into_iter().map(|known| known.unwrap_or_else(&mut sum)).collect())
}
