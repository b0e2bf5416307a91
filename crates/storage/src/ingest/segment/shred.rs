//! Takes documents apart: each path's values, and the rest with holes.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use leeway_values::{Kinds, Profile};

use super::{FIRST_SLOT, HOLE, MAX_STORED_PATHS, Origins, Segment, SourceName};
use crate::json::cells::{Cell, Token};
use crate::json::paths::PathId;
use crate::json::scalar::Scalars;
use crate::json::split::{Block, Splitter};
use crate::json::{BadLines, Lines, Request, TooManyKeys, observe};

/// Gathers the documents of one segment.
pub struct Shredder {
    splitter: Splitter,
    parts: Parts,
    origins: Origins,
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
    /// Of the block being read: the start, the end and the number of the stored path.
    holes: Vec<(u32, u32, u32)>,
    scalars: Scalars,
    /// The rows of the texts fed before this one.
    earlier_rows: u32,
}

#[derive(Default)]
struct Seen {
    profile: Profile,
    slot: Option<usize>,
    /// How many rows have an object there, and the row after the last.
    objects: (u32, u32),
}

impl Shredder {
    pub fn new() -> Shredder {
        let splitter = Splitter::new(&Request { profile_all: true, ..Request::default() });
        Shredder { splitter, parts: Parts::default(), origins: Origins::default() }
    }

    /// Takes whole lines of NDJSON. Each row among them must then be given its origin.
    pub fn feed(&mut self, lines: &[u8]) -> (u32, Lines, Option<BadLines>) {
        self.splitter.feed(lines, |block| self.parts.take(block));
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
        let Shredder { splitter, parts, origins } = self;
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
    fn take(&mut self, block: &Block) {
        self.holes.clear();
        for (path, cells) in block.cells.iter() {
            self.take_path(block.text, path, cells);
        }
        // They are in runs, which this sort merges.
        self.holes.sort_by_key(|hole| hole.0);
        let mut holes = self.holes.as_slice();
        for (start, end) in block.rows {
            let line = block.text[*start as usize..*end as usize].trim_ascii_start();
            let mut at = *end as usize - line.len();
            while let [(hole_start, hole_end, slot), later @ ..] = holes
                && hole_start < end
            {
                self.rest.push_str(&block.text[at..*hole_start as usize]);
                self.rest.push(HOLE.into());
                self.rest.extend(char::from_u32(FIRST_SLOT + slot));
                (at, holes) = (*hole_end as usize, later);
            }
            self.rest.push_str(block.text[at..*end as usize].trim_ascii_end());
            self.rest_ends.push(self.rest.len());
        }
    }

    fn take_path(&mut self, text: &str, path: PathId, cells: &[Cell]) {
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
                values.text.push_str(&text[cell.span()]);
                self.holes.push((cell.start, cell.end, *slot));
            } else if cell.is_object() && seen.objects.1 <= row {
                seen.objects = (seen.objects.0 + 1, row + 1);
            }
        }
    }
}

impl Values {
    /// With each value's text.
    pub fn iter(&self) -> impl Iterator<Item = (&Entry, std::ops::Range<usize>)> + Clone {
        self.entries.iter().scan(0, |end, entry| {
            let start = std::mem::replace(end, *end + entry.length as usize);
            Some((entry, start..*end))
        })
    }
}
