use std::sync::Arc;

use datafusion::common::{Result, internal_datafusion_err};
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::union::UnionExec;
use itertools::Itertools;
use leeway_plan::ir::{self, Aggregate, AggregateFunction, Column, Expr, ExprKind, Relation};
use leeway_values::Type;

use super::{Chain, Lowering, Node};
use crate::aggregate::{arguments, bind, is_distinct, over_columns};
use crate::dynamic::Key;
use crate::expr::{Layout, column_name};
use crate::operator::OperatorExec;
use crate::remote::place;
use crate::scan::{MergeGroups, Shape};

type Functions = Vec<Arc<AggregateFunctionExpr>>;

impl Lowering<'_> {
    pub(super) fn aggregate(
        &mut self,
        input: &Relation,
        keys: &[(Column, Expr)],
        aggregates: &[(Column, Aggregate)],
        mut chain: Chain,
    ) -> Result<Node> {
        let mut below = Chain::default();
        if !keys.is_empty() {
            below = chain.split_off(|column| keys.iter().any(|(key, _)| key == column));
            keys.iter().for_each(|(key, value)| below.define(key, value));
        }
        let needed = chain.inputs();
        let aggregates = aggregates.iter().filter(|(column, _)| needed.contains(column));
        let aggregates = aggregates
            .map(|(column, aggregate)| (column.clone(), over_columns(aggregate, |value| self.name(value, &mut below))))
            .collect_vec();
        if keys.is_empty() && aggregates.is_empty() {
            return self.values(&[], &[Vec::new()], &chain);
        }
        let keys = keys.iter().map(|(key, _)| key.clone()).collect_vec();
        let read = aggregates.iter().flat_map(|(_, aggregate)| arguments(aggregate)).filter_map(Expr::as_column);
        below.want(keys.iter().chain(read).cloned());
        let base = below.absorb(input);

        let node = match sole_distinct_value(&aggregates, &below).filter(|_| keys.is_empty()) {
            Some(value) => self.count_distinct(base, below, value, &aggregates)?,
            None => self.group(base, below, &keys, &aggregates)?,
        };
        node.finish(&chain, self.run)
    }

    pub(super) fn group(
        &mut self,
        base: &Relation,
        below: Chain,
        keys: &[Column],
        aggregates: &[(Column, Aggregate)],
    ) -> Result<Node> {
        match base {
            Relation::Scan(_) if keys.is_empty() && self.has_dynamic_filters() && only_extremes(aggregates, &below) => {
                let rows = self.extreme_rows(base, &below, aggregates)?;
                self.group_rows(rows, keys, aggregates)
            }
            Relation::Scan(scan) if self.pushes_down() => self.group_in_scan(scan, below, keys, aggregates),
            _ => {
                let rows = self.lower(base, below)?;
                self.group_rows(rows, keys, aggregates)
            }
        }
    }

    fn group_in_scan(
        &self,
        scan: &ir::Scan,
        below: Chain,
        keys: &[Column],
        aggregates: &[(Column, Aggregate)],
    ) -> Result<Node> {
        let shape = Shape::Groups { keys: keys.to_vec(), aggregates: aggregates.to_vec() };
        let scan = self.scan_operator(scan, &below, shape)?;
        let grouping = scan.grouping.clone().ok_or_else(|| internal_datafusion_err!("a scan does not group"))?;
        let (partials, input) = (Node::new(place(scan, self.run)?, keys.to_vec()), Layout::new(below.outputs));
        let stock = stage(
            AggregateMode::Final,
            partials.clone().single(),
            keys,
            grouping.functions.clone(),
            &input,
            aggregates,
        )?;
        if keys.is_empty() {
            return Ok(stock);
        }
        let partials = if partials.partitions() == 1 { partials } else { partials.hashed(keys, self.run.threads)? };
        stock.under(|stock| Ok(OperatorExec::plan(Arc::new(MergeGroups { grouping, stock }), Some(partials.plan))))
    }

    /// Groups by the value, and counts the groups. Unlike one large set, that can spill and use every thread.
    fn count_distinct(
        &mut self,
        base: &Relation,
        mut below: Chain,
        value: Column,
        aggregates: &[(Column, Aggregate)],
    ) -> Result<Node> {
        let count = Aggregate { function: AggregateFunction::Count, value: Expr::from(&value) };
        let counts = aggregates.iter().map(|(column, _)| (column.clone(), count.clone())).collect_vec();
        below.outputs = vec![value.clone()];
        let distinct = self.group(base, below, &[value], &[])?;
        self.group_rows(distinct, &[], &counts)
    }

    /// A minimum or maximum is in the first row by its value, which a scan finds in few of its chunks.
    fn extreme_rows(&mut self, base: &Relation, below: &Chain, aggregates: &[(Column, Aggregate)]) -> Result<Node> {
        let mut firsts = Vec::new();
        for (_, Aggregate { function, value }) in aggregates {
            let mut chain = below.clone();
            let column = self.name(value, &mut chain);
            // The other aggregates' values need not be read for this row.
            for other in below.outputs.iter().filter(|other| **other != column) {
                let null = self.name_as(&Expr::null(Type::Null), &other.ty, &mut chain);
                chain.outputs.iter_mut().filter(|output| *output == other).for_each(|output| *output = null.clone());
            }
            let key = Key { column, descending: *function == AggregateFunction::Max, nulls_first: false };
            let exact = Chain::of(chain.outputs.clone());
            firsts.push(self.sorted(base, chain, vec![key], Some(1))?.finish(&exact, self.run)?.plan);
        }
        Ok(Node::new(UnionExec::try_new(firsts)?, below.outputs.clone()).single())
    }

    fn group_rows(&mut self, rows: Node, keys: &[Column], aggregates: &[(Column, Aggregate)]) -> Result<Node> {
        let functions: Functions =
            aggregates.iter().map(|each| bind(each, &rows.layout, &self.run.ledger)).try_collect()?;
        let input = rows.layout.clone();
        if rows.partitions() == 1 && !rows.is_remote() {
            return stage(AggregateMode::Single, rows, keys, functions, &input, aggregates);
        }
        let partials =
            rows.where_read(|rows| stage(AggregateMode::Partial, rows, keys, functions.clone(), &input, &[]))?;
        self.merge(partials, functions, &input, aggregates)
    }

    /// The layout of `partials` has only the keys; the states follow them.
    fn merge(
        &self,
        partials: Node,
        functions: Functions,
        input: &Layout,
        outputs: &[(Column, Aggregate)],
    ) -> Result<Node> {
        let keys = partials.layout.columns().to_vec();
        if keys.is_empty() || partials.partitions() == 1 {
            return stage(AggregateMode::Final, partials.single(), &keys, functions, input, outputs);
        }
        stage(
            AggregateMode::FinalPartitioned,
            partials.hashed(&keys, self.run.threads)?,
            &keys,
            functions,
            input,
            outputs,
        )
    }
}

