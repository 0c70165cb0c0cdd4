//! Declares a [table](super::table) to a shader.

use std::fmt::Write;

use super::layout::Layout;
use super::table::{Column, Kind, Shape};

pub(super) struct Columns {
    pub name: &'static str,
    fixed: Vec<Shape>,
    /// With the lengths of their slices.
    in_blocks: Vec<Shape>,
}

impl Columns {
    pub fn of<C: Column>(layout: &Layout) -> Self {
        let shapes = |columns: &[C]| columns.iter().map(|it| it.shape(&layout.block())).collect();
        let (fixed, growing) = C::ALL.split_at(C::FIXED);
        Self { name: C::STRUCT, fixed: shapes(fixed), in_blocks: shapes(growing) }
    }

    pub fn named(&self, kind: Kind) -> impl Iterator<Item = &'static str> + '_ {
        self.fixed.iter().chain(&self.in_blocks).filter(move |it| it.kind == kind).map(|it| it.name)
    }

    /// Adds the structs to a shader, and has it find each item in its block.
    pub fn declare(&self, source: &mut String) {
        let (name, buffer) = (self.name, self.name.to_lowercase());
        let [fixed, block] = [&self.fixed, &self.in_blocks].map(|it| members(&buffer, it, source));
        self.in_blocks.iter().for_each(|&shape| *source = through_blocks(&buffer, shape, source));
        let _ = writeln!(source, "struct {name}Block {{\n@align(16){block}}}");
        let _ = writeln!(
            source,
            "struct {name} {{\n{fixed}    @align(16) blocks: array<{name}Block>,\n}}"
        );
    }
}

/// Declares columns, and makes plain the loads of each that no atomic writes.
fn members(buffer: &str, shapes: &[Shape], source: &mut String) -> String {
    let mut members = String::new();
    for &Shape { name, kind, length } in shapes {
        let pointer = format!("(&{buffer}.{name}{}", if length.is_some() { "[" } else { "," });
        let mut uses = source.match_indices(&pointer).map(|(at, _)| &source[..at]);
        let item = match kind {
            Kind::Pair => "vec2<u32>",
            Kind::Three => "array<u32, 3>",
            Kind::Row => "vec4<u32>",
            _ if uses.any(|before| !before.ends_with("atomicLoad")) => "atomic<u32>",
            _ => {
                *source =
                    source.replace(&format!("atomicLoad{pointer}"), &pointer.replace('&', ""));
                "u32"
            }
        };
        let _ = match length {
            Some(length) => writeln!(members, "    {name}: array<{item}, {length}>,"),
            None => writeln!(members, "    {name}: {item},"),
        };
    }
    members
}

/// Turns each `buffer.column[index]` into `buffer.blocks[index / slice].column[index % slice]`.
fn through_blocks(buffer: &str, Shape { name, length, .. }: Shape, source: &str) -> String {
    let (access, slice) = (format!("{buffer}.{name}["), length.unwrap_or(1));
    let mut pieces = source.split(&access);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut depth = 1;
        let is_end = |c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0
        };
        let (index, rest) = piece.split_once(is_end).unwrap_or_default();
        let reads = ["atomic", "control.", "standing."].iter().any(|it| index.contains(it));
        debug_assert!(!reads && !index.is_empty(), "give the index of {access}{index}] a name");
        let _ = write!(
            text,
            "{buffer}.blocks[({index}) / {slice}u].{name}[({index}) % {slice}u]{rest}"
        );
    }
    text
}
