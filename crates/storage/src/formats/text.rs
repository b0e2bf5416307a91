//! Plain text, where each line is a document with a `message`.

use leeway_columns::Views;
use leeway_values::Kinds;

use super::records::excerpt;
use super::writer::{NOT_UTF8, Writer, write_string};
use super::{BLOCK_BYTES, Piece, lines, strings};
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

    let (is_read, is_profiled) = (request.columns.iter().any(|(path, _)| path == FIELD), request.profiles(FIELD));
    let is_whole = is_read && selected.is_none();
    let mut messages = Views::with_capacity(if is_whole { piece.text_bytes() + BLOCK_BYTES } else { 0 });
    let (mut kinds, mut rows, mut found) = (Kinds::NONE, 0, Vec::new());
    piece.blocks(|block| {
        let text = simdutf8::basic::from_utf8(block).ok();
        for range in lines::ranges(block) {
            let number = lines.count;
            lines.count += 1;
            if selected.as_mut().is_some_and(|selected| selected.next_if_eq(&number).is_none()) {
                continue;
            }
            let line = &block[range.clone()];
            match text.map_or_else(|| str::from_utf8(line).ok(), |text| text.get(range.clone())) {
                Some(line) if !line.trim_ascii().is_empty() => {
                    rows += 1;
                    if is_profiled {
                        kinds |= Kinds::of_string(line.as_bytes());
                    }
                    if is_whole && text.is_some() {
                        found.push(range);
                    } else if is_read {
                        messages.push(line);
                    }
                }
                Some(_) => lines.skipped.push(number),
                None => {
                    let first = || BadLines { lines: Vec::new(), reason: NOT_UTF8.to_owned(), text: excerpt(line) };
                    bad.get_or_insert_with(first).lines.push(number);
                    lines.skipped.push(number);
                }
            }
        }
        if let Some(text) = text.filter(|_| is_whole) {
            messages.extend_from(text, &found);
            found.clear();
        }
    })?;
    let messages = messages.into_texts();
    let column = |(path, form): &(String, Form)| {
        Column::new(if path == FIELD { strings::column(&messages, *form) } else { strings::absent(*form, rows) })
    };
    let profile = (rows > 0 && is_profiled).then(|| (FIELD.to_owned(), strings::profile(kinds)));
    let columns = request.columns.iter().map(column).collect();
    Ok(Parsed { rows, lines, columns, profiles: profile.into_iter().collect(), bad })
}
