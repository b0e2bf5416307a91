//! The fast path: follows the learned steps through a block, and notes the values that matter.

use super::cells::{Cell, Cells, Token};
use super::paths::{Paths, ROOT};
use super::shapes::{Mark, Role, START, Shapes, StepId};
use super::tokens::Tokens;
use super::unchecked::with_best_instructions;

pub struct Walk<'a> {
    pub shapes: &'a mut Shapes,
    pub paths: &'a mut Paths,
    pub cells: &'a mut Cells,
    /// Where each row of the block starts and ends.
    pub rows: &'a mut Vec<(u32, u32)>,
    pub first_row: u32,
}

impl Walk<'_> {
    /// Reads lines from `start` for as long as it can prove them records in which no path that matters comes twice.
    /// Returns where it stopped.
    pub fn lines(&mut self, tokens: Tokens, mut start: usize) -> usize {
        with_best_instructions(
            #[inline(always)]
            || self.follow(tokens, &mut start),
        );
        self.cells.take_back_line();
        start
    }

    /// Never ends but by failing, if only for want of text.
    #[inline(always)]
    fn follow(&mut self, tokens: Tokens, line: &mut usize) -> Option<()> {
        let (mut id, mut at) = (START, *line);
        let mut row = self.first_row + self.rows.len() as u32;
        // Where the line began, and each object on the way that is an element: a path may come once in each.
        let mut scopes = [at as u32; 256];
        loop {
            id = match self.shapes.predict(id, tokens, at) {
                Some(next) => next,
                None => match self.shapes.recall(id, tokens, at) {
                    Some(next) => next,
                    None => self.learn(id, tokens, at)?,
                },
            };
            let step = &self.shapes.steps[id as usize];
            let start = at + step.length as usize;
            let token;
            // Strings are the most common by far, and a plain branch is cheaper than a jump table.
            if step.mark == Mark::String {
                let (end, escaped) = tokens.string(start)?;
                (at, token) = (end, if escaped { Token::Escaped } else { Token::String });
            } else {
                (at, token) = match step.mark {
                    Mark::Number => (tokens.number(start)?, Token::Number),
                    Mark::Negative => (tokens.number(start + 1)?, Token::Number),
                    Mark::Boolean => (tokens.boolean(start)?, Token::Boolean),
                    Mark::Null => (tokens.null(start)?, Token::Null),
                    Mark::Array => (start + 1, Token::Array),
                    Mark::Object | Mark::Close | Mark::String => (start + 1, Token::Object),
                    Mark::LineEnd => {
                        self.cells.keep_line();
                        self.rows.push((*line as u32, start as u32));
                        (at, row) = (start + 1, row + 1);
                        (*line, scopes[0]) = (at, at as u32);
                        continue;
                    }
                };
            }
            if step.role == Role::Ignored {
                continue;
            }
            let (scope, repeated) = (usize::from(step.scope), step.scope > 0);
            let cell = Cell { row, start: start as u32, end: at as u32, token, element: false, repeated };
            if step.role != Role::Member {
                match step.role {
                    Role::Close => {
                        let track = &mut self.cells.tracks[step.path as usize];
                        track.cells[track.member].end = cell.end;
                        continue;
                    }
                    Role::Element => {
                        scopes[(scope + 1) % scopes.len()] = cell.start;
                        self.cells.push(step.path, Cell { element: true, ..cell });
                        continue;
                    }
                    _ => {
                        for path in self.shapes.implied(id) {
                            self.cells.push(*path, Cell { token: Token::Dotted, ..cell });
                        }
                        if step.path == ROOT {
                            continue;
                        }
                    }
                }
            }
            if self.cells.push_member(step.path, cell) > scopes[scope] {
                return None;
            }
        }
    }

    #[cold]
    fn learn(&mut self, last: StepId, tokens: Tokens, at: usize) -> Option<StepId> {
        let id = self.shapes.learn(last, tokens, at, self.paths);
        self.cells.make_room(self.paths.count());
        id
    }
}
