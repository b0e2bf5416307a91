//! The IR's expressions as DataFusion's.

mod call;
mod coalesce;
pub mod inspect;
mod junction;
mod lambda;
mod layout;

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::{Result, ScalarValue, internal_err};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{self as native, BinaryExpr, Literal, lit};
use itertools::Itertools;
use leeway_functions::{arrow_type, to_array};
use leeway_plan::ir::{Blame, CastRule, Comparison, Expr, ExprKind};
use leeway_values::Type;

pub use self::call::Definition;
use self::call::Operation;
pub use self::coalesce::Coalesce;
pub use self::junction::{Junction, Term};
pub use self::lambda::{HigherOrder, Signature};
pub use self::layout::{FIRST_TEMPORARY, Layout, column_name};
use crate::ledger::Ledger;

pub type Physical = Arc<dyn PhysicalExpr>;

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    layout: &'a Layout,
    /// Without one, whatever fails is silently null.
    ledger: Option<&'a Arc<Ledger>>,
}

impl<'a> Compiler<'a> {
    pub fn new(layout: &'a Layout, ledger: &'a Arc<Ledger>) -> Compiler<'a> {
        Compiler { layout, ledger: Some(ledger) }
    }

    pub fn compile(self, expr: &Expr) -> Result<Physical> {
        let compiled = match &expr.kind {
            ExprKind::Column(column) => return self.layout.column(column),
            ExprKind::Literal(value) => return Ok(lit(ScalarValue::try_from_array(&to_array(value, &expr.ty), 0)?)),
            ExprKind::Call { function, args, .. } if args.iter().any(inspect::is_lambda) => {
                return lambda::compile(self, function, args, &expr.ty);
            }
            ExprKind::Call { function, args, blame } => {
                return self.call(Operation::Function(function.clone()), args, &expr.ty, blame.as_ref());
            }
            ExprKind::Cast { value, rule, blame } => {
                return self.call(Operation::Cast(rule.clone()), [&**value], &expr.ty, blame.as_ref());
            }
            ExprKind::Struct(members) => return self.call(Operation::Struct, members, &expr.ty, None),
            ExprKind::Member { value, index } => {
                return self.call(Operation::Member(*index), [&**value], &expr.ty, None);
            }
            ExprKind::Compare { op, left, right } => {
                let ty = common_type([&**left, right]);
                Arc::new(BinaryExpr::new(self.compile_as(left, &ty)?, operator(*op), self.compile_as(right, &ty)?))
            }
            ExprKind::In { list, .. } if list.is_empty() => lit(false),
            ExprKind::In { value, list } => {
                let ty = common_type(expr.children());
                let list = list.iter().map(|item| self.compile_as(item, &ty)).try_collect()?;
                native::in_list(self.compile_as(value, &ty)?, list, &false, self.layout.schema())?
            }
            ExprKind::And(terms) => self.junction(Operator::And, terms)?,
            ExprKind::Or(terms) => self.junction(Operator::Or, terms)?,
            ExprKind::Coalesce(values) => {
                Arc::new(Coalesce(values.iter().map(|value| self.compile_as(value, &expr.ty)).try_collect()?))
            }
            ExprKind::Not(value) => native::not(self.predicate(value)?)?,
            ExprKind::IsNull(value) => native::is_null(self.compile(value)?)?,
            ExprKind::Case { arms, otherwise } if arms.is_empty() => self.compile_as(otherwise, &expr.ty)?,
            ExprKind::Case { arms, otherwise } => {
                let arms =
                    arms.iter().map(|(test, value)| Ok((self.predicate(test)?, self.compile_as(value, &expr.ty)?)));
                native::case(None, arms.collect::<Result<_>>()?, Some(self.compile_as(otherwise, &expr.ty)?))?
            }
            ExprKind::Lambda { .. } => return internal_err!("a lambda outside a call"),
        };
        let children = compiled.children();
        if children.is_empty() || compiled.is_volatile_node() || !children.into_iter().all(|c| constant(c).is_some()) {
            return Ok(compiled);
        }
        Ok(lit(ScalarValue::try_from_array(&evaluate(&compiled, &one_row()?)?, 0)?))
    }

    /// Holds the value as `ty` is held, which matters for a bare null and for a whole number among doubles.
    pub fn compile_as(self, expr: &Expr, ty: &Type) -> Result<Physical> {
        if expr.ty == *ty || arrow_type(&expr.ty) == arrow_type(ty) {
            return self.compile(expr);
        }
        self.call(Operation::Cast(CastRule::Explicit), [expr], ty, None)
    }

    pub fn predicate(self, expr: &Expr) -> Result<Physical> {
        self.compile_as(expr, &Type::Boolean)
    }

    fn call<'e>(
        self,
        operation: Operation,
        args: impl IntoIterator<Item = &'e Expr>,
        returns: &Type,
        blame: Option<&Blame>,
    ) -> Result<Physical> {
        let args = args.into_iter().map(|arg| Ok((arg.ty.clone(), self.compile(arg)?))).collect::<Result<_>>()?;
        call::compile(operation, args, returns, blame.zip(self.ledger), self.layout)
    }

    fn junction(self, op: Operator, terms: &[Expr]) -> Result<Physical> {
        if self.ledger.is_none() || !terms.iter().skip(1).any(Expr::can_fail) {
            let terms: Vec<_> = terms.iter().map(|term| self.predicate(term)).try_collect()?;
            let joined = terms.into_iter().tree_reduce(|left, right| Arc::new(BinaryExpr::new(left, op, right)));
            return Ok(joined.unwrap_or_else(|| lit(op == Operator::And)));
        }
        let silent = Compiler { ledger: None, ..self };
        let terms = terms.iter().map(|term| Ok(Term { value: self.predicate(term)?, silent: silent.predicate(term)? }));
        Ok(Arc::new(Junction { op, terms: terms.collect::<Result<_>>()? }))
    }
}

