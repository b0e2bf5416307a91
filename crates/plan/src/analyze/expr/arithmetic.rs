use leeway_syntax::ast::{BinaryOp, SpanLength};
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::{Kinds, Type, Value};
use rust_decimal::Decimal;

use super::literal::decimal;
use crate::analyze::{Analyzer, Operand};
use crate::ir::{Expr, ExprKind};

pub const OPERATORS: [(&str, BinaryOp); 5] = [
    ("add", BinaryOp::Add),
    ("subtract", BinaryOp::Subtract),
    ("multiply", BinaryOp::Multiply),
    ("divide", BinaryOp::Divide),
    ("mod", BinaryOp::Modulo),
];

impl Analyzer<'_> {
    pub(in crate::analyze) fn arithmetic(
        &self,
        op: BinaryOp,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Result<Operand> {
        let both = [left, right];
        let is_number = |operand: &&Operand| operand.scalar_type().is_number();
        let is_string = |operand: &&Operand| *operand.scalar_type() == Type::String;
        if op == BinaryOp::Add && both.iter().any(is_string) && !both.iter().any(is_number) {
            let texts = vec![self.cast(left, &Type::String)?, self.cast(right, &Type::String)?];
            return Ok(Operand::derived(Expr::call("concat", texts, Type::String), span, both));
        }
        if let Some(exact) = exact_result(op, left, right) {
            return decimal(&exact.to_string(), span);
        }

        let is_whole = |operand: &&Operand| match operand.scalar_type() {
            Type::String | Type::Any => {
                op != BinaryOp::Divide && operand.is_whole() && operand.literal_text().is_none()
            }
            _ => operand.is_whole(),
        };
        let operands = if both.iter().all(is_whole) { Type::BigInt } else { Type::Double };
        let args = vec![self.cast(left, &operands)?, self.cast(right, &operands)?];
        let ty = match left.ty().wider(right.ty()) {
            Some(Type::Float) => Type::Float,
            Some(narrow) if matches!(op, BinaryOp::Divide | BinaryOp::Modulo) => narrow,
            Some(Type::TinyInt | Type::SmallInt) => Type::Int,
            _ => operands,
        };
        let small = |operand: &&Operand| !operand.kinds.has(Kinds::OVER_32_BITS | Kinds::TEXT);
        let divisor = right.value.as_literal().and_then(Value::as_integer);
        let cannot_overflow = match op {
            BinaryOp::Modulo => true,
            BinaryOp::Divide if ty.is_whole() && ty != Type::BigInt => divisor.is_some_and(|divisor| divisor != -1),
            _ => ty.is_whole() && both.iter().all(small),
        };

        let result = Operand::derived(Expr::null(ty.clone()), span, both);
        let blame = (!cannot_overflow).then(|| self.blame(&result));
        let function = OPERATORS.iter().find(|(_, known)| *known == op).map_or("", |(name, _)| name).to_owned();
        Ok(result.derive(Expr::new(ExprKind::Call { function, args, blame }, ty)))
    }

    /// The start of the bucket that holds the value.
    pub(in crate::analyze) fn span(&self, operand: &Operand, length: &SpanLength) -> Result<Operand> {
        let width = self.literal(&length.width, length.span)?;
        let value = match length.unit {
            Some(unit) if width.ty().is_whole() => {
                let ty = if operand.ty().is_temporal() { operand.ty() } else { &Type::Timestamp };
                let args = vec![self.cast(operand, ty)?, width.value, Expr::string(unit.name())];
                Expr::call("span_time", args, ty.clone())
            }
            Some(_) => return Err(Diagnostic::invalid(length.span, "a span of time must be a whole number of units")),
            None if operand.ty().is_temporal() => {
                return Err(Diagnostic::invalid(length.span, "a span of time needs a unit, as in 5m or 1d"));
            }
            None => {
                let ty = if operand.is_whole() && width.is_whole() { Type::BigInt } else { Type::Double };
                let args = vec![self.cast(operand, &ty)?, self.cast(&width, &ty)?];
                Expr::call("span_number", args, operand.ty().wider(width.ty()).filter(Type::is_whole).unwrap_or(ty))
            }
        };
        Ok(operand.derive(value))
    }
}

/// Decimal literals meet exactly: `0.06 + 0.01` is `0.07`.
fn exact_result(op: BinaryOp, left: &Operand, right: &Operand) -> Option<Decimal> {
    left.decimal.or(right.decimal)?;
    let exact = |operand: &Operand| operand.decimal.or_else(|| Some(operand.value.as_literal()?.as_integer()?.into()));
    let (left, right) = (exact(left)?, exact(right)?);
    let result = match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Divide => left.checked_div(right),
        _ => left.checked_rem(right),
    }?;
    // Near the limits of a decimal, a double keeps more.
    (result.is_zero() && matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Modulo)
        || (Decimal::new(1, 10)..Decimal::from(1_u64 << 53)).contains(&result.abs()))
    .then_some(result)
}
