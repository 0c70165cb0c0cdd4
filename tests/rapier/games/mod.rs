//! Seeded random games under both policies, held against plain Rapier.
//!
//! A twin world without an adapter gets the same edits, and must end with the same properties. Games
//! are chaotic, so motion and events are compared over short stretches: with a copy of the game that
//! goes on with sleep off.
//!
//! `ISLESLEEP_GAMES=10000` plays more, and `ISLESLEEP_GAME=17` only that one, with its edits printed.

mod edits;

use fastrand::Rng;
use islesleep::rapier::Adapter;
use islesleep::{Backend, Evaluator, Policy, State};
use rapier3d::parry::query;
use rapier3d::prelude::*;

use crate::rig::{GRAVITY, Rig, Touching, copy, poses, reload, settings};

/// Colliders with the same odd `user_data` do not meet.
struct Teams;

impl Teams {
    fn allow(context: &PairFilterContext) -> bool {
        let [a, b] =
            [context.collider1, context.collider2].map(|it| context.colliders[it].user_data);
        a != b || a % 2 == 0
    }
}

impl PhysicsHooks for Teams {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        Self::allow(context).then_some(SolverFlags::COMPUTE_RIGID_IMPULSES)
    }

    fn filter_intersection_pair(&self, context: &PairFilterContext) -> bool {
        Self::allow(context)
    }
}

struct Game {
    rig: Rig,
    twin: PhysicsWorld,
    rng: Rng,
    touching: Touching,
    is_verbose: bool,
}

impl Game {
    fn step(&mut self) {
        let Rig { world, sleep, heard, .. } = &mut self.rig;
        sleep.step_with_events(world, &Teams, heard).unwrap();
        if self.is_verbose {
            let changes = sleep
                .evaluator()
                .events()
                .iter()
                .map(|it| (sleep.name(it.body()), it.to(), it.reason()));
            let changes: Vec<_> = changes.collect();
            println!("step {changes:?} {:?}", heard.collisions.lock().unwrap());
        }
        for (handle, body) in world.bodies.iter() {
            let (is_frozen, own) = (sleep.is_frozen(handle), self.twin.bodies[handle].body_type());
            assert_eq!(
                if is_frozen { RigidBodyType::Dynamic } else { body.body_type() },
                own,
                "{handle:?}"
            );
            assert!(!is_frozen || sleep.state(handle) != Some(State::Awake), "{handle:?}");
        }
        self.touching.hear(self.rig.events());
    }

    /// The game as it stands, in plain Rapier with sleep off.
    fn with_sleep_off(&self) -> PhysicsWorld {
        let mut world = copy(&self.rig.world);
        self.rig.sleep.try_clone().unwrap().release(&mut world);
        world.wake_up_all(true);
        world
            .bodies
            .iter_mut()
            .for_each(|(_, body)| *body.activation_mut() = RigidBodyActivation::cannot_sleep());
        world
    }

