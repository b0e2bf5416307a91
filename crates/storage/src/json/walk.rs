//! The fast path: indexes lines, then visits only the keys that may matter and notes their values.

use super::Request;
use super::cells::{Cell, Cells, Token};
use super::index::{Container, Index};
use super::keys::{Keys, Sieve};
use super::paths::{PathId, Paths, ROOT};
use super::unchecked::{Simd, Work, run_fastest};

/// What is kept from one walk to the next.
pub struct Walker {
    index: Index,
    keys: Keys,
    sieve: Sieve,
    /// The keys that pass the sieve.
    candidates: Vec<usize>,
    /// For each container.
    objects: Vec<Object>,
}

/// An object whose members may matter.
#[derive(Clone, Copy)]
struct Object {
    path: PathId,
    row: u32,
    /// The start of its document, or of the innermost element that holds it. A path may come once in each.
    scope: u32,
    repeated: bool,
}

const IGNORED: Object = Object { path: PathId::MAX, row: 0, scope: 0, repeated: false };

/// One walk, over some whole lines of a block.
pub struct Walk<'a> {
    /// From the first of them to the block's end.
    pub text: &'a [u8],
    pub length: usize,
    /// Where the first lies in the block.
    pub offset: u32,
    pub first_row: u32,
    pub paths: &'a mut Paths,
    pub cells: &'a mut Cells,
    /// Where each row of the block starts and ends.
    pub rows: &'a mut Vec<(u32, u32)>,
}

impl Walker {
    pub fn new(request: &Request) -> Walker {
        let paths = request.columns.iter().map(|(path, _)| path).chain(&request.profiled);
        let parts: Vec<_> = paths.flat_map(|path| path.split('.')).collect();
        let index = Index::new((!request.profile_all).then_some(&parts));
        let (keys, candidates, objects) = Default::default();
        Walker { index, keys, sieve: Sieve::new(&parts), candidates, objects }
    }

    /// Reads lines for as long as it can prove them records in which no path that matters comes twice. Returns the
    /// length of those.
    pub fn walk(&mut self, walk: Walk) -> usize {
        run_fastest((self, walk))
    }

    /// Notes the members of the lines that were indexed, up to the first row in which a path comes twice.
    #[inline(always)]
    fn visit(&mut self, walk: &mut Walk) -> Result<(), u32> {
        let Walker { index, keys: known, sieve, candidates, objects } = self;
        let end = index.lines.last().map_or(0, |line| line.newline);
        objects.clear();
        objects.resize(index.containers(), IGNORED);
        for (row, line) in (walk.first_row..).zip(&index.lines) {
            objects[line.document as usize] =
                Object { path: ROOT, row, scope: walk.offset + line.start, repeated: false };
        }
        let mut visitor = Visitor {
            index,
            known,
            objects,
            text: walk.text,
            offset: walk.offset,
            paths: walk.paths,
            cells: walk.cells,
        };
        if visitor.paths.get(ROOT).profiled {
            for key in index.candidates(end) {
                visitor.member(key)?;
            }
            return Ok(());
        }

        let keys = index.candidates(end);
        candidates.resize(keys.len() + 1, 0);
        let (candidates, mut count) = (candidates.as_mut_slice(), 0);
        for key in keys {
            candidates[count] = key;
            count += usize::from(sieve.passes(&walk.text[key + 1..]));
        }
        // Every key matters up to `until`: within a profiled object, or where an escape may hide a name.
        let mut until = 0;
        if index.has_escaped_key && index.next_key(0) < end as usize {
            (candidates[0], count, until) = (index.next_key(0), 1, end as usize);
        }
        let mut done = 0;
        for candidate in &candidates[..count] {
            let mut key = *candidate;
            while key >= done {
                until = visitor.member(key)?.max(until);
                done = key + 1;
                if until > key {
                    key = Some(index.next_key(done)).filter(|next| *next < until).unwrap_or(key);
                }
            }
        }
        Ok(())
    }
}

