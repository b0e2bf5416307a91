//! A hash table that numbers the distinct rows of some key columns.
//!
//! A large table's cost is in cache misses. So rows are hashed a block at a time, and while one is looked up, the memory
//! that the next few will need is already being fetched.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, ByteView, make_array};
use arrow::buffer::{Buffer, ScalarBuffer};
use arrow::datatypes::{DataType, Int64Type};
use arrow::error::ArrowError;
use foldhash::fast::RandomState;

use crate::{INLINE_BYTES, Nulls, prefetch, primitives, to_texts};

const BLOCK_ROWS: usize = 2048;
/// The time of so many lookups is enough for one fetch.
const LEAD_ROWS: usize = 16;
/// A smaller table stays in the processor's cache.
const LEAST_COLD_SLOTS: usize = 1 << 15;
const PAGE_BYTES: usize = 16 << 20;

/// One key of one row. A text is Arrow's view of it, but a long one has its hash in place of its first bytes. A number
/// lies where a text of no length would have its bytes.
type Cell = u128;
const NULL: Cell = 1 << 127;
/// Not zero, since memory that is read before it is written costs two page faults.
const EMPTY: u64 = u64::MAX;

pub struct KeyTable {
    types: Vec<DataType>,
    hasher: RandomState,
    /// Empty, or a hash and then its group. The hash's first bits are its place.
    slots: Vec<u64>,
    /// Each group's keys, side by side.
    cells: Vec<Cell>,
    /// What the long texts among them point into.
    pages: Vec<Vec<u8>>,
}

/// A key column, as the table reads it.
enum Column<'a> {
    Words(ScalarBuffer<u64>),
    Views(&'a [u128], &'a [Buffer]),
}

impl KeyTable {
    /// None unless each type is a text, or a whole number or time of 64 bits.
    pub fn new(types: Vec<DataType>) -> Option<KeyTable> {
        use DataType::*;
        let fits = |ty| matches!(ty, &(Int64 | Timestamp(..) | Time64(_) | Utf8View | BinaryView));
        let (hasher, slots, cells, pages) = Default::default();
        (!types.is_empty() && types.iter().all(fits)).then_some(KeyTable { types, hasher, slots, cells, pages })
    }

    pub fn groups(&self) -> usize {
        self.cells.len() / self.types.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
            + self.cells.capacity() * size_of::<Cell>()
            + self.pages.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Appends the group of each of these rows. The keys must have the table's types.
    pub fn intern(&mut self, keys: &[&dyn Array], rows: Range<usize>, groups: &mut Vec<usize>) {
        let columns: Vec<_> = keys.iter().map(|key| Column::of(*key)).collect();
        let mut hashes = vec![0; BLOCK_ROWS.min(rows.len())];
        let mut cells = vec![0; hashes.len() * keys.len()];
        groups.reserve(rows.len());
        for start in rows.clone().step_by(BLOCK_ROWS) {
            let block = start..rows.end.min(start + BLOCK_ROWS);
            let (cells, hashes) = (&mut cells[..block.len() * keys.len()], &mut hashes[..block.len()]);
            hashes.fill(0);
            for (at, (column, key)) in columns.iter().zip(keys).enumerate() {
                self.read(column, *key, block.clone(), cells[at..].iter_mut().step_by(keys.len()), hashes);
            }
            self.make_room(block.len());
            match columns.len() {
                1 => self.find_or_add(&columns[..1], cells, hashes, groups),
                2 => self.find_or_add(&columns[..2], cells, hashes, groups),
                _ => self.find_or_add(&columns, cells, hashes, groups),
            }
        }
    }

    /// Gives the keys of the groups, and starts afresh.
    pub fn take(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        let (cells, width) = (std::mem::take(&mut self.cells), self.types.len());
        let pages: Vec<_> = self.pages.drain(..).map(Buffer::from_vec).collect();
        self.slots = Vec::new();
        let column = |(at, ty): (usize, &DataType)| -> Result<ArrayRef, ArrowError> {
            let cells = cells.iter().skip(at).step_by(width).map(|cell| Some(*cell).filter(|cell| *cell != NULL));
            if !matches!(ty, DataType::Utf8View | DataType::BinaryView) {
                let words = primitives::<Int64Type>(cells.map(|cell| Some((cell? >> 32) as i64)));
                return Ok(make_array(words.into_data().into_builder().data_type(ty.clone()).build()?));
            }
            let view = |cell| match is_long(cell).then(|| text(cell, &pages).first_chunk()).flatten() {
                Some(prefix) => ByteView { prefix: u32::from_le_bytes(*prefix), ..cell.into() }.as_u128(),
                None => cell,
            };
            let mut nulls = Nulls::default();
            let views = nulls.fill(cells.map(|cell| cell.map(view)));
            let nulls = nulls.finish(views.len());
            let bytes = BinaryViewArray::try_new(views.into(), pages.clone(), nulls)?;
            Ok(if *ty == DataType::Utf8View { Arc::new(to_texts(bytes)?) } else { Arc::new(bytes) })
        };
        self.types.iter().enumerate().map(column).collect()
    }

    /// Writes one key's cells, and mixes them into their rows' hashes.
    fn read<'a>(
        &self,
        column: &Column,
        key: &dyn Array,
        rows: Range<usize>,
        cells: impl Iterator<Item = &'a mut Cell>,
        hashes: &mut [u64],
    ) {
        let nulls = key.nulls().filter(|nulls| nulls.null_count() > 0);
        for ((row, cell), hash) in rows.zip(cells).zip(hashes) {
            *cell = match column {
                _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => NULL,
                Column::Words(words) => Cell::from(words[row]) << 32,
                Column::Views(views, buffers) if is_long(views[row]) => {
                    let prefix = self.hasher.hash_one(text(views[row], buffers)) as u32;
                    ByteView { prefix, ..views[row].into() }.as_u128()
                }
                Column::Views(views, _) => views[row],
            };
            let known = if is_long(*cell) { Cell::from(*cell as u64) } else { *cell };
            *hash = self.hasher.hash_one(known ^ Cell::from(*hash));
        }
    }

