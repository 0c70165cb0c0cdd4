//! Seeded random games, held against plain Rapier. Every edit and query is made directly on the world.
//!
//! A twin world without an adapter gets the same edits, and after each step the game's poses and
//! velocities. All that a game can read must then be the same in both. Games are chaotic, so motion is
//! compared over short stretches: with a copy of the game that goes on with sleep off.
//!
//! `ISLESLEEP_GAMES=10000` plays more, and `ISLESLEEP_GAME=17` only that one, with its edits printed.

use fastrand::Rng;
use islesleep::{Backend, Evaluator, Policy, Settings, State};

use super::engine::prelude::*;
use super::reads::gap;
use super::tools::{Heard, Touching, copy, poses, reload};
use super::{Adapter, world_with_floor};

/// Colliders with the same odd `user_data` do not meet.
pub struct Teams;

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

pub struct Game {
    pub world: PhysicsWorld,
    pub sleep: Adapter,
    pub ground: RigidBodyHandle,
    /// Its steps have no length, so they only follow edits and find contacts.
    pub twin: PhysicsWorld,
    pub rng: Rng,
    /// What the events have said.
    pub touching: Touching,
    /// Colliders whose events were switched on or off. As in plain Rapier, theirs need not pair up.
    pub switched: Vec<ColliderHandle>,
    pub is_verbose: bool,
}

impl Game {
    fn step(&mut self) {
        let heard = Heard::default();
        self.sleep.step_with_events(&mut self.world, &Teams, &heard).unwrap();
        let mut events = heard.collisions.into_inner().unwrap();
        if self.is_verbose {
            let changes = self.sleep.evaluator().events().iter();
            let changes = changes.map(|it| (self.sleep.name(it.body()), it.to(), it.reason()));
            println!("step {:?} {events:?}", changes.collect::<Vec<_>>());
        }
        let is_switched = |side| self.switched.contains(&side);
        events.retain(|it| !is_switched(it.collider1()) && !is_switched(it.collider2()));
        self.touching.hear(events);
        self.compare_contacts();
        self.assert_contacts_are_linked();

        for (handle, body) in self.world.bodies.iter() {
            let is_awake = self.sleep.state(handle) == Some(State::Awake);
            assert!(!(is_awake && self.sleep.is_frozen(handle)), "{handle:?}");
            self.twin.bodies[handle].set_position(*body.position(), false);
            self.twin.bodies[handle].set_vels(*body.vels(), false);
        }
        self.twin.step_with_events(&Teams, &());
        self.compare_objects();
        self.compare_queries();
    }

