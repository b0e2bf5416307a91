//! Functions that choose among values or test for one, and so must not evaluate all their arguments.

use leeway_syntax::ast::{self, ExprKind as Ast};
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::{Kinds, Type};

use super::compare::compared_as;
use super::overload::INTERVAL_UNIT;
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Comparison, Expr, ExprKind};

impl Analyzer<'_> {
    pub(super) fn conditional(&mut self, name: &str, operands: &[Operand], span: Span) -> Result<Option<Operand>> {
        let test = |value| Operand::derived(value, span, operands);
        Ok(Some(match (name, operands) {
            ("if", [condition, then, otherwise]) => {
                self.case(vec![(self.cast(condition, &Type::Boolean)?, then.clone())], Some(otherwise.clone()), span)?
            }
            ("ifnull", [_, _]) => self.first_present(operands, span)?,
            ("nullif", [value, other]) => {
                let ty = compared_as(value, other);
                let equal = self.cast(value, &ty)?.compare(Comparison::Equal, self.cast(other, &ty)?);
                value.with_value(Expr::case(vec![(equal, Expr::null(value.ty().clone()))], value.value.clone()))
            }
            // SQL's `IS NOT DISTINCT FROM`.
            ("<=>", [left, right]) => {
                let ty = compared_as(left, right);
                test(self.cast(left, &ty)?.compare(Comparison::Same, self.cast(right, &ty)?))
            }
            ("isnull", [value]) => test(value.presence().is_null()),
            ("isnotnull" | "ispresent", [value]) => test(value.presence().is_not_null()),
            ("isempty" | "isblank", [value]) => {
                let text = value.derive(value.shown().text());
                let text = if name == "isblank" { self.call("trim", &[text], span)? } else { text };
                test(text.value.compare(Comparison::Equal, Expr::string("")).or_else(Expr::boolean(true)))
            }
            ("as_text", [value]) => value.derive(value.shown().text()),
            ("typeof", [_, unit]) if unit.kinds == INTERVAL_UNIT => Operand::new(Expr::string("INTERVAL"), span),
            ("typeof", [value]) => {
                let name = if *value.ty() == Type::Null { "undefined" } else { value.ty().name() };
                Operand::new(Expr::string(name.to_uppercase()), span)
            }
            _ => return Ok(None),
        }))
    }

    pub(in crate::analyze) fn case(
        &self,
        arms: Vec<(Expr, Operand)>,
        otherwise: Option<Operand>,
        span: Span,
    ) -> Result<Operand> {
        let (tests, mut choices): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        choices.push(otherwise.unwrap_or_else(|| Operand::new(Expr::null(Type::Null), span)));
        let (mut values, ty) = self.unify(&choices)?;
        let otherwise = Box::new(values.pop().unwrap_or_else(|| Expr::null(ty.clone())));
        let case = ExprKind::Case { arms: tests.into_iter().zip(values).collect(), otherwise };
        Ok(one_of(&choices, Expr::new(case, ty), span))
    }

    /// As in OpenSearch, its arguments may be unknown fields in every mode.
    pub(super) fn coalesce(&mut self, rows: &mut Pipeline, args: &[ast::Expr], span: Span) -> Result<Operand> {
        if args.is_empty() {
            return Err(Diagnostic::invalid(span, "`coalesce` needs at least one argument"));
        }
        let operands = args.iter().map(|arg| match &arg.kind {
            Ast::Field(name) => {
                Ok(self.resolve_if_known(rows, name).unwrap_or_else(|| Operand::new(Expr::null(Type::Null), span)))
            }
            _ => self.expr(rows, arg),
        });
        let operands = operands.collect::<Result<Vec<_>>>()?;
        self.first_present(&operands, span)
    }

    pub(in crate::analyze) fn first_present(&self, operands: &[Operand], span: Span) -> Result<Operand> {
        let (values, ty) = self.unify(operands)?;
        Ok(one_of(operands, Expr::new(ExprKind::Coalesce(values), ty), span))
    }
}

/// A value that is always one of the choices, so that what is known of them holds for it.
pub fn one_of(choices: &[Operand], value: Expr, span: Span) -> Operand {
    let result = Operand::derived(value, span, choices);
    match result.ty() {
        Type::Any | Type::String | Type::BigInt => {
            Operand { kinds: choices.iter().fold(Kinds::NONE, |kinds, choice| kinds | choice.kinds), ..result }
        }
        _ => result,
    }
}
