//! The calls that describe the server and its tables. Indices are the tables of one schema in one catalog.

mod sql_info;
pub mod types;

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow_flight::sql::metadata::{SqlInfoData, XdbcTypeInfoData};
use arrow_flight::sql::{Command, CommandGetTables};
pub use leeway_engine::{CATALOG, SCHEMA};
use leeway_engine::{Engine, Session};

use crate::access::Call;
use crate::queries::{Runner, SYSTEM_SCHEMA, SYSTEM_TABLES};
use crate::status::{self, Result};
use crate::wire;

const TABLE: &str = "TABLE";
const VIEW: &str = "VIEW";
const SYSTEM_TABLE: &str = "SYSTEM TABLE";

pub struct Metadata {
    runner: Runner,
    sql_info: SqlInfoData,
    types: XdbcTypeInfoData,
}

impl Metadata {
    pub fn new(runner: Runner) -> arrow_flight::error::Result<Self> {
        Ok(Self { runner, sql_info: sql_info::info()?, types: types::info()? })
    }

    pub fn schema(&self, command: Command) -> Result<SchemaRef> {
        match command {
            Command::CommandGetTables(command) => Ok(command.into_builder().schema()),
            other => Ok(self.fixed(other)?.schema()),
        }
    }

    pub async fn rows(&self, call: &Call, command: Command) -> Result<RecordBatch> {
        match command {
            Command::CommandGetTables(command) => {
                self.runner.work(tables(self.runner.engine.clone(), call.session()?, command)).await
            }
            other => self.fixed(other),
        }
    }

    /// The answers that do not depend on the data.
    fn fixed(&self, command: Command) -> Result<RecordBatch> {
        let rows = match command {
            Command::CommandGetSqlInfo(mut command) => {
                // Each key that is asked for costs a pass over the table.
                command.info.sort_unstable();
                command.info.dedup();
                command.info.truncate(1000);
                command.into_builder(&self.sql_info).build()
            }
            Command::CommandGetXdbcTypeInfo(command) => command.into_builder(&self.types).build(),
            Command::CommandGetCatalogs(command) => {
                let mut builder = command.into_builder();
                builder.append(CATALOG);
                builder.build()
            }
            Command::CommandGetDbSchemas(command) => {
                let mut builder = command.into_builder();
                [SCHEMA, SYSTEM_SCHEMA].iter().for_each(|schema| builder.append(CATALOG, schema));
                builder.build()
            }
            Command::CommandGetTableTypes(command) => {
                let mut builder = command.into_builder();
                [TABLE, VIEW, SYSTEM_TABLE].iter().for_each(|kind| builder.append(kind));
                builder.build()
            }
            Command::CommandGetPrimaryKeys(_) => Ok(no_keys(PRIMARY_KEYS)),
            Command::CommandGetImportedKeys(_)
            | Command::CommandGetExportedKeys(_)
            | Command::CommandGetCrossReference(_) => Ok(no_keys(FOREIGN_KEYS)),
            other => return Err(status::unexpected(&other)),
        };
        rows.map_err(status::invalid)
    }
}

async fn tables(engine: Engine, session: Session, command: CommandGetTables) -> Result<RecordBatch> {
    // Typing an index reads it, so the names are filtered first.
    let mut listing = CommandGetTables { include_schema: false, ..command.clone() }.into_builder();
    let tables = engine.tables(&session).await.map_err(status::from_engine)?;
    let indices = engine.store().index_names().await.map_err(|error| status::from_engine(error.into()))?;
    let kind = |name| if indices.binary_search(name).is_ok() { TABLE } else { VIEW };
    let tables = tables.iter().map(|name| (SCHEMA, name.as_str(), kind(name)));
    for (schema, name, kind) in tables.chain(SYSTEM_TABLES.map(|name| (SYSTEM_SCHEMA, name, SYSTEM_TABLE))) {
        listing.append(CATALOG, schema, name, kind, &Schema::empty()).map_err(status::internal)?;
    }
    let listing = listing.build().map_err(status::invalid)?;
    if !command.include_schema {
        return Ok(listing);
    }

    let mut described = command.into_builder();
    for row in 0..listing.num_rows() {
        let cell = |column: &str| listing[column].as_string::<i32>().value(row);
        let (schema, name) = (cell("db_schema_name"), cell("table_name"));
        let source = if schema == SCHEMA { name.to_owned() } else { format!("{schema}.{name}") };
        let columns = wire::schema(&*engine.describe(&source, &session).await.map_err(status::from_engine)?);
        described.append(CATALOG, schema, name, cell("table_type"), &columns).map_err(status::internal)?;
    }
    described.build().map_err(status::internal)
}

/// A column's name, its type, and whether it is nullable.
type KeyColumn = (&'static str, DataType, bool);

const PRIMARY_KEYS: &[KeyColumn] = &[
    ("catalog_name", DataType::Utf8, true),
    ("db_schema_name", DataType::Utf8, true),
    ("table_name", DataType::Utf8, false),
    ("column_name", DataType::Utf8, false),
    ("key_sequence", DataType::Int32, false),
    ("key_name", DataType::Utf8, true),
];

const FOREIGN_KEYS: &[KeyColumn] = &[
    ("pk_catalog_name", DataType::Utf8, true),
    ("pk_db_schema_name", DataType::Utf8, true),
    ("pk_table_name", DataType::Utf8, false),
    ("pk_column_name", DataType::Utf8, false),
    ("fk_catalog_name", DataType::Utf8, true),
    ("fk_db_schema_name", DataType::Utf8, true),
    ("fk_table_name", DataType::Utf8, false),
    ("fk_column_name", DataType::Utf8, false),
    ("key_sequence", DataType::Int32, false),
    ("fk_key_name", DataType::Utf8, true),
    ("pk_key_name", DataType::Utf8, true),
    ("update_rule", DataType::UInt8, false),
    ("delete_rule", DataType::UInt8, false),
];

fn no_keys(columns: &[KeyColumn]) -> RecordBatch {
    let fields = columns.iter().map(|(name, ty, nullable)| Field::new(*name, ty.clone(), *nullable));
    RecordBatch::new_empty(Arc::new(Schema::new(fields.collect::<Vec<_>>())))
}
