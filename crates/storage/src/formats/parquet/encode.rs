//! Rows as JSON. Null members are left out, but for those that are null in the whole file.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Field, FieldRef, Int64Type};
use arrow::error::ArrowError;
use arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta};
use leeway_values::time::{DAYS_PER_400_YEARS, MICROS_PER_DAY};

use super::group::{doubles, micros};
use super::schema::{ALWAYS_NULL, NOTE, UUID};
use crate::formats::BLOCK_BYTES;
use crate::formats::write_string;

pub fn ndjson(batch: RecordBatch, sink: &mut dyn FnMut(&[u8])) -> Result<(), ArrowError> {
    let rows = StructArray::from(batch);
    let field = Arc::new(Field::new("", rows.data_type().clone(), false));
    let options = EncoderOptions::default().with_encoder_factory(Arc::new(Overrides));
    let mut encoder = make_encoder(&field, &rows, &options)?;
    let mut block = Vec::new();
    for row in 0..rows.len() {
        encoder.encode(row, &mut block);
        block.push(b'\n');
        if block.len() >= BLOCK_BYTES || row + 1 == rows.len() {
            sink(&block);
            block.clear();
        }
    }
    Ok(())
}

/// Many writers store text as plain binary. What is not text is Base64.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| BASE64_STANDARD.encode(bytes).into(), Cow::Borrowed)
}

/// For the types that Arrow writes otherwise than we want, or not at all.
#[derive(Debug)]
struct Overrides;

struct Each<F>(F);

impl<F: FnMut(usize, &mut Vec<u8>)> Encoder for Each<F> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        self.0(row, out);
    }
}

fn each<'a>(encode: impl FnMut(usize, &mut Vec<u8>) + 'a) -> Box<dyn Encoder + 'a> {
    Box::new(Each(encode))
}

impl EncoderFactory for Overrides {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let note = field.metadata().get(NOTE).map(String::as_str);
        let encoder = match *array.data_type() {
            _ if note == Some(ALWAYS_NULL) && array.logical_null_count() == array.len() => {
                return Ok(Some(NullableEncoder::new(each(|_, out| out.extend(b"null")), None)));
            }
            DataType::FixedSizeBinary(16) if note == Some(UUID) => each(move |row, out| {
                let id = uuid::Uuid::from_slice(array.as_fixed_size_binary().value(row)).unwrap_or_default();
                write!(out, "\"{id}\"").ok();
            }),
            DataType::Date32 => each(move |row, out| {
                write!(out, "\"{}\"", date(array.as_primitive::<Date32Type>().value(row).into())).ok();
            }),
            DataType::BinaryView => {
                each(move |row, out| write_string(text_of(array.as_binary_view().value(row)).as_bytes(), out))
            }
            DataType::Timestamp(unit, _) => {
                let units = cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().clone();
                each(move |row, out| write_time(micros(units.value(row), unit), out))
            }
            DataType::Float32 | DataType::Float64 => {
                let doubles = doubles(&arrow::array::make_array(array.to_data()));
                each(move |row, out| {
                    let (double, mut digits) = (doubles.value(row), ryu::Buffer::new());
                    let text = digits.format(double).as_bytes();
                    if double.is_finite() { out.extend(text) } else { write_string(text, out) }
                })
            }
            DataType::Map(..) => map_encoder(field, array, options)?,
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(encoder, array.nulls().cloned())))
    }
}

fn write_time(micros: i64, out: &mut Vec<u8>) {
    let time = NaiveTime::MIN + TimeDelta::microseconds(micros.rem_euclid(MICROS_PER_DAY));
    write!(out, "\"{}T{time}Z\"", date(micros.div_euclid(MICROS_PER_DAY))).ok();
}

fn date(days: i64) -> impl Display {
    // Chrono's calendar ends before Parquet's does.
    let date = NaiveDate::from_epoch_days(days.rem_euclid(DAYS_PER_400_YEARS) as i32).unwrap_or_default();
    let (year, month, day) =
        (i64::from(date.year()) + days.div_euclid(DAYS_PER_400_YEARS) * 400, date.month(), date.day());
    fmt::from_fn(move |f| match year {
        0..=9999 => write!(f, "{year:04}-{month:02}-{day:02}"),
        _ => write!(f, "{year:+07}-{month:02}-{day:02}"),
    })
}

/// A key that is not a string is written as one.
fn map_encoder<'a>(
    field: &'a FieldRef,
    array: &'a dyn Array,
    options: &'a EncoderOptions,
) -> Result<Box<dyn Encoder + 'a>, ArrowError> {
    let map = array.as_map();
    let mut keys = make_encoder(field, map.keys(), options)?;
    let mut values = make_encoder(field, map.values(), options)?;
    Ok(each(move |row, out| {
        out.push(b'{');
        for entry in map.value_offsets()[row] as usize..map.value_offsets()[row + 1] as usize {
            let start = out.len();
            keys.encode(entry, out);
            if out.get(start) != Some(&b'"') {
                write_string(&out.split_off(start), out);
            }
            out.push(b':');
            if values.is_null(entry) {
                out.extend(b"null");
            } else {
                values.encode(entry, out);
            }
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b'}');
    }))
}
