//! From a chunk's rows back to its lines.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ingest::segment::Origins;
use crate::json::Lines;

/// Everything counts from 0 within the chunk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Places {
    /// From rows to the lines of the NDJSON that was read.
    lines: Steps,
    /// From those to the lines of the file.
    origins: Steps,
    /// For plain NDJSON, the blocks that it was read in.
    pub blocks: Blocks,
    /// For a segment, where its rows were ingested from.
    pub ingested: Option<Arc<Origins>>,
}

impl Places {
    pub fn new(lines: &Lines, origins: Steps) -> Places {
        let mut steps = Steps::default();
        for (earlier, &skipped) in lines.skipped.iter().enumerate() {
            steps.set(skipped - earlier as u32, skipped + 1);
        }
        Places { lines: steps, origins, ..Places::default() }
    }

    pub fn of_segment(origins: Arc<Origins>) -> Places {
        Places { ingested: Some(origins), ..Places::default() }
    }

    pub fn ndjson_line(&self, row: u32) -> u32 {
        self.lines.get(row)
    }

    pub fn file_line(&self, row: u32) -> u32 {
        self.origins.get(self.lines.get(row))
    }

    pub fn weight(&self) -> usize {
        size_of_val(&self.lines.0[..])
            + size_of_val(&self.origins.0[..])
            + size_of_val(&self.blocks.0[..])
            + self.ingested.as_deref().map_or(0, Origins::weight)
    }
}

/// Runs of whole lines: the line after each, and its bytes in the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blocks(pub Vec<(u32, Range<u64>)>);

impl Blocks {
    /// The blocks that hold some ascending lines, and those lines' numbers if the blocks were all the text. `None` if
    /// that would save little.
    pub fn holding(&self, lines: &[u32]) -> Option<(Vec<Range<u64>>, Vec<u32>)> {
        let (mut ranges, mut renumbered, mut start, mut left_out) = (Vec::new(), Vec::new(), 0, 0);
        for (end, bytes) in &self.0 {
            let rest = &lines[renumbered.len()..];
            match &rest[..rest.partition_point(|line| line < end)] {
                [] => left_out += end.checked_sub(start)?,
                held => {
                    renumbered.extend(held.iter().map(|line| line - left_out));
                    ranges.push(bytes.clone());
                }
            }
            start = *end;
        }
        (ranges.len() * 2 < self.0.len()).then_some((ranges, renumbered))
    }
}

/// A sequence that mostly rises by one, held as the positions where it does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Steps(Vec<(u32, u32)>);

impl Steps {
    /// No later position may have been set.
    pub fn set(&mut self, position: u32, value: u32) {
        self.0.pop_if(|(last, _)| *last == position);
        if self.0.last().map_or(position, |(last, at_last)| at_last + (position - last)) != value {
            self.0.push((position, value));
        }
    }

    pub fn get(&self, position: u32) -> u32 {
        let earlier = &self.0[..self.0.partition_point(|(step, _)| *step <= position)];
        earlier.last().map_or(position, |(step, value)| value.saturating_add(position - step))
    }
}
