//! What a scan asks of a cluster, for each index by itself. The rows that come back go through the whole scan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use datafusion::common::Result;
use itertools::Itertools;
use leeway_plan::ir::{Expr, Read};
use leeway_storage::{Chunk, Condition, Field, Selection};

use super::conditions::{Translator, of_constraint};
use super::rows::Rows;
use super::{Scan, ScanSpec, Shape};
use crate::Error;
use crate::dynamic::{Constraint, Cutoff, Key};
use crate::expr::inspect;
use crate::run::Run;
use crate::sources::Part;

#[derive(Debug)]
pub struct Search {
    selection: Selection,
    conditions: Vec<Condition>,
    /// For each subscription, the field that its first key is.
    keys: Vec<Option<Field>>,
    /// Only the number of rows that pass is needed, and each filter became a condition.
    only_counts: bool,
}

/// By the place of each index that is a cluster's.
pub type Searches = BTreeMap<usize, Search>;

pub fn searches(spec: &ScanSpec, parts: &[Part], run: &Run) -> Searches {
    let first = match spec.shape {
        Shape::InOrder { limit } if spec.filters.is_empty() && spec.subscriptions.is_empty() => limit,
        _ => None,
    };
    let needs_documents = run.settings.no_pushdown || spec.scan.columns.iter().any(|(_, read)| *read == Read::Row);
    let is_constant = |output| spec.definitions.iter().any(|(own, value)| own == output && inspect::is_constant(value));
    let reads_nothing = spec.subscriptions.is_empty() && spec.outputs.iter().all(is_constant);
    let search = |index| {
        let translator = Translator { spec, index, run };
        let keys = spec.subscriptions.iter().map(|it| translator.field(&Expr::from(&it.keys.first()?.column), None));
        let selection = Selection::new(paths(spec, index), needs_documents, first);
        let conditions = translator.conditions();
        let only_counts = reads_nothing && !conditions.is_empty() && conditions.len() == spec.filters.len();
        (index, Search { selection, conditions, keys: keys.collect(), only_counts })
    };
    parts.iter().filter(|part| part.chunk.is_live()).map(|part| part.index).unique().map(search).collect()
}

/// None if whole documents are read.
fn paths(spec: &ScanSpec, index: usize) -> Option<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    for (_, read) in &spec.scan.columns {
        match read {
            Read::Value(each) => paths.extend(each.get(index).cloned().flatten()),
            Read::HasObject(path) => _ = paths.insert(path.clone()),
            // Picking fields would put an object's keys in another order.
            Read::Source | Read::Object(_) => return None,
            Read::Row | Read::Index | Read::File => {}
        }
    }
    Some(paths)
}

impl Scan {
    /// The part as it can be read. A cluster's has at least the rows that pass the filters as they now stand. If it
    /// has only those, no `filters` are left to apply.
    pub(super) async fn fetch(&self, part: &Part, filters: &mut Vec<usize>) -> Result<Part> {
        let Some(search) = self.searches.get(&part.index) else { return Ok(part.clone()) };
        let conditions = self.conditions(search);
        let chunk = if search.only_counts
            && let Some(counted) = part.chunk.count(&search.selection, &conditions).await.map_err(Error::from)?
        {
            filters.clear();
            counted
        } else {
            part.chunk.fetch(&search.selection, &conditions).await.map_err(Error::from)?
        };
        self.tally.rows_skipped.add(part.chunk.rows().saturating_sub(chunk.rows()));
        Ok(self.fetched(part, chunk))
    }

    /// Has each shard sort, to start the cutoff of dynamic filter `own` off tight. Any `count` rows give a right one,
    /// so it does not matter if the cluster's order is a little different.
    pub(super) async fn seed_cutoff(self: &Arc<Self>, own: usize, key: &Key, count: usize) -> Result<()> {
        let dynamic = &self.program.dynamic[own];
        for part in self.parts.iter().filter(|_| !key.nulls_first) {
            let Some(search) = self.searches.get(&part.index) else { continue };
            let Some(field) = &search.keys[own] else { continue };
            let conditions = self.conditions(search);
            let best = part.chunk.fetch_best(&search.selection, &conditions, (field, key.descending), count).await;
            let Some(best) = best.map_err(Error::from)? else { continue };
            self.tally.rows_read.add(best.rows());
            let filters = self.program.filters.iter().map(|filter| filter.slot).collect();
            let rows = Rows::sift(self, &self.fetched(part, best), filters).await?;
            let Some(mut rows) = rows.filter(|rows| rows.count() >= count) else { continue };
            if let Some(cutoff) = Cutoff::of_batch(&rows.fetch(&dynamic.keys[..1]).await?[0], key.options(), count)? {
                dynamic.filter.publish(Constraint::Cutoff(cutoff));
            }
        }
        Ok(())
    }

    /// Each index that is a cluster's, with the queries that its static filters became.
    pub fn pushed(&self) -> Vec<(&str, Option<String>)> {
        let firsts = self.parts.iter().unique_by(|part| part.index);
        let pushed = firsts.filter_map(|part| Some((&part.chunk, self.searches.get(&part.index)?)));
        pushed.map(|(chunk, search)| (chunk.index(), chunk.pushed(&search.conditions))).collect()
    }

    fn conditions(&self, search: &Search) -> Vec<Condition> {
        let dynamic = self.program.dynamic.iter().zip(&search.keys);
        let dynamic = dynamic.filter_map(|(dynamic, key)| of_constraint(&*dynamic.filter.current()?, key.clone()?));
        search.conditions.iter().cloned().chain(dynamic).collect()
    }

    fn fetched(&self, part: &Part, chunk: Chunk) -> Part {
        self.tally.bytes_read.add(chunk.bytes() as usize);
        Part { chunk, ..part.clone() }
    }
}