    /// At most half of the slots are full.
    fn make_room(&mut self, rows: usize) {
        let needed = (self.groups() + rows) * 2;
        if needed <= self.slots.len() {
            return;
        }
        let old = std::mem::replace(&mut self.slots, vec![EMPTY; needed.next_power_of_two()]);
        for slot in old.into_iter().filter(|slot| *slot != EMPTY) {
            let mut place = self.place(slot);
            while self.slots[place] != EMPTY {
                place = (place + 1) & (self.slots.len() - 1);
            }
            self.slots[place] = slot;
        }
    }

    #[inline(always)]
    fn place(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    /// A lookup goes from a slot to its cells, and from those to their texts. Each step is taken for a nearer row.
    #[inline(always)]
    fn fetch_ahead(&self, hashes: &[u64; 3 * LEAD_ROWS + 1], width: usize) {
        let likely_cells = |hash: u64| {
            let (place, is_its) = (self.place(hash), |slot: u64| slot >> 32 == hash >> 32);
            let (first, second) = (self.slots[place], self.slots[(place + 1) & (self.slots.len() - 1)]);
            let slot = select_unpredictable(is_its(first), first, select_unpredictable(is_its(second), second, 0));
            slot as u32 as usize * width
        };
        // A slot's neighbours may be in the next line of the cache.
        [0, 2].into_iter().for_each(|step| prefetch(&self.slots, self.place(hashes[3 * LEAD_ROWS]) + step));
        let cells = likely_cells(hashes[2 * LEAD_ROWS]);
        (cells..cells + width).for_each(|cell| prefetch(&self.cells, cell));
        if self.pages.is_empty() {
            return;
        }
        for cell in self.cells.iter().skip(likely_cells(hashes[LEAD_ROWS])).take(width) {
            let text = ByteView::from(select_unpredictable(is_long(*cell), *cell, 0));
            let page = &self.pages[text.buffer_index as usize];
            prefetch(page, text.offset as usize);
            prefetch(page, text.offset as usize + text.length as usize);
        }
    }

    #[inline(always)]
    fn find_or_add(&mut self, columns: &[Column], cells: &[Cell], hashes: &[u64], groups: &mut Vec<usize>) {
        let (width, mask, is_cold) = (columns.len(), self.slots.len() - 1, self.slots.len() >= LEAST_COLD_SLOTS);
        if is_cold {
            hashes.iter().take(3 * LEAD_ROWS).for_each(|hash| prefetch(&self.slots, self.place(*hash)));
        }
        groups.extend(cells.chunks_exact(width).zip(hashes).enumerate().map(|(number, (row, hash))| {
            if is_cold && let Some(ahead) = hashes[number..].first_chunk() {
                self.fetch_ahead(ahead, width);
            }
            let mut place = self.place(*hash);
            while self.slots[place] != EMPTY {
                let group = self.slots[place] as u32 as usize;
                if self.slots[place] >> 32 == hash >> 32
                    && (0..width).all(|at| self.is_same(self.cells[group * width + at], row[at], &columns[at]))
                {
                    return group;
                }
                place = (place + 1) & mask;
            }
            let group = self.cells.len() / width;
            self.slots[place] = hash >> 32 << 32 | group as u64;
            for (cell, column) in row.iter().zip(columns) {
                let kept = if is_long(*cell) { self.keep(*cell, column) } else { *cell };
                self.cells.push(kept);
            }
            group
        }));
    }

    #[inline(always)]
    fn is_same(&self, known: Cell, new: Cell, column: &Column) -> bool {
        if is_long(new) {
            known as u64 == new as u64 && text(known, &self.pages) == column.text(new)
        } else {
            known == new
        }
    }

    fn keep(&mut self, cell: Cell, column: &Column) -> Cell {
        if self.pages.last().is_none_or(|page| page.len() > PAGE_BYTES) {
            self.pages.push(Vec::new());
        }
        let last = self.pages.len() - 1;
        let kept = ByteView { buffer_index: last as u32, offset: self.pages[last].len() as u32, ..cell.into() };
        self.pages[last].extend_from_slice(column.text(cell));
        kept.as_u128()
    }
}

impl Column<'_> {
    fn of(key: &dyn Array) -> Column<'_> {
        match (key.as_string_view_opt(), key.as_binary_view_opt()) {
            (Some(texts), _) => Column::Views(texts.views(), texts.data_buffers()),
            (_, Some(bytes)) => Column::Views(bytes.views(), bytes.data_buffers()),
            _ => {
                let data = key.to_data();
                Column::Words(ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()))
            }
        }
    }

    #[inline(always)]
    fn text(&self, long: Cell) -> &[u8] {
        if let Column::Views(_, buffers) = self { text(long, buffers) } else { &[] }
    }
}

