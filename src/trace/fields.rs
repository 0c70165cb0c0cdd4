//! One line as a JSON object, and its fields as typed values.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::error::excerpt;
use super::id::whole_number;
use super::{Id, MAX_NESTING, TraceError};

/// Whether two names are the same, apart from letter case and the marks between words.
pub(super) fn same_name(written: &str, name: &str) -> bool {
    written == name || letters(written).eq(letters(name))
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes()
        .filter(|byte| !matches!(byte, b'_' | b'-' | b' '))
        .map(|byte| byte.to_ascii_lowercase())
}

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// A line's fields as written. A `serde_json::Map` would drop one of two that share a name.
#[derive(Default)]
pub(super) struct Fields(Vec<(String, Value)>);

impl Fields {
    pub fn parse(line: &str) -> Result<Self, TraceError> {
        if line.starts_with('[') {
            let remedy = "write one object on each line, as `jq -c '.[]'` does";
            return Err(TraceError::input(format_args!("this is a JSON array; {remedy}")));
        } else if !line.starts_with('{') {
            return Err(TraceError::input(format_args!(
                r#"`{}` is not a JSON object; write one on each line, such as {{"op":"step"}}"#,
                excerpt(line.escape_debug())
            )));
        }
        let line = prepare(line)?;
        let mut reader = serde_json::Deserializer::from_str(&line);
        let fields = reader
            .deserialize_map(Self::default())
            .and_then(|fields| reader.end().map(|()| fields));
        fields.map_err(|error| {
            let text = error.to_string();
            let cause = text.split(" at line ").next().unwrap_or(&text);
            let remedy = match error.is_eof() {
                true => "check that the file is not cut short, and keep each object on one line",
                false => "write one JSON object on each line",
            };
            TraceError::input(format_args!(
                "invalid JSON at column {} ({cause}); {remedy}",
                error.column()
            ))
        })
    }

    /// Drops every `null` if one of them has a name for which `is_padding` holds. A table that is written as
    /// JSON Lines has every column on every line.
    pub fn drop_padding(&mut self, is_padding: impl Fn(&str) -> bool) {
        if self.0.iter().any(|(name, value)| value.is_null() && is_padding(name)) {
            self.0.retain(|(_, value)| !value.is_null());
        }
    }

