//! Turns each block's cells into columns and profiles, while its text is still in the processor's cache.

use std::collections::VecDeque;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use leeway_values::{Kinds, Profile};

use super::builder::Builder;
use super::cells::{Cell, Token};
use super::document::Node;
use super::paths::{Path, PathId};
use super::scalar::Scalars;
use super::split::{Block, Splitter, line_length};
use super::{Lines, Parsed, Request, Table, TooManyKeys};
use crate::{Column, Form};

/// After a chunk that leaves more paths than this, the reader starts afresh.
const MAX_KEPT_PATHS: usize = 1 << 16;

/// Reads one chunk after another, and gets faster as it learns their shapes.
pub struct Reader {
    request: Request,
    pub(super) splitter: Splitter,
    collector: Collector,
    selection: Option<Selection>,
}

impl Reader {
    pub fn new(request: &Request) -> Reader {
        let (splitter, collector) = (Splitter::new(request), Collector::new(request));
        Reader { request: request.clone(), splitter, collector, selection: None }
    }

    /// Reads only these ascending rows of the next chunk, whose `lines` an earlier reading gave. The result is that
    /// of a chunk that has no other lines.
    pub fn select(&mut self, rows: &[u32], lines: &Lines) {
        let wanted = rows.iter().map(|row| lines.line_of(*row)).collect();
        self.selection = Some(Selection { wanted, line: 0, text: Vec::new() });
    }

    /// Takes the chunk's next whole lines; the last needs no newline. About 128 KiB at a time is fastest.
    pub fn feed(&mut self, block: &[u8]) {
        let block = self.selection.as_mut().map_or(block, |selection| selection.pick(block));
        self.splitter.feed(block, |block| self.collector.take(block));
    }

    /// The same, but faster if there is a table of them.
    pub(crate) fn feed_with(&mut self, block: &[u8], table: Option<&Table>) {
        if let Some(table) = table.filter(|_| self.selection.is_none())
            && let Ok(lines) = simdutf8::basic::from_utf8(block)
        {
            return self.splitter.feed_table(lines, table, |block| self.collector.take(block));
        }
        self.feed(block);
    }

    /// How many of the chunk's lines it has taken.
    pub fn lines(&self) -> u32 {
        self.splitter.next_line()
    }

    /// Ends the chunk, and makes ready for another.
    pub fn finish(&mut self) -> Result<Parsed, TooManyKeys> {
        self.selection = None;
        let (rows, lines, bad) = self.splitter.finish();
        let columns = self.collector.columns.iter_mut().map(|(form, builder)| finish_column(*form, builder, rows));
        let columns = columns.collect();
        let paths = &self.splitter.paths;
        let profiles = self.collector.profiles.drain(..);
        let profiles = profiles.map(|(path, profile)| (paths.get(path).name.to_string(), profile)).collect();
        let overflowed = paths.overflowed;
        if overflowed || paths.count() > MAX_KEPT_PATHS {
            self.splitter = Splitter::new(&self.request);
        }
        if overflowed { Err(TooManyKeys) } else { Ok(Parsed { rows, lines, columns, profiles, bad }) }
    }
}

fn finish_column(form: Form, builder: &mut Builder, rows: usize) -> Column {
    let values = builder.finish(rows);
    Column::new(match form {
        Form::HasObject => std::sync::Arc::new(arrow::compute::is_not_null(&values).expect("it takes any array")),
        _ => values,
    })
}

struct Selection {
    /// The lines still to come.
    wanted: VecDeque<u32>,
    /// The next block's first line.
    line: u32,
    text: Vec<u8>,
}

impl Selection {
    fn pick(&mut self, mut block: &[u8]) -> &[u8] {
        self.text.clear();
        if let Some(next) = self.wanted.front().filter(|_| block.ends_with(b"\n")) {
            // Counting is far faster than finding.
            let lines = memchr::memchr_iter(b'\n', block).count() as u32;
            if *next >= self.line + lines {
                self.line += lines;
                return &[];
            }
        }
        while !self.wanted.is_empty() && !block.is_empty() {
            let (line, rest) = block.split_at(line_length(block));
            if self.wanted.pop_front_if(|wanted| *wanted == self.line).is_some() {
                self.text.extend_from_slice(line);
            }
            (block, self.line) = (rest, self.line + 1);
        }
        &self.text
    }
}

struct Collector {
    columns: Vec<(Form, Builder)>,
    profiles: IndexMap<PathId, Profile, RandomState>,
    scalars: Scalars,
}

impl Collector {
    fn new(request: &Request) -> Collector {
        let columns = request.columns.iter().map(|(_, form)| (*form, Builder::new(*form != Form::Native)));
        Collector { columns: columns.collect(), profiles: IndexMap::default(), scalars: Scalars::default() }
    }

