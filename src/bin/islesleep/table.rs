//! Tables that line up on a terminal and paste as Markdown.

use std::fmt;

pub struct Table {
    right_aligned: Vec<bool>,
    /// The headings first.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A heading that starts with `>` aligns its column to the right.
    pub fn new(headings: &[&str]) -> Self {
        let names = headings.iter().map(|h| h.trim_start_matches('>').to_owned());
        Self {
            right_aligned: headings.iter().map(|h| h.starts_with('>')).collect(),
            rows: vec![names.collect()],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.resize(self.right_aligned.len(), String::new());
        self.rows.push(cells);
    }

    fn width(&self, column: usize) -> usize {
        self.rows.iter().map(|row| row[column].chars().count()).fold(0, usize::max)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alignments = self.right_aligned.iter().enumerate();
        let columns: Vec<_> = alignments.map(|(at, &right)| (self.width(at), right)).collect();
        for (number, row) in self.rows.iter().enumerate() {
            for (cell, &(width, right)) in row.iter().zip(&columns) {
                if right {
                    write!(f, "| {cell:>width$} ")?;
                } else {
                    write!(f, "| {cell:<width$} ")?;
                }
            }
            writeln!(f, "|")?;
            if number == 0 {
                for &(width, right) in &columns {
                    write!(f, "|-{}{}", "-".repeat(width), if right { ':' } else { '-' })?;
                }
                writeln!(f, "|")?;
            }
        }
        Ok(())
    }
}
