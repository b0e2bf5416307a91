//! `leeway ingest`: files of any format become segments of Parquet, listed by a manifest. See `docs/ingest.md`.

mod batch;
mod compact;
mod history;
pub(crate) mod manifest;
mod run;
pub(crate) mod segment;
mod source;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::value::RawValue;

use self::history::History;
use self::run::Run;
use self::source::Sources;
use self::target::Target;
use crate::catalog::{MAPPING_FILE, mapping_text};
use crate::files::is_hidden;
use crate::formats::Name;
use crate::{Error, Progress, Result, Store, parse_mapping};

/// A segment holds as much as so many chunks of a raw file.
const CHUNKS_PER_SEGMENT: u64 = 4;

#[derive(Clone, Debug, Default)]
pub struct Ingest {
    pub index: String,
    /// Files, folders, URLs, or `-` for standard input; or else indices of clusters.
    pub sources: Vec<String>,
    /// An OpenSearch mapping. Without one, an index that has none takes that of a source folder.
    pub mapping: Option<Vec<u8>>,
    /// Set bad lines aside and skip bad files, rather than fail.
    pub permissive: bool,
    /// Drop what the index holds, in the same commit.
    pub replace: bool,
    /// The sources are temporary, so neither look for them among earlier ones nor remember them.
    pub transient: bool,
    /// For sources in an object store, as in [`crate::Options`].
    pub object_store: Vec<(String, String)>,
}

/// What an ingest committed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ingested {
    pub rows: u64,
    /// The files that were read, in whole or from where they had grown.
    pub files: u64,
    /// The files that had nothing new.
    pub known_files: u64,
    pub bad_lines: u64,
    /// The files that hold the bad lines, below the data's root.
    pub set_aside: Vec<String>,
    /// What else was left out or left undone.
    pub warnings: Vec<String>,
}

impl Store {
    /// Adds the sources' records to an index, in one commit. If it fails or is dropped, the index is as it was.
    pub async fn ingest(&self, job: &Ingest, progress: impl Fn(Progress) + Send + Sync) -> Result<Ingested> {
        let copy = self.copy_live(job).await?;
        let job = copy.as_ref().map_or(job, |(job, _)| job);
        let target = Target::new(self, &job.index);
        let segment_bytes = self.chunk_bytes * CHUNKS_PER_SEGMENT;
        let mut ingested = match target.append(job, segment_bytes, &progress).await {
            Ok(ingested) => ingested,
            Err(error) => {
                target.discard().await;
                return Err(target.in_own_words(error));
            }
        };
        let tidy = async {
            let last = self.snapshot(&job.index).await?;
            target.sweep(&last).await?;
            target.compact(&last, segment_bytes).await
        };
        if let Err(error) = tidy.await {
            target.discard().await;
            ingested.warnings.push(format!("the records were stored, but compaction failed: {error}"));
        }
        Ok(ingested)
    }
}

impl Target {
    async fn append(&self, job: &Ingest, segment_bytes: u64, progress: &(dyn Fn(Progress) + Sync)) -> Result<Ingested> {
        self.check(job).await?;
        let mut sources = Sources::list(&job.sources, &job.object_store, &self.store).await?;
        let given = job.mapping.as_deref().map(|json| mapping("--mapping", json)).transpose()?;
        let found = sources.mapping.as_deref().filter(|_| given.is_none());
        let found = found.map(|json| mapping(MAPPING_FILE, json)).transpose()?;
        let sources = &mut sources.files;
        sources.iter_mut().filter(|_| job.transient).for_each(|source| source.location = None);
        loop {
            let base = self.store.snapshot(&self.index).await?;
            let earlier = if job.replace { Arc::default() } else { base.manifest.clone() };
            let run = Run::new(self, job.permissive, segment_bytes, progress);
            let outcome = run.over(sources, History::of(&earlier.sources, sources)).await?;
            let is_idle = outcome.segments.is_empty() && outcome.taken.is_empty() && outcome.ingested.bad_lines == 0;
            let mapping = given.as_ref().or(earlier.mapping.as_ref()).or(found.as_ref());
            let is_remapped = mapping.map(|json| json.get()) != earlier.mapping.as_ref().map(|json| json.get());
            if is_idle && !is_remapped && !job.replace && base.number > 0 {
                return Ok(outcome.ingested);
            }
            let committed = self.commit(|manifest| {
                if job.replace {
                    (manifest.segments, manifest.sources) = Default::default();
                }
                // Another writer may have taken the same files meanwhile.
                if !History::of(&manifest.sources, sources).is_same(&History::of(&earlier.sources, sources)) {
                    return false;
                }
                manifest.mapping = given.clone().or(manifest.mapping.take()).or(found.clone());
                manifest.segments.extend(outcome.segments.iter().cloned());
                manifest.sources.retain(|taken| !outcome.superseded.contains(taken));
                manifest.sources.extend(outcome.taken.iter().cloned());
                true
            });
            if committed.await? {
                return Ok(outcome.ingested);
            }
            self.discard().await;
        }
    }

    async fn check(&self, job: &Ingest) -> Result<()> {
        let index = &*self.index;
        if is_hidden(index) || index.is_empty() || index.trim() != index || index.contains(['/', '\\', ',', '*']) {
            return Err(self.refuse("an index's name has no /, \\, comma or *, and does not start with _ or a dot"));
        }
        self.folder()?;
        let (beside, inside) = (self.store.root.entries().await?.files, self.store.root.files_in(index).await?);
        let beside = beside.iter().filter(|file| Name::of(&file.name).stem == index);
        if let Some(raw) = beside.chain(inside.iter().filter(|file| !is_hidden(&file.name))).next() {
            return Err(
                self.refuse(format_args!("it is an index of raw files, such as {}; choose another name", raw.name))
            );
        }
        let own_mapping = inside.iter().find(|file| file.name == format!("{index}/{MAPPING_FILE}"));
        if let (Some(file), Some(given)) = (own_mapping, &job.mapping)
            && self.store.root.small_file(&file.name).await?.as_ref() != Some(given)
        {
            return Err(self.refuse(format_args!("{} would hide the new mapping; edit or remove it", file.name)));
        }
        Ok(())
    }

    /// Errors of reading advise a query's setting.
    fn in_own_words(&self, error: Error) -> Error {
        self.refuse(match error {
            Error::BadRecord { place, reason, text } => {
                format!("{place} is not a record ({reason}): {text}. With --permissive, such lines are set aside")
            }
            Error::BadFile { file, reason } => {
                format!("{file} cannot be read: {reason}. With --permissive, such files are skipped")
            }
            Error::Changed { file } => format!("{file} was removed or rewritten while it was read"),
            error => return error,
        })
    }
}

fn mapping(file: &str, json: &[u8]) -> Result<Box<RawValue>> {
    let invalid = |reason| Error::BadMapping { file: file.to_owned(), reason };
    parse_mapping(json).map_err(invalid)?;
    RawValue::from_string(mapping_text(json).map_err(invalid)?).map_err(|error| invalid(error.to_string()))
}
