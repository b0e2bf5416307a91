//! Aggregates over frames that only move forward. Each row enters and leaves once, so none is quadratic.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array, UInt64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::{Float64Type, Int64Type};
use arrow::row::{Row, Rows};
use datafusion::common::{Result, internal_datafusion_err};
use leeway_plan::ir::{Aggregate, AggregateFunction};

use crate::aggregate::{converter, lists, narrow, percentile_rank};
use crate::ledger::Ledger;
use crate::{Error, ErrorKind};

/// How many values the arrays of one window may hold between them.
const MOST_COLLECTED: usize = 1 << 25;

/// One value for each frame. The aggregated values are the last of `args`.
pub fn aggregate(
    aggregate: &Aggregate,
    args: &[ArrayRef],
    frames: &[Range<usize>],
    ledger: &Ledger,
) -> Result<ArrayRef> {
    use AggregateFunction as F;
    let values = args.last().ok_or_else(|| internal_datafusion_err!("an aggregate of nothing"))?;
    let sweep = Sweep { frames, nulls: values.logical_nulls() };
    let encoded = || -> Result<Rows> { Ok(converter(aggregate)?.convert_columns(args)?) };
    let pick = |rows: Vec<Option<usize>>| -> Result<ArrayRef> {
        Ok(take(values, &rows.into_iter().map(|row| Some(row? as u64)).collect::<UInt64Array>(), None)?)
    };
    let spread = |sample: bool, finish: fn(f64) -> f64| -> ArrayRef {
        let doubles = values.as_primitive::<Float64Type>();
        let moments = sweep.fold(|row| Moments { count: 1.0, mean: doubles.value(row), squares: 0.0 }, Moments::merge);
        Arc::new(moments.into_iter().map(|moments| moments?.variance(sample).map(finish)).collect::<Float64Array>())
    };
    Ok(match &aggregate.function {
        F::Count => {
            let counts = sweep.fold(|_| 1, |left, right| left + right);
            Arc::new(Int64Array::from_iter_values(counts.into_iter().map(Option::unwrap_or_default)))
        }
        F::Sum(blame) if aggregate.value.ty.is_whole() => {
            let integers = values.as_primitive::<Int64Type>();
            let sums = sweep.fold(|row| i128::from(integers.value(row)), |a, b| a + b);
            narrow(sums.len(), |row| sums[row], blame.as_ref(), ledger)?
        }
        F::Sum(_) | F::Average => {
            let doubles = values.as_primitive::<Float64Type>();
            let sums = sweep.fold(|row| (doubles.value(row), 1.0), |a, b| (a.0 + b.0, a.1 + b.1));
            let finish = |(sum, count)| if aggregate.function == F::Average { sum / count } else { sum };
            Arc::new(sums.into_iter().map(|sum| sum.map(finish)).collect::<Float64Array>())
        }
        F::SampleVariance => spread(true, |variance| variance),
        F::PopulationVariance => spread(false, |variance| variance),
        F::SampleDeviation => spread(true, f64::sqrt),
        F::PopulationDeviation => spread(false, f64::sqrt),
        F::Min | F::First(_) | F::Max => {
            let (rows, greatest) = (encoded()?, aggregate.function == F::Max);
            pick(sweep.fold(|row| row, |a, b| if (rows.row(a) < rows.row(b)) == greatest { b } else { a }))?
        }
        F::CountDistinct | F::ApproximateCountDistinct => {
            let mut counts = Vec::with_capacity(frames.len());
            sweep.distinct(&encoded()?, |held| counts.push(held.len() as i64));
            Arc::new(Int64Array::from(counts))
        }
        F::Percentile(fraction) => pick(sweep.percentile(&encoded()?, *fraction))?,
        F::CollectDistinct => {
            let mut arrays = Arrays::default();
            sweep.distinct(&encoded()?, |held| arrays.push(held.values().map(|(row, _)| *row)));
            arrays.finish(values)?
        }
        F::Collect { limit, .. } => {
            let (rows, mut held, mut arrays) = (encoded()?, BTreeSet::new(), Arrays::default());
            let limit = limit.map_or(usize::MAX, |limit| limit as usize);
            sweep.run(|step| match step {
                Step::Enter(row) => _ = held.insert((rows.row(row), row)),
                Step::Leave(row) => _ = held.remove(&(rows.row(row), row)),
                Step::Emit => arrays.push(held.iter().take(limit).map(|(_, row)| *row)),
            });
            arrays.finish(values)?
        }
    })
}

struct Sweep<'a> {
    frames: &'a [Range<usize>],
    nulls: Option<NullBuffer>,
}

enum Step {
    Enter(usize),
    Leave(usize),
    /// The rows that have entered and not left are now the next frame's.
    Emit,
}