impl Work for (&mut Walker, Walk<'_>) {
    type Output = usize;

    #[inline(always)]
    fn run(self, simd: impl Simd) -> usize {
        let (walker, mut walk) = self;
        walker.index.build(simd, walk.text, walk.length);
        if let Err(row) = walker.visit(&mut walk) {
            walk.cells.take_back(row);
            walker.index.lines.truncate((row - walk.first_row) as usize);
        }
        walk.cells.keep();
        let lines = &walker.index.lines;
        walk.rows.extend(lines.iter().map(|line| (walk.offset + line.start, walk.offset + line.newline)));
        lines.last().map_or(0, |line| line.newline as usize + 1)
    }
}

struct Visitor<'a> {
    index: &'a Index,
    known: &'a mut Keys,
    objects: &'a mut [Object],
    text: &'a [u8],
    offset: u32,
    paths: &'a mut Paths,
    cells: &'a mut Cells,
}

impl Visitor<'_> {
    /// Notes the value of the key at `at`. Returns the place up to which every key matters now, if there is one, or
    /// fails with the row if the path has come before.
    #[inline(always)]
    fn member(&mut self, at: usize) -> Result<usize, u32> {
        let object = self.objects[self.index.container_of(at)];
        if object.path == IGNORED.path {
            return Ok(0);
        }
        let start = self.index.next_start(at + 1);
        let key = match self.known.get(object.path, &self.text[at..], start - at) {
            Some(key) => key,
            None => {
                let key = self.known.learn(object.path, &self.text[at..start], self.paths);
                self.cells.make_room(self.paths.count());
                key
            }
        };
        for path in &key.implied {
            self.cells.push(*path, cell(object, self.offset, start, start, Token::Dotted));
        }
        let Some(path) = key.path else { return Ok(0) };
        let (token, end, container) = self.value(start);
        if self.cells.push_member(path, cell(object, self.offset, start, end, token)) > object.scope {
            return Err(object.row);
        }
        let Some(container) = container else { return Ok(0) };
        if token == Token::Object {
            self.objects[container] = Object { path, ..object };
        } else {
            self.elements(Object { path, ..object }, start, end);
        }
        Ok(if self.paths.get(path).profiled { end } else { 0 })
    }

    /// Notes the elements of an array, and of the arrays in it.
    #[inline(always)]
    fn elements(&mut self, array: Object, start: usize, array_end: usize) {
        let mut start = self.index.next_start(start + 1);
        while start < array_end {
            let (token, end, container) = self.value(start);
            let element = Cell { element: true, ..cell(array, self.offset, start, end, token) };
            self.cells.push(array.path, element);
            if let (Token::Object, Some(container)) = (token, container) {
                self.objects[container] = Object { scope: element.start, repeated: true, ..array };
            }
            start = self.index.next_start(if token == Token::Array { start + 1 } else { end });
        }
    }

    #[inline(always)]
    fn value(&self, start: usize) -> (Token, usize, Option<Container>) {
        let token = TOKENS[usize::from(self.text[start])];
        if matches!(token, Token::Object | Token::Array) {
            let (container, end) = self.index.container_at(start);
            return (token, end, Some(container));
        }
        let (end, escaped) = self.index.scalar_end(self.text, start);
        (if escaped { Token::Escaped } else { token }, end, None)
    }
}

#[inline(always)]
fn cell(object: Object, offset: u32, start: usize, end: usize, token: Token) -> Cell {
    let Object { row, repeated, .. } = object;
    Cell { row, start: offset + start as u32, end: offset + end as u32, token, element: false, repeated }
}

/// By a value's first byte.
const TOKENS: [Token; 256] = {
    let mut tokens = [Token::Number; 256];
    tokens[b'"' as usize] = Token::String;
    tokens[b't' as usize] = Token::Boolean;
    tokens[b'f' as usize] = Token::Boolean;
    tokens[b'n' as usize] = Token::Null;
    tokens[b'{' as usize] = Token::Object;
    tokens[b'[' as usize] = Token::Array;
    tokens
};
