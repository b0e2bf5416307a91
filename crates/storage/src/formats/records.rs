//! A piece of a text file, as NDJSON and as columns.

use std::cell::Cell;
use std::ops::Range;

use arrow::array::ArrayRef;
use indexmap::IndexMap;
use leeway_values::{Profile, is_below};

use super::documents::{self, Frame};
use super::places::{Blocks, Steps};
use super::writer::{Sink, Writer};
use super::{Extent, Piece, Places, Seen, Syntax, csv, lines, text};
use crate::json::{Lines, Parsed, Reader, Request};
use crate::{Bounds, Error, Form, Result, Store};

const EXCERPT_BYTES: usize = 80;

/// What surveying one piece found.
#[derive(Default)]
pub struct Findings {
    pub rows: usize,
    /// Of the file; in Parquet, its rows.
    pub lines: u64,
    pub places: Places,
    /// For each column of the request: its values, if they had to be read, and its bounds, if it is cleanly typed.
    pub columns: Vec<(Option<ArrayRef>, Option<Bounds>)>,
    pub profiles: IndexMap<String, Profile>,
    pub bad: Option<BadRecords>,
    pub unfinished: Option<BadRecords>,
    pub table: Seen,
}

/// How many there are, and the first.
#[derive(Clone, Debug)]
pub struct BadRecords {
    pub count: u64,
    /// From 0.
    pub line: u64,
    pub reason: String,
    pub text: String,
}

/// What turning a piece into NDJSON found.
#[derive(Default)]
pub struct Conversion {
    /// The file's lines in the piece, unless there is one of NDJSON for each.
    pub lines: Option<u32>,
    /// The file's line for each line of the NDJSON.
    pub origins: Steps,
    /// The first record that could not be converted, by its line of the NDJSON. Each stands there after a `!`.
    pub refused: Option<BadRecords>,
    /// The file's last line, if it is still being written. It is not in the NDJSON.
    pub unfinished: Option<String>,
    /// Where in the file each block of the NDJSON is, if it is there as it stands.
    blocks: Vec<Range<u64>>,
    pub table: Seen,
}

impl Piece {
    pub fn survey(&self, store: &Store, request: &Request) -> Result<Findings> {
        if let Extent::RowGroup(group) = self.extent {
            return store.footer(&self.blob)?.group(&self.blob, group)?.survey(request);
        }
        let only_types =
            self.input.is_cheap_to_read(&store.root).then(|| Request { columns: Vec::new(), ..request.clone() });
        let (parsed, (conversion, block_ends)) = self.parse(store, only_types.as_ref().unwrap_or(request), None)?;
        let lines = u64::from(conversion.lines.unwrap_or(parsed.lines.count));
        let bad = parsed.bad.map(|bad| {
            let (count, first) = (bad.lines.len() as u64, bad.lines[0]);
            let refused = conversion.refused.filter(|refused| refused.line == u64::from(first));
            let (reason, text) = refused.map_or((bad.reason, bad.text), |refused| (refused.reason, refused.text));
            BadRecords { count, line: conversion.origins.get(first).into(), reason, text }
        });
        let mut places = Places::new(&parsed.lines, conversion.origins);
        places.blocks = Blocks(block_ends.into_iter().zip(conversion.blocks).collect());
        let mut profiles = parsed.profiles;
        if let (Syntax::Csv(dialect), 0) = (&self.input.format.syntax, parsed.rows) {
            // A column is a field even where it has no value.
            profiles.extend(dialect.names().map(|name| (name.to_owned(), Profile::default())));
        }
        let reason = "the file ends in the middle of it".to_owned();
        Ok(Findings {
            rows: parsed.rows,
            lines,
            places,
            columns: parsed.columns.into_iter().map(crate::Column::into_findings).collect(),
            profiles,
            bad,
            unfinished: conversion.unfinished.map(|text| BadRecords { count: 1, line: lines, reason, text }),
            table: conversion.table,
        })
    }

    /// Whole columns, or some ascending rows of them.
    pub fn read(
        &self,
        store: &Store,
        columns: Vec<(String, Form)>,
        rows: Option<&[u32]>,
        places: &Places,
    ) -> Result<Vec<ArrayRef>> {
        if let Extent::RowGroup(group) = self.extent {
            return store.footer(&self.blob)?.group(&self.blob, group)?.read(&columns, rows);
        }
        let lines: Option<Vec<_>> = rows.map(|rows| rows.iter().map(|&row| places.ndjson_line(row)).collect());
        let request = Request { columns, ..Request::default() };
        let parsed = match lines.as_deref().and_then(|lines| places.blocks.holding(lines)) {
            Some((ranges, lines)) => {
                let blocks = self.blob.ranges(&ranges)?;
                let feed = |reader: &mut Reader| {
                    reader.select(&lines, &Lines::default());
                    blocks.iter().for_each(|block| reader.feed(block));
                    Ok(())
                };
                parse(&self.input.file.name, &request, feed)?.0
            }
            None => self.parse(store, &request, lines.as_deref())?.0,
        };
        Ok(parsed.columns.into_iter().map(|column| column.values).collect())
    }

