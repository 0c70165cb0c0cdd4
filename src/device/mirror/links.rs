//! The lists, as edits of links.

use std::collections::{BTreeMap, BTreeSet};

use super::Mirror;
use crate::device::JointLoad;
use crate::device::bits::has;
use crate::device::inputs::{Copied, Quantity, or_zero};
use crate::{FreeAxes, Link, LinkHandle, LinkKind, Load, Result, State, Wake};

/// Two of the host's indices, the lower first, and the kind of their links.
type Pair = ([u32; 2], LinkKind);

/// The evaluator's links, by pair.
#[derive(Default)]
pub(super) struct Known {
    links: BTreeMap<Pair, Vec<LinkHandle>>,
    /// Each pair under both its bodies.
    by_body: BTreeSet<(u32, Pair)>,
}

impl Known {
    fn pairs_of(&self, body: u32) -> impl Iterator<Item = Pair> + '_ {
        let from = self.by_body.range((body, ([0; 2], LinkKind::Contact))..);
        from.take_while(move |it| it.0 == body).map(|it| it.1)
    }

    pub fn joints_of(&self, body: u32) -> Vec<LinkHandle> {
        let joints = self.pairs_of(body).filter(|pair| pair.1 == LinkKind::Joint);
        joints.flat_map(|pair| self.links[&pair].iter().copied()).collect()
    }

    fn insert(&mut self, pair: Pair, links: Vec<LinkHandle>) {
        self.by_body.extend(pair.0.map(|body| (body, pair)));
        self.links.insert(pair, links);
    }

    fn remove(&mut self, pair: Pair) -> Vec<LinkHandle> {
        pair.0.into_iter().for_each(|body| _ = self.by_body.remove(&(body, pair)));
        self.links.remove(&pair).unwrap_or_default()
    }

    pub fn forget(&mut self, body: u32) {
        self.pairs_of(body).collect::<Vec<_>>().into_iter().for_each(|pair| _ = self.remove(pair));
    }
}

/// One entry of a list.
struct Listed {
    /// With the geometry of its load, and no force.
    link: Link,
    load: Load,
}

const FREE: Load = Load {
    force: Some([0.0; 3]),
    free_linear: FreeAxes::All,
    free_angular: FreeAxes::All,
    ..Load::UNKNOWN
};

fn contact_loads(host: &Copied, index: usize) -> [Load; 2] {
    let [normal, point] =
        [Quantity::Normal, Quantity::Point].map(|it| host.has(it).then(|| host.vector(it, index)));
    let friction = f32::from_bits(host.word(Quantity::Friction, index));
    let plain = Load::new().with_force([0.0; 3]);
    let force = Some(host.vector(Quantity::Force, index));
    [
        Load { normal: normal.map(or_zero), point: point.map(or_zero), ..plain },
        Load {
            force,
            normal,
            point,
            friction: if friction.is_sign_negative() { -1.0 } else { friction },
            ..plain
        },
    ]
}

fn joint_load(host: &Copied, index: usize) -> Option<JointLoad> {
    let vector = |quantity| host.vector(quantity, index);
    host.has(Quantity::JointForce).then(|| JointLoad {
        force: vector(Quantity::JointForce),
        torque: vector(Quantity::JointTorque),
        point: vector(Quantity::JointPoint),
        axes: [Quantity::JointAxis, Quantity::JointTurningAxis].map(vector),
        freedom: host.word(Quantity::JointFreedom, index),
        strengths: std::array::from_fn(|part| host.vector(Quantity::JointStrengths, index)[part]),
    })
}

impl Mirror {
    fn is_listed(&self, body: u32) -> bool {
        self.state(body) == Some(State::Awake)
            || self.members[body as usize].is_some_and(|it| it.is_listed)
    }

    fn is_sleeper(&self, body: u32) -> bool {
        let member = self.members[body as usize].filter(|it| it.is_dynamic());
        member.is_some_and(|it| {
            matches!(self.sleep.state(it.handle), Ok(State::Checking | State::Asleep))
        })
    }

    fn is_unstepped(&self, body: u32) -> bool {
        self.members[body as usize].is_some_and(|it| it.is_unstepped())
    }

    /// Whether the evaluator simulates either, by now.
    fn has_awake(&self, ends: [u32; 2]) -> bool {
        let is_dynamic = |body: u32| self.members[body as usize].is_some_and(|it| it.is_dynamic());
        ends.into_iter().any(|body| is_dynamic(body) && !self.is_sleeper(body))
    }

    /// A body that starts asleep wakes with the sleepers that it touches, unless it is one of the `loaded`.
    fn bind_unstepped(&self, listed: &mut BTreeMap<Pair, Vec<Listed>>, loaded: &BTreeSet<u32>) {
        let is_unknown = |body: &u32| self.is_unstepped(*body) && !loaded.contains(body);
        for ((ends, _), entries) in listed.iter_mut().filter(|_| self.layout.is_frontier()) {
            if ends.iter().any(is_unknown) && !self.has_awake(*ends) {
                entries.iter_mut().for_each(|it| it.link = it.link.with_together(true));
            }
        }
    }

