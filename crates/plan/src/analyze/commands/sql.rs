//! What SQL needs beyond PPL's commands.

use leeway_syntax::ast::{OrderKey, OrderValue, SelectItem, Sql};
use leeway_syntax::{Diagnostic, Result, Span};

use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::SortKey;

impl Analyzer<'_> {
    pub(super) fn sql(&mut self, rows: &mut Pipeline, command: &Sql, span: Span) -> Result<()> {
        let listed: Vec<_> = rows.scope.listed().cloned().collect();
        let renamed = |names: &mut dyn Iterator<Item = &String>, fields: Vec<Field>| {
            Scope::closed(
                fields
                    .into_iter()
                    .map(|field| Field::new(names.next().unwrap_or(&field.name), field.operand))
                    .collect(),
            )
        };
        match command {
            Sql::Select(items) => self.select(rows, items)?,
            Sql::OrderBy(keys) => {
                let keys =
                    keys.iter().map(|key| self.order_key(rows, key, &listed, span)).collect::<Result<Vec<_>>>()?;
                rows.sort(keys);
            }
            Sql::Distinct => {
                let operands: Vec<_> = listed.iter().map(|field| field.operand.clone().into_shown()).collect();
                let (keys, _) = self.group(rows, &operands, Vec::new())?;
                rows.scope =
                    Scope::closed(listed.iter().zip(keys).map(|(field, key)| Field::new(&field.name, key)).collect());
            }
            Sql::NameColumns(names) if names.len() > listed.len() => {
                return Err(Diagnostic::invalid(
                    names[0].span,
                    format!("{} names for {} columns", names.len(), listed.len()),
                ));
            }
            Sql::NameColumns(names) => rows.scope = renamed(&mut names.iter().map(|name| &name.text), listed),
            Sql::UnionAll(query) => {
                let mut more = self.query(query)?;
                let others: Vec<_> = more.scope.listed().cloned().collect();
                if others.len() != listed.len() {
                    return Err(Diagnostic::invalid(
                        span,
                        format!("a union of {} columns with {}", listed.len(), others.len()),
                    ));
                }
                // Names may repeat, so the sides meet under their positions.
                let positions: Vec<_> = (0..listed.len()).map(|position| position.to_string()).collect();
                more.scope = renamed(&mut positions.iter(), others);
                rows.scope = renamed(&mut positions.iter(), listed.clone());
                *rows = self.union(vec![rows.clone(), more], span)?;
                rows.scope =
                    renamed(&mut listed.iter().map(|field| &field.name), std::mem::take(&mut rows.scope.fields));
            }
        }
        Ok(())
    }

    fn select(&mut self, rows: &mut Pipeline, items: &[SelectItem]) -> Result<()> {
        let mut fields = Vec::new();
        for item in items {
            match item {
                SelectItem::All(None) => {
                    fields.extend(rows.scope.listed().map(|field| Field::new(&field.name, field.operand.clone())))
                }
                SelectItem::All(Some(table)) => {
                    let before = fields.len();
                    fields.extend(rows.scope.listed().filter_map(|field| {
                        let name = field
                            .qualified
                            .iter()
                            .find_map(|name| name.strip_prefix(&table.text)?.strip_prefix('.'))?;
                        Some(Field::new(name, field.operand.clone()))
                    }));
                    if fields.len() == before
                        && rows.scope.sources.iter().all(|open| !open.aliases.contains(&table.text))
                    {
                        return Err(Diagnostic::not_found(table.span, format!("unknown table `{}`", table.text)));
                    }
                }
                SelectItem::Value { name, value } => {
                    let mut operand = self.expr(rows, value)?;
                    if operand.stored.is_none() {
                        operand = operand.with_value(self.extend(rows, operand.value.clone()));
                    }
                    fields.push(Field::new(name, operand));
                }
            }
        }
        let open = items.iter().any(|item| matches!(item, SelectItem::All(_)));
        let sources = if open { std::mem::take(&mut rows.scope.sources) } else { Vec::new() };
        rows.scope = Scope { fields, sources };
        Ok(())
    }

    fn order_key(&mut self, rows: &mut Pipeline, key: &OrderKey, listed: &[Field], span: Span) -> Result<SortKey> {
        let operand = match &key.value {
            OrderValue::Expr(value) => self.expr(rows, value)?,
            OrderValue::Position(index) => match listed.get(*index) {
                Some(field) => field.operand.clone(),
                None => return Err(Diagnostic::invalid(span, format!("there is no column {}", index.wrapping_add(1)))),
            },
        };
        Ok(SortKey { nulls_first: key.nulls_first, ..self.sort_key(&operand, key.descending)? })
    }
}
