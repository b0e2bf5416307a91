//! `spath` with no path: every scalar of a document, by its dotted key.

use std::sync::Arc;

use arrow::array::{ArrayRef, MapBuilder, MapFieldNames, StringViewBuilder};
use indexmap::IndexMap;
use jiter::{Jiter, Peek};

use super::{MAX_DEPTH, skip, string};
use crate::kernel::Call;

pub fn flatten(call: &mut Call) -> Result<ArrayRef, String> {
    let texts = call.text(0)?;
    let names = MapFieldNames { entry: "entries".into(), key: "keys".into(), value: "values".into() };
    let mut maps = MapBuilder::new(Some(names), StringViewBuilder::new(), StringViewBuilder::new());
    for row in 0..call.rows {
        let scalars = texts.get(row).filter(|text| !text.trim().is_empty()).map(scalars);
        for (key, values) in scalars.iter().flatten() {
            maps.keys().append_value(key);
            let mut texts = values.iter().map(|value| string(value).unwrap_or((*value).into()));
            maps.values().append_option(match values[..] {
                [_] => texts.next(),
                _ => Some(format!("[{}]", texts.collect::<Vec<_>>().join(", ")).into()),
            });
        }
        maps.append(scalars.is_some()).map_err(|error| error.to_string())?;
    }
    Ok(Arc::new(maps.finish()))
}

/// Of invalid JSON, the scalars before the fault.
fn scalars(json: &str) -> IndexMap<String, Vec<&str>> {
    let mut walk = Walk { json, parser: Jiter::new(json.as_bytes()), key: String::new(), found: IndexMap::new() };
    if let Ok(first @ (Peek::Object | Peek::Array)) = walk.parser.peek() {
        walk.value(first, 0);
    }
    walk.found
}

struct Walk<'a> {
    json: &'a str,
    parser: Jiter<'a>,
    key: String,
    found: IndexMap<String, Vec<&'a str>>,
}

impl Walk<'_> {
    fn value(&mut self, first: Peek, depth: usize) -> Option<()> {
        let parent = self.key.len();
        match first {
            _ if depth > MAX_DEPTH => return None,
            Peek::Object => {
                let mut next = self.parser.known_object().ok()?;
                while let Some(key) = next {
                    self.key.extend([if parent == 0 { "" } else { "." }, key]);
                    let first = self.parser.peek().ok()?;
                    self.value(first, depth + 1)?;
                    self.key.truncate(parent);
                    next = self.parser.next_key().ok()?;
                }
            }
            Peek::Array => {
                self.key.push_str("{}");
                let mut next = self.parser.known_array().ok()?;
                while let Some(first) = next {
                    self.value(first, depth + 1)?;
                    next = self.parser.array_step().ok()?;
                }
                self.key.truncate(parent);
            }
            _ => {
                let scalar = skip(self.json, &mut self.parser, first)?;
                self.found.entry(self.key.clone()).or_default().push(scalar);
            }
        }
        Some(())
    }
}
