//! Typing a row group's paths, and reading as little as that takes.

use std::collections::{BTreeSet, HashMap};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::Int64Type;
use indexmap::IndexMap;
use leeway_columns::{as_dictionary, used_values};
use leeway_values::any::STRING_MARK;
use leeway_values::number::Number;
use leeway_values::{Kinds, Profile};

use super::group::{Group, texts, typed};
use super::schema::{Node, Sort};
use super::statistics::kinds_between;
use super::{damaged, has_bloom};
use crate::column::is_as_written;
use crate::formats::{Findings, strings};
use crate::json::Request;
use crate::{Column, Form, Result};

impl Group<'_> {
    /// The request's columns are also among its profiled paths.
    pub fn survey(&self, request: &Request) -> Result<Findings> {
        if let Some(segment) = &self.footer.segment {
            return Ok(segment.survey(self, request));
        }
        let layout = &self.footer.layout;
        let is_profiled = |path: &str| request.profiles(path);
        let is_named = |node: &Node| request.columns.iter().any(|(path, _)| *path == node.path);
        let mut profiles: IndexMap<String, Profile> = IndexMap::new();
        let (mut found, mut unread, mut json_leaves) = (HashMap::new(), Vec::new(), BTreeSet::new());
        for node in &layout.nodes {
            if is_profiled(&node.path) {
                // A column is a field even where it has no value.
                for path in node.dotted_ancestors().chain([node.path.as_str()]).filter(|path| is_profiled(path)) {
                    profiles.entry(path.to_owned()).or_default();
                }
            } else if !request.profiled.iter().any(|path| node.holds(path)) {
                continue;
            }
            if layout.direct(&node.path).is_none() {
                json_leaves.extend(node.leaves.clone());
                continue;
            }
            match self.summary(node, request.examines(&node.path))? {
                Some(summary) if summary.bounds.is_some() || node.sort == Sort::Struct || !is_named(node) => {
                    observe(&mut profiles, node, summary.kinds);
                    found.insert(node.path.as_str(), (None, summary.bounds));
                }
                _ => unread.push(node),
            }
        }
        // One at a time, since `*` may mean all the text in the row group.
        for node in unread {
            let Some(stored) = self.decode(&[node], None)?.pop() else { continue };
            let failed = |error| damaged(self.blob, error);
            let distinct = used_values(&stored).map_err(failed)?;
            let mut column = Column::new(typed(node, &distinct, Form::Native).map_err(failed)?);
            observe(&mut profiles, node, kinds(node, &distinct, &column));
            if node.sort != Sort::Struct && is_named(node) {
                column.bounds.nulls = stored.logical_null_count();
                column.bounds.has_bloom = has_bloom(self.metadata.column(node.leaves.start));
                let (values, bounds) = column.into_findings();
                let whole = || typed(node, &stored, Form::Native).map_err(failed);
                found.insert(
                    &node.path,
                    (if as_dictionary(&stored).is_some() { Some(whole()?) } else { values }, bounds),
                );
            }
        }
        if let Some(parsed) = self.parse(request, &json_leaves, None)? {
            parsed.profiles.into_iter().for_each(|(path, profile)| profiles.entry(path).or_default().merge(profile));
            for ((path, _), column) in request.columns.iter().zip(parsed.columns) {
                if layout.direct(path).is_none() && layout.leaves_of(path).is_subset(&json_leaves) {
                    found.insert(path, column.into_findings());
                }
            }
        }
        let column = |(path, form): &(String, Form)| {
            let (values, bounds) = found.get(path.as_str()).cloned().unwrap_or_default();
            // What was decoded here is `Native`, which is `Verbatim` too unless it is doubles or times.
            let is_asked_for = |values: &ArrayRef| *form == Form::Native || is_as_written(values);
            (values.filter(is_asked_for), bounds)
        };
        let columns = request.columns.iter().map(column).collect();
        Ok(Findings { rows: self.rows, lines: self.rows as u64, columns, profiles, ..Findings::default() })
    }
}

fn observe(profiles: &mut IndexMap<String, Profile>, node: &Node, kinds: Kinds) {
    let dotted = node.dotted_ancestors().filter(|_| kinds != Kinds::NONE).map(|path| (path, Kinds::DOTTED));
    for (path, kinds) in dotted.chain([(node.path.as_str(), kinds)]) {
        if let Some(profile) = profiles.get_mut(path) {
            profile.merge(strings::profile(kinds));
        }
    }
}

fn kinds(node: &Node, stored: &ArrayRef, Column { values: native, bounds }: &Column) -> Kinds {
    if let Some(numbers) = bounds.spelled.and_then(|(least, greatest)| kinds_between(least, greatest)) {
        return Kinds::NUMBER_TEXT | numbers.without(Kinds::NUMBER);
    }
    match node.sort {
        _ if stored.logical_null_count() == stored.len() => Kinds::NONE,
        Sort::Whole => {
            let integers = native.as_primitive::<Int64Type>().iter().flatten();
            integers.fold(Kinds::NONE, |kinds, integer| kinds | Kinds::of_number(Number::Integer(integer)))
        }
        Sort::Text if !native.data_type().is_temporal() => {
            strings::kinds(texts(stored).iter().flatten().map(str::as_bytes))
        }
        Sort::Text | Sort::Timestamp(_) => Kinds::TIME_TEXT,
        Sort::Double => match native.as_binary_view_opt() {
            Some(values) => values.iter().flatten().fold(Kinds::NONE, |kinds, value| {
                kinds | if value.starts_with(&[STRING_MARK]) { Kinds::TEXT } else { Kinds::NUMBER | Kinds::FRACTION }
            }),
            None => Kinds::NUMBER | Kinds::FRACTION,
        },
        Sort::Boolean => Kinds::BOOLEAN,
        Sort::Struct => Kinds::OBJECT,
        Sort::Collection | Sort::Other => Kinds::UNKNOWN,
    }
}
