//! Putting pipelines' rows together, by the names of their fields.

use std::collections::HashMap;

use indexmap::IndexMap;
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::Type;

use super::expr::one_of;
use super::scope::{Field, Scope};
use super::{Analyzer, Operand, Pipeline};
use crate::ir::{Column, Expr, Relation, SortKey};

/// The most operators in a plan, counting a shared input once for each use.
const MAX_OPERATORS: usize = 10_000;

/// A union's columns, each with its value in every input.
struct Columns {
    columns: Vec<Column>,
    values: Vec<Vec<Expr>>,
}

impl Analyzer<'_> {
    /// The rows of each input in turn. A field that an input lacks is null there.
    pub(super) fn union(&mut self, inputs: Vec<Pipeline>, span: Span) -> Result<Pipeline> {
        let mut union = Columns { columns: Vec::new(), values: vec![Vec::new(); inputs.len()] };
        let mut names = IndexMap::<&str, bool>::new();
        for listed in [true, false] {
            for field in inputs.iter().flat_map(|input| &input.scope.fields).filter(|field| field.listed == listed) {
                names.entry(&field.name).or_insert(listed);
            }
        }

        let mut places = HashMap::new();
        let mut fields = Vec::new();
        for (name, listed) in names {
            let absent = || Operand::new(Expr::null(Type::Null), span);
            let parts: Vec<_> =
                inputs.iter().map(|input| input.scope.find(name).map_or_else(absent, Operand::into_shown)).collect();
            let (values, ty) = self.unify(&parts)?;
            let value = Expr::from(&self.union_column(&mut union, ty, values));
            let rows: Vec<_> = parts.iter().map(|part| part.row.clone()).collect();
            let row = places.entry(rows).or_insert_with_key(|rows| {
                let rows = rows.iter().map(|row| row.as_ref().map_or(Expr::null(Type::BigInt), Expr::from));
                self.union_column(&mut union, Type::BigInt, rows.collect())
            });
            let notices = parts.iter().flat_map(|part| part.notices.clone()).collect();
            let operand = Operand { row: Some(row.clone()), notices, ..one_of(&parts, value, span) };
            fields.push(Field { listed, ..Field::new(name, operand) });
        }

        let order = self.union_order(&mut union, &inputs);
        let sources = inputs.iter().flat_map(|input| input.scope.sources.clone()).collect();
        let inputs = inputs.into_iter().map(|input| input.relation).zip(union.values).collect();
        let relation = Relation::Union { columns: union.columns, inputs };
        check_size(&relation, span)?;
        Ok(Pipeline::new(relation, Scope { fields, sources }, order))
    }

    /// The same rows in new columns, so that they can be joined with the rows that they came from.
    pub(super) fn detach(&mut self, rows: &Pipeline, span: Span) -> Result<Pipeline> {
        self.union(vec![rows.clone()], span)
    }

    fn union_column(&mut self, union: &mut Columns, ty: Type, values: Vec<Expr>) -> Column {
        let column = self.column(ty);
        union.columns.push(column.clone());
        union.values.iter_mut().zip(values).for_each(|(input, value)| input.push(value));
        column
    }

    /// By input, then by that input's own keys. Inputs share a key's column where their keys are alike.
    fn union_order(&mut self, union: &mut Columns, inputs: &[Pipeline]) -> Vec<SortKey> {
        let mut slots =
            vec![(SortKey::new(Expr::integer(0), false), (0..inputs.len() as i64).map(Expr::integer).collect())];
        for (position, input) in inputs.iter().enumerate() {
            let mut next = 1;
            for key in &input.order {
                let shape = |key: &SortKey| (key.value.ty.clone(), key.descending, key.nulls_first);
                next = (next..slots.len()).find(|slot| shape(&slots[*slot].0) == shape(key)).unwrap_or_else(|| {
                    slots.push((key.clone(), vec![Expr::null(key.value.ty.clone()); inputs.len()]));
                    slots.len() - 1
                });
                slots[next].1[position] = key.value.clone();
                next += 1;
            }
        }
        let keys = slots.into_iter().skip(usize::from(inputs.len() == 1));
        keys.map(|(key, values)| SortKey {
            value: Expr::from(&self.union_column(union, key.value.ty.clone(), values)),
            ..key
        })
        .collect()
    }
}

/// Commands that use their input twice can double the plan, each of them.
pub fn check_size(relation: &Relation, span: Span) -> Result<()> {
    match relation.operators().nth(MAX_OPERATORS) {
        Some(_) => Err(Diagnostic::invalid(span, format!("this query needs more than {MAX_OPERATORS} operators"))),
        None => Ok(()),
    }
}
