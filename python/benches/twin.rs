//! The Rust side of `step.py`: the same scene and the same calls. Its arguments are the number of
//! bodies, how many of them move, and whether contacts are listed at every step. For each line that it
//! reads it takes a step, and prints the seconds that took and the decision hash.

use std::hint::black_box;
use std::time::Instant;

use islesleep::{Backend, Body, Evaluator, Link, Motion, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers = std::env::args().skip(1).map(|text| text.parse());
    let [count, moving, listed] = numbers.collect::<Result<Vec<usize>, _>>()?[..] else {
        return Err("give three numbers".into());
    };
    let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    let body = |row| if row == 0 { Body::fixed() } else { Body::dynamic() };
    let bodies: Vec<_> =
        (0..=count).map(|row| sleep.add_body(&body(row))).collect::<Result<_, _>>()?;
    // Stacks of four stand on body 0.
    let below = |row| if row % 4 == 1 { 0 } else { row - 1 };
    let contacts: Vec<_> =
        (1..=count).map(|row| Link::contact(bodies[row], bodies[below(row)])).collect();
    let motion = |row: usize| Motion {
        velocity: [f32::from((1..=moving).contains(&row)), 0.0, 0.0],
        ..Motion::at([row as f32, 0.0, 0.0])
    };
    let (motions, mut solved) = ((0..=count).map(motion).collect::<Vec<_>>(), Vec::new());

    for (step, _) in std::io::stdin().lines().enumerate() {
        let start = Instant::now();
        sleep.begin_step()?;
        if listed == 1 || step == 0 {
            sleep.set_contacts(&contacts)?;
        }
        let mut seconds = start.elapsed();
        // A Rust host's solver would leave them in this order, so gathering them is not timed.
        solved.clear();
        solved.extend(sleep.active().iter().map(|body| motions[body.index()]));
        let start = Instant::now();
        sleep.report_all(&solved)?;
        sleep.end_step(1.0 / 60.0)?;
        black_box(sleep.active());
        seconds += start.elapsed();
        let start = Instant::now();
        for &body in &bodies {
            black_box((sleep.state(body)?, sleep.island_of(body)?));
        }
        let [step, queries] = [seconds, start.elapsed()].map(|time| time.as_secs_f64());
        println!("{step} {queries} {}", sleep.decision_hash());
    }
    Ok(())
}
