//! Expressions: each becomes an operand, with its operands cast to fit.

mod arithmetic;
mod call;
mod compare;
mod condition;
mod lambda;
mod literal;
mod names;
mod overload;

use leeway_syntax::ast::{self, BinaryOp, ExprKind as Ast};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::{Type, Value};

use super::{Analyzer, Operand, Pipeline};
use crate::ir::{CastRule, Comparison, Expr};
pub use compare::comparison;
pub use condition::one_of;
pub use literal::decimal;

/// The most nodes in one expression. Some constructs use an operand twice, so nesting them doubles it.
const MAX_NODES: usize = 1_000_000;
impl Analyzer<'_> {
    /// It may add to `rows`: columns for values that are used twice, and joins for subsearches.
    pub(super) fn expr(&mut self, rows: &mut Pipeline, expr: &ast::Expr) -> Result<Operand> {
        let operand = self.operand(rows, expr)?;
        if operand.value.size() > MAX_NODES {
            return Err(Diagnostic::invalid(
                expr.span,
                format!("this expression needs more than {MAX_NODES} operations"),
            ));
        }
        Ok(operand)
    }

    fn operand(&mut self, rows: &mut Pipeline, expr: &ast::Expr) -> Result<Operand> {
        let span = expr.span;
        match &expr.kind {
            Ast::Literal(literal) => self.literal(literal, span),
            Ast::Parameter(position) => Ok(self.parameter(*position, span)),
            Ast::Field(name) => self.resolve(rows, name),
            Ast::Not(value) => Ok(Operand::new(!self.predicate(rows, value)?, span)),
            Ast::Negate(value) => {
                let operand = self.expr(rows, value)?;
                self.arithmetic(
                    BinaryOp::Subtract,
                    &Operand::new(Expr::literal(Value::Integer(0)), span),
                    &operand,
                    span,
                )
            }
            Ast::Binary { op, left, right } => self.binary(rows, *op, left, right, span),
            Ast::In { value, list } => {
                let (value, list) = (self.expr(rows, value)?, self.exprs(rows, list)?);
                Ok(Operand::new(self.is_in(&value, &list)?, span))
            }
            Ast::Between { value, low, high } => {
                let (value, low, high) = (self.expr(rows, value)?, self.expr(rows, low)?, self.expr(rows, high)?);
                Ok(Operand::new(self.between(&value, &low, &high)?, span))
            }
            Ast::Case { arms, otherwise } => {
                let arms = arms.iter().map(|(test, value)| Ok((self.predicate(rows, test)?, self.expr(rows, value)?)));
                let arms = arms.collect::<Result<_>>()?;
                let otherwise = otherwise.as_deref().map(|value| self.expr(rows, value)).transpose()?;
                self.case(arms, otherwise, span)
            }
            Ast::Cast { value, to } => {
                let operand = self.expr(rows, value)?;
                Ok(Operand { span, ..self.explicit_cast(&operand, &type_named(to)?)? })
            }
            Ast::Call { name, args, options } => match self.full_text(rows, &name.text, args, options, span)? {
                Some(matches) => Ok(matches),
                None => self.function(rows, name, args, span),
            },
            Ast::Span { field, width, unit } => {
                let operand = match field {
                    Some(field) => self.expr(rows, field)?,
                    None => self.resolve(rows, &Name::new(ast::TIME_FIELD, span))?,
                };
                self.span(&operand, &ast::SpanLength { width: width.clone(), unit: *unit, span })
            }
            Ast::Eval(value) => {
                let operand = self.expr(rows, value)?;
                // `count(eval(a > 1))` counts the rows where the condition holds.
                let counted = || operand.derive(Expr::boolean(true).when(operand.value.clone()));
                Ok(if *operand.ty() == Type::Boolean { counted() } else { operand })
            }
            Ast::InSubquery { values, query } => Ok(Operand::new(self.in_subsearch(rows, values, query)?, span)),
            Ast::Exists(query) => Ok(Operand::new(self.exists(rows, query)?, span)),
            Ast::Subquery(query) => self.scalar_subsearch(rows, query),
            Ast::Interval { .. } => Err(Diagnostic::invalid(span, "an interval can only be added to a time")),
            Ast::Lambda { .. } => Err(Diagnostic::invalid(span, "this function takes no lambda here")),
        }
    }

    pub(super) fn exprs(&mut self, rows: &mut Pipeline, exprs: &[ast::Expr]) -> Result<Vec<Operand>> {
        exprs.iter().map(|expr| self.expr(rows, expr)).collect()
    }

    pub(super) fn predicate(&mut self, rows: &mut Pipeline, expr: &ast::Expr) -> Result<Expr> {
        let operand = self.expr(rows, expr)?;
        self.cast(&operand, &Type::Boolean)
    }

    fn binary(
        &mut self,
        rows: &mut Pipeline,
        op: BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Result<Operand> {
        if matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
            let (left, right) = (self.predicate(rows, left)?, self.predicate(rows, right)?);
            let value = match op {
                BinaryOp::And => Expr::all([left, right]),
                BinaryOp::Or => Expr::any([left, right]),
                _ => left.compare(Comparison::NotEqual, right),
            };
            return Ok(Operand::new(value, span));
        }
        if matches!(right.kind, Ast::Interval { .. }) && matches!(op, BinaryOp::Add | BinaryOp::Subtract) {
            let name = Name::new(if op == BinaryOp::Add { "date_add" } else { "date_sub" }, span);
            return self.function(rows, &name, &[left.clone(), right.clone()], span);
        }
        let (left, right) = (self.expr(rows, left)?, self.expr(rows, right)?);
        match comparison(op) {
            Some(op) => Ok(Operand::derived(self.compare(op, &left, &right)?, span, [&left, &right])),
            None => self.arithmetic(op, &left, &right, span),
        }
    }

    /// PPL's `cast`, which may truncate. Where it fails, that is a failed cast.
    pub(super) fn explicit_cast(&self, operand: &Operand, ty: &Type) -> Result<Operand> {
        self.expect(operand, ty);
        let from = operand.ty();
        let countable = |ty: &Type| ty.is_number() || *ty == Type::Boolean;
        let possible =
            super::cast::can_be(from, ty) || countable(from) && countable(ty) || from.is_temporal() && ty.is_temporal();
        let value = if from == ty || *from == Type::Null {
            operand.value.clone().cast(ty.clone(), CastRule::Explicit)
        } else if ty.is_temporal()
            && (operand.literal_text().is_some() || (from, ty) == (&Type::Time, &Type::Timestamp))
        {
            self.cast(operand, ty)?
        } else if *ty == Type::String {
            operand.shown().cast(Type::String, CastRule::Explicit)
        } else if countable(ty) && operand.literal_text().is_some() {
            // Text in the query that spells no such value is null by definition.
            operand.value.clone().cast(ty.clone(), CastRule::Explicit)
        } else if possible {
            self.checked(operand.value.clone(), ty, CastRule::Explicit, operand)
        } else {
            self.cast(operand, ty)?
        };
        Ok(operand.derive(value))
    }
}

fn type_named(name: &Name) -> Result<Type> {
    const TYPES: [(&str, Type); 16] = [
        ("boolean", Type::Boolean),
        ("tinyint", Type::TinyInt),
        ("smallint", Type::SmallInt),
        ("int", Type::Int),
        ("integer", Type::Int),
        ("long", Type::BigInt),
        ("bigint", Type::BigInt),
        ("float", Type::Float),
        ("double", Type::Double),
        ("string", Type::String),
        ("date", Type::Date),
        ("time", Type::Time),
        ("timestamp", Type::Timestamp),
        ("datetime", Type::Timestamp),
        ("ip", Type::Ip),
        ("json", Type::Any),
    ];
    TYPES.into_iter().find(|(known, _)| *known == name.text).map(|(_, ty)| ty).ok_or_else(|| {
        let unknown = Diagnostic::invalid(name.span, format!("unknown type `{}`", name.text));
        unknown.suggest(&name.text, TYPES.map(|(known, _)| known))
    })
}
