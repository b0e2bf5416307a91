//! Takes documents apart: each path's values, and the rest with holes.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use leeway_values::{Kinds, Profile};

use super::{FIRST_SLOT, HOLE, MAX_STORED_PATHS, Origins, Segment, SourceName};
use crate::json::cells::{Cell, Token};
use crate::json::paths::PathId;
use crate::json::scalar::Scalars;
use crate::json::split::{Block, Splitter};
use crate::json::{BadLines, Lines, Request, TooManyKeys, observe};

/// So much text tells how large the buffers will get. Growing them by steps touches twice the memory.
const SAMPLE_BYTES: u64 = 1 << 20;

/// Gathers the documents of one segment.
pub struct Shredder {
    splitter: Splitter,
    parts: Parts,
    origins: Origins,
    expected_bytes: u64,
    fed_bytes: u64,
}

/// One path's values.
#[derive(Default)]
pub struct Values {
    pub kinds: Kinds,
    pub entries: Vec<Entry>,
    /// As written, one after another.
    pub text: String,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    pub kinds: Kinds,
    /// As [`Scalars::classify`] gives it.
    pub word: i64,
    pub length: u32,
    pub token: Token,
}

#[derive(Default)]
struct Parts {
    paths: IndexMap<PathId, Seen, RandomState>,
    stored: Vec<(PathId, Values)>,
    /// Each document with its holes, one after another.
    rest: String,
    rest_ends: Vec<usize>,
    /// Of the block being read, path by path.
    found: Vec<Hole>,
    /// The same, row by row.
    holes: Vec<Hole>,
    scalars: Scalars,
    /// The rows of the texts fed before this one.
    earlier_rows: u32,
}

#[derive(Clone, Copy, Default)]
struct Hole {
    /// Counted from the block's first.
    row: u32,
    start: u32,
    end: u32,
    /// The number of the stored path.
    slot: u32,
}

#[derive(Default)]
struct Seen {
    profile: Profile,
    slot: Option<usize>,
    /// How many rows have an object there, and the row after the last.
    objects: (u32, u32),
}

impl Shredder {
    /// For about so many bytes of NDJSON.
    pub fn new(expected_bytes: u64) -> Shredder {
        let splitter = Splitter::new(&Request { profile_all: true, ..Request::default() });
        Shredder { splitter, parts: Parts::default(), origins: Origins::default(), expected_bytes, fed_bytes: 0 }
    }

    /// Takes whole lines of NDJSON. Each row among them must then be given its origin.
    pub fn feed(&mut self, lines: &[u8]) -> (u32, Lines, Option<BadLines>) {
        self.splitter.feed(lines, |block| self.parts.take(block));
        let was_unsure = self.fed_bytes < SAMPLE_BYTES;
        self.fed_bytes += lines.len() as u64;
        if was_unsure && self.fed_bytes >= SAMPLE_BYTES {
            self.parts.reserve(self.expected_bytes.div_ceil(self.fed_bytes) as usize);
        }
        let (rows, lines, bad) = self.splitter.finish();
        self.parts.earlier_rows += rows as u32;
        (rows as u32, lines, bad)
    }

    pub fn add_origin(&mut self, source: &SourceName, line: u64) {
        self.origins.push(source, line);
    }

    pub fn rows(&self) -> u32 {
        self.parts.earlier_rows
    }

    /// The Parquet file.
    pub fn finish(self) -> Result<Vec<u8>, String> {
        let Shredder { splitter, parts, origins, .. } = self;
        if splitter.paths.overflowed {
            return Err(TooManyKeys.to_string());
        }
        let name = |path: PathId| splitter.paths.get(path).name.to_string();
        let mut segment = Segment::new(origins);
        for (path, seen) in &parts.paths {
            segment.profiles.insert(name(*path), seen.profile);
            segment.always_objects.extend((seen.objects.0 == parts.earlier_rows).then(|| name(*path)));
        }
        let stored = parts.stored.into_iter().map(|(path, values)| (name(path), values)).collect();
        segment.write(stored, &parts.rest, &parts.rest_ends).map_err(|error| error.to_string())
    }
}

