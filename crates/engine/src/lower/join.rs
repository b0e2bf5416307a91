//! Joins. The smaller side is built into a hash table, and its keys filter the scans of the other.

use std::sync::Arc;

use datafusion::common::{JoinSide, JoinType, NullEquality, Result};
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExecBuilder, NestedLoopJoinExec, PartitionMode};
use foldhash::HashSet;
use itertools::Itertools;
use leeway_plan::ir::{Column, Comparison, Expr, ExprKind, JoinKind, Relation};
use leeway_values::Type;

use super::order::streams_in_order;
use super::{Chain, Lowering, Node, facts};
use crate::dynamic::{Key, Publication};
use crate::expr::{Compiler, Layout, common_type, inspect};
use crate::operator::Plan;

/// A larger build side is split among the threads.
const MOST_SHARED_ROWS: f64 = 1e6;

struct Side<'a> {
    relation: &'a Relation,
    columns: HashSet<u32>,
    chain: Chain,
    keys: Vec<Column>,
    /// Its rows that have no match still come out.
    kept: bool,
    /// All that matters is which keys it has.
    keys_only: bool,
    /// The order to read it in, if any.
    order: Vec<Key>,
}

impl Side<'_> {
    fn has(&self) -> impl Fn(&Column) -> bool {
        |column| self.columns.contains(&column.id)
    }

    fn filter(&mut self, predicate: Expr, above: &Chain) {
        above.lend(&predicate, &mut self.chain);
        self.chain.filters.push(predicate);
    }
}

