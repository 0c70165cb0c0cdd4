//! Runs the evaluator's two phases, and makes each body's hold match its state.

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::belts::follow_belts_of;
use super::engine::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};
use super::loads::{Wanted, forget_loads_of, report_live_loads, report_loads_of};
use super::mirror::{Hold, Mirror};
use super::pins::Pins;
use super::rim::Rim;
use crate::{BodyHandle, BodyKind, Error, Limit, Policy, State, Wake};

/// Under `frontier`, a sleeping island with this many bodies that have no joints stays frozen, so
/// that a touch can wake part of it. Any other is parked: waking it whole costs little, or is likely
/// to be needed anyway.
const LARGE_PILE: usize = 32;

/// The bodies that this step's events name, from event number `from` on.
fn changed_bodies(mirror: &Mirror, from: usize) -> Vec<RigidBodyHandle> {
    let events = mirror.evaluator.events().iter().skip(from);
    events.filter_map(|event| mirror.bodies.rapier_handle(event.body())).collect()
}

/// The handle and hold of a dynamic body, and whether the evaluator wants it simulated.
fn standing(
    mirror: &Mirror,
    body: RigidBodyHandle,
) -> Result<Option<(BodyHandle, Hold, bool)>, Error> {
    let Some(tracked) = mirror.bodies.get(body).filter(|it| it.kind == BodyKind::Dynamic) else {
        return Ok(None);
    };
    let active = matches!(mirror.evaluator.state(tracked.handle)?, State::Awake | State::Pending);
    Ok(Some((tracked.handle, tracked.hold, active)))
}

pub fn begin_step(mirror: &mut Mirror, pins: &Pins, world: &mut PhysicsWorld) -> Result<(), Error> {
    mirror.evaluator.begin_step()?;
    let mut changed = changed_bodies(mirror, 0);
    changed.append(&mut mirror.edits.unsettled);
    carry_out(mirror, pins, world, &changed)
}

pub fn end_step(
    mirror: &mut Mirror,
    pins: &mut Pins,
    world: &mut PhysicsWorld,
) -> Result<(), Error> {
    if let Some(solve) = &mut mirror.last_solve() {
        report_live_loads(mirror, world, solve)?;
    }
    let before = mirror.evaluator.events().len();
    mirror.evaluator.end_step(world.integration_parameters.dt)?;
    for body in std::mem::take(&mut mirror.edits.slept_in_rapier) {
        if let Some((handle, _, true)) = standing(mirror, body)?
            && !mirror.evaluator.sleep(handle)?
        {
            world.wake_up(body, true);
        }
    }
    let mut changed = Vec::new();
    for body in changed_bodies(mirror, before) {
        // A belt, or a motor that was switched on with no wake flag, may have yet to move its bodies.
        let fell_asleep = matches!(standing(mirror, body)?, Some((_, Hold::Free, false)));
        let Mirror { evaluator, bodies, joints, .. } = mirror;
        if fell_asleep
            && (joints.follow_those_of(evaluator, bodies, world, body)?
                | follow_belts_of(mirror, world, body)?)
        {
            mirror.edits.unsettled.push(body);
        } else {
            changed.push(body);
        }
    }
    pins.find_scales(mirror, world, &changed)?;
    carry_out(mirror, pins, world, &changed)
}

/// Makes the holds of these bodies match their states.
fn carry_out(
    mirror: &mut Mirror,
    pins: &Pins,
    world: &mut PhysicsWorld,
    changed: &[RigidBodyHandle],
) -> Result<(), Error> {
    if changed.is_empty() {
        return Ok(());
    }
    let (mixed, mut seen) = (mirror.mixed_islands()?, FxHashSet::default());
    let is_frontier = mirror.evaluator.settings().policy() == Policy::Frontier;
    let (mut to_free, mut to_freeze, mut solve) = (Vec::new(), Vec::new(), mirror.last_solve());
    for &body in changed {
        let Some((handle, hold, active)) = standing(mirror, body)? else { continue };
        if let Some(tracked) = mirror.bodies.get_mut(body).filter(|_| hold == Hold::Free && !active)
        {
            tracked.last_solve = solve.as_mut().map(|it| it.timing(world, [Some(body), None]));
        }
        if active {
            to_free.extend((hold != Hold::Free).then_some(body));
        } else if mirror.is_in(&mixed, handle)? {
            to_freeze.extend((hold == Hold::Free).then_some(body));
        } else {
            if hold == Hold::Free {
                mirror.bodies.park(world, body);
            }
            if is_frontier && seen.insert(mirror.evaluator.island_of(handle)?) {
                hold_island(mirror, world, handle, &mut to_freeze)?;
            }
        }
    }

    // Loads are read before any hold changes, since a joint's rows depend on which ends gave way.
    for &body in &to_freeze {
        match &mut solve {
            Some(solve) => report_loads_of(mirror, world, solve, body, Wanted::All)?,
            None => forget_loads_of(mirror, world, body)?,
        }
    }
    pins.screen(mirror, world, &to_freeze)?;
    for body in to_freeze {
        let Some(handle) = mirror.bodies.handle(body) else { continue };
        if mirror.evaluator.body(handle)?.can_freeze() {
            let impact_speed = mirror.evaluator.limit_of(handle, Limit::ImpactSpeed)?;
            mirror.bodies.freeze(world, body, impact_speed, mirror.step);
        } else {
            mirror.bodies.park(world, body);
        }
    }
    to_free.into_iter().for_each(|body| mirror.bodies.free(world, body));
    Ok(())
}