    /// The entries that the host had to list, of the pairs that are wanted. Under `island` a pair has only its first.
    fn listed(
        &self,
        host: &Copied,
        is_wanted: impl Fn(&Pair) -> bool,
    ) -> BTreeMap<Pair, Vec<Listed>> {
        let mut pairs = BTreeMap::<_, Vec<_>>::new();
        for (kind, list, count, room) in [
            (LinkKind::Contact, Quantity::Contact, Quantity::ContactCount, self.layout.contacts),
            (LinkKind::Joint, Quantity::Joint, Quantity::JointCount, self.layout.joints),
        ] {
            for index in 0..host.word(count, 0).min(room) as usize {
                let [a, b, ..] = host.words(list, index);
                let [Some(first), Some(second)] =
                    [a, b].map(|it| *self.members.get(it as usize)?)
                else {
                    continue;
                };
                let pair = ([a.min(b), a.max(b)], kind);
                if a == b
                    || !(first.is_dynamic() || second.is_dynamic())
                    || !(self.is_listed(a) || self.is_listed(b))
                    || !is_wanted(&pair)
                {
                    continue;
                }
                let link = Link::new(kind, first.handle, second.handle);
                let joint = (kind == LinkKind::Joint).then(|| joint_load(host, index)).flatten();
                let together = kind == LinkKind::Joint
                    && joint.is_none_or(|it| has(it.freedom, JointLoad::TOGETHER));
                let [bare, load] = match kind {
                    _ if !self.layout.is_frontier() => [Load::new(); 2],
                    LinkKind::Joint => [FREE, joint.map_or(FREE, Load::from)],
                    _ => contact_loads(host, index),
                };
                let entries = pairs.entry(pair).or_insert_with(|| Vec::with_capacity(1));
                if entries.is_empty() || self.layout.is_frontier() {
                    entries
                        .push(Listed { link: link.with_load(bare).with_together(together), load });
                }
            }
        }
        pairs
    }

    /// A new joint restarts no timer, since the host has flagged its ends.
    fn add_pair(&mut self, pair @ (ends, kind): Pair, entries: &[Listed]) -> Result<()> {
        let links =
            entries.iter().map(|it| self.sleep.add_link(&it.link, kind == LinkKind::Contact));
        self.known.insert(pair, links.collect::<Result<_>>()?);
        for body in ends {
            let is_loading = self.is_unstepped(body) && !self.has_awake(ends);
            if let Some(member) = self.members[body as usize]
                .filter(|_| kind == LinkKind::Joint && self.is_sleeper(body) && !is_loading)
            {
                self.sleep.wake(member.handle, true)?;
            }
        }
        Ok(())
    }

    /// Under `island` only those pairs come before the solver that can wake something.
    fn comes_early(&self, pair: &Pair) -> bool {
        let wakes = |&body: &u32| {
            self.is_sleeper(body) || self.members[body as usize].is_some_and(|it| it.carries)
        };
        (self.layout.is_frontier() || pair.0.iter().any(wakes))
            && !self.known.links.contains_key(pair)
    }

    /// Before the solver no link goes.
    pub(super) fn add_fresh_links(&mut self, host: &Copied) -> Result<()> {
        let mut listed = self.listed(host, |pair| self.comes_early(pair));
        self.bind_unstepped(&mut listed, &BTreeSet::new());
        for (pair, entries) in listed {
            // An earlier one may have woken its sleeper.
            if self.comes_early(&pair) {
                self.add_pair(pair, &entries)?;
            }
        }
        Ok(())
    }

    pub(super) fn match_links(&mut self, host: &Copied) -> Result<()> {
        let mut listed = self.listed(host, |_| true);
        let carries = |it: &Listed| {
            [it.load.force.unwrap_or_default(), it.load.torque] != [[0.0; 3]; 2]
                && it.load.check().is_ok()
        };
        let loaded = listed.iter().filter(|(_, entries)| entries.iter().any(carries));
        let loaded = loaded.flat_map(|((ends, _), _)| *ends).collect();
        self.bind_unstepped(&mut listed, &loaded);
        let due = (0..self.layout.bodies).filter(|&body| self.is_listed(body));
        let missing = due
            .flat_map(|body| self.known.pairs_of(body))
            .filter(|pair| !listed.contains_key(pair));
        for pair in missing.collect::<BTreeSet<_>>() {
            let is_solved = self.has_awake(pair.0);
            for (at, link) in self.known.remove(pair).into_iter().enumerate().rev() {
                // A weak removal of a joint restarts no timer.
                let wake = if pair.1 == LinkKind::Joint {
                    Wake::Weak
                } else {
                    Wake::from(is_solved && at == 0)
                };
                self.sleep.remove_link(link, wake)?;
            }
        }
        for (pair, entries) in listed {
            if !self.known.links.contains_key(&pair) {
                self.add_pair(pair, &entries)?;
            }
            self.match_points(pair, &entries)?;
        }
        Ok(())
    }

    /// Points that come and go while their pair lasts wake nothing.
    fn match_points(&mut self, pair: Pair, entries: &[Listed]) -> Result<()> {
        let is_solved = self.has_awake(pair.0);
        let (mut old, mut links) = (self.known.links.remove(&pair).unwrap_or_default(), Vec::new());
        for Listed { link, load } in entries {
            let fits = |known: &LinkHandle| {
                self.sleep
                    .link(*known)
                    .is_ok_and(|it| is_solved && (it.a == link.a || !self.layout.is_frontier()))
            };
            let handle = match old.iter().position(fits) {
                Some(at) => old.swap_remove(at),
                None => self.sleep.add_link(link, false)?,
            };
            if self.layout.is_frontier() {
                let zero = |given: Option<[f32; 3]>| given.map(|_| [0.0; 3]);
                let harmless =
                    Load { normal: zero(load.normal), point: zero(load.point), ..link.load };
                let is_valid = load.check().is_ok();
                self.sleep.edit_link(
                    handle,
                    &link.with_load(if is_valid { *load } else { harmless }),
                    false,
                )?;
                if !is_valid {
                    self.sleep.report_load(handle, &Load::new().with_force([f32::NAN; 3]))?;
                }
            }
            links.push(handle);
        }
        self.known.links.insert(pair, links);
        old.into_iter().try_for_each(|link| self.sleep.remove_link(link, false))
    }
}
