//! Values as text for people.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringArray, StringBuilder};
use arrow::datatypes::Field;
use arrow::error::ArrowError;
use arrow::json::writer::{EncoderOptions, make_encoder};
use arrow::util::display::{ArrayFormatter, FormatOptions};

const TIMESTAMP: Option<&str> = Some("%Y-%m-%d %H:%M:%S%.f");
const READABLE: FormatOptions =
    FormatOptions::new().with_null("null").with_timestamp_format(TIMESTAMP).with_timestamp_tz_format(TIMESTAMP);

/// Each value of a column, safe to print.
pub fn cells(column: &ArrayRef) -> Result<Vec<String>, ArrowError> {
    let column = flat(column)?;
    let formatter = ArrayFormatter::try_new(&column, &READABLE)?;
    (0..column.len()).map(|row| Ok(printable(&formatter.value(row).try_to_string()?).into_owned())).collect()
}

/// Arrays and objects as JSON text; any other column as it is.
pub fn flat(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    if column.data_type().is_nested() { Ok(Arc::new(json(column)?)) } else { Ok(column.clone()) }
}

fn json(column: &ArrayRef) -> Result<StringArray, ArrowError> {
    let field = Arc::new(Field::new("", column.data_type().clone(), true));
    let options = EncoderOptions::default();
    let mut encoder = make_encoder(&field, column, &options)?;
    let (mut texts, mut text) = (StringBuilder::new(), Vec::new());
    for row in 0..column.len() {
        if encoder.is_null(row) {
            texts.append_null();
        } else {
            text.clear();
            encoder.encode(row, &mut text);
            texts.append_value(String::from_utf8_lossy(&text));
        }
    }
    Ok(texts.finish())
}

/// Logs hold what strangers wrote, so nothing in them may drive the terminal or reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// "1 row", "2 rows".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
