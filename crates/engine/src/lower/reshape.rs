//! Values, unions and unnesting.

use std::sync::Arc;

use arrow::compute::concat;
use datafusion::common::{NullHandling, Result, UnnestOptions};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::unnest::{ListUnnest, UnnestExec};
use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, ExprKind, Relation};
use leeway_values::Type;

use super::order::streams_in_order;
use super::{Chain, Lowering, Node};
use crate::dynamic::Key;
use crate::expr::{Compiler, Layout, batch, evaluate, one_row};

impl Lowering<'_> {
    pub(super) fn values(&mut self, columns: &[Column], rows: &[Vec<Expr>], chain: &Chain) -> Result<Node> {
        let (needed, nothing) = (Layout::new(chain.inputs()), Layout::new(Vec::new()));
        let (compiler, one_row) = (Compiler::new(&nothing, &self.run.ledger), one_row()?);
        let (positions, columns): (Vec<_>, Vec<_>) =
            columns.iter().cloned().enumerate().filter(|(_, column)| needed.has(column)).unzip();
        let layout = Layout::new(columns);
        let mut batches = Vec::new();
        if !rows.is_empty() {
            let arrays = positions.into_iter().zip(layout.columns()).map(|(position, column)| {
                let cell = |row: &Vec<Expr>| evaluate(&compiler.compile_as(&row[position], &column.ty)?, &one_row);
                let cells: Vec<_> = rows.iter().map(cell).try_collect()?;
                Ok(concat(&cells.iter().map(AsRef::as_ref).collect_vec())?)
            });
            batches.push(batch(layout.schema().clone(), arrays.collect::<Result<_>>()?, rows.len())?);
        }
        let plan = MemorySourceConfig::try_new_exec(&[batches], layout.schema().clone(), None)?;
        Node::new(plan, layout.columns().to_vec()).finish(chain, self.run)
    }

    /// Each input runs the whole chain, and is put in order by itself.
    pub(super) fn union(
        &mut self,
        columns: &[Column],
        inputs: &[(Relation, Vec<Expr>)],
        chain: &Chain,
        wish: &[Key],
    ) -> Result<Node> {
        if inputs.is_empty() {
            return self.values(columns, &[], chain);
        }
        let plans = inputs.iter().map(|(input, values)| {
            let mut chain = chain.clone();
            columns.iter().zip(values).for_each(|(column, value)| chain.define(column, value));
            if wish.is_empty() {
                return Ok(self.lower(input, chain)?.plan);
            }
            let exact = Chain::of(chain.outputs.clone());
            Ok(self.sorted(input, chain, wish.to_vec(), None)?.finish(&exact, self.run)?.plan)
        });
        let union = Node::new(UnionExec::try_new(plans.collect::<Result<_>>()?)?, chain.outputs.clone());
        Ok(if wish.is_empty() { union } else { Node { in_order: true, ..union.merge(wish, None)? } })
    }

    pub(super) fn unnest(
        &mut self,
        input: &Relation,
        arrays: &[(Column, Expr)],
        position: Option<&Column>,
        keep_empty: bool,
        mut chain: Chain,
        wish: &[Key],
    ) -> Result<Node> {
        let passes = |column: &Column| Some(column) != position && arrays.iter().all(|(own, _)| own != column);
        let mut below = chain.split_off(passes);
        let needed = chain.inputs();
        // Each array, and the column of its elements.
        let mut lists = arrays
            .iter()
            .map(|(element, array)| {
                (self.name_as(array, &Type::array(element.ty.clone()), &mut below), element.clone())
            })
            .collect_vec();
        if let Some(position) = position.filter(|position| needed.contains(position)) {
            // The longest array has a position for every row.
            let mut arms = Vec::new();
            for (list, element) in lists.clone() {
                let (indices, index) = (self.indices(&list, &element), self.temporary(Type::BigInt));
                lists.push((self.name(&indices, &mut below), index.clone()));
                arms.push((Expr::from(&index).is_not_null(), Expr::from(&index)));
            }
            let last = arms.pop().map_or(Expr::null(Type::BigInt), |(_, index)| index);
            chain.define(position, &Expr::case(arms, last));
        }
        let passed = needed.into_iter().filter(passes).collect_vec();
        below.want(passed.iter().chain(lists.iter().map(|(list, _)| list)).cloned());

        let unnested =
            (passed.len()..below.outputs.len()).map(|index| ListUnnest { index_in_input_schema: index, depth: 1 });
        let layout = Layout::new(passed.into_iter().chain(lists.into_iter().map(|(_, element)| element)).collect());
        let nulls = if keep_empty { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
        let options = UnnestOptions::new().with_null_handling(nulls);
        let from_input = |key: &Key| below.outputs.contains(&key.column);
        let by_input = wish.split_last().filter(|(last, rest)| {
            Some(&last.column) == position
                && !last.descending
                && rest.iter().all(from_input)
                && streams_in_order(input, rest)
        });
        let input = match by_input {
            Some((_, keys)) => {
                let exact = Chain::of(below.outputs.clone());
                self.sorted(input, below, keys.to_vec(), None)?.finish(&exact, self.run)?.plan
            }
            None => self.lower(input, below)?.plan,
        };
        let plan = Arc::new(UnnestExec::new(input, unnested.collect(), Vec::new(), layout.schema().clone(), options)?);
        Ok(Node {
            in_order: by_input.is_some(),
            ..Node::new(plan, layout.columns().to_vec()).finish(&chain, self.run)?
        })
    }

    /// `transform(list, (element, index) -> index)`
    fn indices(&mut self, list: &Column, element: &Column) -> Expr {
        let parameters = vec![self.temporary(element.ty.clone()), self.temporary(Type::BigInt)];
        let lambda =
            Expr::new(ExprKind::Lambda { body: Box::new(Expr::from(&parameters[1])), parameters }, Type::BigInt);
        Expr::call("transform", vec![list.into(), lambda], Type::array(Type::BigInt))
    }
}
