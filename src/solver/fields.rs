//! Where each value lies in the solver's buffers.

use std::mem::offset_of;

use super::buffers::{Buffers, Counters};
use super::joint::JointRecord;
use super::{Body, Contact};
use crate::device::JointLoad;
use crate::gpu::Field;

pub(super) struct Fields {
    pub body: BodyFields,
    pub contact: ContactFields,
    pub joint: JointFields,
}

pub(super) struct BodyFields {
    pub position: Field,
    pub rotation: Field,
    pub velocity: Field,
    pub spin: Field,
    pub radius: Field,
    pub mass: Field,
    pub inertia: Field,
    pub force: Field,
    pub world: Field,
}

pub(super) struct ContactFields {
    pub count: Field,
    pub ends: Field,
    pub point: Field,
    pub normal: Field,
    pub force: Field,
    pub friction: Field,
}

pub(super) struct JointFields {
    pub count: Field,
    pub ends: Field,
    pub load: Field,
}

impl Fields {
    pub fn of(buffers: &Buffers) -> Self {
        macro_rules! field {
            ($buffer:literal, $record:ty, $field:ident) => {{
                let (offset, stride) = (offset_of!($record, $field), size_of::<$record>());
                Field::new(&buffers[$buffer], offset as u64, stride as u64)
            }};
        }
        let body = BodyFields {
            position: field!("bodies", Body, position),
            rotation: field!("bodies", Body, rotation),
            velocity: field!("bodies", Body, velocity),
            spin: field!("bodies", Body, spin),
            radius: field!("bodies", Body, radius),
            mass: field!("bodies", Body, mass),
            inertia: field!("bodies", Body, inertia),
            force: field!("bodies", Body, force),
            world: field!("bodies", Body, world),
        };
        let contact = ContactFields {
            count: field!("counters", Counters, contacts),
            ends: field!("contacts", Contact, ends),
            point: field!("contacts", Contact, point),
            normal: field!("contacts", Contact, normal),
            force: field!("contacts", Contact, force),
            friction: field!("contacts", Contact, friction),
        };
        let joint = JointFields {
            count: field!("counters", Counters, joints),
            ends: field!("joints", JointRecord, listed),
            load: field!("joint_loads", JointLoad, force),
        };
        Self { body, contact, joint }
    }
}
