//! Reads what Rapier records of the user's changes.
//!
//! Its lists of changed objects are private, but serde is shown them. A serializer that takes one
//! field and passes over the others reads a list at the cost of its length.

use postcard::Error;
use serde::de::DeserializeOwned;
use serde::ser::{Impossible, Serialize, SerializeStruct, Serializer};

use super::engine::prelude::{
    BroadPhaseBvh, Collider, ColliderBuilder, ColliderChanges, ColliderEnabled, ColliderFlags,
    ColliderHandle, ColliderSet, ImpulseJointSet, PhysicsWorld, RigidBody, RigidBodyChanges,
    RigidBodyHandle, RigidBodySet,
};

/// Gives each private field a function that reads it, and a place in `check_names`.
macro_rules! fields {
    ($($(#[$doc:meta])* $visibility:vis fn $read:ident($owner:ty = $sample:expr) -> $value:ty = $name:literal;)+) => {
        $($(#[$doc])* $visibility fn $read(of: &$owner) -> $value {
            field(of, $name).unwrap_or_default()
        })+

        /// Fails unless every field can be read, so that none of the functions above falls back.
        pub fn check_names() -> Result<(), crate::Error> {
            $(if field::<$value>(&$sample, $name).is_none() {
                return Err(crate::Error::Unsupported {
                    what: concat!("this build of Rapier has no `", $name, "` in ", stringify!($owner)),
                    remedy: "use the release that islesleep asks for, without a patch",
                });
            })+
            Ok(())
        }
    };
}

fields! {
    /// Those that were handed out mutably or inserted since Rapier last looked.
    pub fn listed_bodies(RigidBodySet = RigidBodySet::new()) -> Vec<RigidBodyHandle> = "modified_bodies";
    pub fn listed_colliders(ColliderSet = ColliderSet::new()) -> Vec<ColliderHandle> = "modified_colliders";
    pub fn removed_colliders(ColliderSet = ColliderSet::new()) -> Vec<ColliderHandle> = "removed_colliders";
    fn to_wake_up(ImpulseJointSet = ImpulseJointSet::new()) -> Vec<RigidBodyHandle> = "to_wake_up";
    fn to_join(ImpulseJointSet = ImpulseJointSet::new()) -> Vec<[RigidBodyHandle; 2]> = "to_join";
    fn frame_index(BroadPhaseBvh = BroadPhaseBvh::new()) -> u32 = "frame_index";
    /// All flags are set on a body that Rapier has yet to see.
    pub fn body_changes(RigidBody = RigidBody::default()) -> RigidBodyChanges = "changes";
    pub fn collider_changes(Collider = ColliderBuilder::default().build()) -> ColliderChanges = "changes";
    fn collider_flags(Collider = ColliderBuilder::default().build()) -> ColliderFlags = "flags";
}

/// After these changes of a body, Rapier finds its contacts anew.
pub const REFRESHING: RigidBodyChanges =
    RigidBodyChanges::IN_MODIFIED_SET.union(RigidBodyChanges::SLEEP).complement();

/// The ends of the impulse joints that were edited or removed with the wake flag.
pub fn jointed(world: &PhysicsWorld) -> Vec<RigidBodyHandle> {
    let mut ends = to_wake_up(&world.impulse_joints);
    sort_bodies(&mut ends);
    ends
}

/// The ends of those that were inserted.
pub fn joined(world: &PhysicsWorld) -> Vec<[RigidBodyHandle; 2]> {
    let mut pairs = to_join(&world.impulse_joints);
    pairs.sort_unstable_by_key(|ends| ends.map(RigidBodyHandle::into_raw_parts));
    pairs
}

/// Sorts and drops repeats. A run must not depend on the order of a hash table, which a reload changes.
pub fn sort_bodies(bodies: &mut Vec<RigidBodyHandle>) {
    bodies.sort_unstable_by_key(|body| body.into_raw_parts());
    bodies.dedup();
}

/// Counts the times that Rapier has detected collisions, each of which empties its lists.
pub fn detections(world: &PhysicsWorld) -> u32 {
    frame_index(&world.broad_phase)
}

/// Whether a collider takes part in the coming step. Rapier enables it with its body only then.
pub fn is_on(world: &PhysicsWorld, collider: &Collider) -> bool {
    let parent = collider.parent().and_then(|body| world.bodies.get(body));
    collider.is_enabled()
        || parent.is_some_and(RigidBody::is_enabled)
            && collider_flags(collider).enabled == ColliderEnabled::DisabledByParent
}

/// One field of a struct, if it has that name and type.
pub fn field<T: DeserializeOwned>(of: &impl Serialize, name: &'static str) -> Option<T> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rapier_has_every_field_that_is_read() {
        check_names().unwrap();
    }

    #[test]
    fn a_field_that_it_lacks_is_missed() {
        assert_eq!(field::<u32>(&BroadPhaseBvh::new(), "frame_count"), None);
    }
}
