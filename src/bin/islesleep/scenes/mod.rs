//! The Rapier scenes that the command line, the tests and the benchmarks share.
//!
//! Scenes are in metres, and know nothing of who decides sleep. Tests and benchmarks include this
//! folder by path, so it depends only on `rapier3d`, `islesleep` and `std`.

mod buildings;
mod chains;
mod heaps;
mod layout;
mod locomotive;
mod mechanisms;
mod piles;
mod simulation;
mod stage;
mod yards;

use layout::Layout;
pub use simulation::{Simulation, Sleep, StepTime};

/// A scene's entry in [`SCENES`].
#[derive(Clone, Copy, Debug)]
pub struct Scene {
    /// The name on the command line.
    pub name: &'static str,
    /// What happens, in one line.
    pub description: &'static str,
    /// The number of dynamic bodies at the start, by default.
    pub bodies: usize,
    /// The number of steps that shows all of it.
    pub steps: u64,
    /// Whether it can be built with another number of bodies.
    pub scales: bool,
    build: fn(&mut Layout, usize),
}

/// Every Rapier scene.
pub const SCENES: &[Scene] = &[
    Scene {
        name: "stacks",
        description: "separate stacks of five boxes, set down on the ground",
        bodies: 1000,
        steps: 120,
        scales: true,
        build: piles::stacks,
    },
    Scene {
        name: "rain",
        description: "boxes of mixed sizes fall into a bin and form a heap",
        bodies: 500,
        steps: 900,
        scales: true,
        build: piles::rain,
    },
    Scene {
        name: "bridge",
        description: "hinged planks between two piers, dropped from level",
        bodies: chains::PLANKS,
        steps: 1800,
        scales: false,
        build: |layout, _| chains::bridge(layout),
    },
    Scene {
        name: "spinners",
        description: "balls of three sizes spin freely at three speeds",
        bodies: 9,
        steps: 240,
        scales: false,
        build: |layout, _| mechanisms::spinners(layout),
    },
    Scene {
        name: "slow-hinge",
        description: "motors turn three cubes at 0.01, 0.05 and 0.1 rad/s",
        bodies: 3,
        steps: 600,
        scales: false,
        build: |layout, _| mechanisms::slow_hinge(layout),
    },
    Scene {
        name: "slow-slider",
        description: "a servo and a motor slide two cubes, under the speed limit",
        bodies: 2,
        steps: 1200,
        scales: false,
        build: |layout, _| mechanisms::slow_slider(layout),
    },
    Scene {
        name: "heavy-mechanism",
        description: "500 kg hangs from a linkage of five 1 kg links",
        bodies: 6,
        steps: 1200,
        scales: false,
        build: |layout, _| chains::heavy_mechanism(layout),
    },
    Scene {
        name: "locomotive",
        description: "a steam engine's frame, wheels, rods and pistons, set on a track",
        bodies: 44,
        steps: 420,
        scales: false,
        build: |layout, _| locomotive::locomotive(layout),
    },
    Scene {
        name: "rotor-pile",
        description: "a square pyramid of boxes with a motor-driven rotor on top",
        bodies: 2871,
        steps: 600,
        scales: true,
        build: piles::rotor_pile,
    },
    Scene {
        name: "rotor-pile-hit",
        description: "the rotor's pyramid, struck by a ball at 12 m/s",
        bodies: 2871,
        steps: 900,
        scales: true,
        build: piles::rotor_pile_hit,
    },
    Scene {
        name: "seesaw",
        description: "a weight is laid gently on one end of a sleeping seesaw",
        bodies: 3,
        steps: 600,
        scales: false,
        build: |layout, _| mechanisms::seesaw(layout),
    },
    Scene {
        name: "loaded-bridge",
        description: "five planks' weight is laid gently on the sleeping bridge",
        bodies: chains::PLANKS,
        steps: 3600,
        scales: false,
        build: |layout, _| chains::loaded_bridge(layout),
    },
    Scene {
        name: "pushed-chain",
        description: "one link of a sleeping hinged chain is given 5 m/s",
        bodies: 20,
        steps: 360,
        scales: false,
        build: |layout, _| chains::pushed_chain(layout),
    },
    Scene {
        name: "pulled-support",
        description: "a box is slid slowly from under a sleeping stack",
        bodies: 5,
        steps: 1500,
        scales: false,
        build: |layout, _| mechanisms::pulled_support(layout),
    },
    Scene {
        name: "walker",
        description: "a character runs and jumps on a settled heap of boxes and rocks",
        bodies: 2049,
        steps: 1800,
        scales: true,
        build: |layout, bodies| heaps::walker(layout, bodies.saturating_sub(1)),
    },
    Scene {
        name: "dozer",
        description: "a kinematic blade clears the edge of the same heap",
        bodies: 2048,
        steps: 1500,
        scales: true,
        build: heaps::dozer,
    },
    Scene {
        name: "tower",
        description: "a bullet hits a hollow brick tower every two seconds",
        bodies: 800,
        steps: 1800,
        scales: true,
        build: buildings::tower,
    },
    Scene {
        name: "warehouse",
        description: "a crate falls on a stepped heap of crates every second",
        bodies: 451,
        steps: 2160,
        scales: true,
        build: heaps::warehouse,
    },
    Scene {
        name: "wall",
        description: "a fan spins on a tall wall of crates",
        bodies: 211,
        steps: 1200,
        scales: true,
        build: buildings::wall,
    },
    Scene {
        name: "frame",
        description: "an unbalanced engine runs on a welded frame of three storeys",
        bodies: 289,
        steps: 1800,
        scales: true,
        build: buildings::frame,
    },
    Scene {
        name: "slow-giant",
        description: "two tonnes glide slowly into a frozen wall of crates",
        bodies: 16,
        steps: 600,
        scales: false,
        build: |layout, _| buildings::slow_giant(layout),
    },
    Scene {
        name: "ragdolls",
        description: "a heap of ragdolls, one of which twitches",
        bodies: 300,
        steps: 1800,
        scales: true,
        build: heaps::ragdolls,
    },
    Scene {
        name: "truck",
        description: "a truck scrapes along a block of crates, backs up and parks",
        bodies: 581,
        steps: 1200,
        scales: true,
        build: |layout, bodies| yards::truck(layout, bodies.saturating_sub(5).max(1)),
    },
    Scene {
        name: "collapse",
        description: "a wrecking ball brings down a corner of a building of posts and slabs",
        bodies: 480,
        steps: 1200,
        scales: true,
        build: yards::collapse,
    },
    Scene {
        name: "pusher",
        description: "a kinematic ram shoves the top layer of a block of crates",
        bodies: 576,
        steps: 1440,
        scales: true,
        build: yards::pusher,
    },
    Scene {
        name: "marbles",
        description: "a marble drops into a bin of marbles every second",
        bodies: 576,
        steps: 1800,
        scales: true,
        build: yards::marbles,
    },
];

