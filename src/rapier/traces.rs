//! Reads what Rapier notes about the user's changes.
//!
//! Its lists of changed objects are private, but serde is shown them. A serializer that takes one
//! field and passes over the others reads a list at the cost of its length.

use postcard::Error;
use rapier3d::prelude::{
    Collider, ColliderChanges, ColliderEnabled, ColliderFlags, ColliderHandle, PhysicsWorld,
    RigidBody, RigidBodyChanges, RigidBodyForces, RigidBodyHandle, Vector,
};
use serde::de::DeserializeOwned;
use serde::ser::{Impossible, Serialize, SerializeStruct, Serializer};

/// What was handed out mutably, inserted or removed since Rapier last looked.
#[derive(Default)]
pub(super) struct Traces {
    pub bodies: Vec<RigidBodyHandle>,
    pub colliders: Vec<ColliderHandle>,
    pub removed_colliders: Vec<ColliderHandle>,
    /// The ends of impulse joints that were edited or removed with the wake flag.
    pub jointed: Vec<RigidBodyHandle>,
    /// The ends of those that were inserted.
    pub joined: Vec<[RigidBodyHandle; 2]>,
}

impl Traces {
    /// `None` if this release of Rapier names its lists otherwise.
    pub fn of(world: &PhysicsWorld) -> Option<Self> {
        let mut jointed: Vec<RigidBodyHandle> = field(&world.impulse_joints, "to_wake_up")?;
        let mut joined: Vec<[RigidBodyHandle; 2]> = field(&world.impulse_joints, "to_join")?;
        joined.sort_unstable_by_key(|ends| ends.map(RigidBodyHandle::into_raw_parts));
        sort_bodies(&mut jointed);
        Some(Self {
            bodies: touched_bodies(world)?,
            colliders: field(&world.colliders, "modified_colliders")?,
            removed_colliders: field(&world.colliders, "removed_colliders")?,
            jointed,
            joined,
        })
    }
}

/// Sorts and drops repeats. A run must not depend on the order of a hash table, which a reload changes.
pub(super) fn sort_bodies(bodies: &mut Vec<RigidBodyHandle>) {
    bodies.sort_unstable_by_key(|body| body.into_raw_parts());
    bodies.dedup();
}

pub(super) fn touched_bodies(world: &PhysicsWorld) -> Option<Vec<RigidBodyHandle>> {
    field(&world.bodies, "modified_bodies")
}

/// Counts the times that Rapier has detected collisions, each of which empties its lists.
pub(super) fn detections(world: &PhysicsWorld) -> Option<u32> {
    field(&world.broad_phase, "frame_index")
}

/// All flags are set on a body that Rapier has yet to see.
pub(super) fn body_changes(body: &RigidBody) -> RigidBodyChanges {
    field(body, "changes").unwrap_or(RigidBodyChanges::all())
}

/// The force and torque that the user applied, which Rapier shows only for a dynamic body.
pub(super) fn user_forces(body: &RigidBody) -> [Vector; 2] {
    let hidden =
        || field::<RigidBodyForces>(body, "forces").map(|it| [it.user_force, it.user_torque]);
    let hidden = if body.is_dynamic() { None } else { hidden() };
    hidden.unwrap_or([body.user_force(), body.user_torque()])
}

/// Whether a collider takes part in the coming step. Rapier enables it with its body only then.
pub(super) fn is_on(world: &PhysicsWorld, collider: &Collider) -> bool {
    let parent = collider.parent().and_then(|body| world.bodies.get(body));
    collider.is_enabled()
        || parent.is_some_and(RigidBody::is_enabled)
            && field::<ColliderFlags>(collider, "flags")
                .is_some_and(|it| it.enabled == ColliderEnabled::DisabledByParent)
}

pub(super) fn collider_changes(collider: &Collider) -> ColliderChanges {
    field(collider, "changes").unwrap_or(ColliderChanges::empty())
}

fn field<T: DeserializeOwned>(of: &impl Serialize, name: &'static str) -> Option<T> {
    of.serialize(OneField { name, found: None }).ok()
}

struct OneField<T> {
    name: &'static str,
    found: Option<T>,
}

impl<T: DeserializeOwned> SerializeStruct for OneField<T> {
    type Ok = T;
    type Error = Error;

    #[inline]
    fn serialize_field<V: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &V,
    ) -> Result<(), Error> {
        if name == self.name {
            self.found = Some(match postcard::to_slice(value, &mut [0; 64]) {
                Ok(bytes) => postcard::from_bytes(bytes)?,
                Err(_) => postcard::from_bytes(&postcard::to_allocvec(value)?)?,
            });
        }
        Ok(())
    }

    fn end(self) -> Result<T, Error> {
        self.found.ok_or(Error::WontImplement)
    }
}

/// Only structs have fields.
macro_rules! refuse {
    ($($method:ident $(<$value:ident>)? ($($argument:ty),*) -> $result:ident;)+) => {$(
        fn $method $(<$value: Serialize + ?Sized>)? (self, $(_: $argument),*) -> Result<Self::$result, Error> {
            Err(Error::WontImplement)
        }
    )+};
}

impl<T: DeserializeOwned> Serializer for OneField<T> {
    type Ok = T;
    type Error = Error;
    type SerializeStruct = Self;
    type SerializeSeq = Impossible<T, Error>;
    type SerializeTuple = Impossible<T, Error>;
    type SerializeTupleStruct = Impossible<T, Error>;
    type SerializeTupleVariant = Impossible<T, Error>;
    type SerializeMap = Impossible<T, Error>;
    type SerializeStructVariant = Impossible<T, Error>;

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    refuse! {
        serialize_bool(bool) -> Ok; serialize_char(char) -> Ok; serialize_str(&str) -> Ok;
        serialize_i8(i8) -> Ok; serialize_i16(i16) -> Ok; serialize_i32(i32) -> Ok;
        serialize_u8(u8) -> Ok; serialize_u16(u16) -> Ok; serialize_u32(u32) -> Ok;
        serialize_i64(i64) -> Ok; serialize_u64(u64) -> Ok; serialize_bytes(&[u8]) -> Ok;
        serialize_f32(f32) -> Ok; serialize_f64(f64) -> Ok;
        serialize_none() -> Ok; serialize_some<V>(&V) -> Ok;
        serialize_unit() -> Ok; serialize_unit_struct(&'static str) -> Ok;
        serialize_unit_variant(&'static str, u32, &'static str) -> Ok;
        serialize_newtype_struct<V>(&'static str, &V) -> Ok;
        serialize_newtype_variant<V>(&'static str, u32, &'static str, &V) -> Ok;
        serialize_seq(Option<usize>) -> SerializeSeq;
        serialize_map(Option<usize>) -> SerializeMap;
        serialize_tuple(usize) -> SerializeTuple;
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant;
    }
}
