//! The device's rules as plain scalar code: lists and sets in place of stamps, hash chains and forests,
//! and no search spared. Each file is the twin of the shader of its name.

mod edits;
mod impacts;
mod islands;
mod judge;
mod loads;
mod losses;
mod wakes;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::inputs::{Copied, Quantity};
use super::layout::*;
use super::rules::{Class, Rules, Terms};
use crate::Motion;
use crate::numbers::is_sane;
use crate::rest::{RestState, RestThresholds};

/// Three components of force, then three of torque.
type Six = [i32; 6];

#[derive(Clone, Copy, Default)]
struct Body {
    status: u32,
    /// What was done to it in this step.
    edit: u32,
    class: u32,
    /// A float's bits.
    mass: u32,
    world: u32,
    label: u32,
    grace_ends: u32,
    rest: RestState,
}

/// What `frontier` follows of a sleeper's load.
#[derive(Clone, Copy, Default)]
struct Strain {
    change: Six,
    mean: Six,
    grip: i32,
}

#[derive(Clone)]
struct Link {
    ends: [usize; 2],
    is_joint: bool,
    /// Its place in the host's list; none once no end is awake.
    place: Option<u32>,
    loads: Option<Box<[Six; 2]>>,
}

/// A body that must be simulated without its link to another for so many ticks.
struct Wait {
    body: usize,
    other: Option<usize>,
    is_joint: bool,
    ticks: u32,
}

pub(super) struct Reference {
    layout: Layout,
    radii: [u32; 2],
    rules: Rules,
    classes: Arc<Vec<Class>>,
    pub step: u32,
    now: u32,
    ticks: u32,
    carry: u32,
    has_fault: bool,
    is_open: bool,
    world_steps: Vec<u32>,
    bodies: Vec<Body>,
    strains: Vec<Strain>,
    links: Vec<Link>,
    waits: Vec<Wait>,
    /// The labels that wake whole, and the bodies whose islands do, at the next wakes.
    calls: FxHashSet<u32>,
    floods: Vec<usize>,
    /// The sleepers that the last wakes took.
    pub woken: Vec<u32>,
}

impl Reference {
    pub fn new(layout: Layout, terms: &Terms) -> Self {
        let bodies = layout.bodies as usize;
        Self {
            layout,
            radii: terms.radii,
            rules: terms.rules(0.0),
            classes: Arc::default(),
            step: 0,
            now: 0,
            ticks: 0,
            carry: 0,
            has_fault: false,
            is_open: false,
            world_steps: vec![0; layout.worlds as usize],
            bodies: vec![Body::default(); bodies],
            strains: vec![Strain::default(); if layout.is_frontier() { bodies } else { 0 }],
            links: Vec::new(),
            waits: Vec::new(),
            calls: FxHashSet::default(),
            floods: Vec::new(),
            woken: Vec::new(),
        }
    }

    /// Runs one of [`PHASES`](super::passes::PHASES).
    pub fn run(&mut self, phase: usize, rules: Rules, classes: Arc<Vec<Class>>, host: &Copied) {
        let has_changed = self.step > 0 && rules.epoch != self.rules.epoch;
        (self.rules, self.classes) = (rules, classes);
        match phase {
            0 => self.begin_step(host, has_changed),
            1 => self.wake(host),
            _ => self.end_step(host),
        }
    }

    fn end_step(&mut self, host: &Copied) {
        let links = self.join_links(host);
        let old = std::mem::replace(&mut self.links, links);
        let mut marks = self.label_bodies();
        self.judge_bodies(host, &mut marks);
        self.lose_links(old, &mut marks);
        if self.layout.is_frontier() {
            self.heed_neighbours(&mut marks);
        }
        self.put_to_sleep(&marks);
        if self.layout.is_frontier() {
            self.weigh_links(host);
            (0..self.bodies.len()).for_each(|body| self.watch(body));
        }
        for link in &mut self.links {
            link.place = link
                .place
                .filter(|_| link.ends.iter().any(|&end| is_awake(self.bodies[end].status)));
        }
        self.is_open = false;
    }

