//! The `cpu` back end: the kernels over columns, with vector instructions and threads.

mod equilibrium;
mod rest;
mod watch;

use bytemuck::Zeroable;
use fearless_simd::{Level, dispatch};

use self::equilibrium::Equilibrium;
use self::rest::{RestBlock, Run};
use self::watch::Watch;
use crate::Result;
use crate::backend::{Job, Kernels, Memory, Remembered, Wanted, WorldView};
use crate::rest::{RestReset, RestState, RestThresholds, Step, Verdicts};
use crate::world::World;
use crate::world::rows::LANES;
use crate::world::updates::Updates;

/// Below this many awake bodies, waking a thread costs more than it saves.
#[cfg(feature = "parallel")]
const BODIES_PER_TASK: usize = 16 * 1024;

/// AVX-512 lowers the clock of some Intel processors for a while, which slows the host's solver too.
const USUAL_VECTOR_BITS: u32 = 256;

/// How the `cpu` back end runs. No option changes a decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CpuOptions {
    threads: Option<usize>,
    max_vector_bits: Option<u32>,
}

impl CpuOptions {
    /// Vectors of up to 256 bits, and every thread of the current rayon pool.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses at most this many threads of the current rayon pool. With one, or without the
    /// `parallel` feature, all work stays on the calling thread.
    #[must_use]
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Uses vectors of at most this many bits. Below 128 it uses only the instructions that the
    /// program was compiled for. 512 allows AVX-512: time a whole run with it, as it can slow your solver.
    #[must_use]
    pub fn with_max_vector_bits(mut self, bits: u32) -> Self {
        self.max_vector_bits = Some(bits);
        self
    }

    fn level(&self) -> Level {
        let best = Level::try_detect().unwrap_or(Level::baseline());
        let narrower = match self.max_vector_bits.unwrap_or(USUAL_VECTOR_BITS) {
            0..128 => Some(Level::baseline()),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            128..256 => best.as_sse4_2().map(fearless_simd::Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            256..512 => best.as_avx2().map(fearless_simd::Simd::level),
            _ => None,
        };
        narrower.unwrap_or(best)
    }
}

pub(crate) struct CpuKernels {
    level: Level,
    #[cfg(feature = "parallel")]
    threads: usize,
    /// By row, for the awake rows.
    states: Vec<RestBlock>,
    remembered: Remembered,
    equilibrium: Equilibrium,
    watch: Watch,
}

impl CpuKernels {
    pub fn new(options: CpuOptions) -> Self {
        Self {
            level: options.level(),
            #[cfg(feature = "parallel")]
            threads: options.threads.unwrap_or(usize::MAX),
            states: Vec::new(),
            remembered: Remembered::default(),
            equilibrium: Equilibrium::default(),
            watch: Watch::default(),
        }
    }

    fn make_room(&mut self, rows: usize) {
        if self.states.len() * LANES < rows {
            self.states.resize(rows.div_ceil(LANES), RestBlock::zeroed());
        }
    }

    fn state(&self, row: usize) -> RestState {
        self.states[row / LANES].get(row % LANES)
    }

    fn set_state(&mut self, row: usize, state: RestState) {
        self.states[row / LANES].set(row % LANES, state);
    }

