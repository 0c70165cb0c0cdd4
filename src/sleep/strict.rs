//! Which bodies must rest strictly: the ends of a driven link, and islands with no support.

use crate::world::World;

#[inline]
pub(super) fn applies(world: &World, slot: u32, supported: bool) -> bool {
    world.settings.strict_when_unsupported && !supported
        || world.settings.strict_when_driven && world.is_driven(slot)
}

/// Follows a change of a body's drives or support, or of the settings.
#[inline]
pub(super) fn update(world: &mut World, slot: u32, supported: bool) {
    world.set_strict(slot, applies(world, slot, supported));
}
