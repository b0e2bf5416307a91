//! What a row group tells of a column without its values being read.

use std::sync::Arc;

use leeway_values::number::Number;
use leeway_values::{Kinds, Type, Value};
use parquet::basic::{ConvertedType, Encoding, SortOrder};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::file::statistics::Statistics;

use super::group::{Group, micros};
use super::schema::{Node, Sort};
use super::{damaged, encode};
use crate::{Bounds, Result};

const OUTSIDE_THE_DICTIONARY: [Encoding; 3] =
    [Encoding::PLAIN, Encoding::DELTA_BYTE_ARRAY, Encoding::DELTA_LENGTH_BYTE_ARRAY];

pub struct Summary {
    pub kinds: Kinds,
    /// `None` if it takes the values to find them.
    pub bounds: Option<Bounds>,
}

impl Group<'_> {
    /// `None` if the node's values must be read to type it.
    pub(super) fn summary(&self, node: &Node) -> Result<Option<Summary>> {
        let summary = |kinds, bounds| Some(Summary { kinds, bounds });
        let has_values = |leaf| {
            let column = self.metadata.column(leaf);
            Some(i64::try_from(column.statistics()?.null_count_opt()?).ok()? < column.num_values())
        };
        if node.sort == Sort::Struct {
            let has_members = node.leaves.clone().any(|leaf| has_values(leaf) == Some(true));
            return Ok(summary(Kinds::OBJECT, None).filter(|_| has_members));
        }
        let column = self.metadata.column(node.leaves.start);
        let (Some(statistics), Some(has_values)) = (column.statistics(), has_values(node.leaves.start)) else {
            return Ok(None);
        };
        let bounds = |range| Some(Bounds { range, nulls: statistics.null_count_opt().unwrap_or(0) as usize });
        Ok(match node.sort {
            _ if !has_values => summary(Kinds::NONE, bounds(None)),
            Sort::Whole => integers(column, statistics).and_then(|(min, max)| {
                let kinds = Kinds::of_number(Number::Integer(min)) | Kinds::of_number(Number::Integer(max));
                // Between two large ends that doubles hold, there may be a number that none does.
                let certain = kinds.has(Kinds::INEXACT) || min.unsigned_abs().max(max.unsigned_abs()) <= 1 << 53;
                summary(kinds, bounds(Some((Value::Integer(min), Value::Integer(max))))).filter(|_| certain)
            }),
            Sort::Timestamp(unit) => {
                let time = |units| Value::Timestamp(micros(units, unit));
                let range = integers(column, statistics).map(|(min, max)| (time(min), time(max)));
                summary(Kinds::TIME_TEXT, range.and_then(|range| bounds(Some(range))))
            }
            // Statistics do not show NaN, which is text.
            Sort::Double => None,
            Sort::Boolean => summary(Kinds::BOOLEAN, bounds(None)),
            Sort::Text => {
                let range = texts(column, statistics);
                let kinds = match range {
                    // Numbers, times and dashes start with a digit or a sign.
                    Some((min, max)) if min >= ":" || min >= "." && max < "0" => Some(Kinds::TEXT),
                    _ => self.dictionary_kinds(column)?,
                };
                let range = text_range(column, statistics);
                kinds.and_then(|kinds| summary(kinds, bounds(range).filter(|_| kinds.scalar_type() != Type::Timestamp)))
            }
            Sort::Struct | Sort::Collection | Sort::Other => None,
        })
    }

    /// The kinds of the strings in a column's dictionary, if all its values come from that.
    fn dictionary_kinds(&self, column: &ColumnChunkMetaData) -> Result<Option<Kinds>> {
        let failed = |error| damaged(self.blob, error);
        let data_pages = column.page_encoding_stats_mask().unwrap_or(column.encodings_mask());
        let (start, end) = (column.dictionary_page_offset().unwrap_or(0), column.data_page_offset());
        if !(1..end).contains(&start) || OUTSIDE_THE_DICTIONARY.iter().any(|&used| data_pages.is_set(used)) {
            return Ok(None);
        }
        let alone = column.clone().into_builder().set_dictionary_page_offset(Some(0));
        let alone = alone.set_data_page_offset(end - start).set_total_compressed_size(end - start).build();
        let bytes = Arc::new(self.blob.range(start as u64..end as u64)?);
        let mut pages = SerializedPageReader::new(bytes, &alone.map_err(failed)?, self.rows, None).map_err(failed)?;
        let Some(Page::DictionaryPage { buf, num_values, .. }) = pages.get_next_page().map_err(failed)? else {
            return Ok(None);
        };
        let mut rest = &buf[..];
        Ok((0..num_values).try_fold(Kinds::NONE, |kinds, _| {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            Some(kinds | Kinds::of_string(encode::text_of(rest.split_off(..length as usize)?).as_bytes()))
        }))
    }
}

fn integers(column: &ColumnChunkMetaData, statistics: &Statistics) -> Option<(i64, i64)> {
    let (min, max) = match statistics {
        Statistics::Int32(ends) => (i64::from(*ends.min_opt()?), i64::from(*ends.max_opt()?)),
        Statistics::Int64(ends) => (*ends.min_opt()?, *ends.max_opt()?),
        _ => return None,
    };
    // A large unsigned number reads as a negative one here.
    (column.column_descr().sort_order() == SortOrder::SIGNED || min >= 0 && max >= 0).then_some((min, max))
}

/// Only if the ends are not cut short.
pub fn text_range(column: &ColumnChunkMetaData, statistics: &Statistics) -> Option<(Value, Value)> {
    let (min, max) = texts(column, statistics).filter(|_| statistics.min_is_exact() && statistics.max_is_exact())?;
    Some((Value::String(min.into()), Value::String(max.into())))
}

/// Not for plain binary, nor from old writers, which compared bytes as signed.
fn texts<'a>(column: &ColumnChunkMetaData, statistics: &'a Statistics) -> Option<(&'a str, &'a str)> {
    let (min, max) = (statistics.min_bytes_opt()?, statistics.max_bytes_opt()?);
    let is_ordered =
        column.column_descr().converted_type() == ConvertedType::UTF8 && !statistics.is_min_max_deprecated();
    is_ordered.then_some((str::from_utf8(min).ok()?, str::from_utf8(max).ok()?))
}
