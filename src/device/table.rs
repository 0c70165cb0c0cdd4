//! How a table's columns lie in its buffer.
//!
//! A buffer has its fixed columns, and then any number of *blocks*. Each block has a slice of every other column:
//! that of 1,024 bodies. So no shader depends on a capacity, and a table grows by being copied to a larger buffer.

use std::ops::Range;

use super::layout::Layout;

/// What the items of a column are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Word,
    /// Columns of these two come first, where they are aligned.
    Pair,
    Row,
    Three,
    /// The last moment at which something happened. See `shared.wgsl`.
    Stamp,
    /// Words that many threads add to at once. See `sum.wgsl`.
    Sum,
    /// The lengths of lists in which many threads take places at once. See `places.wgsl`.
    Length,
}

/// A column as the shaders declare it.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub name: &'static str,
    pub kind: Kind,
    /// If it is an array. That is never empty.
    pub length: Option<u64>,
}

impl Shape {
    fn words(self) -> usize {
        let each = match self.kind {
            Kind::Pair => 2,
            Kind::Three => 3,
            Kind::Row => 4,
            Kind::Word | Kind::Stamp | Kind::Sum | Kind::Length => 1,
        };
        each * self.length.unwrap_or(1) as usize
    }
}

/// The name of a column.
pub(super) trait Column: Copy + 'static {
    const STRUCT: &str;
    const ALL: &[Self];
    /// How many of the first are in no block.
    const FIXED: usize;

    fn shape(self, layout: &Layout) -> Shape;

    fn index(self) -> usize;

    /// Its words in a [`Table`]. A fixed column has the same in the buffer.
    fn range(self, layout: &Layout) -> Range<usize> {
        let start = words_of(&Self::ALL[..self.index()], layout);
        start..start + self.shape(layout).words()
    }

    /// Of the whole buffer.
    fn words(layout: &Layout) -> u64 {
        let (growing, block) = (&Self::ALL[Self::FIXED..], layout.block());
        let blocks = |it: &Self| it.shape(layout).words().div_ceil(it.shape(&block).words());
        let [first, each] = strides::<Self>(layout);
        first as u64 + each as u64 * growing.iter().map(blocks).max().unwrap_or(1) as u64
    }
}

fn words_of<C: Column>(columns: &[C], layout: &Layout) -> usize {
    columns.iter().map(|column| column.shape(layout).words()).sum()
}

/// The words before the first block, and in each. Both are padded to the widest item.
pub(super) fn strides<C: Column>(layout: &Layout) -> [usize; 2] {
    let (fixed, growing) = C::ALL.split_at(C::FIXED);
    [words_of(fixed, layout), words_of(growing, &layout.block())].map(|it| it.next_multiple_of(4))
}

/// Each stretch of a table's words, with where it starts in the buffer.
fn stretches<C: Column>(layout: &Layout) -> Vec<(Range<usize>, usize)> {
    let ((fixed, growing), [mut start, each]) = (C::ALL.split_at(C::FIXED), strides::<C>(layout));
    let mut all = vec![(0..words_of(fixed, layout), 0)];
    for column in growing {
        let (words, slice) = (column.range(layout), column.shape(&layout.block()).words());
        let slices = words.clone().step_by(slice).map(|first| first..words.end.min(first + slice));
        all.extend(slices.zip((start..).step_by(each)));
        start += slice;
    }
    all
}

/// A copy of a buffer, with each column in one piece; or of its start, for the fixed ones.
pub(super) struct Table {
    pub layout: Layout,
    pub words: Vec<u32>,
}

impl Table {
    pub fn zeroed<C: Column>(layout: Layout) -> Self {
        Self { layout, words: vec![0; Self::length::<C>(&layout)] }
    }

    pub fn length<C: Column>(layout: &Layout) -> usize {
        words_of(C::ALL, layout)
    }

    pub fn from_buffer<C: Column>(layout: Layout, buffer: &[u32]) -> Self {
        let mut table = Self::zeroed::<C>(layout);
        for (words, start) in stretches::<C>(&layout) {
            table.words[words.clone()].copy_from_slice(&buffer[start..][..words.len()]);
        }
        table
    }

    /// For an evaluator of this layout, whose capacities are at least the table's.
    pub fn to_buffer<C: Column>(&self, layout: Layout) -> Vec<u32> {
        let mut wide = Self::zeroed::<C>(layout);
        for &column in C::ALL {
            let words = self.column(column);
            wide.column_mut(column)[..words.len()].copy_from_slice(words);
        }
        let mut buffer = vec![0; C::words(&layout) as usize];
        for (words, start) in stretches::<C>(&layout) {
            buffer[start..][..words.len()].copy_from_slice(&wide.words[words]);
        }
        buffer
    }

    pub fn column(&self, column: impl Column) -> &[u32] {
        &self.words[column.range(&self.layout)]
    }

    pub fn column_mut(&mut self, column: impl Column) -> &mut [u32] {
        &mut self.words[column.range(&self.layout)]
    }

    pub fn word(&self, column: impl Column) -> u32 {
        self.column(column)[0]
    }
}
