//! How each type is held in Arrow.

use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::{DataType, Field, FieldRef, Fields, TimeUnit};
use leeway_values::{CastRule, Type, Value};

use crate::bind_cast;
use crate::kernel::{Date, Output, Time, Timestamp};

pub const TIME_ZONE: &str = "UTC";

pub fn arrow_type(ty: &Type) -> DataType {
    match ty {
        Type::Null => DataType::Null,
        Type::Boolean => DataType::Boolean,
        Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt => DataType::Int64,
        Type::Float | Type::Double => DataType::Float64,
        Type::Exact => DataType::Decimal128(38, 0),
        Type::String => DataType::Utf8View,
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Microsecond),
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some(TIME_ZONE.into())),
        Type::Ip => DataType::FixedSizeBinary(16),
        Type::Any => DataType::BinaryView,
        Type::Rank => DataType::Binary,
        Type::Array(element) => DataType::new_list(arrow_type(element), true),
        Type::Struct(members) => DataType::Struct(member_fields(members)),
        Type::Map => DataType::Map(map_entries(), false),
    }
}

pub(crate) fn member_fields(members: &[(String, Type)]) -> Fields {
    members.iter().map(|(name, ty)| Field::new(name, arrow_type(ty), true)).collect()
}

/// Arrow allows neither a null entry nor a null key.
pub(crate) fn map_entries() -> FieldRef {
    let parts = vec![Field::new("keys", DataType::Utf8View, false), Field::new("values", DataType::Utf8View, true)];
    Arc::new(Field::new_struct("entries", parts, false))
}

/// A constant as an array of one element. It is null if the value is no `ty`.
pub fn to_array(value: &Value, ty: &Type) -> ArrayRef {
    fn one<T: Output>(value: T) -> ArrayRef {
        T::collect([Some(value)].into_iter())
    }
    let null = || new_null_array(&arrow_type(ty), 1);
    let array = match value {
        Value::Null => return null(),
        Value::Boolean(boolean) => one(*boolean),
        Value::Integer(integer) => one(*integer),
        Value::Double(double) => one(*double),
        Value::String(text) => one(text.as_str()),
        Value::Date(days) => one(Date(*days)),
        Value::Time(micros) => one(Time(*micros)),
        Value::Timestamp(micros) => one(Timestamp(*micros)),
    };
    bind_cast(ty, &CastRule::Keep).run(&[array], 1, &mut Vec::new()).unwrap_or_else(|_| null())
}
