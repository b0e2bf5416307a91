use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, UInt64Array};
use arrow::datatypes::Int64Type;
use datafusion::common::{Result, internal_err};
use leeway_plan::ir::Frame;

use crate::dynamic::Key;

/// The different frames that rows have, whose starts and ends never fall, and which of them is each row's.
pub fn distinct(
    frame: Frame,
    partitions: &[Range<usize>],
    key: Option<(ArrayRef, &Key)>,
) -> Result<(Vec<Range<usize>>, UInt64Array)> {
    let rows = partitions.last().map_or(0, |last| last.end);
    let (Frame::Rows(from, to) | Frame::Range(from, to)) = frame;
    let values: Option<Vec<i128>> = match (frame, key) {
        (Frame::Rows(..) | Frame::Range(None, None), _) => None,
        (Frame::Range(..), Some((values, key))) if values.as_primitive_opt::<Int64Type>().is_some() => {
            // Nulls lie out of every number's reach, but within each other's.
            let null = if key.nulls_first { i128::MIN / 2 } else { i128::MAX / 2 };
            let values = values.as_primitive::<Int64Type>();
            Some(
                (0..values.len())
                    .map(|row| if values.is_null(row) { null } else { values.value(row).into() })
                    .collect(),
            )
        }
        (Frame::Range(..), _) => return internal_err!("a range frame needs a whole sort key"),
    };
    // The first row that is at least `offset` past `row`.
    let reach = |row: usize, offset: i128, within: &Range<usize>| match &values {
        Some(values) => within.start + values[within.clone()].partition_point(|value| *value < values[row] + offset),
        None => (row as i128 + offset).clamp(within.start as i128, within.end as i128) as usize,
    };

    let (mut frames, mut of_row) = (Vec::new(), Vec::with_capacity(rows));
    for partition in partitions {
        for row in partition.clone() {
            let start = from.map_or(partition.start, |offset| reach(row, offset.into(), partition));
            let end = to.map_or(partition.end, |offset| reach(row, i128::from(offset) + 1, partition)).max(start);
            if frames.last() != Some(&(start..end)) {
                frames.push(start..end);
            }
            of_row.push(frames.len() as u64 - 1);
        }
    }
    Ok((frames, of_row.into()))
}
