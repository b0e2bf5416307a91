//! What a row group tells of a column without its values being read.

use arrow::array::AsArray;
use leeway_values::number::Number;
use leeway_values::{Kinds, Type, Value};
use parquet::basic::{ConvertedType, SortOrder};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;

use super::group::{Group, micros};
use super::has_bloom;
use super::schema::{Node, Sort};
use crate::{Bounds, Result};

pub struct Summary {
    pub kinds: Kinds,
    /// `None` if it takes the values to find them.
    pub bounds: Option<Bounds>,
}

impl Group<'_> {
    /// `None` if the node's values must be read to type it.
    pub(super) fn summary(&self, node: &Node, is_examined: bool) -> Result<Option<Summary>> {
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
        let nulls = statistics.null_count_opt().unwrap_or(0) as usize;
        let bounds = |range| Some(Bounds { has_bloom: has_bloom(column), ..Bounds::new(range, nulls) });
        Ok(match node.sort {
            _ if !has_values => summary(Kinds::NONE, bounds(None)),
            Sort::Whole => integers(column, statistics).and_then(|(min, max)| {
                summary(kinds_between(min, max)?, bounds(Some((Value::Integer(min), Value::Integer(max)))))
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
                let range = text_range(column, statistics);
                let is_text =
                    |end: &Value| matches!(end, Value::String(end) if Kinds::of_string(end.as_bytes()) == Kinds::TEXT);
                let kinds = match texts(column, statistics) {
                    // Numbers, times and dashes start with a digit or a sign.
                    Some((min, max)) if min >= ":" || min >= "." && max < "0" => Some(Kinds::TEXT),
                    _ if !is_examined && range.as_ref().is_some_and(|(min, max)| is_text(min) || is_text(max)) => {
                        Some(Kinds::TEXT | Kinds::GLANCED)
                    }
                    _ => self.dictionary_kinds(node.leaves.start)?,
                };
                kinds.and_then(|kinds| summary(kinds, bounds(range).filter(|_| kinds.scalar_type() != Type::Timestamp)))
            }
            Sort::Struct | Sort::Collection | Sort::Other => None,
        })
    }

    /// The kinds of a column's strings, if its dictionary shows them. Its values must be alike, since some may be in no
    /// row, and not spell numbers, whose bounds are worth reading for.
    fn dictionary_kinds(&self, leaf: usize) -> Result<Option<Kinds>> {
        let Some(values) = self.dictionary_values(leaf)? else { return Ok(None) };
        let mut kinds = values.as_string_view().bytes_iter().map(Kinds::of_string);
        Ok(kinds.next().filter(|first| !first.has(Kinds::NUMBER_TEXT) && kinds.all(|other| other == *first)))
    }
}

/// The kinds of any whole numbers with these ends, if the ends settle them.
pub(super) fn kinds_between(min: i64, max: i64) -> Option<Kinds> {
    let kinds = Kinds::of_number(Number::Integer(min)) | Kinds::of_number(Number::Integer(max));
    // Between two large ends that doubles hold, there may be a number that none does.
    Some(kinds).filter(|_| kinds.has(Kinds::INEXACT) || min.unsigned_abs().max(max.unsigned_abs()) <= 1 << 53)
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
