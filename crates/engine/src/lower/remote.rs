//! What lowering does otherwise when a scan runs on workers.

use datafusion::common::Result;
use foldhash::HashSet;
use itertools::Itertools;
use leeway_plan::ir::{self, Column, Expr, Read};
use leeway_values::Type;

use super::{Chain, Lowering, Node};
use crate::dynamic::Key;
use crate::operator::OperatorExec;
use crate::remote::{Remote, is_sent};
use crate::scan::Shape;

impl Lowering<'_> {
    /// One partition, from a scan whose shape gives an order. Workers each give theirs, and those are merged.
    pub(super) fn ordered_scan(&mut self, scan: &ir::Scan, chain: &Chain, shape: Shape) -> Result<Node> {
        let here = self.scan_operator(scan, chain, shape.clone())?;
        if !is_sent(&here, self.run) {
            return Ok(Node::new(OperatorExec::plan(here, None), chain.outputs.clone()));
        }
        let mut scan = scan.clone();
        let (keys, fetch) = match &shape {
            Shape::Top { keys, count, .. } => (keys.clone(), Some(*count)),
            other => {
                let own = scan.columns.iter().find(|(_, read)| *read == Read::Row).map(|(row, _)| row.clone());
                let row = own.unwrap_or_else(|| {
                    let row = self.temporary(Type::BigInt);
                    scan.columns.push((row.clone(), Read::Row));
                    row
                });
                (vec![Key::ascending(row)], if let Shape::InOrder { limit } = other { *limit } else { None })
            }
        };
        let mut sent = chain.clone();
        if fetch.is_some() {
            sent.outputs = harmless_outputs(chain);
        }
        sent.want(keys.iter().map(|key| key.column.clone()));
        let mut rest = chain.clone();
        rest.filters.clear();
        let merged = self.scan(&scan, &sent, shape)?.merge(&keys, fetch)?;
        if fetch.is_some() { merged.limit(0, fetch)? } else { merged }.finish(&rest, self.run)
    }
}

impl Node {
    pub fn is_remote(&self) -> bool {
        self.plan.is::<OperatorExec<Remote>>()
    }

    /// Applies operators that take each partition by itself, on the workers if the rows come straight from there.
    pub fn where_read(self, operators: impl Fn(Node) -> Result<Node>) -> Result<Node> {
        let here = operators(self.clone())?;
        let Some(remote) = self.plan.downcast_ref::<OperatorExec<Remote>>() else { return Ok(here) };
        let plan = remote.operator.extended(|plan| Ok(operators(Node { plan, ..self.clone() })?.plan))?;
        Ok(Node { plan, ..here })
    }
}

/// A worker's first rows may not be among the first of all, so nothing that can fail or count is computed for them.
/// This gives the outputs, with each such one replaced by what it is computed from.
fn harmless_outputs(chain: &Chain) -> Vec<Column> {
    let mut sifting = chain.clone();
    sifting.outputs.clear();
    let mut computed_anyway: HashSet<_> = sifting.whole_closure().definitions.iter().map(|(own, _)| own.id).collect();
    for (column, value) in chain.closure(&chain.outputs, |_| false).definitions {
        let is_at_hand = |read: &Column| chain.definition(read).is_none() || computed_anyway.contains(&read.id);
        if !Expr::can_fail(value) && value.columns().into_iter().all(is_at_hand) {
            computed_anyway.insert(column.id);
        }
    }
    let inputs = chain.closure(&chain.outputs, |column| computed_anyway.contains(&column.id)).inputs;
    inputs.into_iter().cloned().collect_vec()
}
