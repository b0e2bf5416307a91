//! Commands that summarize rows.

use super::{BinOptions, Expr, SortKey, SpanLength, Text};
use crate::Name;

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    /// Always a call. `count`, `c` and `count(*)` are `count()`, and `p90(x)` is `percentile(x, 90)`.
    pub call: Expr,
    pub alias: Option<Name>,
    /// The call as written, which names the column if no alias does.
    pub text: String,
}

impl Aggregate {
    pub fn name(&self) -> &str {
        self.alias.as_ref().map_or(&self.text, |alias| &alias.text)
    }
}

/// One key after `by`.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupKey {
    /// A field, or (at most once in a list) a span. Keys are in the order written.
    pub expr: Expr,
    pub alias: Option<Name>,
    /// The field's name, or the span as written without spaces, which names the column if no alias does.
    pub text: String,
}

impl GroupKey {
    pub fn name(&self) -> &str {
        self.alias.as_ref().map_or(&self.text, |alias| &alias.text)
    }
}

/// `stats` or `eventstats`
#[derive(Clone, Debug, PartialEq)]
pub struct Stats {
    pub aggregates: Vec<Aggregate>,
    pub by: Vec<GroupKey>,
    pub bucket_nullable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StreamStats {
    pub stats: Stats,
    pub current: bool,
    /// 0 means every row so far.
    pub window: usize,
    pub global: bool,
    pub reset_before: Option<Expr>,
    pub reset_after: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Top {
    /// The command is `rare`.
    pub rare: bool,
    pub count: usize,
    pub fields: Vec<Name>,
    pub by: Vec<Name>,
    pub show_count: bool,
    pub count_field: Name,
    pub use_null: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub aggregate: Aggregate,
    /// A lone split is the row split, whether it follows `over` or `by`.
    pub row: Option<Split>,
    pub column: Option<Split>,
    pub series: Series,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub field: Name,
    /// `None` if no option of `bin` follows the field.
    pub bin: Option<BinOptions>,
    /// The field as written, backticks and all.
    pub text: String,
}

/// Which series a chart keeps, and what it calls the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// 0 keeps all.
    pub limit: usize,
    /// Keep the smallest series rather than the largest.
    pub bottom: bool,
    pub use_other: bool,
    pub other_label: String,
    pub use_null: bool,
    pub null_label: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Timechart {
    pub time_field: Name,
    pub span: SpanLength,
    pub aggregate: Aggregate,
    pub by: Option<Name>,
    pub series: Series,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Timewrap {
    pub span: SpanLength,
    pub align: TimewrapAlign,
    pub series: TimewrapSeries,
    pub time_format: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimewrapAlign {
    End,
    Now,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimewrapSeries {
    Relative,
    Short,
    Exact,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trendline {
    pub sort: Option<SortKey>,
    pub averages: Vec<MovingAverage>,
}

/// `sma(points, field)` or `wma(points, field)`
#[derive(Clone, Debug, PartialEq)]
pub struct MovingAverage {
    pub weighted: bool,
    /// At least 1.
    pub points: usize,
    pub field: Name,
    /// By default the field's name and `_trendline`.
    pub alias: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AddTotals {
    /// Empty means every numeric field.
    pub fields: Vec<Name>,
    pub row: bool,
    pub col: bool,
    /// Where each row's total goes.
    pub field_name: Name,
    pub label: String,
    pub label_field: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transpose {
    /// From 1 to 10,000.
    pub rows: usize,
    pub column_name: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct XySeries {
    pub x: Name,
    pub y_name: Name,
    pub pivots: Vec<Text>,
    pub y_data: Vec<Name>,
    pub separator: String,
    /// With `$AGG$` and `$VAL$`; it overrides the separator.
    pub format: Option<String>,
}
