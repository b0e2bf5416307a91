use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::physical_expr::expressions;
use foldhash::HashMap;
use leeway_functions::arrow_type;
use leeway_plan::ir::Column;

use super::Physical;

/// Columns that lowering makes up have ids from here on, far above the analyzer's.
pub const FIRST_TEMPORARY: u32 = 1 << 31;

/// Which of the IR's columns is where in a batch.
#[derive(Clone, Debug)]
pub struct Layout {
    columns: Vec<Column>,
    positions: HashMap<u32, usize>,
    schema: SchemaRef,
}

impl Layout {
    pub fn new(columns: Vec<Column>) -> Layout {
        Layout::named(columns, |_| None)
    }

    /// `name` may give the column at a position a better name than its id.
    pub fn named(columns: Vec<Column>, name: impl Fn(usize) -> Option<String>) -> Layout {
        let fields = columns.iter().enumerate().map(|(position, column)| {
            Field::new(name(position).unwrap_or_else(|| column_name(column)), arrow_type(&column.ty), true)
        });
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        Layout::with_schema(columns, schema)
    }

    pub fn with_schema(columns: Vec<Column>, schema: SchemaRef) -> Layout {
        let positions = columns.iter().enumerate().map(|(position, column)| (column.id, position)).collect();
        Layout { columns, positions, schema }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn has(&self, column: &Column) -> bool {
        self.positions.contains_key(&column.id)
    }

    pub fn position(&self, column: &Column) -> Result<usize> {
        let position = self.positions.get(&column.id).copied();
        position.ok_or_else(|| internal_datafusion_err!("column {} is not in its input", column_name(column)))
    }

    pub fn column(&self, column: &Column) -> Result<Physical> {
        let position = self.position(column)?;
        Ok(Arc::new(expressions::Column::new(self.schema.field(position).name(), position)))
    }
}

pub fn column_name(column: &Column) -> String {
    match column.id.checked_sub(FIRST_TEMPORARY) {
        Some(number) => format!("#t{number}"),
        None => format!("#{}", column.id),
    }
}
