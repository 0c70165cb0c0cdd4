#[path = "cases/mod.rs"]
pub mod cases;

use bevy::prelude::*;
use bevy_islesleep::IslesleepPlugin;
use bevy_islesleep::islesleep::rapier::Adapter;
use bevy_islesleep::rapier::SleepContext;
use bevy_rapier3d as host;
use bevy_rapier3d::prelude::*;

fn vect(x: f32, y: f32) -> Vect {
    Vec3::new(x, y, 0.0)
}

fn cuboid(half_width: f32, half_height: f32) -> Collider {
    Collider::cuboid(half_width, half_height, half_width)
}

fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new(Vec3::Z)
}

fn with_hooks() -> IslesleepPlugin {
    IslesleepPlugin::default().with_hooks_3d::<cases::hooks::Ghosts>()
}

fn soft_body() -> SoftBody {
    SoftBody::rope(vect(20.0, 1.0), vect(22.0, 1.0), 4)
}
