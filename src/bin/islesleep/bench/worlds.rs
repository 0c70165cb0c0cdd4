//! The worlds that are measured. `islesleep bench` and the criterion suite share them, so this file
//! and `rig.rs` depend only on the library.

use fastrand::Rng;
use islesleep::{Body, BodyHandle, Evaluator, Link, LinkHandle, Result};

/// The height of a stack, as in the `stacks` scene.
pub const STACK: usize = 5;

/// Dynamic bodies by index, and the pairs of them that touch.
#[derive(Clone)]
pub struct Graph {
    pub bodies: usize,
    pub links: Vec<[u32; 2]>,
}

/// A graph's handles in an evaluator.
pub struct Built {
    pub bodies: Vec<BodyHandle>,
    pub links: Vec<LinkHandle>,
}

impl Graph {
    /// A cubic pile in which each body touches its neighbours, less some links at random, for at
    /// most 2.7 links a body.
    pub fn pile(bodies: usize) -> Self {
        let side = (bodies as f64).cbrt().round().max(1.0) as usize;
        let all = || {
            let neighbours = move |i: usize| {
                let inside = [i % side + 1 < side, i / side % side + 1 < side, true];
                let steps = [1, side, side * side].into_iter().zip(inside);
                steps
                    .filter(move |&(step, inside)| inside && i + step < bodies)
                    .map(move |(step, _)| [i as u32, (i + step) as u32])
            };
            (0..bodies).flat_map(neighbours)
        };
        let (mut left, mut random) = (all().count(), Rng::with_seed(0));
        let mut links = Vec::with_capacity(left.min(bodies * 27 / 10));
        let wanted = links.capacity();
        for link in all() {
            if random.usize(..left) < wanted - links.len() {
                links.push(link);
            }
            left -= 1;
        }
        Self { bodies, links }
    }

    pub fn ring(bodies: usize) -> Self {
        Self { bodies, links: (0..bodies as u32).map(|i| [i, (i + 1) % bodies as u32]).collect() }
    }

    /// Body 0 touches every other.
    pub fn star(bodies: usize) -> Self {
        Self { bodies, links: (1..bodies as u32).map(|i| [0, i]).collect() }
    }

    /// Adds the graph, with its last body on the ground.
    pub fn build(&self, sleep: &mut Evaluator, body: &Body) -> Result<Built> {
        sleep.reserve(self.bodies + 1, self.links.len() + 1);
        let bodies: Vec<_> =
            (0..self.bodies).map(|_| sleep.add_body(body)).collect::<Result<_>>()?;
        let ground = sleep.add_body(&Body::fixed())?;
        sleep.add_link(&Link::contact(bodies[self.bodies - 1], ground), true)?;
        let links = self.links.iter().map(|&[a, b]| {
            sleep.add_link(&Link::contact(bodies[a as usize], bodies[b as usize]), true)
        });
        Ok(Built { links: links.collect::<Result<_>>()?, bodies })
    }

    /// The baseline for islands: a union-find from scratch over flat arrays, with path halving,
    /// that labels every body. Returns the number of islands.
    pub fn union_find(&self, parents: &mut Vec<u32>) -> usize {
        fn root(parents: &mut [u32], mut i: u32) -> u32 {
            while parents[i as usize] != i {
                parents[i as usize] = parents[parents[i as usize] as usize];
                i = parents[i as usize];
            }
            i
        }
        parents.clear();
        parents.extend(0..self.bodies as u32);
        for &[a, b] in &self.links {
            let (a, b) = (root(parents, a), root(parents, b));
            parents[a.max(b) as usize] = a.min(b);
        }
        let mut islands = 0;
        for i in 0..self.bodies {
            islands += usize::from(parents[i] as usize == i);
            parents[i] = parents[parents[i] as usize];
        }
        islands
    }
}

/// Stacks of boxes on the ground, of which about `awake` boxes, in stacks spread evenly over the
/// world, stay awake: the top box of such a stack may not sleep. The boxes under it are ready, so
/// every test and the island pass run in full. The other stacks start asleep.
pub fn stacks(sleep: &mut Evaluator, bodies: usize, awake: usize) -> Result<()> {
    sleep.reserve(bodies + 1, bodies);
    let ground = sleep.add_body(&Body::fixed())?;
    let (stacks, awake_stacks) = (bodies.div_ceil(STACK), awake.div_ceil(STACK));
    let side = stacks.isqrt() + 1;
    let mut below = ground;
    for i in 0..bodies {
        let (stack, level) = (i / STACK, i % STACK);
        let is_awake = (stack as u64 * awake_stacks as u64) % (stacks as u64) < awake_stacks as u64;
        let is_top = level + 1 == STACK || i + 1 == bodies;
        let body = Body::dynamic()
            .with_position([
                (stack % side) as f32 * 2.0,
                0.5 + level as f32,
                (stack / side) as f32 * 2.0,
            ])
            .with_radius(0.87)
            .with_asleep(!is_awake)
            .with_can_sleep(!(is_awake && is_top));
        let body = sleep.add_body(&body)?;
        sleep.add_link(&Link::contact(body, if level == 0 { ground } else { below }), true)?;
        below = body;
    }
    Ok(())
}

/// Changes a share of a graph's links at each step: half of the changes remove links at random, and
/// half put back those that the last step removed.
pub struct Churn {
    graph: Graph,
    built: Built,
    random: Rng,
    removed: Vec<usize>,
    chosen: Vec<usize>,
}

impl Churn {
    pub fn new(graph: Graph, built: Built) -> Self {
        Self { graph, built, random: Rng::with_seed(0), removed: Vec::new(), chosen: Vec::new() }
    }

    /// Chooses the next links to remove, one in two thousand.
    pub fn choose(&mut self) {
        let links = self.graph.links.len();
        self.chosen.clear();
        self.chosen.extend((0..links.div_ceil(2000)).map(|_| self.random.usize(..links)));
        self.chosen.sort_unstable();
        self.chosen.dedup();
    }

    pub fn apply(&mut self, sleep: &mut Evaluator) -> Result<()> {
        for &link in &self.removed {
            let [a, b] = self.graph.links[link].map(|end| self.built.bodies[end as usize]);
            self.built.links[link] = sleep.add_link(&Link::contact(a, b), true)?;
        }
        for &link in &self.chosen {
            sleep.remove_link(self.built.links[link], true)?;
        }
        std::mem::swap(&mut self.removed, &mut self.chosen);
        Ok(())
    }
}
