use std::sync::Arc;

use leeway_syntax::Span;
use leeway_values::Type;

use super::scope::{Field, Scope};
use super::{Analyzer, Operand};
use crate::ir::{Column, Expr, JoinKind, Relation, SortKey, WindowFunction};

/// The rows at one point of a query: how to compute them, what can be named in them, and their order.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub relation: Relation,
    pub scope: Scope,
    /// Nothing is sorted until something needs it: `sort` only puts its keys before these.
    pub order: Vec<SortKey>,
    /// Whether the query asked for that order.
    pub sorted: bool,
    /// In a correlated subsearch, the keys that tell apart the rows of different outer rows. Groups and windows keep
    /// within them.
    pub partition: Vec<Expr>,
    /// After a `timechart` of one series, the end of the time that was searched.
    pub charted_until: Option<i64>,
}

impl Pipeline {
    pub fn new(relation: Relation, scope: Scope, order: Vec<SortKey>) -> Pipeline {
        Pipeline { relation, scope, order, sorted: false, partition: Vec::new(), charted_until: None }
    }

    /// Puts an operator on top.
    pub fn apply(&mut self, operator: impl FnOnce(Arc<Relation>) -> Relation) {
        let placeholder = Relation::Values { columns: Vec::new(), rows: Vec::new() };
        self.relation = operator(Arc::new(std::mem::replace(&mut self.relation, placeholder)));
    }

    pub fn filter(&mut self, predicate: Expr) {
        if predicate != Expr::boolean(true) {
            self.apply(|input| Relation::Filter { input, predicate });
        }
    }

    pub fn limit(&mut self, offset: usize, count: usize) {
        let order = self.order.clone();
        self.apply(|input| Relation::Limit { input, order, offset: offset as u64, count: Some(count as u64) });
    }

    /// A stable sort.
    pub fn sort(&mut self, keys: impl IntoIterator<Item = SortKey>) {
        let earlier = std::mem::take(&mut self.order);
        for key in keys.into_iter().chain(earlier) {
            let decides = key.value.as_literal().is_none() && self.order.iter().all(|other| other.value != key.value);
            self.order.extend(decides.then_some(key));
        }
        self.sorted = true;
    }

    /// Joins the relations and their orders. The scope is the caller's to merge.
    pub fn join(&mut self, kind: JoinKind, right: &Pipeline, condition: Expr) {
        if matches!(kind, JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full) {
            // Rows that only the right side has come last.
            if matches!(kind, JoinKind::Right | JoinKind::Full) && !self.sorted {
                self.order.iter_mut().for_each(|key| key.nulls_first = false);
            }
            self.order.extend(right.order.iter().cloned());
        }
        self.apply(|left| Relation::Join { kind, left, right: Arc::new(right.relation.clone()), condition });
    }
}

impl Analyzer<'_> {
    /// Computes a value once, as a column.
    pub(super) fn extend(&mut self, rows: &mut Pipeline, value: Expr) -> Expr {
        if value.as_column().is_some() {
            return value;
        }
        let (column, value) = self.define(value);
        let result = Expr::from(&column);
        match &mut rows.relation {
            // A long `eval` stays one operator, as far as its values are independent.
            Relation::Extend { columns, .. }
                if value.columns().iter().all(|used| columns.first().is_some_and(|(first, _)| used.id < first.id)) =>
            {
                columns.push((column, value));
            }
            _ => rows.apply(|input| Relation::Extend { input, columns: vec![(column, value)] }),
        }
        result
    }

    /// Gives a field a value as `eval` does: it comes last, even if it was there before.
    pub(super) fn assign_last(&mut self, rows: &mut Pipeline, name: &str, operand: Operand) {
        rows.scope.take_out(name);
        self.assign(rows, name, operand);
    }

    /// Gives a field a value where it stands. A stored field keeps all its readings under the new name.
    pub(super) fn assign(&mut self, rows: &mut Pipeline, name: &str, operand: Operand) {
        let operand = match operand.stored {
            Some(_) => operand,
            None => operand.with_value(self.extend(rows, operand.value.clone())),
        };
        rows.scope.set(Field::new(name, operand));
    }

    pub(super) fn window(
        &mut self,
        rows: &mut Pipeline,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        function: WindowFunction,
        ty: Type,
    ) -> Expr {
        self.windows(rows, partition, order, vec![(function, ty)]).remove(0)
    }

    /// Several functions, each with its type, over one sorting of the rows.
    pub(super) fn windows(
        &mut self,
        rows: &mut Pipeline,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        functions: Vec<(WindowFunction, Type)>,
    ) -> Vec<Expr> {
        let columns: Vec<_> = functions.into_iter().map(|(function, ty)| (self.column(ty), function)).collect();
        let results = columns.iter().map(|(column, _)| Expr::from(column)).collect();
        if !columns.is_empty() {
            let partition = [rows.partition.clone(), partition].concat();
            rows.apply(|input| Relation::Window { input, partition, order, columns });
        }
        results
    }

    /// Each row's place in its partition, from 1, in the pipeline's order.
    pub(super) fn row_number(&mut self, rows: &mut Pipeline, partition: Vec<Expr>) -> Expr {
        self.window(rows, partition, rows.order.clone(), WindowFunction::RowNumber, Type::BigInt)
    }

    /// Constant rows, in the order given.
    pub(super) fn values(
        &mut self,
        header: &[(&str, Type)],
        rows: impl IntoIterator<Item = Vec<Expr>>,
        span: Span,
    ) -> Pipeline {
        let mut columns: Vec<Column> = header.iter().map(|(_, ty)| self.column(ty.clone())).collect();
        let fields =
            header.iter().zip(&columns).map(|((name, _), column)| Field::new(*name, Operand::new(column.into(), span)));
        let scope = Scope::closed(fields.collect());
        let position = self.column(Type::BigInt);
        let order = vec![SortKey::new(Expr::from(&position), false)];
        columns.push(position);
        let rows = rows.into_iter().zip(0..).map(|(row, position)| [row, vec![Expr::integer(position)]].concat());
        Pipeline::new(Relation::Values { columns, rows: rows.collect() }, scope, order)
    }
}
