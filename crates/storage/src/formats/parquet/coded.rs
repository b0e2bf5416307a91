//! Reads a column that is stored with a dictionary as a [`Dictionary`]. Arrow's reader would look up each row's value,
//! only for the scan to number them again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, make_array};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::DataType;
use bytes::Bytes;
use leeway_columns::{Dictionary, after_lengths};
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::runs::{is_one_run, unpack};
use super::{Group, damaged};
use crate::Result;

impl Group<'_> {
    /// Those of these leaves that can be had whole as dictionaries. They are in no list, are plain numbers or text, and
    /// have no value outside their dictionary.
    pub fn coded_leaves(&self, leaves: &BTreeSet<usize>, rows: Option<&[u32]>) -> Result<BTreeMap<usize, ArrayRef>> {
        let leaves = leaves.iter().filter(|_| rows.is_none());
        let columns: Vec<_> = leaves.filter_map(|leaf| Some((*leaf, self.dictionary_column(*leaf)?))).collect();
        let whole = columns
            .iter()
            .map(|(_, (column, _, it))| it.start..it.start.saturating_add(column.compressed_size() as u64));
        let (fetched, mut coded) = (self.blob.ranges(&Vec::from_iter(whole))?, BTreeMap::new());
        for ((leaf, (column, ty, _)), bytes) in columns.into_iter().zip(fetched) {
            let (pages, present) = (self.pages(column, bytes)?, column.column_descr().max_def_level() as u16);
            coded.extend(dictionary(&pages, present, ty, self.rows).map(|values| (leaf, values)));
        }
        Ok(coded)
    }

    /// The values in such a column's dictionary, some of which may be in no row.
    pub(super) fn dictionary_values(&self, leaf: usize) -> Result<Option<ArrayRef>> {
        let Some((column, ty, bytes)) = self.dictionary_column(leaf) else { return Ok(None) };
        Ok(self.pages(column, self.blob.range(bytes)?)?.first().and_then(|page| values(page, ty, false)))
    }

    /// With where its dictionary lies.
    fn dictionary_column(&self, leaf: usize) -> Option<(&ColumnChunkMetaData, &DataType, Range<u64>)> {
        let (column, ty) = (self.metadata.columns().get(leaf)?, self.footer.layout.leaf_types.get(leaf)?);
        let is_plain = match ty {
            DataType::Int32 => column.column_type() == Physical::INT32,
            DataType::Int64 | DataType::Timestamp(..) => column.column_type() == Physical::INT64,
            _ => matches!(ty, DataType::Float64 | DataType::Utf8View),
        };
        let mut encodings = column.page_encoding_stats_mask().unwrap_or(column.encodings_mask()).encodings();
        let is_coded = encodings.all(|encoding| is_dictionary(encoding) || encoding == Encoding::RLE);
        let (start, end) = (column.dictionary_page_offset()?, column.data_page_offset());
        (is_plain && is_coded && column.column_descr().max_rep_level() == 0 && (1..end).contains(&start)).then_some((
            column,
            ty,
            start as u64..end as u64,
        ))
    }

    /// Those of a column's first bytes, decompressed.
    fn pages(&self, column: &ColumnChunkMetaData, bytes: Bytes) -> Result<Vec<Page>> {
        let alone = column.clone().into_builder().set_dictionary_page_offset(Some(0));
        let alone = alone.set_total_compressed_size(bytes.len() as i64).build();
        let pages =
            alone.and_then(|alone| SerializedPageReader::new(Arc::new(bytes), &alone, self.rows, None)?.collect());
        pages.map_err(|error| damaged(self.blob, error))
    }
}

fn is_dictionary(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY)
}

/// None for anything unusual or damaged, which is left to Arrow's reader. A row has a value if its level is `present`.
fn dictionary(pages: &[Page], present: u16, ty: &DataType, rows: usize) -> Option<ArrayRef> {
    let (first, pages) = pages.split_first()?;
    let null = u16::try_from(first.num_values()).ok()?;
    let (mut keys, mut levels, mut has_nulls) = (Vec::new(), Vec::new(), false);
    for page in pages {
        let (start, count) = (keys.len(), page.num_values() as usize);
        let (level_bytes, key_bytes) = sections(page, present).filter(|_| count <= rows - start)?;
        levels.clear();
        let mut filled = count;
        if present > 0 && !is_one_run(level_bytes, present, count) {
            unpack(level_bytes, present.ilog2() + 1, count, &mut levels)?;
            filled = levels.iter().map(|level| u32::from(*level == present)).sum::<u32>() as usize;
        }
        if filled > 0 {
            unpack(key_bytes.get(1..)?, key_bytes[0].into(), filled, &mut keys)?;
            keys[start..].iter().fold(true, |known, key| known & (*key < null)).then_some(())?;
        }
        if filled < count {
            has_nulls = true;
            spread(&mut keys, &levels, present, filled, null);
        }
    }
    keys.shrink_to_fit();
    let values = values(first, ty, has_nulls).filter(|_| keys.len() == rows)?;
    Some(Arc::new(Dictionary::try_new(keys.into(), values).ok()?))
}

/// A data page's levels, and its keys.
fn sections(page: &Page, present: u16) -> Option<(&[u8], &[u8])> {
    match page {
        _ if !is_dictionary(page.encoding()) => None,
        Page::DataPage { buf, .. } if present == 0 => Some((&[], buf)),
        Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
            let (length, rest) = buf.split_first_chunk()?;
            rest.split_at_checked(u32::from_le_bytes(*length) as usize)
        }
        Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len: 0, .. } => {
            buf.split_at_checked(*def_levels_byte_len as usize)
        }
        _ => None,
    }
}

/// Moves the last `filled` keys to the rows that have values, and gives `null` to the others.
fn spread(keys: &mut Vec<u16>, levels: &[u16], present: u16, filled: usize, null: u16) {
    let mut dense = keys.split_off(keys.len() - filled);
    dense.push(null);
    let mut next = 0;
    keys.extend(levels.iter().map(|level| {
        let key = std::hint::select_unpredictable(*level == present, dense[next], null);
        next += usize::from(*level == present);
        key
    }));
}

/// A dictionary page's values, and perhaps a null after them.
fn values(page: &Page, ty: &DataType, with_null: bool) -> Option<ArrayRef> {
    let Page::DictionaryPage { buf, num_values, .. } = page else { return None };
    let count = Some(*num_values as usize).filter(|count| *count <= buf.len())?;
    let length = count + usize::from(with_null);
    let nulls = with_null.then(|| (0..length).map(|at| at < count).collect::<NullBuffer>());
    if let Some(width) = ty.primitive_width() {
        let bytes = [buf.get(..count * width)?, &[0; 8][..width]].concat();
        let data = ArrayData::builder(ty.clone()).len(length).nulls(nulls).add_buffer(Buffer::from(&bytes[..]));
        return data.build().ok().map(make_array).filter(|values| values.len() == length);
    }
    Some(Arc::new(after_lengths(buf.clone().into(), count, length, nulls)?))
}
