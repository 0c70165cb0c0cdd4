//! The levels and the edits of the random games. Each is made on the game's world and on its twin.

use super::engine::prelude::*;
use super::game::Game;
use super::{cuboid, dynamic};

impl Game {
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.rng.f32()
    }

    pub fn vector(&mut self, size: f32) -> Vector {
        Vector::from_array(std::array::from_fn(|_| self.between(-size, size)))
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    fn both<T: PartialEq + std::fmt::Debug>(&mut self, edit: impl Fn(&mut PhysicsWorld) -> T) -> T {
        let result = edit(&mut self.world);
        assert_eq!(edit(&mut self.twin), result);
        result
    }

    fn types(&mut self) -> ActiveCollisionTypes {
        use ActiveCollisionTypes as Types;
        let usual = Types::default();
        let odd = [usual - Types::DYNAMIC_KINEMATIC, usual - Types::DYNAMIC_DYNAMIC, Types::all()];
        if self.one_in(4) { odd[self.rng.usize(..3)] } else { usual }
    }

    fn dress(&mut self, shape: ColliderBuilder) -> ColliderBuilder {
        let filters = ActiveHooks::FILTER_CONTACT_PAIRS | ActiveHooks::FILTER_INTERSECTION_PAIR;
        let shape = if self.one_in(6) { shape.active_hooks(filters) } else { shape };
        let shape = if self.one_in(3) {
            shape
        } else {
            shape.active_events(ActiveEvents::COLLISION_EVENTS)
        };
        shape.user_data(self.rng.u128(..8))
    }

    /// Two rows of stacks that touch, each with a body on top that never sleeps.
    pub fn build(&mut self) {
        for x in [0.0, 5.0] {
            let (columns, rows) = (self.rng.usize(1..4), self.rng.usize(1..4));
            for i in 0..columns * rows {
                // With equal heights, a box could stand on the very corners of its neighbours.
                let height = 1.0 - 0.1 * (i / rows) as f32;
                let body = dynamic(x + (i / rows) as f32, ((i % rows) as f32 + 0.5) * height);
                let shape = self.dress(cuboid(0.5, height / 2.0, 0.5));
                self.both(|world| world.insert(body.clone(), shape.clone()));
            }
            let restless = dynamic(x, rows as f32 + 0.1).can_sleep(false);
            self.both(|world| world.insert(restless.clone(), cuboid(0.1, 0.1, 0.1)));
        }
    }

    pub fn any_body(&mut self) -> Option<RigidBodyHandle> {
        let bodies: Vec<_> = self.twin.bodies.iter().map(|(handle, _)| handle).skip(1).collect();
        self.rng.choice(bodies)
    }

    /// Makes one edit, and returns whether its body was frozen.
    pub fn edit(&mut self) -> bool {
        let Some(body) = self.any_body() else { return false };
        let was_frozen = self.sleep.is_frozen(body);
        match self.rng.u8(..12) {
            0..=1 => self.insert_near(body),
            2..=5 => self.edit_body(body),
            6..=8 => self.edit_collider(body),
            9 => self.edit_joint(body),
            10 => self.remove(body),
            _ => self.call_adapter(body),
        }
        // Plain Rapier panics at a joint between a disabled body and one that cannot move.
        let is_fatal = |(_, joint): &(_, &ImpulseJoint)| {
            let ends = [joint.body1(), joint.body2()].map(|end| &self.twin.bodies[end]);
            ends.iter().any(|end| !end.is_enabled())
                && ends.iter().all(|end| !end.is_enabled() || end.is_fixed())
        };
        for joint in
            self.twin.impulse_joints().filter(is_fatal).map(|(joint, _)| joint).collect::<Vec<_>>()
        {
            self.both(|world| world.remove_impulse_joint(joint).is_some());
        }
        was_frozen
    }

    fn tell(&self, what: std::fmt::Arguments) {
        if self.is_verbose {
            println!("edit: {what}");
        }
    }

    fn insert_near(&mut self, body: RigidBodyHandle) {
        let (at, size) =
            (self.world.bodies[body].translation() + self.vector(1.5), self.between(0.1, 0.6));
        let shape =
            if self.rng.bool() { ColliderBuilder::ball(size) } else { cuboid(size, 0.3, 0.4) };
        let shape = self.dress(shape).sensor(self.one_in(3)).active_collision_types(self.types());
        let (kind, velocity) = (self.rng.u8(..6), self.vector(1.0));
        self.tell(format_args!(
            "insert {kind} at {at}, sensor: {}, {:?}",
            shape.is_sensor, shape.active_collision_types
        ));
        let new = match kind {
            0 => RigidBodyBuilder::fixed(),
            1 => RigidBodyBuilder::kinematic_velocity_based().linvel(velocity),
            2 => RigidBodyBuilder::dynamic().linvel(velocity * 10.0).ccd_enabled(true),
            3 => RigidBodyBuilder::dynamic().enabled(!self.one_in(4)),
            _ => {
                let (place, parent) = if kind == 4 { (at, None) } else { (velocity, Some(body)) };
                self.both(|world| world.insert_collider(shape.clone().translation(place), parent));
                return;
            }
        };
        self.both(|world| {
            world.insert(new.clone().translation(at.with_y(at.y.max(0.3))), shape.clone())
        });
    }

    fn edit_body(&mut self, body: RigidBodyHandle) {
        let (kind, vector, number) = (self.rng.u8(..19), self.vector(1.0), self.between(0.3, 2.0));
        let (flag, at) = (self.rng.bool(), self.world.bodies[body].translation());
        let types = [
            RigidBodyType::Dynamic,
            RigidBodyType::Fixed,
            RigidBodyType::KinematicVelocityBased,
            RigidBodyType::KinematicPositionBased,
        ];
        let body_type = types[self.rng.usize(..4)];
        let edit = |it: &mut RigidBody| match kind {
            0 => it.apply_impulse(vector * 4.0, true),
            1 => it.add_force(vector * 3.0, true),
            2 => it.add_force(vector * 0.01, false),
            3 => it.set_linvel(vector * 2.0, true),
            4 => it.set_body_type(body_type, true),
            5 => it.set_translation(at + vector.with_y(vector.y.abs()), flag),
            6 => it.set_enabled(!it.is_enabled()),
            7 => it.set_gravity_scale(number, true),
            8 => it.set_additional_mass(number * 5.0, true),
            9 => it.lock_rotations(flag, true),
            10 => it.set_dominance_group(i8::from(flag)),
            11 => it.reset_forces(true),
            12 => {
                *it.activation_mut() = if flag {
                    RigidBodyActivation::cannot_sleep()
                } else {
                    RigidBodyActivation::active()
                }
            }
            13 => it.activation_mut().time_until_sleep = number / 2.0,
            14 => it.set_linear_damping(number),
            15 => it.apply_impulse_at_point(vector * 2.0, at + Vector::Y * 0.3, true),
            16 => it.lock_translations(flag, true),
            17 => it.set_additional_solver_iterations(usize::from(flag)),
            _ => it.user_data += 1,
        };
        self.tell(format_args!("body {body:?}, {kind}, {flag}, {body_type:?}"));
        self.both(|world| edit(&mut world.bodies[body]));
        if kind == 4 {
            // While the body was position-based, the twin could not be given its velocity.
            self.twin.bodies[body].set_vels(*self.world.bodies[body].vels(), false);
        }
    }

    fn edit_collider(&mut self, body: RigidBodyHandle) {
        let all: Vec<_> = self.twin.colliders.iter().map(|(handle, _)| handle).skip(1).collect();
        let own = self.twin.bodies[body].colliders().to_vec();
        let choice = if self.one_in(4) { all } else { own };
        let Some(collider) = self.rng.choice(choice) else { return };
        let (kind, vector, number) = (self.rng.u8(..12), self.vector(0.5), self.between(0.2, 0.7));
        let (flag, types) = (self.rng.bool(), self.types());
        self.tell(format_args!("collider {collider:?}, {kind}, {flag}, {types:?}"));
        let groups = if flag { InteractionGroups::all() } else { InteractionGroups::none() };
        let edit = |it: &mut Collider| match kind {
            0 => it.set_sensor(!it.is_sensor()),
            1 => it.set_enabled(!it.is_enabled()),
            2 => it.set_collision_groups(groups),
            3 => it.set_solver_groups(groups),
            // Rapier would keep the contacts of a box that became another box.
            4 => it.set_shape(SharedShape::ball(number)),
            5 => it.set_friction(number),
            6 => it.set_density(number * 5.0),
            7 if it.parent().is_some() => it.set_translation_wrt_parent(vector),
            7 => it.set_translation(it.translation() + vector),
            8 => {
                it.set_active_events(it.active_events() | ActiveEvents::CONTACT_FORCE_EVENTS);
                it.set_contact_force_event_threshold(number * 100.0);
            }
            11 => it.set_active_events(it.active_events() ^ ActiveEvents::COLLISION_EVENTS),
            _ => {
                // Rapier looks at the types again only when the groups change.
                let groups = it.collision_groups();
                it.set_collision_groups(groups.with_memberships(Group::GROUP_9));
                it.set_collision_groups(groups);
                it.set_active_collision_types(types);
            }
        };
        if kind == 10 {
            let parent = self.any_body().filter(|_| flag);
            return self
                .both(|world| world.colliders.set_parent(collider, parent, &mut world.bodies));
        }
        self.switched.extend((kind == 11).then_some(collider));
        self.both(|world| edit(&mut world.colliders[collider]));
    }

    fn edit_joint(&mut self, body: RigidBodyHandle) {
        let joints: Vec<_> = self.twin.impulse_joints().map(|(handle, _)| handle).collect();
        let (kind, speed) = (self.rng.u8(..3), self.between(-2.0, 2.0));
        if let Some(joint) = self.rng.choice(joints).filter(|_| self.rng.bool()) {
            self.tell(format_args!("joint {joint:?}, {kind}"));
            return self.both(|world| match kind {
                0 => assert!(world.remove_impulse_joint(joint).is_some()),
                _ => {
                    let data = &mut world.impulse_joints.get_mut(joint, true).unwrap().data;
                    data.set_motor_velocity(JointAxis::AngX, speed, 10.0).set_enabled(kind == 1);
                }
            });
        }
        let other = if self.one_in(4) { Some(self.ground) } else { self.any_body() };
        let Some(other) = other.filter(|&other| other != body) else { return };
        self.tell(format_args!("join {body:?} and {other:?}, {kind}"));
        let locked = [
            JointAxesMask::LOCKED_FIXED_AXES,
            JointAxesMask::LOCKED_REVOLUTE_AXES,
            JointAxesMask::LIN_AXES,
        ];
        let [own, others] = [body, other].map(|end| *self.world.bodies[end].position());
        let joint =
            GenericJointBuilder::new(locked[usize::from(kind)]).local_frame2(others.inv_mul(&own));
        self.both(|world| world.insert_impulse_joint(body, other, joint));
    }

    fn remove(&mut self, body: RigidBodyHandle) {
        let collider =
            self.twin.bodies[body].colliders().first().copied().filter(|_| self.one_in(3));
        self.tell(format_args!("remove {body:?} or {collider:?}"));
        assert!(self.both(|world| match collider {
            Some(it) => world.remove_collider(it).is_some(),
            None => world.remove_body(body).is_some(),
        }));
    }

    fn call_adapter(&mut self, body: RigidBodyHandle) {
        let (kind, flag, other) = (self.rng.u8(..6), self.rng.bool(), self.any_body().unwrap());
        self.tell(format_args!("call {kind} on {body:?} and {other:?}, {flag}"));
        let Self { world, sleep, .. } = self;
        match kind {
            0 => sleep.set_can_freeze(body, flag),
            1 => sleep.declare_link(body, other),
            2 => sleep.retract_link(body, other),
            3 => sleep.resync(),
            4 => world.wake_up(body, flag),
            _ => world.impulse_joints.iter_mut().for_each(drop),
        }
    }
}
