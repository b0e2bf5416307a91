//! Merges neighbouring small segments, so that many small ingests do not slow queries.

use std::ops::Range;
use std::sync::Arc;

use super::manifest::{Listed, Snapshot};
use super::segment::Shredder;
use super::target::Target;
use crate::files::{Blob, File};
use crate::{Error, Result};

/// A segment is small if so many would fit a full one. It also takes so many to be worth a merge.
const FAN_IN: usize = 8;

impl Target {
    /// The old segments stay for a while, for the queries that are reading them.
    pub async fn compact(&self, last: &Snapshot, segment_bytes: u64) -> Result<()> {
        for run in runs(&last.manifest.segments, segment_bytes) {
            let (old, files) = (&last.manifest.segments[run.clone()], last.segments[run].to_vec());
            let (target, text_bytes) = (self.clone(), old.iter().map(|segment| segment.text_bytes).sum());
            let merged = self.store.workers.run(&self.index, move || target.merge(files, text_bytes)).await?;
            let replace = |segments: &mut Vec<Listed>| {
                let start = segments.windows(old.len()).position(|run| run == old)?;
                segments.splice(start..start + old.len(), merged.clone());
                Some(())
            };
            // Another writer may have merged them first.
            if !self.commit(|manifest| replace(&mut manifest.segments).is_some()).await? {
                self.discard().await;
            }
        }
        Ok(())
    }

    fn merge(&self, files: Vec<File>, text_bytes: u64) -> Result<Option<Listed>> {
        let mut shredder = Shredder::new(text_bytes);
        for file in files {
            let blob = Blob::open(&self.store.root, &Arc::new(file))?;
            let damaged = || Error::io(&blob.file.name, "it is not a whole segment");
            let footer = self.store.footer(&blob)?;
            let (segment, before) = (footer.segment.as_ref().ok_or_else(damaged)?, shredder.rows());
            segment.ndjson(&footer.group(&blob, 0)?, &mut |block| drop(shredder.feed(block)))?;
            if shredder.rows() - before != segment.origins().rows() {
                return Err(damaged());
            }
            for row in 0..segment.origins().rows() {
                let (source, line) = segment.origins().get(row).ok_or_else(damaged)?;
                shredder.add_origin(source, line);
            }
        }
        self.add_segment(shredder, text_bytes)
    }
}

fn runs(segments: &[Listed], segment_bytes: u64) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (at, segment) in segments.iter().enumerate() {
        if segment.text_bytes > segment_bytes / FAN_IN as u64 {
            // Nothing will ever be added between these and the large one, so two are enough.
            runs.extend(Some(start..at).filter(|run| run.len() >= 2));
            (start, bytes) = (at + 1, 0);
            continue;
        }
        if bytes + segment.text_bytes > segment_bytes {
            runs.push(start..at);
            (start, bytes) = (at, 0);
        }
        bytes += segment.text_bytes;
    }
    runs.extend(Some(start..segments.len()).filter(|run| run.len() >= FAN_IN));
    runs
}
