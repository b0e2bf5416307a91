//! Bound values. They reach the engine as values, never as text.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{
    DataType, Date32Type, Field, Float64Type, Int64Type, Schema, Time64MicrosecondType, TimeUnit,
    TimestampMicrosecondType,
};
use arrow::error::ArrowError;
use futures::{Stream, TryStreamExt};
use leeway_engine::{Type, Value};

use crate::status::{self, Result};

/// JDBC binds only these types, and sends times in milliseconds whatever unit it is told. ADBC sends its own types.
pub fn schema(types: &[Type]) -> Schema {
    let fields = (1..).zip(types).map(|(number, ty)| {
        let data_type = match ty {
            Type::Boolean => DataType::Boolean,
            Type::Date => DataType::Date32,
            Type::Time => DataType::Time32(TimeUnit::Millisecond),
            Type::Timestamp => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
            ty if ty.is_whole() => DataType::Int64,
            ty if ty.is_number() => DataType::Float64,
            _ => DataType::Utf8,
        };
        Field::new(format!("${number}"), data_type, true)
    });
    Schema::new(fields.collect::<Vec<_>>())
}

/// The one row that a client sends, or no values if it sends none.
pub async fn read(mut batches: impl Stream<Item = Result<RecordBatch>> + Unpin) -> Result<Vec<Value>> {
    let (mut values, mut rows) = (Vec::new(), 0);
    while let Some(batch) = batches.try_next().await? {
        rows = batch.num_rows().saturating_add(rows);
        if rows > 1 {
            return Err(status::invalid("bind one row of parameters for each execution"));
        }
        for (number, column) in (1..).zip(batch.columns()).filter(|_| batch.num_rows() == 1) {
            values.push(value(column).map_err(|error| status::invalid(format!("parameter {number}: {error}")))?);
        }
    }
    Ok(values)
}

fn value(column: &ArrayRef) -> Result<Value, ArrowError> {
    let to = |ty: &DataType| cast_with_options(column, ty, &CastOptions { safe: false, ..CastOptions::default() });
    let text = || Ok::<_, ArrowError>(to(&DataType::Utf8)?.as_string::<i32>().value(0).to_owned());
    let double = || Ok::<_, ArrowError>(Value::Double(to(&DataType::Float64)?.as_primitive::<Float64Type>().value(0)));
    Ok(match column.data_type() {
        _ if column.logical_null_count() > 0 => Value::Null,
        DataType::Dictionary(_, values) => value(&to(values)?)?,
        DataType::Boolean => Value::Boolean(column.as_boolean().value(0)),
        ty if ty.is_integer() => Value::Integer(to(&DataType::Int64)?.as_primitive::<Int64Type>().value(0)),
        ty if ty.is_floating() => double()?,
        // A whole decimal keeps every digit.
        ty if ty.is_numeric() => text()?.parse().map(Value::Integer).or_else(|_| double())?,
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Value::String(text()?),
        DataType::Date32 | DataType::Date64 => {
            Value::Date(to(&DataType::Date32)?.as_primitive::<Date32Type>().value(0))
        }
        DataType::Time32(_) | DataType::Time64(_) => {
            let time = to(&DataType::Time64(TimeUnit::Microsecond))?;
            Value::Time(time.as_primitive::<Time64MicrosecondType>().value(0))
        }
        DataType::Timestamp(_, zone) => {
            let timestamp = to(&DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))?;
            Value::Timestamp(timestamp.as_primitive::<TimestampMicrosecondType>().value(0))
        }
        other => return Err(ArrowError::CastError(format!("a value of type {other} cannot be bound"))),
    })
}
