//! The start of a step: the clock, the worlds that are reset, and the flags that the host wrote.

use super::{Reference, bit_if};
use crate::device::flags::*;
use crate::device::inputs::{Copied, Quantity};
use crate::device::layout::*;
use crate::handle::NONE;

impl Reference {
    pub(super) fn begin_step(&mut self, host: &Copied, settings_changed: bool) {
        self.step = self.step.wrapping_add(1);
        for (world, steps) in self.world_steps.iter_mut().enumerate() {
            *steps =
                if host.word(Quantity::Resets, world) != 0 { 1 } else { steps.wrapping_add(1) };
        }
        let nanos = self.carry + self.rules.nanos;
        self.now = self.now.wrapping_add(self.ticks);
        (self.ticks, self.carry) = (self.rules.step.ticks + nanos / 1000, nanos % 1000);

        let wakes_all = settings_changed || self.has_fault || self.is_open;
        self.has_fault = std::mem::replace(&mut self.is_open, true);
        self.woken.clear();
        (0..self.bodies.len()).for_each(|body| self.edit_body(host, body, wakes_all));
    }

    fn edit_body(&mut self, host: &Copied, body: usize, wakes_all: bool) {
        let (given, before) = (host.word(Quantity::Flags, body), self.status(body));
        self.has_fault |= has(given, !KNOWN_FLAGS);
        let (world, exists) = (self.bodies[body].world, before & STATE != ABSENT);
        let is_reset = exists
            && world < self.layout.worlds
            && host.word(Quantity::Resets, world as usize) != 0;
        let mut edit = 0;
        if is_reset || has(given, REMOVE | ADD_DYNAMIC | ADD_KINEMATIC | ADD_STATIC) {
            let (status, world) =
                (self.replacement(before, given), host.word(Quantity::World, body));
            edit = bit_if(
                REPLACED | SHAKES | if is_ground(before) { FLOODS_ALL } else { LETS_GO },
                exists,
            );
            edit |= bit_if(IS_LISTED, is_ground(status));
            self.has_fault |= world >= self.layout.worlds && world != NONE;
            self.bodies[body].world = world;
            self.bodies[body].status = self.described(host, body, status, given);
        } else if is_dynamic(before) && (given != 0 || wakes_all) {
            edit = bit_if(SHAKES | LETS_GO, self.layout.is_frontier() && has(given, MOVED));
            self.ask(body, 0);
            self.bodies[body].status =
                self.described(host, body, before & LASTING | AWAKE | RESTARTS, given);
        } else if is_ground(before) {
            let leaps = before & STATE == STATIC && self.is_on(MOVED_STATIC_WAKES);
            edit = bit_if(SHAKES, has(given, WAKE));
            edit |= bit_if(IS_LISTED | bit_if(SHAKES | FLOODS_ALL, leaps), has(given, MOVED));
        }
        let carries = self.status(body) & STATE == KINEMATIC && has(given, MOVED);
        self.bodies[body].edit = edit | bit_if(CARRIES | SHAKES, carries);
    }

    fn replacement(&self, before: u32, given: u32) -> u32 {
        match () {
            () if has(given, ADD_DYNAMIC) => {
                AWAKE | RESTARTS | bit_if(SLEEPLESS, !self.is_on(CAN_SLEEP_BY_DEFAULT))
            }
            () if has(given, ADD_KINEMATIC) => KINEMATIC,
            () if has(given, ADD_STATIC) => STATIC,
            () if has(given, REMOVE) => ABSENT,
            () if is_dynamic(before) => before & (IS_DRIVEN | SLEEPLESS) | AWAKE | RESTARTS,
            () => before & STATE,
        }
    }

    fn described(&mut self, host: &Copied, body: usize, status: u32, given: u32) -> u32 {
        if !is_dynamic(status) {
            return status;
        }
        let [smallest, radii] = self.radii;
        let radius = host.word(Quantity::Radius, body).min(f32::INFINITY.to_bits());
        let size = radius.div_ceil(1 << 12).saturating_sub(smallest);
        let (profile, mass) = (host.word(Quantity::Profile, body), host.word(Quantity::Mass, body));
        let is_bad = size >= radii
            || profile >= self.classes.len() as u32 / radii
            || !(LIGHTEST..=HEAVIEST).contains(&mass);
        let it = &mut self.bodies[body];
        (it.class, it.mass) =
            if is_bad { (0, 1f32.to_bits()) } else { (profile * radii + size, mass) };
        let cleared = UNDESCRIBED
            | bit_if(IS_DRIVEN, has(given, UNDRIVEN))
            | bit_if(SLEEPLESS, has(given, MAY_SLEEP));
        let set =
            bit_if(IS_DRIVEN, has(given, DRIVEN)) | bit_if(SLEEPLESS, has(given, NEVER_SLEEP));
        status & !cleared | set | bit_if(UNDESCRIBED, is_bad)
    }
}
