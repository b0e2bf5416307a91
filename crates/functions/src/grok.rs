//! `grok(text, pattern)`: all of a pattern's fields from one search. The groups of member 2 are named `f2x…`.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder, StructArray};
use leeway_values::Type;
use leeway_values::pattern::{Groups, Pattern, TooCostly};

use crate::kernel::{Argument, Bound, kernel, word};
use crate::layout::member_fields;

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    let ("grok", Type::Struct(members)) = (name, returns) else { return Ok(None) };
    let (pattern, fields) = (Pattern::new(word(arguments, 1)?)?, member_fields(members));
    let groups_of = |member| {
        let names = pattern.group_names().filter(|name| name.starts_with(&format!("f{member}x")));
        names.filter_map(|name| pattern.group_number(name)).collect()
    };
    let groups: Vec<Vec<usize>> = (0..members.len()).map(groups_of).collect();
    kernel(move |call| {
        let (texts, mut found) = (call.text(0)?, Groups::default());
        let mut columns: Vec<_> = groups.iter().map(|_| StringViewBuilder::with_capacity(call.rows)).collect();
        for row in 0..call.rows {
            let text = texts.get(row);
            let matched = text.map_or(Ok(false), |text| pattern.find(text, 0, &mut found));
            if matched == Err(TooCostly) {
                call.failed.push(row);
            }
            for (column, groups) in columns.iter_mut().zip(&groups) {
                let range = groups.iter().find_map(|group| found.get(*group)).filter(|_| matched == Ok(true));
                column.append_value(text.zip(range).map_or("", |(text, range)| unquoted(&text[range])));
            }
        }
        let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
        Ok(Arc::new(StructArray::try_new(fields.clone(), columns, None).map_err(|error| error.to_string())?))
    })
}

/// A value that is one quoted string loses its quotes, as in OpenSearch.
fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}