/// The scenes of the example solver, which put nothing into Rapier.
const GPU_SCENES: &[Scene] = &[
    Scene {
        name: "pour",
        description: "on the GPU: 30 grains a second fall on a heap",
        bodies: 5000,
        steps: 1800,
        scales: true,
        build: |_, _| {},
    },
    Scene {
        name: "worlds",
        description: "on the GPU: worlds of 32 grains, each of which is reset every ten seconds",
        bodies: 32_000,
        steps: 1200,
        scales: true,
        build: |_, _| {},
    },
    Scene {
        name: "city",
        description: "on the GPU: a town of brick houses, frames and bridges is wrecked bit by bit",
        bodies: 5000,
        steps: 600,
        scales: true,
        build: |_, _| {},
    },
];

impl Scene {
    /// Whether a solver on the GPU simulates it, in place of Rapier.
    pub fn is_on_gpu(&self) -> bool {
        GPU_SCENES.iter().any(|scene| scene.name == self.name)
    }
}

/// The scenes of both kinds.
pub fn all() -> impl Iterator<Item = &'static Scene> {
    SCENES.iter().chain(GPU_SCENES)
}

/// Finds a scene by name, in any letter case and with `_` for `-`.
pub fn find(name: &str) -> Option<&'static Scene> {
    let name = name.replace('_', "-");
    all().find(|scene| scene.name.eq_ignore_ascii_case(&name))
}
