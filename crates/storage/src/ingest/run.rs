//! One pass over the sources: their new text is gathered into batches, which are written side by side.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};

use super::Ingested;
use super::batch::{Batch, Portion, Written};
use super::history::{History, Taken};
use super::manifest::{Listed, REJECTED};
use super::source::Source;
use super::target::Target;
use crate::formats::Input;
use crate::{Error, Progress, Result};

/// Each takes a few times its text in memory.
const MAX_BATCHES_AT_ONCE: usize = 16;
const FILES_AHEAD: usize = 16;

/// What is to be committed.
#[derive(Default)]
pub struct Outcome {
    pub ingested: Ingested,
    pub segments: Vec<Listed>,
    pub taken: Vec<Taken>,
    /// What `taken` stands in for.
    pub superseded: HashSet<Taken>,
}

pub struct Run<'a> {
    target: &'a Target,
    permissive: bool,
    segment_bytes: u64,
    report: &'a (dyn Fn(Progress) + Sync),
    progress: Progress,
    batch: Batch,
    /// In source order.
    writing: VecDeque<BoxFuture<'a, Result<Written>>>,
    outcome: Outcome,
}

impl<'a> Run<'a> {
    pub fn new(
        target: &'a Target,
        permissive: bool,
        segment_bytes: u64,
        report: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        let (progress, batch, writing, outcome) = Default::default();
        Run { target, permissive, segment_bytes, report, progress, batch, writing, outcome }
    }

    pub async fn over(mut self, sources: &[Source], history: History) -> Result<Outcome> {
        let read = self.read_all(sources, history).await;
        // Even after a failure, so that the first bad line is the one named, and no file is written later.
        let mut written = Ok(());
        while !self.writing.is_empty() {
            written = written.and(self.collect().await);
        }
        read.and(written).map(|()| self.outcome)
    }

    async fn read_all(&mut self, sources: &[Source], mut history: History) -> Result<()> {
        let changed: Vec<_> = sources.iter().filter(|source| !history.claim_unchanged(source)).collect();
        self.outcome.ingested.known_files = (sources.len() - changed.len()) as u64;
        self.progress.total = changed.iter().map(|source| source.file.size).sum();
        (self.report)(self.progress);
        // A file is skipped whole, so where that may happen, it must be known before any of it is written.
        let opened: Vec<_> = changed.iter().map(|source| source.open(self.permissive)).collect();
        let mut opened = stream::iter(opened).buffered(FILES_AHEAD);
        for source in changed {
            match opened.next().await.transpose() {
                Ok(None) => break,
                Ok(Some(input)) => self.read(source, &input, &mut history).await?,
                Err(Error::BadFile { reason, .. }) if self.permissive => {
                    self.outcome.ingested.warnings.push(format!("{} was skipped: {reason}", source.name));
                }
                Err(error) => return Err(error),
            }
        }
        self.start_batch().await
    }

    async fn read(&mut self, source: &Source, input: &Arc<Input>, history: &mut History) -> Result<()> {
        let (earlier, known_lines) = history.claim_start(source, input).await?.unzip();
        let known_lines = known_lines.unwrap_or(0);
        let (name, mut first_line) = (source.name(input), input.format.lines_before);
        let mut taken = Taken { version: source.file.version(), ..Taken::default() };
        let mut texts = source.texts(input).await?;
        while let Some(mut text) = texts.try_next().await? {
            if let Some(cut) = text.conversion.unfinished.take() {
                let (place, reason) = (name.place(first_line + text.line_count), "the file ends in the middle of it");
                // Only after a whole line is it taken as still being written.
                if first_line + text.line_count == 0 && !self.permissive {
                    return Err(Error::BadRecord { place, reason: reason.to_owned(), text: cut });
                }
                self.outcome.ingested.warnings.push(format!("{place} was left for a later run, as {reason}: {cut}"));
            }
            let skipped = known_lines.saturating_sub(taken.lines).min(text.line_count) as u32;
            let lines = text.conversion.lines.map_or(text.line_count, u64::from);
            taken.add(&text);
            if u64::from(skipped) < text.line_count {
                self.batch.push(Portion {
                    text,
                    source: name.clone(),
                    partition: source.partition.clone(),
                    first_line,
                    skipped,
                });
            } else {
                self.batch.file_bytes += text.file_bytes;
            }
            first_line += lines;
            if self.batch.text_bytes >= self.segment_bytes {
                self.start_batch().await?;
            }
        }
        let ingested = &mut self.outcome.ingested;
        *if earlier.is_some() && taken.lines <= known_lines {
            &mut ingested.known_files
        } else {
            &mut ingested.files
        } += 1;
        self.outcome.superseded.extend(earlier);
        if let Some(location) = source.location.clone().filter(|_| taken.lines > 0) {
            self.outcome.taken.push(Taken { location, ..taken });
        }
        Ok(())
    }

    async fn start_batch(&mut self) -> Result<()> {
        let workers = &self.target.store.workers;
        let (batch, target, permissive) = (std::mem::take(&mut self.batch), self.target.clone(), self.permissive);
        self.writing.push_back(workers.start(&self.target.index, move || batch.write(&target, permissive)).boxed());
        if self.writing.len() > workers.width().min(MAX_BATCHES_AT_ONCE) { self.collect().await } else { Ok(()) }
    }

    async fn collect(&mut self) -> Result<()> {
        let Some(written) = self.writing.pop_front() else { return Ok(()) };
        let (written, ingested) = (written.await?, &mut self.outcome.ingested);
        ingested.rows += written.segment.as_ref().map_or(0, |segment| segment.rows);
        ingested.bad_lines += written.bad_lines;
        ingested.set_aside.extend(written.set_aside.map(|file| format!("{}/{REJECTED}/{file}", self.target.index)));
        self.outcome.segments.extend(written.segment);
        self.progress.done = self.progress.total.min(self.progress.done + written.file_bytes);
        (self.report)(self.progress);
        Ok(())
    }
}
