//! Builds a scene for the example solver, or says how much of it the adapter can hold.

use anyhow::anyhow;
use islesleep::solver::{Scene, Solver};
use islesleep::{Error, GpuError, Policy, wgpu};

use super::SceneOptions;
use crate::exit::bad_input;
use crate::output::grouped;

/// 77 hours of simulated time.
const MOST_STEPS: u64 = 1 << 24;
const GRAINS_A_WORLD: u32 = 32;
/// The largest buffer of every scene has more for each body, so what is far too large need not be built.
const LEAST_BYTES_A_BODY: u64 = 1000;

pub struct GpuScene {
    pub scene: Scene,
    /// The steps that it takes before the clock starts, and after.
    pub settling: u32,
    pub steps: u32,
}

impl GpuScene {
    /// Without a policy, it need fit only with sleep off.
    pub fn new(
        options: &SceneOptions,
        policy: Option<Policy>,
        limits: &wgpu::Limits,
    ) -> anyhow::Result<Self> {
        let (name, steps) = (options.scene.name, options.steps());
        if steps > MOST_STEPS {
            let most = grouped(MOST_STEPS);
            return Err(bad_input(anyhow!("{name} takes at most {most} steps; lower --steps")));
        }
        let asked = options.bodies.map_or(options.scene.bodies as u64, u64::from);
        let poured = if name == "pour" { steps.div_ceil(2) } else { 0 };
        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let binding = binding.min(u32::MAX.into());

        // A buffer grows nearly in step with the bodies, so a few tries find the most that fit.
        let mut bodies = asked.min((binding / LEAST_BYTES_A_BODY).saturating_sub(poured));
        while bodies > 0 {
            let built = Self::build(options, bodies as u32, steps as u32)?;
            match Solver::check_fit(&built.scene, policy, limits) {
                Ok(()) if bodies == asked => return Ok(built),
                Ok(()) => break,
                Err(Error::Gpu(GpuError::LimitTooLow { have, need, .. })) => {
                    bodies = three_digits(((bodies + poured) * have / need).saturating_sub(poured));
                }
                Err(other) => return Err(other.into()),
            }
        }
        let remedy = match (bodies, poured) {
            (0, _) => "lower --steps".to_owned(),
            (most, 0) => format!("lower --bodies to {most}, the most that fit"),
            (most, _) => {
                format!("lower --steps, or --bodies to {most}, the most that fit")
            }
        };
        Err(bad_input(anyhow!(
            "this run has {} bodies, which need a larger buffer than the {} MiB that this adapter can bind; {remedy}",
            grouped(asked + poured),
            grouped(binding >> 20),
        )))
    }

    fn build(options: &SceneOptions, bodies: u32, steps: u32) -> anyhow::Result<Self> {
        let (scene, settling) = match options.scene.name {
            "pour" => (Scene::pour(bodies, steps), Scene::SETTLING),
            "worlds" => {
                (Scene::heaps(bodies.min(GRAINS_A_WORLD), bodies.div_ceil(GRAINS_A_WORLD)), 0)
            }
            _ => (Scene::city(bodies, options.seed.unwrap_or(0)).map_err(bad_input)?, 0),
        };
        Ok(Self { scene, settling, steps })
    }
}

/// Rounds down.
fn three_digits(number: u64) -> u64 {
    number - number % 10_u64.pow(number.max(1).ilog10().saturating_sub(2))
}
