//! Writes lines that read back to the same bits. Fields that hold their default are left out.

use std::fmt::{Display, Write};

use super::describe::SWITCHES;
use crate::{Body, FreeAxes, Link, Load, LockedAxes, Motion, Profile, Settings, Wake};

/// One line, which ends when this is dropped.
pub(super) struct Line<'a>(&'a mut String);

impl Drop for Line<'_> {
    fn drop(&mut self) {
        self.0.push_str("}\n");
    }
}

impl<'a> Line<'a> {
    pub fn new(text: &'a mut String, op: &str) -> Self {
        text.extend([r#"{"op":""#, op, "\""]);
        Self(text)
    }

    fn key(&mut self, name: &str) -> &mut String {
        self.0.extend([",\"", name, "\":"]);
        self.0
    }

    /// A field whose `Display` is JSON.
    pub fn plain(mut self, name: &str, value: impl Display) -> Self {
        let _ = write!(self.key(name), "{value}");
        self
    }

    fn word(self, name: &str, word: impl Display) -> Self {
        self.plain(name, format_args!("\"{word}\""))
    }

    pub fn number(mut self, name: &str, value: f32) -> Self {
        number(self.key(name), value);
        self
    }

    pub fn numbers<const N: usize>(mut self, name: &str, values: [f32; N]) -> Self {
        numbers(self.key(name), &values);
        self
    }

    pub fn flag(self, name: &str, on: bool) -> Self {
        self.some(name, on.then_some(true), Self::plain)
    }

    fn some<T>(self, name: &str, value: Option<T>, write: fn(Self, &str, T) -> Self) -> Self {
        match value {
            Some(value) => write(self, name, value),
            None => self,
        }
    }

    fn unless<T: PartialEq>(
        self,
        name: &str,
        value: T,
        default: T,
        write: fn(Self, &str, T) -> Self,
    ) -> Self {
        self.some(name, (value != default).then_some(value), write)
    }

    pub fn wake(self, wake: Wake) -> Self {
        match wake {
            Wake::No => self.plain("wake", false),
            Wake::Weak => self.word("wake", "weak"),
            Wake::Strong => self,
        }
    }

    pub fn motion(self, motion: &Motion) -> Self {
        self.numbers("position", motion.position)
            .numbers("rotation", motion.rotation)
            .numbers("velocity", motion.velocity)
            .numbers("angular_velocity", motion.angular_velocity)
    }

    /// Leaves out a motion that is not valid: only a `state` line can give one.
    pub fn body(self, body: &Body) -> Self {
        let plain = Body::dynamic();
        let line = self
            .unless("kind", body.kind, plain.kind, Self::word)
            .unless("mass", body.mass, plain.mass, Self::number)
            .unless("radius", body.radius, plain.radius, Self::number)
            .some("inertia", body.inertia, Self::numbers)
            .unless("inertia_frame", body.inertia_frame, plain.inertia_frame, Self::numbers)
            .unless("gravity_scale", body.gravity_scale, plain.gravity_scale, Self::number)
            .unless("locked_axes", body.locked_axes, plain.locked_axes, Self::locks)
            .unless("force", body.force, plain.force, Self::numbers)
            .unless("torque", body.torque, plain.torque, Self::numbers)
            .some("can_sleep", body.can_sleep, Self::plain)
            .unless("can_freeze", body.can_freeze, plain.can_freeze, Self::plain)
            .some("profile", body.profile.map(|profile| profile.index()), Self::plain)
            .limits(&body.limits);
        if body.motion.check().is_ok() { line.motion(&body.motion) } else { line }
    }

    fn locks(self, name: &str, axes: LockedAxes) -> Self {
        let locked = axes.linear().into_iter().chain(axes.angular());
        let names = ["x", "y", "z", "rx", "ry", "rz"].into_iter().zip(locked).filter(|(_, on)| *on);
        self.plain(name, serde_json::Value::from_iter(names.map(|(axis, _)| axis)))
    }

    pub fn limits(mut self, limits: &Profile) -> Self {
        if limits.iter().next().is_some() {
            let text = self.key("limits");
            for (i, (limit, value)) in limits.iter().enumerate() {
                text.extend([if i == 0 { "{\"" } else { ",\"" }, limit.name(), "\":"]);
                number(text, value);
            }
            text.push('}');
        }
        self
    }

    pub fn link(self, link: &Link) -> Self {
        self.plain("a", link.a.index())
            .plain("b", link.b.index())
            .unless("kind", link.kind, crate::LinkKind::Contact, Self::word)
            .flag("driven", link.driven)
            .flag("together", link.together)
            .some("closing_speed", link.closing_speed, Self::number)
            .load(&link.load)
    }

    pub fn load(self, load: &Load) -> Self {
        self.some("force", load.force, Self::numbers)
            .unless("torque", load.torque, [0.0; 3], Self::numbers)
            .some("point", load.point, Self::numbers)
            .some("normal", load.normal, Self::numbers)
            .unless("friction", load.friction, 0.0, Self::number)
            .unless("breaking_force", load.breaking_force, 0.0, Self::number)
            .unless("breaking_torque", load.breaking_torque, 0.0, Self::number)
            .free("free_linear", load.free_linear)
            .free("free_angular", load.free_angular)
    }

    fn free(mut self, name: &str, axes: FreeAxes) -> Self {
        match axes {
            FreeAxes::None => self,
            FreeAxes::All => self.word(name, "all"),
            FreeAxes::Along(axis) => self.numbers(name, axis),
            FreeAxes::AllBut(axis) => {
                self.key(name).push_str(r#"{"all_but":"#);
                numbers(self.0, &axis);
                self.0.push('}');
                self
            }
        }
    }

    /// Names only the limits and switches that differ from the preset's, so that a replay under
    /// another preset takes that one's.
    pub fn settings(self, settings: &Settings) -> Self {
        let preset = Settings::new(settings.preset);
        let own_limits = settings
            .limits
            .iter()
            .filter(|&(limit, value)| preset.limits.get(limit) != Some(value));
        let line = self
            .word("preset", settings.preset)
            .word("policy", settings.policy)
            .numbers("gravity", settings.gravity)
            .number("length_unit", settings.length_unit)
            .word("improved_sleep", settings.improved_sleep)
            .limits(&own_limits.collect());
        SWITCHES.into_iter().fold(line, |line, (name, get, _)| {
            line.unless(name, get(settings), get(&preset), Self::plain)
        })
    }
}

fn numbers(text: &mut String, values: &[f32]) {
    for (i, &value) in values.iter().enumerate() {
        text.push(if i == 0 { '[' } else { ',' });
        number(text, value);
    }
    text.push(']');
}

fn number(text: &mut String, value: f32) {
    let start = text.len();
    let _ = if value.is_finite() { write!(text, "{value:?}") } else { write!(text, "\"{value}\"") };
    // Readers of JSON go through `f64`. For 7.038531e-26, rounding twice gives another `f32`.
    if text[start..].parse::<f64>().is_ok_and(|wide| wide as f32 != value) {
        text.truncate(start);
        let _ = write!(text, "{:?}", f64::from(value));
    }
}
