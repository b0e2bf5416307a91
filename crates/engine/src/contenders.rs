//! Drops the rows of a batch that cannot be among its first few. Logs come oldest first and are asked for newest first, so
//! a heap would take in every row, only to push it out with the next.

use std::fmt;
use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use futures::StreamExt;
use serde::{Deserialize, Serialize};

use crate::dynamic::{Cutoff, Key};
use crate::operator::{Batches, Operator};

/// The first `count` rows by the key in this column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Race {
    pub column: usize,
    pub key: Key,
    pub count: usize,
}

#[derive(Debug)]
pub struct Contenders(pub SchemaRef, pub Race);

impl Race {
    /// Those rows, their ties, and some others.
    pub fn contenders(&self, rows: RecordBatch) -> Result<RecordBatch> {
        let key = rows.column(self.column);
        let Some(cutoff) = Cutoff::of_sample(key, self.key.options(), self.count)? else { return Ok(rows) };
        Ok(filter_record_batch(&rows, &BooleanArray::from(cutoff.test(std::slice::from_ref(key))?))?)
    }
}

impl Operator for Contenders {
    const NAME: &'static str = "Contenders";

    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    fn run(self: Arc<Self>, _: usize, input: Batches, _: &TaskContext) -> Result<Batches> {
        Ok(input.map(move |rows| self.1.contenders(rows?)).boxed())
    }
}

impl fmt::Display for Contenders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "for the top {} by {}", self.1.count, self.1.key)
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{ArrayRef, Int64Array};
    use arrow::compute::sort_limit;
    use leeway_plan::ir::Column;
    use leeway_values::Type;

    use super::*;

    #[test]
    fn the_first_rows_stay_and_most_others_go() {
        let rising = (0..10_000).map(|row| (row % 997 != 5).then_some(row / 3));
        let rows = RecordBatch::try_from_iter([("t", Arc::new(Int64Array::from_iter(rising)) as ArrayRef)]).unwrap();
        for (descending, nulls_first) in [(false, false), (false, true), (true, false), (true, true)] {
            let key = Key { column: Column { id: 0, ty: Type::BigInt }, descending, nulls_first };
            let race = Race { column: 0, key, count: 20 };
            let first = |rows: &RecordBatch| sort_limit(rows.column(0), Some(race.key.options()), Some(20)).unwrap();
            let kept = race.contenders(rows.clone()).unwrap();
            assert_eq!(&first(&kept), &first(&rows));
            assert!(kept.num_rows() < 500);
        }
    }
}