/// The value of an expression that was folded.
pub fn constant(expr: &Physical) -> Option<&ScalarValue> {
    expr.downcast_ref::<Literal>().map(Literal::value)
}

pub fn evaluate(expr: &Physical, batch: &RecordBatch) -> Result<ArrayRef> {
    expr.evaluate(batch)?.into_array(batch.num_rows())
}

/// A batch that knows its length even with no columns.
pub fn batch(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(schema, columns, &RecordBatchOptions::new().with_row_count(Some(rows)))?)
}

/// Evaluates over arrays of whatever types they have, since a stored array's type differs from chunk to chunk.
pub fn apply(expr: &Physical, columns: Vec<ArrayRef>, rows: usize) -> Result<ArrayRef> {
    let fields = columns.iter().map(|array| Field::new("", array.data_type().clone(), true)).collect_vec();
    evaluate(expr, &batch(Arc::new(Schema::new(fields)), columns, rows)?)
}

pub fn one_row() -> Result<RecordBatch> {
    batch(Arc::new(Schema::empty()), Vec::new(), 1)
}

pub fn common_type<'e>(operands: impl IntoIterator<Item = &'e Expr>) -> Type {
    operands.into_iter().fold(Type::Null, |common, operand| match common {
        Type::Null => operand.ty.clone(),
        common => common.wider(&operand.ty).unwrap_or(common),
    })
}

fn operator(comparison: Comparison) -> Operator {
    match comparison {
        Comparison::Equal => Operator::Eq,
        Comparison::NotEqual => Operator::NotEq,
        Comparison::Less => Operator::Lt,
        Comparison::LessOrEqual => Operator::LtEq,
        Comparison::Greater => Operator::Gt,
        Comparison::GreaterOrEqual => Operator::GtEq,
        Comparison::Same => Operator::IsNotDistinctFrom,
    }
}
