#[path = "shared/mod.rs"]
mod shared;

use islesleep::rapier_2d::Adapter;
use rapier2d as engine;
