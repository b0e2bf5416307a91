//! `sort` and `reverse`.

use leeway_syntax::Result;
use leeway_syntax::ast::{self, Sort, SortAs};
use leeway_values::Type;

use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{CastRule, SortKey};

impl Analyzer<'_> {
    pub(super) fn sort(&mut self, rows: &mut Pipeline, sort: &Sort) -> Result<()> {
        let keys = sort.keys.iter().map(|key| self.written_sort_key(rows, key)).collect::<Result<Vec<_>>>()?;
        rows.sort(keys);
        if let Some(limit) = sort.limit {
            rows.limit(0, limit);
        }
        Ok(())
    }

    pub(super) fn written_sort_key(&mut self, rows: &Pipeline, key: &ast::SortKey) -> Result<SortKey> {
        let operand = self.resolve(rows, &key.field)?;
        let value = match key.sort_as {
            SortAs::Auto => return self.sort_key(&operand, key.descending),
            SortAs::Str => self.cast(&operand, &Type::String)?,
            SortAs::Ip => self.cast(&operand, &Type::Ip)?,
            SortAs::Num if operand.ty().is_number() => operand.value,
            // What is no number is null, by definition.
            SortAs::Num => operand.shown().cast(Type::Any, CastRule::Keep).cast(Type::Exact, CastRule::Keep),
        };
        Ok(SortKey::new(value, key.descending))
    }

    /// Flips the last sort, else puts the newest first, else does nothing.
    pub(super) fn reverse(&mut self, rows: &mut Pipeline) -> Result<()> {
        if rows.sorted {
            rows.order = rows.order.iter().map(SortKey::reversed).collect();
        } else if let Some(time) = rows.scope.find(ast::TIME_FIELD) {
            rows.sort([self.time_key(&time, true)?]);
        }
        Ok(())
    }
}