    fn assert_contacts_are_linked(&self) {
        let world = &self.world;
        for pair in world.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
            let (a, b) = (pair.collider1, pair.collider2);
            let parents = [a, b].map(|side| world.colliders[side].parent());
            let mut bodies = parents.iter().flatten().map(|&body| &world.bodies[body]);
            if parents[0] != parents[1] && bodies.any(|it| it.is_dynamic() && it.is_enabled()) {
                let load = self.sleep.contact_load(world, a, b).unwrap();
                assert!(load.is_some(), "{a:?} and {b:?} touch, and have no link");
            }
        }
    }

    /// The game as it stands, in plain Rapier with sleep off.
    fn with_sleep_off(&self) -> PhysicsWorld {
        let mut world = copy(&self.world);
        self.sleep.try_clone().unwrap().release(&mut world);
        world.wake_up_all(true);
        for (_, body) in world.bodies.iter_mut() {
            *body.activation_mut() = RigidBodyActivation::cannot_sleep();
        }
        world
    }

    /// Takes a step, which a copy of the game must repeat exactly, and plain Rapier nearly.
    fn checked_step(&mut self) {
        let (before, mut off) = (copy(&self.world), self.with_sleep_off());
        let mut world = copy(&before);
        let mut sleep =
            if self.rng.bool() { reload(&self.sleep) } else { self.sleep.try_clone().unwrap() };
        sleep.step_with_events(&mut world, &Teams, &()).unwrap();
        off.step_with_events(&Teams, &());
        // A pipeline keeps the order in which it solves joints, which a copy of the world lacks.
        self.world = copy(&before);
        self.step();
        assert!(poses(&world) == poses(&self.world), "a copy goes another way");
        assert_eq!(sleep.evaluator().decision_hash(), self.sleep.evaluator().decision_hash());
        sleep.evaluator().validate().unwrap();

        // A joint that an edit has pulled apart snaps back with no bound on its force.
        for (handle, body) in world.bodies.iter().filter(|_| world.impulse_joints.is_empty()) {
            let [from, right] = [&before, &off].map(|it| it.bodies[handle].translation());
            let error = body.translation().distance(right);
            // Rapier pushes overlapping bodies apart by up to 5 cm a step. A frozen one joins in a step late.
            assert!(error < 0.1 + 0.5 * from.distance(right), "{handle:?} is {error} from {right}");
        }

        for pair in off.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
            let (a, b) = (pair.collider1, pair.collider2);
            let is_solved = |side: ColliderHandle| {
                let parent = off.colliders[side].parent().map(|it| &off.bodies[it]);
                parent.is_some_and(|it| it.is_dynamic() && it.is_enabled())
            };
            if (is_solved(a) || is_solved(b)) && gap(&before, [a, b]) < -0.005 {
                assert!(
                    sleep.contact_load(&world, a, b).unwrap().is_some(),
                    "{a:?} {b:?} have no link"
                );
            }
        }
    }

    /// No sleeper may fall when sleep is turned off.
    fn assert_nothing_floats(&self) {
        let mut off = self.with_sleep_off();
        let sleepers = self.world.bodies.iter().filter(|(handle, _)| {
            self.twin.bodies[*handle].is_dynamic()
                && self.sleep.state(*handle).is_some_and(|it| it != State::Awake)
        });
        // In this time a body falls 13 cm.
        (0..10).for_each(|_| off.step_with_events(&Teams, &()));
        for (handle, body) in sleepers {
            let fall = body.translation().y - off.bodies[handle].translation().y;
            assert!(
                fall < 0.1 || self.was_jammed(handle),
                "{handle:?} falls {fall}: {}",
                self.sleep.explain(handle).unwrap().unwrap()
            );
        }
    }

    /// Whether the forces that Rapier last found bear a body's weight, and come from bodies near enough for
    /// it to reuse their contacts. One that is jammed on an edge can stand with sleep off, and fall once a thaw has made
    /// Rapier find its contacts anew.
    fn was_jammed(&self, body: RigidBodyHandle) -> bool {
        let Self { world, sleep, .. } = self;
        let (evaluator, handle) = (sleep.evaluator(), sleep.handle(body).unwrap());
        let lift = evaluator.links_of(handle).unwrap().filter_map(|link| {
            let link = evaluator.link(link).unwrap();
            let (other, sign) = if link.a() == handle { (link.b(), 1.0) } else { (link.a(), -1.0) };
            let [own, others] =
                [body, sleep.rapier_handle(other)?].map(|it| world.bodies[it].colliders());
            let reused = world.integration_parameters.contact_recycle_distance();
            let touches = own.iter().any(|&a| others.iter().any(|&b| gap(world, [a, b]) < reused));
            Some(sign * link.load().force().filter(|_| touches)?[1])
        });
        lift.sum::<f32>() > 0.9 * world.gravity.length() * world.bodies[body].mass()
    }

    /// Nothing stays frozen, and the game gets its own sleep settings back.
    fn finish(mut self) {
        self.sleep.evaluator_mut().wake_all().unwrap();
        self.checked_step();
        assert!(self.world.bodies.iter().all(|(handle, _)| !self.sleep.is_frozen(handle)));
        self.sleep.release(&mut self.world);
        for (handle, body) in self.world.bodies.iter() {
            let [ours, right] = [body, &self.twin.bodies[handle]].map(|body| {
                let it = body.activation();
                (it.time_until_sleep, it.normalized_linear_threshold, it.angular_threshold)
            });
            assert_eq!(ours, right, "{handle:?}");
        }
    }
}

/// Returns how many edits met a frozen body. Every fourth game is under `island`.
fn play(seed: u64, is_verbose: bool) -> usize {
    let policy = if seed % 4 == 3 { Policy::Island } else { Policy::Frontier };
    let backend = if seed % 16 < 4 { Backend::cpu().verified() } else { Backend::cpu() };
    let sleep =
        Adapter::new(Evaluator::new(Settings::default().with_policy(policy), backend).unwrap());
    let ((world, ground), (mut twin, _)) = (world_with_floor(), world_with_floor());
    twin.integration_parameters.dt = 0.0;
    let (rng, touching, switched) = (Rng::with_seed(seed), Touching::default(), Vec::new());
    let mut game = Game { world, sleep, ground, twin, rng, touching, switched, is_verbose };
    game.build();
    game.twin.step_with_events(&Teams, &());
    (0..70).for_each(|_| game.step());
    let mut frozen = 0;
    for _ in 0..6 {
        frozen += (0..game.rng.usize(1..4)).filter(|_| game.edit()).count();
        game.compare_objects();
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

#[test]
fn random_games() {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    if let Some(seed) = number("ISLESLEEP_GAME") {
        play(seed, true);
        return;
    }
    let games = number("ISLESLEEP_GAMES").unwrap_or(200);
    let (mut frozen, mut failed) = (0, Vec::new());
    for seed in 0..games {
        match std::panic::catch_unwind(|| play(seed, false)) {
            Ok(count) => frozen += count as u64,
            Err(_) => {
                println!("that was seed {seed}");
                failed.push(seed);
            }
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    assert!(frozen > 2 * games, "only {frozen} edits met a frozen body");
}
