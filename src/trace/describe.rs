//! Lays a line's fields over a description. Fields that the line leaves out keep their value.

use serde_json::Value;

use super::axes;
use super::fields::{Field, Fields, Read, same_name};
use crate::{
    Body, BodyKind, ImprovedSleep, Limit, Link, LinkKind, Load, Motion, Policy, Preset, Profile,
    Settings, Wake,
};

pub(super) const POSE: &[&str] = &["position", "rotation"];
pub(super) const VELOCITY: &[&str] = &["velocity", "angular_velocity"];
pub(super) const APPLIED: &[&str] = &["force", "torque"];
pub(super) const BODY: &[&str] = &[
    "kind",
    "mass",
    "radius",
    "inertia",
    "inertia_frame",
    "gravity_scale",
    "locked_axes",
    "can_sleep",
    "can_freeze",
    "profile",
    "limits",
];
pub(super) const LINK: &[&str] = &["kind", "driven", "together", "closing_speed"];
pub(super) const LOAD: &[&str] = &[
    "force",
    "torque",
    "point",
    "normal",
    "friction",
    "free_linear",
    "free_angular",
    "free_axes",
    "breaking_force",
    "breaking_torque",
];
pub(super) const SETTINGS: &[&str] =
    &["preset", "policy", "gravity", "length_unit", "improved_sleep", "limits"];

