//! Adding, changing and removing links.

use crate::handle::MAX_LINKS;
use crate::sleep::{Sleep, strict};
use crate::world::links::LinkRecord;
use crate::{Link, LinkHandle, LinkKind, Result, Wake};

impl Sleep {
    pub fn add_link(&mut self, new: &Link, wake: Wake) -> Result<LinkHandle> {
        let link = self.world.links.slots.allocate("links", MAX_LINKS)?;
        self.frontier.before_edit(&self.world, wake);
        let plain = LinkRecord::new([new.a.index, new.b.index], new.kind, wake);
        let record = LinkRecord { driven: new.driven, together: new.together, ..plain };
        self.world.insert_link(link, record, &new.load);
        self.frontier.link_added(&self.world, link, wake);
        self.connect(link);
        self.lost_links.gained(&self.world, link);
        self.wake_rules().link_added(link, wake, new.closing_speed);
        Ok(self.world.links.handle(link))
    }

    pub fn remove_link(&mut self, link: u32, wake: Wake) {
        self.frontier.before_edit(&self.world, wake);
        self.lose_link(link, wake);
        self.disconnect(link);
        self.world.links.remove(link);
    }

    pub fn edit_link(&mut self, link: u32, new: &Link, wake: Wake) {
        self.frontier.before_edit(&self.world, wake);
        let old = *self.world.links.record(link);
        let [was_solid, is_solid] = [old.kind, new.kind].map(|kind| kind != LinkKind::Sensor);
        if was_solid && !is_solid {
            self.lose_link(link, wake);
        }
        if self.frontier.store_load(&mut self.world, link, &new.load) && wake != Wake::No {
            for (end, _) in self.world.links.active_ends(link) {
                self.frontier.load_changed(&self.world, end);
            }
        }
        if (new.kind, new.driven, new.together) != (old.kind, old.driven, old.together) {
            self.disconnect(link);
            let record = &mut self.world.links.records[link as usize];
            (record.kind, record.driven, record.together) = (new.kind, new.driven, new.together);
            self.world.updates.loads.insert(link);
            self.connect(link);
            if was_solid {
                self.link_changed(link, wake);
            } else {
                self.lost_links.gained(&self.world, link);
                self.wake_rules().link_added(link, wake, None);
            }
        }
    }

    pub fn link_changed(&mut self, link: u32, wake: Wake) {
        self.wake_rules().link_changed(link, wake);
    }

    /// For a link that is about to go, or to become a sensor.
    fn lose_link(&mut self, link: u32, wake: Wake) {
        if wake != Wake::No {
            self.lost_links.lost(&self.world, link);
            self.frontier.link_lost(&self.world, link);
            self.wake_rules().link_lost(link, wake);
        }
    }

    /// Gives an idle link its role.
    pub(in crate::sleep) fn connect(&mut self, link: u32) {
        self.world.wire(link);
        self.follow_drive(link);
        self.frontier.connected(&self.world, link);
    }

    /// Makes a link idle. Its bodies must have the statuses that it was connected with.
    pub(super) fn disconnect(&mut self, link: u32) {
        self.world.unwire(link);
        self.follow_drive(link);
        self.frontier.disconnected(&self.world, link);
    }

    fn follow_drive(&mut self, link: u32) {
        let LinkRecord { bodies, driven, .. } = *self.world.links.record(link);
        for slot in bodies.into_iter().filter(|_| driven) {
            strict::update(&mut self.world, slot, self.support.has(slot));
        }
    }
}