    /// Gives the piece as blocks of whole lines of NDJSON. Members that are not `wanted` may be left out.
    pub fn ndjson(&self, store: &Store, wanted: &dyn Fn(&str) -> bool, sink: Sink) -> Result<Conversion> {
        let mut out = Writer::new(sink);
        match (&self.input.format.syntax, &self.extent) {
            (_, Extent::RowGroup(group)) => {
                store.footer(&self.blob)?.group(&self.blob, *group)?.ndjson(&mut |block| out.pass(block))?
            }
            (Syntax::Csv(dialect), _) => {
                let (lines, table) = csv::convert(self, dialect, wanted, &mut out)?;
                (out.conversion.lines, out.conversion.table) = (Some(lines), table);
            }
            (Syntax::Documents, extent) => {
                let (frame, last) = match *extent {
                    Extent::Records { frame, last, .. } => (frame, last),
                    _ => (Frame::Top, true),
                };
                out.conversion.lines = Some(documents::convert(&self.text, frame, last, &mut out));
            }
            (Syntax::Text, _) => text::convert(self, &mut out)?,
            (_, Extent::Lines(range)) => self.lines_in(range, |offset, block| {
                if !block.ends_with(b"\n") && is_cut_short(block) {
                    out.conversion.unfinished = Some(excerpt(block));
                } else {
                    out.conversion.blocks.push(offset..offset + block.len() as u64);
                    out.pass(block);
                }
            })?,
            (_, Extent::Records { .. }) => self.blocks(|block| out.pass(block))?,
        }
        Ok(out.finish())
    }

    /// Of all the lines, or of the `selected` ones. It also tells the line after each block.
    fn parse(
        &self,
        store: &Store,
        request: &Request,
        selected: Option<&[u32]>,
    ) -> Result<(Parsed, (Conversion, Vec<u32>))> {
        let wants_source = request.columns.iter().any(|(_, form)| *form == Form::Source);
        if self.input.format.syntax == Syntax::Text && !wants_source {
            return Ok((text::parse(self, request, selected)?, Default::default()));
        }
        let paths = || request.profiled.iter().chain(request.columns.iter().map(|(path, _)| path));
        let wanted = |name: &str| {
            request.profile_all || wants_source || paths().any(|path| path == name || is_below(name, path))
        };
        parse(&self.input.file.name, request, |reader| {
            if let Some(lines) = selected {
                reader.select(lines, &Lines::default());
            }
            let mut block_ends = Vec::new();
            let conversion = self.ndjson(store, &wanted, &mut |block, table| {
                reader.feed_with(block, table);
                block_ends.push(reader.lines());
            })?;
            Ok((conversion, block_ends))
        })
    }

    pub fn blocks(&self, mut sink: impl FnMut(&[u8])) -> Result<()> {
        if let Extent::Lines(range) = &self.extent {
            return self.lines_in(range, |_, block| sink(block));
        }
        lines::blocks(&self.text).for_each(sink);
        Ok(())
    }

    fn lines_in(&self, range: &Range<u64>, sink: impl FnMut(u64, &[u8])) -> Result<()> {
        lines::read(&self.blob, range, range.start == self.input.format.start, sink)
    }
}

impl crate::Column {
    pub(super) fn into_findings(self) -> (Option<ArrayRef>, Option<Bounds>) {
        let is_clean = *self.values.data_type() != arrow::datatypes::DataType::BinaryView;
        (Some(self.values), Some(self.bounds).filter(|bounds| is_clean || bounds.spelled.is_some()))
    }
}

thread_local! {
    /// A reader gets faster as it learns the documents' shapes, so each thread keeps its last.
    static LAST_READER: Cell<Option<(Request, Reader)>> = const { Cell::new(None) };
}

pub fn parse<T>(file: &str, request: &Request, feed: impl FnOnce(&mut Reader) -> Result<T>) -> Result<(Parsed, T)> {
    let kept = LAST_READER.take().filter(|(last, _)| last == request);
    let (request, mut reader) = kept.unwrap_or_else(|| (request.clone(), Reader::new(request)));
    let fed = feed(&mut reader)?;
    let parsed = reader.finish().map_err(|error| Error::bad_file(file, error))?;
    LAST_READER.set(Some((request, reader)));
    Ok((parsed, fed))
}

/// Whether more bytes could make an object of a line.
fn is_cut_short(line: &[u8]) -> bool {
    let ends_early = |text: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(text).is_err_and(|e| e.is_eof());
    // A cut in the middle of a number reads as a bad number.
    line.trim_ascii_start().starts_with(b"{") && (ends_early(line) || ends_early(&[line, b"0"].concat()))
}

pub fn excerpt(text: &[u8]) -> String {
    let first_line = lines::each(&text[..text.len().min(EXCERPT_BYTES)]).next().unwrap_or_default();
    String::from_utf8_lossy(first_line).into_owned()
}
