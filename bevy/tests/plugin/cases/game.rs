//! A headless app, and the wall with a fan on it that most cases use.

use std::time::Duration;

use bevy::ecs::component::Mutable;
use bevy::time::{TimePlugin, TimeUpdateStrategy};

use super::prelude::*;

pub const FRAME: f32 = 1.0 / 60.0;
/// The top of the plinth. Bricks are 1 wide and 0.5 high.
const BASE: f32 = 0.25;

/// Who decides sleep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sleep {
    Rapiers,
    Ours,
}

/// Plays a game without the plugin and with it.
pub fn twins<T>(play: impl Fn(Sleep) -> T) -> [T; 2] {
    [Sleep::Rapiers, Sleep::Ours].map(play)
}

#[track_caller]
pub fn assert_near(plain: Vec3, ours: Vec3, within: f32) {
    assert!(plain.distance(ours) <= within, "{plain} without the plugin, and {ours} with it");
}

/// All the messages of one type since the start, or since they were last taken.
#[derive(Resource)]
struct Log<M>(Vec<M>);

fn keep_log<M: Message + Clone>(app: &mut App) {
    app.add_message::<M>().insert_resource(Log::<M>(Vec::new()));
    app.add_systems(Last, |mut new: MessageReader<M>, mut log: ResMut<Log<M>>| {
        log.0.extend(new.read().cloned());
    });
}

pub struct Game {
    pub app: App,
    sleep: Sleep,
    /// The length of a metre.
    pub unit: f32,
    /// Row by row from the bottom left.
    pub bricks: Vec<Entity>,
    pub plinth: Entity,
    /// It turns on the first brick of the top row, and so keeps the wall awake under Rapier's own sleep.
    pub fan: Entity,
}

impl Game {
    /// An app with neither plugin, which `sleep` says whether to expect.
    pub fn bare(sleep: Sleep) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, TransformPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(FRAME)));
        keep_log::<CollisionEvent>(&mut app);
        keep_log::<ContactForceEvent>(&mut app);
        keep_log::<PhysicsQuarantineEvent>(&mut app);
        keep_log::<BodySlept>(&mut app);
        keep_log::<BodyWoke>(&mut app);
        keep_log::<SleepError>(&mut app);
        let none = Entity::PLACEHOLDER;
        Self { app, sleep, unit: 1.0, bricks: Vec::new(), plinth: none, fan: none }
    }

    pub fn with_physics(sleep: Sleep, physics: impl Plugin) -> Self {
        let mut game = Self::bare(sleep);
        if sleep == Sleep::Ours {
            game.app.add_plugins(IslesleepPlugin::default());
        }
        game.app.add_plugins(physics);
        game
    }

    pub fn with(sleep: Sleep, set_up: impl FnOnce(&mut App)) -> Self {
        let mut game = Self::with_physics(sleep, RapierPhysicsPlugin::<()>::default());
        set_up(&mut game.app);
        game
    }

    /// A small wall that has yet to see a frame.
    pub fn new(sleep: Sleep) -> Self {
        let mut game = Self::with(sleep, |_| ());
        game.build_wall(14, 4);
        game
    }

    pub fn settled(sleep: Sleep) -> Self {
        let mut game = Self::new(sleep);
        game.settle();
        game
    }

    /// Each row is one brick shorter than the one below, so that no brick overhangs.
    pub fn build_wall(&mut self, columns: usize, rows: usize) {
        self.block(RigidBody::Fixed, [0.0, -0.5], [50.0, 0.5]);
        let middle = (columns - 1) as f32 * 0.525;
        self.plinth =
            self.block(RigidBody::Fixed, [middle, BASE / 2.0], [middle + 1.0, BASE / 2.0]);
        let mut first = (Entity::PLACEHOLDER, [0.0; 2]);
        for row in 0..rows {
            for column in 0..columns - row {
                let x = (column as f32 + row as f32 / 2.0) * 1.05;
                let place = [x, BASE + 0.25 + row as f32 * 0.5];
                let brick = self.block(RigidBody::Dynamic, place, [0.5, 0.25]);
                self.bricks.push(brick);
                first = if column == 0 { (brick, place) } else { first };
            }
        }
        let (mount, [x, y]) = first;
        self.fan = self.block(RigidBody::Dynamic, [x, y + 0.75], [0.3, 0.03]);
        let motor = hinge().local_anchor1(vect(0.0, 0.75 * self.unit)).motor_velocity(3.0, 10.0);
        self.insert(self.fan, ImpulseJoint::new(mount, motor));
    }

    /// A box with every component that the host writes back, so that all its echoes are in play.
    pub fn block(&mut self, kind: RigidBody, [x, y]: [f32; 2], half: [f32; 2]) -> Entity {
        let place = Transform::from_translation(Vec3::new(x, y, 0.0) * self.unit);
        let shape = cuboid(half[0] * self.unit, half[1] * self.unit);
        let written_back = (Velocity::zero(), Sleeping::default(), ReadMassProperties::default());
        self.spawn((kind, shape, place, written_back))
    }

    /// Runs until the wall has had time to rest, and checks that the plugin has let most of it sleep.
    #[track_caller]
    pub fn settle(&mut self) {
        self.run(120);
        let (asleep, all) = (self.sleepers().len(), self.bricks.len());
        match self.sleep {
            Sleep::Rapiers => assert_eq!(asleep, 0),
            Sleep::Ours => assert!(asleep * 2 > all, "{asleep} of {all} bricks sleep"),
        }
        assert_eq!(self.take::<SleepError>(), []);
    }

    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.app.update());
    }

    /// The bricks that sleep, going by the host's component.
    pub fn sleepers(&self) -> Vec<Entity> {
        self.bricks.iter().copied().filter(|&brick| self.sleeps(brick)).collect()
    }

    pub fn sleeps(&self, body: Entity) -> bool {
        self.get::<Sleeping>(body).sleeping
    }

    /// The top brick that is farthest from the fan. Nothing rests on it.
    pub fn corner(&self) -> Entity {
        *self.bricks.last().unwrap()
    }

    pub fn place(&self, body: Entity) -> Vec3 {
        self.get::<Transform>(body).translation / self.unit
    }

    /// The impulse that adds this velocity.
    pub fn impulse_for(&self, body: Entity, velocity: Vect) -> Vect {
        velocity * self.unit * self.get::<ReadMassProperties>(body).mass
    }

    pub fn kick(&mut self, body: Entity, velocity: Vect) {
        let impulse = self.impulse_for(body, velocity);
        self.insert(body, ExternalImpulse { impulse, ..default() });
    }

    pub fn context(&mut self) -> Entity {
        let world = self.app.world_mut();
        world.query_filtered::<Entity, With<DefaultRapierContext>>().single(world).unwrap()
    }

    pub fn configure(&mut self) -> Mut<'_, RapierConfiguration> {
        let context = self.context();
        self.edit(context)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    pub fn despawn(&mut self, entity: Entity) {
        assert!(self.app.world_mut().despawn(entity));
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.app.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.app.world_mut().entity_mut(entity).remove::<B>();
    }

    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.app.world().get::<C>(entity).is_some()
    }

    #[track_caller]
    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.app.world().get(entity).unwrap()
    }

    pub fn edit<C: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Mut<'_, C> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    pub fn take<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.app.world_mut().resource_mut::<Log<M>>().0)
    }
}
