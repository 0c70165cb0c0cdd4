//! A contact whose surface a hook sets moving is a belt, and a driven link.
//!
//! A belt matters only to a body that would sleep on it, so it is looked for when one falls asleep.

use super::engine::prelude::{ContactPair, PhysicsWorld, RigidBodyHandle, Vector};

use super::mirror::Mirror;
use crate::Error;

fn is_belt(pair: &ContactPair) -> bool {
    let mut contacts = pair.solver_manifolds().iter().flat_map(|it| &it.data.solver_contacts);
    contacts.any(|contact| contact.tangent_velocity != Vector::ZERO)
}

/// Such a body cannot freeze: the evaluator would take the belt's friction for static.
pub fn is_on_belt(mirror: &Mirror, world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    let colliders = world.bodies.get(body).into_iter().flat_map(|rigid| rigid.colliders());
    mirror.colliders.may_have_belts
        && colliders.flat_map(|&own| world.contact_pairs_with(own)).any(is_belt)
}

/// Makes a body's contacts driven if they are belts. Returns whether one has started, which wakes it.
pub fn follow_belts_of(
    mirror: &mut Mirror,
    world: &PhysicsWorld,
    body: RigidBodyHandle,
) -> Result<bool, Error> {
    let Some(handle) = mirror.bodies.handle(body).filter(|_| mirror.colliders.may_have_belts)
    else {
        return Ok(false);
    };
    let mut started = false;
    for key in mirror.pairs_of(handle) {
        let ([a, b], link) = (key.colliders(), mirror.pairs.by_key[&key].link);
        let (known, driven) =
            (mirror.evaluator.link(link)?, world.contact_pair(a, b).is_some_and(is_belt));
        if known.driven() != driven {
            mirror.evaluator.edit_link(link, &known.with_driven(driven), driven)?;
            started |= driven;
        }
    }
    Ok(started)
}

/// Finds the belts that have stopped under awake bodies, which strict rest could keep awake.
pub fn review_belts(mirror: &mut Mirror, world: &PhysicsWorld) -> Result<(), Error> {
    let awake = mirror.evaluator.active().iter().filter(|_| mirror.colliders.may_have_belts);
    for body in awake.filter_map(|&it| mirror.bodies.rapier_handle(it)).collect::<Vec<_>>() {
        if !is_on_belt(mirror, world, body) {
            follow_belts_of(mirror, world, body)?;
        }
    }
    Ok(())
}
