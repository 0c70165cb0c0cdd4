//! The demo: the example solver's city, with or without sleep. `page/page.js` calls it, one call at a time.

mod ball;
mod camera;
mod picture;
mod probe;
mod screen;
mod stopwatch;

use islesleep::device::DeviceEvaluator;
use islesleep::solver::{Bound, Scene, Solver};
use islesleep::wgpu::web_sys::HtmlCanvasElement;
use islesleep::{Counts, Policy, Settings};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use self::camera::Camera;
use self::picture::Picture;
use self::screen::Screen;
use self::stopwatch::Stopwatch;

const BODIES_IN_SOFTWARE: u32 = 500;
const BODIES_ON_A_GPU: u32 = 20_000;

#[wasm_bindgen]
pub struct City {
    screen: Screen,
    scene: Scene,
    solver: Solver,
    sleep: DeviceEvaluator,
    sets: [Bound; 3],
    may_sleep: bool,
    camera: Camera,
    picture: Picture,
    stopwatch: Stopwatch,
}

/// How the city stands. The counts hold only while sleep is on.
#[wasm_bindgen(getter_with_clone)]
pub struct Census {
    pub awake: usize,
    pub checking: usize,
    pub asleep: usize,
    /// The solver's and the evaluator's, each with its remedy.
    pub faults: Vec<String>,
}

#[wasm_bindgen]
impl City {
    /// Without a number of bodies, it has as many as suit the adapter.
    pub async fn open(canvas: HtmlCanvasElement, bodies: Option<u32>) -> Result<City, JsError> {
        let screen = Screen::open(canvas).await?;
        let gpu = &screen.gpu;
        let usual = if gpu.is_software() { BODIES_IN_SOFTWARE } else { BODIES_ON_A_GPU };
        let scene = Scene::city(bodies.unwrap_or(usual), 0)?;
        let solver = Solver::new(gpu, &scene)?;
        let settings = Settings::default().with_policy(Policy::Frontier);
        let sleep = DeviceEvaluator::new(gpu, settings, &solver.feed())?;
        Ok(Self {
            sets: [
                solver.bind(sleep.active())?,
                solver.bind(sleep.woken())?,
                solver.bind(sleep.awake_joints())?,
            ],
            may_sleep: true,
            camera: Camera::over(&scene, screen.aspect()),
            picture: Picture::new(&screen, solver.body_buffer(), sleep.active().states()),
            stopwatch: Stopwatch::new(gpu.device()),
            screen,
            scene,
            solver,
            sleep,
        })
    }

    #[wasm_bindgen(getter)]
    pub fn bodies(&self) -> u32 {
        self.scene.bodies().len() as u32
    }

    #[wasm_bindgen(getter)]
    pub fn is_software(&self) -> bool {
        self.screen.gpu.is_software()
    }

    /// Takes steps in one submission. Gives the device's milliseconds for all of them, if it has a clock.
    pub async fn step(&mut self, steps: u32, may_sleep: bool) -> Result<Option<f64>, JsError> {
        if may_sleep && !self.may_sleep {
            self.solver.restart_sleep()?;
        }
        self.may_sleep = may_sleep;
        let gpu = &self.screen.gpu;
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        self.stopwatch.start(&mut encoder);
        for _ in 0..steps {
            if may_sleep {
                self.solver.encode_step_with(&mut encoder, &mut self.sleep, &self.sets)?;
            } else {
                self.solver.encode_step(&mut encoder);
            }
        }
        self.stopwatch.stop(&mut encoder);
        gpu.queue().submit([encoder.finish()]);
        Ok(self.stopwatch.milliseconds(&self.solver).await?)
    }

    /// Turns the view by these angles, and multiplies its distance.
    pub fn orbit(&mut self, right: f32, down: f32, zoom: f32) {
        self.camera.orbit(right, down, zoom);
    }

    /// Throws the ball at what is seen at a point of the canvas, which spans -1 to 1 rightwards and upwards.
    pub async fn throw_ball(&self, x: f32, y: f32) -> Result<(), JsError> {
        let bodies = self.solver.bodies().await?;
        let spare = bodies.len() - 1;
        let ball = ball::thrown(self.camera.ray(x, y), &bodies[..spare], self.scene.gravity.into());
        Ok(ball.map_or(Ok(()), |ball| self.solver.place(spare as u32, ball))?)
    }

    pub fn draw(&self) -> Result<(), JsError> {
        let view = self.camera.view();
        self.picture.draw(&self.screen, view, self.bodies(), self.may_sleep)
    }

    /// For the caption. The steps do not need it.
    pub async fn census(&mut self) -> Result<Census, JsError> {
        let (solver, sleep) = (self.solver.report(), self.sleep.report());
        let (solver, sleep) = (solver.await, sleep.await);
        self.screen.check()?;
        let (solver, sleep) = (solver?, sleep?);
        let faults = solver.faults.iter().map(|fault| format!("Solver: {fault}"));
        let problems = sleep.problems.iter().map(|problem| format!("Evaluator: {problem}"));
        let Counts { awake, checking, asleep, .. } = sleep.counts;
        Ok(Census { awake, checking, asleep, faults: faults.chain(problems).collect() })
    }
}
