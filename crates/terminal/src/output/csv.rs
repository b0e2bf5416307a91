//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::error::ArrowError;

use super::text;

/// The batch as CSV can hold it: nested values as JSON and, unless `verbatim`, no text that is read as a formula.
pub fn writable(batch: &RecordBatch, verbatim: bool) -> Result<RecordBatch, ArrowError> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns()).map(|(field, column)| {
        let (name, column) = (field.name().as_str(), text::flat(column)?);
        Ok(if verbatim { (name.into(), column) } else { (inert(name), inert_column(column)) })
    });
    RecordBatch::try_from_iter(columns.collect::<Result<Vec<_>, ArrowError>>()?)
}

fn inert_column(column: ArrayRef) -> ArrayRef {
    let texts: Option<Vec<_>> = match column.as_string_view_opt() {
        Some(views) => Some(views.iter().collect()),
        None => column.as_string_opt::<i32>().map(|strings| strings.iter().collect()),
    };
    match texts {
        Some(texts) if texts.iter().flatten().any(|text| is_formula(text)) => {
            Arc::new(texts.into_iter().map(|text| text.map(inert)).collect::<StringArray>())
        }
        _ => column,
    }
}

fn inert(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// `-`, `-5` and `@timestamp` are common in logs and can compute nothing, so they stay as they are.
fn is_formula(text: &str) -> bool {
    match text.split_at_checked(1) {
        Some(("=" | "\t" | "\r", _)) => true,
        Some(("+" | "-", rest)) => !rest.is_empty() && text.parse::<f64>().is_err(),
        Some(("@", rest)) => !rest.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.')),
        _ => false,
    }
}