#[inline(always)]
fn is_long(cell: Cell) -> bool {
    cell as u32 as usize > INLINE_BYTES
}

#[inline(always)]
fn text(long: Cell, buffers: &[impl std::ops::Deref<Target = [u8]>]) -> &[u8] {
    let ByteView { length, buffer_index, offset, .. } = long.into();
    &buffers[buffer_index as usize][offset as usize..][..length as usize]
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use arrow::array::{StringViewArray, TimestampMicrosecondArray, UInt64Array};
    use arrow::compute::take;
    use rand::prelude::*;

    use super::*;

    #[test]
    fn equal_keys_and_only_those_share_a_group() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut pick = |most| Some(rng.random_range(-1..most)).filter(|number| *number != 3);
        let rows: Vec<_> = (0..40_000).map(|_| [pick(40), pick(30), pick(20)]).collect();
        let padded = |number: i64| "é".repeat(number.unsigned_abs() as usize / 2) + ["", "x"][number as usize % 2];
        let columns: [ArrayRef; 3] = [
            Arc::new(rows.iter().map(|row| row[0].map(padded)).collect::<StringViewArray>()),
            Arc::new(rows.iter().map(|row| row[1]).collect::<TimestampMicrosecondArray>().with_timezone("UTC")),
            Arc::new(rows.iter().map(|row| row[2].map(padded)).collect::<BinaryViewArray>()),
        ];
        for width in 1..=3 {
            let keys: Vec<_> = columns[..width].iter().map(|column| column.slice(7, 39_000)).collect();
            let mut table = KeyTable::new(keys.iter().map(|key| key.data_type().clone()).collect()).unwrap();
            let mut groups = Vec::new();
            table.intern(&keys.iter().map(AsRef::as_ref).collect::<Vec<_>>(), 0..39_000, &mut groups);

            let spelled = |row: &[Option<i64>; 3]| {
                (row[0].map(padded), row[1].filter(|_| width > 1), row[2].filter(|_| width > 2).map(padded))
            };
            assert_eq!(table.groups(), rows[7..39_007].iter().map(spelled).collect::<HashSet<_>>().len());
            let groups = UInt64Array::from_iter_values(groups.into_iter().map(|group| group as u64));
            for (distinct, key) in table.take().unwrap().iter().zip(&keys) {
                assert_eq!(&take(distinct, &groups, None).unwrap(), key);
            }
        }
    }
}
