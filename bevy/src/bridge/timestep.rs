//! Finds which steps are due, by letting the host run them while its sets are on loan and empty.
//!
//! So the clock is the host's own in every `TimestepMode`. It also makes the host clear its private list of
//! despawned colliders, which would otherwise grow for ever.

use bevy::prelude::*;

use super::host::prelude::{SimulationMode, SimulationToRenderTime, TimestepMode, Vect};
use super::loan::Lender;

/// The steps of one run of `PhysicsSet::StepSimulation`.
pub struct Due {
    pub steps: usize,
    pub dt: f32,
    /// After so many of them, the bodies are where interpolation starts. `None` if that stays as it is.
    pub interpolation_start: Option<usize>,
}

pub fn advance_clock(
    emptied: &mut Lender,
    mode: TimestepMode,
    time: &Time,
    clock: &mut SimulationToRenderTime,
) -> Due {
    let is_behind = clock.diff + time.delta_secs() > 0.0;
    let (steps, dt) = run_empty(emptied, mode, time, clock);
    // The host's statistics must not pass off the time of empty steps as the game's.
    run_empty(emptied, TimestepMode::Fixed { dt, substeps: 0 }, time, clock);
    match mode {
        TimestepMode::Fixed { substeps, .. } | TimestepMode::Variable { substeps, .. } => {
            Due { steps, dt: dt / substeps as f32, interpolation_start: None }
        }
        TimestepMode::Interpolated { substeps, time_scale, .. } => Due {
            steps,
            dt: dt / substeps as f32 * time_scale,
            interpolation_start: is_behind.then_some(steps.saturating_sub(substeps)),
        },
    }
}

/// Returns the number of substeps, and the length of a whole step.
fn run_empty(
    Lender { simulation, bodies, colliders, joints }: &mut Lender,
    mode: TimestepMode,
    time: &Time,
    clock: &mut SimulationToRenderTime,
) -> (usize, f32) {
    let (gravity, cheapest) = (Vect::ZERO, SimulationMode::CollisionOnly);
    simulation.step_simulation(
        colliders,
        joints,
        bodies,
        gravity,
        cheapest,
        mode,
        None,
        &(),
        time,
        clock,
        None,
    );
    (simulation.step_stats().num_steps, simulation.integration_parameters.dt)
}
