//! The `patterns` command. A pattern is a line with placeholders, such as `<*>` and `<*IP*>`, for what varies.

mod brain;
mod mask;

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use arrow::array::{AsArray, ListArray, MapArray, MapBuilder, StringViewArray, StringViewBuilder};
use arrow::datatypes::Int64Type;
use leeway_values::Type;
use regex::Regex;

use crate::kernel::{Argument, Bound, Reader, kernel};
use crate::layout::map_entries;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<\*(?:[A-Z]+\*)?>").expect("a valid pattern"));

pub fn bind(name: &str, _: &[Argument], _: &Type) -> Bound {
    match name {
        // pattern_mask(line)
        "pattern_mask" => kernel(|call| {
            let (line, mut scratch) = (call.text(0)?, String::new());
            call.write(|row, masked| line.get(row).map(|line| mask::mask(line, masked, &mut scratch)))
        }),
        // pattern_brain(distinct masked lines, their counts, variable count, frequency share): each line's pattern
        "pattern_brain" => kernel(|call| {
            let (lines, counts) = (call.read::<ListArray>(0)?, call.read::<ListArray>(1)?);
            let (variable_count, frequency_share) = (call.integer(2)?, call.double(3)?);
            call.map(|row| {
                let (lines, counts) = (texts(&lines, row)?, counts.get(row)?);
                let counts = counts.as_primitive_opt::<Int64Type>()?.values().iter().copied();
                let lines: Vec<_> = lines.iter().map(Option::unwrap_or_default).zip(counts).collect();
                Some(brain::patterns(&lines, variable_count.get(row)? as usize, frequency_share.get(row)?))
            })
        }),
        // pattern_numbered(pattern)
        "pattern_numbered" => kernel(|call| {
            let pattern = call.text(0)?;
            call.write(|row, numbered| {
                let mut parts = PLACEHOLDER.split(pattern.get(row)?);
                numbered.push_str(parts.next()?);
                (1..).zip(parts).try_for_each(|(number, part)| write!(numbered, "<token{number}>{part}")).ok()
            })
        }),
        // pattern_tokens(pattern, lines): for each placeholder, what it stands for in the lines, as a JSON array
        "pattern_tokens" => kernel(|call| {
            let (pattern, lines) = (call.text(0)?, call.read::<ListArray>(1)?);
            let mut maps = MapBuilder::new(None, StringViewBuilder::new(), StringViewBuilder::new());
            for row in 0..call.rows {
                let parts: Vec<_> = PLACEHOLDER.split(pattern.get(row).unwrap_or_default()).collect();
                let lines = texts(&lines, row).unwrap_or_else(|| StringViewArray::new_null(0));
                let by_line: Vec<_> = lines.iter().flatten().filter_map(|line| tokens(&parts, line)).collect();
                for index in 0..parts.len() - 1 {
                    let values: serde_json::Value = by_line.iter().map(|tokens| tokens[index]).collect();
                    maps.keys().append_value(format!("<token{}>", index + 1));
                    maps.values().append_value(values.to_string());
                }
                maps.append(true).map_err(|error| error.to_string())?;
            }
            let (_, offsets, entries, nulls, sorted) = maps.finish().into_parts();
            let maps = MapArray::try_new(map_entries(), offsets, entries, nulls, sorted);
            Ok(Arc::new(maps.map_err(|error| error.to_string())?))
        }),
        _ => Ok(None),
    }
}

fn texts(lists: &Reader<ListArray>, row: usize) -> Option<StringViewArray> {
    lists.get(row)?.as_string_view_opt().cloned()
}

/// What lies between a pattern's fixed parts in a line. None if the line lacks one of them.
fn tokens<'a>(parts: &[&str], line: &'a str) -> Option<Vec<&'a str>> {
    let (first, later) = parts.split_first()?;
    let mut rest = line.strip_prefix(first)?;
    let token = |(index, part): (usize, &&str)| {
        if index + 1 == later.len() {
            return rest.strip_suffix(part);
        }
        let shortest = rest.chars().next()?.len_utf8();
        let end = shortest + rest[shortest..].find(part)?;
        let token;
        (token, rest) = (&rest[..end], &rest[end + part.len()..]);
        Some(token)
    };
    later.iter().enumerate().map(token).collect()
}
