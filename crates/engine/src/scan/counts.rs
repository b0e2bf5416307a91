//! A scan's counts as plain numbers, which a worker can send.

use std::fmt;

use datafusion::physical_plan::metrics::Count;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Scan;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts(Vec<(String, usize)>);

impl Scan {
    pub fn counts(&self) -> Counts {
        let read = self.tally.files_read.lock().len();
        let skipped = self.parts.iter().map(|part| part.chunk.file()).unique().count() - read;
        let counters = self.counters().map(|(name, counter)| (name, counter.value()));
        let all = counters.into_iter().chain([("files_read", read), ("files_skipped", skipped)]);
        Counts(all.map(|(name, count)| (name.to_owned(), count)).collect())
    }

    /// Adds what another scan has counted between two times.
    pub fn add_counts(&self, before: &Counts, after: &Counts) {
        for (name, counter) in self.counters() {
            counter.add(after.get(name).saturating_sub(before.get(name)));
        }
    }

    fn counters(&self) -> [(&'static str, &Count); 6] {
        let tally = &self.tally;
        [
            ("bytes_read", &tally.bytes_read),
            ("bytes_skipped", &tally.bytes_skipped),
            ("rows_read", &tally.rows_read),
            ("rows_skipped", &tally.rows_skipped),
            ("chunks_read", &tally.chunks_read),
            ("chunks_skipped", &tally.chunks_skipped),
        ]
    }
}

impl Counts {
    fn get(&self, name: &str) -> usize {
        self.0.iter().find(|(own, _)| own == name).map_or(0, |(_, count)| *count)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().map(|(name, count)| format!("{name}={count}")).format(", "))
    }
}
