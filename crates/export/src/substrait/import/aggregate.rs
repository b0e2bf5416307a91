//! Aggregates, by groups and over windows.

use leeway_plan::ir::{Aggregate, AggregateFunction, Blame, Expr, Frame, SortKey, WindowFunction};
use leeway_values::{Type, Value};
use substrait_prost::aggregate_function::AggregationInvocation;
use substrait_prost::expression::window_function::{Bound, BoundsType, bound};
use substrait_prost::{AggregationPhase, Expression, expression as proto};

use super::expr::{Call, whole};
use super::{Field, Reader, unsupported};
use crate::Result;
use crate::substrait::vocabulary::AGGREGATES;

impl Reader<'_> {
    pub fn measure(
        &mut self,
        measure: &substrait_prost::AggregateFunction,
        input: &[Field],
    ) -> Result<(Aggregate, Type)> {
        if !matches!(measure.phase(), AggregationPhase::Unspecified | AggregationPhase::InitialToResult) {
            return Err(unsupported("a partial aggregate"));
        }
        let call = self.call(
            measure.function_reference,
            &measure.arguments,
            &measure.options,
            measure.output_type.as_ref(),
            input,
        )?;
        aggregate(call, self.sorts(&measure.sorts, input)?, measure.invocation() == AggregationInvocation::Distinct)
    }

    pub fn window(
        &mut self,
        window: &proto::WindowFunction,
        order: Vec<SortKey>,
        input: &[Field],
    ) -> Result<(WindowFunction, Type)> {
        let call = self.call(
            window.function_reference,
            &window.arguments,
            &window.options,
            window.output_type.as_ref(),
            input,
        )?;
        let shift = |value: &Expr, rows: i64| {
            (
                WindowFunction::Shift(value.clone(), if call.name == "lag" { rows.saturating_neg() } else { rows }),
                value.ty.clone(),
            )
        };
        match (call.name, &call.args[..]) {
            ("row_number", []) => return Ok((WindowFunction::RowNumber, Type::BigInt)),
            ("lag" | "lead", [value]) => return Ok(shift(value, 1)),
            ("lag" | "lead", [value, rows]) => return Ok(shift(value, whole(rows)?)),
            _ => {}
        }
        let (from, to) = (self.bound(window.lower_bound.as_deref())?, self.bound(window.upper_bound.as_deref())?);
        let frame = match (window.bounds_type(), &order[..]) {
            (BoundsType::Rows, _) => Frame::Rows(from, to),
            _ if from.is_none() && to.is_none() || order.is_empty() => Frame::Rows(None, None),
            (_, [key]) if key.value.ty.is_whole() && !key.descending => Frame::Range(from, to),
            _ => return Err(unsupported("a range of anything but one ascending whole number")),
        };
        let (aggregate, ty) = aggregate(call, order, window.invocation() == AggregationInvocation::Distinct)?;
        Ok((WindowFunction::Aggregate(aggregate, frame), ty))
    }

    #[expect(deprecated, reason = "most producers still write the plain offset")]
    fn bound(&mut self, bound: Option<&Bound>) -> Result<Option<i64>> {
        let mut offset =
            |expr: Option<&Expression>, plain| expr.map_or(Ok(plain), |expr| whole(&self.expr(expr, &[])?));
        Ok(match bound.and_then(|bound| bound.kind.as_ref()) {
            None | Some(bound::Kind::Unbounded(_)) => None,
            Some(bound::Kind::CurrentRow(_)) => Some(0),
            Some(bound::Kind::Preceding(by)) => Some(offset(by.offset_expr.as_deref(), by.offset)?.saturating_neg()),
            Some(bound::Kind::Following(by)) => Some(offset(by.offset_expr.as_deref(), by.offset)?),
        })
    }
}

fn aggregate(
    Call { ours, name, args, ty, blame }: Call<'_>,
    order: Vec<SortKey>,
    distinct: bool,
) -> Result<(Aggregate, Type)> {
    use AggregateFunction::*;
    let value = args.first().cloned().unwrap_or_else(|| Expr::boolean(true));
    let (whole_numbers, numbers) = (value.ty.is_whole(), value.ty.is_number());
    let own = value.ty.clone();
    let (function, ty) = match (ours, name, args.get(1..).unwrap_or_default()) {
        (false, "count", []) => (if distinct { CountDistinct } else { Count }, Type::BigInt),
        _ if distinct => return Err(unsupported(&format!("`{name}` of distinct values"))),
        (false, "sum", []) | (true, "total", []) if numbers => (
            Sum(blame.filter(|_| whole_numbers).map(|blame| Blame { row: None, ..blame })),
            if whole_numbers { Type::BigInt } else { own },
        ),
        (false, "avg", []) if numbers && !ty.is_whole() => (Average, Type::Double),
        (false, "min", []) => (Min, own),
        (false, "max", []) => (Max, own),
        (true, "percentile", [fraction])
            if numbers && let Some(Value::Double(fraction @ 0.0..=1.0)) = fraction.as_literal() =>
        {
            (Percentile(*fraction), own)
        }
        (true, "first", []) => (First(order), own),
        (true, "collect", limit) => {
            (Collect { order, limit: limit.first().map(whole).transpose()?.map(|limit| limit as u64) }, ty)
        }
        (true, _, []) if let Some((function, _)) = AGGREGATES.into_iter().find(|(_, known)| *known == name) => {
            (function, ty)
        }
        _ => return Err(unsupported(&format!("the aggregate `{name}` of {own}, giving {ty},"))),
    };
    Ok((Aggregate { function, value }, ty))
}
