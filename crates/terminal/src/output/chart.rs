//! Pictures of what `timechart` and `chart` return: rows of a position, perhaps a series, and a value.

use std::collections::BTreeMap;
use std::fmt::Write;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use arrow::error::ArrowError;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::text;

/// A larger result is not drawn.
pub const MOST_ROWS: usize = 100_000;
const MOST_BARS: usize = 60;
const MOST_SERIES: usize = 12;
const RISING: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WIDENING: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

struct Point {
    position: String,
    time: Option<i64>,
    series: String,
    value: f64,
}

/// The picture, or nothing if the rows have another shape.
pub fn draw(rows: &RecordBatch, width: usize) -> Result<String, ArrowError> {
    let (positions, series, values) = match rows.columns() {
        [values] => (None, None, values),
        [positions, values] => (Some(positions), None, values),
        [positions, series, values] => (Some(positions), Some(series), values),
        _ => return Ok(String::new()),
    };
    if !values.data_type().is_numeric() {
        return Ok(String::new());
    }
    let count = rows.num_rows();
    let labels = |column: Option<&ArrayRef>| column.map_or_else(|| Ok(vec![String::new(); count]), text::cells);
    let times = match positions.filter(|column| matches!(column.data_type(), DataType::Timestamp(..))) {
        Some(column) => cast(column, &DataType::Int64)?.as_primitive::<Int64Type>().iter().collect(),
        None => vec![None; count],
    };
    let values = cast(values, &DataType::Float64)?;
    let points = itertools::izip!(labels(positions)?, times, labels(series)?, values.as_primitive::<Float64Type>())
        .filter_map(|(position, time, series, value)| Some(Point { position, time, series, value: value? }))
        .filter(|point| point.value.is_finite())
        .collect_vec();
    Ok(if points.iter().any(|point| point.time.is_some()) { over_time(&points, width) } else { bars(&points, width) })
}

/// The range of all values and zero.
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    fn of(points: &[Point]) -> Self {
        let values = || points.iter().map(|point| point.value);
        Self { low: values().fold(0.0, f64::min), high: values().fold(0.0, f64::max) }
    }

    /// How many eighths of `cells` a value fills. Only the lowest fills none.
    fn eighths(&self, value: f64, cells: usize) -> usize {
        ((value - self.low) / (self.high - self.low) * (cells * 8) as f64).ceil() as usize
    }
}

fn bars(points: &[Point], width: usize) -> String {
    let scale = Scale::of(points);
    let shown = points.iter().take(MOST_BARS);
    let bars = shown.map(|p| (format!("{} {}", p.position, p.series).trim().to_owned(), p.value)).collect_vec();
    let label_width = bars.iter().map(|(label, _)| label.width()).max().unwrap_or(0).min(width / 2);
    let number_width = bars.iter().map(|(_, value)| number(*value).len()).max().unwrap_or(0);
    let room = width.saturating_sub(label_width + number_width + 3).max(1);
    let mut picture = String::new();
    for (label, value) in &bars {
        let eighths = scale.eighths(*value, room);
        let (padding, bar) = (" ".repeat(label_width.saturating_sub(label.width())), "█".repeat(eighths / 8));
        let _ = writeln!(picture, "{label}{padding} │{bar}{} {}", WIDENING[eighths % 8], number(*value));
    }
    picture + &left_out(points.len().saturating_sub(MOST_BARS), "bar")
}

/// One plot for each series, all to one scale. Where several buckets share a column, it shows the highest.
fn over_time(points: &[Point], width: usize) -> String {
    let scale = Scale::of(points);
    let (top, bottom) = (number(scale.high), number(scale.low));
    let margin = top.len().max(bottom.len());
    let room = width.saturating_sub(margin + 2).max(1);
    let slots = slots(points);
    let slot_count = slots.values().max().map_or(1, |last| last + 1);
    let columns = slot_count.min(room as u128) as usize;
    let thickness = (room / columns).min(4);

    let names = points.iter().map(|point| point.series.as_str()).unique().collect_vec();
    let height = if names.len() == 1 { 8 } else { 3 };
    let mut picture = String::new();
    for name in names.iter().take(MOST_SERIES) {
        let mut peaks = vec![0; columns];
        for point in points.iter().filter(|point| point.series == *name) {
            if let Some(slot) = point.time.and_then(|time| slots.get(&time)) {
                let peak = &mut peaks[(slot * columns as u128 / slot_count) as usize];
                *peak = scale.eighths(point.value, height).max(*peak);
            }
        }
        if !name.is_empty() {
            let _ = writeln!(picture, "{:margin$}  {name}", "");
        }
        for line in (0..height).rev() {
            let blocks = peaks.iter().map(|peak| RISING[peak.saturating_sub(line * 8).min(8)]);
            let blocks: String = blocks.flat_map(|block| std::iter::repeat_n(block, thickness)).collect();
            let mark = [(height - 1, &top), (0, &bottom)].into_iter().find(|(at, _)| *at == line);
            let _ = writeln!(picture, "{:>margin$} │{}", mark.map_or("", |(_, mark)| mark), blocks.trim_end());
        }
    }
    let length = columns * thickness;
    let _ = writeln!(picture, "{:margin$} └{}", "", "─".repeat(length));
    let timed = points.iter().filter(|point| point.time.is_some());
    if let Some((first, last)) = timed.minmax_by_key(|point| point.time).into_option() {
        let rest = length.saturating_sub(first.position.len() + 3);
        let _ = writeln!(picture, "{:margin$}  {} … {:>rest$}", "", first.position, last.position);
    }
    picture + &left_out(names.len().saturating_sub(MOST_SERIES), "plot")
}

/// Each time's place on the axis. Buckets with no rows leave gaps; months of different lengths do not.
fn slots(points: &[Point]) -> BTreeMap<i64, u128> {
    let times = points.iter().filter_map(|point| point.time).sorted().dedup().collect_vec();
    let gaps = times.iter().tuple_windows().map(|(a, b)| u128::from(b.abs_diff(*a))).collect_vec();
    let step = gaps.iter().copied().min().unwrap_or(1);
    let later = gaps.iter().scan(0, |slot, gap| {
        *slot += (gap + step / 2) / step;
        Some(*slot)
    });
    times.into_iter().zip(std::iter::once(0).chain(later)).collect()
}

fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 1e15 || (size > 0.0 && size < 0.01) => format!("{value:.2e}"),
        _ => ((value * 100.0).round() / 100.0).to_string(),
    }
}

fn left_out(count: usize, noun: &str) -> String {
    if count == 0 { String::new() } else { format!("({} not drawn)\n", text::counted(count as u64, noun)) }
}
