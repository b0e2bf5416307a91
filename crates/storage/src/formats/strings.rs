//! Columns of strings that did not come through the JSON reader, typed as it would type them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, NullArray, StringViewArray, TimestampMicrosecondArray};
use arrow::datatypes::DataType;
use leeway_values::time::parse_date_time;
use leeway_values::{Kinds, Profile};

use crate::Form;

pub fn kinds<'a>(strings: impl Iterator<Item = &'a [u8]>) -> Kinds {
    strings.fold(Kinds::NONE, |kinds, text| kinds | Kinds::of_string(text))
}

/// Of values that are in no array.
pub fn profile(values: Kinds) -> Profile {
    Profile { values, direct: values != Kinds::NONE, ..Profile::default() }
}

pub fn column(strings: &StringViewArray, form: Form) -> ArrayRef {
    if strings.null_count() == strings.len() || matches!(form, Form::HasObject | Form::Object) {
        return absent(form, strings.len());
    }
    let time = |text: Option<&str>| text.map_or(Some(0), |text| parse_date_time(text.as_bytes()));
    match (form == Form::Native).then(|| strings.iter().map(time).collect::<Option<Vec<_>>>()).flatten() {
        Some(times) => {
            Arc::new(TimestampMicrosecondArray::new(times.into(), strings.nulls().cloned()).with_timezone("UTC"))
        }
        None => Arc::new(strings.clone()),
    }
}

/// The column of a path that no document has.
pub fn absent(form: Form, rows: usize) -> ArrayRef {
    match form {
        Form::HasObject => Arc::new(BooleanArray::from(vec![false; rows])),
        Form::Source => arrow::array::new_null_array(&DataType::Utf8View, rows),
        _ => Arc::new(NullArray::new(rows)),
    }
}
