#[allow(clippy::duplicate_mod, reason = "the same cases run in both spaces")]
#[path = "cases/mod.rs"]
pub mod cases;

use bevy::prelude::*;
use bevy_islesleep::IslesleepPlugin;
use bevy_islesleep::islesleep::rapier_2d::Adapter;
use bevy_islesleep::rapier_2d::SleepContext;
use bevy_rapier2d as host;
use bevy_rapier2d::prelude::*;

fn vect(x: f32, y: f32) -> Vect {
    Vec2::new(x, y)
}

fn cuboid(half_width: f32, half_height: f32) -> Collider {
    Collider::cuboid(half_width, half_height)
}

fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new()
}

fn with_hooks() -> IslesleepPlugin {
    IslesleepPlugin::default().with_hooks_2d::<cases::hooks::Ghosts>()
}

fn soft_body() -> SoftBody {
    SoftBody::rope(vect(20.0, 1.0), vect(22.0, 1.0), 4)
}
