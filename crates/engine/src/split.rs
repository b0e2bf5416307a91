//! One query as several parts, for a client that reads them side by side.

use std::sync::Arc;

use leeway_plan::ir::{Expr, Plan, Read, Relation, SortKey};
use leeway_values::Warning;

use crate::ledger::Ledger;
use crate::prepare::Analyzed;

/// What the parts of one query have given up, together.
pub struct Share {
    planned_warnings: Vec<Warning>,
    ledger: Ledger,
}

/// At most `most` parts whose rows, one part after another, are the query's. `None` if it does not fall apart.
pub fn split(query: &Analyzed, most: usize) -> Option<Vec<Analyzed>> {
    let chunks = query.sources.chunk_count();
    let count = most.min(chunks);
    if count < 2 || query.explain.is_some() || !goes_row_by_row(&query.plan) {
        return None;
    }
    let share =
        Arc::new(Share { planned_warnings: query.plan.warnings.clone(), ledger: Ledger::new(query.sources.clone()) });
    let parts = (0..count).map(|number| {
        let sources = Arc::new(query.sources.only(chunks * number / count..chunks * (number + 1) / count));
        let mut part = Analyzed { sources, share: Some(share.clone()), ..query.clone() };
        if number > 0 {
            part.plan.warnings.clear();
        }
        part
    });
    Some(parts.collect())
}

/// Whether each row of the result comes from one row of one scan, in the scan's order.
fn goes_row_by_row(plan: &Plan) -> bool {
    let mut relation = &plan.relation;
    while let Relation::Filter { input, .. }
    | Relation::Extend { input, .. }
    | Relation::Project { input, .. }
    | Relation::Unnest { input, .. } = relation
    {
        relation = input;
    }
    let Relation::Scan(scan) = relation else { return false };
    let is_source_order = |key: &SortKey| {
        !key.descending
            && scan.columns.iter().any(|(column, read)| *read == Read::Row && key.value == Expr::from(column))
    };
    plan.order.first().is_none_or(is_source_order)
}

impl Share {
    /// Adds a part's failed casts, and gives the warnings of all the parts so far.
    pub fn merge(&self, part: &Ledger) -> Vec<Warning> {
        self.ledger.add(part.losses());
        [self.planned_warnings.clone(), self.ledger.warnings()].concat()
    }
}