impl Parts {
    fn reserve(&mut self, times: usize) {
        self.rest.reserve(self.rest.len() * times);
        for (_, values) in &mut self.stored {
            values.entries.reserve(values.entries.len() * times);
            values.text.reserve(values.text.len() * times);
        }
    }

    fn take(&mut self, block: &Block) {
        self.found.clear();
        for (path, cells) in block.cells.iter() {
            self.take_path(block, path, cells);
        }
        let mut first = 0;
        for ((start, end), last) in block.rows.iter().zip(self.sort_holes_by_row(block.rows.len())) {
            let holes = &mut self.holes[std::mem::replace(&mut first, last)..last];
            holes.sort_unstable_by_key(|hole| hole.start);
            let line = block.text[*start as usize..*end as usize].trim_ascii_start();
            let mut at = *end as usize - line.len();
            for hole in holes {
                append(&mut self.rest, block.text, at..hole.start as usize);
                self.rest.push(HOLE.into());
                self.rest.extend(char::from_u32(FIRST_SLOT + hole.slot));
                at = hole.end as usize;
            }
            self.rest.push_str(block.text[at..*end as usize].trim_ascii_end());
            self.rest_ends.push(self.rest.len());
        }
    }

    /// Tells where each row's end.
    fn sort_holes_by_row(&mut self, rows: usize) -> Vec<usize> {
        let (mut next, mut total) = (vec![0; rows], 0);
        self.found.iter().for_each(|hole| next[hole.row as usize] += 1);
        next.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        self.holes.resize(total, Hole::default());
        for hole in &self.found {
            self.holes[next[hole.row as usize]] = *hole;
            next[hole.row as usize] += 1;
        }
        next
    }

    fn take_path(&mut self, block: &Block, path: PathId, cells: &[Cell]) {
        let text = block.text;
        let seen = self.paths.entry(path).or_default();
        let is_stored = |cell: &Cell| cell.is_value() && !cell.repeated && cell.token != Token::Object;
        if seen.slot.is_none() && self.stored.len() < MAX_STORED_PATHS && cells.iter().any(is_stored) {
            seen.slot = Some(self.stored.len());
            self.stored.push((path, Values::default()));
        }
        let mut stored = seen.slot.map(|slot| (slot as u32, &mut self.stored[slot].1));
        for cell in cells {
            let (kinds, word) = self.scalars.classify(text, *cell);
            observe(&mut seen.profile, *cell, kinds);
            let row = self.earlier_rows + cell.row;
            if let Some((slot, values)) = stored.as_mut().filter(|_| is_stored(cell)) {
                values.kinds |= kinds;
                values.entries.push(Entry { row, kinds, word, length: cell.end - cell.start, token: cell.token });
                append(&mut values.text, text, cell.span());
                self.found.push(Hole {
                    row: cell.row - block.first_row,
                    start: cell.start,
                    end: cell.end,
                    slot: *slot,
                });
            } else if cell.is_object() && seen.objects.1 <= row {
                seen.objects = (seen.objects.0 + 1, row + 1);
            }
        }
    }
}

/// A copy of fixed length needs no call.
#[inline(always)]
fn append(out: &mut String, text: &str, span: Range<usize>) {
    const COPIED: usize = 32;
    match text.get(span.start..span.start + COPIED) {
        Some(padded) if span.len() <= COPIED => {
            out.push_str(padded);
            out.truncate(out.len() - COPIED + span.len());
        }
        _ => out.push_str(&text[span]),
    }
}

impl Values {
    /// With each value's text.
    pub fn iter(&self) -> impl Iterator<Item = (&Entry, Range<usize>)> + Clone {
        self.entries.iter().scan(0, |end, entry| {
            let start = std::mem::replace(end, *end + entry.length as usize);
            Some((entry, start..*end))
        })
    }
}
