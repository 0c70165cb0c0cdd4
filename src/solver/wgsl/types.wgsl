// The records that the stages hand to each other. Units are metres, kilograms and seconds.

struct Config {
    gravity: vec3<f32>,
    dt: f32,
    substep: f32,
    // The side of a cell of the grid.
    cell: f32,
    joints: u32,
    // Whether bodies still come and go as the scene says.
    is_scripted: u32,
    buckets: u32,
    // The entries of the grid that all bodies share.
    grid_room: u32,
}

// Written by one thread, between passes.
struct Clock {
    step: u32,
    // A step searches for pairs twice: for the active bodies, and for those that these wake.
    searches: u32,
    // How many manifolds the finished searches found.
    manifolds: u32,
    // Whether every contact takes a new place in this step.
    repacks: u32,
    lost_contacts: u32,
    // Whether the grid is made afresh in this step, and how many entries it had when it last was.
    refiles: u32,
    fresh_entries: u32,
}

// The length of each list. One that passes its room goes on counting, so that a report can say what it needs.
struct Counters {
    contacts: atomic<u32>,
    joints: atomic<u32>,
    // The places in the list of contacts that a manifold holds.
    held_places: atomic<u32>,
    entries: atomic<u32>,
    // For the bodies that reach other cells in this step; and not zero if that will not do.
    wanted_entries: atomic<u32>,
    must_refile: atomic<u32>,
    movers: atomic<u32>,
    pairs: atomic<u32>,
    manifolds: atomic<u32>,
    awake_joints: atomic<u32>,
    large_searchers: atomic<u32>,
    // Not zero if a joint may have to be listed or struck off.
    joints_changed: atomic<u32>,
    // These last over the solver's life.
    most_entries: atomic<u32>,
    most_pairs: atomic<u32>,
    most_manifolds: atomic<u32>,
    most_contacts: atomic<u32>,
    forgotten: atomic<u32>,
    runaway: atomic<u32>,
    // The last step in which the driver ended a search.
    cut_short: atomic<u32>,
}

struct Body {
    position: vec3<f32>,
    world: u32,
    velocity: vec3<f32>,
    kind: u32,
    spin: vec3<f32>,
    // The last step in which it was moved, placed or removed.
    stamp: u32,
    rotation: vec4<f32>,
    half_extents: vec3<f32>,
    radius: f32,
    inertia: vec3<f32>,
    mass: f32,
    force: vec3<f32>,
    drag: f32,
    shape: u32,
    friction: f32,
    rolling_friction: f32,
    // A kinematic body turns back after so many steps.
    stroke: u32,
}

// A body during the substeps. Outside them all its vectors are zero, so a sleeper stands still at no cost.
struct Motion {
    velocity: vec3<f32>,
    inverse_mass: f32,
    spin: vec3<f32>,
    // Since the step began. Far from the origin, a position is too coarse to take a substep's move.
    shift: vec3<f32>,
    turn: vec3<f32>,
    inverse_inertia: mat3x3<f32>,
    // As the substep began.
    old_velocity: vec3<f32>,
    old_spin: vec3<f32>,
}

// What several threads may write of one body at once.
struct Tally {
    // For each round of colouring: a bit for each colour that is claimed, and above those for each that is contested.
    claims: array<atomic<u32>, ROUNDS>,
    // How many of its links have no colour, and the changes of velocity and spin that they ask for.
    uncoloured: atomic<u32>,
    nudges: array<atomic<i32>, 6>,
}

// The space that a body may take up in this step.
struct Bounds {
    low: vec3<f32>,
    world: u32,
    high: vec3<f32>,
    traits: u32,
    // Its earlier entries in the grid are out of date. NONE if all are.
    first_entry: u32,
}

const IS_PRESENT = 1u;
const IS_DYNAMIC = 2u;
// It is not filed by cells.
const IS_LARGE = 4u;
// Its pairs are found in the step's first search.
const SEARCHES_FIRST = 8u;
