//! The native half of the Python package. The half in `package/` checks the shapes and types of
//! arguments, and flattens worlds; this one checks values, and does all that loops over bodies.

mod arrays;
mod bodies;
mod calls;
mod error;
mod exclusive;
mod joints;
mod links;
mod loads;
mod mujoco;
mod queries;
mod settings;
mod step;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{calls::SharedWorld, mujoco::Host};
}
