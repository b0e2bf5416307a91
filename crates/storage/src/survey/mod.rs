//! Typing the paths that a query names, from all their values, before it is analyzed.

mod known;
mod pass;
mod progress;

use futures::{FutureExt, StreamExt, stream};
use leeway_values::{Demand, IndexSchema, Warning, WarningKind};

use self::known::Needs;
pub use self::known::{Known, Part};
pub use self::progress::{Meters, Progress};
use crate::catalog::Partition;
use crate::formats::BadRecords;
use crate::{Chunk, Error, Index, Result, Store};

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// In the order asked for.
    pub indices: Vec<SurveyedIndex>,
    /// The records and files that were skipped.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub struct SurveyedIndex {
    pub schema: IndexSchema,
    /// In source order. None is empty.
    pub chunks: Vec<Chunk>,
}

impl Store {
    /// Types the demanded paths from all their values, and leaves their columns in the cache. What is known of a file
    /// is not read again. Dropping the future stops the work.
    pub async fn survey(&self, indices: &[Index], demand: &Demand, permissive: bool) -> Result<Survey> {
        let needs: Vec<_> =
            indices.iter().map(|index| Needs::new(demand, &index.mapping, indices.len() == 1)).collect();
        let mut files = Vec::new();
        for (at, index) in indices.iter().enumerate() {
            files.extend(index.files.iter().map(|(file, partition)| (at, file, partition)));
        }
        let meter = self.meters.start(files.iter().map(|(_, file, _)| file.size).sum());
        let learn = |position: usize, first_rows| {
            let (at, file, _) = files[position];
            self.learn(file, &needs[at], first_rows, &meter).map(move |known| (position, known))
        };

        let mut learned = Vec::new();
        if let Some(mut wanted) = demand.first_rows.map(|rows| rows.max(1)) {
            while wanted > 0 && learned.len() < files.len() {
                let (position, known) = learn(learned.len(), Some(wanted)).await;
                wanted = wanted.saturating_sub(known.as_ref().map_or(0, |known| known.rows));
                learned.push((position, known));
            }
        } else {
            let passes = stream::iter(0..files.len()).map(|position| learn(position, None));
            learned = passes.buffer_unordered(self.workers.width()).collect().await;
            learned.sort_unstable_by_key(|(position, _)| *position);
        }

        let mut survey = Survey { indices: indices.iter().map(SurveyedIndex::empty).collect(), warnings: Vec::new() };
        if let [index] = &mut survey.indices[..] {
            index.chunks.reserve(learned.iter().flat_map(|(_, known)| known).map(|known| known.parts.len()).sum());
        }
        for (position, known) in learned {
            let (at, _, partition) = files[position];
            match known {
                Ok(known) => {
                    survey.skip_records(&known, permissive)?;
                    survey.indices[at].add_profiles(&known, partition, &needs[at].demand);
                    survey.indices[at].chunks.extend(Chunk::all_of(self, &indices[at], &known, partition));
                }
                Err(Error::BadFile { file, reason }) if permissive => {
                    let message = "files that cannot be read were skipped";
                    survey.warn(WarningKind::BadFile, 1, message, || format!("{file}: {reason}"));
                }
                Err(error) => return Err(error),
            }
        }
        self.survey_live(indices, demand, &mut survey.indices).await?;
        Ok(survey)
    }
}

impl Survey {
    fn skip_records(&mut self, known: &Known, permissive: bool) -> Result<()> {
        if let Some(BadRecords { line, reason, text, .. }) = known.bad.clone().filter(|_| !permissive) {
            return Err(Error::BadRecord { place: known.input.place(line), reason, text });
        }
        for BadRecords { count, line, reason, text } in known.bad.iter().chain(&known.unfinished) {
            let example = || format!("{text} at {} ({reason})", known.input.place(*line));
            self.warn(WarningKind::BadRecord, *count, "lines that are not whole records were skipped", example);
        }
        Ok(())
    }

    fn warn(&mut self, kind: WarningKind, count: u64, message: &str, example: impl FnOnce() -> String) {
        match self.warnings.iter_mut().find(|warning| warning.kind == kind) {
            Some(warning) => warning.count += count,
            None => {
                let (message, example) = (message.to_owned(), Some(example()));
                self.warnings.push(Warning { kind, field: None, count, message, example });
            }
        }
    }
}

impl SurveyedIndex {
    fn empty(index: &Index) -> SurveyedIndex {
        let (name, mapping) = (index.name().to_owned(), index.mapping.as_ref().clone());
        SurveyedIndex { schema: IndexSchema { name, mapping, profiles: Default::default() }, chunks: Vec::new() }
    }

    fn add_profiles(&mut self, known: &Known, partition: &Partition, demand: &Demand) {
        let own = known.profiles.iter().map(|(path, profile)| (path.as_str(), *profile));
        let of_folders = partition.profiles().filter(|_| !known.parts.is_empty());
        let profiles = own.filter(|(path, _)| !partition.has(path)).chain(of_folders);
        for (path, profile) in profiles.filter(|(path, _)| demand.covers(path)) {
            match self.schema.profiles.get_mut(path) {
                Some(merged) => merged.merge(profile),
                None => drop(self.schema.profiles.insert(path.to_owned(), profile)),
            }
        }
    }
}
