//! `chart` and `timechart`: one row for each point of each series.

use leeway_syntax::ast::{self, BinSpan, BinaryOp, Chart, ExprKind as Ast, Series, SpanLength, Split, Timechart};
use leeway_syntax::{Diagnostic, Name, Result};
use leeway_values::{Type, Value};

use super::timewrap::upper_bound;
use crate::analyze::aggregate::{Measure, average_time};
use crate::analyze::cast::key;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{AggregateFunction, CastRule, Comparison, Expr, Frame, SortKey, WindowFunction};

/// Each rate, and the seconds that it counts in.
const RATES: [(&str, f64); 4] = [("per_second", 1.0), ("per_minute", 60.0), ("per_hour", 3600.0), ("per_day", 86400.0)];

/// A field that a chart is split by.
struct Axis {
    name: String,
    /// As OpenSearch heads its column.
    heading: String,
    value: Operand,
    span: Option<SpanLength>,
}

impl Analyzer<'_> {
    pub(super) fn chart(&mut self, rows: &mut Pipeline, chart: &Chart) -> Result<()> {
        let axes = chart.row.iter().chain(&chart.column).map(|split| self.axis(rows, split));
        let axes = axes.collect::<Result<_>>()?;
        self.plot(rows, axes, &chart.aggregate, &chart.series)
    }

    pub(super) fn timechart(&mut self, rows: &mut Pipeline, chart: &Timechart) -> Result<()> {
        let time = self.resolve(rows, &chart.time_field)?;
        let until = self.cast(&time, &Type::Timestamp).ok().and_then(|time| upper_bound(&rows.relation, &time));
        let mut axes = vec![self.spanned_axis(rows, &chart.time_field, Some(&chart.span))?];
        if let Some(by) = &chart.by {
            axes.push(self.spanned_axis(rows, by, None)?);
        }
        self.plot(rows, axes, &chart.aggregate, &chart.series)?;
        rows.charted_until = chart.by.is_none().then_some(until.unwrap_or(self.context.now));
        Ok(())
    }

    fn axis(&mut self, rows: &mut Pipeline, split: &Split) -> Result<Axis> {
        if let Some(BinSpan::Length(length)) = split.bin.as_ref().and_then(|options| options.span.as_ref()) {
            return self.spanned_axis(rows, &split.field, Some(length));
        }
        let axis = Axis { heading: split.text.clone(), ..self.spanned_axis(rows, &split.field, None)? };
        Ok(match &split.bin {
            Some(options) => Axis { value: self.binned(rows, &axis.value, options)?, ..axis },
            None => axis,
        })
    }

    fn spanned_axis(&mut self, rows: &mut Pipeline, field: &Name, span: Option<&SpanLength>) -> Result<Axis> {
        let value = self.resolve(rows, field)?;
        let value = self.group_key(rows, &value)?;
        let value = span.map_or(Ok(value.clone()), |length| self.span(&value, length))?;
        Ok(Axis { name: field.text.clone(), heading: field.text.clone(), value, span: span.cloned() })
    }

    fn plot(
        &mut self,
        rows: &mut Pipeline,
        axes: Vec<Axis>,
        aggregate: &ast::Aggregate,
        series: &Series,
    ) -> Result<()> {
        let mut keys = Vec::new();
        for axis in &axes {
            let nullable = series.use_null && !keys.is_empty();
            keys.push(if nullable { axis.value.clone() } else { self.without_nulls(rows, axis.value.clone()) });
        }
        let mut call = aggregate.call.clone();
        let Ast::Call { name, args, .. } = &mut call.kind else {
            return Err(Diagnostic::invalid(call.span, "expected an aggregate"));
        };
        let rate = RATES.iter().find(|(rate, _)| *rate == name.text).map(|(_, seconds)| *seconds);
        if rate.is_some() {
            name.text = "sum".to_owned();
        }
        let function = name.text.clone();
        // A point with no value to aggregate is left out, but one where `eval(..)` never holds is 0.
        let needs_value = args.first().is_some_and(|arg| !matches!(arg.kind, Ast::Eval(_)));
        let mut measures = self.measures(rows, &[&call])?;
        for measure in measures.iter_mut().filter(|_| needs_value) {
            measure.aggregate.value = self.extend(rows, measure.aggregate.value.clone());
            rows.filter(measure.aggregate.value.clone().is_not_null());
        }

        let (mut keys, mut results) = self.group(rows, &keys, measures)?;
        if let ([point, name], [result], 1..) = (&keys[..], &results[..], series.limit) {
            let label = self.series_label(rows, name, result, series);
            (keys, results) =
                self.group(rows, &[point.clone(), label], vec![self.merged(&function, result, series)?])?;
        }
        if let Some(seconds) = rate {
            let length = axes.first().and_then(|axis| axis.span.as_ref()).filter(|length| length.unit.is_some());
            let length = length.ok_or_else(|| Diagnostic::invalid(call.span, "a rate needs a span of time"))?;
            results[0] = self.rate(&results[0], seconds, &keys[0], length)?;
        }

        let fields = axes.into_iter().zip(keys);
        let fields = fields.map(|(axis, key)| Field { qualified: vec![axis.name], ..Field::new(axis.heading, key) });
        let results = results.into_iter().map(|result| Field::new(aggregate.name(), result));
        rows.scope = Scope::closed(fields.chain(results).collect());
        rows.sorted = true;
        Ok(())
    }

    /// What each point's series is called: by its own name, if its total ranks within the limit.
    fn series_label(&mut self, rows: &mut Pipeline, name: &Operand, result: &Operand, series: &Series) -> Operand {
        let text = self.extend(rows, key(name).text());
        // Results that are no numbers do not count, so such series rank by name.
        let score = if result.ty().is_number() { result.value.clone() } else { result.value.clone().text() };
        let score = score.cast(Type::Double, CastRule::Explicit);
        let total = Measure::new(AggregateFunction::Sum(None), score, Type::Double, result.span).over(Frame::ALL);
        let functions = vec![total, (WindowFunction::RowNumber, Type::BigInt)];
        let within = self.windows(rows, vec![text.clone()], rows.order.clone(), functions);

        let by_total = SortKey { value: within[0].clone(), descending: !series.bottom, nulls_first: false };
        let first_point = within[1].clone().compare(Comparison::Equal, Expr::integer(1));
        let named = text.clone().is_not_null();
        let (so_far, ty) =
            Measure::count_where(Expr::all([named.clone(), first_point]), name.span).over(Frame::Rows(None, Some(0)));
        let order = vec![by_total, SortKey::new(text.clone(), false), SortKey::new(within[1].clone(), false)];
        let rank = self.window(rows, Vec::new(), order, so_far, ty);

        let limit = Expr::integer(i64::try_from(series.limit).unwrap_or(i64::MAX));
        let kept = Expr::all([named.clone(), rank.compare(Comparison::LessOrEqual, limit)]);
        if !series.use_other {
            rows.filter(kept.clone());
        }
        let arms = vec![(kept, text), (named, Expr::string(&series.other_label))];
        name.derive(Expr::case(arms, Expr::string(&series.null_label)))
    }

    /// One result from those of the series that share a label. As in OpenSearch, most are added up.
    fn merged(&self, function: &str, result: &Operand, series: &Series) -> Result<Measure> {
        let ordered = !result.may_hold_arrays() && !result.ty().is_nested();
        match function {
            "min" | "earliest" if ordered => self.extreme(AggregateFunction::Min, result),
            "max" | "latest" if ordered => self.extreme(AggregateFunction::Max, result),
            "avg" if result.ty().is_temporal() => Ok(average_time(result)),
            "avg" => Ok(Measure::new(AggregateFunction::Average, result.value.clone(), Type::Double, result.span)),
            _ if result.ty().is_number() => self.sum(result),
            "list" | "values" | "take" if series.use_other => Err(Diagnostic::invalid(
                result.span,
                format!("the arrays of `{function}` cannot be merged into one series"),
            )
            .with_help("keep every series with limit=0, or drop the rest with useother=false")),
            _ => Ok(Measure::first(result, vec![SortKey::new(result.value.clone().text(), false)])),
        }
    }

    /// A bucket's sum in so many seconds. Months differ in length, so each bucket is measured.
    fn rate(&self, sum: &Operand, seconds: f64, start: &Operand, length: &SpanLength) -> Result<Operand> {
        let (start, span) = (self.cast(start, &Type::Timestamp)?, length.span);
        let unit = Expr::string(length.unit.map_or("", ast::TimeUnit::name));
        let count = self.literal(&length.width, span)?.value;
        let end = Expr::call("timestampadd", vec![unit, count, start.clone()], Type::Timestamp);
        let double = |value: Expr| sum.derive(value.cast(Type::Double, CastRule::Explicit));
        let micros = double(Expr::whole("subtract", end.micros(), start.micros()));
        let scale = double(Expr::literal(Value::Double(seconds * 1e6)));
        let scaled = self.arithmetic(BinaryOp::Multiply, &double(sum.value.clone()), &scale, span)?;
        self.arithmetic(BinaryOp::Divide, &scaled, &micros, span)
    }
}
