//! Keeps the meaning of the host's `Sleeping`.
//!
//! The host writes Rapier's flag to it, and a frame later takes that for an edit and copies the whole
//! component back. Such an echo would replace the thresholds by which the adapter holds a sleeper, and wake
//! it. Besides, Rapier's flag is off for a frozen body next to awake ones. So the flag comes from the
//! evaluator, and the host is shown only what the game has changed.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use super::host::prelude::Sleeping;
use super::stale::Stale;

/// A dynamic body's `Sleeping` as the game or the plugin last left it, and when.
#[derive(Component, Clone, Copy)]
pub struct Known {
    value: Sleeping,
    changed: Tick,
}

impl Known {
    fn of(sleeping: &Mut<Sleeping>) -> Self {
        Self { value: **sleeping, changed: sleeping.last_changed() }
    }

    /// Sets the flag. An edit of a threshold that the host has yet to see still counts as one.
    pub fn show(known: Option<Self>, sleeping: &mut Mut<Sleeping>, sleeps: bool) -> Self {
        sleeping.reborrow().map_unchanged(|it| &mut it.sleeping).set_if_neq(sleeps);
        let value = Sleeping { sleeping: sleeps, ..known.map_or(**sleeping, |it| it.value) };
        Self { value, changed: sleeping.last_changed() }
    }
}

/// The entities whose change of `Sleeping` is hidden while the host looks for edits.
#[derive(Resource, Default)]
pub struct Echoes(Vec<Entity>);

pub fn hide_echoes(
    mut changed: Query<(Entity, &mut Sleeping, Option<&mut Known>), Changed<Sleeping>>,
    mut echoes: ResMut<Echoes>,
    mut stale: ResMut<Stale>,
) {
    for (entity, mut sleeping, known) in &mut changed {
        let before = known.map(|mut it| std::mem::replace(&mut *it, Known::of(&sleeping)).value);
        if before == Some(*sleeping) && !sleeping.is_added() {
            let seen_by_host = sleeping.added();
            sleeping.set_last_changed(seen_by_host);
            echoes.0.push(entity);
        } else {
            stale.insert(entity);
        }
    }
}

/// Lets the game's own `Changed<Sleeping>` see them again.
pub fn reveal_echoes(mut bodies: Query<(&mut Sleeping, &Known)>, mut echoes: ResMut<Echoes>) {
    for entity in echoes.0.drain(..) {
        if let Ok((mut sleeping, known)) = bodies.get_mut(entity) {
            sleeping.set_last_changed(known.changed);
        }
    }
}

/// Takes back the flag that the host has just written, and its mark of change.
pub fn undo_writeback(mut changed: Query<(&mut Sleeping, &Known), Changed<Sleeping>>) {
    for (mut sleeping, known) in &mut changed {
        sleeping.bypass_change_detection().sleeping = known.value.sleeping;
        if *sleeping == known.value {
            sleeping.set_last_changed(known.changed);
        }
    }
}
