//! Adding, changing and removing links.

use super::Evaluator;
use super::observer::Op;
use crate::world::links::LinkRecord;
use crate::{Error, Link, LinkHandle, Load, Result, Wake};

impl Evaluator {
    /// Adds a contact, joint or sensor overlap. One with no dynamic end has no effect until one of
    /// its bodies becomes dynamic.
    ///
    /// # Errors
    /// If a body's handle is stale, both are one body, a value is invalid, or there are
    /// [`MAX_LINKS`](crate::MAX_LINKS) already.
    pub fn add_link(&mut self, link: &Link, wake: impl Into<Wake>) -> Result<LinkHandle> {
        self.edit("add_link", link.a)?;
        self.slot(link.b)?;
        if link.a == link.b {
            return Err(Error::SelfLink(link.a));
        }
        link.check()?;
        let wake = wake.into();
        let handle = self.sleep.add_link(link, wake)?;
        self.log(|| Op::AddLink(handle, link, wake));
        Ok(handle)
    }

    /// Removes a link, and wakes the sleepers at its ends.
    ///
    /// # Errors
    /// If the handle is stale, as it is once either body has been removed.
    pub fn remove_link(&mut self, link: LinkHandle, wake: impl Into<Wake>) -> Result<()> {
        self.idle("remove_link")?;
        let (slot, wake) = (self.link_slot(link)?, wake.into());
        self.sleep.remove_link(slot, wake);
        self.log(|| Op::RemoveLink(link, wake));
        Ok(())
    }

    /// The link as the evaluator knows it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn link(&self, link: LinkHandle) -> Result<Link> {
        let slot = self.link_slot(link)?;
        let LinkRecord { bodies, kind, driven, together, .. } =
            self.world().links.records[slot as usize];
        let [a, b] = bodies.map(|slot| self.world().bodies.handle(slot));
        Ok(Link {
            a,
            b,
            kind,
            driven,
            together,
            load: *self.world().links.load(slot),
            closing_speed: None,
        })
    }

    /// The loads of these links: what was last reported for each, and under `frontier` what it has
    /// taken up since. On a GPU it waits for a readback if any has.
    ///
    /// A change of load that is under a sleeper's limits stays on that body, and shows in no link.
    ///
    /// # Errors
    /// If a handle is stale, verdicts are on their way, or the GPU cannot be read.
    pub fn current_loads(&self, links: &[LinkHandle]) -> Result<Vec<Load>> {
        self.idle("current_loads")?;
        let slots = links.iter().map(|&link| self.link_slot(link)).collect::<Result<_>>()?;
        self.ask(self.sleep.current_loads(slots))
    }

    /// Replaces a link's description. A change of its kind, its drive or `together` wakes its ends. A change
    /// of its load only makes them checking, under `frontier`.
    ///
    /// # Errors
    /// If the handle is stale, the ends differ, or a value is invalid.
    pub fn edit_link(&mut self, link: LinkHandle, new: &Link, wake: impl Into<Wake>) -> Result<()> {
        self.idle("edit_link")?;
        let (old, wake) = (self.link(link)?, wake.into());
        if (new.a, new.b) != (old.a, old.b) {
            return Err(Error::LinkEnds(link));
        }
        new.check()?;
        self.sleep.edit_link(link.index, new, wake);
        self.log(|| Op::EditLink(link, new, wake));
        Ok(())
    }

    /// Notes a change that the description does not show, such as a motor's new target.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn link_changed(&mut self, link: LinkHandle, wake: impl Into<Wake>) -> Result<()> {
        self.idle("link_changed")?;
        let wake = wake.into();
        self.sleep.link_changed(self.link_slot(link)?, wake);
        self.log(|| Op::LinkChanged(link, wake));
        Ok(())
    }
}
