//! A cluster's indices as files, for ingest.

use std::io;

use futures::{StreamExt, TryStreamExt, stream};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use super::PAGES_AHEAD;
use super::Selection;
use crate::catalog::MAPPING_FILE;
use crate::{Error, Ingest, Result, Store};

impl Store {
    /// If the job's sources are a cluster's, the same job on a temporary copy of them.
    pub(crate) async fn copy_live(&self, job: &Ingest) -> Result<Option<(Ingest, TempDir)>> {
        let refuse = |reason: String| Error::Ingest { index: job.index.clone(), reason };
        match job.sources.iter().filter(|source| self.cluster_of(source).is_some()).count() {
            0 => return Ok(None),
            live if live < job.sources.len() => return Err(refuse("give files and clusters in separate runs".into())),
            _ => {}
        }
        let indices: Vec<_> = self.resolve(&job.sources).await?.into_iter().filter_map(|index| index.live).collect();
        let [first, others @ ..] = &indices[..] else { return Err(refuse("none of these is in a cluster".into())) };
        if let Some(other) = others.iter().find(|other| job.mapping.is_none() && other.mapping != first.mapping) {
            let (first, other) = (&first.name, &other.name);
            return Err(refuse(format!(
                "{first} and {other} have different mappings; copy each alone, or give --mapping"
            )));
        }

        let failed = |error: io::Error| refuse(format!("a temporary copy could not be written: {error}"));
        let temporary = tempfile::tempdir().map_err(failed)?;
        let folder = temporary.path().join("opensearch");
        std::fs::create_dir(&folder).map_err(failed)?;
        std::fs::write(folder.join(MAPPING_FILE), first.definition.to_string()).map_err(failed)?;
        for index in &indices {
            let name = format!("{}.ndjson", index.name.replace(['/', '\\'], "_"));
            let mut file = tokio::fs::File::create(folder.join(name)).await.map_err(failed)?;
            let (chunks, whole) = (self.live_chunks(index).await?, Selection::default());
            let pages: Vec<_> = chunks.iter().map(|chunk| chunk.fetch(&whole, &[])).collect();
            let mut pages = stream::iter(pages).buffered(PAGES_AHEAD);
            while let Some(page) = pages.try_next().await?.and_then(|page| page.live) {
                file.write_all(&page.hits.text).await.map_err(failed)?;
            }
            file.flush().await.map_err(failed)?;
        }
        let sources = vec![folder.to_string_lossy().into_owned()];
        Ok(Some((Ingest { sources, transient: true, ..job.clone() }, temporary)))
    }
}