    /// Takes a step, which a copy of the game must repeat exactly, and plain Rapier nearly.
    fn checked_step(&mut self) {
        let (before, mut off) = (copy(&self.rig.world), self.with_sleep_off());
        let mut world = copy(&before);
        let mut sleep = if self.rng.bool() {
            reload(&self.rig.sleep)
        } else {
            self.rig.sleep.try_clone().unwrap()
        };
        sleep.step_with_events(&mut world, &Teams, &()).unwrap();
        off.step_with_events(&Teams, &());
        // A pipeline keeps the order in which it solves joints, which a copy of the world lacks.
        self.rig.world = copy(&before);
        self.step();
        assert_eq!(poses(&world), poses(&self.rig.world));
        assert_eq!(sleep.evaluator().decision_hash(), self.rig.sleep.evaluator().decision_hash());
        sleep.evaluator().validate().unwrap();

        // A joint that an edit has pulled apart snaps back with no bound on its force.
        for (handle, body) in world.bodies.iter().filter(|_| world.impulse_joints.is_empty()) {
            let [from, right] = [&before, &off].map(|it| it.bodies[handle].translation());
            let error = body.translation().distance(right);
            // Rapier pushes overlapping bodies apart by up to 5 cm a step. A frozen one joins in a step late.
            assert!(error < 0.1 + 0.5 * from.distance(right), "{handle:?} is {error} from {right}");
        }

        let asks = |side: ColliderHandle| {
            self.twin.colliders[side].active_events().contains(ActiveEvents::COLLISION_EVENTS)
        };
        let right = Touching::in_world(&off, |_| true);
        for &(pair, is_sensor) in right.0.union(&self.touching.0) {
            let [a, b] =
                pair.map(|(index, generation)| ColliderHandle::from_raw_parts(index, generation));
            let (is_true, is_told) = (
                right.0.contains(&(pair, is_sensor)),
                self.touching.0.contains(&(pair, is_sensor)),
            );
            assert!(
                before.colliders.contains(a) && before.colliders.contains(b),
                "{pair:?} never stopped"
            );
            let gap = gap(&before, [a, b]);
            if is_true && gap < -0.005 {
                assert!(is_told || !(asks(a) || asks(b)), "{pair:?} never started: {gap}");
                let is_solved = |side: ColliderHandle| {
                    off.colliders[side].parent().is_some_and(|it| {
                        off.bodies[it].is_dynamic() && off.bodies[it].is_enabled()
                    })
                };
                let is_linked = sleep.contact_load(&world, a, b).unwrap().is_some();
                assert!(
                    is_linked || is_sensor || !(is_solved(a) || is_solved(b)),
                    "{pair:?} pass through"
                );
            } else if !is_true {
                // Pairs come and go within the distance for which Rapier reuses its contacts.
                assert!((-0.005..0.1).contains(&gap), "{pair:?} never stopped: {gap}");
            }
        }
    }

    /// No sleeper may fall when sleep is turned off.
    fn assert_nothing_floats(&self) {
        let mut off = self.with_sleep_off();
        let sleepers = self.rig.world.bodies.iter().filter(|(handle, _)| {
            self.twin.bodies[*handle].is_dynamic()
                && self.rig.sleep.state(*handle).is_some_and(|it| it != State::Awake)
        });
        // In this time a body falls 13 cm.
        (0..10).for_each(|_| off.step_with_events(&Teams, &()));
        for (handle, body) in sleepers {
            let fall = body.translation().y - off.bodies[handle].translation().y;
            assert!(
                fall < 0.1 || self.was_jammed(handle),
                "{handle:?} falls {fall}: {}",
                self.rig.sleep.explain(handle).unwrap().unwrap()
            );
        }
    }

    /// Whether the forces that Rapier last found bear a body's weight, and come from bodies that it still
    /// touches. One that is jammed on an edge can stand with sleep off, and fall once a thaw has made
    /// Rapier find its contacts anew.
    fn was_jammed(&self, body: RigidBodyHandle) -> bool {
        let Rig { world, sleep, .. } = &self.rig;
        let (evaluator, handle) = (sleep.evaluator(), sleep.handle(body).unwrap());
        let lift = evaluator.links_of(handle).unwrap().filter_map(|link| {
            let link = evaluator.link(link).unwrap();
            let (other, sign) = if link.a() == handle { (link.b(), 1.0) } else { (link.a(), -1.0) };
            let [own, others] =
                [body, sleep.rapier_handle(other)?].map(|it| world.bodies[it].colliders());
            let touches = own.iter().any(|&a| others.iter().any(|&b| gap(world, [a, b]) < 0.005));
            Some(sign * link.load().force().filter(|_| touches)?[1])
        });
        lift.sum::<f32>() > 0.9 * GRAVITY * world.bodies[body].mass()
    }