impl Lowering<'_> {
    pub(super) fn join(
        &mut self,
        kind: &JoinKind,
        inputs: [&Relation; 2],
        condition: &Expr,
        mut chain: Chain,
        wish: &[Key],
    ) -> Result<Node> {
        let (join_type, kept, padded) = match kind {
            JoinKind::Inner => (JoinType::Inner, [false, false], [false, false]),
            JoinKind::Left => (JoinType::Left, [true, false], [false, true]),
            JoinKind::Right => (JoinType::Right, [false, true], [true, false]),
            JoinKind::Full => (JoinType::Full, [true, true], [true, true]),
            JoinKind::Semi => (JoinType::LeftSemi, [false, false], [false, true]),
            JoinKind::Anti => (JoinType::LeftAnti, [true, false], [false, true]),
            JoinKind::Mark(_) => (JoinType::LeftMark, [true, false], [false, true]),
        };
        let mut terms = inspect::conjuncts(condition);
        if *kind == JoinKind::Inner {
            terms.append(&mut chain.filters);
        }
        let mut sides = [0, 1].map(|side| {
            let columns = facts::columns(inputs[side]);
            let chain = if padded[side] { Chain::default() } else { chain.split_off(|c| columns.contains(&c.id)) };
            Side {
                relation: inputs[side],
                columns,
                chain,
                keys: Vec::new(),
                kept: kept[side],
                keys_only: false,
                order: Vec::new(),
            }
        });
        let (mut residue, nulls_match) = self.place_terms(terms, &mut sides, &chain);
        if *kind == JoinKind::Inner {
            chain.filters = std::mem::take(&mut residue);
        }

        sides[1].keys_only = matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_))
            && !residue.iter().flat_map(Expr::columns).any(sides[1].has());

        let mut needed = chain.inputs();
        needed.extend(residue.iter().flat_map(Expr::columns).cloned());
        let sizes = sides.each_mut().map(|side| {
            let wanted = needed.iter().filter(|column| side.has()(column)).chain(&side.keys).cloned().collect_vec();
            side.chain.want(wanted);
            if side.keys_only && side.keys.is_empty() {
                return 0.0;
            }
            facts::rows(side.relation, &self.run.sources) * facts::selectivity(&side.chain.filters)
        });
        let swapped = sizes[1] < sizes[0];
        // A hash join keeps the order of its probe side, and for each of those rows that of its build side.
        let (first, second) = wish.split_at(wish.iter().take_while(|key| sides[0].has()(&key.column)).count());
        let ordered = swapped
            && sizes[1] <= MOST_SHARED_ROWS
            && !kept[1]
            && !sides[0].keys.is_empty()
            && second.iter().all(|key| sides[1].has()(&key.column))
            && streams_in_order(inputs[0], first)
            && self.pushes_down();
        if ordered {
            (sides[0].order, sides[1].order) = (first.to_vec(), second.to_vec());
        }
        if swapped {
            sides.reverse();
        }
        let join = Join { ty: if swapped { join_type.swap() } else { join_type }, nulls_match, residue };
        let mark = if let JoinKind::Mark(mark) = kind { Some(mark) } else { None };
        let joined = self.assemble(&join, sides, sizes[0].min(sizes[1]), mark, &chain)?;
        let in_order = ordered && joined.plan.output_ordering().is_some();
        Ok(Node { in_order, ..joined.finish(&chain, self.run)? })
    }

    /// Makes each term a filter of one side or a pair of keys, if it can. Gives the rest, and whether null keys match.
    fn place_terms(&mut self, terms: Vec<Expr>, sides: &mut [Side; 2], above: &Chain) -> (Vec<Expr>, bool) {
        let (mut residue, mut key_op) = (Vec::new(), None);
        // No earlier term needs both sides, so the next is meant to see each row that its side has left.
        let mut sees_all = true;
        for term in terms {
            let pinned = above.is_pinned(&term);
            if let Some(side) = sides.iter_mut().find(|side| above.reads_only(&term, &side.has())) {
                if !side.kept && (!pinned || sees_all) {
                    side.filter(term, above);
                    continue;
                }
                if !side.kept && !above.reads_pinned(&term) {
                    side.filter(unless_false(inspect::silenced(&term)), above);
                }
            } else if let ExprKind::Compare { op: op @ (Comparison::Equal | Comparison::Same), left, right } =
                &term.kind
                && let Some(pair) = [[left, right], [right, left]]
                    .into_iter()
                    .find(|pair| pair.iter().zip(&*sides).all(|(key, side)| above.reads_only(key, &side.has())))
                && let ty = common_type([&**left, right])
                && ty != Type::Null
                && (residue.is_empty() || !above.reads_pinned(&term))
                && *key_op.get_or_insert(*op) == *op
            {
                let exact = residue.is_empty() || !pinned;
                for (key, side) in pair.into_iter().zip(sides.iter_mut()) {
                    let key = if exact { Expr::clone(key) } else { inspect::silenced(key) };
                    above.lend(&key, &mut side.chain);
                    side.keys.push(self.name_as(&key, &ty, &mut side.chain));
                }
                sees_all = false;
                if exact {
                    continue;
                }
            }
            sees_all = false;
            residue.push(term);
        }
        (residue, key_op == Some(Comparison::Same))
    }

    fn assemble(
        &mut self,
        join: &Join,
        sides: [Side; 2],
        size: f64,
        mark: Option<&Column>,
        above: &Chain,
    ) -> Result<Node> {
        let [mut build_side, mut probe_side] = sides;
        let mut build = self.side(&mut build_side)?;
        if self.has_dynamic_filters() && !probe_side.kept && !join.nulls_match {
            for (built, probed) in
                build_side.keys.iter().zip(&probe_side.keys).filter(|(key, _)| is_filterable(&key.ty))
            {
                let publication =
                    Publication { filter: self.new_filter(), keys: vec![Key::ascending(built.clone())], count: None };
                probe_side.chain.subscriptions.push(publication.subscription(vec![Key::ascending(probed.clone())]));
                build = build.publish(publication, self.run)?;
            }
        }
        let probe = self.side(&mut probe_side)?;

        let (built, probed) = (build.layout.columns(), probe.layout.columns());
        let columns = match join.ty {
            JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => built.iter().chain(mark).cloned().collect(),
            JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => {
                probed.iter().chain(mark).cloned().collect()
            }
            _ => [built, probed].concat(),
        };
        let filter = self.join_filter(&join.residue, &build.layout, &probe.layout)?;
        if build_side.keys.is_empty() {
            let plan: Plan = match (join.ty, filter) {
                (JoinType::Inner, None) => Arc::new(CrossJoinExec::new(build.single().plan, probe.plan)),
                (ty, filter) => {
                    Arc::new(NestedLoopJoinExec::try_new(build.single().plan, probe.plan, filter, &ty, None)?)
                }
            };
            return Ok(Node::new(yielding(plan), columns));
        }

        let on = build_side.keys.iter().zip(&probe_side.keys);
        let on = on.map(|(built, probed)| Ok((build.layout.column(built)?, probe.layout.column(probed)?)));
        let on = on.collect::<Result<_>>()?;
        let threads = self.run.threads;
        let (build, probe, mode) = if size > MOST_SHARED_ROWS && threads > 1 {
            (
                build.hashed(&build_side.keys, threads)?,
                probe.hashed(&probe_side.keys, threads)?,
                PartitionMode::Partitioned,
            )
        } else {
            (build.single(), probe, PartitionMode::CollectLeft)
        };
        let needed = Layout::new(above.inputs());
        let (projection, columns) = columns.into_iter().enumerate().filter(|(_, column)| needed.has(column)).unzip();
        let nulls = if join.nulls_match { NullEquality::NullEqualsNull } else { NullEquality::NullEqualsNothing };
        let builder = HashJoinExecBuilder::new(build.plan, probe.plan, on, join.ty).with_partition_mode(mode);
        let builder = builder.with_filter(filter).with_null_equality(nulls).with_projection(Some(projection));
        Ok(Node::new(yielding(builder.build_exec()?), columns))
    }

    /// DataFusion visits every matching pair even to learn that there is one, so repeated keys are dropped first.
    fn side(&mut self, side: &mut Side) -> Result<Node> {
        let mut chain = std::mem::take(&mut side.chain);
        if !side.order.is_empty() {
            self.sorted(side.relation, chain, side.order.clone(), None)
        } else if !side.keys_only {
            self.lower(side.relation, chain)
        } else if side.keys.is_empty() {
            self.sorted(side.relation, chain, Vec::new(), Some(1))?.limit(0, Some(1))
        } else {
            self.group(chain.absorb(side.relation), chain, &side.keys, &[])
        }
    }

    fn join_filter(&self, terms: &[Expr], build: &Layout, probe: &Layout) -> Result<Option<JoinFilter>> {
        if terms.is_empty() {
            return Ok(None);
        }
        let predicate = Expr::new(ExprKind::And(terms.to_vec()), Type::Boolean);
        let read = predicate.columns().into_iter().unique_by(|column| column.id);
        let layout = Layout::new(read.sorted_by_key(|column| !build.has(column)).cloned().collect());
        let indices = layout.columns().iter().map(|column| {
            let (from, side) = if build.has(column) { (build, JoinSide::Left) } else { (probe, JoinSide::Right) };
            Ok(ColumnIndex { index: from.position(column)?, side })
        });
        let predicate = Compiler::new(&layout, &self.run.ledger).predicate(&predicate)?;
        Ok(Some(JoinFilter::new(predicate, indices.collect::<Result<_>>()?, layout.schema().clone())))
    }
}

/// With the build side as DataFusion's left.
struct Join {
    ty: JoinType,
    nulls_match: bool,
    /// The terms of the condition that are checked on each pair of rows.
    residue: Vec<Expr>,
}

/// Keeps the rows on which a term may have failed, for the term itself to see after the join.
fn unless_false(term: Expr) -> Expr {
    !term.compare(Comparison::Same, Expr::boolean(false))
}

/// Doubles are left out, since their two zeros are equal but do not sort together.
fn is_filterable(ty: &Type) -> bool {
    ty.is_whole() || ty.is_temporal() || matches!(ty, Type::String | Type::Exact)
}

/// A join can make rows for hours from one batch of its input, and a query stops only where it yields.
fn yielding(join: Plan) -> Plan {
    Arc::new(CooperativeExec::new(join))
}
