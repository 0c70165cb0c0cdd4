//! Large islands of the shapes that break a union-find on a GPU.

use islesleep::device::flags::*;
use islesleep::device::{DeviceEvaluator, DeviceFeed, Pairs};
use islesleep::gpu::{Field, Gpu};
use islesleep::{Settings, wgpu};

use crate::host::*;

/// Bodies 1 to `count`, and the ground at 0, of which only body 1 touches.
struct Graph {
    gpu: Gpu,
    sleep: DeviceEvaluator,
    buffers: [wgpu::Buffer; 3],
}

impl Graph {
    fn new(gpu: &Gpu, settings: Settings, count: u32, room: u32) -> Self {
        let [flags, pairs, length] =
            [4 * (count + 1), 8 * room, 4].map(|bytes| buffer(gpu, bytes as usize));
        // Nothing moves, and no contact has a force.
        let zeros = Field::new(&buffer(gpu, 12 * (room + 1) as usize), 0, 12);
        let contacts = Pairs::new(Field::new(&pairs, 0, 8), Field::new(&length, 0, 4), room);
        let feed = DeviceFeed::new(count + 1, &flags, zeros.clone(), contacts)
            .with_velocities(zeros.clone())
            .with_forces(zeros)
            .with_mass(1.0);
        let sleep = DeviceEvaluator::new(gpu, settings, &feed).unwrap().verified().unwrap();
        Self { gpu: gpu.clone(), sleep, buffers: [flags, pairs, length] }
    }

    fn write(&self, buffer: usize, word: u32, words: &[u32]) {
        self.gpu.queue().write_buffer(
            &self.buffers[buffer],
            4 * u64::from(word),
            bytemuck::cast_slice(words),
        );
    }

    /// Takes a step as long as the delay, and gives how many bodies were simulated and how many then are.
    fn step(&mut self) -> [usize; 2] {
        let (gpu, sleep) = (&self.gpu, &mut self.sleep);
        submit(gpu, |encoder| {
            sleep.encode_begin_step(encoder, 0.5).and_then(|()| sleep.encode_wakes(encoder))
        })
        .unwrap();
        gpu.block_on(sleep.verify()).unwrap();
        let simulated = gpu.block_on(sleep.report()).unwrap().counts.awake;
        submit(gpu, |encoder| sleep.encode_end_step(encoder)).unwrap();
        gpu.block_on(sleep.verify()).unwrap();
        let report = gpu.block_on(sleep.report()).unwrap();
        assert_eq!(report.faults, []);
        [simulated, report.counts.awake]
    }

    /// One body keeps the whole island awake, then lets it sleep; taking the ground away wakes it all.
    fn check(&mut self, count: u32, pairs: impl Iterator<Item = [u32; 2]>) {
        let pairs: Vec<_> = pairs.map(|ends| ends.map(|end| end + 1)).chain([[1, 0]]).collect();
        self.write(
            0,
            0,
            &[
                vec![ADD_STATIC],
                vec![ADD_DYNAMIC; count as usize - 1],
                vec![ADD_DYNAMIC | NEVER_SLEEP],
            ]
            .concat(),
        );
        self.write(1, 0, pairs.as_flattened());
        self.write(2, 0, &[pairs.len() as u32]);
        let (all, is_whole) =
            (count as usize, self.sleep.settings().policy() == islesleep::Policy::Island);
        assert_eq!(self.step(), [all, all]);
        // Under a frontier, the rest freezes in the step after a round.
        assert!(is_whole || self.step() == [all, 1]);
        self.write(0, count, &[MAY_SLEEP]);
        assert_eq!(self.step()[1], 0);
        self.write(0, 0, &[REMOVE]);
        self.write(2, 0, &[pairs.len() as u32 - 1]);
        // That link carried nothing, so a frontier first lets the island's grace run out.
        let [simulated, awake] = self.step();
        assert_eq!(if is_whole { simulated } else { awake }, all);
    }
}

fn lattice(side: u32, height: u32) -> impl Iterator<Item = [u32; 2]> {
    (0..side * side * height).flat_map(move |at| {
        let steps = [
            (1, at % side > 0),
            (side, at % (side * side) >= side),
            (side * side, at >= side * side),
        ];
        steps.into_iter().filter(|step| step.1).map(move |(stride, _)| [at, at - stride])
    })
}

/// Of `10,000 * height` bodies.
fn shapes(settings: Settings, height: u32, star: u32) {
    let count = 10_000 * height;
    let mut graph = Graph::new(gpu(), settings, count, 3 * count);
    graph.check(count, (1..count).rev().map(|at| [at, at - 1]));
    graph.check(count, (0..count).map(|at| [at, (at + 1) % count]));
    graph.check(count, lattice(100, height));
    // The bodies that a star has no room for hang from it in a chain.
    graph.check(count, (0..count - 1).map(|at| [if at < star { count - 1 } else { at - 1 }, at]));
}

#[test]
fn a_million_in_a_reversed_chain_a_ring_a_lattice_and_a_star_as_islands() {
    shapes(island(), 100, u32::MAX);
}

#[test]
fn a_quarter_of_that_under_a_frontier() {
    shapes(frontier(), 25, 10_000);
}

#[test]
#[ignore = "needs 12 GB, and an adapter with bindings of 1 GiB"]
fn ten_million_bodies_with_27_million_contacts() {
    const N: u32 = 10_000_000;
    let gpu = crate::devices::shared().clone().with_timeout(std::time::Duration::from_secs(600));
    for settings in [island(), frontier()] {
        // Leaving out some of the pairs in one direction keeps the lattice in one piece.
        let pairs = || lattice(200, 250).filter(|[a, b]| a - b != 1 || a / 200 % 200 < 143);
        assert!(pairs().count() > 27_000_000);
        Graph::new(&gpu, settings, N, 27_100_000).check(N, pairs());
    }
}