fn stage(
    mode: AggregateMode,
    rows: Node,
    keys: &[Column],
    functions: Functions,
    input: &Layout,
    outputs: &[(Column, Aggregate)],
) -> Result<Node> {
    let by = keys.iter().map(|key| Ok((rows.layout.column(key)?, column_name(key)))).collect::<Result<_>>()?;
    let (by, filters) = (PhysicalGroupBy::new_single(by), vec![None; functions.len()]);
    let plan = AggregateExec::try_new(mode, by, functions, filters, rows.plan, input.schema().clone())?;
    Ok(Node::new(Arc::new(plan), keys.iter().chain(outputs.iter().map(|(column, _)| column)).cloned().collect()))
}

fn sole_distinct_value(aggregates: &[(Column, Aggregate)], below: &Chain) -> Option<Column> {
    let values = aggregates
        .iter()
        .map(|(_, aggregate)| Some(below.origin(aggregate.value.as_column().filter(|_| is_distinct(aggregate))?)));
    values.into_iter().all_equal_value().ok()?.cloned()
}

/// Each takes a pass of its own, so there must be few, and of values that chunks' bounds say something about.
fn only_extremes(aggregates: &[(Column, Aggregate)], below: &Chain) -> bool {
    let is_cast = |(_, value): &(&Column, &Expr)| match &value.kind {
        ExprKind::Cast { value, .. } => value.as_column().is_some(),
        kind => matches!(kind, ExprKind::Column(_)),
    };
    let is_extreme = |(_, aggregate): &(Column, Aggregate)| {
        matches!(aggregate.function, AggregateFunction::Min | AggregateFunction::Max)
            && (aggregate.value.ty.is_number() || aggregate.value.ty.is_temporal())
    };
    aggregates.len() <= if below.filters.is_empty() { 8 } else { 1 }
        && aggregates.iter().all(is_extreme)
        && below.closure(&below.outputs, |_| false).definitions.iter().all(is_cast)
}
