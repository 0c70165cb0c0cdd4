//! The adapters for 2D and for 3D, under one set of tests. They need no GPU, so `scripts/check-rapier`
//! also runs them under Rapier's other features.

mod in_2d;
mod in_3d;