    pub fn statuses(&self) -> impl Iterator<Item = u32> + '_ {
        self.bodies.iter().map(|body| body.status)
    }

    fn status(&self, body: usize) -> u32 {
        self.bodies[body].status
    }

    fn awake(&self) -> Vec<usize> {
        (0..self.bodies.len()).filter(|&body| is_awake(self.status(body))).collect()
    }

    fn class(&self, body: usize) -> &Class {
        &self.classes[self.bodies[body].class as usize]
    }

    fn delay(&self, body: usize) -> u32 {
        self.class(body).thresholds[0].delay & !RestThresholds::NEVER
    }

    fn is_on(&self, switch: u32) -> bool {
        has(self.rules.switches, switch)
    }

    fn ask(&mut self, body: usize, why: u32) {
        let Body { status, label, .. } = &mut self.bodies[body];
        if is_sleeper(*status) {
            *status |= why;
            self.calls.extend(has(*status, WHOLE).then_some(*label));
        }
    }

    fn shake(&mut self, body: usize, why: u32) {
        self.ask(body, why);
        self.bodies[body].status |= bit_if(RESTARTS, is_awake(self.status(body)));
    }

    fn is_touchy(&self, body: usize, is_joint: bool) -> bool {
        !self.layout.is_frontier() || is_joint || !has(self.status(body), GROUNDED)
    }

    fn check_counts(&mut self, host: &Copied) {
        self.has_fault |= host.word(Quantity::ContactCount, 0) > self.layout.contacts;
        self.has_fault |= host.word(Quantity::JointCount, 0) > self.layout.joints;
    }

    /// The host's contacts, then its joints. One that does not name two bodies is `None`.
    fn listed<'a>(&self, host: &'a Copied) -> impl Iterator<Item = Option<Link>> + use<'a> {
        let Layout { bodies, contacts, joints, .. } = self.layout;
        let list = move |pairs, count, capacity: u32| {
            (0..host.word(count, 0).min(capacity)).map(move |place| {
                let [a, b, ..] = host.words(pairs, place as usize);
                let (ends, is_joint) = ([a as usize, b as usize], pairs == Quantity::Joint);
                (a.max(b) < bodies && a != b).then_some(Link {
                    ends,
                    is_joint,
                    place: Some(place),
                    loads: None,
                })
            })
        };
        list(Quantity::Contact, Quantity::ContactCount, contacts).chain(list(
            Quantity::Joint,
            Quantity::JointCount,
            joints,
        ))
    }

    /// The lowest-ranked body that each is joined to by these pairs.
    fn components(&self, pairs: impl Iterator<Item = [usize; 2]>) -> Vec<u32> {
        fn root(parents: &mut [u32], mut at: usize) -> usize {
            while parents[at] as usize != at {
                parents[at] = parents[parents[at] as usize];
                at = parents[at] as usize;
            }
            at
        }
        let mut parents: Vec<u32> = (0..self.layout.bodies).collect();
        for ends in pairs {
            let mut roots = ends.map(|end| root(&mut parents, end));
            roots.sort_by_key(|&root| scramble(root as u32 ^ self.layout.bodies));
            parents[roots[1]] = roots[0] as u32;
        }
        (0..parents.len()).map(|body| root(&mut parents, body) as u32).collect()
    }
}

impl Link {
    /// Each end, with its side and the other end.
    fn sides(&self) -> [(usize, usize, usize); 2] {
        [(0, self.ends[0], self.ends[1]), (1, self.ends[1], self.ends[0])]
    }

    fn load(&self, side: usize) -> Six {
        self.loads.as_ref().map_or([0; 6], |loads| loads[side])
    }
}

/// The pairs of the links that are in the host's list.
struct LivePairs(Vec<u64>);

impl LivePairs {
    fn of(links: &[Link]) -> Self {
        let live = links.iter().filter(|link| link.place.is_some());
        let mut keys: Vec<u64> = live.map(|link| Self::key(link.ends, link.is_joint)).collect();
        keys.sort_unstable();
        Self(keys)
    }

    fn key([a, b]: [usize; 2], is_joint: bool) -> u64 {
        (a.min(b) as u64) << 33 | (a.max(b) as u64) << 1 | u64::from(is_joint)
    }

    fn has(&self, ends: [usize; 2], is_joint: bool) -> bool {
        self.0.binary_search(&Self::key(ends, is_joint)).is_ok()
    }
}

fn bit_if(bits: u32, condition: bool) -> u32 {
    if condition { bits } else { 0 }
}

fn scramble(value: u32) -> u32 {
    let x = (value ^ value >> 16).wrapping_mul(0x7feb_352d);
    let x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
    x ^ x >> 16
}

fn or_zero(vector: [f32; 3]) -> [f32; 3] {
    vector.map(|c| if is_sane(&[c]) { c } else { 0.0 })
}

fn motion_of(host: &Copied, body: usize) -> Motion {
    Motion {
        position: host.vector(Quantity::Position, body),
        rotation: host.words(Quantity::Rotation, body).map(f32::from_bits),
        velocity: host.vector(Quantity::Velocity, body),
        angular_velocity: host.vector(Quantity::Spin, body),
    }
}
