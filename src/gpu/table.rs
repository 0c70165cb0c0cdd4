//! Records by index in paged GPU buffers, and copying them to and from dense lists.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages as Usage;

use super::commands::{Binding, Commands};
use super::pipelines::Module;
use crate::Result;

/// Where a shader finds the words of some records: see `View` in `shaders/common.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct View {
    pub first: u32,
    pub base: u32,
    pub stride: u32,
    pub pitch: u32,
}

impl View {
    /// Records of `stride` words one after another, from the word `base`.
    pub fn rows(base: u32, stride: u32) -> Self {
        Self { first: 0, base, stride, pitch: 1 }
    }
}

/// Records that can be bound at once.
pub(super) struct Window {
    pub binding: Binding,
    pub view: View,
    /// The index past the last.
    pub end: u32,
}

/// Anything that holds records by index.
pub(super) trait Records {
    /// The window that holds the record `index`, which must exist.
    fn window(&self, index: u32) -> Window;
}

const UNPAGED: u32 = 1 << 31;
/// A batch of records is packed in this many words, which stay in the cache until they are copied.
const BATCH_WORDS: usize = 1 << 18;

/// Our own records, with a column for each word. Pages are full but the last, which doubles.
#[derive(Clone)]
pub(super) struct Table {
    label: &'static str,
    words: u32,
    page_len: u32,
    pages: Vec<wgpu::Buffer>,
}

/// The words of a table's records from one on.
pub(super) struct Columns<'a>(&'a Table, u32);

impl Table {
    pub fn new(commands: &Commands, label: &'static str, words: usize) -> Self {
        // The rest kernel's tables, of up to 16 words, get one length so that their windows line up.
        let record = 4 * words.max(16) as u64;
        let page_len = 1 << (commands.gpu.max_binding() / record).ilog2().min(22);
        Self { label, words: words as u32, page_len, pages: Vec::new() }
    }

    /// A table that is a single buffer however long it gets, with one record after another, for a
    /// shader to bind as an array.
    pub fn unpaged(label: &'static str, words: usize) -> Self {
        Self { label, words: words as u32, page_len: UNPAGED, pages: Vec::new() }
    }

    pub fn first_page(&self) -> Option<&wgpu::Buffer> {
        self.pages.first()
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().map(wgpu::Buffer::size).sum()
    }

    pub fn from(&self, word: usize) -> Columns<'_> {
        Columns(self, word as u32)
    }

    fn len_of(&self, page: &wgpu::Buffer) -> u32 {
        (page.size() / u64::from(4 * self.words)) as u32
    }

    /// Makes room for `len` records, keeping those that there are.
    pub fn grow(&mut self, commands: &mut Commands, len: u32) -> Result<()> {
        for index in self.pages.len().saturating_sub(1)..len.div_ceil(self.page_len) as usize {
            let needed = (len - index as u32 * self.page_len).min(self.page_len);
            let old = self.pages.get(index).cloned();
            if old.as_ref().is_some_and(|page| self.len_of(page) >= needed) {
                continue;
            }
            let record = u64::from(4 * self.words);
            let most = commands.gpu.max_binding() / record;
            let new_len =
                u64::from(needed.max(256).next_power_of_two()).min(most).max(needed.into());
            let page = commands.buffer(
                self.label,
                new_len * record,
                Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC,
            )?;
            if let Some(old) = old {
                let columns = if self.page_len == UNPAGED { 1 } else { u64::from(self.words) };
                let column = old.size() / columns;
                for word in 0..columns {
                    commands.copy(&old, word * column, &page, word * 4 * new_len, column);
                }
            }
            crate::lists::put(&mut self.pages, index as u32, page);
        }
        Ok(())
    }

    /// Uploads entries, each a key and then `width` words for the record's words from `first_word`.
    /// No key may come twice.
    pub fn write(
        &mut self,
        commands: &mut Commands,
        first_word: usize,
        width: usize,
        entries: &[u32],
    ) -> Result<()> {
        let stride = 1 + width;
        for chunk in entries.chunks(commands.largest_upload() / stride * stride) {
            let keys = span(chunk.iter().step_by(stride).copied());
            self.grow(commands, keys.end)?;
            let (buffer, base) = commands.upload(chunk)?;
            let list = List {
                buffer: &buffer,
                view: View::rows(base, stride as u32),
                count: (chunk.len() / stride) as u32,
                keys,
            };
            list.copy(
                commands,
                Way::Scatter,
                &self.from(first_word),
                &buffer,
                View::rows(base + 1, stride as u32),
                width,
            )?;
        }
        Ok(())
    }

    /// [Writes](Self::write) a whole record for each key, a bounded batch at a time.
    pub fn write_each<T: Pod>(
        &mut self,
        commands: &mut Commands,
        records: impl Iterator<Item = (u32, T)>,
    ) -> Result<()> {
        let width = size_of::<T>() / 4;
        let most = (commands.largest_upload().min(BATCH_WORDS) / (1 + width))
            .min(records.size_hint().1.unwrap_or(usize::MAX));
        let mut entries = Vec::with_capacity(most * (1 + width));
        for (key, record) in records {
            entries.push(key);
            entries.extend_from_slice(bytemuck::cast_slice(std::slice::from_ref(&record)));
            if entries.len() == most * (1 + width) {
                self.write(commands, 0, width, &entries)?;
                entries.clear();
            }
        }
        self.write(commands, 0, width, &entries)
    }
}

impl Records for Columns<'_> {
    fn window(&self, index: u32) -> Window {
        let Self(table, word) = *self;
        let (page, first) = (
            &table.pages[(index / table.page_len) as usize],
            index / table.page_len * table.page_len,
        );
        let len = table.len_of(page);
        Window {
            binding: page.into(),
            view: match table.page_len {
                UNPAGED => View::rows(word, table.words),
                _ => View { first, base: word * len, stride: 1, pitch: len },
            },
            end: first + len,
        }
    }
}

/// The smallest range that holds all the keys.
pub(super) fn span(keys: impl Iterator<Item = u32>) -> Range<u32> {
    let (low, high) =
        keys.fold((u32::MAX, 0), |(low, high), key| (low.min(key), high.max(key + 1)));
    low.min(high)..high
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// From a table to a dense list.
    Gather,
    Scatter,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CopyParams {
    pub keys: View,
    pub source: View,
    pub destination: View,
    pub count: u32,
    pub shape: u32,
    pub first_key: u32,
    pub end_key: u32,
}

/// Entries in a GPU buffer whose first words are keys.
pub(super) struct List<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub view: View,
    pub count: u32,
    /// Holds every key.
    pub keys: Range<u32>,
}

impl List<'_> {
    /// Copies `width` words for each entry, between its record and its place in `dense`.
    pub fn copy(
        &self,
        commands: &mut Commands,
        way: Way,
        records: &dyn Records,
        dense: &wgpu::Buffer,
        view: View,
        width: usize,
    ) -> Result<()> {
        let mut first_key = self.keys.start;
        while first_key < self.keys.end {
            let window = records.window(first_key);
            let mut ends = [(Binding::from(dense), view), (window.binding, window.view)];
            if way == Way::Gather {
                ends.reverse();
            }
            let [(from, source), (to, destination)] = ends;
            let shape = width as u32 | u32::from(way == Way::Gather) << 16;
            let params = CopyParams {
                keys: self.view,
                source,
                destination,
                count: self.count,
                shape,
                first_key,
                end_key: window.end,
            };
            commands.dispatch(
                Module::Copy,
                0,
                vec![self.buffer.into(), from, to],
                &params,
                self.count,
            )?;
            first_key = window.end;
        }
        Ok(())
    }
}
