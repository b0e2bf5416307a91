//! JSON as the library parser reads it. This decides what a line means, and the fast path must agree with it.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jiter::{Jiter, JiterError, Peek};

use super::MAX_DEPTH;
use super::cells::{Cell, Cells, Token};
use super::paths::{PathId, Paths, ROOT};
use super::scalar::unescape;

/// Of duplicate keys, the last value is kept in the place of the first.
type Members<'a> = IndexMap<Cow<'a, str>, Node<'a>, RandomState>;

pub struct Node<'a> {
    start: usize,
    text: &'a str,
    token: Token,
    members: Option<Box<Members<'a>>>,
    elements: Vec<Node<'a>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("invalid JSON: {} at byte {}", .0.error_type, .0.index + 1)]
    Syntax(#[from] JiterError),
    #[error("it nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("it is not a JSON object")]
    NoObject,
    #[error("it is not valid UTF-8")]
    NotUtf8,
    #[error("it is longer than 1 GiB")]
    TooLong,
}

impl<'a> Node<'a> {
    pub fn parse(text: &'a str) -> Result<Node<'a>, Malformed> {
        let attempt = |checked: &str| {
            let mut parser = Parser { jiter: Jiter::new(checked.as_bytes()), checked, text };
            let peek = parser.jiter.peek()?;
            let node = parser.value(peek, 1)?;
            parser.jiter.finish()?;
            Ok(node)
        };
        // The library refuses half of a surrogate pair, so it is shown other escapes in their place.
        attempt(text).or_else(|_: Malformed| attempt(&text.replace("\\ud", "\\u0").replace("\\uD", "\\u0")))
    }

    pub fn parse_record(line: &'a str) -> Result<Node<'a>, Malformed> {
        Some(Node::parse(line)?).filter(|node| node.token == Token::Object).ok_or(Malformed::NoObject)
    }

    /// Appends the value with no white space, the fewest escapes, and numbers as written.
    pub fn write(&self, out: &mut String) {
        match self.token {
            Token::Object => write_object(self.members(), out),
            Token::Array => write_array(&self.elements, out),
            Token::Escaped => write_string(&unescaped(&self.text[1..self.text.len() - 1]), out),
            _ => out.push_str(self.text),
        }
    }

    /// Appends one array of all that `nodes` hold at any depth of arrays, but nulls. Appends nothing if that is all.
    pub fn write_flat(nodes: &[Node], out: &mut String) {
        let mut pending: Vec<_> = nodes.iter().rev().collect();
        let mut values = Vec::new();
        while let Some(node) = pending.pop() {
            match node.token {
                Token::Array => pending.extend(node.elements.iter().rev()),
                Token::Null => {}
                _ => values.push(node),
            }
        }
        if !values.is_empty() {
            write_array(values, out);
        }
    }

    /// Appends the object at `path` in this document, with the rest of each dotted key that starts with the path.
    pub fn write_merged(&self, path: &str, out: &mut String) {
        let mut merged = IndexMap::new();
        self.merge_into(path, &mut merged);
        write_object(merged, out);
    }

    fn merge_into<'n>(&'n self, path: &str, merged: &mut IndexMap<&'n str, &'n Node<'a>>) {
        for (key, node) in self.members() {
            if key == path {
                merged.extend(node.members());
            } else if let Some(rest) = key.strip_prefix(path).and_then(|rest| rest.strip_prefix('.')) {
                merged.insert(rest, node);
            } else if let Some(rest) = path.strip_prefix(key).and_then(|rest| rest.strip_prefix('.')) {
                node.merge_into(rest, merged);
            }
        }
    }

    pub fn text(&self) -> &str {
        self.text
    }

    pub fn elements(&self) -> &[Node<'a>] {
        &self.elements
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Node<'a>)> {
        self.members.iter().flat_map(|members| members.iter()).map(|(key, node)| (&**key, node))
    }

    /// Notes the cells of a document that begins at `offset` in its block.
    pub fn note(&self, row: u32, offset: usize, paths: &mut Paths, cells: &mut Cells) {
        Noter { row, offset, paths, cells, seen: HashMap::default() }.members(self, ROOT, None);
    }
}

struct Parser<'a, 'j> {
    jiter: Jiter<'j>,
    /// What the library reads. Its tokens lie where those of `text` do.
    checked: &'j str,
    text: &'a str,
}

impl<'a> Parser<'a, '_> {
    fn value(&mut self, peek: Peek, depth: usize) -> Result<Node<'a>, Malformed> {
        let start = self.jiter.current_index();
        let (mut members, mut elements) = (None, Vec::new());
        let token = match peek {
            Peek::Object | Peek::Array if depth > MAX_DEPTH => return Err(Malformed::TooDeep),
            Peek::Object => {
                let members: &mut Box<Members> = members.insert(Box::default());
                let mut key = self.jiter.next_object_bytes()?.map(|key| place(self.checked, key));
                while let Some(span) = key {
                    let peek = self.jiter.peek()?;
                    members.insert(unescaped(&self.text[span]), self.value(peek, depth + 1)?);
                    key = self.jiter.next_key_bytes()?.map(|key| place(self.checked, key));
                }
                Token::Object
            }
            Peek::Array => {
                let mut next = self.jiter.known_array()?;
                while let Some(peek) = next {
                    elements.push(self.value(peek, depth + 1)?);
                    next = self.jiter.array_step()?;
                }
                Token::Array
            }
            Peek::String if self.jiter.known_bytes()?.contains(&b'\\') => Token::Escaped,
            Peek::String => Token::String,
            Peek::Null => self.jiter.known_null().map(|()| Token::Null)?,
            Peek::True | Peek::False => self.jiter.known_bool(peek).map(|_| Token::Boolean)?,
            _ => self.jiter.known_number_bytes(peek).map(|_| Token::Number)?,
        };
        Ok(Node { start, text: &self.text[start..self.jiter.current_index()], token, members, elements })
    }
}

