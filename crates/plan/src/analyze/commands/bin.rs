//! `bin`: a number becomes the label of its range, and a time the start of its bucket.

use leeway_syntax::ast::{AlignTime, Bin, BinOptions, BinSpan, Literal, SpanLength, TimeUnit};
use leeway_syntax::{Diagnostic, Result};
use leeway_values::time::{self, MICROS_PER_DAY, Unit};
use leeway_values::{Kinds, Type, Value};

use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Aggregate, AggregateFunction, Comparison, Expr, Frame, WindowFunction};

/// The most bins of time, if only their least length is given.
const TIME_BINS: usize = 100;

impl Analyzer<'_> {
    pub(super) fn bin(&mut self, rows: &mut Pipeline, bin: &Bin) -> Result<()> {
        let input = self.resolve(rows, &bin.field)?;
        let binned = self.binned(rows, &input, &bin.options)?;
        self.assign_last(rows, &bin.alias.as_ref().unwrap_or(&bin.field).text, binned);
        Ok(())
    }

    pub(super) fn binned(&mut self, rows: &mut Pipeline, input: &Operand, options: &BinOptions) -> Result<Operand> {
        let length = match &options.span {
            Some(BinSpan::Length(length)) => Some(length),
            Some(BinSpan::Log { .. }) => None,
            None => options.min_span.as_ref(),
        };
        let is_time = input.scalar_type().is_temporal()
            || length.map_or(input.stored.is_some() && input.kinds.has(Kinds::TIME_TEXT), |it| it.unit.is_some());
        let value = match (&options.span, length) {
            (Some(BinSpan::Log { coefficient, base }), _) => {
                let args = vec![self.cast(input, &Type::Double)?, double(*coefficient), double(*base)];
                Expr::call("bin_log", args, Type::String)
            }
            (Some(_), Some(length)) if is_time => {
                let length = SpanLength { unit: length.unit.or(Some(TimeUnit::Hour)), ..length.clone() };
                self.bin_by_time_span(rows, input, &length, &options.align_time)?
            }
            (_, None) if is_time && options.bins.is_none() => {
                let hour = SpanLength { width: Literal::Integer(1), unit: Some(TimeUnit::Hour), span: input.span };
                self.span(input, &hour)?.value
            }
            _ if is_time => self.bin_by_time_range(rows, input, length, options.bins)?,
            _ => self.bin_number(rows, input, length, options)?,
        };
        Ok(input.derive(value))
    }

    fn bin_number(
        &mut self,
        rows: &mut Pipeline,
        input: &Operand,
        length: Option<&SpanLength>,
        options: &BinOptions,
    ) -> Result<Expr> {
        let value = self.cast(input, &Type::Double)?;
        let (rule, parameter) = match (length, options.bins) {
            (Some(length), _) => {
                let width = self.cast(&self.literal(&length.width, length.span)?, &Type::Double)?;
                (if options.span.is_some() { "span" } else { "minspan" }, width)
            }
            (None, Some(bins)) => ("bins", double(bins as f64)),
            (None, None) => (if options.start.or(options.end).is_some() { "range" } else { "default" }, double(0.0)),
        };
        let (value, [least, greatest]) =
            if rule == "span" { (value, [0.0; 2].map(double)) } else { self.with_extremes(rows, value) };
        // `start` and `end` can only widen the range, and yield to every other option.
        let widen = |extreme: Expr, op, given: Option<f64>| {
            let given = given.filter(|_| rule == "range");
            let arm = given.map(|given| (double(given).compare(op, extreme.clone()), double(given)));
            Expr::case(arm.into_iter().collect(), extreme)
        };
        let range = [widen(least, Comparison::Less, options.start), widen(greatest, Comparison::Greater, options.end)];
        Ok(Expr::call(
            "bin_number",
            [value, Expr::string(rule), parameter].into_iter().chain(range).collect(),
            Type::String,
        ))
    }

    fn bin_by_time_span(
        &mut self,
        rows: &mut Pipeline,
        input: &Operand,
        length: &SpanLength,
        align: &Option<AlignTime>,
    ) -> Result<Expr> {
        let (width, align) = match (self.time_length(length)?, align) {
            (Unit::Months(_), _) => {
                let args = vec![self.span(input, length)?.value, Expr::string("%Y-%m")];
                return Ok(Expr::call("date_format", args, Type::String));
            }
            (Unit::Micros(width), Some(align)) if width < MICROS_PER_DAY => (width, align),
            _ => return Ok(self.span(input, length)?.value),
        };
        let mut time = self.cast(input, &Type::Timestamp)?;
        let origin = match align {
            // Bins that fill a day exactly are the same whichever day `@d` means.
            AlignTime::At(at) if !at.value.starts_with("@d") || MICROS_PER_DAY % width == 0 => {
                self.time_modifier(&at.value, at.span)?.value
            }
            _ => {
                let (earliest, latest);
                (time, [earliest, latest]) = self.with_extremes(rows, time);
                match align {
                    AlignTime::Earliest => earliest,
                    AlignTime::Latest => latest,
                    AlignTime::At(at) => {
                        self.time_modifier(&at.value, at.span)?;
                        let day = Expr::call("date", vec![earliest], Type::Date);
                        let offset = Expr::integer(time::relative(&at.value, 0).unwrap_or_default());
                        Expr::call("date_add", vec![day, offset, Expr::string("us")], Type::Timestamp)
                    }
                }
            }
        };
        Ok(Expr::call("span_time", vec![time, Expr::integer(width), Expr::string("us"), origin], Type::Timestamp))
    }

    fn bin_by_time_range(
        &mut self,
        rows: &mut Pipeline,
        input: &Operand,
        least: Option<&SpanLength>,
        bins: Option<usize>,
    ) -> Result<Expr> {
        let least = least.map(|length| self.time_length(length)).transpose()?;
        let least = least.and_then(|unit| unit.add(1, 0)).unwrap_or(0);
        let (time, [earliest, latest]) = self.with_extremes(rows, self.cast(input, &Type::Timestamp)?);
        let bins = Expr::integer(bins.unwrap_or(TIME_BINS) as i64);
        Ok(Expr::call("bin_time", vec![time, bins, Expr::integer(least), earliest, latest], Type::Timestamp))
    }

    pub(super) fn time_length(&self, length: &SpanLength) -> Result<Unit> {
        let count = self.literal(&length.width, length.span)?.value.as_literal().and_then(Value::as_integer);
        let unit = length.unit.zip(count).and_then(|(unit, count)| Unit::parse(unit.name())?.times(count));
        let message = "a span of time is a whole number and a unit, as in 5m, of at most 8,000 years";
        unit.filter(|unit| unit.add(1, 0).is_some()).ok_or_else(|| Diagnostic::invalid(length.span, message))
    }

    /// The value as a column, with its least and greatest over all rows.
    fn with_extremes(&mut self, rows: &mut Pipeline, value: Expr) -> (Expr, [Expr; 2]) {
        let value = self.extend(rows, value);
        let extremes = [AggregateFunction::Min, AggregateFunction::Max].map(|function| {
            let over_all = WindowFunction::Aggregate(Aggregate { function, value: value.clone() }, Frame::ALL);
            self.window(rows, Vec::new(), Vec::new(), over_all, value.ty.clone())
        });
        (value, extremes)
    }
}

fn double(value: f64) -> Expr {
    Expr::literal(Value::Double(value))
}
