//! Commands that shape rows for a chart.

use super::Parser;
use super::option::{Options, names, set};
use super::rows::BIN_OPTIONS;
use super::scan::prefix;
use crate::ast::*;
use crate::{Name, Result};

const SERIES_OPTIONS: &Options<Series> = &[
    ("limit", |p, o| p.series_limit(o)),
    ("useother", |p, o| set(&mut o.use_other, p.boolean())),
    ("otherstr", |p, o| set(&mut o.other_label, p.text_value())),
    ("usenull", |p, o| set(&mut o.use_null, p.boolean())),
    ("nullstr", |p, o| set(&mut o.null_label, p.text_value())),
];

const TIME_OPTIONS: &Options<(Name, SpanLength)> =
    &[("span", |p, (_, span)| set(span, p.span_length())), ("timefield", |p, (field, _)| set(field, p.label()))];

const TIMEWRAP_OPTIONS: &Options<Timewrap> = &[
    ("align", |p, o| set(&mut o.align, p.choice(&[("end", TimewrapAlign::End), ("now", TimewrapAlign::Now)]))),
    ("series", |p, o| {
        use TimewrapSeries::*;
        set(&mut o.series, p.choice(&[("relative", Relative), ("short", Short), ("exact", Exact)]))
    }),
    ("time_format", |p, o| set(&mut o.time_format, p.string())),
];

fn default_series() -> Series {
    Series {
        limit: 10,
        bottom: false,
        use_other: true,
        other_label: "OTHER".to_owned(),
        use_null: true,
        null_label: "NULL".to_owned(),
    }
}

impl Parser<'_> {
    pub(super) fn chart(&mut self) -> Result<CommandKind> {
        let mut series = default_series();
        self.options(&mut series, SERIES_OPTIONS)?;
        let aggregate = self.aggregate()?;
        let (mut row, mut column) = (self.after("over", Self::split)?, self.after("by", Self::split)?);
        if row.is_none() {
            row = column.take();
            if row.is_some() && (self.eat(",") || self.at_field()) {
                column = Some(self.split()?);
            }
        }
        self.known_options(&mut series, SERIES_OPTIONS)?;
        self.refuse_option(names(SERIES_OPTIONS).chain(names(BIN_OPTIONS)))?;
        Ok(CommandKind::Chart(Box::new(Chart { aggregate, row, column, series })))
    }

    fn split(&mut self) -> Result<Split> {
        let field = self.field()?;
        let mut options = BinOptions::default();
        Ok(Split {
            text: self.source(field.span).to_owned(),
            field,
            bin: self.known_options(&mut options, BIN_OPTIONS)?.then_some(options),
        })
    }

    /// `5`, `top5` or `bottom5`
    fn series_limit(&mut self, series: &mut Series) -> Result<()> {
        let end = prefix(self.rest(), |c| c.is_ascii_alphabetic());
        series.bottom = end.eq_ignore_ascii_case("bottom");
        if series.bottom || end.eq_ignore_ascii_case("top") {
            self.advance(end.len());
        }
        set(&mut series.limit, self.count("`limit`", 0..))
    }

    pub(super) fn timechart(&mut self) -> Result<CommandKind> {
        let place = self.next_span();
        let minute = SpanLength { width: Literal::Integer(1), unit: Some(TimeUnit::Minute), span: place };
        let (mut time, mut series) = ((Name::new(TIME_FIELD, place), minute), default_series());
        let mut options = |p: &mut Self| {
            while p.known_options(&mut time, TIME_OPTIONS)? || p.known_options(&mut series, SERIES_OPTIONS)? {}
            p.refuse_option(names(TIME_OPTIONS).chain(names(SERIES_OPTIONS)))
        };
        options(self)?;
        let aggregate = self.aggregate()?;
        options(self)?;
        let by = self.after("by", Self::field)?;
        options(self)?;
        let (time_field, span) = time;
        Ok(CommandKind::Timechart(Box::new(Timechart { time_field, span, aggregate, by, series })))
    }

    pub(super) fn timewrap(&mut self) -> Result<CommandKind> {
        let span = self.span_length()?;
        let mut wrap =
            Timewrap { span, align: TimewrapAlign::End, series: TimewrapSeries::Relative, time_format: None };
        self.options(&mut wrap, TIMEWRAP_OPTIONS)?;
        Ok(CommandKind::Timewrap(wrap))
    }

    pub(super) fn transpose(&mut self) -> Result<CommandKind> {
        const OPTIONS: &Options<Name> = &[("column_name", |p, name| set(name, p.label()))];
        let mut column_name = Name::new("column", self.next_span());
        self.options(&mut column_name, OPTIONS)?;
        let rows = if self.at_number() { self.count("the number of rows", 1..=10_000)? } else { 5 };
        self.options(&mut column_name, OPTIONS)?;
        Ok(CommandKind::Transpose(Transpose { rows, column_name }))
    }

    pub(super) fn xy_series(&mut self) -> Result<CommandKind> {
        const OPTIONS: &Options<(String, Option<String>)> = &[
            ("sep", |p, (separator, _)| set(separator, p.text_value())),
            ("format", |p, (_, format)| set(format, p.text_value())),
        ];
        let mut naming = (": ".to_owned(), None);
        self.options(&mut naming, OPTIONS)?;
        let (x, y_name) = (self.field()?, self.field()?);
        self.expect_keyword("in")?;
        let pivots = self.parenthesized(|p| p.list(Self::string))?;
        let (separator, format) = naming;
        Ok(CommandKind::XySeries(XySeries { x, y_name, pivots, y_data: self.field_list()?, separator, format }))
    }
}
