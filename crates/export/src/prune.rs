//! The IR lists every column that could be named. Another engine is given only those that are used, since one that
//! is never used must not be able to fail.

use std::collections::HashSet;
use std::sync::Arc;

use leeway_plan::ir::{Column, Expr, JoinKind, Plan, Relation, Scan};

type Needed = HashSet<u32>;

pub fn pruned(plan: &Plan) -> Plan {
    let exprs = plan.output.iter().map(|(_, value)| value).chain(plan.order.iter().map(|key| &key.value));
    Plan { relation: prune(&plan.relation, &with(&Needed::new(), exprs)), ..plan.clone() }
}

fn prune(relation: &Relation, needed: &Needed) -> Relation {
    let is_needed = |column: &Column| needed.contains(&column.id);
    let mut relation = relation.clone();
    match &mut relation {
        Relation::Scan(Scan { columns, .. }) => columns.retain(|(column, _)| is_needed(column)),
        Relation::Extend { columns, .. } | Relation::Project { columns, .. } => {
            columns.retain(|(column, _)| is_needed(column))
        }
        Relation::Window { columns, .. } => columns.retain(|(column, _)| is_needed(column)),
        Relation::Aggregate { keys, aggregates, .. }
            if !keys.is_empty() || aggregates.iter().any(|(column, _)| is_needed(column)) =>
        {
            aggregates.retain(|(column, _)| is_needed(column));
        }
        Relation::Aggregate { .. } => return Relation::Values { columns: Vec::new(), rows: vec![Vec::new()] },
        Relation::Values { columns, rows } => keep_columns(columns, rows.iter_mut(), is_needed),
        Relation::Union { columns, inputs } => {
            keep_columns(columns, inputs.iter_mut().map(|(_, values)| values), is_needed)
        }
        Relation::Unnest { position, .. } => *position = position.take().filter(is_needed),
        Relation::Filter { .. } | Relation::Limit { .. } | Relation::Join { .. } => {}
    }
    match &relation {
        Relation::Extend { input, columns } if columns.is_empty() => return prune(input, needed),
        Relation::Window { input, columns, .. } if columns.is_empty() => return prune(input, needed),
        Relation::Join { kind: JoinKind::Mark(mark), left, .. } if !is_needed(mark) => return prune(left, needed),
        _ => {}
    }

    let passes_on = !matches!(relation, Relation::Project { .. } | Relation::Aggregate { .. } | Relation::Union { .. });
    let below = with(&if passes_on { needed.clone() } else { Needed::new() }, relation.exprs());
    match &mut relation {
        Relation::Scan(_) | Relation::Values { .. } => {}
        Relation::Filter { input, .. }
        | Relation::Extend { input, .. }
        | Relation::Project { input, .. }
        | Relation::Aggregate { input, .. }
        | Relation::Window { input, .. }
        | Relation::Limit { input, .. }
        | Relation::Unnest { input, .. } => *input = Arc::new(prune(input, &below)),
        Relation::Join { left, right, .. } => {
            (*left, *right) = (Arc::new(prune(left, &below)), Arc::new(prune(right, &below)))
        }
        Relation::Union { inputs, .. } => {
            inputs.iter_mut().for_each(|(input, values)| *input = prune(input, &with(&Needed::new(), &*values)));
        }
    }
    relation
}

fn keep_columns<'a>(
    columns: &mut Vec<Column>,
    rows: impl Iterator<Item = &'a mut Vec<Expr>>,
    keep: impl Fn(&Column) -> bool,
) {
    for row in rows {
        let mut kept = columns.iter().map(&keep);
        row.retain(|_| kept.next() == Some(true));
    }
    columns.retain(keep);
}

/// Another engine has no use for the row that a cast blames.
fn with<'a>(needed: &Needed, exprs: impl IntoIterator<Item = &'a Expr>) -> Needed {
    let (mut needed, mut pending) = (needed.clone(), Vec::from_iter(exprs));
    while let Some(expr) = pending.pop() {
        needed.extend(expr.as_column().map(|column| column.id));
        pending.extend(expr.children());
    }
    needed
}