    fn rest(&mut self, view: WorldView<'_>, step: &Step, verdicts: &mut Verdicts) {
        let world = view.world;
        let blocks = world.rows.awake.div_ceil(LANES);
        let run = Run {
            motions: &world.rows.motions[..blocks],
            threshold_ids: &world.rows.threshold_ids.as_chunks().0[..blocks],
            states: &mut self.states[..blocks],
            verdicts: &mut verdicts.by_row().as_chunks_mut().0[..blocks],
        };
        #[cfg(feature = "parallel")]
        if self.threads > 1 && world.rows.awake >= 2 * BODIES_PER_TASK {
            let tasks = (world.rows.awake / BODIES_PER_TASK)
                .min(self.threads)
                .min(rayon::current_num_threads());
            return rest_in_parallel(self.level, run, tasks, view.threshold_table, step);
        }
        rest_here(self.level, run, view.threshold_table, step);
    }
}

fn rest_here(level: Level, run: Run<'_>, threshold_table: &[RestThresholds], step: &Step) {
    dispatch!(level, simd => rest::rest(simd, run, threshold_table, step));
}

#[cfg(feature = "parallel")]
fn rest_in_parallel(
    level: Level,
    run: Run<'_>,
    tasks: usize,
    threshold_table: &[RestThresholds],
    step: &Step,
) {
    if tasks <= 1 {
        return rest_here(level, run, threshold_table, step);
    }
    let middle = run.motions.len() / tasks * (tasks / 2);
    let (motions, threshold_ids) =
        (run.motions.split_at(middle), run.threshold_ids.split_at(middle));
    let (states, verdicts) = (run.states.split_at_mut(middle), run.verdicts.split_at_mut(middle));
    let low = Run {
        motions: motions.0,
        threshold_ids: threshold_ids.0,
        states: states.0,
        verdicts: verdicts.0,
    };
    let high = Run {
        motions: motions.1,
        threshold_ids: threshold_ids.1,
        states: states.1,
        verdicts: verdicts.1,
    };
    rayon::join(
        || rest_in_parallel(level, low, tasks / 2, threshold_table, step),
        || rest_in_parallel(level, high, tasks - tasks / 2, threshold_table, step),
    );
}

impl Kernels for CpuKernels {
    fn row_moved(&mut self, from: usize, to: usize) {
        // A body that woke since the last reset has no state yet.
        self.make_room(from + 1);
        self.set_state(to, self.state(from));
    }

    fn reset(&mut self, view: WorldView<'_>, mut resets: &[(u32, RestReset)]) {
        let world = view.world;
        self.make_room(world.rows.awake);
        while let Some(&(row, reset)) = resets.first() {
            let row = row as usize;
            let restarts_alike = |(lane, &(other, reset)): (usize, &(u32, RestReset))| {
                (other as usize, reset) == (row + lane, RestReset::Restart)
                    && world.rows.threshold_ids[row + lane] == world.rows.threshold_ids[row]
            };
            if row.is_multiple_of(LANES)
                && resets.len() >= LANES
                && resets[..LANES].iter().enumerate().all(restarts_alike)
            {
                let (motion, state) =
                    (&world.rows.motions[row / LANES], &mut self.states[row / LANES]);
                dispatch!(self.level, simd => rest::restart(simd, motion, view.thresholds(row), state));
                resets = &resets[LANES..];
            } else {
                self.set_state(
                    row,
                    self.state(row).after_reset(
                        reset,
                        &world.rows.motion(row),
                        view.thresholds(row),
                    ),
                );
                resets = &resets[1..];
            }
        }
    }

    fn launch(
        &mut self,
        view: WorldView<'_>,
        _: &mut Updates,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
    ) -> Result<()> {
        let world = view.world;
        if world.rows.awake > 0 {
            self.make_room(world.rows.awake);
            self.rest(view, &job.step, verdicts);
        }
        dispatch!(self.level, _simd => self.equilibrium.run(world, &job.work, &mut self.remembered, balances));
        self.watch.run(world, &job.work, &mut self.remembered, balances);
        Ok(())
    }

    fn export(&self, world: &World, wanted: &Wanted) -> Result<Memory> {
        let rest = wanted.awake.iter().map(|&slot| self.state(world.row(slot))).collect();
        Ok(self.remembered.export(wanted, rest))
    }

    fn import(&mut self, world: &World, wanted: &Wanted, memory: &Memory) {
        self.make_room(world.rows.awake);
        for (&slot, &state) in wanted.awake.iter().zip(&memory.rest) {
            self.set_state(world.row(slot), state);
        }
        self.remembered.import(wanted, memory);
    }
}
