//! The commonest filter, a number or a time beside a constant, by a faster loop than DataFusion's.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::BinaryExpr;
use leeway_columns::{Wanted, compare};

use crate::expr::{self, Physical, constant};

/// Gives what [`expr::apply`] would.
pub fn apply(value: &Physical, inputs: Vec<ArrayRef>, rows: usize) -> Result<ArrayRef> {
    let Some((operand, bound, wanted)) = comparison(value) else { return expr::apply(value, inputs, rows) };
    let values = expr::apply(operand, inputs, rows)?;
    let passing = compare(&values, &bound, wanted);
    let passing = passing.ok_or_else(|| internal_datafusion_err!("a comparison's operands differ in type"))?;
    Ok(Arc::new(BooleanArray::new(passing, values.nulls().cloned())))
}

fn comparison(value: &Physical) -> Option<(&Physical, ArrayRef, Wanted)> {
    let binary = value.downcast_ref::<BinaryExpr>()?;
    let wanted = match binary.op() {
        Operator::Lt => Ordering::is_lt,
        Operator::LtEq => Ordering::is_le,
        Operator::Eq => Ordering::is_eq,
        Operator::NotEq => Ordering::is_ne,
        Operator::GtEq => Ordering::is_ge,
        Operator::Gt => Ordering::is_gt,
        _ => return None,
    };
    let bound = constant(binary.right())?.to_array().ok()?;
    // Both sides have one type, so the bound shows whether the loop takes it.
    compare(&bound, &bound, wanted).map(|_| (binary.left(), bound, wanted))
}
