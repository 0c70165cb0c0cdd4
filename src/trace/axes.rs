//! A body's locked axes and a joint's free ones, by name or as vectors.

use glam::Vec3;
use serde_json::Value;

use super::fields::{Field, Read, same_name};
use crate::{FreeAxes, LockedAxes};

const HALVES: &str = r#"axis names, such as ["x", "rz"], or {"linear": AXES, "angular": AXES}"#;
const AXES: &str =
    r#""none", "all", axis names such as ["x", "z"], or vectors such as [[1, 0, 0]]"#;

pub(super) fn locked(field: Field) -> Read<LockedAxes> {
    let [linear, angular] = halves(field, |half| {
        if let Some(mask) = half.components(["x", "y", "z"], Field::flag) {
            return Ok(mask);
        }
        let mut mask = [false; 3];
        for axis in directions(half)? {
            let mut along = (0..3).filter(|&i| axis[i] != 0.0);
            let (Some(i), None) = (along.next(), along.next()) else {
                return Err(half.expected(r#"only the world's axes, such as ["x", "z"]"#));
            };
            mask[i] = true;
        }
        Ok(mask)
    })?;
    Ok(LockedAxes::new(linear, angular))
}

/// A joint's linear and angular freedom in one field.
pub(super) fn free_pair(field: Field) -> Read<[FreeAxes; 2]> {
    halves(field, free)
}

pub(super) fn free(field: Field) -> Read<FreeAxes> {
    if field.value.is_object()
        && let Some([axis]) = field.components(["all_but"], directions)
    {
        return match axis[..] {
            [axis] => Ok(FreeAxes::AllBut(axis.into())),
            _ => Err(field.expected("one axis after `all_but`")),
        };
    }
    let spans = |volume: f32| volume.abs() > 1e-3;
    let normal = |a: Vec3, b: Vec3| a.normalize_or_zero().cross(b.normalize_or_zero());
    match directions(field)?[..] {
        [] => Ok(FreeAxes::None),
        [axis] => Ok(FreeAxes::Along(axis.into())),
        [a, b] if spans(normal(a, b).length()) => Ok(FreeAxes::AllBut(normal(a, b).into())),
        [a, b, c] if spans(normal(a, b).dot(c.normalize_or_zero())) => Ok(FreeAxes::All),
        _ => Err(field.expected("at most three axes, each in a new direction")),
    }
}

/// Splits a field into its linear and its angular half, and reads each.
fn halves<T>(field: Field, read: impl Fn(Field) -> Read<T>) -> Read<[T; 2]> {
    let none = || Value::Array(Vec::new());
    let [linear, angular] = match field.value {
        Value::Object(map) => {
            let halves =
                ["linear", "angular"].map(|name| map.iter().find(|(key, _)| same_name(key, name)));
            if halves.iter().flatten().count() != map.len() {
                return Err(field.expected(HALVES));
            }
            halves.map(|half| half.map_or_else(none, |(_, value)| value.clone()))
        }
        Value::String(word) if same_name(word, "all") || same_name(word, "none") => {
            [field.value.clone(), field.value.clone()]
        }
        _ => six_flags(field).or_else(|| six_names(field.value)).ok_or_else(|| {
            // Three flags or a vector could be either half, and engines number their bits apart.
            field.expected(format_args!("which axes are linear and which angular: {HALVES}"))
        })?,
    };
    Ok([read(field.part(&linear))?, read(field.part(&angular))?])
}

fn six_flags(field: Field) -> Option<[Value; 2]> {
    let flags = field.components(["x", "y", "z", "rx", "ry", "rz"], Field::flag)?;
    let flags = flags.map(Value::from);
    Some([flags[..3].into(), flags[3..].into()])
}

fn six_names(value: &Value) -> Option<[Value; 2]> {
    const PREFIXES: [&[&str]; 2] = [
        &["", "t", "lin", "linear", "translation", "position"],
        &["r", "rot", "ang", "angular", "rotation"],
    ];
    let mut halves = [Vec::new(), Vec::new()];
    for word in words(value)? {
        let (prefix, axes) =
            word.split_at(word.trim_end_matches(['x', 'y', 'z', 'X', 'Y', 'Z']).len());
        let half =
            PREFIXES.iter().position(|names| names.iter().any(|name| same_name(prefix, name)))?;
        halves[half].push(if axes.is_empty() { "xyz" } else { axes });
    }
    Some(halves.map(Value::from))
}

/// The words of a string, or of an array of strings.
fn words(value: &Value) -> Option<Vec<&str>> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts: Vec<&str> = values.iter().map(Value::as_str).collect::<Option<_>>()?;
    Some(
        texts
            .iter()
            .flat_map(|text| text.split([' ', ',']))
            .filter(|word| !word.is_empty())
            .collect(),
    )
}

/// Some directions: names, three booleans, one vector, or a list of vectors.
fn directions(field: Field) -> Read<Vec<Vec3>> {
    let boolean = |part: Field| part.value.as_bool().ok_or_else(|| part.expected(AXES));
    let directions = if let Ok(vector) = field.vector() {
        Some(vec![vector.into()])
    } else if let Some(mask) = field.components(["x", "y", "z"], boolean) {
        Some(Vec3::AXES.into_iter().zip(mask).filter_map(|(axis, on)| on.then_some(axis)).collect())
    } else if let Some(words) = words(field.value) {
        let axis = |letter| "xyz".find(letter).map(|i| Vec3::AXES[i]);
        match words.concat().to_ascii_lowercase().as_str() {
            "none" => Some(Vec::new()),
            "all" => Some(Vec3::AXES.into()),
            letters => letters.chars().map(axis).collect(),
        }
    } else {
        let vector = |value| field.part(value).vector().ok().map(Vec3::from);
        field.value.as_array().and_then(|list| list.iter().map(vector).collect())
    };
    let has_length =
        |axes: &Vec<Vec3>| axes.iter().all(|axis| axis.is_finite() && *axis != Vec3::ZERO);
    directions.filter(has_length).ok_or_else(|| field.expected(AXES))
}
