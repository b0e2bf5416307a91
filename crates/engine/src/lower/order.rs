//! Sorts and limits. A sort is the last resort.

use datafusion::common::Result;

use itertools::Itertools;
use leeway_plan::ir::{self, JoinKind, Read, Relation, SortKey, WindowFunction};
use leeway_values::Type;

use super::{Chain, Lowering, Node, facts};
use crate::dynamic::{Key, Publication};
use crate::scan::Shape;

/// More first rows than this are found by a whole sort, which can spill.
const MOST_TOP: usize = 100_000;

impl Lowering<'_> {
    pub(super) fn keys(&mut self, order: &[SortKey], chain: &mut Chain) -> Vec<Key> {
        let order = order.iter().filter(|key| key.value.ty != Type::Null);
        let key = |key: &SortKey| Key {
            column: self.name(&key.value, chain),
            descending: key.descending,
            nulls_first: key.nulls_first,
        };
        order.map(key).collect()
    }

    /// One partition in this order, with the chain's outputs and perhaps more. Only its first `fetch` rows are needed.
    pub(super) fn sorted(
        &mut self,
        relation: &Relation,
        mut chain: Chain,
        keys: Vec<Key>,
        fetch: Option<usize>,
    ) -> Result<Node> {
        let base = chain.absorb(relation);
        let keys = keys.into_iter().map(|key| Key { column: chain.origin(&key.column).clone(), ..key });
        let keys = keys.filter(|key| chain.definition(&key.column).is_none_or(|value| value.as_literal().is_none()));
        let keys = keys.unique_by(|key| key.column.id).collect_vec();
        if let Relation::Scan(scan) = base
            && self.pushes_down()
            && (keys.is_empty() || is_source_order(scan, &chain, &keys))
        {
            return self.ordered_scan(scan, &chain, Shape::InOrder { limit: fetch });
        }
        if keys.is_empty() || is_in_order(base, &chain, &keys) {
            return Ok(self.lower(base, chain)?.single());
        }

        let top = fetch.filter(|count| *count <= MOST_TOP);
        // An aggregate has read all its input before its first row leaves.
        let may_filter = self.has_dynamic_filters() && !matches!(base, Relation::Aggregate { .. });
        let publication = top.filter(|_| may_filter).map(|count| {
            let publication = Publication { filter: self.new_filter(), keys: keys.clone(), count: Some(count) };
            chain.subscriptions.push(publication.subscription(keys.clone()));
            publication
        });
        if let (Relation::Scan(scan), Some(Publication { filter, count: Some(count), .. })) = (base, &publication) {
            return self.ordered_scan(scan, &chain, Shape::Top { keys, count: *count, filter: *filter });
        }
        chain.want(keys.iter().map(|key| key.column.clone()));
        let mut node = match publication {
            Some(publication) => self.lower(base, chain)?.publish(publication, self.run)?,
            None => self.lower_toward(base, chain, &keys)?,
        };
        if node.in_order {
            return Ok(node);
        } else if top.is_some() && node.is_remote() {
            node = node.where_read(|rows| rows.sort_each_partition(&keys, top))?;
        }
        node.sort_each_partition(&keys, top)?.merge(&keys, fetch)
    }

    pub(super) fn limit(
        &mut self,
        input: &Relation,
        order: &[SortKey],
        offset: u64,
        count: Option<u64>,
        chain: &Chain,
    ) -> Result<Node> {
        if count == Some(0) {
            return self.values(&chain.inputs(), &[], chain);
        }
        // DataFusion adds them.
        let bounded = |rows: u64| usize::try_from(rows).unwrap_or(usize::MAX).min(usize::MAX / 4);
        let (offset, count) = (bounded(offset), count.map(bounded));
        let mut below = Chain::of(chain.inputs());
        let keys = self.keys(order, &mut below);
        let sorted = self.sorted(input, below, keys, count.map(|count| offset + count))?;
        sorted.limit(offset, count)?.finish(chain, self.run)
    }
}

pub fn is_source_order(scan: &ir::Scan, chain: &Chain, keys: &[Key]) -> bool {
    let is_row = |key: &Key| scan.columns.contains(&(chain.origin(&key.column).clone(), Read::Row));
    keys.first().is_some_and(|key| !key.descending && is_row(key))
}

/// Whether no two rows tie on these keys, and the relation can give them in that order as it reads them.
pub fn streams_in_order(relation: &Relation, keys: &[Key]) -> bool {
    let mut chain = Chain::default();
    let base = chain.absorb(relation);
    let keys = keys.iter().map(|key| Key { column: chain.origin(&key.column).clone(), ..key.clone() }).collect_vec();
    match base {
        Relation::Scan(scan) => is_source_order(scan, &chain, &keys),
        Relation::Join { kind: JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_), left, .. } => {
            streams_in_order(left, &keys)
        }
        Relation::Join { kind: JoinKind::Inner | JoinKind::Left, left, right, .. } => {
            let columns = facts::columns(left);
            let (first, second) = keys.split_at(keys.iter().take_while(|key| columns.contains(&key.column.id)).count());
            streams_in_order(left, first) && streams_in_order(right, second)
        }
        _ => false,
    }
}

/// Whether an operator's one partition already comes in this order.
fn is_in_order(base: &Relation, chain: &Chain, keys: &[Key]) -> bool {
    let starts = |order: &[SortKey]| {
        let same = |(key, own): (&Key, &SortKey)| {
            let value = own.value.as_column() == Some(&key.column) || chain.definition(&key.column) == Some(&own.value);
            value && (key.descending, key.nulls_first) == (own.descending, own.nulls_first)
        };
        keys.len() <= order.len() && keys.iter().zip(order).all(same)
    };
    match base {
        Relation::Limit { order, .. } => starts(order),
        Relation::Window { partition, order, columns, .. } if partition.is_empty() => {
            starts(order)
                || !keys[0].descending && columns.contains(&(keys[0].column.clone(), WindowFunction::RowNumber))
        }
        Relation::Aggregate { keys, .. } => keys.is_empty(),
        _ => false,
    }
}
