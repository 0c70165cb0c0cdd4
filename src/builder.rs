//! The getter and `with_` pairs of the description types.

/// For each plain field, a getter of the same name and a builder method.
macro_rules! properties {
    ($($(#[$meta:meta])* $field:ident, $with:ident: $kind:ty;)+) => {$(
        $(#[$meta])*
        pub fn $field(&self) -> $kind {
            self.$field
        }

        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $with(mut self, $field: $kind) -> Self {
            self.$field = $field;
            self
        }
    )+};
}

/// The same for vectors, whose builders take anything that converts into an array.
macro_rules! vectors {
    ($($(#[$meta:meta])* $name:ident, $with:ident: [$len:literal] => $($path:ident).+;)+) => {$(
        $(#[$meta])*
        pub fn $name(&self) -> [f32; $len] {
            self.$($path).+
        }

        #[doc = concat!("Sets [`", stringify!($name), "`](Self::", stringify!($name), ").")]
        #[must_use]
        pub fn $with(mut self, $name: impl Into<[f32; $len]>) -> Self {
            self.$($path).+ = $name.into();
            self
        }
    )+};
}

pub(crate) use {properties, vectors};
