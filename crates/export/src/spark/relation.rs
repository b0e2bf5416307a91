//! Operators, each as a step that reads the one before it.

use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, JoinKind, Relation, SortKey};

use super::expr::column;
use super::template::is_atom;
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

pub type Named = Vec<(String, String)>;

impl Writer {
    pub(super) fn relation(&self, relation: &Relation) -> Sql {
        let query = match relation {
            Relation::Scan(scan) => return self.scan(scan),
            Relation::Values { columns, rows } if rows.is_empty() => no_rows(columns),
            Relation::Values { columns, rows } => {
                let rows = rows.iter().map(|row| Ok(row_of(&self.named(columns.iter().zip(row))?)));
                format!("SELECT inline(array({}))", rows.collect::<Result<Vec<_>, _>>()?.join(", "))
            }
            Relation::Filter { input, predicate } => {
                let (mut rows, mut predicate) = (self.relation(input)?, self.expr(predicate)?);
                if predicate.contains("raise_error") {
                    predicate = self.computed(&mut rows, vec![predicate]).concat();
                }
                format!("SELECT * FROM {rows} WHERE {predicate}")
            }
            Relation::Extend { input, columns } => {
                format!("SELECT *, {} FROM {}", generated(&self.pairs(columns)?), self.relation(input)?)
            }
            Relation::Project { input, columns } => {
                format!("SELECT {} FROM {}", generated(&self.pairs(columns)?), self.relation(input)?)
            }
            Relation::Aggregate { input, keys, aggregates } => {
                self.grouping(self.relation(input)?, keys, aggregates)?
            }
            Relation::Window { input, partition, order, columns } => {
                self.window(self.relation(input)?, partition, order, columns)?
            }
            Relation::Limit { input, order, offset, count } => {
                if offset.saturating_add(count.unwrap_or(0)) > i32::MAX as u64 {
                    return refuse("a limit of more than 2,147,483,647 rows");
                }
                let mut rows = self.relation(input)?;
                let order = self.order_by(&mut rows, order)?;
                let limit = count.map_or("ALL".into(), |count| count.to_string());
                format!("SELECT * FROM {rows}{order} LIMIT {limit} OFFSET {offset}")
            }
            Relation::Join { kind, left, right, condition } => {
                join(kind, &self.relation(left)?, &self.relation(right)?, &self.expr(condition)?)
            }
            Relation::Union { columns, inputs } => {
                let selects = inputs.iter().map(|(input, values)| {
                    let values = generated(&self.named(columns.iter().zip(values))?);
                    Ok(format!("SELECT {values} FROM {}", self.relation(input)?))
                });
                selects.collect::<Result<Vec<_>, _>>()?.join(" UNION ALL ")
            }
            Relation::Unnest { input, arrays, position, keep_empty } => {
                let mut rows = self.relation(input)?;
                let values = self.values(&mut rows, arrays.iter().map(|(_, array)| array))?;
                let sizes = values.iter().map(|array| format!("array_size({array})")).join(", ");
                let elements =
                    arrays.iter().zip(&values).map(|((it, _), array)| (column(it), format!("get({array}, at)")));
                let row =
                    row_of(&elements.chain(position.iter().map(|it| (column(it), "bigint(at)".into()))).collect());
                let inline = if *keep_empty { "inline_outer" } else { "inline" };
                format!(
                    "SELECT *, {inline}(transform(array_repeat(0, greatest(0, {sizes})), (_, at) -> {row})) FROM {rows}"
                )
            }
        };
        Ok(self.step(query))
    }

    /// Adds columns for the values that are not yet in one, and gives their names.
    pub(super) fn computed(&self, rows: &mut String, values: Vec<String>) -> Vec<String> {
        let mut added = Named::new();
        let mut name = |value: String| {
            if value.starts_with(['c', 'v']) && is_atom(&value) {
                return value;
            }
            let name = self.variable();
            added.push((name.clone(), value));
            name
        };
        let names = values.into_iter().map(&mut name).collect();
        if !added.is_empty() {
            *rows = self.step(format!("SELECT *, {} FROM {rows}", generated(&added)));
        }
        names
    }

    pub(super) fn values<'e>(
        &self,
        rows: &mut String,
        values: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Vec<String>, Refusal> {
        Ok(self.computed(rows, self.exprs(values)?))
    }

    pub(super) fn order_by(&self, rows: &mut String, order: &[SortKey]) -> Sql {
        let values = self.values(rows, order.iter().map(|key| &key.value))?;
        let mut keys = values.iter().zip(order).map(|(value, key)| {
            let (direction, nulls) =
                (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
            format!("{value} {direction} NULLS {nulls}")
        });
        Ok(if order.is_empty() { String::new() } else { format!(" ORDER BY {}", keys.join(", ")) })
    }

    fn pairs(&self, columns: &[(Column, Expr)]) -> Result<Named, Refusal> {
        self.named(columns.iter().map(|(column, value)| (column, value)))
    }

    fn named<'e>(&self, columns: impl Iterator<Item = (&'e Column, &'e Expr)>) -> Result<Named, Refusal> {
        columns.map(|(it, value)| Ok((column(it), self.expr_as(value, &it.ty)?))).collect()
    }
}

fn join(kind: &JoinKind, left: &str, right: &str, condition: &str) -> String {
    let kind = match kind {
        JoinKind::Inner => "INNER",
        JoinKind::Left => "LEFT",
        JoinKind::Right => "RIGHT",
        JoinKind::Full => "FULL",
        JoinKind::Semi => "LEFT SEMI",
        JoinKind::Anti => "LEFT ANTI",
        JoinKind::Mark(mark) => {
            return format!(
                "SELECT *, EXISTS (SELECT 1 FROM {right} WHERE {condition}) AS {} FROM {left}",
                column(mark)
            );
        }
    };
    format!("SELECT * FROM {left} {kind} JOIN {right} ON {condition}")
}

pub fn no_rows<'c>(columns: impl IntoIterator<Item = &'c Column>) -> String {
    let nulls = columns.into_iter().map(|it| (column(it), syntax::null(&it.ty))).collect();
    format!("SELECT * FROM (SELECT {}) WHERE false", generated(&nulls))
}

/// Spark copies a plain column's expression into each filter on it, and moves those down to rows that must not see it.
/// What comes from a generator is computed once, and where it is written.
pub fn generated(columns: &Named) -> String {
    if !columns.is_empty() && columns.iter().all(|(_, value)| is_atom(value)) {
        return columns.iter().map(|(name, value)| format!("{value} AS {name}")).join(", ");
    }
    format!("inline(array({}))", row_of(columns))
}

fn row_of(columns: &Named) -> String {
    match columns.iter().map(|(name, value)| format!("'{name}', {value}")).join(", ") {
        none if none.is_empty() => "named_struct('unused', 0)".into(),
        members => format!("named_struct({members})"),
    }
}
