//! The operations of the format, and the fields that each one has.

use super::describe::{APPLIED, BODY, LINK, LOAD, POSE, SETTINGS, SWITCH_NAMES, VELOCITY};
use super::fields::{Fields, Read, same_name};
use super::host::Host;

#[derive(Clone, Copy)]
pub(super) enum Action {
    World,
    Begin,
    Step,
    /// Any line that is not about time.
    Change(fn(&mut Host, &Fields) -> Read<()>),
}

type Operation = (&'static str, Action, &'static [&'static [&'static str]]);

use Action::Change;

#[rustfmt::skip]
const OPERATIONS: [Operation; 20] = [
    ("state",          Change(Host::state),          &[&["id"], POSE, VELOCITY, &["now"]]),
    ("load",           Change(Host::load),           &[&["id"], LOAD]),
    ("world",          Action::World,                 &[&["version"], SETTINGS, SWITCH_NAMES]),
    ("body",           Change(Host::add_body),       &[&["id"], POSE, VELOCITY, BODY, APPLIED, &["asleep", "held"]]),
    ("edit",           Change(Host::edit),           &[&["id"], POSE, VELOCITY, BODY, APPLIED, &["impulse", "asleep", "held", "changed", "replace", "wake"]]),
    ("link",           Change(Host::link),           &[&["id", "a", "b"], LINK, LOAD, &["changed", "replace", "wake"]]),
    ("unlink",         Change(Host::unlink),         &[&["id", "wake"]]),
    ("remove",         Change(Host::remove),         &[&["id", "wake"]]),
    ("wake",           Change(Host::wake),           &[&["id", "strong"]]),
    ("sleep",          Change(Host::sleep),          &[&["id"]]),
    ("gravity",        Change(Host::gravity),        &[&["value", "wake"]]),
    ("step",           Action::Step,                  &[&["count", "dt"]]),
    ("begin",          Action::Begin,                 &[]),
    ("admit",          Change(Host::admit),          &[&["id"]]),
    ("wake_all",       Change(Host::wake_all),       &[]),
    ("wake_region",    Change(Host::wake_region),    &[&["centre", "radius"]]),
    ("profile",        Change(Host::profile),        &[&["id", "limits", "replace", "wake"]]),
    ("remove_profile", Change(Host::remove_profile), &[&["id", "wake"]]),
    ("settings",       Change(Host::settings),       &[SETTINGS, SWITCH_NAMES, &["wake"]]),
    ("shift_origin",   Change(Host::shift_origin),   &[&["origin"]]),
];

/// What a line asks for, once its fields are known to belong there.
pub(super) fn action(line: &mut Fields) -> Read<Action> {
    let (name, action, fields) = line.need("op", |field| field.one_of(&OPERATIONS, |op| op.0))?;
    let is_among = |written: &str, fields: &[&[&str]]| {
        fields.iter().copied().flatten().any(|name| same_name(written, name))
    };
    line.drop_padding(|written| {
        !is_among(written, fields) && OPERATIONS.iter().any(|op| is_among(written, op.2))
    });
    line.check_names(name, fields)?;
    Ok(action)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_names_every_operation_and_field() {
        let page = include_str!("../../docs/trace-format.md");
        for (op, _, fields) in super::OPERATIONS {
            for name in fields.iter().copied().flatten().chain([&op]) {
                assert!(
                    page.contains(&format!("`{name}`")),
                    "`{name}` of `{op}` is not documented"
                );
            }
        }
    }
}
