//! Headless apps with the plugin, most beside the same app without it. The cases run in 3D and in 2D.

mod both;
mod in_2d;
mod in_3d;
mod vehicle;