/// Chooses the hold of an island in which nothing is awake or checking.
fn hold_island(
    mirror: &mut Mirror,
    world: &mut PhysicsWorld,
    member: BodyHandle,
    to_freeze: &mut Vec<RigidBodyHandle>,
) -> Result<(), Error> {
    let Mirror { evaluator, bodies, step, .. } = mirror;
    let members = evaluator.island_bodies(member)?.into_iter();
    // One that was put to sleep by hand starts checking only at the next phase.
    if members.clone().any(|member| evaluator.state(member) == Ok(State::Awake)) {
        return Ok(());
    }
    let members: Vec<_> = members.filter_map(|member| bodies.rapier_handle(member)).collect();
    let is_frozen = |body: &RigidBodyHandle| bodies.is_frozen(*body);
    // A level that was loaded asleep has contacts that were never solved, and so no loads.
    let is_borne = |body: &&RigidBodyHandle| {
        let colliders = world.bodies.get(**body).into_iter().flat_map(RigidBody::colliders);
        let mut pairs = colliders.flat_map(|&own| world.contact_pairs_with(own));
        world.impulse_joints_with(**body).next().is_none()
            && (is_frozen(body) || pairs.any(|pair| pair.total_impulse_magnitude() > 0.0))
    };
    if members.len() >= LARGE_PILE && members.iter().filter(is_borne).nth(LARGE_PILE - 1).is_some()
    {
        to_freeze.extend(members.iter().filter(|body| !is_frozen(body)));
    } else if members.iter().any(is_frozen) {
        // Waking one wakes its island in Rapier, so all are woken before any is parked.
        members.iter().for_each(|&member| world.wake_up(member, true));
        members.into_iter().for_each(|member| bodies.park_unsolved(world, member, *step));
    }
    Ok(())
}

/// Wakes the sleepers that Rapier woke or moved in the solve, so that the evaluator's states stay true.
///
/// Rapier wakes a parked island whole, and for reasons of its own too. Other parked bodies in its active
/// set are only waiting for it to split their island, or were stirred by a neighbour's rewiring. A frozen
/// body that the rim did not foresee has moved without its supports. If a joint drew it in, it is put back.
pub fn follow_simulated_sleepers(
    mirror: &mut Mirror,
    rim: &Rim,
    world: &mut PhysicsWorld,
) -> Result<(), Error> {
    let bodies = &mut mirror.bodies;
    let only_stirred = std::mem::take(&mut bodies.stirred) & !std::mem::take(&mut bodies.disturbed);
    let is_loose = |&body: &RigidBodyHandle| match bodies.hold(body) {
        Some(Hold::Parked) => true,
        Some(Hold::Frozen) => !rim.contains(body),
        _ => false,
    };
    for body in world.islands.active_bodies().filter(is_loose).collect::<Vec<_>>() {
        let (Some(tracked), Some(rigid)) = (mirror.bodies.get_mut(body), world.bodies.get(body))
        else {
            continue;
        };
        let (handle, mut moved) = (tracked.handle, tracked.hold == Hold::Frozen);
        let before = tracked.place;
        let motion = tracked.place.advance(rigid, world.integration_parameters.inv_dt());
        let surface = Vec3::from(motion.angular_velocity) * rigid.mass_properties().max_extent();
        for (velocity, limit) in
            [(motion.velocity.into(), Limit::LinearSpeed), (surface, Limit::RotationalSpeed)]
        {
            moved |= velocity.is_nan()
                || velocity.length() > mirror.evaluator.limit_of(handle, limit)?;
        }
        mirror.evaluator.report(handle, &motion)?;
        let restarted = !rigid.activation().is_eligible_for_sleep();
        if moved || restarted {
            // Its colliders asked for no events in this step.
            rigid.colliders().iter().try_for_each(|&own| mirror.poll_pairs_of(world, own))?;
        }
        if mirror.bodies.is_frozen(body) && world.impulse_joints_with(body).next().is_some() {
            before.restore(world, body);
        }
        if moved || restarted && !only_stirred {
            mirror.evaluator.wake(handle, Wake::Strong)?;
        } else if restarted {
            mirror.bodies.park(world, body);
        }
    }
    Ok(())
}
