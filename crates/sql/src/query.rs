//! `WITH`, `UNION`, `VALUES`, `ORDER BY` and `LIMIT`.

use leeway_syntax::ast::{Command, CommandKind, Head, MakeResults, OrderKey, OrderValue, Query, SelectItem, Sql};
use leeway_syntax::{Diagnostic, Result};
use sqlparser::ast::{self as sql, LimitClause, OrderByKind, SetExpr, SetOperator, SetQuantifier};

use crate::expr::Groups;
use crate::{Translator, unsupported};

impl Translator {
    pub fn query(&mut self, query: &sql::Query) -> Result<Query> {
        self.refuse([
            (query.with.as_ref().is_some_and(|with| with.recursive), "WITH RECURSIVE"),
            (query.fetch.as_ref().is_some_and(|fetch| fetch.percent || fetch.with_ties), "FETCH with PERCENT or TIES"),
            (!query.pipe_operators.is_empty(), "the |> operator"),
            (
                query.for_clause.is_some() || query.settings.is_some() || query.format_clause.is_some(),
                "FOR, SETTINGS or FORMAT",
            ),
        ])?;
        let order = match query.order_by.as_ref().map(|order| (&order.kind, &order.interpolate)) {
            None => &[][..],
            Some((OrderByKind::Expressions(keys), None)) if keys.iter().all(|key| key.with_fill.is_none()) => keys,
            Some(_) => return Err(unsupported(self.text.whole(), "this form of ORDER BY")),
        };
        let outer_tables = self.tables.len();
        for table in query.with.iter().flat_map(|with| &with.cte_tables) {
            let before = self.commands;
            let mut defined = self.nested(self.text.whole(), |this| this.query(&table.query))?;
            self.name_columns(&mut defined, &table.alias)?;
            self.tables.push((table.alias.name.value.clone(), defined, self.commands - before));
        }
        let mut rows = self.nested(self.text.whole(), |this| this.body(&query.body, order))?;
        self.tables.truncate(outer_tables);

        let (count, offset) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) => {
                self.refuse([(!limit_by.is_empty(), "LIMIT BY")])?;
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
        };
        let fetched =
            query.fetch.as_ref().map(|fetch| fetch.quantity.as_ref().map_or(Ok(1), |count| self.number_of_rows(count)));
        let count = count.map(|count| self.number_of_rows(count)).or(fetched).transpose()?;
        let offset = offset.map(|offset| self.number_of_rows(offset)).transpose()?;
        if count.or(offset).is_some() {
            self.push(
                &mut rows,
                CommandKind::Head(Head { count: count.unwrap_or(MANY_ROWS), offset: offset.unwrap_or(0) }),
            )?;
        }
        Ok(rows)
    }

    fn body(&mut self, body: &SetExpr, order: &[sql::OrderByExpr]) -> Result<Query> {
        let mut rows = match body {
            SetExpr::Select(select) => return self.select(select, order),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } => {
                let distinct = matches!(set_quantifier, SetQuantifier::Distinct | SetQuantifier::None);
                self.refuse([(!distinct && *set_quantifier != SetQuantifier::All, "UNION BY NAME")])?;
                let mut rows = self.nested(self.text.whole(), |this| this.body(left, &[]))?;
                let more = self.body(right, &[])?;
                self.push(&mut rows, CommandKind::Sql(Sql::UnionAll(more)))?;
                if distinct {
                    self.push(&mut rows, CommandKind::Sql(Sql::Distinct))?;
                }
                rows
            }
            SetExpr::SetOperation { op, .. } => return Err(unsupported(self.text.whole(), &op.to_string())),
            _ => return Err(unsupported(self.text.whole(), "changing data")),
        };
        let keys = order.iter().map(|key| {
            Ok(match position(&key.expr) {
                Some(position) => OrderValue::Position(position),
                None => OrderValue::Expr(self.expr(&key.expr, &mut Groups::none())?),
            })
        });
        let keys = keys.collect::<Result<_>>()?;
        self.order_by(&mut rows, order, keys)?;
        Ok(rows)
    }

    /// As in PPL, null is the smallest value unless the query says otherwise.
    pub fn order_by(&mut self, rows: &mut Query, order: &[sql::OrderByExpr], values: Vec<OrderValue>) -> Result<()> {
        let keys = order.iter().zip(values).map(|(key, value)| {
            let descending = key.options.asc == Some(false);
            OrderKey { value, descending, nulls_first: key.options.nulls_first.unwrap_or(!descending) }
        });
        if order.is_empty() { Ok(()) } else { self.push(rows, CommandKind::Sql(Sql::OrderBy(keys.collect()))) }
    }

    fn values(&mut self, values: &sql::Values) -> Result<Query> {
        let mut all: Option<Query> = None;
        for row in &values.rows {
            let items = row.content.iter().zip(1..).map(|(value, number)| {
                Ok(SelectItem::Value { name: format!("column{number}"), value: self.expr(value, &mut Groups::none())? })
            });
            let (items, mut row) = (items.collect::<Result<_>>()?, self.one_row());
            self.push(&mut row, CommandKind::Sql(Sql::Select(items)))?;
            match &mut all {
                Some(all) => self.push(all, CommandKind::Sql(Sql::UnionAll(row)))?,
                None => all = Some(row),
            }
        }
        all.ok_or_else(|| Diagnostic::invalid(self.text.whole(), "VALUES needs a row"))
    }

    pub fn one_row(&self) -> Query {
        self.pipeline(CommandKind::MakeResults(MakeResults::Count(1)))
    }

    pub fn pipeline(&self, kind: CommandKind) -> Query {
        let span = self.text.whole();
        Query { commands: vec![Command { kind, span }], span }
    }

    pub fn push(&mut self, rows: &mut Query, kind: CommandKind) -> Result<()> {
        rows.commands.push(Command { kind, span: self.text.whole() });
        self.count(1)
    }

    pub fn number_of_rows(&self, count: &sql::Expr) -> Result<usize> {
        let span = if let sql::Expr::Value(value) = count { self.text.span(value.span) } else { self.text.whole() };
        whole_number(count)
            .map(|count| count.min(MANY_ROWS))
            .ok_or_else(|| Diagnostic::invalid(span, "expected a number of rows"))
    }
}

/// Stands for no limit, and cannot overflow beside an offset.
const MANY_ROWS: usize = usize::MAX / 4;

fn whole_number(expr: &sql::Expr) -> Option<usize> {
    match expr {
        sql::Expr::Value(sql::ValueWithSpan { value: sql::Value::Number(digits, _), .. }) => digits.parse().ok(),
        sql::Expr::Nested(inner) => whole_number(inner),
        _ => None,
    }
}

/// `ORDER BY 2` and `GROUP BY 2` mean the second column.
pub fn position(expr: &sql::Expr) -> Option<usize> {
    whole_number(expr).map(|number| number.wrapping_sub(1))
}
