//! Windows, over rows that are sorted by partition and then by the window's order.

use std::sync::Arc;

use datafusion::common::Result;
use itertools::Itertools;
use leeway_plan::ir::{Column, Comparison, Expr, ExprKind, Relation, SortKey, WindowFunction};
use leeway_values::Type;

use super::order::is_source_order;
use super::{Chain, Lowering, Node};
use crate::aggregate::over_columns;
use crate::dynamic::Key;
use crate::operator::OperatorExec;
use crate::scan::Shape;
use crate::window::{Window, WindowSpec};

impl Lowering<'_> {
    pub(super) fn window(
        &mut self,
        input: &Relation,
        partition: &[Expr],
        order: &[SortKey],
        columns: &[(Column, WindowFunction)],
        mut chain: Chain,
    ) -> Result<Node> {
        let needed = chain.inputs();
        let columns = columns.iter().filter(|(column, _)| needed.contains(column)).collect_vec();
        let mut below = chain.split_off(|column| partition.iter().any(|key| key.as_column() == Some(column)));
        below.want(chain.inputs().into_iter().filter(|column| columns.iter().all(|(own, _)| own != column)));
        let keys = self.keys(order, &mut below);
        if columns.is_empty() {
            let rows =
                if partition.is_empty() { self.sorted(input, below, keys, None) } else { self.lower(input, below) };
            return rows?.finish(&chain, self.run);
        }

        let mut read = Vec::new();
        let mut name = |value: &Expr| {
            let column = self.name(value, &mut below);
            read.push(column.clone());
            column
        };
        let partition = partition.iter().filter(|key| key.ty != Type::Null).map(&mut name).collect_vec();
        let columns = columns.into_iter().map(|(column, function)| {
            let function = match function {
                WindowFunction::RowNumber => WindowFunction::RowNumber,
                WindowFunction::Shift(value, offset) => WindowFunction::Shift(Expr::from(&name(value)), *offset),
                WindowFunction::Aggregate(aggregate, frame) => {
                    WindowFunction::Aggregate(over_columns(aggregate, &mut name), *frame)
                }
            };
            (column.clone(), function)
        });
        let spec = WindowSpec { columns: columns.collect(), partition, order: keys };
        below.want(read.into_iter().chain(spec.order.iter().map(|key| key.column.clone())));

        let rows = if spec.partition.is_empty() {
            self.sorted(input, below, spec.order.clone(), None)?
        } else {
            let keys = spec.partition.iter().cloned().map(Key::ascending).chain(spec.order.clone()).collect_vec();
            let rows = match (below.absorb(input), first_rows_kept(&spec, &chain)) {
                (Relation::Scan(scan), Some(count))
                    if self.pushes_down() && is_source_order(scan, &below, &spec.order) =>
                {
                    self.scan(scan, &below, Shape::Firsts { keys: spec.partition.clone(), count })?
                }
                (base, _) => self.lower(base, below)?,
            };
            let rows = if rows.partitions() == 1 { rows } else { rows.hashed(&spec.partition, self.run.threads)? };
            rows.sort_each_partition(&keys, None)?
        };
        let window = Arc::new(Window::new(spec, rows.layout, self.run.ledger.clone()));
        let columns = window.output.columns().to_vec();
        Node::new(OperatorExec::plan(window, Some(rows.plan)), columns).finish(&chain, self.run)
    }
}

/// The `n` of a window that only numbers rows, for a filter `number <= n`.
fn first_rows_kept(window: &WindowSpec, above: &Chain) -> Option<usize> {
    let [(number, WindowFunction::RowNumber)] = &window.columns[..] else { return None };
    above.filters.iter().find_map(|filter| match &filter.kind {
        ExprKind::Compare { op: Comparison::LessOrEqual, left, right } if above.origin(left.as_column()?) == number => {
            usize::try_from(right.as_literal()?.as_integer()?).ok()
        }
        _ => None,
    })
}
