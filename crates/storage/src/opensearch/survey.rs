//! Types a cluster's fields. A mapped one is never read for that, so it is taken to hold anything.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use leeway_values::{Demand, Kinds, MappedField, Mapping, Profile, ancestors};

use super::PAGES_AHEAD;
use super::client::REQUESTS_AT_ONCE;
use super::shard::{Hits, Shard};
use super::snapshot::Snapshot;
use super::{Live, LiveIndex, Selection};
use crate::json::Request;
use crate::{Chunk, Index, Result, Store, SurveyedIndex};

impl Store {
    /// Fills in those of `surveyed` that are a cluster's.
    pub(crate) async fn survey_live(
        &self,
        indices: &[Index],
        demand: &Demand,
        surveyed: &mut [SurveyedIndex],
    ) -> Result<()> {
        if indices.iter().all(|index| index.live.is_none()) {
            return Ok(());
        }
        // What a file has, or a mapping has as an object, may be anything in an index that hides it.
        let of_files = surveyed.iter().flat_map(|index| index.schema.profiles.keys());
        let objects = indices.iter().flat_map(|index| &index.mapping.fields);
        let objects = objects.filter(|(_, field)| matches!(field, MappedField::Object { .. })).map(|(path, _)| path);
        let mut wider = demand.clone();
        wider.paths.extend(of_files.chain(objects).filter(|path| demand.covers(path)).cloned());

        let live = indices.iter().zip(surveyed).filter_map(|(index, surveyed)| Some((index.live.clone()?, surveyed)));
        let surveys = live.map(|(index, surveyed)| self.survey_index(index, indices, &wider, surveyed));
        let surveys: Vec<_> = surveys.collect();
        stream::iter(surveys).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
    }

    async fn survey_index(
        &self,
        index: Arc<LiveIndex>,
        all: &[Index],
        demand: &Demand,
        surveyed: &mut SurveyedIndex,
    ) -> Result<()> {
        let (mapping, profiles) = (&index.mapping, &mut surveyed.schema.profiles);
        // A hidden field takes the type that another index maps it to.
        let others = all.iter().map(|other| &other.mapping).filter(|_| demand.loads_hidden);
        for owner in [mapping].into_iter().chain(others) {
            for (path, field) in owner.fields.iter().filter(|(path, _)| owner.stored_path(path) == path.as_str()) {
                let is_lent = matches!(field, MappedField::Leaf { .. }) && mapping.hides(path);
                if !profiles.contains_key(path) && (mapping.fields.contains_key(path) || is_lent) {
                    profiles.insert(path.clone(), unseen(owner, path, field));
                }
            }
        }
        // The cluster maps whatever it is allowed to, so no other path has a value.
        let may_have_values = |path: &str| match mapping.hides(path) {
            true => demand.loads_hidden,
            false => ancestors(path).any(|above| matches!(mapping.fields.get(above), Some(MappedField::Leaf { .. }))),
        };
        let untyped = demand.paths.iter().filter(|path| !profiles.contains_key(mapping.stored_path(path)));
        let untyped: BTreeSet<_> = untyped.filter(|path| may_have_values(path)).cloned().collect();

        surveyed.chunks = self.live_chunks(&index).await?;
        if untyped.is_empty() {
            return Ok(());
        }
        let selection = Selection::new(Some(untyped.clone()), false, None);
        let request = Arc::new(Request { profiled: untyped, ..Request::default() });
        let passes: Vec<_> =
            surveyed.chunks.iter().map(|chunk| self.profile(chunk, &selection, request.clone())).collect();
        let mut passes = stream::iter(passes).buffered(PAGES_AHEAD);
        while let Some(found) = passes.try_next().await? {
            for (path, profile) in found.into_iter().filter(|(path, _)| request.profiles(path)) {
                profiles.entry(path).or_default().merge(profile);
            }
        }
        Ok(())
    }

    async fn profile(
        &self,
        chunk: &Chunk,
        selection: &Selection,
        request: Arc<Request>,
    ) -> Result<Vec<(String, Profile)>> {
        let Some(page) = chunk.fetch(selection, &[]).await?.live else { return Ok(Vec::new()) };
        self.workers.run(chunk.file(), move || Ok(page.parse(&request, None)?.profiles.into_iter().collect())).await
    }

    /// Of a new snapshot, by shard and then by sequence number.
    pub(super) async fn live_chunks(&self, index: &Arc<LiveIndex>) -> Result<Vec<Chunk>> {
        let snapshot = Snapshot::open(index.clone()).await?;
        let shards = try_join_all((0..index.shards).map(|number| Shard::open(snapshot.clone(), number))).await?;
        let (blank, mut chunks) = (Chunk::blank(self, index.name.clone()), Vec::new());
        for shard in shards.into_iter().map(Arc::new) {
            let window = |start: u64| Live { shard: shard.clone(), start, hits: Hits::default() };
            chunks.extend(shard.windows.iter().map(|(start, rows)| blank.with_live(window(*start), *rows, 0)));
        }
        Ok(chunks)
    }
}

fn unseen(mapping: &Mapping, path: &str, field: &MappedField) -> Profile {
    let is_nested = |path: &str| matches!(mapping.fields.get(path), Some(MappedField::Object { nested: true, .. }));
    let (values, elements) = match field {
        MappedField::Object { nested: false, .. } => (Kinds::OBJECT, Kinds::NONE),
        MappedField::Object { nested: true, .. } => (Kinds::OBJECT | Kinds::ARRAY, Kinds::OBJECT),
        MappedField::Leaf { .. } => (Kinds::UNKNOWN, Kinds::UNKNOWN),
    };
    let repeated = ancestors(path).any(is_nested);
    Profile { values: values | Kinds::UNSEEN, elements, direct: !repeated, repeated }
}
