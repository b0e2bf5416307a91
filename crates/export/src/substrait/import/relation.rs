use std::sync::Arc;

use leeway_plan::ir::{Blame, CastRule, Column, Expr, ExprKind, JoinKind, Read, Relation, Scan, SortKey};
use leeway_values::{Demand, Type};
use prost::Message;
use substrait_prost::expression::RexType;
use substrait_prost::join_rel::JoinType;
use substrait_prost::read_rel::ReadType;
use substrait_prost::rel::RelType;
use substrait_prost::rel_common::EmitKind;
use substrait_prost::set_rel::SetOp;
use substrait_prost::{AggregateRel, Expression, ExtensionSingleRel, ReadRel, Rel, SetRel};

use super::expr::{origin, whole};
use super::types::check_alike;
use super::{Field, Reader, Table, required, unsupported, variant};
use crate::substrait::vocabulary::{UNNEST, Unnest, read_named};
use crate::{Refusal, Result};

pub struct Rows {
    pub relation: Relation,
    pub fields: Vec<Field>,
    pub order: Vec<SortKey>,
    /// What breaks the ties of any sort.
    source_order: Vec<SortKey>,
}

impl Rows {
    fn new(relation: Relation, columns: &[Column]) -> Rows {
        let fields = columns.iter().map(|column| Field { value: column.into(), origin: None }).collect();
        Rows { relation, fields, order: Vec::new(), source_order: Vec::new() }
    }

    fn under(self, operator: impl FnOnce(Arc<Relation>) -> Relation) -> Rows {
        Rows { relation: operator(Arc::new(self.relation)), ..self }
    }

    fn keeping(mut self, positions: impl Iterator<Item = i32>) -> Result<Rows> {
        self.fields =
            positions.map(|position| required(self.fields.get(position as usize).cloned())).collect::<Result<_>>()?;
        Ok(self)
    }
}

