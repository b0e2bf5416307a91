//! Opens a source: a scan, and a field in scope for each demanded path.

mod paths;
mod reading;

use leeway_syntax::{Diagnostic, Name, Result};
use leeway_values::{Demand, Type};

use super::scope::{Field, OpenSource, Scope};
use super::{Analyzer, Operand, Pipeline};
use crate::UnmappedFields;
use crate::ir::{Column, Expr, Read, Relation, Scan, SortKey};
pub use paths::{Paths, Unmapped};

/// A scan whose columns are being chosen.
struct Reader<'a, 'b> {
    analyzer: &'b mut Analyzer<'a>,
    paths: Paths<'a>,
    demand: &'a Demand,
    columns: Vec<(Column, Read)>,
    row: Column,
    index: Column,
}

impl<'a> Analyzer<'a> {
    pub(super) fn source(&mut self, patterns: &[Name]) -> Result<Pipeline> {
        if let [name] = patterns
            && let Some(view) = self.context.views.get(&name.text)
        {
            let mut rows = self.query(view)?;
            rows.scope.qualify(&name.text);
            return Ok(rows);
        }
        if let Some(rows) = self.provided_table(patterns) {
            return Ok(rows);
        }
        let source = self.source_number(patterns)?;
        let (indices, added) = (&self.context.sources[source], self.added);
        let load = self.context.settings.unmapped_fields() == UnmappedFields::Load;
        let (row, index) = (self.column(Type::BigInt), self.column(Type::String));
        let mut reader = Reader {
            paths: Paths::new(indices),
            demand: &self.sources[source].demand,
            columns: vec![(row.clone(), Read::Row), (index.clone(), Read::Index)],
            row,
            index,
            analyzer: self,
        };

        let unmapped = if load { Unmapped::LoadedIfKnown } else { Unmapped::Null };
        let mut scope = Scope::closed(reader.demanded_fields(unmapped));
        for (_, name) in added.iter().filter(|(added_to, _)| *added_to == source) {
            if scope.find(name).is_none() {
                let operand = reader.field(name, if load { Unmapped::Loaded } else { Unmapped::Null });
                scope.fields.push(Field::new(name, operand));
            }
        }
        reader.add_metadata(&mut scope);
        scope.sources.push(OpenSource { source, aliases: Vec::new(), default: true });
        if let [name] = patterns {
            scope.qualify(&name.text);
        }

        let order = vec![SortKey::new(Expr::from(&reader.row), false)];
        let indices = indices.iter().map(|index| index.name.clone()).collect();
        Ok(Pipeline::new(Relation::Scan(Scan { source, indices, columns: reader.columns }), scope, order))
    }

    /// The place of these patterns among the query's demands.
    pub(super) fn source_number(&self, patterns: &[Name]) -> Result<usize> {
        let found = self.sources.iter().position(|source| source.patterns == patterns);
        found.filter(|source| *source < self.context.sources.len()).ok_or_else(|| {
            let span = patterns.first().map(|name| name.span).unwrap_or_default();
            Diagnostic::invalid(span, "this source's indices were not given to the analyzer")
        })
    }
}

impl Reader<'_, '_> {
    fn read(&mut self, read: Read, ty: Type) -> Expr {
        let column = self.analyzer.column(ty);
        self.columns.push((column.clone(), read));
        Expr::from(&column)
    }

    /// The fields of `*`, or where that is not needed, the named paths that lie below no other.
    fn demanded_fields(&mut self, unmapped: Unmapped) -> Vec<Field> {
        let demand = self.demand;
        let listed = if demand.all { self.paths.members("", unmapped) } else { Vec::new() };
        let mut scope =
            Scope::closed(listed.iter().map(|path| Field::new(*path, self.field(path, unmapped))).collect());
        for path in &demand.paths {
            if self.paths.is_known(path, unmapped) && scope.find(path).is_none() {
                scope.fields.push(Field { listed: !demand.all, ..Field::new(path, self.field(path, unmapped)) });
            }
        }
        scope.fields
    }

    fn add_metadata(&mut self, scope: &mut Scope) {
        let index = Expr::from(&self.index);
        let (file, source) = (self.read(Read::File, Type::String), self.read(Read::Source, Type::String));
        for (name, value) in [("_index", index), ("_file", file), ("_source", source)] {
            if scope.field(name).is_none() {
                let operand = Operand { row: Some(self.row.clone()), ..Operand::new(value, Default::default()) };
                scope.fields.push(Field { listed: false, ..Field::new(name, operand) });
            }
        }
    }
}
