//! JSON text, read in place and written compactly; and the functions on it.

mod edit;
mod flatten;
mod functions;
pub(crate) mod member;
mod path;

use std::borrow::Cow;

use jiter::{Jiter, Peek};
use leeway_values::any::STRING_MARK;

pub(crate) use functions::bind;

/// The deepest nesting that the parser accepts.
const MAX_DEPTH: usize = 200;

/// The one value that a text holds, if it is valid JSON.
pub(crate) fn whole(json: &str) -> Option<&str> {
    let mut parser = Jiter::new(json.as_bytes());
    let first = parser.peek().ok()?;
    skip(json, &mut parser, first).filter(|_| parser.finish().is_ok())
}

/// Shows `visit` each key of an object with the JSON of its value. None if the text is no valid object.
pub(crate) fn entries<'a>(json: &'a str, mut visit: impl FnMut(Cow<'a, str>, &'a str)) -> Option<()> {
    let mut parser = Jiter::new(json.as_bytes());
    let mut next = parser.next_object().ok()?.map(|key| within(json, key));
    while let Some(key) = next {
        let first = parser.peek().ok()?;
        visit(key, skip(json, &mut parser, first)?);
        next = parser.next_key().ok()?.map(|key| within(json, key));
    }
    parser.finish().ok()
}

/// Shows `visit` the JSON of each element of an array. None if the text is no valid array.
pub(crate) fn elements<'a>(json: &'a str, mut visit: impl FnMut(&'a str)) -> Option<()> {
    let mut parser = Jiter::new(json.as_bytes());
    let mut next = parser.next_array().ok()?;
    while let Some(first) = next {
        visit(skip(json, &mut parser, first)?);
        next = parser.array_step().ok()?;
    }
    parser.finish().ok()
}

/// The text of a JSON string.
pub(crate) fn string(json: &str) -> Option<Cow<'_, str>> {
    json.starts_with('"').then(|| Some(within(json, Jiter::new(json.as_bytes()).next_str().ok()?)))?
}

fn skip<'a>(json: &'a str, parser: &mut Jiter, first: Peek) -> Option<&'a str> {
    let start = parser.current_index();
    parser.known_skip(first).ok()?;
    json.get(start..parser.current_index())
}

/// The parser lends a string only until its next step, even one with no escapes, which is still a part of `json`.
fn within<'a>(json: &'a str, text: &str) -> Cow<'a, str> {
    let offset = text.as_ptr().addr().wrapping_sub(json.as_ptr().addr());
    json.get(offset..).and_then(|rest| rest.get(..text.len())).map_or_else(|| text.to_owned().into(), Cow::Borrowed)
}

pub(crate) fn write_string(text: &str, out: &mut String) {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        out.push_str(&serde_json::Value::from(text).to_string());
    } else {
        out.extend(["\"", text, "\""]);
    }
}

/// Starts an element or an entry of the array or object that `out` has open.
pub(crate) fn separate(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

pub(crate) fn write_key(key: &str, out: &mut String) {
    separate(out);
    write_string(key, out);
    out.push(':');
}

/// Valid JSON, without the white space between its tokens.
fn write_compact(json: &str, out: &mut String) {
    let (mut in_string, mut escaped) = (false, false);
    out.extend(json.chars().filter(|character| {
        in_string ^= *character == '"' && !escaped;
        escaped = *character == '\\' && !escaped;
        in_string || !character.is_ascii_whitespace()
    }));
}

/// Compact JSON in the encoding of `any`. None for a null.
pub(crate) fn to_any(json: &str, out: &mut String) -> Option<()> {
    match string(json) {
        Some(text) => {
            out.push(STRING_MARK.into());
            out.push_str(&text);
        }
        None => out.push_str(Some(json).filter(|json| *json != "null")?),
    }
    Some(())
}

pub(crate) fn from_any(value: Option<&[u8]>, out: &mut String) {
    let value = value.map_or("null".into(), String::from_utf8_lossy);
    match value.strip_prefix(char::from(STRING_MARK)) {
        Some(text) => write_string(text, out),
        None => out.push_str(&value),
    }
}
