//! An island is supported while it has a link to the ground, and for the delay after losing its
//! last. Random graphs are held to that sentence, with islands found here by flooding.

use std::collections::BTreeSet;

use islesleep::{Backend, Body, Cause};

use crate::host::*;

const BODIES: usize = 7;
/// Stands for the ground among the bodies' numbers.
const GROUND: usize = BODIES;

/// The island of `first`, and whether it has a link to the ground.
fn flood(pairs: &[[usize; 2]], first: usize) -> (BTreeSet<usize>, bool) {
    let (mut island, mut queue) = (BTreeSet::from([first]), vec![first]);
    while let Some(body) = queue.pop() {
        let others = pairs.iter().filter(|pair| pair.contains(&body)).map(|[a, b]| a + b - body);
        queue.extend(others.filter(|&other| island.insert(other) && other != GROUND));
    }
    let is_grounded = island.remove(&GROUND);
    (island, is_grounded)
}

#[test]
fn support_ends_one_delay_after_the_last_link_to_the_ground() {
    let mut judged = [0; 3];
    for seed in 0..40 {
        let (mut random, mut host) =
            (fastrand::Rng::with_seed(seed), Host::new(&island(), Backend::cpu()));
        let mut bodies: Vec<_> = (0..BODIES).map(|_| host.add(Body::dynamic())).collect();
        bodies.push(host.ground());
        let (mut pairs, mut links) = (Vec::new(), Vec::new());
        // For each body, the last step at which it was grounded, and its island in the step after.
        let mut history = vec![(None::<u32>, BTreeSet::new()); BODIES];
        for step in 0..600 {
            if random.u32(..12) == 0 {
                let pair = [random.usize(..BODIES), random.usize(..=BODIES + 2).min(GROUND)];
                if random.usize(..8) < links.len() {
                    let index = random.usize(..links.len());
                    pairs.swap_remove(index);
                    host.remove_link(links.swap_remove(index), true).unwrap();
                } else if pair[0] != pair[1] {
                    pairs.push(pair);
                    links.push(host.touch(bodies[pair[0]], bodies[pair[1]]));
                }
            }
            // A fresh anchor, and a shift that only strict rest objects to.
            host.wake_all().unwrap();
            host.step_with(|_, motion| motion.position[0] += 1e-3);

            let islands: Vec<_> = (0..BODIES).map(|body| flood(&pairs, body)).collect();
            for ((last, then), (island, is_grounded)) in history.iter_mut().zip(&islands) {
                if *is_grounded {
                    *last = Some(step);
                } else if last.is_some_and(|last| last + 1 == step) {
                    then.clone_from(island);
                }
            }
            for (body, (island, is_grounded)) in islands.iter().enumerate() {
                let is_supported =
                    !matches!(host.explain(bodies[body]).unwrap().cause, Cause::Failing(_));
                let lost_lately =
                    |body: &usize| history[*body].0.is_some_and(|last| step - last < DELAY);
                // An island that has changed since may go either way.
                let (case, expected) = match island {
                    _ if *is_grounded => (0, true),
                    _ if lost_lately(&body) && history[body].1 == *island => (1, true),
                    _ if !island.iter().any(lost_lately) => (2, false),
                    _ => continue,
                };
                assert_eq!(is_supported, expected, "seed {seed}, step {step}, body {body}");
                judged[case] += 1;
            }
        }
    }
    assert!(judged.iter().all(|&count| count > 1000), "{judged:?}");
}
