//! Reads the loads that the links between sleepers carry.

use super::bits::*;
use super::buffers::Own;
use super::columns::Control;
use super::inputs::Quantity;
use super::inspection::link_at;
use super::layout::slot_of;
use super::table::Table;
use super::{DeviceEvaluator, JointLoad};
use crate::equilibrium::link::unpacked_strengths;
use crate::equilibrium::load_with;
use crate::{LinkKind, Load, Result};

/// A link of which neither end is awake.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrozenLink {
    /// The host's indices, in the order in which it listed them.
    pub ends: [u32; 2],
    /// A contact point or a joint.
    pub kind: LinkKind,
    /// On the first end: what the host last gave, with what the link has taken up since. An unbreakable weld that
    /// leads to a static body takes up nothing, so add up the other loads on its bodies.
    pub load: Load,
}

impl DeviceEvaluator {
    /// The links that the host no longer lists, in no particular order. Under `island` their loads are unknown.
    ///
    /// # Errors
    /// If only part of a step has been submitted, or the device is lost or out of memory.
    pub fn frozen_links(&mut self) -> impl Future<Output = Result<Vec<FrozenLink>>> + use<> {
        let copied = self.read_between_steps(
            "frozen_links",
            &[Own::Control, Own::Graph, Own::Loads, Own::Taken],
        );
        let given = [Quantity::Normal, Quantity::Point, Quantity::Friction, Quantity::JointForce];
        let [normals, points, frictions, joint_loads] =
            given.map(|it| self.inputs[it as usize].source.is_some());
        let (layout, friction) = (self.layout, self.terms.rules(0.0).friction);
        async move {
            let [control, graph, loads, taken] = copied.await?.try_into().unwrap_or_default();
            let [control, graph] = [control, graph].map(|words| Table { layout, words });
            let links = layout.links() as usize;
            let frozen = |place: usize| {
                let (ends, flags) = link_at(&graph, KEPT + place as u32)?;
                let words: [u32; STRENGTHS_WORD as usize + 1] =
                    padded(&loads, slot_of(KEPT + place as u32, 2), layout.load_words as usize);
                let vector =
                    |first: u32| std::array::from_fn(|i| f32::from_bits(words[first as usize + i]));
                let kind = if has(flags, JOINT) { LinkKind::Joint } else { LinkKind::Contact };
                let load = match kind {
                    LinkKind::Joint if joint_loads => Load::from(JointLoad {
                        force: vector(FORCE_WORD),
                        torque: vector(TORQUE_WORD),
                        point: vector(POINT_WORD),
                        axes: [AXIS_WORD, TURNING_AXIS_WORD].map(vector),
                        freedom: words[FRICTION_WORD as usize],
                        strengths: unpacked_strengths(words[STRENGTHS_WORD as usize]),
                    }),
                    LinkKind::Contact if layout.is_frontier() => Load {
                        normal: normals.then(|| vector(AXIS_WORD)),
                        point: points.then(|| vector(POINT_WORD)),
                        friction: if frictions {
                            f32::from_bits(words[FRICTION_WORD as usize])
                        } else {
                            friction
                        },
                        ..Load::new().with_force(vector(FORCE_WORD))
                    },
                    _ => Load::new(),
                };
                let taken =
                    padded(&taken, place, layout.taken_words() as usize).map(f32::from_bits);
                let load =
                    if has(flags, HAS_TAKEN) { load_with(kind, &load, &taken) } else { load };
                Some(FrozenLink { ends, kind, load })
            };
            Ok((0..links.min(control.word(Control::kept_end) as usize))
                .filter_map(frozen)
                .collect())
        }
    }
}

/// One of the records of `width` words, and zeros after it.
fn padded<const N: usize>(words: &[u32], index: usize, width: usize) -> [u32; N] {
    std::array::from_fn(|word| if word < width { words[index * width + word] } else { 0 })
}