    /// Refuses a field that `op` does not have, and one that is given twice.
    pub fn check_names(&self, op: &str, known: &[&[&'static str]]) -> Result<(), TraceError> {
        let known = || known.iter().copied().flatten().copied();
        for (i, (written, _)) in self.0.iter().enumerate() {
            if !same_name(written, "op") && !known().any(|name| same_name(written, name)) {
                let remedy = match known().next() {
                    Some(_) => format!("remove it, or use one of {}", list(known())),
                    None => "remove it".to_owned(),
                };
                return Err(TraceError::in_field(
                    &excerpt(written),
                    format_args!("unknown field of `{op}`; {remedy}"),
                ));
            }
            if self.0[..i].iter().any(|(earlier, _)| same_name(earlier, written)) {
                return Err(TraceError::in_field(written, "given twice; keep one"));
            }
        }
        Ok(())
    }

    /// A field, even if it is `null`.
    pub fn nullable(&self, name: &'static str) -> Option<Field<'_>> {
        self.0
            .iter()
            .find(|(written, _)| same_name(written, name))
            .map(|(_, value)| Field { name, value })
    }

    /// A field's value. `null` counts as left out.
    pub fn get<'a, T>(
        &'a self,
        name: &'static str,
        read: impl FnOnce(Field<'a>) -> Read<T>,
    ) -> Read<Option<T>> {
        self.nullable(name).filter(|field| !field.value.is_null()).map(read).transpose()
    }

    pub fn need<'a, T>(
        &'a self,
        name: &'static str,
        read: impl FnOnce(Field<'a>) -> Read<T>,
    ) -> Read<T> {
        self.get(name, read)?
            .ok_or_else(|| TraceError::in_field(name, "missing; add it to this line"))
    }

    /// Passes `target` through `with` if the field is there.
    pub fn apply<'a, B, T>(
        &'a self,
        target: B,
        name: &'static str,
        read: impl FnOnce(Field<'a>) -> Read<T>,
        with: impl FnOnce(B, T) -> B,
    ) -> Read<B> {
        Ok(match self.get(name, read)? {
            Some(value) => with(target, value),
            None => target,
        })
    }

    /// A flag that is off unless given.
    pub fn is_set(&self, name: &'static str) -> Read<bool> {
        Ok(self.get(name, Field::flag)?.unwrap_or(false))
    }

    /// The field that a phrase such as "the angular velocity" is about.
    pub fn named_in(&self, phrase: &str) -> Option<&str> {
        let spelling = |text| letters(text).map(char::from).collect::<String>();
        let names = self.0.iter().map(|(written, _)| written.as_str());
        names
            .filter(|name| name.len() > 2 && spelling(phrase).contains(&spelling(name)))
            .max_by_key(|name| name.len())
    }

    pub fn has_any(&self, names: &[&'static str]) -> bool {
        names.iter().any(|name| self.nullable(name).is_some_and(|field| !field.value.is_null()))
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A number that is not finite at the start of `text`, as Python or C prints it: the part that Rust can
/// parse, and the length of the whole.
fn not_finite(text: &str) -> Option<(&str, usize)> {
    let is_part = |byte: &u8| byte.is_ascii_alphabetic() || b"+-()".contains(byte);
    let whole = &text[..text.bytes().take(16).take_while(is_part).count()];
    let word = whole.split('(').next()?;
    word.parse::<f32>().is_ok().then_some((word, whole.len()))
}

/// Checks the nesting, and puts quotes around the numbers that are not finite.
fn prepare(line: &str) -> Result<Cow<'_, str>, TraceError> {
    let (mut quoted, mut copied) = (String::new(), 0);
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string || at < copied => {}
            b'[' | b'{' if depth == MAX_NESTING => {
                return Err(TraceError::input(format_args!(
                    "nested deeper than the limit of {MAX_NESTING} levels; write one flat operation on each line"
                )));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'N' | b'n' | b'I' | b'i' | b'-' | b'+' => {
                if let Some((word, length)) = not_finite(&line[at..]) {
                    quoted.extend([&line[copied..at], "\"", word, "\""]);
                    copied = at + length;
                }
            }
            _ => {}
        }
    }
    Ok(if copied == 0 { line.into() } else { (quoted + &line[copied..]).into() })
}

pub(super) type Read<T> = Result<T, TraceError>;

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub name: &'static str,
    pub value: &'a Value,
}

impl<'a> Field<'a> {
    pub fn error(self, message: impl fmt::Display) -> TraceError {
        TraceError::in_field(self.name, message)
    }

    pub fn expected(self, what: impl fmt::Display) -> TraceError {
        self.error(format_args!("found {}; write {what}", excerpt(self.value)))
    }

    /// A value inside this field's.
    pub fn part(self, value: &'a Value) -> Self {
        Self { value, ..self }
    }

    pub fn id(self) -> Read<Id> {
        Id::from_json(self.value).ok_or_else(|| self.expected("a string or a whole number"))
    }

    pub fn number(self) -> Read<f32> {
        match self.value {
            Value::Number(number) => number.as_f64().map(|wide| wide as f32),
            Value::String(text) => text.trim().parse().ok(),
            _ => None,
        }
        .ok_or_else(|| self.expected("a number, such as 0.5"))
    }

    pub fn count(self) -> Read<u32> {
        match self.value {
            Value::String(text) => text.trim().parse().ok(),
            other => whole_number(other).and_then(|number| number.try_into().ok()),
        }
        .ok_or_else(|| self.expected(format_args!("a whole number from 0 to {}", u32::MAX)))
    }

    pub fn flag(self) -> Read<bool> {
        match (self.value, whole_number(self.value)) {
            (Value::Bool(flag), _) => Some(*flag),
            (Value::String(text), _) => text.trim().to_ascii_lowercase().parse().ok(),
            (_, Some(number @ (0 | 1))) => Some(number == 1),
            _ => None,
        }
        .ok_or_else(|| self.expected("true or false"))
    }

    pub fn vector(self) -> Read<[f32; 3]> {
        self.components(["x", "y", "z"], Self::number)
            .ok_or_else(|| self.expected("three numbers, as [x, y, z]"))
    }

    pub fn rotation(self) -> Read<[f32; 4]> {
        self.components(["x", "y", "z", "w"], Self::number)
            .ok_or_else(|| self.expected("a quaternion, as [x, y, z, w]"))
    }

    /// An array with one value for each name, or an object with just those names.
    pub fn components<T, const N: usize>(
        self,
        names: [&str; N],
        read: impl Fn(Self) -> Read<T>,
    ) -> Option<[T; N]> {
        let component = |i: usize| match self.value {
            Value::Array(values) if values.len() == N => values.get(i),
            Value::Object(map) if map.len() == N => {
                map.iter().find(|(key, _)| same_name(key, names[i])).map(|e| e.1)
            }
            _ => None,
        };
        let values: Option<Vec<T>> = (0..N).map(|i| read(self.part(component(i)?)).ok()).collect();
        values?.try_into().ok()
    }

    /// The choice that this field names.
    pub fn one_of<T: Copy>(self, choices: &[T], name: impl Fn(T) -> &'static str) -> Read<T> {
        let choice = self
            .value
            .as_str()
            .and_then(|text| choices.iter().find(|&&choice| same_name(text, name(choice))));
        choice.copied().ok_or_else(|| {
            self.expected(format_args!("one of {}", list(choices.iter().map(|&c| name(c)))))
        })
    }
}
