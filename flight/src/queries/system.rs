//! `system.queries` and `system.warnings`: a user's own history, as tables.

use leeway_engine::{Table, Type, Value};

use super::history::{History, Record};
use crate::access::User;

pub const SYSTEM_SCHEMA: &str = "system";
pub const SYSTEM_TABLES: [&str; 2] = ["queries", "warnings"];

const QUERIES: &[(&str, Type)] = &[
    ("id", Type::BigInt),
    ("user", Type::String),
    ("query", Type::String),
    ("state", Type::String),
    ("started", Type::Timestamp),
    ("seconds", Type::Double),
    ("rows", Type::BigInt),
    ("rows_read", Type::BigInt),
    ("bytes_read", Type::BigInt),
    ("warnings", Type::BigInt),
    ("error", Type::String),
];

const WARNINGS: &[(&str, Type)] = &[
    ("query_id", Type::BigInt),
    ("started", Type::Timestamp),
    ("type", Type::String),
    ("field", Type::String),
    ("count", Type::BigInt),
    ("message", Type::String),
    ("example", Type::String),
];

pub fn system_table(history: &History, user: &User, name: &str) -> Option<Table> {
    let records = || history.of(user).into_iter();
    let (name, columns, rows) = match name {
        "system.queries" => ("system.queries", QUERIES, records().map(query_row).collect()),
        "system.warnings" => ("system.warnings", WARNINGS, records().flat_map(warning_rows).collect()),
        _ => return None,
    };
    Some(Table { name: name.to_owned(), columns, rows })
}

fn query_row(record: Record) -> Vec<Value> {
    let seconds = record.elapsed().as_secs_f64();
    vec![
        count(record.id),
        Value::String(record.user),
        Value::String(record.text),
        Value::String(record.state.into()),
        Value::Timestamp(record.started.timestamp_micros()),
        Value::Double(seconds),
        count(record.rows),
        count(record.progress.rows_read),
        count(record.progress.bytes_read),
        count(record.warnings.len() as u64),
        record.error.map_or(Value::Null, Value::String),
    ]
}

fn warning_rows(record: Record) -> Vec<Vec<Value>> {
    let rows = record.warnings.into_iter().map(|warning| {
        vec![
            count(record.id),
            Value::Timestamp(record.started.timestamp_micros()),
            Value::String(warning.kind.name().into()),
            warning.field.map_or(Value::Null, Value::String),
            count(warning.count),
            Value::String(warning.message),
            warning.example.map_or(Value::Null, Value::String),
        ]
    });
    rows.collect()
}

fn count(count: u64) -> Value {
    Value::Integer(count.try_into().unwrap_or(i64::MAX))
}