impl Reader<'_> {
    pub fn relation(&mut self, rel: &Rel) -> Result<Rows> {
        let (rows, common) = match required(rel.rel_type.as_ref())? {
            RelType::Read(read) => (self.read(read)?, &read.common),
            RelType::Filter(filter) => {
                let rows = self.input(&filter.input)?;
                (self.filter(rows, Some(required(filter.condition.as_deref())?))?, &filter.common)
            }
            RelType::Project(project) => {
                let rows = self.input(&project.input)?;
                (self.project(rows, &project.expressions)?, &project.common)
            }
            RelType::Sort(sort) => {
                let rows = self.input(&sort.input)?;
                let order = [self.sorts(&sort.sorts, &rows.fields)?, rows.source_order.clone()].concat();
                (Rows { order, ..rows }, &sort.common)
            }
            RelType::Fetch(fetch) => {
                let rows = self.input(&fetch.input)?;
                let mut number = |expr: &Option<Box<Expression>>| {
                    expr.as_ref().map(|expr| Ok(whole(&self.expr(expr, &[])?)? as u64)).transpose()
                };
                let (offset, count, order) =
                    (number(&fetch.offset_expr)?.unwrap_or(0), number(&fetch.count_expr)?, rows.order.clone());
                (rows.under(|input| Relation::Limit { input, order, offset, count }), &fetch.common)
            }
            RelType::Aggregate(aggregate) => (self.aggregate(aggregate)?, &aggregate.common),
            RelType::Cross(cross) => (self.join(JoinType::Inner, [&cross.left, &cross.right], None)?, &cross.common),
            RelType::Join(join) => {
                let rows = self.join(join.r#type(), [&join.left, &join.right], join.expression.as_deref())?;
                (self.filter(rows, join.post_join_filter.as_deref())?, &join.common)
            }
            RelType::Set(set) => (self.union(set)?, &set.common),
            RelType::ExtensionSingle(extension) => (self.unnest(extension)?, &extension.common),
            other => return Err(unsupported(&format!("a relation of the kind {}", variant(other)))),
        };
        match common.as_ref().and_then(|common| common.emit_kind.as_ref()) {
            Some(EmitKind::Emit(emit)) => rows.keeping(emit.output_mapping.iter().copied()),
            _ => Ok(rows),
        }
    }

    fn input(&mut self, input: &Option<Box<Rel>>) -> Result<Rows> {
        self.relation(required(input.as_deref())?)
    }

    fn read(&mut self, read: &ReadRel) -> Result<Rows> {
        let schema = required(read.base_schema.as_ref())?;
        let types =
            required(schema.r#struct.as_ref())?.types.iter().map(|ty| self.ty(Some(ty))).collect::<Result<Vec<_>>>()?;
        if types.len() != schema.names.len() {
            return Err(Refusal::Malformed("a table must have a name for each column".into()));
        }
        let rows = match required(read.read_type.as_ref())? {
            ReadType::NamedTable(table) => self.scan(required(table.names.last())?, &schema.names, types),
            ReadType::VirtualTable(table) => {
                let rows =
                    table.expressions.iter().map(|row| self.exprs(&row.fields, &[])).collect::<Result<Vec<_>>>()?;
                let columns: Vec<_> = types.into_iter().map(|ty| self.column(ty)).collect();
                rows.iter().try_for_each(|row| check_row(row, &columns))?;
                Rows::new(Relation::Values { columns: columns.clone(), rows }, &columns)
            }
            // A plan names indices, and never a file or a URL.
            other => return Err(unsupported(&format!("reading {}, rather than a named table,", variant(other)))),
        };
        let rows = self.filter(rows, read.filter.as_deref())?;
        match read.projection.as_ref().and_then(|projection| projection.select.as_ref()) {
            Some(select) => rows.keeping(select.struct_items.iter().map(|item| item.field)),
            None => Ok(rows),
        }
    }

    /// Each value is cast where it is used, so a row that a filter drops cannot fail.
    fn scan(&mut self, patterns: &str, names: &[String], types: Vec<Type>) -> Rows {
        let source = self.tables.len();
        let indices = self.indices.get(source).cloned().unwrap_or_default();
        let row = self.column(Type::BigInt);
        let (mut columns, mut fields, mut demand) = (vec![(row.clone(), Read::Row)], Vec::new(), Demand::default());
        for (name, ty) in names.iter().zip(types) {
            let read = read_named(name, indices.len());
            let column = match read {
                Read::Row => row.clone(),
                Read::Value(_) | Read::Object(_) => self.column(Type::Any),
                Read::HasObject(_) => self.column(Type::Boolean),
                Read::Index | Read::File | Read::Source => self.column(Type::String),
            };
            let path =
                if let Read::Value(paths) = read_named(name, 1) { paths.into_iter().flatten().next() } else { None };
            let field = path.clone().unwrap_or_else(|| name.clone());
            let mut value = Expr::from(&column);
            if ty != column.ty {
                let blame = Some(Blame { field: field.clone(), row: Some(row.clone()), on_failure: self.on_failure });
                value = Expr::new(ExprKind::Cast { value: Box::new(value), rule: CastRule::Keep, blame }, ty);
            }
            fields.push(Field { value, origin: Some((field, row.clone())) });
            demand.paths.extend(path);
            columns.extend((read != Read::Row).then_some((column, read)));
        }
        self.tables.push(Table { patterns: patterns.to_owned(), demand });
        let order = vec![SortKey::new(Expr::from(&row), false)];
        Rows { relation: Relation::Scan(Scan { source, indices, columns }), fields, source_order: order.clone(), order }
    }

    fn filter(&mut self, rows: Rows, condition: Option<&Expression>) -> Result<Rows> {
        let Some(predicate) = condition.map(|condition| self.predicate(Some(condition), &rows.fields)).transpose()?
        else {
            return Ok(rows);
        };
        Ok(rows.under(|input| Relation::Filter { input, predicate }))
    }

    fn project(&mut self, mut rows: Rows, exprs: &[Expression]) -> Result<Rows> {
        let (input, mut columns) = (rows.fields.clone(), Vec::new());
        for expr in exprs {
            let (column, origin) = if let Some(RexType::WindowFunction(window)) = &expr.rex_type {
                let (partition, order) = (self.exprs(&window.partitions, &input)?, self.sorts(&window.sorts, &input)?);
                let (function, ty) = self.window(window, order.clone(), &input)?;
                let column = self.column(ty);
                rows = rows.under(|input| Relation::Window {
                    input,
                    partition,
                    order,
                    columns: vec![(column.clone(), function)],
                });
                (column, None)
            } else {
                let value = self.expr(expr, &input)?;
                let (column, origin) = (self.column(value.ty.clone()), origin([&value], &input));
                columns.push((column.clone(), value));
                (column, origin)
            };
            rows.fields.push(Field { value: Expr::from(&column), origin });
        }
        Ok(rows.under(|input| Relation::Extend { input, columns }))
    }

    fn aggregate(&mut self, aggregate: &AggregateRel) -> Result<Rows> {
        let rows = self.input(&aggregate.input)?;
        let every_key = 0..aggregate.grouping_expressions.len() as u32;
        if aggregate.groupings.len() > 1
            || aggregate.groupings.iter().any(|set| !set.expression_references.iter().copied().eq(every_key.clone()))
        {
            return Err(unsupported("a grouping set"));
        }
        let keys = self.exprs(&aggregate.grouping_expressions, &rows.fields)?;
        let keys: Vec<_> = keys.into_iter().map(|key| (self.column(key.ty.clone()), key)).collect();
        let mut aggregates = Vec::new();
        for measure in &aggregate.measures {
            let (mut aggregate, ty) = self.measure(required(measure.measure.as_ref())?, &rows.fields)?;
            if let Some(filter) = &measure.filter {
                aggregate.value = aggregate.value.when(self.predicate(Some(filter), &rows.fields)?);
            }
            aggregates.push((self.column(ty), aggregate));
        }
        let relation = Relation::Aggregate { input: Arc::new(rows.relation), keys, aggregates };
        let columns: Vec<_> = relation.defined().into_iter().cloned().collect();
        Ok(Rows::new(relation, &columns))
    }

    fn join(
        &mut self,
        kind: JoinType,
        [left, right]: [&Option<Box<Rel>>; 2],
        condition: Option<&Expression>,
    ) -> Result<Rows> {
        let (mut rows, right) = (self.input(left)?, self.input(right)?);
        let both = [rows.fields.clone(), right.fields].concat();
        let condition =
            condition.map_or(Ok(Expr::boolean(true)), |condition| self.predicate(Some(condition), &both))?;
        let kind = match kind {
            JoinType::Inner => JoinKind::Inner,
            JoinType::Left => JoinKind::Left,
            JoinType::Right => JoinKind::Right,
            JoinType::Outer => JoinKind::Full,
            JoinType::LeftSemi => JoinKind::Semi,
            JoinType::LeftAnti => JoinKind::Anti,
            JoinType::LeftMark => JoinKind::Mark(self.column(Type::Boolean)),
            other => return Err(unsupported(other.as_str_name())),
        };
        match &kind {
            JoinKind::Semi | JoinKind::Anti => {}
            JoinKind::Mark(mark) => rows.fields.push(Field { value: mark.into(), origin: None }),
            _ => {
                rows.fields = both;
                rows.source_order.extend(right.source_order);
            }
        }
        rows.order = rows.source_order.clone();
        Ok(rows.under(|left| Relation::Join { kind, left, right: Arc::new(right.relation), condition }))
    }

    fn union(&mut self, set: &SetRel) -> Result<Rows> {
        if set.op() != SetOp::UnionAll {
            return Err(unsupported(set.op().as_str_name()));
        }
        let inputs = set.inputs.iter().map(|input| {
            let rows = self.relation(input)?;
            Ok((rows.relation, rows.fields.into_iter().map(|field| field.value).collect::<Vec<_>>()))
        });
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let wide = |value: &Expr| if value.ty.is_whole() { Type::BigInt } else { value.ty.clone() };
        let columns: Vec<_> = required(inputs.first())?.1.iter().map(|value| self.column(wide(value))).collect();
        inputs.iter().try_for_each(|(_, values)| check_row(values, &columns))?;
        Ok(Rows::new(Relation::Union { columns: columns.clone(), inputs }, &columns))
    }

    fn unnest(&mut self, extension: &ExtensionSingleRel) -> Result<Rows> {
        let detail = extension.detail.as_ref().filter(|detail| detail.type_url == UNNEST);
        let detail =
            detail.and_then(|detail| Unnest::decode(&*detail.value).ok()).filter(|unnest| !unnest.arrays.is_empty());
        let Unnest { arrays: positions, keep_empty } =
            detail.ok_or_else(|| unsupported("another extension's relation"))?;
        let (mut rows, mut arrays) = (self.input(&extension.input)?, Vec::new());
        for position in positions {
            let array = required(rows.fields.get(position as usize))?.clone();
            let element = self.column(required(array.value.ty.element())?.clone());
            rows.fields.push(Field { value: Expr::from(&element), origin: array.origin });
            arrays.push((element, array.value));
        }
        let position = self.column(Type::BigInt);
        rows.fields.push(Field { value: Expr::from(&position), origin: None });
        Ok(rows.under(|input| Relation::Unnest { input, arrays, position: Some(position), keep_empty }))
    }
}

fn check_row(values: &[Expr], columns: &[Column]) -> Result<()> {
    if values.len() != columns.len() {
        return Err(Refusal::Malformed(format!("{} values stand in {} columns", values.len(), columns.len())));
    }
    values.iter().zip(columns).try_for_each(|(value, column)| check_alike([&value.ty, &column.ty]))
}
