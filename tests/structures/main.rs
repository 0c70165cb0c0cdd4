//! Frozen structures under slow, steady and small loads, each against the same with sleep off.

mod cases;
mod drives;
mod random;
mod shapes;
mod site;
