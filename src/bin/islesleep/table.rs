//! Tables that line up on a terminal and paste as Markdown.

pub use comfy_table::Table;
use comfy_table::{CellAlignment, presets};

/// A heading that starts with `>` aligns its column to the right.
pub fn with_headings(headings: &[&str]) -> Table {
    let mut table = Table::new();
    let names = headings.iter().map(|heading| heading.trim_start_matches('>'));
    table.load_style(presets::ASCII_MARKDOWN).set_header(names);
    for (column, heading) in table.column_iter_mut().zip(headings) {
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table
}
