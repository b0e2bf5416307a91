//! `describe`, in the columns of JDBC's `getColumns`, as OpenSearch has it.

use itertools::Itertools;
use leeway_syntax::{CATALOG, Name, Result, Span};
use leeway_values::{IndexSchema, MappedField, Type, Value};

use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::Expr;

impl Analyzer<'_> {
    pub(super) fn describe(&mut self, patterns: &[Name], span: Span) -> Result<Pipeline> {
        let source = self.source(patterns)?;
        let indices = &self.context.sources[self.source_number(patterns)?];
        let mut fields = Vec::new();
        for field in source.scope.listed() {
            field.operand.notices.iter().for_each(|notice| self.warn(notice));
            add_with_members(&mut fields, &field.name, &field.operand, indices);
        }
        let table = patterns.iter().join(",");
        let header = row(&table, "", "", 0).map(|(name, cell)| (name, cell.ty));
        let rows = fields.iter().zip(0..).map(|((path, ty), position)| row(&table, path, ty, position));
        Ok(self.values(&header, rows.map(|row| row.map(|(_, cell)| cell).into()), span))
    }
}

/// Adds each path with the name of its type.
fn add_with_members(fields: &mut Vec<(String, String)>, path: &str, operand: &Operand, indices: &[IndexSchema]) {
    // These two are held as a struct and as text, but keep their own names.
    let declared = indices.iter().find_map(|index| match index.mapping.fields.get(path)? {
        MappedField::Leaf { declared, ty, .. } if ty == operand.ty() => Some(declared.as_str()),
        _ => None,
    });
    let special = declared.filter(|declared| matches!(*declared, "geo_point" | "binary"));
    fields.push((path.to_owned(), special.unwrap_or(operand.ty().name()).to_owned()));
    for (key, member) in operand.stored.iter().flat_map(|stored| &stored.children) {
        add_with_members(fields, &format!("{path}.{key}"), member, indices);
    }
}

fn row(table: &str, path: &str, ty: &str, position: i64) -> [(&'static str, Expr); 24] {
    let (none, number) = (|| Expr::null(Type::String), |number| Expr::literal(Value::Integer(number)));
    [
        ("TABLE_CAT", Expr::string(CATALOG)),
        ("TABLE_SCHEM", none()),
        ("TABLE_NAME", Expr::string(table)),
        ("COLUMN_NAME", Expr::string(path)),
        ("DATA_TYPE", none()),
        ("TYPE_NAME", Expr::string(ty)),
        ("COLUMN_SIZE", none()),
        ("BUFFER_LENGTH", none()),
        ("DECIMAL_DIGITS", none()),
        ("NUM_PREC_RADIX", number(10)),
        ("NULLABLE", number(2)),
        ("REMARKS", none()),
        ("COLUMN_DEF", none()),
        ("SQL_DATA_TYPE", none()),
        ("SQL_DATETIME_SUB", none()),
        ("CHAR_OCTET_LENGTH", none()),
        ("ORDINAL_POSITION", number(position)),
        ("IS_NULLABLE", Expr::string("")),
        ("SCOPE_CATALOG", none()),
        ("SCOPE_SCHEMA", none()),
        ("SCOPE_TABLE", none()),
        ("SOURCE_DATA_TYPE", none()),
        ("IS_AUTOINCREMENT", Expr::string("NO")),
        ("IS_GENERATEDCOLUMN", Expr::string("")),
    ]
}
