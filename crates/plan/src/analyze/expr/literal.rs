use leeway_syntax::ast::Literal;
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::number::Number;
use leeway_values::{Kinds, Type, Value};
use rust_decimal::Decimal;

use crate::analyze::{Analyzer, Operand};
use crate::ir::{CastRule, Expr, ExprKind};

impl Analyzer<'_> {
    pub(in crate::analyze) fn literal(&self, literal: &Literal, span: Span) -> Result<Operand> {
        let time = |text: &str, ty| self.cast(&Operand::new(Expr::string(text), span), ty);
        let value = match literal {
            Literal::Null => Expr::null(Type::Null),
            Literal::Bool(value) => Expr::boolean(*value),
            Literal::Integer(value) => Expr::literal(Value::Integer(*value)),
            Literal::Decimal(digits) => return decimal(digits, span),
            Literal::Double(value) => Expr::literal(Value::Double(*value)),
            Literal::Float(value) => Expr::new(ExprKind::Literal(Value::Double(*value)), Type::Float),
            Literal::String(text) => Expr::string(text),
            Literal::Date(text) => time(text, &Type::Date)?,
            Literal::Time(text) => time(text, &Type::Time)?,
            Literal::Timestamp(text) => time(text, &Type::Timestamp)?,
        };
        Ok(Operand::new(value, span))
    }
}

pub fn decimal(digits: &str, span: Span) -> Result<Operand> {
    let number =
        Number::parse(digits.as_bytes()).ok_or_else(|| Diagnostic::invalid(span, "this number is too large"))?;
    if number.to_double().is_none() {
        // A whole number that no double equals keeps its digits, for comparisons.
        let digits = Expr::string(digits).cast(Type::Any, CastRule::Keep);
        return Ok(Operand { kinds: Kinds::of_number(number), ..Operand::new(digits, span) });
    }
    let nearest = Expr::literal(Value::Double(number.nearest_double()));
    Ok(Operand { decimal: Decimal::from_str_exact(digits).ok(), ..Operand::new(nearest, span) })
}
