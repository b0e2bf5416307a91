//! One `SELECT`, as the pipeline `from | where | stats | where | sort | fields`.

use leeway_syntax::ast::{CommandKind, GroupKey, Head, OrderValue, Query, SelectItem, Sql, Stats};
use leeway_syntax::{Diagnostic, Result};
use sqlparser::ast::{self as sql, Distinct, GroupByExpr, SelectItemQualifiedWildcardKind as Qualifier, TopQuantity};

use crate::expr::{Groups, without_schema};
use crate::query::position;
use crate::{Translator, unsupported};

/// A column of the result.
enum Item<'a> {
    All(Option<&'a sql::ObjectName>),
    Value { name: String, value: &'a sql::Expr },
}

impl Translator {
    pub fn select(&mut self, select: &sql::Select, order: &[sql::OrderByExpr]) -> Result<Query> {
        self.refuse([
            (matches!(select.distinct, Some(Distinct::On(_))), "DISTINCT ON"),
            (select.top.as_ref().is_some_and(|top| top.percent || top.with_ties), "TOP with PERCENT or TIES"),
            (select.into.is_some(), "SELECT INTO"),
            (select.qualify.is_some() || !select.named_window.is_empty(), "a window"),
            (select.exclude.is_some(), "EXCLUDE"),
            (
                select.prewhere.is_some() || !select.lateral_views.is_empty() || !select.connect_by.is_empty(),
                "PREWHERE, LATERAL VIEW or CONNECT BY",
            ),
            (
                !(select.cluster_by.is_empty() && select.distribute_by.is_empty() && select.sort_by.is_empty()),
                "CLUSTER, DISTRIBUTE or SORT BY",
            ),
        ])?;
        let tables = self.table_names(&select.from);
        let items = select.projection.iter().map(|item| self.item(item, &tables)).collect::<Result<Vec<_>>>()?;
        let mut rows = self.from(&select.from)?;
        if let Some(condition) = &select.selection {
            let condition = self.expr(condition, &mut Groups::none())?;
            self.push(&mut rows, CommandKind::Where(condition))?;
        }

        let by = match &select.group_by {
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => keys,
            _ => return Err(unsupported(self.text.whole(), "this form of GROUP BY")),
        };
        let by = by.iter().map(|key| self.group_key(key, &items)).collect::<Result<Vec<_>>>()?;
        let mut groups = Groups::by(by.clone(), tables);
        let mut columns = Vec::new();
        for item in &items {
            columns.push(match item {
                Item::All(table) => SelectItem::All(table.map(|table| self.table_name(table))),
                Item::Value { name, value } => {
                    SelectItem::Value { name: name.clone(), value: self.expr(value, &mut groups)? }
                }
            });
        }
        groups.aliases =
            items.iter().filter_map(Item::value).map(|(name, value)| (name.to_owned(), value.clone())).collect();
        let having = select.having.as_ref().map(|condition| self.expr(condition, &mut groups)).transpose()?;

        // A position can be told only once `*` is spelled out, and `DISTINCT` loses the order.
        let distinct = select.distinct == Some(Distinct::Distinct);
        let has_all = items.iter().any(|item| item.value().is_none());
        let order_last = distinct || has_all && order.iter().any(|key| position(&key.expr).is_some());
        if distinct && !has_all {
            // By then the result's columns are the fields in scope.
            groups.aliases.clear();
        }
        let column = |key: &sql::Expr| find_name(key, &items).or_else(|| find_item(key, &items));
        let keys = order.iter().map(|key| match (column(&key.expr), order_last) {
            (Some(index), true) if !has_all || position(&key.expr).is_some() => Ok(OrderValue::Position(index)),
            (Some(index), false) => {
                let value = self.item_value(&items, index)?;
                self.result_column(value, &mut groups).map(OrderValue::Expr)
            }
            _ => Ok(OrderValue::Expr(self.expr(&key.expr, &mut groups)?)),
        });
        let mut keys = Some(keys.collect::<Result<Vec<_>>>()?);

        if !by.is_empty() || !groups.aggregates.is_empty() || having.is_some() {
            if let Some(span) = groups.ungrouped.or(has_all.then(|| self.text.whole())) {
                return Err(Diagnostic::invalid(span, "this must be in GROUP BY, or within an aggregate"));
            }
            let by = by.iter().enumerate().map(|(index, key)| {
                Ok(GroupKey { expr: self.expr(key, &mut Groups::none())?, alias: None, text: Groups::key_name(index) })
            });
            let stats = Stats { by: by.collect::<Result<_>>()?, aggregates: groups.aggregates, bucket_nullable: true };
            self.push(&mut rows, CommandKind::Stats(stats))?;
        }
        if let Some(condition) = having {
            self.push(&mut rows, CommandKind::Where(condition))?;
        }
        if let Some(keys) = keys.take_if(|_| !order_last) {
            self.order_by(&mut rows, order, keys)?;
        }
        if !matches!(columns[..], [SelectItem::All(None)]) {
            self.push(&mut rows, CommandKind::Sql(Sql::Select(columns)))?;
        }
        if distinct {
            self.push(&mut rows, CommandKind::Sql(Sql::Distinct))?;
        }
        if let Some(keys) = keys {
            self.order_by(&mut rows, order, keys)?;
        }
        if let Some(quantity) = select.top.as_ref().and_then(|top| top.quantity.as_ref()) {
            let count = match quantity {
                TopQuantity::Constant(count) => *count as usize,
                TopQuantity::Expr(count) => self.number_of_rows(count)?,
            };
            self.push(&mut rows, CommandKind::Head(Head { count, offset: 0 }))?;
        }
        Ok(rows)
    }

    fn item<'a>(&self, item: &'a sql::SelectItem, tables: &[String]) -> Result<Item<'a>> {
        let plain = |options: &sql::WildcardAdditionalOptions| options.to_string().is_empty();
        Ok(match item {
            sql::SelectItem::ExprWithAlias { expr, alias } => Item::Value { name: alias.value.clone(), value: expr },
            sql::SelectItem::UnnamedExpr(value) => Item::Value { name: self.default_name(value, tables), value },
            sql::SelectItem::Wildcard(options) if plain(options) => Item::All(None),
            sql::SelectItem::QualifiedWildcard(Qualifier::ObjectName(table), options) if plain(options) => {
                Item::All(Some(table))
            }
            _ => return Err(unsupported(self.text.whole(), &format!("`{item}`"))),
        })
    }

    /// `t.id` is shown as `id`, but a path such as `http.status` whole.
    fn default_name(&self, value: &sql::Expr, tables: &[String]) -> String {
        match value {
            sql::Expr::Identifier(name) => name.value.clone(),
            sql::Expr::CompoundIdentifier(parts) => match without_schema(parts) {
                [table, path @ ..] if tables.contains(&table.value) => self.name(path).text,
                path => self.name(path).text,
            },
            other => other.to_string(),
        }
    }

    /// A key may be a column's position or alias.
    fn group_key(&self, key: &sql::Expr, items: &[Item<'_>]) -> Result<sql::Expr> {
        match find_item(key, items) {
            Some(index) => self.item_value(items, index).cloned(),
            None => Ok(key.clone()),
        }
    }

    fn item_value<'a>(&self, items: &[Item<'a>], index: usize) -> Result<&'a sql::Expr> {
        let value = items.get(index).and_then(Item::value).map(|(_, value)| value);
        value.ok_or_else(|| {
            Diagnostic::invalid(self.text.whole(), format!("there is no column {}", index.wrapping_add(1)))
        })
    }
}

impl<'a> Item<'a> {
    fn value(&self) -> Option<(&str, &'a sql::Expr)> {
        if let Item::Value { name, value } = self { Some((name, value)) } else { None }
    }
}

/// The column that has a key as its name. In `ORDER BY`, it hides a field of that name.
fn find_name(key: &sql::Expr, items: &[Item<'_>]) -> Option<usize> {
    let sql::Expr::Identifier(key) = key else { return None };
    items.iter().position(|item| item.value().is_some_and(|(name, _)| name == key.value))
}

/// The column that a key means: by its position, its name or its expression.
fn find_item(key: &sql::Expr, items: &[Item<'_>]) -> Option<usize> {
    let means = |(name, value): (&str, &sql::Expr)| {
        value == key || matches!(key, sql::Expr::Identifier(ident) if ident.value == name)
    };
    position(key).or_else(|| items.iter().position(|item| item.value().is_some_and(means)))
}
