//! Commands that list what Leeway knows rather than documents.

use leeway_syntax::{CATALOG, Name, Span};
use leeway_values::Type;

use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Expr, ExprKind};

impl Analyzer<'_> {
    pub(super) fn show_warnings(&mut self, span: Span) -> Pipeline {
        let header = [
            ("type", Type::String),
            ("field", Type::String),
            ("count", Type::BigInt),
            ("message", Type::String),
            ("example", Type::String),
        ];
        let rows = self.context.reports.warnings.iter().map(|warning| {
            let (kind, message) = (Expr::string(warning.kind.name()), Expr::string(&warning.message));
            vec![
                kind,
                optional(&warning.field),
                Expr::integer(warning.count as i64),
                message,
                optional(&warning.example),
            ]
        });
        self.values(&header, rows, span)
    }

    /// The session's table of this name, if it has one.
    pub(in crate::analyze) fn provided_table(&mut self, patterns: &[Name]) -> Option<Pipeline> {
        let [name] = patterns else { return None };
        let table = self.context.reports.tables.iter().find(|table| table.name == name.text)?;
        let rows = table.rows.iter().map(|row| {
            let cells = row.iter().zip(table.columns);
            cells.map(|(value, (_, ty))| Expr::new(ExprKind::Literal(value.clone()), ty.clone())).collect()
        });
        Some(self.values(table.columns, rows, name.span))
    }

    pub(super) fn show_datasources(&mut self, span: Span) -> Pipeline {
        let header = [("DATASOURCE_NAME", Type::String), ("CONNECTOR_TYPE", Type::String)];
        self.values(&header, [vec![Expr::string(CATALOG), Expr::string("FILES")]], span)
    }

    pub(super) fn show_drift(&mut self, span: Span) -> Pipeline {
        let header =
            [("field", Type::String), ("type", Type::String), ("count", Type::BigInt), ("first_file", Type::String)];
        let rows = self.context.reports.drift.iter().map(|row| {
            vec![
                Expr::string(&row.field),
                Expr::string(row.ty),
                Expr::integer(row.count as i64),
                Expr::string(&row.first_file),
            ]
        });
        self.values(&header, rows, span)
    }
}

fn optional(text: &Option<String>) -> Expr {
    text.as_ref().map_or(Expr::null(Type::String), Expr::string)
}
