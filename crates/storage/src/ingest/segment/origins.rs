//! The file and line that each row of a segment came from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceName {
    pub file: Arc<str>,
    /// It has rows rather than lines.
    pub parquet: bool,
}

impl SourceName {
    /// `line` counts from 0.
    pub fn place(&self, line: u64) -> String {
        crate::formats::place(&self.file, self.parquet, line)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origins {
    rows: u32,
    files: Vec<SourceName>,
    /// The first row, the file, its line there, and how many lines lie between rows.
    runs: Vec<(u32, u32, u64, u64)>,
}

impl Origins {
    pub fn rows(&self) -> u32 {
        self.rows
    }

    pub fn push(&mut self, source: &SourceName, line: u64) {
        let is_same = |last: &SourceName| Arc::ptr_eq(&last.file, &source.file) || last == source;
        if !self.files.last().is_some_and(is_same) {
            self.files.push(source.clone());
        }
        let (row, file) = (self.rows, self.files.len() as u32 - 1);
        self.rows += 1;
        match self.runs.last_mut().filter(|run| run.1 == file && run.2 <= line) {
            Some((first, _, start, step)) if row == *first + 1 => *step = line - *start,
            Some((first, _, start, step)) if line - *start == u64::from(row - *first) * *step => {}
            _ => self.runs.push((row, file, line, 0)),
        }
    }

    pub fn get(&self, row: u32) -> Option<(&SourceName, u64)> {
        let (first, file, start, step) = *self.runs[..self.runs.partition_point(|run| run.0 <= row)].last()?;
        Some((self.files.get(file as usize)?, start.saturating_add(step.saturating_mul((row - first).into()))))
    }

    pub fn weight(&self) -> usize {
        size_of_val(&self.runs[..])
            + self.files.iter().map(|source| size_of_val(source) + source.file.len()).sum::<usize>()
    }

    pub fn has_one_file(&self) -> bool {
        self.files.len() == 1
    }
}
