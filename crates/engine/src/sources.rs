//! The chunks that one query reads, and the row ids that lead back to them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use leeway_plan::ir::Scan;
use leeway_storage::{Chunk, SurveyedIndex};
use leeway_values::IndexSchema;

/// Every chunk of every source, in source order.
#[derive(Debug, Default)]
pub struct Sources {
    chunks: Arc<Vec<Chunk>>,
    /// For each source, its indices' names and chunks.
    indices: Vec<Vec<(String, Range<usize>)>>,
    /// In place of both, those chunks that came with a plan, by their ordinals.
    received: HashMap<usize, Chunk>,
}

/// A chunk as one scan sees it.
#[derive(Clone, Debug)]
pub struct Part {
    pub chunk: Chunk,
    /// Its place among all the query's chunks.
    pub ordinal: usize,
    /// Which of the scan's indices it belongs to.
    pub index: usize,
}

impl Sources {
    pub fn received(chunks: HashMap<usize, Chunk>) -> Sources {
        Sources { received: chunks, ..Sources::default() }
    }

    pub fn chunk(&self, ordinal: usize) -> Option<&Chunk> {
        self.chunks.get(ordinal).or_else(|| self.received.get(&ordinal))
    }

    /// Adds a source, and gives back its indices' schemas.
    pub fn push(&mut self, indices: Vec<SurveyedIndex>) -> Vec<IndexSchema> {
        let (all, mut ranges) = (Arc::make_mut(&mut self.chunks), Vec::new());
        let schemas = indices.into_iter().map(|SurveyedIndex { schema, chunks }| {
            ranges.push((schema.name.clone(), all.len()..all.len() + chunks.len()));
            if all.is_empty() {
                *all = chunks;
            } else {
                all.extend(chunks);
            }
            schema
        });
        let schemas = schemas.collect();
        self.indices.push(ranges);
        schemas
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// The same sources, of which scans read only the chunks at these places.
    pub fn only(&self, kept: Range<usize>) -> Sources {
        let mut indices = self.indices.clone();
        for (_, range) in indices.iter_mut().flatten() {
            *range = range.start.max(kept.start)..range.end.min(kept.end);
        }
        Sources { chunks: self.chunks.clone(), indices, ..Sources::default() }
    }

    pub fn parts(&self, scan: &Scan) -> Vec<Part> {
        let mut parts = Vec::new();
        for (name, range) in self.indices.get(scan.source).into_iter().flatten() {
            if let Ok(index) = scan.indices.binary_search(name) {
                parts.extend(range.clone().map(|ordinal| Part { chunk: self.chunks[ordinal].clone(), ordinal, index }));
            }
        }
        parts
    }

    /// The file and line of a row id.
    pub fn place(&self, id: i64) -> Option<String> {
        let (chunk, row) = (self.chunk(usize::try_from(id >> 32).ok()?)?, id as u32 as usize);
        (row < chunk.rows() || chunk.is_live()).then(|| chunk.place(row))
    }
}

impl Part {
    /// The ids of its other rows count up from this.
    pub fn first_row_id(&self) -> i64 {
        (self.ordinal as i64) << 32
    }

    /// No row has a greater id. A cluster's rows leave gaps.
    pub fn last_row_id(&self) -> i64 {
        self.first_row_id() + if self.chunk.is_live() { u32::MAX.into() } else { self.chunk.rows() as i64 - 1 }
    }
}
