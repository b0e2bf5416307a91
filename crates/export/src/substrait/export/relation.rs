use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, JoinKind, Read, Relation, Scan, SortKey};
use leeway_values::{Type, Value};
use prost::Message;
use serde_json::{Value as Json, json};

use super::{Rows, Writer};
use crate::Result;
use crate::substrait::vocabulary::{UNNEST, Unnest, column_name};

impl Writer {
    pub fn relation(&mut self, relation: &Relation) -> Result<Rows> {
        Ok(match relation {
            Relation::Scan(scan) => self.scan(scan)?,
            Relation::Values { columns, rows } => {
                let rows =
                    rows.iter().map(|row| Ok(json!({ "fields": self.exprs(row, &[])? }))).collect::<Result<Json>>()?;
                let schema = self.schema(columns.iter().map(|column| format!("c{}", column.id)).collect(), columns);
                Rows {
                    json: json!({ "read": { "baseSchema": schema, "virtualTable": { "expressions": rows } } }),
                    columns: columns.clone(),
                }
            }
            Relation::Filter { input, predicate } => {
                let rows = self.relation(input)?;
                Rows {
                    json: json!({ "filter": { "condition": self.expr(predicate, &rows.columns)?, "input": rows.json } }),
                    ..rows
                }
            }
            Relation::Extend { input, columns } => {
                let rows = self.relation(input)?;
                self.extended(rows, columns)?
            }
            Relation::Project { input, columns } => {
                let rows = self.relation(input)?;
                let values = self.exprs(columns.iter().map(|(_, value)| value), &rows.columns)?;
                Rows { json: projected(rows, values), columns: firsts(columns).collect() }
            }
            Relation::Aggregate { input, keys, aggregates } => {
                let rows = self.relation(input)?;
                let measures = aggregates.iter().map(|(column, aggregate)| {
                    Ok(json!({ "measure": self.aggregate(aggregate, &column.ty, &rows.columns)? }))
                });
                let measures = measures.collect::<Result<Json>>()?;
                let json = json!({ "aggregate": {
                    "groupingExpressions": self.exprs(keys.iter().map(|(_, key)| key), &rows.columns)?,
                    "groupings": [{ "expressionReferences": (0..keys.len()).collect_vec() }],
                    "measures": measures,
                    "input": rows.json,
                } });
                Rows { json, columns: firsts(keys).chain(firsts(aggregates)).collect() }
            }
            Relation::Window { input, partition, order, columns } => {
                let rows = self.relation(input)?;
                let values = columns
                    .iter()
                    .map(|(column, function)| self.window(function, &column.ty, (partition, order), &rows.columns));
                let values = values.collect::<Result<_>>()?;
                with_values(rows, values, firsts(columns))
            }
            Relation::Limit { input, order, offset, count } => {
                let rows = self.relation(input)?;
                let rows = self.sorted(rows, order)?;
                let number = |rows: u64| json!({ "literal": { "i64": rows.min(i64::MAX as u64) } });
                let json = json!({ "fetch": { "offsetExpr": number(*offset), "countExpr": count.map(number), "input": rows.json } });
                Rows { json, ..rows }
            }
            Relation::Join { kind, left, right, condition } => self.join(kind, left, right, condition)?,
            Relation::Union { columns, inputs } => {
                let inputs = inputs.iter().map(|(input, values)| {
                    let rows = self.relation(input)?;
                    let values = self.exprs(values, &rows.columns)?;
                    Ok(projected(rows, values))
                });
                let json = match inputs.collect::<Result<Vec<_>>>()?.into_iter().exactly_one() {
                    Ok(only) => only,
                    Err(inputs) => json!({ "set": { "op": "SET_OP_UNION_ALL", "inputs": inputs.collect::<Json>() } }),
                };
                Rows { json, columns: columns.clone() }
            }
            Relation::Unnest { input, arrays, position, keep_empty } => {
                let rows = self.relation(input)?;
                let first = rows.columns.len() as u32;
                let values = self.exprs(arrays.iter().map(|(_, array)| array), &rows.columns)?;
                let Rows { json, mut columns } =
                    with_values(rows, values, arrays.iter().map(|(_, array)| unnamed(&array.ty)));
                let detail = Unnest { arrays: (first..columns.len() as u32).collect(), keep_empty: *keep_empty };
                let detail = json!({ "typeUrl": UNNEST, "value": BASE64.encode(detail.encode_to_vec()) });
                columns.extend(firsts(arrays).chain([position.clone().unwrap_or_else(|| unnamed(&Type::BigInt))]));
                Rows { json: json!({ "extensionSingle": { "detail": detail, "input": json } }), columns }
            }
        })
    }

