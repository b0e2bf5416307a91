use leeway_syntax::Result;
use leeway_syntax::ast::{Lookup, LookupMode};

use crate::analyze::scope::Field;
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Expr, JoinKind};

impl Analyzer<'_> {
    pub(super) fn lookup(&mut self, rows: &mut Pipeline, lookup: &Lookup) -> Result<()> {
        let table = self.source(std::slice::from_ref(&lookup.index))?;
        let mut keys = Vec::new();
        for key in &lookup.keys {
            let (left, right) = (self.resolve(rows, &key.field)?, self.resolve(&table, &key.lookup_field)?);
            keys.push(self.equal_keys(&left, &right)?);
        }
        let mut outputs = Vec::new();
        for output in &lookup.outputs {
            outputs.push(Field::new(&output.field.text, self.resolve(&table, &output.lookup_field)?));
        }
        if outputs.is_empty() {
            let is_key = |field: &Field| lookup.keys.iter().any(|key| key.lookup_field.text == field.name);
            outputs.extend(table.scope.listed().filter(|field| !is_key(field)).cloned());
        }
        rows.join(JoinKind::Left, &table, Expr::all(keys));

        if lookup.mode == LookupMode::Append {
            // New fields come before those that are only filled in.
            outputs.sort_by_key(|output| rows.scope.find(&output.name).is_some());
        }
        for output in outputs {
            let old = rows.scope.find(&output.name).filter(|_| lookup.mode == LookupMode::Append);
            let operand = match old {
                Some(old) => self.first_present(&[old, output.operand], lookup.index.span)?,
                None => output.operand,
            };
            self.assign_last(rows, &output.name, operand);
        }
        Ok(())
    }
}
