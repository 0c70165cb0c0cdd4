//! The names that a trace gives to its bodies, links and profiles.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

/// The name that a trace gives to a body: a string or a whole number.
///
/// `7` and `"7"` are two ids. An id is displayed and serialized as JSON, the way the trace has it.
///
/// ```
/// use islesleep::trace::Id;
///
/// assert_eq!(Id::from("crate").to_string(), r#""crate""#);
/// assert_eq!(Id::from(7).to_string(), "7");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    Text(Box<str>),
    /// Wide enough for both `i64` and `u64`.
    Number(i128),
}

impl Id {
    /// The text of an id that is a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.0 {
            Repr::Text(text) => Some(text),
            Repr::Number(_) => None,
        }
    }

    /// The value of an id that is a number.
    pub fn as_number(&self) -> Option<i128> {
        match self.0 {
            Repr::Text(_) => None,
            Repr::Number(number) => Some(number),
        }
    }

    pub(super) fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(text.as_str().into()),
            _ => whole_number(value).map(|number| Self(Repr::Number(number))),
        }
    }

    /// `7` for `"7"` and the reverse: what a writer may have meant by an id that names nothing.
    pub(super) fn look_alike(&self) -> Option<Self> {
        Some(Self(match &self.0 {
            Repr::Text(text) => Repr::Number(text.parse().ok()?),
            Repr::Number(number) => Repr::Text(number.to_string().into()),
        }))
    }
}

/// `1`, `1.0` and `1e0` alike, but no float so large that it could stand for several integers.
pub(super) fn whole_number(value: &Value) -> Option<i128> {
    let number = value.as_number()?;
    let exact =
        |float: &f64| float.fract() == 0.0 && float.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64;
    number.as_i128().or_else(|| number.as_f64().filter(exact).map(|float| float as i128))
}

impl From<&str> for Id {
    fn from(text: &str) -> Self {
        Self(Repr::Text(text.into()))
    }
}

impl From<i128> for Id {
    fn from(number: i128) -> Self {
        Self(Repr::Number(number))
    }
}

/// The id that a recording gives the body.
impl From<crate::BodyHandle> for Id {
    fn from(body: crate::BodyHandle) -> Self {
        Self(Repr::Number(body.index.into()))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Text(text) => Value::from(&**text).fmt(f),
            Repr::Number(number) => number.fmt(f),
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Repr::Text(text) => serializer.serialize_str(text),
            Repr::Number(number) => serializer.serialize_i128(*number),
        }
    }
}
