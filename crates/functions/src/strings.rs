//! Functions on strings. Positions count characters, from 1.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, StringViewArray};
use leeway_columns::is_ascii;
use leeway_values::Type;

use crate::kernel::{Argument, Bound, Call, kernel, word};

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    match name {
        "concat" => kernel(|call| {
            let parts = call.rest::<StringViewArray>(0)?;
            call.write(|row, out| parts.iter().try_for_each(|part| part.get(row).map(|part| out.push_str(part))))
        }),
        "concat_ws" => kernel(|call| {
            let (separator, parts) = (call.text(0)?, call.rest::<StringViewArray>(1)?);
            call.write(|row, out| {
                write_joined(parts.iter().filter_map(|part| part.get(row)), separator.get(row)?, out);
                Some(())
            })
        }),
        "lower" => change_case(str::make_ascii_lowercase, str::to_lowercase),
        "upper" => change_case(str::make_ascii_uppercase, str::to_uppercase),
        "trim" => kernel(|call| call.slice(0, |_, text| Some(text.trim_matches(' ')))),
        "ltrim" => kernel(|call| call.slice(0, |_, text| Some(text.trim_start_matches(' ')))),
        "rtrim" => kernel(|call| call.slice(0, |_, text| Some(text.trim_end_matches(' ')))),
        "reverse" => kernel(|call| {
            let texts = call.text(0)?;
            call.write(|row, out| texts.get(row).map(|text| out.extend(text.chars().rev())))
        }),
        "length" => kernel(lengths),
        "ascii" => kernel(|call| call.map_text(|text| Some(text.chars().next().map_or(0, |first| first as i64)))),
        "strcmp" => kernel(|call| {
            let (left, right) = (call.text(0)?, call.text(1)?);
            call.map(|row| Some(left.get(row)?.cmp(right.get(row)?) as i64))
        }),
        "left" => kernel(|call| {
            let count = call.integer(1)?;
            call.slice(0, |row, text| Some(split(text, count.get(row)?).0))
        }),
        "right" => kernel(|call| {
            let count = call.integer(1)?;
            call.slice(0, |row, text| Some(split(text, characters(text).saturating_sub(count.get(row)?)).1))
        }),
        "substring" => kernel(substring),
        "locate" | "position" => kernel(locate),
        "translate" => translate(word(arguments, 1)?, word(arguments, 2)?),
        _ => Ok(None),
    }
}

fn change_case(ascii: fn(&mut str), unicode: fn(&str) -> String) -> Bound {
    kernel(move |call| {
        let texts = call.text(0)?;
        call.write(|row, out| {
            match texts.get(row)? {
                text if text.is_ascii() => {
                    out.push_str(text);
                    ascii(out);
                }
                text => *out = unicode(text),
            }
            Some(())
        })
    })
}

pub(crate) fn write_joined<'a>(parts: impl Iterator<Item = &'a str>, separator: &str, out: &mut String) {
    for (index, part) in parts.enumerate() {
        out.extend([if index == 0 { "" } else { separator }, part]);
    }
}

fn lengths(call: &mut Call) -> Result<ArrayRef, String> {
    let texts = call.text(0)?;
    let views = texts.array().views();
    if views.len() != call.rows || !is_ascii(texts.array()) {
        return call.map_text(|text| Some(characters(text)));
    }
    let lengths = views.iter().map(|view| i64::from(*view as u32));
    Ok(Arc::new(Int64Array::new(lengths.collect(), texts.array().nulls().cloned())))
}

pub(crate) fn characters(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { text.chars().count() }) as i64
}

/// The first `count` characters, or as many as there are, and the rest.
fn split(text: &str, count: i64) -> (&str, &str) {
    let count = usize::try_from(count).unwrap_or(0).min(text.len());
    let ascii = text.split_at_checked(count).filter(|(first, _)| first.is_ascii());
    ascii.unwrap_or_else(|| text.split_at(text.char_indices().nth(count).map_or(text.len(), |(offset, _)| offset)))
}

/// As in SQL, the positions before the first count toward the length.
fn substring(call: &mut Call) -> Result<ArrayRef, String> {
    let (start, length) = (call.integer(1)?, call.integer_or(2, i64::MAX)?);
    call.slice(0, |row, text| {
        let skipped = start.get(row)?.saturating_sub(1);
        Some(split(split(text, skipped).1, length.get(row)?.saturating_add(skipped.min(0))).0)
    })
}

fn locate(call: &mut Call) -> Result<ArrayRef, String> {
    let (part, text, start) = (call.text(0)?, call.text(1)?, call.integer_or(2, 1)?);
    call.map(|row| {
        let (text, start) = (text.get(row)?, start.get(row)?);
        let (skipped, rest) = split(text, start.saturating_sub(1));
        let found = rest.find(part.get(row)?).filter(|_| start > 0);
        Some(found.map_or(0, |offset| characters(&text[..skipped.len() + offset]) + 1))
    })
}

/// A character of `from` that has none at its place in `to` is dropped.
fn translate(from: &str, to: &str) -> Bound {
    let (mut replacements, mut to) = (HashMap::new(), to.chars());
    for character in from.chars() {
        replacements.entry(character).or_insert(to.next());
    }
    kernel(move |call| {
        let text = call.text(0)?;
        call.write(|row, out| {
            out.extend(text.get(row)?.chars().filter_map(|it| replacements.get(&it).copied().unwrap_or(Some(it))));
            Some(())
        })
    })
}
