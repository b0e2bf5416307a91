//! SQL's standard tables about tables.

use arrow::datatypes::{DataType, SchemaRef};
use futures::FutureExt;
use futures::future::BoxFuture;
use leeway_plan::Table;
use leeway_sql::{CATALOG, SCHEMA};
use leeway_values::{Type, Value};

use crate::{Engine, ErrorKind, Result, Session};

const SCHEMATA: &[(&str, Type)] = &[("catalog_name", Type::String), ("schema_name", Type::String)];
const TABLES: &[(&str, Type)] = &[
    ("table_catalog", Type::String),
    ("table_schema", Type::String),
    ("table_name", Type::String),
    ("table_type", Type::String),
];
const COLUMNS: &[(&str, Type)] = &[
    ("table_catalog", Type::String),
    ("table_schema", Type::String),
    ("table_name", Type::String),
    ("column_name", Type::String),
    ("ordinal_position", Type::Int),
    ("column_default", Type::String),
    ("is_nullable", Type::String),
    ("data_type", Type::String),
];

impl Engine {
    /// It is boxed because listing a table's columns prepares a query.
    pub(crate) fn information_schema<'a>(
        &'a self,
        name: &'a str,
        session: &'a Session,
    ) -> BoxFuture<'a, Result<Option<Table>>> {
        let text = |text: &str| Value::String(text.to_owned());
        let row = move |rest: Vec<Value>| [vec![text(CATALOG), text(SCHEMA)], rest].concat();
        async move {
            let (columns, rows) = match name.to_ascii_lowercase().strip_prefix("information_schema.") {
                Some("schemata") => (SCHEMATA, vec![row(Vec::new())]),
                Some("tables") => {
                    let indices = self.store.index_names().await?;
                    let kind = |table: &String| if indices.contains(table) { "BASE TABLE" } else { "VIEW" };
                    (
                        TABLES,
                        self.tables(session)
                            .await?
                            .iter()
                            .map(|table| row(vec![text(table), text(kind(table))]))
                            .collect(),
                    )
                }
                // A view of this table has columns too, but is not asked for them by itself.
                Some("columns") if session.describing => (COLUMNS, Vec::new()),
                Some("columns") => {
                    let mut rows = Vec::new();
                    for table in self.tables(session).await? {
                        for (field, position) in self.describe(&table, session).await?.fields().iter().zip(1..) {
                            let (name, ty) = (text(field.name()), text(sql_type(field.data_type())));
                            rows.push(row(vec![
                                text(&table),
                                name,
                                Value::Integer(position),
                                Value::Null,
                                text("YES"),
                                ty,
                            ]));
                        }
                    }
                    (COLUMNS, rows)
                }
                _ => return Ok(None),
            };
            Ok(Some(Table { name: name.to_owned(), columns, rows }))
        }
        .boxed()
    }

    /// A table's columns for a listing: one bad line must not hide them, nor one bad table all the others.
    pub async fn describe(&self, table: &str, session: &Session) -> Result<SchemaRef> {
        let mut settings = session.settings();
        settings.permissive = true;
        let mut session = session.clone().with_settings(settings);
        session.describing = true;
        match self.columns(table, &session).await {
            Err(error)
                if matches!(
                    error.kind,
                    ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::Denied | ErrorKind::Unsupported
                ) =>
            {
                Ok(arrow::datatypes::Schema::empty().into())
            }
            described => described,
        }
    }
}

/// SQL's name for a type that clients are sent.
fn sql_type(ty: &DataType) -> &'static str {
    match ty {
        DataType::Boolean => "BOOLEAN",
        DataType::Int8 => "TINYINT",
        DataType::Int16 => "SMALLINT",
        DataType::Int32 => "INTEGER",
        DataType::Int64 => "BIGINT",
        DataType::Float64 => "DOUBLE",
        DataType::Date32 => "DATE",
        DataType::Time64(_) => "TIME",
        DataType::Timestamp(..) => "TIMESTAMP",
        DataType::List(_) => "ARRAY",
        DataType::Struct(_) => "STRUCT",
        DataType::Map(..) => "MAP",
        _ => "VARCHAR",
    }
}
