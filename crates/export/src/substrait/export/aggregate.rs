//! Aggregates, by groups and over windows.

use leeway_plan::ir::{Aggregate, AggregateFunction, CastRule, Column, Expr, Frame, SortKey, WindowFunction};
use leeway_values::{Type, Value};
use serde_json::{Value as Json, json};

use super::Writer;
use super::expr::{Function, throws};
use super::types::short_name;
use crate::substrait::vocabulary::AGGREGATES;
use crate::{Refusal, Result};

impl Writer {
    pub fn aggregate(&mut self, aggregate: &Aggregate, ty: &Type, input: &[Column]) -> Result<Json> {
        use AggregateFunction::*;
        let (mut args, mut order) = (vec![aggregate.value.clone()], &[][..]);
        let number = short_name(&aggregate.value.ty).filter(|_| aggregate.value.ty.is_number());
        let function = match (&aggregate.function, number) {
            (Count | CountDistinct, _) => Function::standard("aggregate_generic", "count:any"),
            (Sum(blame), Some(number)) if blame.is_none() || throws(blame.as_ref()) => {
                Function::standard("arithmetic", format!("sum:{number}")).with("overflow", "ERROR")
            }
            (Sum(blame), _) => Function::ours("total", blame.as_ref()),
            (Min, Some(number)) => Function::standard("arithmetic", format!("min:{number}")),
            (Max, Some(number)) => Function::standard("arithmetic", format!("max:{number}")),
            // Substrait's average of whole numbers is whole.
            (Average, _) => {
                args[0] = aggregate.value.clone().cast(Type::Double, CastRule::Explicit);
                Function::standard("arithmetic", "avg:fp64")
            }
            (Percentile(fraction), _) => {
                args.push(Expr::literal(Value::Double(*fraction)));
                Function::ours("percentile", None)
            }
            (First(keys), _) => {
                order = keys;
                Function::ours("first", None)
            }
            (Collect { order: keys, limit }, _) => {
                order = keys;
                args.extend(limit.map(|limit| Expr::integer(limit as i64)));
                Function::ours("collect", None)
            }
            (other, _) => {
                Function::ours(AGGREGATES.iter().find(|(known, _)| known == other).map_or("", |(_, name)| name), None)
            }
        };
        let mut call = self.call(function, &args, ty, input)?;
        call["sorts"] = self.sorts(order, input)?;
        call["phase"] = "AGGREGATION_PHASE_INITIAL_TO_RESULT".into();
        let distinct = aggregate.function == CountDistinct;
        call["invocation"] = format!("AGGREGATION_INVOCATION_{}", if distinct { "DISTINCT" } else { "ALL" }).into();
        Ok(call)
    }

    pub fn window(
        &mut self,
        function: &WindowFunction,
        ty: &Type,
        over: (&[Expr], &[SortKey]),
        input: &[Column],
    ) -> Result<Json> {
        let (partition, order) = over;
        let (mut call, frame) = match function {
            WindowFunction::RowNumber => {
                (self.call(Function::standard("arithmetic", "row_number:"), [], ty, input)?, None)
            }
            WindowFunction::Shift(value, rows) => {
                let name = if *rows < 0 { "lag:any_i32" } else { "lead:any_i32" };
                let mut call = self.call(Function::standard("arithmetic", name), [value, value], ty, input)?;
                call["arguments"][1] = json!({ "value": { "literal": { "i32": rows.unsigned_abs() } } });
                (call, None)
            }
            WindowFunction::Aggregate(aggregate, frame) => (self.aggregate(aggregate, ty, input)?, Some(*frame)),
        };
        // A window has one order, which an ordered aggregate within it must share.
        let (own, sorts) = (call["sorts"].take(), self.sorts(order, input)?);
        let has_own = own.as_array().is_some_and(|keys| !keys.is_empty());
        let whole_partition = frame == Some(Frame::Rows(None, None));
        if has_own && own != sorts && !whole_partition {
            return Err(Refusal::Unsupported(
                "Substrait cannot order an aggregate within a moving window by other keys".into(),
            ));
        }
        call["sorts"] = if has_own { own } else { sorts };
        call["partitions"] = self.exprs(partition, input)?.into();
        call["phase"] = "AGGREGATION_PHASE_INITIAL_TO_RESULT".into();
        let (kind, from, to) = match frame.unwrap_or(Frame::Rows(None, None)) {
            Frame::Rows(from, to) => ("BOUNDS_TYPE_ROWS", from, to),
            Frame::Range(from, to) => ("BOUNDS_TYPE_RANGE", from, to),
        };
        (call["boundsType"], call["lowerBound"], call["upperBound"]) = (kind.into(), bound(from), bound(to));
        Ok(json!({ "windowFunction": call }))
    }
}

fn bound(offset: Option<i64>) -> Json {
    match offset {
        None => json!({ "unbounded": {} }),
        Some(0) => json!({ "currentRow": {} }),
        Some(rows) => {
            json!({ (if rows < 0 { "preceding" } else { "following" }): { "offsetExpr": { "literal": { "i64": rows.saturating_abs() } } } })
        }
    }
}
