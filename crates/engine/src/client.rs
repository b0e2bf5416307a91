//! The plain Arrow types that every client can read.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::Result;
use itertools::Itertools;
use leeway_columns::{plain, with_offsets};
use leeway_functions::arrow_type;
use leeway_values::Type;

use crate::expr::batch;

/// A name that is taken gets a number.
pub fn schema<'a>(columns: impl IntoIterator<Item = (&'a str, &'a Type)>) -> SchemaRef {
    let columns = columns.into_iter().collect_vec();
    let (mut taken, mut seen): (HashSet<_>, _) =
        (columns.iter().map(|(name, _)| name.to_string()).collect(), HashSet::new());
    let fields = columns.into_iter().map(|(name, ty)| {
        let mut numbered = (0_u64..).map(|number| format!("{name}{number}"));
        let unique = if seen.insert(name) { None } else { numbered.find(|name| taken.insert(name.clone())) };
        Field::new(unique.as_deref().unwrap_or(name), client_type(ty), true)
    });
    Arc::new(Schema::new(fields.collect_vec()))
}

fn client_type(ty: &Type) -> DataType {
    match ty {
        Type::TinyInt => DataType::Int8,
        Type::SmallInt => DataType::Int16,
        Type::Int => DataType::Int32,
        Type::String => DataType::Utf8,
        Type::Array(element) => DataType::new_list(client_type(element), true),
        Type::Struct(members) => {
            DataType::Struct(members.iter().map(|(name, ty)| Field::new(name, client_type(ty), true)).collect())
        }
        Type::Map => {
            let (key, value) = (Field::new("key", DataType::Utf8, false), Field::new("value", DataType::Utf8, true));
            Field::new_map("", "entries", key, value, false, true).data_type().clone()
        }
        other => arrow_type(other),
    }
}

/// These columns of the rows, as the schema's types.
pub fn convert(rows: &RecordBatch, columns: &[usize], schema: &SchemaRef) -> Result<RecordBatch> {
    let exact = CastOptions { safe: false, ..CastOptions::default() };
    let columns = columns.iter().zip(schema.fields()).map(|(column, field)| match with_offsets(rows.column(*column)) {
        Some(texts) => Ok(Arc::new(texts) as ArrayRef),
        None => cast_with_options(&plain(rows.column(*column))?, field.data_type(), &exact),
    });
    batch(schema.clone(), columns.try_collect()?, rows.num_rows())
}

pub fn texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(texts.into_iter().collect_vec()))
}
