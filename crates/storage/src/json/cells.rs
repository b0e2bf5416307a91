//! Where each path's values lie in one block.

use std::ops::Range;

use super::paths::PathId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Null,
    Boolean,
    Number,
    String,
    /// A string with escapes.
    Escaped,
    Object,
    Array,
    /// No value, but a dotted key passes through the path.
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Counted from the chunk's start.
    pub row: u32,
    pub start: u32,
    pub end: u32,
    pub token: Token,
    /// It is within an array that was written at the path.
    pub element: bool,
    /// The path leads through an array of objects.
    pub repeated: bool,
}

impl Cell {
    #[inline(always)]
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether it is an object in no array, or a dotted key that stands for one.
    #[inline(always)]
    pub fn is_object(self) -> bool {
        !self.element && !self.repeated && matches!(self.token, Token::Object | Token::Dotted)
    }

    /// Whether it is a value written at the path itself.
    #[inline(always)]
    pub fn is_value(self) -> bool {
        !self.element && !matches!(self.token, Token::Null | Token::Dotted)
    }
}

/// One path's cells, in the order written.
#[derive(Default)]
struct Track {
    cells: Vec<Cell>,
    /// Where the last value that a key led to began, or 0.
    member_start: u32,
}

#[derive(Default)]
pub struct Cells {
    /// For each path.
    tracks: Vec<Track>,
    /// Each path that has cells, once.
    touched: Vec<PathId>,
}

impl Cells {
    pub fn make_room(&mut self, paths: usize) {
        self.tracks.resize_with(paths, Track::default);
    }

    /// Returns all the path's cells.
    #[inline(always)]
    pub fn push(&mut self, path: PathId, cell: Cell) -> &mut [Cell] {
        let track = self.track(path);
        track.cells.push(cell);
        &mut track.cells
    }

    /// Adds a value that a key led to, and tells where the path's previous one began.
    #[inline(always)]
    pub fn push_member(&mut self, path: PathId, cell: Cell) -> u32 {
        let track = self.track(path);
        track.cells.push(cell);
        std::mem::replace(&mut track.member_start, cell.start)
    }

    #[inline(always)]
    fn track(&mut self, path: PathId) -> &mut Track {
        let track = &mut self.tracks[path as usize];
        if track.cells.is_empty() {
            std::hint::cold_path();
            self.touched.push(path);
        }
        track
    }

    /// Removes the cells of `row`, which must be the last. It takes as long as `clear`.
    pub fn take_back(&mut self, row: u32) {
        self.touched.retain(|path| {
            let track = &mut self.tracks[*path as usize];
            while track.cells.pop_if(|cell| cell.row == row).is_some() {}
            track.member_start = 0;
            !track.cells.is_empty()
        });
    }

    /// The paths that have cells, in the order first seen.
    pub fn iter(&self) -> impl Iterator<Item = (PathId, &[Cell])> {
        self.touched.iter().map(|path| (*path, self.tracks[*path as usize].cells.as_slice()))
    }

    pub fn clear(&mut self) {
        for path in self.touched.drain(..) {
            let track = &mut self.tracks[path as usize];
            track.cells.clear();
            track.member_start = 0;
        }
    }
}
