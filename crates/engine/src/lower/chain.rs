//! What is asked of a relation: the filters and computed columns above it, and the columns wanted in the end.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, Relation};

use crate::dynamic::{Key, Subscription};
use crate::expr::inspect;

/// A definition is computed when it is first needed, so it sees no row that an earlier filter drops.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// By column id.
    definitions: HashMap<u32, Expr>,
    /// In the order in which they apply.
    pub filters: Vec<Expr>,
    pub subscriptions: Vec<Subscription>,
    pub outputs: Vec<Column>,
}

/// What it takes to compute some columns.
#[derive(Default)]
pub struct Closure<'a> {
    /// Each after those that it reads.
    pub definitions: Vec<(&'a Column, &'a Expr)>,
    pub inputs: Vec<&'a Column>,
}

impl Chain {
    pub fn of(outputs: Vec<Column>) -> Chain {
        Chain { outputs, ..Chain::default() }
    }

    pub fn want(&mut self, columns: impl IntoIterator<Item = Column>) {
        self.outputs = std::mem::take(&mut self.outputs).into_iter().chain(columns).unique_by(|c| c.id).collect();
    }

    pub fn define(&mut self, column: &Column, value: &Expr) {
        if value.as_column().is_none_or(|same| same.id != column.id) {
            self.definitions.insert(column.id, value.clone());
        }
    }

    /// Takes in the filters and computed columns at the top of a relation, and gives what is below them.
    pub fn absorb<'r>(&mut self, mut relation: &'r Relation) -> &'r Relation {
        loop {
            relation = match relation {
                Relation::Filter { input, predicate } => {
                    self.filters.splice(0..0, inspect::conjuncts(predicate));
                    input
                }
                Relation::Extend { input, columns } | Relation::Project { input, columns } => {
                    columns.iter().for_each(|(column, value)| self.define(column, value));
                    input
                }
                base => return base,
            }
        }
    }

    /// The column that this one only renames.
    pub fn origin<'a>(&'a self, mut column: &'a Column) -> &'a Column {
        while let Some(same) = self.definition(column).and_then(Expr::as_column).filter(|same| same.ty == column.ty) {
            column = same;
        }
        column
    }

    pub fn definition(&self, column: &Column) -> Option<&Expr> {
        self.definitions.get(&column.id)
    }

    pub fn closure<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Column>,
        at_hand: impl Fn(&Column) -> bool,
    ) -> Closure<'a> {
        let (mut closure, mut seen) = (Closure::default(), HashSet::default());
        let mut pending = roots.into_iter().map(|column| (column, None)).collect_vec();
        pending.reverse();
        while let Some((column, ready)) = pending.pop() {
            if let Some(value) = ready {
                closure.definitions.push((column, value));
            } else if seen.insert(column.id) {
                match self.definition(column).filter(|_| !at_hand(column)) {
                    Some(value) => {
                        pending.push((column, Some(value)));
                        pending.extend(value.columns().into_iter().map(|read| (read, None)));
                    }
                    None => closure.inputs.push(column),
                }
            }
        }
        closure
    }

    /// Of the outputs, the filters and the subscriptions.
    pub fn whole_closure(&self) -> Closure<'_> {
        let keys = self.subscriptions.iter().flat_map(|subscription| &subscription.keys).map(|key| &key.column);
        self.closure(self.outputs.iter().chain(self.filters.iter().flat_map(Expr::columns)).chain(keys), |_| false)
    }

    /// The columns that must come from below.
    pub fn inputs(&self) -> Vec<Column> {
        let roots = self.outputs.iter().chain(self.filters.iter().flat_map(Expr::columns));
        self.closure(roots, |_| false).inputs.into_iter().cloned().collect()
    }

    /// Whether it can be computed from columns that `below` has, and gives the same value if it is computed twice.
    pub fn reads_only(&self, expr: &Expr, below: &impl Fn(&Column) -> bool) -> bool {
        let closure = self.closure(expr.columns(), |_| false);
        closure.inputs.into_iter().all(below)
            && !closure.definitions.into_iter().map(|(_, value)| value).chain([expr]).any(inspect::is_volatile)
    }

    /// Whether it, or a definition that it reads, must not see more rows than it does here.
    pub fn is_pinned(&self, expr: &Expr) -> bool {
        inspect::depends_on_rows_seen(expr) || self.reads_pinned(expr)
    }

    pub fn reads_pinned(&self, expr: &Expr) -> bool {
        let closure = self.closure(expr.columns(), |_| false);
        closure.definitions.into_iter().any(|(_, value)| inspect::depends_on_rows_seen(value))
    }

    /// Gives another chain the definitions that an expression reads.
    pub fn lend(&self, expr: &Expr, other: &mut Chain) {
        for (column, value) in self.closure(expr.columns(), |_| false).definitions {
            other.define(column, value);
        }
    }

    /// Moves the filters that can safely run below an operator to a chain for its input. `below` says which columns
    /// it passes on from there, such that dropping a row by them drops just the rows that come of it.
    pub fn split_off(&mut self, below: impl Fn(&Column) -> bool) -> Chain {
        let mut lower = Chain::default();
        for filter in std::mem::take(&mut self.filters) {
            if self.reads_only(&filter, &below) && !self.is_pinned(&filter) {
                self.lend(&filter, &mut lower);
                lower.filters.push(filter);
            } else {
                self.filters.push(filter);
            }
        }
        self.lend_subscriptions(&below, &mut lower);
        lower
    }

    pub fn lend_subscriptions(&self, below: &impl Fn(&Column) -> bool, lower: &mut Chain) {
        for subscription in &self.subscriptions {
            let movable = |key: &&Key| {
                let value = Expr::from(&key.column);
                self.reads_only(&value, below) && !self.is_pinned(&value)
            };
            let keys = subscription.keys.iter().take_while(movable).cloned().collect_vec();
            keys.iter().for_each(|key| self.lend(&Expr::from(&key.column), lower));
            if !keys.is_empty() {
                lower.subscriptions.push(Subscription { keys, ..subscription.clone() });
            }
        }
    }
}
