//! Refuses a world in which making a body fixed would not hold it still, or would change more than that.

use rapier3d::prelude::{ActiveCollisionTypes, PhysicsWorld};

use crate::numbers::require;
use crate::rapier::adapter::description::is_usable;
use crate::{Error, Result};

pub(super) fn check(world: &PhysicsWorld) -> Result<()> {
    let parameters = &world.integration_parameters;
    let dt = parameters.dt;
    require(dt > 0.0 && dt.is_finite(), "the world's dt", dt, "finite, and more than zero")?;
    let bodies = || world.bodies.iter().map(|(_, body)| body);
    let colliders = || world.colliders.iter().map(|(_, collider)| collider);
    let usual = ActiveCollisionTypes::default();
    let refused = [
        (parameters.max_ccd_substeps > 1, "a device host cannot read the forces of CCD substeps"),
        (
            world.multibody_joints.multibodies().next().is_some()
                || world.soft_bodies.iter().next().is_some(),
            "a device host cannot hold a multibody or a soft body still",
        ),
        (
            bodies().any(|body| !is_usable(body) || body.dominance_group() != 0),
            "a device host takes no body that is disabled, not finite, or in a dominance group",
        ),
        (
            colliders()
                .any(|it| it.parent().is_none() || !it.active_collision_types().contains(usual)),
            "a device host takes no collider without a body, or without the usual collision types",
        ),
    ];
    match refused.into_iter().find(|&(is_there, _)| is_there) {
        Some((_, what)) => {
            Err(Error::Unsupported { what, remedy: "use an Adapter for this world" })
        }
        None => Ok(()),
    }
}
