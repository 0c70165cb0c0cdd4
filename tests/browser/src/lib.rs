//! The library on a browser's WebGPU. `scripts/demo` shows the city, and `scripts/check-browser` runs
//! `viewer/tests/webgpu.test.js` on all of it.

mod city;
mod evaluator;
