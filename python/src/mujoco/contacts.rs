//! MuJoCo's contacts and equalities as links between bodies.
//!
//! A *shared sensor* reads the contacts of a static body, and so of several trees. Its value can be kept
//! only while they all sleep, and computed only while none does. So its trees are one island.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::intern;
use pyo3::prelude::*;

use super::inputs::Inputs;
use super::live::{Live, own};
use super::trees::Trees;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Body {
    row: usize,
    tree: Option<usize>,
    /// Whether it is a mocap body, or fixed to one.
    is_mocap: bool,
    /// The shared sensors that read its contacts.
    sensors: Vec<usize>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Contacts {
    data: Py<PyAny>,
    bodies: Vec<Body>,
    geom_bodies: Vec<usize>,
    /// One body of each flex. Joints tie it to the others.
    flex_bodies: Vec<usize>,
    geom_surfacevel: Live<f64>,
    /// Two bodies, and the equality that ties them.
    equalities: Vec<([usize; 2], usize)>,
    /// For each shared sensor, a body of each tree that it reads even without a contact.
    sensed: Vec<Vec<usize>>,
    /// For each shared sensor, a body to which all that it reads are linked.
    #[pyo3(default, from_py_with = own)]
    pub hubs: Vec<Option<usize>>,
}

pub struct Pair {
    bodies: [usize; 2],
    /// For each side, whether its surface moves.
    is_conveying: [bool; 2],
}

impl Contacts {
    pub fn restart(&mut self) {
        self.hubs = vec![None; self.sensed.len()];
    }

    /// The bodies that touch or that an equality ties.
    pub fn pairs(&self, py: Python, inputs: &Inputs) -> PyResult<Vec<Pair>> {
        let list = self.data.bind(py).getattr(intern!(py, "contact"))?;
        let geoms: PyReadonlyArray2<i32> = list.getattr(intern!(py, "geom"))?.extract()?;
        let flexes: Option<PyReadonlyArray2<i32>> = match self.flex_bodies.is_empty() {
            true => None,
            false => Some(list.getattr(intern!(py, "flex"))?.extract()?),
        };
        let excluded: PyReadonlyArray1<i32> = list.getattr(intern!(py, "exclude"))?.extract()?;
        let (geoms, flexes, surfaces) = (
            geoms.as_array(),
            flexes.as_ref().map(|it| it.as_array()),
            self.geom_surfacevel.cells(py),
        );
        let (mut pairs, mut last) = (Vec::new(), None);
        for (contact, &excluded) in excluded.as_array().iter().enumerate() {
            let sides = [0, 1]
                .map(|side| (geoms[[contact, side]], flexes.map_or(-1, |it| it[[contact, side]])));
            let bodies = sides.map(|(geom, flex)| match usize::try_from(geom) {
                Ok(geom) => self.geom_bodies[geom],
                Err(_) => self.flex_bodies[flex as usize],
            });
            // A contact that exerts no force still wakes in MuJoCo, but the world does not hold it up.
            let is_ground =
                |&body: &usize| self.bodies[body].row == 0 && self.bodies[body].sensors.is_empty();
            let is_idle = excluded != 0 && bodies.iter().any(is_ground);
            if is_idle || last.replace(sides) == Some(sides) {
                continue;
            }
            let moves = |geom: usize| surfaces[6 * geom..][..6].iter().any(|it| it.get() != 0.0);
            pairs.push(Pair {
                bodies,
                is_conveying: sides.map(|(geom, _)| geom.try_into().is_ok_and(moves)),
            });
        }
        let active = self.equalities.iter().filter(|&&(_, equality)| inputs.is_active(equality));
        pairs.extend(active.map(|&(bodies, _)| Pair { bodies, is_conveying: [false; 2] }));
        Ok(pairs)
    }

    /// Disturbs the trees that cannot sleep for what they touch.
    pub fn hold(&self, pairs: &[Pair], is_freezing: bool, trees: &mut Trees) {
        for pair in pairs {
            for (side, other) in [(0, 1), (1, 0)] {
                let Some(tree) = self.bodies[pair.bodies[other]].tree else { continue };
                if pair.is_conveying[side] {
                    trees.disturb(tree, "a moving surface");
                } else if is_freezing && self.bodies[pair.bodies[side]].is_mocap {
                    trees.disturb(tree, "a mocap body, on which MuJoCo lets nothing sleep");
                }
            }
        }
    }

    /// Wakes the sleepers that something awake touches, or with which it shares a sensor.
    pub fn wake_reached(&self, pairs: &[Pair], trees: &mut Trees) {
        for pair in pairs {
            for sides in [[0, 1], [1, 0]] {
                let [body, other] = sides.map(|side| &self.bodies[pair.bodies[side]]);
                if body.is_mocap || body.tree.is_some_and(|tree| !trees.is_asleep(tree)) {
                    let hubs = other.sensors.iter().filter_map(|&sensor| self.hub_tree(sensor));
                    hubs.chain(other.tree).for_each(|tree| trees.wake(tree));
                }
            }
        }
    }

    /// Gives each shared sensor whose trees are awake a hub among them.
    pub fn choose_hubs(&mut self, pairs: &[Pair], trees: &Trees) {
        let mut hubs = self.hubs.clone();
        for (hub, is_asleep) in hubs.iter_mut().zip(self.sensors_asleep(trees)) {
            hub.take_if(|_| !is_asleep);
        }
        for (sensor, body) in self.readings(pairs) {
            hubs[sensor].get_or_insert(body);
        }
        self.hubs = hubs;
    }

    pub fn sensors_asleep<'a>(&'a self, trees: &'a Trees) -> impl Iterator<Item = bool> + 'a {
        (0..self.hubs.len())
            .map(|sensor| self.hub_tree(sensor).is_some_and(|it| trees.is_asleep(it)))
    }

    /// The rows to link.
    pub fn links<'a>(&'a self, pairs: &'a [Pair]) -> impl Iterator<Item = [usize; 2]> + 'a {
        let spokes =
            self.readings(pairs).filter_map(|(sensor, body)| Some([self.hubs[sensor]?, body]));
        let all = pairs.iter().map(|pair| pair.bodies).chain(spokes);
        all.map(|bodies| bodies.map(|body| self.bodies[body].row)).filter(|[a, b]| a != b)
    }

    /// Each shared sensor with each moving body that it reads.
    fn readings<'a>(&'a self, pairs: &'a [Pair]) -> impl Iterator<Item = (usize, usize)> + 'a {
        let tied = self.sensed.iter().enumerate();
        let tied = tied.flat_map(|(sensor, bodies)| bodies.iter().map(move |&body| (sensor, body)));
        let sides = pairs.iter().flat_map(|&Pair { bodies: [a, b], .. }| [(a, b), (b, a)]);
        let touching = sides.filter(|&(_, body)| self.bodies[body].tree.is_some());
        tied.chain(touching.flat_map(|(it, body)| {
            self.bodies[it].sensors.iter().map(move |&sensor| (sensor, body))
        }))
    }

    fn hub_tree(&self, sensor: usize) -> Option<usize> {
        self.bodies[self.hubs[sensor]?].tree
    }
}
