//! Lines that were written here from a table's rows, and so need no parsing: where each value lies is known.

use super::cells::{Cell, Cells, Token};
use super::paths::{Paths, ROOT};

/// Of one block, whose every line has the same keys, each with a scalar.
#[derive(Default)]
pub struct Table {
    pub keys: Vec<String>,
    /// Line by line: where each value starts and ends, and what it is.
    pub values: Vec<(u32, u32, Token)>,
    /// Where each line starts and ends.
    pub lines: Vec<(u32, u32)>,
}

impl Table {
    pub(super) fn note(&self, first_row: u32, paths: &mut Paths, cells: &mut Cells) {
        let resolve = |key: &String| {
            let mut implied = Vec::new();
            (paths.resolve(ROOT, key, &mut implied), implied)
        };
        let keys: Vec<_> = self.keys.iter().map(resolve).collect();
        cells.make_room(paths.count());
        for (row, values) in (first_row..).zip(self.values.chunks(keys.len().max(1))) {
            for ((path, implied), &(start, end, token)) in keys.iter().zip(values) {
                let cell = Cell { row, start, end, token, element: false, repeated: false };
                for path in implied {
                    cells.push(*path, Cell { end: start, token: Token::Dotted, ..cell });
                }
                if let Some(path) = path {
                    cells.push(*path, cell);
                }
            }
        }
    }
}
