//! `timewrap`: a column for each period of a `timechart`.
//!
//! Which periods there are is known only from the rows. So the first analysis gives a probe, the plan that lists them,
//! and the query is analyzed again with its answer.

use leeway_syntax::ast::{TimeUnit, Timewrap, TimewrapAlign, TimewrapSeries};
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::time::Unit;
use leeway_values::{Type, Value};

use super::pivot::MAX_COLUMNS;
use crate::analyze::aggregate::Measure;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Aggregate, AggregateFunction, Comparison, Expr, ExprKind, Frame, Relation, WindowFunction};

impl Analyzer<'_> {
    pub(super) fn timewrap(&mut self, rows: &mut Pipeline, wrap: &Timewrap, span: Span) -> Result<()> {
        let fields: Vec<_> = rows.scope.listed().cloned().collect();
        let charted = fields.split_first().filter(|(time, _)| time.operand.ty().is_temporal());
        let (Some((time, values)), Some(until)) = (charted, rows.charted_until.take()) else {
            return Err(Diagnostic::invalid(span, "`timewrap` must follow a `timechart` that has no `by`"));
        };
        let reference = if wrap.align == TimewrapAlign::End { until } else { self.context.now };
        let (shown, period) = self.wrapped(rows, &time.operand, self.time_length(&wrap.span)?, reference)?;

        let Some((_, periods)) = self.context.reports.answers.iter().find(|(asked, _)| *asked == span) else {
            let (periods, _) = self.group(rows, &[Operand::new(period, span)], Vec::new())?;
            rows.limit(0, MAX_COLUMNS + 1);
            rows.scope = Scope::closed(periods.into_iter().map(|period| Field::new("period", period)).collect());
            self.probe = Some((span, rows.clone()));
            return Err(Diagnostic::invalid(span, "the periods of `timewrap` are not known"));
        };
        if periods.len() * values.len() > MAX_COLUMNS {
            return Err(Diagnostic::invalid(span, format!("this would give more than {MAX_COLUMNS} columns"))
                .with_help("wrap by a longer span, or search a shorter time"));
        }
        let count = self.literal(&wrap.span.width, span)?.value.as_literal().and_then(Value::as_integer).unwrap_or(1);
        let (mut names, mut cells) = (vec![time.name.clone()], Vec::new());
        for number in periods.iter().rev() {
            let within = period.clone().compare(Comparison::Equal, Expr::integer(*number));
            for Field { name, operand, .. } in values {
                names.push(format!("{name}_{}", period_name(wrap, number.saturating_mul(count))));
                let cell = operand.with_value(operand.shown().when(within.clone()));
                cells.push(Measure::first(&cell, rows.order.clone()));
            }
        }
        let (keys, cells) = self.group(rows, &[time.operand.derive(shown)], cells)?;
        let fields = names.into_iter().zip(keys.into_iter().chain(cells));
        rows.scope = Scope::closed(fields.map(|(name, operand)| Field::new(name, operand)).collect());
        rows.sorted = true;
        Ok(())
    }

    /// Each time as it falls in the last period that has rows, and how many periods before the reference it lies.
    fn wrapped(&mut self, rows: &mut Pipeline, time: &Operand, length: Unit, reference: i64) -> Result<(Expr, Expr)> {
        let (time, reference) = (self.cast(time, &Type::Timestamp)?, Expr::literal(Value::Timestamp(reference)));
        let latest = Aggregate { function: AggregateFunction::Max, value: time.clone() };
        let latest =
            self.window(rows, Vec::new(), Vec::new(), WindowFunction::Aggregate(latest, Frame::ALL), Type::Timestamp);
        let (count, unit) = match length {
            Unit::Months(months) => (Expr::integer(months), Expr::string("month")),
            fixed => (Expr::integer(fixed.width().unwrap_or(i64::MAX)), Expr::string("us")),
        };
        let start = |time: &Expr, origin: Option<&Expr>| {
            let args = [time, &count, &unit].into_iter().chain(origin).cloned();
            Expr::call("span_time", args.collect(), Type::Timestamp)
        };
        let periods = |from: Expr, to: Expr| {
            Expr::whole(
                "divide",
                Expr::call("timestampdiff", vec![unit.clone(), from, to], Type::BigInt),
                count.clone(),
            )
        };
        let period = match length {
            Unit::Months(_) => periods(start(&time, None), start(&reference, None)),
            // As in OpenSearch, periods of a fixed length are counted back from the latest row.
            _ => {
                let to_reference = periods(latest.clone(), start(&reference, Some(&latest)));
                Expr::whole("add", periods(time.clone(), latest.clone()), to_reference)
            }
        };
        let offset = Expr::whole("subtract", time.clone().micros(), start(&time, None).micros());
        let shown = Expr::call("timestampadd", vec![Expr::string("us"), offset, start(&latest, None)], Type::Timestamp);
        Ok((shown, self.extend(rows, period)))
    }
}

fn period_name(wrap: &Timewrap, units_before: i64) -> String {
    let (unit, count) = (wrap.span.unit.map_or("", TimeUnit::name), units_before.unsigned_abs());
    let plural = if count == 1 { "" } else { "s" };
    match (wrap.series, units_before) {
        (TimewrapSeries::Short | TimewrapSeries::Exact, _) => format!("s{units_before}"),
        (TimewrapSeries::Relative, 0) => format!("latest_{unit}"),
        (TimewrapSeries::Relative, 1..) => format!("{count}{unit}{plural}_before"),
        (TimewrapSeries::Relative, _) => format!("{count}{unit}{plural}_after"),
    }
}

/// The earliest constant that a filter says the time is not after.
pub fn upper_bound(relation: &Relation, time: &Expr) -> Option<i64> {
    use Comparison::*;
    let below = std::iter::successors(Some(relation), |relation| relation.inputs().first().copied());
    let terms = below.flat_map(|relation| match relation {
        Relation::Filter { predicate: Expr { kind: ExprKind::And(terms), .. }, .. } => &terms[..],
        Relation::Filter { predicate, .. } => std::slice::from_ref(predicate),
        _ => &[],
    });
    let bounds = terms.filter_map(|term| match &term.kind {
        ExprKind::Compare { op: Less | LessOrEqual, left: earlier, right: later }
        | ExprKind::Compare { op: Greater | GreaterOrEqual, left: later, right: earlier } => match later.as_literal() {
            Some(Value::Timestamp(bound)) if **earlier == *time => Some(*bound),
            _ => None,
        },
        _ => None,
    });
    bounds.min()
}
