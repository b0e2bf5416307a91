//! Which indices there are, and which files and mapping each has.

mod mapping;
mod partition;
mod views;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use leeway_values::Mapping;
use wildmatch::WildMatchPattern;

pub use self::mapping::{mapping_text, parse_mapping};
pub use self::partition::Partition;
use crate::files::{Blob, File, is_hidden};
use crate::formats::Name;
use crate::ingest::manifest::Snapshot;
use crate::opensearch::LiveIndex;
use crate::{Error, Result, Store};

pub const MAPPING_FILE: &str = "_mapping.json";
const MAX_MAPPING_BYTES: u64 = 64 << 20;

/// An index and its files, as they were when listed.
#[derive(Clone, Debug)]
pub struct Index {
    pub(crate) name: Arc<str>,
    pub(crate) mapping: Arc<Mapping>,
    /// In source order.
    pub(crate) files: Arc<[(Arc<File>, Partition)]>,
    /// A cluster's index has this in place of files.
    pub(crate) live: Option<Arc<LiveIndex>>,
}

impl Index {
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What the root holds under one index's name.
#[derive(Clone, Default)]
struct Members {
    folder: bool,
    files: Vec<File>,
}

impl Store {
    /// Sorted.
    pub async fn index_names(&self) -> Result<Vec<String>> {
        Ok(self.members().await?.into_keys().collect())
    }

    /// The indices that names, `*` wildcards and comma lists stand for, freshly listed, sorted and distinct. Each name
    /// must be an index, and the whole must match one at least.
    pub async fn resolve(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Index>> {
        let patterns: Vec<_> = patterns.iter().flat_map(|list| list.as_ref().split(',')).map(str::trim).collect();
        let local: Vec<_> = patterns.iter().copied().filter(|pattern| self.cluster_of(pattern).is_none()).collect();
        let members = if local.is_empty() { BTreeMap::new() } else { self.members().await? };
        let known = members.keys().cloned().collect();
        let indices = stream::iter(choose(members, &local)?).map(|(name, members)| self.index(name, members));
        let mut indices: Vec<_> = indices.buffered(self.workers.width()).try_collect().await?;
        indices.retain(|index| self.cluster_of(&index.name).is_none());
        indices.extend(self.resolve_live(&patterns).await?);
        indices.sort_by(|a, b| a.name.cmp(&b.name));
        if indices.is_empty() { Err(Error::NoIndex { name: patterns.join(","), known }) } else { Ok(indices) }
    }

    async fn members(&self) -> Result<BTreeMap<String, Members>> {
        let entries = self.root.entries().await?;
        let folder = Members { folder: true, files: Vec::new() };
        let mut members: BTreeMap<_, _> = entries.folders.into_iter().map(|name| (name, folder.clone())).collect();
        for file in entries.files {
            members.entry(Name::of(&file.name).stem.to_owned()).or_default().files.push(file);
        }
        Ok(members)
    }

    async fn index(&self, name: String, members: Members) -> Result<Index> {
        let (mut files, mut mapping) = (members.files, None);
        let inside = if members.folder { self.snapshot(&name).await? } else { Snapshot::default() };
        for file in inside.files {
            match file.name.split_once('/') {
                Some((_, MAPPING_FILE)) => mapping = Some(self.mapping(Arc::new(file)).await?),
                Some((_, below)) if !is_hidden(below) => files.push(file),
                _ => {}
            }
        }
        let mapping = match (mapping, &inside.manifest.mapping) {
            (None, Some(json)) => {
                let invalid = |reason| Error::BadMapping { file: inside.manifest_name, reason };
                Arc::new(parse_mapping(json.get().as_bytes()).map_err(invalid)?)
            }
            (mapping, _) => mapping.unwrap_or_default(),
        };
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        files.splice(..0, inside.segments);
        let partitions = Partition::of_each(&files);
        Ok(Index {
            name: name.into(),
            mapping,
            files: files.into_iter().map(Arc::new).zip(partitions).collect(),
            live: None,
        })
    }

    async fn mapping(&self, file: Arc<File>) -> Result<Arc<Mapping>> {
        let (root, listed) = (self.root.clone(), file.clone());
        let read = self.workers.run(&file.name, move || {
            let invalid = |reason| Error::BadMapping { file: listed.name.clone(), reason };
            if !(1..=MAX_MAPPING_BYTES).contains(&listed.size) {
                return Err(invalid(format!("it is empty, or over {} MiB", MAX_MAPPING_BYTES >> 20)));
            }
            parse_mapping(&Blob::open(&root, &listed)?.range(0..listed.size)?).map(Arc::new).map_err(invalid)
        });
        self.caches.mappings.get_or_insert_async(&file, read).await
    }
}

fn choose(mut all: BTreeMap<String, Members>, patterns: &[&str]) -> Result<Vec<(String, Members)>> {
    let known: Vec<_> = all.keys().cloned().collect();
    let missing = |name: String| Error::NoIndex { name, known: known.clone() };
    let mut names = BTreeSet::new();
    for &pattern in patterns {
        if pattern.contains('*') {
            let wildcard = WildMatchPattern::<'*', '\0'>::new(pattern);
            names.extend(known.iter().filter(|name| wildcard.matches(name)).cloned());
            continue;
        }
        if !all.contains_key(pattern) {
            // A file's whole name stands for that file alone.
            let file = all.values().flat_map(|members| &members.files).find(|file| file.name == pattern);
            let files = vec![file.ok_or_else(|| missing(pattern.to_owned()))?.clone()];
            all.insert(pattern.to_owned(), Members { folder: false, files });
        }
        names.insert(pattern.to_owned());
    }
    Ok(all.into_iter().filter(|(name, _)| names.contains(name)).collect())
}
