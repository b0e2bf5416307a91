//! What can be told of a relation before it is lowered.

use foldhash::HashSet;
use leeway_plan::ir::{Column, Comparison, Expr, ExprKind, JoinKind, Relation};

use crate::expr::inspect;
use crate::sources::Sources;

/// The ids of its columns.
pub fn columns(relation: &Relation) -> HashSet<u32> {
    fn ids<T>(columns: &[(Column, T)]) -> impl Iterator<Item = u32> {
        columns.iter().map(|(column, _)| column.id)
    }
    let (mut found, mut pending) = (HashSet::default(), vec![relation]);
    while let Some(relation) = pending.pop() {
        match relation {
            Relation::Scan(scan) => found.extend(ids(&scan.columns)),
            Relation::Values { columns, .. } | Relation::Union { columns, .. } => {
                found.extend(columns.iter().map(|column| column.id));
            }
            Relation::Project { columns, .. } => found.extend(ids(columns)),
            Relation::Aggregate { keys, aggregates, .. } => found.extend(ids(keys).chain(ids(aggregates))),
            Relation::Filter { input, .. } | Relation::Limit { input, .. } => pending.push(input),
            Relation::Extend { input, columns } => {
                found.extend(ids(columns));
                pending.push(input);
            }
            Relation::Window { input, columns, .. } => {
                found.extend(ids(columns));
                pending.push(input);
            }
            Relation::Unnest { input, arrays, position, .. } => {
                found.extend(ids(arrays).chain(position.iter().map(|column| column.id)));
                pending.push(input);
            }
            Relation::Join { kind, left, right, .. } => {
                pending.push(left);
                match kind {
                    JoinKind::Mark(mark) => found.extend([mark.id]),
                    JoinKind::Semi | JoinKind::Anti => {}
                    JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full => pending.push(right),
                }
            }
        }
    }
    found
}

/// A guess at how many rows it has, good enough to tell a join's small side from its large one.
pub fn rows(relation: &Relation, sources: &Sources) -> f64 {
    Estimate { sources, steps: 500 }.rows(relation).0
}

/// The share of rows that are guessed to pass.
pub fn selectivity(filters: &[Expr]) -> f64 {
    let share = |filter: &Expr| match filter.kind {
        ExprKind::Compare { op: Comparison::Equal, .. } => 0.1,
        ExprKind::Compare { op: Comparison::NotEqual, .. } | ExprKind::Not(_) => 0.9,
        _ => 0.4,
    };
    filters.iter().map(share).product()
}

struct Estimate<'a> {
    sources: &'a Sources,
    /// How many more operators are looked at, since they may be shared many times over.
    steps: usize,
}

impl Estimate<'_> {
    /// The rows, and how many there would be with no filter.
    fn rows(&mut self, relation: &Relation) -> (f64, f64) {
        let Some(steps) = self.steps.checked_sub(1) else { return (1e6, 1e6) };
        self.steps = steps;
        let both = |rows: f64| (rows, rows);
        let scale = |(rows, all): (f64, f64), factor: f64| (rows * factor, all * factor);
        match relation {
            Relation::Scan(scan) => both(self.sources.parts(scan).iter().map(|part| part.chunk.rows() as f64).sum()),
            Relation::Values { rows, .. } => both(rows.len() as f64),
            Relation::Filter { input, predicate } => {
                let (rows, all) = self.rows(input);
                (rows * selectivity(&inspect::conjuncts(predicate)), all)
            }
            Relation::Extend { input, .. } | Relation::Project { input, .. } | Relation::Window { input, .. } => {
                self.rows(input)
            }
            Relation::Aggregate { keys, .. } if keys.is_empty() => both(1.0),
            Relation::Aggregate { input, .. } => scale(self.rows(input), 0.1),
            Relation::Unnest { input, .. } => scale(self.rows(input), 3.0),
            Relation::Limit { input, count, .. } => {
                let (rows, all) = self.rows(input);
                (count.map_or(rows, |count| rows.min(count as f64)), all)
            }
            Relation::Union { inputs, .. } => both(inputs.iter().map(|(input, _)| self.rows(input).0).sum()),
            Relation::Join { kind, left, right, .. } => {
                let (left, right) = (self.rows(left), self.rows(right));
                let all = left.1.max(right.1);
                match kind {
                    // Each row of the larger side is taken to have one match in the smaller.
                    JoinKind::Inner => (left.0 * right.0 / left.1.min(right.1).max(1.0), all),
                    JoinKind::Left | JoinKind::Right | JoinKind::Full => (left.0.max(right.0), all),
                    JoinKind::Semi | JoinKind::Anti => (left.0 / 2.0, left.1),
                    JoinKind::Mark(_) => left,
                }
            }
        }
    }
}