/// Where `part` lies in `whole`.
fn place(whole: &str, part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn unescaped(written: &str) -> Cow<'_, str> {
    if !written.contains('\\') {
        return Cow::Borrowed(written);
    }
    let mut text = String::new();
    unescape(written, &mut text);
    Cow::Owned(text)
}

fn write_string(text: &str, out: &mut String) {
    out.push_str(&serde_json::to_string(text).expect("any string can be written"));
}

fn write_object<'n>(members: impl IntoIterator<Item = (&'n str, &'n Node<'n>)>, out: &mut String) {
    out.push('{');
    for (index, (key, node)) in members.into_iter().enumerate() {
        out.push_str(if index == 0 { "" } else { "," });
        write_string(key, out);
        out.push(':');
        node.write(out);
    }
    out.push('}');
}

fn write_array<'n>(elements: impl IntoIterator<Item = &'n Node<'n>>, out: &mut String) {
    out.push('[');
    for (index, node) in elements.into_iter().enumerate() {
        out.push_str(if index == 0 { "" } else { "," });
        node.write(out);
    }
    out.push(']');
}

struct Noter<'a> {
    row: u32,
    offset: usize,
    paths: &'a mut Paths,
    cells: &'a mut Cells,
    /// The cell of each path in each scope.
    seen: HashMap<(PathId, Scope), usize>,
}

/// The start of the innermost object that is an element of an array.
type Scope = Option<usize>;

impl Noter<'_> {
    fn members(&mut self, object: &Node, parent: PathId, scope: Scope) {
        let mut members: Vec<_> = object.members().collect();
        members.sort_by_key(|(_, node)| node.start);
        let mut implied = Vec::new();
        for (key, node) in members {
            let path = self.paths.resolve(parent, key, &mut implied);
            self.cells.make_room(self.paths.count());
            let cell = self.cell(node, scope);
            for path in implied.drain(..) {
                self.cells.push(path, Cell { token: Token::Dotted, ..cell });
            }
            if let Some(path) = path {
                let cells = self.cells.push(path, cell);
                if let Some(earlier) = self.seen.insert((path, scope), cells.len() - 1) {
                    supersede(&mut cells[earlier..]);
                }
                self.contents(node, path, scope);
            }
        }
    }

    fn contents(&mut self, node: &Node, path: PathId, scope: Scope) {
        self.members(node, path, scope);
        for element in &node.elements {
            self.cells.push(path, Cell { element: true, ..self.cell(element, scope) });
            self.contents(element, path, if element.token == Token::Object { Some(element.start) } else { scope });
        }
    }

    fn cell(&self, node: &Node, scope: Scope) -> Cell {
        let start = (self.offset + node.start) as u32;
        let end = start + node.text.len() as u32;
        Cell { row: self.row, start, end, token: node.token, element: false, repeated: scope.is_some() }
    }
}

/// Drops the first cell's value, as the 1 in `{"a": {"b": 1}, "a.b": 2}`. Paths below it keep theirs.
fn supersede(cells: &mut [Cell]) {
    cells[0].token = if cells[0].token == Token::Object { Token::Dotted } else { Token::Null };
    cells[1..].iter_mut().take_while(|cell| cell.element).for_each(|cell| cell.token = Token::Null);
}
