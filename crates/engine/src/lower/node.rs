//! A plan with the columns that it gives, and the small operators that go on top of one.

use std::sync::Arc;

use datafusion::common::{Result, internal_datafusion_err, internal_err};
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::{ExecutionPlanProperties, Partitioning};
use foldhash::HashMap;
use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, ExprKind};
use leeway_values::Type;

use super::chain::Chain;
use crate::contenders::{Contenders, Race};
use crate::dynamic::{Key, Publication, Publish};
use crate::expr::{Compiler, Layout, column_name};
use crate::operator::{OperatorExec, Plan};
use crate::rebatch::Rebatch;
use crate::run::Run;

#[derive(Clone)]
pub struct Node {
    pub plan: Plan,
    pub layout: Layout,
    /// It is one partition, in the order that was wished for.
    pub in_order: bool,
}

impl Node {
    pub fn new(plan: Plan, columns: Vec<Column>) -> Node {
        Node { layout: Layout::with_schema(columns, plan.schema()), plan, in_order: false }
    }

    /// For an operator that keeps the columns as they are.
    pub fn under(self, operator: impl FnOnce(Plan) -> Result<Plan>) -> Result<Node> {
        Ok(Node { plan: operator(self.plan)?, layout: self.layout, in_order: false })
    }

    pub fn partitions(&self) -> usize {
        self.plan.output_partitioning().partition_count()
    }

    pub fn single(self) -> Node {
        if self.partitions() == 1 {
            return self;
        }
        Node { plan: Arc::new(CoalescePartitionsExec::new(self.plan)), ..self }
    }

    /// Brings rows with equal keys to one of `partitions`.
    pub fn hashed(self, keys: &[Column], partitions: usize) -> Result<Node> {
        let keys = keys.iter().map(|key| self.layout.column(key)).try_collect()?;
        self.under(|plan| Ok(Arc::new(RepartitionExec::try_new(plan, Partitioning::Hash(keys, partitions))?)))
    }

    fn ordering(&self, keys: &[Key]) -> Result<LexOrdering> {
        let keys = keys.iter().map(|key| Ok(PhysicalSortExpr::new(self.layout.column(&key.column)?, key.options())));
        LexOrdering::new(keys.collect::<Result<Vec<_>>>()?).ok_or_else(|| internal_datafusion_err!("a sort by nothing"))
    }

    pub fn sort_each_partition(mut self, keys: &[Key], fetch: Option<usize>) -> Result<Node> {
        let schema = self.plan.schema();
        self.plan = match keys.first().zip(fetch) {
            Some((key, count)) => {
                let race = Race { column: self.layout.position(&key.column)?, key: key.clone(), count };
                OperatorExec::plan(Arc::new(Contenders(schema, race)), Some(self.plan))
            }
            None => OperatorExec::plan(Arc::new(Rebatch(schema)), Some(self.plan)),
        };
        let ordering = self.ordering(keys)?;
        self.under(|plan| {
            Ok(Arc::new(SortExec::new(ordering, plan).with_preserve_partitioning(true).with_fetch(fetch)))
        })
    }

    pub fn merge(self, keys: &[Key], fetch: Option<usize>) -> Result<Node> {
        if self.partitions() == 1 {
            return Ok(self);
        }
        let ordering = self.ordering(keys)?;
        self.under(|plan| Ok(Arc::new(SortPreservingMergeExec::new(ordering, plan).with_fetch(fetch))))
    }

    pub fn limit(self, offset: usize, count: Option<usize>) -> Result<Node> {
        self.under(|plan| Ok(Arc::new(GlobalLimitExec::new(plan, offset, count))))
    }

    pub fn publish(self, publication: Publication, run: &Run) -> Result<Node> {
        let publish = Arc::new(Publish::new(publication, &self.layout, self.partitions(), run)?);
        self.under(|plan| Ok(OperatorExec::plan(publish, Some(plan))))
    }

    /// Applies a chain, and gives exactly its outputs. Subscriptions are only for scans.
    pub fn finish(mut self, chain: &Chain, run: &Run) -> Result<Node> {
        let mut filters = &chain.filters[..];
        while let Some(first) = filters.first() {
            let later = filters.iter().flat_map(Expr::columns).chain(&chain.outputs).collect_vec();
            self = self.extend(chain, &first.columns(), &later, run)?;
            let ready = filters.iter().take_while(|filter| filter.columns().iter().all(|read| self.layout.has(read)));
            let (together, rest) = filters.split_at(ready.count().max(1));
            let predicate = Expr::new(ExprKind::And(together.to_vec()), Type::Boolean);
            let predicate = Compiler::new(&self.layout, &run.ledger).predicate(&predicate)?;
            self = self.under(|plan| Ok(Arc::new(FilterExec::try_new(predicate, plan)?)))?;
            filters = rest;
        }
        let wanted = chain.outputs.iter().map(|column| match chain.definition(column) {
            Some(value) if !self.layout.has(column) => (column, value.clone()),
            _ => (column, Expr::from(column)),
        });
        let wanted = wanted.collect_vec();
        let read = wanted.iter().flat_map(|(_, value)| value.columns()).collect_vec();
        self = self.extend(chain, &read, &read, run)?;
        if self.layout.columns() == chain.outputs {
            return Ok(Node { in_order: false, ..self });
        }
        self.project(wanted.iter().map(|(column, value)| (*column, Some(value))), run)
    }

    /// Adds these columns, in as few projections as their definitions allow. Each drops what the `later` ones, which
    /// include them, no longer need.
    fn extend(mut self, chain: &Chain, columns: &[&Column], later: &[&Column], run: &Run) -> Result<Node> {
        let mut pending = chain.closure(columns.iter().copied(), |column| self.layout.has(column)).definitions;
        while !pending.is_empty() {
            let ready = pending.extract_if(.., |(_, value)| value.columns().iter().all(|read| self.layout.has(read)));
            let ready: HashMap<_, _> = ready.map(|(column, value)| (column.id, value)).collect();
            if ready.is_empty() {
                return internal_err!("a computed column reads one that its input lacks");
            }
            let kept = chain
                .closure(later.iter().copied(), |column| self.layout.has(column) || ready.contains_key(&column.id));
            self = self.project(kept.inputs.into_iter().map(|column| (column, ready.get(&column.id).copied())), run)?;
        }
        Ok(self)
    }

    /// A column that is already here is not computed again.
    fn project<'a>(&self, columns: impl Iterator<Item = (&'a Column, Option<&'a Expr>)>, run: &Run) -> Result<Node> {
        let compiler = Compiler::new(&self.layout, &run.ledger);
        let compiled = columns.map(|(column, value)| {
            let value = match value.filter(|_| !self.layout.has(column)) {
                Some(value) => compiler.compile_as(value, &column.ty)?,
                None => self.layout.column(column)?,
            };
            Ok((column.clone(), (value, column_name(column))))
        });
        let (columns, values): (Vec<_>, Vec<_>) = compiled.collect::<Result<_>>()?;
        Ok(Node::new(Arc::new(ProjectionExec::try_new(values, self.plan.clone())?), columns))
    }
}
