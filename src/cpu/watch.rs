//! Watching on the CPU. A body's sleeping links are summed once, so that a step costs only for its
//! links to awake bodies.

use crate::backend::Remembered;
use crate::equilibrium::Work;
use crate::equilibrium::watch::Sum;
use crate::world::World;

struct Watched {
    slot: u32,
    edition: u64,
    sleeping: Sum,
    live: Vec<u32>,
}

/// The bodies of the last step, in slot order; and an empty list, for those of the next.
#[derive(Default)]
pub(super) struct Watch([Vec<Watched>; 2]);

impl Watch {
    /// Puts its verdicts before those that are there.
    pub fn run(
        &mut self,
        world: &World,
        work: &Work,
        memory: &mut Remembered,
        verdicts: &mut Vec<u8>,
    ) {
        self.0.swap(0, 1);
        let [now, before] = &mut self.0;
        let mut before = before.drain(..).peekable();
        for (body, &edition) in work.watched.iter().zip(&work.editions) {
            while before.next_if(|old| old.slot < body.slot).is_some() {}
            let mut watched = before.next_if(|old| old.slot == body.slot).unwrap_or_else(|| {
                Watched { slot: body.slot, edition: 0, sleeping: Sum::default(), live: Vec::new() }
            });
            if std::mem::replace(&mut watched.edition, edition) != edition {
                watched.sleeping = Sum::new(world, body);
                watched.live.clear();
                for end in world.links.active_of(body.slot) {
                    match world.is_awake(end.other) {
                        true => watched.live.push(end.link()),
                        false => watched.sleeping.add(world, body, end.link()),
                    }
                }
            }
            let mut sum = watched.sleeping;
            watched.live.iter().for_each(|&link| sum.add(world, body, link));
            verdicts.push(sum.judge(body, &work.pace, memory.balance_state(body.slot)));
            now.push(watched);
        }
        verdicts.rotate_right(work.watched.len());
    }
}
