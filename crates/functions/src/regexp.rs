//! Matching, extracting and replacing by regular expression. A row that backtracks too much is given up.

use arrow::array::ArrayRef;
use leeway_values::Type;
use leeway_values::pattern::{Groups, Pattern, Piece};

use crate::kernel::{Argument, Bound, Call, Compiled, CompiledRows, Failure, MAX_TEXT_BYTES, kernel, word};
use crate::strings::characters;

type Patterns<'a> = CompiledRows<'a, Pattern>;

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    let run = match name {
        "regexp_match" => is_match,
        "regex_offsets" => offsets,
        "replace" | "regex_replace_nth" => replace,
        "regex_group" => return with_group(arguments, first_group),
        "regex_groups" => return with_group(arguments, each_group),
        _ => return Ok(None),
    };
    let pattern = Compiled::new(arguments, 1, Pattern::new)?;
    kernel(move |call| {
        let patterns = pattern.read(call)?;
        run(call, &patterns)
    })
}

fn with_group(arguments: &[Argument], run: fn(&mut Call, &Pattern, usize) -> Result<ArrayRef, String>) -> Bound {
    let (pattern, name) = (Pattern::new(word(arguments, 1)?)?, word(arguments, 2)?);
    let group = pattern.group_number(name).ok_or_else(|| format!("the pattern has no group `{name}`"))?;
    kernel(move |call| run(call, &pattern, group))
}

fn is_match(call: &mut Call, patterns: &Patterns) -> Result<ArrayRef, String> {
    let texts = call.text(0)?;
    call.try_map(|row| Some(patterns.get(row)?.is_match(texts.get(row)?).map_err(Failure::from)))
}

fn first_group(call: &mut Call, pattern: &Pattern, group: usize) -> Result<ArrayRef, String> {
    let (mut found, mut too_costly) = (Groups::default(), Vec::new());
    let texts = call.slice(0, |row, text| {
        let matched = pattern.find(text, 0, &mut found).map_err(|_| too_costly.push(row)).ok()?;
        text.get(found.get(group).filter(|_| matched)?)
    });
    call.failed.append(&mut too_costly);
    texts
}

/// Null where there is no match. A limit of 0 is no limit.
fn each_group(call: &mut Call, pattern: &Pattern, group: usize) -> Result<ArrayRef, String> {
    let (texts, limit, mut found) = (call.text(0)?, call.integer(3)?, Groups::default());
    call.try_map(|row| {
        let (text, limit, mut all) = (texts.get(row)?, limit.get(row)?, Vec::new());
        let searched = pattern.find_each(text, &mut found, |groups| {
            all.extend(groups.get(group).and_then(|range| text.get(range)));
            limit == 0 || (all.len() as i64) < limit
        });
        searched.map(|()| (!all.is_empty()).then_some(all)).map_err(Failure::from).transpose()
    })
}

/// `domain=4-10&user=0-2`: the first and last character of each named group of the first match, by name.
fn offsets(call: &mut Call, patterns: &Patterns) -> Result<ArrayRef, String> {
    let (texts, mut found) = (call.text(0)?, Groups::default());
    call.try_map(|row| {
        let (text, pattern) = (texts.get(row)?, patterns.get(row)?);
        let Ok(matched) = pattern.find(text, 0, &mut found) else { return Some(Err(Failure::Unfit)) };
        let place = |name| {
            let range = found.get(pattern.group_number(name)?).filter(|_| matched)?;
            Some(format!("{name}={}-{}", characters(text.get(..range.start)?), characters(text.get(..range.end)?) - 1))
        };
        let mut places: Vec<_> = pattern.group_names().filter_map(place).collect();
        places.sort_unstable();
        (!places.is_empty()).then(|| Ok(places.join("&")))
    })
}

/// Replaces the match that a fourth argument counts to, or every match if that is 0 or absent.
fn replace(call: &mut Call, patterns: &Patterns) -> Result<ArrayRef, String> {
    let (texts, replacements, nth, mut found) =
        (call.text(0)?, call.text(2)?, call.integer_or(3, 0)?, Groups::default());
    call.try_write(|row, out| {
        let (text, pattern, replacement, nth) =
            (texts.get(row)?, patterns.get(row)?, replacements.get(row)?, nth.get(row)?);
        let (mut copied, mut count, mut expanded) = (0, 0, Ok(()));
        let searched = pattern.find_each(text, &mut found, |groups| {
            count += 1;
            if let Some(whole) = groups.get(0).filter(|_| nth == 0 || nth == count) {
                out.push_str(text.get(copied..whole.start).unwrap_or_default());
                copied = whole.end;
                expanded = pattern.read_replacement(replacement, |piece| match piece {
                    Piece::Text(literal) => out.push_str(literal),
                    Piece::Group(group) => {
                        out.push_str(groups.get(group).and_then(|at| text.get(at)).unwrap_or_default())
                    }
                });
            }
            expanded.is_ok() && nth != count && out.len() <= MAX_TEXT_BYTES
        });
        out.push_str(&text[copied..]);
        Some(searched.map_err(Failure::from).and(expanded.map_err(Failure::from)))
    })
}
