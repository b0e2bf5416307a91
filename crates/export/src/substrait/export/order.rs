//! Other engines' tables have no column for source order. Our import takes that order for granted, after any sort's
//! own keys, so a plan need not state it, and then runs on an ordinary table.

use std::sync::Arc;

use leeway_plan::ir::{JoinKind, Plan, Read, Relation, SortKey};

pub fn without_source_order(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    let implied = strip(&mut plan.relation);
    shorten(&mut plan.order, &implied);
    plan
}

/// Gives the relation's source order.
fn strip(relation: &mut Relation) -> Vec<SortKey> {
    match relation {
        Relation::Scan(scan) => {
            let rows = scan.columns.iter().filter(|(_, read)| *read == Read::Row);
            rows.map(|(column, _)| SortKey::new(column.into(), false)).collect()
        }
        Relation::Values { .. } => Vec::new(),
        Relation::Filter { input, .. }
        | Relation::Extend { input, .. }
        | Relation::Window { input, .. }
        | Relation::Unnest { input, .. } => strip(Arc::make_mut(input)),
        Relation::Limit { input, order, .. } => {
            let implied = strip(Arc::make_mut(input));
            shorten(order, &implied);
            implied
        }
        Relation::Join { kind, left, right, .. } => {
            let (left, right) = (strip(Arc::make_mut(left)), strip(Arc::make_mut(right)));
            if matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_)) {
                left
            } else {
                [left, right].concat()
            }
        }
        Relation::Project { input, .. } | Relation::Aggregate { input, .. } => {
            strip(Arc::make_mut(input));
            Vec::new()
        }
        Relation::Union { inputs, .. } => {
            inputs.iter_mut().for_each(|(input, _)| drop(strip(input)));
            Vec::new()
        }
    }
}

fn shorten(order: &mut Vec<SortKey>, implied: &[SortKey]) {
    if order.ends_with(implied) {
        order.truncate(order.len() - implied.len());
    }
}