    /// A field that the indices do not all read from one path is chosen by `_index`.
    fn scan(&mut self, scan: &Scan) -> Result<Rows> {
        let (mut reads, mut chosen) = (Vec::new(), Vec::new());
        let index = Column { id: u32::MAX, ty: Type::String };
        for (column, read) in &scan.columns {
            let Read::Value(paths) = read else {
                reads.push((column.clone(), read.clone()));
                continue;
            };
            if paths.iter().all_equal() && paths.iter().all(Option::is_some) {
                reads.push((column.clone(), read.clone()));
                continue;
            }
            let arms = paths.iter().flatten().unique().map(|path| {
                let stored = Column { id: u32::MAX - 1 - reads.len() as u32, ty: Type::Any };
                reads.push((stored.clone(), Read::Value(vec![Some(path.clone())])));
                let indices = scan.indices.iter().zip(paths).filter(|(_, own)| own.as_ref() == Some(path));
                let value = Expr::from(&stored).cast(column.ty.clone(), leeway_values::CastRule::Keep);
                (Expr::from(&index).is_in(indices.map(|(name, _)| Expr::string(name)).collect()), value)
            });
            chosen.push((column.clone(), Expr::case(arms.collect(), Expr::null(column.ty.clone()))));
        }
        let known_index = reads.iter().find(|(_, read)| *read == Read::Index).map(|(column, _)| column.clone());
        for (_, value) in &mut chosen {
            value.replace_columns(&|column| known_index.clone().filter(|_| *column == index));
        }
        reads.extend((known_index.is_none() && !chosen.is_empty()).then_some((index, Read::Index)));

        let mut names = Vec::new();
        reads.iter().for_each(|(_, read)| names.push(column_name(read, &names)));
        let columns: Vec<_> = firsts(&reads).collect();
        let json = json!({ "read": { "baseSchema": self.schema(names, &columns), "namedTable": { "names": [scan.indices.join(",")] } } });
        self.extended(Rows { json, columns }, &chosen)
    }

    fn schema(&mut self, names: Vec<String>, columns: &[Column]) -> Json {
        let types: Json = columns.iter().map(|column| self.wide(&column.ty)).collect();
        json!({ "names": names, "struct": { "types": types, "nullability": "NULLABILITY_REQUIRED" } })
    }

    fn extended(&mut self, rows: Rows, columns: &[(Column, Expr)]) -> Result<Rows> {
        let values = self.exprs(columns.iter().map(|(_, value)| value), &rows.columns)?;
        Ok(if columns.is_empty() { rows } else { with_values(rows, values, firsts(columns)) })
    }

    pub fn sorted(&mut self, rows: Rows, order: &[SortKey]) -> Result<Rows> {
        if order.is_empty() {
            return Ok(rows);
        }
        Ok(Rows { json: json!({ "sort": { "sorts": self.sorts(order, &rows.columns)?, "input": rows.json } }), ..rows })
    }

    fn join(&mut self, kind: &JoinKind, left: &Relation, right: &Relation, condition: &Expr) -> Result<Rows> {
        let (left, right) = (self.relation(left)?, self.relation(right)?);
        let both = [left.columns.clone(), right.columns].concat();
        let condition = self.expr(condition, &both)?;
        let (name, columns) = match kind {
            JoinKind::Inner => ("INNER", both),
            JoinKind::Left => ("LEFT", both),
            JoinKind::Right => ("RIGHT", both),
            JoinKind::Full => ("OUTER", both),
            JoinKind::Semi => ("LEFT_SEMI", left.columns),
            JoinKind::Anti => ("LEFT_ANTI", left.columns),
            JoinKind::Mark(_) => ("LEFT_MARK", [left.columns, vec![unnamed(&Type::Boolean)]].concat()),
        };
        let json = json!({ "join": { "type": format!("JOIN_TYPE_{name}"), "expression": condition, "left": left.json, "right": right.json } });
        let mut rows = Rows { json, columns };
        let JoinKind::Mark(mark) = kind else { return Ok(rows) };
        // Substrait's mark may be null where ours is false.
        let unsure = Column { id: u32::MAX / 2 + mark.id, ty: Type::Boolean };
        rows.columns.pop();
        rows.columns.push(unsure.clone());
        self.extended(rows, &[(mark.clone(), Expr::from(&unsure).or_else(Expr::literal(Value::Boolean(false))))])
    }
}

/// Only these values.
pub fn projected(rows: Rows, values: Vec<Json>) -> Json {
    let emitted = (rows.columns.len()..).take(values.len()).collect_vec();
    json!({ "project": { "common": { "emit": { "outputMapping": emitted } }, "expressions": values, "input": rows.json } })
}

fn with_values(mut rows: Rows, values: Vec<Json>, columns: impl Iterator<Item = Column>) -> Rows {
    rows.columns.extend(columns);
    Rows { json: json!({ "project": { "expressions": values, "input": rows.json } }), ..rows }
}

fn firsts<T>(pairs: &[(Column, T)]) -> impl Iterator<Item = Column> {
    pairs.iter().map(|(column, _)| column.clone())
}

/// A position that no expression reads. The analyzer's ids start at 1.
fn unnamed(ty: &Type) -> Column {
    Column { id: 0, ty: ty.clone() }
}
