//! Aggregates that keep values in an order. Each is held with its keys as bytes that sort in that order.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, LargeBinaryArray, ListArray, UInt64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{LexicographicalComparator, SortColumn, SortOptions, take, take_arrays};
use arrow::datatypes::{DataType, Field};
use arrow::row::{RowConverter, SortField};
use datafusion::common::{Result, internal_datafusion_err};
use leeway_functions::arrow_type;
use leeway_plan::ir::{Aggregate, AggregateFunction};

use super::fold::{Fold, owners};
use super::{arguments, order_of};
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub struct Ordered {
    converter: RowConverter,
    options: Vec<SortOptions>,
    value_type: DataType,
    limit: usize,
    distinct: bool,
    /// The result is the one value, not an array.
    first: bool,
}

#[derive(Debug, Default)]
pub struct Kept {
    items: Vec<Box<[u8]>>,
    /// How many of the first items are known to be in order.
    settled: usize,
}

/// Encodes an aggregate's arguments so that they sort by its order, and then by value.
pub fn converter(aggregate: &Aggregate) -> Result<RowConverter> {
    let fields = arguments(aggregate).zip(sort_options(aggregate));
    Ok(RowConverter::new(
        fields.map(|(argument, options)| SortField::new_with_options(arrow_type(&argument.ty), options)).collect(),
    )?)
}

fn sort_options(aggregate: &Aggregate) -> impl Iterator<Item = SortOptions> {
    let keys = order_of(&aggregate.function).iter();
    keys.map(|key| SortOptions::new(key.descending, key.nulls_first)).chain([SortOptions::default()])
}

/// Cuts values into arrays of these lengths. An empty one is null.
pub fn lists(lengths: impl Iterator<Item = usize> + Clone, values: ArrayRef) -> Result<ArrayRef> {
    if i32::try_from(values.len()).is_err() {
        return Err(Error::new(ErrorKind::Exhausted, "the query collects too many values").into());
    }
    let nulls: NullBuffer = lengths.clone().map(|length| length > 0).collect();
    let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, Some(nulls))?))
}

fn footprint(item: &[u8]) -> isize {
    (item.len() + size_of::<Box<[u8]>>()) as isize
}

impl Ordered {
    pub fn new(aggregate: &Aggregate) -> Result<Ordered> {
        let limit = match aggregate.function {
            AggregateFunction::First(_) => 1,
            AggregateFunction::Collect { limit: Some(limit), .. } => usize::try_from(limit).unwrap_or(usize::MAX),
            _ => usize::MAX,
        };
        Ok(Ordered {
            converter: converter(aggregate)?,
            options: sort_options(aggregate).collect(),
            value_type: arrow_type(&aggregate.value.ty),
            limit,
            distinct: aggregate.function == AggregateFunction::CollectDistinct,
            first: matches!(aggregate.function, AggregateFunction::First(_)),
        })
    }

    /// The row of each group that comes first. Comparing rows costs much less than encoding them.
    fn best_of_each(
        &self,
        args: &[ArrayRef],
        rows: impl Iterator<Item = usize>,
        groups: &[usize],
        count: usize,
    ) -> Vec<usize> {
        let columns = args
            .iter()
            .zip(&self.options)
            .map(|(values, options)| SortColumn { values: values.clone(), options: Some(*options) });
        let Ok(comparator) = LexicographicalComparator::try_new(&columns.collect::<Vec<_>>()) else {
            return rows.collect();
        };
        let mut best = vec![None; count];
        for row in rows {
            let best = &mut best[groups[row]];
            if best.is_none_or(|best| comparator.compare(row, best).is_lt()) {
                *best = Some(row);
            }
        }
        best.into_iter().flatten().collect()
    }

    fn offer(&self, kept: &mut Kept, item: &[u8]) -> isize {
        let settled = &kept.items[..kept.settled];
        let too_late = settled.len() == self.limit && settled.last().is_none_or(|last| **last <= *item);
        if too_late || self.distinct && settled.binary_search_by(|known| (**known).cmp(item)).is_ok() {
            return 0;
        }
        kept.items.push(item.into());
        let may_shrink = self.distinct || kept.items.len() >= self.limit;
        footprint(item) - if may_shrink && kept.items.len() >= 2 * kept.settled { self.settle(kept) } else { 0 }
    }

    /// Gives the bytes freed.
    fn settle(&self, kept: &mut Kept) -> isize {
        let bytes = |kept: &Kept| kept.items.iter().map(|item| footprint(item)).sum::<isize>();
        let before = bytes(kept);
        kept.items.sort();
        if self.distinct {
            kept.items.dedup();
        }
        kept.items.truncate(self.limit);
        kept.settled = kept.items.len();
        before - bytes(kept)
    }
}

impl Fold for Ordered {
    type State = Kept;

    fn partial_type(&self) -> DataType {
        DataType::new_list(DataType::LargeBinary, true)
    }

    fn result_type(&self) -> DataType {
        if self.first { self.value_type.clone() } else { DataType::new_list(self.value_type.clone(), true) }
    }

    fn update(&self, states: &mut [Kept], args: &[ArrayRef], groups: &[usize]) -> Result<isize> {
        let nulls = args.last().and_then(Array::logical_nulls);
        let present = (0..groups.len()).filter(|row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(*row)));
        let rows = if self.first && states.len() < groups.len() {
            self.best_of_each(args, present, groups, states.len())
        } else {
            present.collect()
        };
        let picked = UInt64Array::from_iter_values(rows.iter().map(|row| *row as u64));
        let items = self.converter.convert_columns(&take_arrays(args, &picked, None)?)?;
        Ok(rows.iter().zip(&items).map(|(row, item)| self.offer(&mut states[groups[*row]], item.data())).sum())
    }

    fn merge(&self, states: &mut [Kept], partials: &ArrayRef, groups: &[usize]) -> Result<isize> {
        let partials = partials.as_list::<i32>();
        let items = partials.values().as_binary::<i64>();
        Ok(owners(partials, groups).map(|(at, group)| self.offer(&mut states[group], items.value(at))).sum())
    }

    fn partials(&self, states: Vec<Kept>) -> Result<ArrayRef> {
        let items: LargeBinaryArray = states.iter().flat_map(|kept| &kept.items).map(Some).collect();
        lists(states.iter().map(|kept| kept.items.len()), Arc::new(items))
    }

    fn results(&self, mut states: Vec<Kept>) -> Result<ArrayRef> {
        for kept in &mut states {
            self.settle(kept);
        }
        let parser = self.converter.parser();
        let rows = states.iter().flat_map(|kept| &kept.items).map(|item| parser.parse(item));
        let values = self.converter.convert_rows(rows)?.pop().ok_or_else(|| internal_datafusion_err!("no value"))?;
        let lengths = states.iter().map(|kept| kept.items.len());
        if !self.first {
            return lists(lengths, values);
        }
        let mut positions = 0..;
        let firsts: UInt64Array = lengths.map(|length| if length == 0 { None } else { positions.next() }).collect();
        Ok(take(&values, &firsts, None)?)
    }
}
