//! Lowers the IR straight to DataFusion's physical operators, with no optimizer in between.
//!
//! It works from the top down. Each operator asks its input for just the columns that it needs, in a [`Chain`] that
//! gathers the filters and computed columns on the way. A scan runs the whole chain itself; another operator hands
//! down the filters that are safe below it, and has the rest applied to its output.

mod aggregate;
mod chain;
mod facts;
mod join;
mod node;
mod order;
mod remote;
mod reshape;
mod window;

use std::sync::Arc;

use datafusion::common::Result;
use foldhash::HashSet;
use itertools::Itertools;
use leeway_plan::DynamicFilters;
use leeway_plan::ir::{self, Column, Expr, Relation};
use leeway_values::Type;

use self::chain::Chain;
pub use self::node::Node;
use crate::dynamic::Key;
use crate::expr::FIRST_TEMPORARY;
use crate::remote::place;
use crate::run::Run;
use crate::scan::{Scan, ScanSpec, Shape};
use crate::{Error, ErrorKind};

/// A relation that is used twice is lowered twice, so a short query can ask for very many operators.
const MOST_OPERATORS: usize = 5_000;
/// Operators poll each other recursively.
const MOST_DEPTH: usize = 100;

/// The plan, and which of its columns is each of the outputs. It has one partition if the result has an order.
pub fn lower(plan: &ir::Plan, run: &Run) -> Result<(Node, Vec<Column>)> {
    let mut lowering = Lowering { run, temporaries: 0, filters: 0, operators: 0, depth: 0 };
    let mut chain = Chain::default();
    let outputs = plan.output.iter().map(|(_, value)| lowering.name(value, &mut chain)).collect_vec();
    chain.want(outputs.iter().cloned());
    let node = if plan.order.is_empty() {
        lowering.lower(&plan.relation, chain)?
    } else {
        let keys = lowering.keys(&plan.order, &mut chain);
        lowering.sorted(&plan.relation, chain, keys, None)?
    };
    Ok((node, outputs))
}

struct Lowering<'a> {
    run: &'a Run,
    temporaries: u32,
    filters: u32,
    operators: usize,
    depth: usize,
}

impl Lowering<'_> {
    /// Gives exactly the chain's outputs, in any order of rows.
    fn lower(&mut self, relation: &Relation, chain: Chain) -> Result<Node> {
        self.lower_toward(relation, chain, &[])
    }

    /// The same, but if the operator can come in the order of these outputs with no sort after it, it does and says so.
    fn lower_toward(&mut self, relation: &Relation, mut chain: Chain, wish: &[Key]) -> Result<Node> {
        (self.operators, self.depth) = (self.operators + 1, self.depth + 1);
        if self.operators > MOST_OPERATORS || self.depth > MOST_DEPTH {
            let message = format!("a query may have {MOST_OPERATORS} operators, at most {MOST_DEPTH} of them in a row");
            return Err(Error::new(ErrorKind::Invalid, message).into());
        }
        let node = match chain.absorb(relation) {
            Relation::Scan(scan) if self.pushes_down() => self.scan(scan, &chain, Shape::Rows)?,
            Relation::Scan(scan) => {
                self.scan(scan, &Chain::of(chain.inputs()), Shape::Rows)?.finish(&chain, self.run)?
            }
            Relation::Values { columns, rows } => self.values(columns, rows, &chain)?,
            Relation::Aggregate { input, keys, aggregates } => self.aggregate(input, keys, aggregates, chain)?,
            Relation::Window { input, partition, order, columns } => {
                self.window(input, partition, order, columns, chain)?
            }
            Relation::Limit { input, order, offset, count } => self.limit(input, order, *offset, *count, &chain)?,
            Relation::Join { kind, left, right, condition } => {
                self.join(kind, [left, right], condition, chain, wish)?
            }
            Relation::Union { columns, inputs } => self.union(columns, inputs, &chain, wish)?,
            Relation::Unnest { input, arrays, position, keep_empty } => {
                self.unnest(input, arrays, position.as_ref(), *keep_empty, chain, wish)?
            }
            Relation::Filter { .. } | Relation::Extend { .. } | Relation::Project { .. } => {
                return Err(Error::new(ErrorKind::Internal, "a chain was not absorbed").into());
            }
        };
        self.depth -= 1;
        Ok(node)
    }

    fn scan(&self, scan: &ir::Scan, chain: &Chain, shape: Shape) -> Result<Node> {
        Ok(Node::new(place(self.scan_operator(scan, chain, shape)?, self.run)?, chain.outputs.clone()))
    }

    fn scan_operator(&self, scan: &ir::Scan, chain: &Chain, shape: Shape) -> Result<Arc<Scan>> {
        let closure = chain.whole_closure();
        let needed: HashSet<_> = closure.inputs.iter().map(|column| column.id).collect();
        let columns = scan.columns.iter().filter(|(column, _)| needed.contains(&column.id)).cloned().collect();
        let spec = ScanSpec {
            scan: ir::Scan { source: scan.source, indices: scan.indices.clone(), columns },
            definitions: closure
                .definitions
                .into_iter()
                .map(|(column, value)| (column.clone(), value.clone()))
                .collect(),
            filters: chain.filters.clone(),
            subscriptions: chain.subscriptions.clone(),
            outputs: chain.outputs.clone(),
            shape,
        };
        Ok(Arc::new(Scan::new(spec, self.run.sources.parts(scan), self.run)?))
    }

    /// A column that has an expression's value.
    fn name(&mut self, value: &Expr, chain: &mut Chain) -> Column {
        value.as_column().cloned().unwrap_or_else(|| self.name_as(value, &value.ty, chain))
    }

    fn name_as(&mut self, value: &Expr, ty: &Type, chain: &mut Chain) -> Column {
        let column = self.temporary(ty.clone());
        chain.define(&column, value);
        column
    }

    fn temporary(&mut self, ty: Type) -> Column {
        self.temporaries += 1;
        Column { id: FIRST_TEMPORARY + self.temporaries, ty }
    }

    fn pushes_down(&self) -> bool {
        !self.run.settings.no_pushdown
    }

    fn has_dynamic_filters(&self) -> bool {
        self.pushes_down() && self.run.settings.dynamic_filters != DynamicFilters::Off
    }

    fn new_filter(&mut self) -> u32 {
        self.filters += 1;
        self.filters
    }
}
