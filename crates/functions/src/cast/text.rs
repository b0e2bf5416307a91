//! Values as text, as JSON and as `any`.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use leeway_columns::slices;
use leeway_values::any::{self, STRING_MARK};
use leeway_values::time::{self, MICROS_PER_DAY, MICROS_PER_SECOND};

use super::Rule;
use super::scalar::Scalar;
use crate::json;
use crate::kernel::Call;

pub(super) fn to_string(call: &mut Call, rule: &Rule) -> Result<ArrayRef, String> {
    let (array, explicit) = (call.array(0)?, *rule == Rule::Explicit);
    if let Some(values) = array.as_binary_view_opt().filter(|_| !explicit) {
        let text = |row| Some((row, str::from_utf8(any::text(values.is_valid(row).then(|| values.value(row))?)).ok()?));
        return Ok(Arc::new(slices(values, (0..call.rows).map(text))));
    }
    call.write(|row, out| {
        array.is_valid(row).then(|| match Scalar::at(&array, row) {
            Scalar::Nested => write_json(&array, row, out),
            Scalar::Boolean(boolean) if explicit => out.push_str(if boolean { "TRUE" } else { "FALSE" }),
            Scalar::Double(double) if explicit => write_java_double(double, out),
            scalar => write_scalar(scalar, out),
        })
    })
}

/// None for a null.
pub(super) fn write_any(array: &dyn Array, row: usize, out: &mut String) -> Option<()> {
    array.is_valid(row).then(|| match Scalar::at(array, row) {
        Scalar::Nested => write_json(array, row, out),
        scalar => {
            if is_json_string(scalar) {
                out.push(STRING_MARK.into());
            }
            write_scalar(scalar, out);
        }
    })
}

fn is_json_string(scalar: Scalar) -> bool {
    match scalar {
        Scalar::Boolean(_) | Scalar::Integer(_) | Scalar::Numeral(_) | Scalar::Nested => false,
        Scalar::Double(double) => !double.is_finite(),
        Scalar::Text(_) | Scalar::Date(_) | Scalar::Time(_) | Scalar::Timestamp(_) | Scalar::Ip(_) => true,
    }
}

fn is_null(array: &dyn Array, row: usize) -> bool {
    array.data_type().is_null() || array.is_null(row)
}

/// A struct's null members are left out, since an absent key is null.
fn write_json(array: &dyn Array, row: usize, out: &mut String) {
    match array.data_type() {
        _ if is_null(array, row) => out.push_str("null"),
        DataType::BinaryView => json::from_any(Some(array.as_binary_view().value(row)), out),
        DataType::Utf8View => json::write_string(array.as_string_view().value(row), out),
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            out.push('[');
            for element in crate::arrays::span(lists.offsets(), row) {
                json::separate(out);
                write_json(lists.values(), element, out);
            }
            out.push(']');
        }
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            let present = members.filter(|(_, values)| !is_null(values, row));
            write_object(present.map(|(field, values)| (field.name().as_str(), values, row)), out);
        }
        DataType::Map(..) => {
            let (maps, keys) = (array.as_map(), array.as_map().keys().as_string_view_opt());
            let entries = crate::arrays::span(maps.offsets(), row);
            write_object(entries.filter_map(|entry| Some((keys?.value(entry), maps.values(), entry))), out);
        }
        _ => {
            let scalar = Scalar::at(array, row);
            let quote = if is_json_string(scalar) { "\"" } else { "" };
            out.push_str(quote);
            write_scalar(scalar, out);
            out.push_str(quote);
        }
    }
}

fn write_object<'a>(entries: impl Iterator<Item = (&'a str, &'a ArrayRef, usize)>, out: &mut String) {
    out.push('{');
    for (key, values, row) in entries {
        json::write_key(key, out);
        write_json(values, row, out);
    }
    out.push('}');
}

fn write_scalar(scalar: Scalar, out: &mut String) {
    match scalar {
        Scalar::Boolean(boolean) => out.push_str(if boolean { "true" } else { "false" }),
        Scalar::Integer(integer) => out.push_str(itoa::Buffer::new().format(integer)),
        Scalar::Double(double) => out.push_str(ryu::Buffer::new().format(double)),
        Scalar::Numeral(text) | Scalar::Text(text) => out.push_str(&String::from_utf8_lossy(text)),
        Scalar::Date(days) => write_date(i64::from(days).saturating_mul(MICROS_PER_DAY), out),
        Scalar::Time(micros) => write_clock(micros, out),
        Scalar::Timestamp(micros) => {
            write_date(micros, out);
            out.push(' ');
            write_clock(micros.rem_euclid(MICROS_PER_DAY), out);
        }
        Scalar::Ip(address) => _ = write!(out, "{}", address.to_canonical()),
        Scalar::Nested => {}
    }
}

fn write_date(micros: i64, out: &mut String) {
    if let Some(date) = time::date_of(micros) {
        let _ = write!(out, "{date}");
    }
}

fn write_clock(micros: i64, out: &mut String) {
    write_duration((micros / MICROS_PER_SECOND).unsigned_abs(), out);
    if micros % MICROS_PER_SECOND != 0 {
        let _ = write!(out, ".{:06}", micros % MICROS_PER_SECOND);
        out.truncate(out.trim_end_matches('0').len());
    }
}

/// `HH:MM:SS`
pub(crate) fn write_duration(seconds: u64, out: &mut String) {
    let _ = write!(out, "{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60);
}

/// Java writes `1.0E7` and `1.0E-4`.
pub(crate) fn write_java_double(double: f64, out: &mut String) {
    if double == 0.0 || !double.is_finite() || (1e-3..1e7).contains(&double.abs()) {
        return write_scalar(Scalar::Double(double), out);
    }
    let scientific = format!("{double:E}");
    out.push_str(&if scientific.contains('.') { scientific } else { scientific.replace('E', ".0E") });
}
