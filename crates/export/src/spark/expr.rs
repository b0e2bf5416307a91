//! Expressions, each of which is an atom, a call or in parentheses.

use itertools::Itertools;
use leeway_plan::ir::{Blame, Column, Comparison, Expr, ExprKind, OnFailure};
use leeway_values::Type;

use super::template::binding;
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

pub fn column(column: &Column) -> String {
    format!("c{}", column.id)
}

impl Writer {
    pub(super) fn expr(&self, expr: &Expr) -> Sql {
        Ok(match &expr.kind {
            ExprKind::Column(it) => column(it),
            ExprKind::Literal(value) => syntax::literal(value, &expr.ty),
            ExprKind::Cast { value, rule, blame } => {
                self.blamed_cast(&self.expr(value)?, &value.ty, &expr.ty, rule, blame.as_ref())?
            }
            ExprKind::Call { function, args, blame } => self.call(function, args, &expr.ty, blame.as_ref())?,
            ExprKind::Compare { op, left, right } => {
                format!("({} {} {})", self.expr(left)?, operator(*op), self.expr(right)?)
            }
            ExprKind::In { list, .. } if list.is_empty() => "false".into(),
            ExprKind::In { value, list } => format!("({} IN ({}))", self.expr(value)?, self.exprs(list)?.join(", ")),
            ExprKind::And(terms) => self.junction(terms, true)?,
            ExprKind::Or(terms) => self.junction(terms, false)?,
            ExprKind::Not(value) => format!("(NOT {})", self.expr(value)?),
            ExprKind::IsNull(value) => format!("({} IS NULL)", self.expr(value)?),
            ExprKind::Case { arms, otherwise } if arms.is_empty() => self.expr_as(otherwise, &expr.ty)?,
            ExprKind::Case { arms, otherwise } => {
                let arms = arms.iter().map(|(test, value)| {
                    Ok(format!("WHEN {} THEN {}", self.expr_as(test, &Type::Boolean)?, self.expr_as(value, &expr.ty)?))
                });
                let arms = arms.collect::<Result<Vec<_>, _>>()?.join(" ");
                format!("(CASE {arms} ELSE {} END)", self.expr_as(otherwise, &expr.ty)?)
            }
            ExprKind::Coalesce(values) => format!("coalesce({})", self.exprs(values)?.join(", ")),
            ExprKind::Struct(members) => syntax::structure(self.exprs(members)?),
            ExprKind::Member { value, index } => format!("{}.m{index}", self.expr(value)?),
            ExprKind::Lambda { .. } => return refuse("a lambda outside a function that takes one"),
        })
    }

    pub(super) fn exprs<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<String>, Refusal> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// Where a null, or a narrower number, may stand for a value of this type.
    pub(super) fn expr_as(&self, expr: &Expr, ty: &Type) -> Sql {
        let (sql, wanted) = (self.expr(expr)?, syntax::type_name(ty));
        Ok(if syntax::type_name(&expr.ty) == wanted { sql } else { format!("CAST({sql} AS {wanted})") })
    }

    /// Spark may reorder terms, and goes on after a null. So those that can stop the query are put in a lambda, where
    /// they are told whether the earlier ones were all true.
    fn junction(&self, terms: &[Expr], all: bool) -> Sql {
        let word = if all { " AND " } else { " OR " };
        let stopping = terms.iter().skip(1).position(can_stop).map_or(terms.len(), |at| at + 1);
        let (earlier, later) = terms.split_at(stopping);
        let earlier: Vec<_> = earlier.iter().map(|term| self.expr_as(term, &Type::Boolean)).try_collect()?;
        let earlier = if earlier.is_empty() { all.to_string() } else { format!("({})", earlier.join(word)) };
        if later.is_empty() {
            return Ok(earlier);
        }
        let variable = self.variable();
        self.guards.borrow_mut().push(if all { variable.clone() } else { "true".into() });
        let later = self.junction(later, all);
        self.guards.borrow_mut().pop();
        Ok(binding(&earlier, &variable, &format!("{variable}{word}{}", later?)))
    }

    /// Writes templates whose `$fail` does what the blame asks for.
    pub(super) fn blaming<T>(&self, blame: Option<&Blame>, problem: &str, write: impl FnOnce() -> T) -> T {
        let failure = stopping(blame).map_or("NULL".into(), |blame| self.stop(blame, &syntax::string(problem)));
        let earlier = self.failure.replace(failure);
        let written = write();
        self.failure.replace(earlier);
        written
    }

    pub(super) fn stop(&self, blame: &Blame, problem: &str) -> String {
        let field = syntax::string(&format!("`{}` ", blame.field));
        let raise = format!("raise_error(concat({field}, {problem}, '; SET ppl.query.permissive=true gives null'))");
        match &self.guards.borrow()[..] {
            [] => raise,
            guards => format!("IF({}, {raise}, NULL)", guards.join(" AND ")),
        }
    }

    /// A value in the type that Spark's own users expect. Spark 4.0 has none for a time of day, which is sent as text.
    pub(super) fn for_client(&self, value: &str, ty: &Type) -> Sql {
        Ok(match ty {
            Type::TinyInt | Type::SmallInt | Type::Int => format!("CAST({value} AS {})", ty.name()),
            Type::Date => self.apply("calendar", &[value]),
            Type::Time => self.apply("time_text", &[value]),
            Type::Timestamp => format!("timestamp_micros({value})"),
            Type::Array(element) => self.each(value, |it| self.for_client(it, element))?,
            Type::Struct(members) => self.bind(value, |value| {
                let members = members.iter().enumerate().map(|(at, (name, ty))| {
                    Ok(format!("{}, {}", syntax::string(name), self.for_client(&format!("{value}.m{at}"), ty)?))
                });
                let members = members.collect::<Result<Vec<_>, _>>()?.join(", ");
                Ok(format!("IF({value} IS NULL, NULL, named_struct({members}))"))
            })?,
            _ => value.to_owned(),
        })
    }

    /// An array with each element changed.
    pub(super) fn each(&self, array: &str, change: impl FnOnce(&str) -> Sql) -> Sql {
        let element = self.variable();
        let changed = change(&element)?;
        Ok(if changed == element { array.to_owned() } else { format!("transform({array}, {element} -> {changed})") })
    }
}

pub fn stopping(blame: Option<&Blame>) -> Option<&Blame> {
    blame.filter(|blame| blame.on_failure == OnFailure::Fail)
}

fn can_stop(expr: &Expr) -> bool {
    stopping(expr.blame()).is_some() || expr.children().into_iter().any(can_stop)
}

fn operator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "<>",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
        Comparison::Same => "<=>",
    }
}
