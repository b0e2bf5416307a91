//! The sum of whole numbers, which is exact on the way so that the order of rows cannot make it overflow.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Decimal128Type, Int64Type};
use datafusion::common::Result;
use leeway_columns::primitives;
use leeway_plan::ir::Blame;
use leeway_values::Type;

use super::fold::Fold;
use crate::ledger::{Ledger, Misfits};

#[derive(Debug)]
pub struct WholeSum {
    pub blame: Option<Blame>,
    pub ledger: Arc<Ledger>,
}

/// An `Option<i128>` in half the space, since the cost of many groups is in cache misses.
#[derive(Clone, Copy, Debug)]
pub struct Total(i128);

impl Default for Total {
    fn default() -> Total {
        Total(i128::MIN)
    }
}

impl Total {
    fn get(self) -> Option<i128> {
        (self.0 != i128::MIN).then_some(self.0)
    }

    fn add(&mut self, value: i128) {
        self.0 = self.get().unwrap_or(0) + value;
    }
}

impl Fold for WholeSum {
    type State = Total;

    fn partial_type(&self) -> DataType {
        DataType::Decimal128(38, 0)
    }

    fn result_type(&self) -> DataType {
        DataType::Int64
    }

    fn update(&self, sums: &mut [Total], args: &[ArrayRef], groups: &[usize]) -> Result<isize> {
        let values = args[0].as_primitive::<Int64Type>();
        let dense = values.values().iter().map(|value| i128::from(*value));
        match sums {
            [sum] if values.null_count() == 0 && !values.is_empty() => sum.add(dense.sum()),
            _ if values.null_count() == 0 => add(sums, dense.map(Some), groups),
            _ => add(sums, values.iter().map(|value| value.map(i128::from)), groups),
        }
        Ok(0)
    }

    fn merge(&self, sums: &mut [Total], partials: &ArrayRef, groups: &[usize]) -> Result<isize> {
        match partials.as_primitive::<Decimal128Type>() {
            dense if dense.null_count() == 0 => add(sums, dense.values().iter().copied().map(Some), groups),
            sparse => add(sums, sparse.iter(), groups),
        }
        Ok(0)
    }

    fn partials(&self, sums: Vec<Total>) -> Result<ArrayRef> {
        Ok(Arc::new(primitives::<Decimal128Type>(sums.into_iter().map(Total::get)).with_data_type(self.partial_type())))
    }

    fn results(&self, sums: Vec<Total>) -> Result<ArrayRef> {
        narrow(sums.len(), |group| sums[group].get(), self.blame.as_ref(), &self.ledger)
    }
}

fn add(sums: &mut [Total], values: impl Iterator<Item = Option<i128>>, groups: &[usize]) {
    for (value, group) in values.zip(groups) {
        if let Some(value) = value {
            sums[*group].add(value);
        }
    }
}

/// Exact sums as `bigint`. Those that do not fit are blamed.
pub fn narrow(
    count: usize,
    sum: impl Fn(usize) -> Option<i128>,
    blame: Option<&Blame>,
    ledger: &Ledger,
) -> Result<ArrayRef> {
    let narrowed = primitives::<Int64Type>((0..count).map(|row| i64::try_from(sum(row)?).ok()));
    if let Some(blame) = blame.filter(|_| narrowed.null_count() > 0) {
        let rows: Vec<_> = (0..count).filter(|row| sum(*row).is_some() && narrowed.is_null(*row)).collect();
        let describe = |row: usize| format!("the sum {}, an overflow", sum(row).unwrap_or_default());
        ledger.report(
            blame,
            Misfits { needed: &Type::BigInt, computed: true, rows: &rows, ids: None, describe: &describe },
        )?;
    }
    Ok(Arc::new(narrowed))
}
