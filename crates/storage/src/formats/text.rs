//! Plain text, where each line is a document with a `message`.

use arrow::array::{ArrayBuilder, StringViewBuilder};

use super::records::{NOT_UTF8, Writer, excerpt, write_string};
use super::{Piece, lines, strings};
use crate::json::{BadLines, Lines, Parsed, Request};
use crate::{Column, Form, Result};

const FIELD: &str = "message";

pub fn convert(piece: &Piece, out: &mut Writer) -> Result<()> {
    let mut number = 0;
    piece.blocks(|block| {
        for line in lines::each(block) {
            if simdutf8::basic::from_utf8(line).is_err() {
                out.refuse(number, NOT_UTF8, line);
            } else {
                if !line.trim_ascii().is_empty() {
                    out.line.extend(b"{\"message\":");
                    write_string(line, &mut out.line);
                    out.line.push(b'}');
                }
                out.end_line(number);
            }
            number += 1;
        }
    })
}

/// What the JSON reader would make of [`convert`]'s lines, or of the `selected` ones, but for `Form::Source`.
pub fn parse(piece: &Piece, request: &Request, selected: Option<&[u32]>) -> Result<Parsed> {
    let (mut lines, mut bad) = (Lines::default(), None::<BadLines>);
    let mut selected = selected.map(|lines| lines.iter().copied().peekable());
    let mut messages = StringViewBuilder::new();
    piece.blocks(|block| {
        let text = simdutf8::basic::from_utf8(block).ok();
        for range in lines::ranges(block) {
            let number = lines.count;
            lines.count += 1;
            if selected.as_mut().is_some_and(|selected| selected.next_if_eq(&number).is_none()) {
                continue;
            }
            let line = &block[range.clone()];
            match text.map_or_else(|| str::from_utf8(line).ok(), |text| text.get(range)) {
                Some(line) if !line.trim_ascii().is_empty() => messages.append_value(line),
                Some(_) => lines.skipped.push(number),
                None => {
                    let first = || BadLines { lines: Vec::new(), reason: NOT_UTF8.to_owned(), text: excerpt(line) };
                    bad.get_or_insert_with(first).lines.push(number);
                    lines.skipped.push(number);
                }
            }
        }
    })?;
    let (rows, messages) = (messages.len(), messages.finish());
    let column = |(path, form): &(String, Form)| {
        Column::new(if path == FIELD { strings::column(&messages, *form) } else { strings::absent(*form, rows) })
    };
    let profiled = rows > 0 && (request.profile_all || request.profiled.contains(FIELD));
    let profile = profiled.then(|| (FIELD.to_owned(), strings::profile(strings::kinds(messages.bytes_iter()))));
    let columns = request.columns.iter().map(column).collect();
    Ok(Parsed { rows, lines, columns, profiles: profile.into_iter().collect(), bad })
}