type Switch = (&'static str, fn(&Settings) -> bool, fn(Settings, bool) -> Settings);

pub(super) const SWITCHES: [Switch; 7] = [
    ("sleep_enabled", Settings::sleep_enabled, Settings::with_sleep_enabled),
    ("strict_when_driven", Settings::strict_when_driven, Settings::with_strict_when_driven),
    (
        "strict_when_unsupported",
        Settings::strict_when_unsupported,
        Settings::with_strict_when_unsupported,
    ),
    ("gravity_wakes", Settings::gravity_wakes, Settings::with_gravity_wakes),
    ("moved_static_wakes", Settings::moved_static_wakes, Settings::with_moved_static_wakes),
    ("can_sleep_by_default", Settings::can_sleep_by_default, Settings::with_can_sleep_by_default),
    ("margin", Settings::margin, Settings::with_margin),
];
pub(super) const SWITCH_NAMES: &[&str] = &[
    SWITCHES[0].0,
    SWITCHES[1].0,
    SWITCHES[2].0,
    SWITCHES[3].0,
    SWITCHES[4].0,
    SWITCHES[5].0,
    SWITCHES[6].0,
];

pub(super) fn motion(line: &Fields, old: Motion) -> Read<Motion> {
    Ok(Motion {
        position: line.get("position", Field::vector)?.unwrap_or(old.position),
        rotation: line.get("rotation", Field::rotation)?.unwrap_or(old.rotation),
        velocity: line.get("velocity", Field::vector)?.unwrap_or(old.velocity),
        angular_velocity: line
            .get("angular_velocity", Field::vector)?
            .unwrap_or(old.angular_velocity),
    })
}

/// All of a body but its profile, which is an id, and the force and torque applied to it.
pub(super) fn body(line: &Fields, old: Body) -> Read<Body> {
    let mut body = old.with_motion(motion(line, old.motion)?);
    body = line.apply(
        body,
        "kind",
        |field| field.one_of(BodyKind::ALL, BodyKind::name),
        Body::with_kind,
    )?;
    body = line.apply(body, "mass", Field::number, Body::with_mass)?;
    body = line.apply(body, "radius", Field::number, Body::with_radius)?;
    body = line.apply(body, "inertia", inertia, Body::with_inertia)?;
    body = line.apply(body, "inertia_frame", Field::rotation, Body::with_inertia_frame)?;
    body = line.apply(body, "gravity_scale", Field::number, Body::with_gravity_scale)?;
    body = line.apply(body, "locked_axes", axes::locked, Body::with_locked_axes)?;
    body = line.apply(body, "can_sleep", Field::flag, Body::with_can_sleep)?;
    body = line.apply(body, "can_freeze", Field::flag, Body::with_can_freeze)?;
    line.apply(body, "limits", |field| limits(field, old.limits, Profile::new()), Body::with_limits)
}

pub(super) fn applied(line: &Fields, body: Body) -> Read<Body> {
    let body = line.apply(body, "force", Field::vector, Body::with_force)?;
    line.apply(body, "torque", Field::vector, Body::with_torque)
}

fn inertia(field: Field) -> Read<[f32; 3]> {
    field.number().map(|moment| [moment; 3]).or_else(|_| field.vector()).map_err(|_| {
        field.expected(
            "one number, or the three principal moments with their axes in `inertia_frame`",
        )
    })
}

/// Lays an object of limits over `old`. A `null` goes back to the limit's value in `base`.
pub(super) fn limits(field: Field, old: Profile, base: Profile) -> Read<Profile> {
    let map = field
        .value
        .as_object()
        .ok_or_else(|| field.expected(r#"an object, such as {"delay": 1}"#))?;
    let (mut profile, mut given) = (old, Vec::new());
    for (name, value) in map {
        let limit = field.part(&name.as_str().into()).one_of(Limit::ALL, Limit::name)?;
        if given.contains(&limit) {
            return Err(field.error(format_args!("`{limit}` is given twice; keep one")));
        }
        given.push(limit);
        let value = match value {
            Value::Null => base.get(limit),
            Value::String(word) if same_name(word, "off") => Some(f32::INFINITY),
            _ => Some(field.part(value).number()?),
        };
        profile = value.map_or(profile.without(limit), |value| profile.with(limit, value));
    }
    profile.check().map_err(|error| field.error(error))?;
    Ok(profile)
}

/// All of a link but its ends and its load.
pub(super) fn link(line: &Fields, mut link: Link) -> Read<Link> {
    link = line.apply(
        link,
        "kind",
        |field| field.one_of(LinkKind::ALL, LinkKind::name),
        Link::with_kind,
    )?;
    link = line.apply(link, "driven", Field::flag, Link::with_driven)?;
    link = line.apply(link, "together", Field::flag, Link::with_together)?;
    line.apply(link, "closing_speed", Field::number, Link::with_closing_speed)
}

/// With `reversed`, the line speaks of the load on the body that the evaluator knows as `b`.
pub(super) fn load(line: &Fields, mut load: Load, reversed: bool) -> Read<Load> {
    let on_a =
        |field: Field| field.vector().map(|vector| vector.map(|c| if reversed { -c } else { c }));
    load = line.apply(load, "force", on_a, Load::with_force)?;
    load = line.apply(load, "torque", on_a, Load::with_torque)?;
    load = line.apply(load, "normal", on_a, Load::with_normal)?;
    load = line.apply(load, "point", Field::vector, Load::with_point)?;
    load = line.apply(load, "friction", Field::number, Load::with_friction)?;
    load = line.apply(load, "breaking_force", Field::number, Load::with_breaking_force)?;
    load = line.apply(load, "breaking_torque", Field::number, Load::with_breaking_torque)?;
    load = line.apply(load, "free_linear", axes::free, Load::with_free_linear)?;
    load = line.apply(load, "free_angular", axes::free, Load::with_free_angular)?;
    let both = |field: Field| match line.has_any(&["free_linear", "free_angular"]) {
        true => Err(field.error("it repeats `free_linear` or `free_angular`; keep one form")),
        false => axes::free_pair(field),
    };
    line.apply(load, "free_axes", both, |load, [linear, angular]| {
        load.with_free_linear(linear).with_free_angular(angular)
    })
}

/// A preset, from the line or else `forced` on it, first resets the limits and the switches.
pub(super) fn settings(line: &Fields, old: Settings, forced: Option<Preset>) -> Read<Settings> {
    let preset = line.get("preset", |field| field.one_of(Preset::ALL, Preset::name))?;
    let mut new = preset.map_or(old, |preset| {
        let Settings { policy, gravity, length_unit, improved_sleep, .. } = old;
        Settings {
            policy,
            gravity,
            length_unit,
            improved_sleep,
            ..Settings::new(forced.unwrap_or(preset))
        }
    });
    new = line.apply(
        new,
        "policy",
        |field| field.one_of(Policy::ALL, Policy::name),
        Settings::with_policy,
    )?;
    new = line.apply(new, "gravity", Field::vector, Settings::with_gravity)?;
    new = line.apply(new, "length_unit", Field::number, Settings::with_length_unit)?;
    let improved = |field: Field| field.one_of(ImprovedSleep::ALL, ImprovedSleep::name);
    new = line.apply(new, "improved_sleep", improved, Settings::with_improved_sleep)?;
    let base = Settings::new(new.preset).limits;
    new.limits = line.get("limits", |field| limits(field, new.limits, base))?.unwrap_or(new.limits);
    SWITCHES
        .into_iter()
        .try_fold(new, |new, (name, _, with)| line.apply(new, name, Field::flag, with))
}

pub(super) fn wake(line: &Fields) -> Read<Wake> {
    let read = |field: Field| match field.value.as_str() {
        Some(word) if same_name(word, "weak") => Ok(Wake::Weak),
        Some(word) if same_name(word, "strong") => Ok(Wake::Strong),
        _ => field.flag().map(Wake::from).map_err(|_| field.expected(r#"true, false or "weak""#)),
    };
    Ok(line.get("wake", read)?.unwrap_or(Wake::Strong))
}
