//! The SQL types that clients meet.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow_flight::error::Result;
use arrow_flight::sql::metadata::{XdbcTypeInfo, XdbcTypeInfoData, XdbcTypeInfoDataBuilder};
use arrow_flight::sql::{Nullable, Searchable, XdbcDataType};

struct SqlType {
    name: &'static str,
    code: XdbcDataType,
    /// In digits or characters.
    precision: i32,
    scale: i32,
    holds: fn(&DataType) -> bool,
}

const fn sql(name: &'static str, code: XdbcDataType, size: (i32, i32), holds: fn(&DataType) -> bool) -> SqlType {
    SqlType { name, code, precision: size.0, scale: size.1, holds }
}

const TYPES: [SqlType; 11] = [
    sql("BOOLEAN", XdbcDataType::XdbcBit, (1, 0), |ty| *ty == DataType::Boolean),
    sql("TINYINT", XdbcDataType::XdbcTinyint, (3, 0), |ty| *ty == DataType::Int8),
    sql("SMALLINT", XdbcDataType::XdbcSmallint, (5, 0), |ty| *ty == DataType::Int16),
    sql("INTEGER", XdbcDataType::XdbcInteger, (10, 0), |ty| *ty == DataType::Int32),
    sql("BIGINT", XdbcDataType::XdbcBigint, (19, 0), |ty| *ty == DataType::Int64),
    sql("REAL", XdbcDataType::XdbcReal, (7, 0), |ty| *ty == DataType::Float32),
    sql("DOUBLE", XdbcDataType::XdbcDouble, (15, 0), |ty| *ty == DataType::Float64),
    sql("VARCHAR", XdbcDataType::XdbcVarchar, (i32::MAX, 0), |ty| *ty == DataType::Utf8),
    sql("DATE", XdbcDataType::XdbcDate, (10, 0), |ty| *ty == DataType::Date32),
    sql("TIME", XdbcDataType::XdbcTime, (15, 6), |ty| matches!(ty, DataType::Time64(_))),
    sql("TIMESTAMP", XdbcDataType::XdbcTimestamp, (26, 6), |ty| matches!(ty, DataType::Timestamp(..))),
];

/// The field with the metadata from which JDBC describes a column.
pub fn described(field: &Field) -> Field {
    let flag = |value: bool| u8::from(value).to_string();
    let nested = field.data_type().is_nested();
    let mut entries = vec![("IS_READ_ONLY", flag(true)), ("IS_AUTO_INCREMENT", flag(false))];
    entries.push(("IS_SEARCHABLE", flag(!nested)));
    entries.push(("IS_CASE_SENSITIVE", flag(*field.data_type() == DataType::Utf8)));
    if let Some(ty) = TYPES.iter().find(|ty| (ty.holds)(field.data_type())) {
        entries.push(("TYPE_NAME", ty.name.into()));
        entries.extend([("PRECISION", ty.precision.to_string()), ("SCALE", ty.scale.to_string())]);
    }
    let entries = entries.into_iter().map(|(key, value)| (format!("ARROW:FLIGHT:SQL:{key}"), value));
    let metadata: HashMap<_, _> = field.metadata().clone().into_iter().chain(entries).collect();
    field.clone().with_metadata(metadata)
}

/// The schema that a prepared statement's `FlightInfo` announces.
///
/// `getObject` of JDBC 18 throws on a column that is announced with a time zone. That driver, which names itself only
/// as gRPC for Java, takes its column types from here and its values from the stream, which keeps the zone.
pub fn as_announced(schema: SchemaRef, user_agent: Option<&str>) -> SchemaRef {
    if !user_agent.is_some_and(|agent| agent.starts_with("grpc-java")) {
        return schema;
    }
    let fields = schema.fields().iter().map(|field| match field.data_type() {
        DataType::Timestamp(unit, _) => {
            Arc::new(field.as_ref().clone().with_data_type(DataType::Timestamp(*unit, None)))
        }
        _ => field.clone(),
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

pub fn info() -> Result<XdbcTypeInfoData> {
    let mut builder = XdbcTypeInfoDataBuilder::new();
    for ty in &TYPES {
        let text = ty.code == XdbcDataType::XdbcVarchar;
        let temporal = matches!(ty.code, XdbcDataType::XdbcDate | XdbcDataType::XdbcTime | XdbcDataType::XdbcTimestamp);
        let number = !text && !temporal && ty.code != XdbcDataType::XdbcBit;
        let literal_prefix = if temporal { Some(format!("{} '", ty.name)) } else { text.then(|| "'".to_owned()) };
        builder.append(XdbcTypeInfo {
            type_name: ty.name.into(),
            data_type: ty.code,
            sql_data_type: ty.code,
            column_size: Some(ty.precision),
            literal_suffix: literal_prefix.as_ref().map(|_| "'".into()),
            literal_prefix,
            nullable: Nullable::NullabilityNullable,
            case_sensitive: text,
            searchable: if text { Searchable::Full } else { Searchable::Basic },
            unsigned_attribute: number.then_some(false),
            auto_increment: number.then_some(false),
            num_prec_radix: number.then_some(10),
            minimum_scale: Some(0),
            maximum_scale: Some(ty.scale),
            ..XdbcTypeInfo::default()
        });
    }
    builder.build()
}
