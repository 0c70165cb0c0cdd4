//! Copies of the adapter, in memory and as versioned bytes.
//!
//! The bytes are the evaluator's snapshot and the adapter's tables, in postcard, inside an envelope.
//! The tables are stored as they are declared, so a change to one of their fields needs a new version
//! and a migration; `tests/rapier/saving.rs` opens a file of each.

use super::engine::prelude::RigidBodyHandle;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::mirror::Mirror;
use super::{Adapter, migrate_v1, space};
use crate::envelope::{Envelope, damaged};
use crate::{Backend, Error, Evaluator};

const ENVELOPE: Envelope =
    Envelope { magic: space::SNAPSHOT.0, source: space::SNAPSHOT.1, version: 2 };

/// Lists the mirror's tables once, for copying, writing and reading them.
macro_rules! tables {
    ($($table:ident),+) => {
        fn copy_tables(from: &Adapter, evaluator: Evaluator) -> Adapter {
            let mirror = Mirror { evaluator, $($table: Clone::clone(&from.mirror.$table)),+ };
            Adapter { mirror, parts: from.parts.clone() }
        }

        fn tables(from: &Adapter) -> impl Serialize {
            ($(&from.mirror.$table),+, &from.parts)
        }

        fn read_tables(bytes: &[u8], evaluator: Evaluator) -> postcard::Result<Adapter> {
            let ($($table),+, parts) = postcard::from_bytes(bytes)?;
            Ok(Adapter { mirror: Mirror { evaluator, $($table),+ }, parts })
        }
    };
}

tables!(bodies, colliders, pairs, joints, edits, step, timing, detections, followed_unit);

impl Adapter {
    /// A copy for rollback, to keep beside a copy of the world from the same moment. It does not record
    /// a trace.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn try_clone(&self) -> Result<Self, Error> {
        Ok(copy_tables(self, self.evaluator().try_clone()?))
    }

    /// The adapter and its evaluator as bytes, to store beside the world as it is now. Taking it changes
    /// nothing. `Serialize` writes the same bytes. Equal adapters may give different bytes, so compare
    /// two runs by [`Evaluator::decision_hash`].
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn snapshot(&self) -> Result<Vec<u8>, Error> {
        ENVELOPE.seal(&(self.evaluator().snapshot()?, tables(self)))
    }

    /// An adapter that goes on exactly as the one in the snapshot would have, with the world that was
    /// stored beside it. `Deserialize` does the same on the `cpu` back end.
    ///
    /// # Errors
    ///
    /// If the bytes are truncated, damaged or from a later release, or the back end cannot be opened.
    pub fn restore(bytes: &[u8], backend: Backend) -> Result<Self, Error> {
        let (version, body) = ENVELOPE.open(bytes)?;
        let (evaluator, tables) = postcard::take_from_bytes(body).map_err(damaged)?;
        let read = if version == 1 { migrate_v1::read_tables } else { read_tables };
        let mut adapter = read(tables, Evaluator::restore(evaluator, backend)?).map_err(damaged)?;
        rebuild_indices(&mut adapter.mirror)
            .map_err(|_| damaged("it names a body or link that its evaluator lacks"))?;
        Ok(adapter)
    }
}

fn rebuild_indices(Mirror { evaluator, bodies, pairs, .. }: &mut Mirror) -> Result<(), Error> {
    for body in bodies.slots.indices().map(RigidBodyHandle).collect::<Vec<_>>() {
        bodies.handle(body).map(|handle| evaluator.state(handle)).transpose()?;
        bodies.index(body);
        bodies.frozen += usize::from(bodies.is_frozen(body));
    }
    for (key, link) in pairs.by_key.iter().map(|(&key, pair)| (key, pair.link)).collect::<Vec<_>>()
    {
        evaluator.link(link)?;
        pairs.index(key, link);
    }
    Ok(())
}

impl Serialize for Adapter {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.snapshot().map_err(S::Error::custom)?.serialize(to)
    }
}

impl<'a> Deserialize<'a> for Adapter {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        Self::restore(&Vec::deserialize(from)?, Backend::cpu()).map_err(D::Error::custom)
    }
}
