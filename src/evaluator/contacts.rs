//! Contacts as a list: works out which links came and went.

use super::Evaluator;
use crate::numbers::require;
use crate::world::World;
use crate::{Error, Link, LinkKind, Load, Result, State, Wake};

/// Two slots, the lower first.
fn pair(a: u32, b: u32) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
}

/// The contacts of a body, each with the body at its other end.
fn contacts_of(world: &World, slot: u32) -> impl Iterator<Item = (u32, u32)> + '_ {
    let ends = world.links.of(slot).iter().map(|end| (end.other, end.link()));
    ends.filter(|&(_, link)| world.links.record(link).kind == LinkKind::Contact)
}

impl Evaluator {
    /// Takes all of this step's contacts, in any order, and adds and removes links to match. It is
    /// for hosts that find their contacts afresh at each step.
    ///
    /// - Repeats of a pair are further points of one contact. Points that come and go while the pair
    ///   touches wake nothing.
    /// - A missing pair is removed only if one of its bodies is simulated: awake, pending, or kinematic
    ///   and moving. So leave out the contacts between sleepers, or list them: they stay as they are.
    /// - A point without a [load](Link::with_load) keeps the one that it had.
    ///
    /// Call it before [`begin_step`](Self::begin_step), so that an impact wakes what it must before the
    /// solver. Call it again after the solver, to add the contacts of what woke or to give loads. It
    /// governs every contact, also those from [`add_link`](Self::add_link), and no joint or sensor.
    ///
    /// ```
    /// use islesleep::{Backend, Body, Evaluator, Link, Settings, State};
    ///
    /// let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let (floor, vase) = (sleep.add_body(&Body::fixed())?, sleep.add_body(&Body::dynamic())?);
    /// for _ in 0..60 {
    ///     let found = (sleep.state(vase)? != State::Asleep).then(|| Link::contact(vase, floor));
    ///     sleep.set_contacts(found.as_slice())?;
    ///     sleep.begin_step()?;
    ///     sleep.end_step(1.0 / 60.0)?;
    /// }
    /// assert_eq!((sleep.state(vase)?, sleep.links_of(vase)?.count()), (State::Asleep, 1));
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`add_link`](Self::add_link), or if one is no contact.
    pub fn set_contacts(&mut self, contacts: &[Link]) -> Result<()> {
        self.idle("set_contacts")?;
        let mut listed = Vec::with_capacity(contacts.len());
        for (index, contact) in contacts.iter().enumerate() {
            let (a, b) = (self.slot(contact.a)?, self.slot(contact.b)?);
            if a == b {
                return Err(Error::SelfLink(contact.a));
            }
            let is_contact = contact.kind == LinkKind::Contact;
            require(
                is_contact,
                "a listed link's kind",
                contact.kind,
                "contact; use add_link for the others",
            )?;
            contact.check()?;
            listed.push((pair(a, b), index as u32));
        }
        if self.world().links.slots.span() + contacts.len() > crate::MAX_LINKS {
            return Err(Error::TooMany { what: "links", limit: crate::MAX_LINKS });
        }
        listed.sort_unstable();

        let known = self.simulated_contacts();
        let mut known = known.chunk_by(|a, b| a.0 == b.0).peekable();
        for points in listed.chunk_by(|a, b| a.0 == b.0) {
            let key = points[0].0;
            while let Some(links) = known.next_if(|links| links[0].0 < key) {
                self.match_points(links, &[], contacts)?;
            }
            match known.next_if(|links| links[0].0 == key) {
                Some(links) => self.match_points(links, points, contacts)?,
                None if self.touch(&contacts[points[0].1 as usize]) => {}
                None => self.match_points(&[], points, contacts)?,
            }
        }
        known.try_for_each(|links| self.match_points(links, &[], contacts))
    }

    /// The contacts that have a simulated end, by pair.
    fn simulated_contacts(&self) -> Vec<(u64, u32)> {
        let world = self.world();
        let is_simulated = |slot| match self.sleep.state(slot) {
            State::Pending => !self.sleep.is_held(slot),
            state => state == State::Awake,
        };
        let mut found = Vec::new();
        for slot in world.active().iter().map(|body| body.index).chain(self.sleep.starting()) {
            let own =
                contacts_of(world, slot).filter(|&(other, _)| slot < other || !is_simulated(other));
            found.extend(own.map(|(other, link)| (pair(slot, other), link)));
        }
        found.sort_unstable();
        found
    }

    /// Whether a contact's bodies have one already.
    fn touch(&self, contact: &Link) -> bool {
        let (world, mut ends) = (self.world(), [contact.a.index, contact.b.index]);
        ends.sort_unstable_by_key(|&end| world.links.of(end).len());
        contacts_of(world, ends[0]).any(|(other, _)| other == ends[1])
    }

    /// Makes one pair's links those of these points.
    fn match_points(
        &mut self,
        links: &[(u64, u32)],
        points: &[(u64, u32)],
        contacts: &[Link],
    ) -> Result<()> {
        for (at, &(_, point)) in points.iter().enumerate() {
            let contact = &contacts[point as usize];
            match links.get(at) {
                Some(_) if contact.load == Load::UNKNOWN => {}
                Some(&(_, link)) => {
                    let is_reversed = self.world().links.record(link).bodies[0] != contact.a.index;
                    let load = if is_reversed { contact.load.reversed() } else { contact.load };
                    self.report_load(self.world().links.handle(link), &load)?;
                }
                // Each point of a new pair may be the one that closes fastest.
                None => _ = self.add_link(contact, links.is_empty())?,
            }
        }
        for (at, &(_, link)) in links.iter().enumerate().skip(points.len()).rev() {
            self.remove_link(self.world().links.handle(link), Wake::from(at == 0))?;
        }
        Ok(())
    }
}
