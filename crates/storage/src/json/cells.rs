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
    /// Not known for an object or array that is an element.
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

    /// Whether it is a value written at the path itself.
    #[inline(always)]
    pub fn is_value(self) -> bool {
        !self.element && !matches!(self.token, Token::Null | Token::Dotted)
    }
}

/// One path's cells, in the order written.
#[derive(Default)]
pub struct Track {
    pub cells: Vec<Cell>,
    /// The last cell that a key led to.
    pub member: usize,
    /// Where that began. It stays when the cell is taken back, and is 0 before the first.
    pub member_start: u32,
}

#[derive(Default)]
pub struct Cells {
    /// For each path.
    pub tracks: Vec<Track>,
    /// Each path that has cells, once.
    touched: Vec<PathId>,
    /// The path of each cell of the line being read.
    line: Vec<PathId>,
}

impl Cells {
    pub fn make_room(&mut self, paths: usize) {
        self.tracks.resize_with(paths, Track::default);
    }

    #[inline(always)]
    pub fn push(&mut self, path: PathId, cell: Cell) -> &mut Track {
        let track = &mut self.tracks[path as usize];
        if track.cells.is_empty() {
            self.touched.push(path);
        }
        track.cells.push(cell);
        self.line.push(path);
        track
    }

    /// Adds a value that a key led to, and tells where the path's previous one began.
    #[inline(always)]
    pub fn push_member(&mut self, path: PathId, cell: Cell) -> u32 {
        let track = self.push(path, cell);
        track.member = track.cells.len() - 1;
        std::mem::replace(&mut track.member_start, cell.start)
    }

    #[inline(always)]
    pub fn keep_line(&mut self) {
        self.line.clear();
    }

    pub fn take_back_line(&mut self) {
        for path in self.line.drain(..).rev() {
            let track = &mut self.tracks[path as usize];
            track.cells.pop();
            if track.cells.is_empty() {
                track.member_start = 0;
                self.touched.pop();
            }
        }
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
