//! JSON that is not laid out a document to a line: arrays, indented or concatenated documents, and the `Records`
//! envelope. This only finds where each document ends; whether it is well-formed is for the reader to say.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr3};
use serde::{Deserialize, Serialize};

use super::lines;
use super::writer::Writer;

const UNCLOSED: &str = "the document is not closed";

/// What holds the documents at some point in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Frame {
    Top,
    Array,
    Envelope,
}

/// Whether the first `documents` of a text show that it needs this module.
pub fn are_in(text: &[u8], documents: usize) -> bool {
    let text = text.trim_ascii_start();
    if let Some(elements) = text.strip_prefix(b"[") {
        return elements.trim_ascii() == b"]" || opens_object(elements);
    }
    if !opens_object(text) {
        return false;
    }
    if envelope(text).is_some() {
        // A first line with more than `Records` is a document like the lines after it.
        let mut lines = lines::each(text.trim_ascii());
        let first = lines.next().and_then(|line| serde_json::from_slice::<serde_json::Map<_, _>>(line).ok());
        return first.is_none_or(|first| first.len() == 1) || lines.next().is_none();
    }
    if lines::each(text).next().is_some_and(|line| line.trim_ascii() == b"{") {
        return true;
    }
    let is_off_its_line = |item: Item| {
        let (document, after) = (&text[item.range.clone()], &text[item.range.end..]);
        let after = lines::each(after).next().unwrap_or_default().trim_ascii();
        (document.contains(&b'\n') || matches!(after, [b'{' | b',', ..]))
            && serde_json::from_slice::<serde::de::IgnoredAny>(document).is_ok()
    };
    Scanner { text, at: 0, frame: Frame::Top, ended: false }.take(documents).any(is_off_its_line)
}

/// Where the last whole document ends, and the frame there.
pub fn last_boundary(text: &[u8], frame: Frame) -> (usize, Frame) {
    let mut scanner = Scanner { text, at: 0, frame, ended: false };
    std::iter::from_fn(|| Some((scanner.next()?.range.end, scanner.frame))).last().unwrap_or((0, frame))
}

/// Returns the number of lines in the text. `last` says that the file ends with it.
pub fn convert(text: &[u8], frame: Frame, last: bool, out: &mut Writer) -> u32 {
    let mut scanner = Scanner { text, at: 0, frame, ended: true };
    let (mut line, mut counted) = (0, 0);
    let mut line_at = |at: usize| {
        line += memchr_iter(b'\n', &text[counted..at]).count() as u32;
        counted = at;
        line
    };
    let mut broken = false;
    for Item { range, fault } in scanner.by_ref() {
        let (line, document) = (line_at(range.start), &text[range]);
        broken = fault.is_some();
        if let Some(reason) = fault {
            out.refuse(line, reason, document);
            continue;
        }
        for part in lines::each(document) {
            out.line.extend(part.trim_ascii());
            out.line.push(b' ');
        }
        out.line.pop();
        out.end_line(line);
    }
    if last && scanner.frame != Frame::Top && !broken {
        out.refuse(line_at(text.trim_ascii_end().len()), "the file ends before its array does", b"");
    }
    line_at(text.len())
}

fn opens_object(text: &[u8]) -> bool {
    after(text, b"{").is_some_and(|members| matches!(members.trim_ascii_start(), [b'"' | b'}', ..]))
}

fn after<'a>(text: &'a [u8], token: &[u8]) -> Option<&'a [u8]> {
    text.trim_ascii_start().strip_prefix(token)
}

/// The length of the `{"Records":[` that opens an array of objects.
fn envelope(text: &[u8]) -> Option<usize> {
    let records = after(after(after(after(text, b"{")?, b"\"Records\"")?, b":")?, b"[")?;
    matches!(records.trim_ascii_start(), [b'{' | b']', ..]).then_some(text.len() - records.len())
}

struct Item {
    range: Range<usize>,
    fault: Option<&'static str>,
}

/// Stops before an item that the text does not hold whole, unless it has `ended`.
struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    frame: Frame,
    ended: bool,
}

impl Iterator for Scanner<'_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        loop {
            let rest = &self.text[self.at..];
            match (self.frame, *rest.first()?) {
                (_, b' ' | b'\t' | b'\r' | b'\n' | b',' | 0x1e) => self.at += 1,
                (Frame::Top, b'[') => (self.at, self.frame) = (self.at + 1, Frame::Array),
                (Frame::Array, b']') => (self.at, self.frame) = (self.at + 1, Frame::Top),
                (Frame::Envelope, b']') => {
                    let closing = self.advance(value(rest, 2))?;
                    self.frame = Frame::Top;
                    if closing.fault.is_some() {
                        return Some(closing);
                    }
                }
                (Frame::Top, b'{') if let Some(length) = envelope(rest) => {
                    (self.at, self.frame) = (self.at + length, Frame::Envelope);
                }
                (_, b'{' | b'[' | b'"') => return self.advance(value(rest, 0)),
                (frame, _) => {
                    let end = if frame == Frame::Top { memchr(b'\n', rest) } else { memchr3(b'\n', b',', b']', rest) };
                    return self.advance(end.or(self.ended.then_some(rest.len())).map(|length| (length, None)));
                }
            }
        }
    }
}

impl Scanner<'_> {
    fn advance(&mut self, found: Option<(usize, Option<&'static str>)>) -> Option<Item> {
        let cut_short = (self.text.len() - self.at, Some(UNCLOSED));
        let (length, fault) = found.or(self.ended.then_some(cut_short))?;
        self.at += length;
        Some(Item { range: self.at - length..self.at, fault })
    }
}

/// The length of the string, object or array that opens a text, or that closes `depth` open ones; and any fault.
fn value(text: &[u8], mut depth: usize) -> Option<(usize, Option<&'static str>)> {
    let (mut at, mut previous, mut fault) = (0, b',', None);
    loop {
        let byte = *text.get(at)?;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {
                at += 1;
                continue;
            }
            b'"' => loop {
                at += 1 + memchr3(b'"', b'\\', b'\n', text.get(at + 1..)?)?;
                match text[at] {
                    b'\\' => at += 1,
                    b'\n' => break fault = Some("a string is not closed on its line"),
                    _ => break,
                }
            },
            // One unfinished document must not swallow all that follow.
            b'{' if !matches!(previous, b'[' | b',' | b':') && text[at - 1] == b'\n' => {
                return Some((at, Some(UNCLOSED)));
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        (at, previous) = (at + 1, byte);
        if depth == 0 {
            return Some((at, fault));
        }
    }
}