    fn take(&mut self, block: &Block) {
        for (id, cells) in block.cells.iter() {
            let path = block.paths.get(id);
            let mut known_profile = None;
            for column in &path.columns {
                let (form, builder) = &mut self.columns[*column];
                match form {
                    Form::HasObject | Form::Object => push_objects(block, path, cells, *form, builder),
                    _ if cells.iter().any(|cell| cell.repeated) => push_repeated(block.text, cells, builder),
                    _ => known_profile = Some(push_values(block.text, cells, builder, &mut self.scalars)),
                }
            }
            if path.profiled {
                let profile = known_profile.unwrap_or_else(|| profile_of(block.text, cells, &mut self.scalars));
                self.profiles.entry(id).or_default().merge(profile);
            }
        }
        for (_, builder) in self.columns.iter_mut().filter(|(form, _)| *form == Form::Source) {
            let mut marked = String::from('"');
            for row in (block.first_row..).take(block.rows.len()) {
                marked.truncate(1);
                marked.push_str(block.document(row));
                builder.push(row, Kinds::TEXT, 0, &marked, 0..marked.len());
            }
        }
    }
}

fn profile_of(text: &str, cells: &[Cell], scalars: &mut Scalars) -> Profile {
    let mut profile = Profile::default();
    for cell in cells {
        observe(&mut profile, *cell, scalars.classify(text, *cell).0);
    }
    profile
}

#[inline(always)]
pub fn observe(profile: &mut Profile, cell: Cell, kinds: Kinds) {
    if cell.element {
        profile.elements |= kinds;
    } else if cell.token != Token::Null {
        profile.values |= kinds;
        profile.direct |= !cell.repeated;
        profile.repeated |= cell.repeated;
    }
}

/// For cells of which none is repeated. Their profile comes at no further cost.
fn push_values(text: &str, cells: &[Cell], builder: &mut Builder, scalars: &mut Scalars) -> Profile {
    let mut profile = Profile::default();
    let mut scratch = String::new();
    for &cell in cells {
        let (kinds, word) = scalars.classify(text, cell);
        observe(&mut profile, cell, kinds);
        let span = cell.span();
        let (text, any) = match cell.token {
            _ if !cell.is_value() => continue,
            Token::String => (text, span.start..span.end - 1),
            Token::Escaped => (scalars.unescaped.as_str(), 0..scalars.unescaped.len()),
            Token::Object | Token::Array if !is_minimal(&text[span.clone()]) => {
                scratch.clear();
                reparse(&text[span]).write(&mut scratch);
                (scratch.as_str(), 0..scratch.len())
            }
            _ => (text, span),
        };
        builder.push(cell.row, kinds, word, text, any);
    }
    profile
}

/// Whether a container is sure to have no white space, escape or duplicate key.
fn is_minimal(container: &str) -> bool {
    !container.bytes().fold(false, |found, byte| found | matches!(byte, 0..=b' ' | b'\\' | b':'))
}

fn push_repeated(text: &str, cells: &[Cell], builder: &mut Builder) {
    let (mut scratch, mut nodes) = (String::new(), Vec::new());
    for row in cells.chunk_by(|a, b| a.row == b.row) {
        if !row.iter().any(|cell| cell.is_value() && cell.repeated) {
            push_values(text, row, builder, &mut Scalars::default());
            continue;
        }
        nodes.clear();
        nodes.extend(row.iter().filter(|cell| cell.is_value()).map(|cell| reparse(&text[cell.span()])));
        scratch.clear();
        Node::write_flat(&nodes, &mut scratch);
        if !scratch.is_empty() {
            builder.push(row[0].row, Kinds::ARRAY, 0, &scratch, 0..scratch.len());
        }
    }
}

fn push_objects(block: &Block, path: &Path, cells: &[Cell], form: Form, builder: &mut Builder) {
    let mut object = String::new();
    for row in cells.chunk_by(|a, b| a.row == b.row) {
        let mut parts = row.iter().filter(|cell| cell.is_object());
        let Some(first) = parts.next() else { continue };
        if form == Form::HasObject {
            builder.push(first.row, Kinds::BOOLEAN, 1, "true", 0..4);
            continue;
        }
        object.clear();
        if first.token == Token::Object && parts.next().is_none() {
            reparse(&block.text[first.span()]).write(&mut object);
        } else {
            reparse(block.document(first.row)).write_merged(&path.name, &mut object);
        }
        builder.push(first.row, Kinds::OBJECT, 0, &object, 0..object.len());
    }
}

fn reparse(value: &str) -> Node<'_> {
    Node::parse(value).expect("its line was well-formed")
}