    /// Nothing stays frozen, and no edit was lost.
    fn finish(mut self) {
        self.rig.sleep.evaluator_mut().wake_all().unwrap();
        self.checked_step();
        let Rig { mut world, sleep, .. } = self.rig;
        assert!(world.bodies.iter().all(|(handle, _)| !sleep.is_frozen(handle)));
        sleep.release(&mut world);
        for (ours, right) in properties(&world).into_iter().zip(properties(&self.twin)) {
            assert_eq!(ours, right);
        }
    }
}

/// The distance between two colliders, as their bodies stand.
fn gap(world: &PhysicsWorld, pair: [ColliderHandle; 2]) -> f32 {
    let [a, b] = pair.map(|handle| {
        let collider = &world.colliders[handle];
        let parent = collider.parent().zip(collider.position_wrt_parent());
        (
            parent.map_or(*collider.position(), |(body, offset)| {
                world.bodies[body].position() * offset
            }),
            collider.shape(),
        )
    });
    query::contact(&a.0, a.1, &b.0, b.1, 1.0).unwrap().map_or(1.0, |contact| contact.dist)
}

/// All that the user can set, apart from motion.
fn properties(world: &PhysicsWorld) -> Vec<String> {
    let bodies = world.bodies.iter().map(|(handle, it)| {
        let timer = it.activation();
        let sleep =
            (timer.time_until_sleep, timer.normalized_linear_threshold, timer.angular_threshold);
        let forces = (it.user_force(), it.user_torque(), it.gravity_scale(), it.linear_damping());
        let solving = (
            it.locked_axes(),
            it.dominance_group(),
            it.additional_pgs_iterations(),
            it.is_ccd_enabled(),
        );
        format!(
            "{handle:?} {:?} {} {sleep:?} {forces:?} {solving:?} {}",
            it.body_type(),
            it.is_enabled(),
            it.user_data
        )
    });
    let colliders = world.colliders.iter().map(|(handle, it)| {
        format!(
            "{handle:?} {:?} {:?} {:?}",
            it.active_events(),
            it.active_collision_types(),
            it.parent()
        )
    });
    bodies.chain(colliders).collect()
}

/// Returns how many edits met a frozen body.
fn play(seed: u64, policy: Policy, is_verbose: bool) -> usize {
    let mut rig = Rig::new(policy);
    let backend = if seed.is_multiple_of(8) { Backend::cpu().verified() } else { Backend::cpu() };
    rig.sleep = Adapter::new(Evaluator::new(settings(policy), backend).unwrap());
    let twin = copy(&rig.world);
    let mut game =
        Game { rig, twin, rng: Rng::with_seed(seed), touching: Touching::default(), is_verbose };
    game.build();
    (0..70).for_each(|_| game.step());
    let mut frozen = 0;
    for _ in 0..6 {
        frozen += (0..game.rng.usize(1..4)).filter(|_| game.edit()).count();
        game.twin.step_with_events(&Teams, &());
        game.checked_step();
        for _ in 0..[0, 2, 30, 70][game.rng.usize(..4)] {
            game.step();
        }
        game.checked_step();
    }
    (0..60).for_each(|_| game.step());
    game.assert_nothing_floats();
    game.finish();
    frozen
}

fn play_all(policy: Policy) {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    if let Some(seed) = number("ISLESLEEP_GAME") {
        play(seed, policy, true);
        return;
    }
    let games = number("ISLESLEEP_GAMES").unwrap_or(200);
    let (mut frozen, mut failed) = (0, Vec::new());
    for seed in 0..games {
        match std::panic::catch_unwind(|| play(seed, policy, false)) {
            Ok(count) => frozen += count as u64,
            Err(_) => {
                println!("that was seed {seed} under {policy}");
                failed.push(seed);
            }
        }
    }
    assert!(failed.is_empty(), "under {policy}, these seeds fail: {failed:?}");
    assert!(
        policy == Policy::Island || frozen > 2 * games,
        "only {frozen} edits met a frozen body"
    );
}

#[test]
fn random_games_under_island() {
    play_all(Policy::Island);
}

#[test]
fn random_games_under_frontier() {
    play_all(Policy::Frontier);
}
