//! The `gpu` back end of an `Evaluator`, where nothing may block and faults are reported late.

use islesleep::gpu::{Feed, Field, Gpu};
use islesleep::{
    Backend, Body, BodyHandle, Error, Evaluator, Link, Motion, Policy, Result, Settings, wgpu,
};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

const DT: f32 = 0.1;
const RUNNING: Motion = Motion { velocity: [2.0, 0.0, 0.0], ..Motion::IDENTITY };

/// A stack of three on the ground, whose top body never rests.
fn stack(sleep: &mut Evaluator) -> Result<Vec<BodyHandle>> {
    let mut bodies = vec![sleep.add_body(&Body::fixed())?];
    for motion in [Motion::IDENTITY, Motion::IDENTITY, RUNNING] {
        let body = sleep.add_body(&Body::dynamic().with_motion(motion))?;
        sleep.add_link(&Link::contact(body, bodies[bodies.len() - 1]), true)?;
        bodies.push(body);
    }
    Ok(bodies)
}

async fn step(sleep: &mut Evaluator) -> Result<()> {
    sleep.begin_step()?;
    sleep.submit_step(DT)?;
    sleep.finish_step().await.map(drop)
}

/// Asks each question of the GPU and of the CPU. Gives the explanation, and the error of the form
/// that would block.
#[wasm_bindgen]
pub async fn questions() -> Result<Vec<String>, JsError> {
    let mut cpu =
        Evaluator::new(Settings::default().with_policy(Policy::Frontier), Backend::cpu())?;
    let bodies = stack(&mut cpu)?;
    let mut gpu = Evaluator::restore(&cpu.snapshot()?, Backend::gpu(&Gpu::request(true).await?))?;
    for _ in 0..8 {
        step(&mut cpu).await?;
        step(&mut gpu).await?;
    }
    let refusal = gpu.explain(bodies[1]).err().map(|error| error.to_string());
    let asked = (gpu.explain_async(bodies[1]), gpu.survey_async(5), gpu.snapshot_async());
    step(&mut gpu).await?;
    let answers = (asked.0.await?, asked.1.await?, asked.2.await?);
    if answers != (cpu.explain(bodies[1])?, cpu.survey(5)?, cpu.snapshot()?) {
        return Err(JsError::new("the GPU's answers differ from the CPU's"));
    }
    Ok(vec![answers.0.to_string(), refusal.unwrap_or_default()])
}

/// Takes a step, and then asks for a snapshot. Gives the error, if either fails, and how many bodies
/// are awake once the CPU has taken over.
#[wasm_bindgen]
pub async fn first_step(resident: bool) -> Result<Vec<String>, JsError> {
    let gpu = Gpu::request(true).await?;
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(&gpu))?;
    stack(&mut sleep)?;
    let mut outcome =
        if resident { resident_step(&mut sleep, &gpu).await } else { step(&mut sleep).await };
    if outcome.is_ok() {
        outcome = sleep.snapshot_async().await.map(drop);
    }
    sleep.set_backend(Backend::cpu())?;
    if sleep.totals().steps == 0 {
        sleep.end_step(DT)?;
    }
    let error = outcome.err().map(|error: Error| format!("{error:?}"));
    Ok(vec![error.unwrap_or_default(), sleep.counts().awake.to_string()])
}

async fn resident_step(sleep: &mut Evaluator, gpu: &Gpu) -> Result<()> {
    let motions = gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: Some("the host's motion"),
        size: 1024,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let at = |offset| Field::new(&motions, offset, 64);
    sleep.bind_feed(&Feed::new(at(0), at(16), at(32), at(48)))?;
    sleep.begin_step()?;
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    sleep.encode_active_set(&mut encoder)?;
    sleep.encode_end_step(&mut encoder, DT)?;
    gpu.queue().submit([encoder.finish()]);
    sleep.finish_step().await.map(drop)
}