impl Sweep<'_> {
    fn has_value(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    /// Combines each frame's items without ever subtracting one, which would cost doubles their precision. A frame is
    /// a suffix of the rows before `middle`, all of which are kept, and the running total of the rows after it.
    fn fold<T: Copy>(&self, item: impl Fn(usize) -> T, combine: impl Fn(T, T) -> T) -> Vec<Option<T>> {
        let item = |row| self.has_value(row).then(|| item(row));
        let join = |left: Option<T>, right: Option<T>| left.zip(right).map(|(a, b)| combine(a, b)).or(left).or(right);
        let (mut suffixes, mut middle, mut end, mut running) = (Vec::new(), 0, 0, None);
        let totals = self.frames.iter().map(|frame| {
            if frame.start > middle {
                suffixes.clear();
                for row in frame.clone().rev() {
                    suffixes.push(join(item(row), suffixes.last().copied().flatten()));
                }
                (middle, end, running) = (frame.end, frame.end, None);
            }
            running = (end..frame.end).map(item).fold(running, join);
            end = frame.end;
            join((middle - frame.start).checked_sub(1).and_then(|last| suffixes[last]), running)
        });
        totals.collect()
    }

    fn run(&self, mut visit: impl FnMut(Step)) {
        let mut held = 0..0;
        for frame in self.frames {
            let (leaving, entering) = (held.start..frame.start.min(held.end), held.end.max(frame.start)..frame.end);
            leaving.filter(|row| self.has_value(*row)).for_each(|row| visit(Step::Leave(row)));
            entering.filter(|row| self.has_value(*row)).for_each(|row| visit(Step::Enter(row)));
            visit(Step::Emit);
            held = frame.clone();
        }
    }

    /// Shows each frame's distinct values, with a row that has each and how many do.
    fn distinct<'r>(&self, rows: &'r Rows, mut show: impl FnMut(&BTreeMap<Row<'r>, (usize, usize)>)) {
        let mut held = BTreeMap::new();
        self.run(|step| match step {
            Step::Enter(row) => held.entry(rows.row(row)).or_insert((row, 0)).1 += 1,
            Step::Leave(row) => match held.get_mut(&rows.row(row)) {
                Some((_, count @ 2..)) => *count -= 1,
                _ => _ = held.remove(&rows.row(row)),
            },
            Step::Emit => show(&held),
        });
    }

    /// Splits each frame into the values up to the percentile and those above it.
    fn percentile(&self, rows: &Rows, fraction: f64) -> Vec<Option<usize>> {
        let (mut lower, mut upper, mut chosen) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let entry = |row| (rows.row(row), row);
        self.run(|step| match step {
            Step::Enter(row) if lower.last().is_some_and(|last| entry(row) < *last) => _ = lower.insert(entry(row)),
            Step::Enter(row) => _ = upper.insert(entry(row)),
            Step::Leave(row) => _ = lower.remove(&entry(row)) || upper.remove(&entry(row)),
            Step::Emit => {
                let wanted = percentile_rank(lower.len() + upper.len(), fraction).map_or(0, |rank| rank + 1);
                while lower.len() > wanted {
                    upper.extend(lower.pop_last());
                }
                while lower.len() < wanted {
                    lower.extend(upper.pop_first());
                }
                chosen.push(lower.last().map(|(_, row)| *row));
            }
        });
        chosen
    }
}

#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
}

impl Moments {
    fn merge(self, other: Moments) -> Moments {
        let (count, distance) = (self.count + other.count, other.mean - self.mean);
        Moments {
            count,
            mean: self.mean + distance * other.count / count,
            squares: self.squares + other.squares + distance * distance * self.count * other.count / count,
        }
    }

    fn variance(self, sample: bool) -> Option<f64> {
        let freedom = self.count - f64::from(sample);
        (freedom > 0.0).then(|| self.squares / freedom)
    }
}

/// An array for each frame, as rows of the values.
#[derive(Default)]
struct Arrays {
    rows: Vec<u64>,
    lengths: Vec<usize>,
}

impl Arrays {
    fn push(&mut self, rows: impl Iterator<Item = usize>) {
        let before = self.rows.len();
        self.rows.extend(rows.take(MOST_COLLECTED - before).map(|row| row as u64));
        self.lengths.push(self.rows.len() - before);
    }

    fn finish(self, values: &ArrayRef) -> Result<ArrayRef> {
        if self.rows.len() == MOST_COLLECTED {
            let message = format!("a window may collect fewer than {MOST_COLLECTED} values in all");
            return Err(Error::new(ErrorKind::Exhausted, message).into());
        }
        lists(self.lengths.into_iter(), take(values, &UInt64Array::from(self.rows), None)?)
    }
}
