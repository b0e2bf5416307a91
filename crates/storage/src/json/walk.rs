//! The fast path: indexes lines, then visits only the keys that may matter and notes their values.

use leeway_columns::{Simd, Work, run_fastest};

use super::Request;
use super::cells::{Cell, Cells, Token};
use super::index::{Container, Index, Map};
use super::keys::{Keys, Sieve, UNREAD};
use super::paths::{PathId, Paths, ROOT};

/// What is kept from one walk to the next.
pub struct Walker {
    index: Index,
    keys: Keys,
    sieve: Sieve,
    /// Where the keys to visit begin.
    candidates: Vec<u32>,
    members: Vec<Member>,
    /// For each container.
    objects: Vec<Object>,
}

/// What can be told of a key without knowing its path.
#[derive(Clone, Copy, Default)]
struct Member {
    key: u32,
    value: u32,
    container: u32,
    glance: u32,
}

impl Member {
    #[inline(always)]
    fn at(key: usize, map: &Map, text: &[u8]) -> Member {
        let (value, container) = (map.next_start(key + 1), map.container_of(key) as u32);
        Member { key: key as u32, value: value as u32, container, glance: Keys::glance(text, key..value) }
    }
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

const IGNORED: Object = Object { path: UNREAD, row: 0, scope: 0, repeated: false };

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
        let (candidates, members, objects) = Default::default();
        Walker { index, keys: Keys::new(), sieve: Sieve::new(&parts), candidates, members, objects }
    }

    /// Reads lines for as long as it can prove them records in which no path that matters comes twice. Returns the
    /// length of those.
    pub fn walk(&mut self, mut walk: Walk) -> usize {
        run_fastest(Indexing { index: &mut self.index, text: walk.text, length: walk.length });
        if let Err(row) = run_fastest(Noting(self, &mut walk)) {
            walk.cells.take_back(row);
            self.index.lines.truncate((row - walk.first_row) as usize);
        }
        let lines = &self.index.lines;
        walk.rows.extend(lines.iter().map(|line| (walk.offset + line.start, walk.offset + line.newline)));
        lines.last().map_or(0, |line| line.newline as usize + 1)
    }

    #[inline(always)]
    fn choose_keys(&mut self, walk: &Walk) {
        let end = self.index.lines.last().map_or(0, |line| line.newline);
        let keys = self.index.candidates(end);
        self.candidates.clear();
        if walk.paths.get(ROOT).profiled {
            self.candidates.extend(keys);
        } else if self.index.has_escaped_key {
            // An escape may hide any name.
            let map = self.index.map();
            let keys = std::iter::successors(Some(map.next_key(0)), |key| Some(map.next_key(key + 1)));
            self.candidates.extend(keys.map(|key| key as u32).take_while(|key| *key < end));
        } else {
            self.candidates.resize(keys.len(), 0);
            let (candidates, sieve, mut count) = (self.candidates.as_mut_slice(), &self.sieve, 0);
            for key in keys {
                candidates[count] = key;
                count += usize::from(sieve.passes(&walk.text[key as usize + 1..]));
            }
            self.candidates.truncate(count);
        }
    }
}

struct Indexing<'a> {
    index: &'a mut Index,
    text: &'a [u8],
    length: usize,
}

impl Work for Indexing<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, simd: impl Simd) {
        self.index.build(simd, self.text, self.length);
    }
}

/// Notes the members of the lines that were indexed, up to the first row in which a path comes twice.
struct Noting<'a, 'b>(&'a mut Walker, &'a mut Walk<'b>);

impl Work for Noting<'_, '_> {
    type Output = Result<(), u32>;

    #[inline(always)]
    fn run(self, _: impl Simd) -> Result<(), u32> {
        let Noting(walker, walk) = self;
        walker.choose_keys(walk);
        let Walker { index, keys: known, candidates, members, objects, .. } = walker;
        objects.clear();
        objects.resize(index.containers(), IGNORED);
        for (row, line) in (walk.first_row..).zip(&index.lines) {
            objects[line.document as usize] =
                Object { path: ROOT, row, scope: walk.offset + line.start, repeated: false };
        }
        let is_sieved = !walk.paths.get(ROOT).profiled && !index.has_escaped_key;
        let (map, text, offset) = (index.map(), walk.text, walk.offset);
        // In a loop of its own, the processor overlaps this for many keys.
        members.resize(candidates.len(), Member::default());
        for (member, key) in members.iter_mut().zip(candidates) {
            *member = Member::at(*key as usize, &map, text);
        }
        let mut visitor = Visitor { map, known, objects, text, offset, paths: walk.paths, cells: walk.cells };
        let mut done = 0;
        for member in members {
            let key = member.key as usize;
            if key >= done
                && let Some(end) = visitor.member(*member)?
                && is_sieved
            {
                let mut key = map.next_key(key + 1);
                while key < end {
                    visitor.member(Member::at(key, &map, text))?;
                    key = map.next_key(key + 1);
                }
                done = end;
            }
        }
        Ok(())
    }
}

struct Visitor<'a> {
    map: Map<'a>,
    known: &'a mut Keys,
    objects: &'a mut [Object],
    text: &'a [u8],
    offset: u32,
    paths: &'a mut Paths,
    cells: &'a mut Cells,
}

impl Visitor<'_> {
    /// Notes a member's value. Returns its end if all the keys in it matter, or
    /// fails with the row if the path has come before.
    #[inline(always)]
    fn member(&mut self, member: Member) -> Result<Option<usize>, u32> {
        let object = self.objects[member.container as usize];
        if object.path == UNREAD {
            return Ok(None);
        }
        let (at, start) = (member.key as usize, member.value as usize);
        let key = match self.known.guess(object.path, self.text, at..start, member.glance) {
            Some(key) => key,
            None => {
                let key = self.known.look_up(object.path, &self.text[at..start], member.glance, self.paths);
                self.cells.make_room(self.paths.count());
                key
            }
        };
        for path in key.implied() {
            self.cells.push(*path, cell(object, self.offset, start, start, Token::Dotted));
        }
        let path = key.path;
        if path == UNREAD {
            return Ok(None);
        }
        let (token, end, container) = self.value(start);
        if self.cells.push_member(path, cell(object, self.offset, start, end, token)) > object.scope {
            return Err(object.row);
        }
        let Some(container) = container else { return Ok(None) };
        if token == Token::Object {
            self.objects[container] = Object { path, ..object };
        } else {
            self.elements(Object { path, ..object }, start, end);
        }
        Ok(self.paths.get(path).profiled.then_some(end))
    }

    /// Notes the elements of an array, and of the arrays in it.
    #[inline(always)]
    fn elements(&mut self, array: Object, start: usize, array_end: usize) {
        let mut start = self.map.next_start(start + 1);
        while start < array_end {
            let (token, end, container) = self.value(start);
            let element = Cell { element: true, ..cell(array, self.offset, start, end, token) };
            self.cells.push(array.path, element);
            if let (Token::Object, Some(container)) = (token, container) {
                self.objects[container] = Object { scope: element.start, repeated: true, ..array };
            }
            start = self.map.next_start(if token == Token::Array { start + 1 } else { end });
        }
    }

    #[inline(always)]
    fn value(&self, start: usize) -> (Token, usize, Option<Container>) {
        let token = TOKENS[usize::from(self.text[start])];
        if matches!(token, Token::Object | Token::Array) {
            let (container, end) = self.map.container_at(start);
            return (token, end, Some(container));
        }
        let (end, escaped) = self.map.scalar_end(self.text, start);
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
