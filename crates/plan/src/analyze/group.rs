//! Group keys and the group-by, for `stats` and every command like it.

use leeway_syntax::Result;
use leeway_values::{Kinds, Type};

use super::aggregate::Measure;
use super::cast::key;
use super::operand::possible_kinds;
use super::{Analyzer, Operand, Pipeline};
use crate::ir::{CastRule, Expr, Relation, SortKey};

impl Analyzer<'_> {
    /// A `by` key of a group-by. An array puts its row in the group of each distinct element.
    pub(super) fn group_key(&mut self, rows: &mut Pipeline, operand: &Operand) -> Result<Operand> {
        if !operand.may_hold_arrays() {
            return Ok(operand.clone());
        }
        let by_text = *operand.scalar_type() == Type::Any || operand.scalar_type().is_nested();
        let ty = if by_text { Type::String } else { operand.scalar_type().clone() };
        let elements = self.array(operand)?.cast(Type::array(ty.clone()), CastRule::Text);
        let element = self.column(ty.clone());
        let mut value = Expr::from(&element);
        let arrays = vec![(element, Expr::call("mvdedup", vec![elements], Type::array(ty)))];
        rows.apply(|input| Relation::Unnest { input, arrays, position: None, keep_empty: true });
        if by_text {
            value = value.cast(Type::Any, CastRule::Keep);
        }
        Ok(Operand { kinds: operand.kinds.without(Kinds::ARRAY), ..operand.derive(value) })
    }

    /// Groups the rows, and orders the groups by their keys. Gives the keys and the measures as they are afterwards;
    /// the scope is the caller's to fill.
    pub(super) fn group(
        &mut self,
        rows: &mut Pipeline,
        by: &[Operand],
        measures: Vec<Measure>,
    ) -> Result<(Vec<Operand>, Vec<Operand>)> {
        let mut keys: Vec<_> = by.iter().map(|operand| self.define(key(operand))).collect();
        let grouped = by.iter().zip(&keys).map(|(operand, (column, _))| {
            if *operand.ty() == column.ty || *operand.ty() == Type::Null {
                return operand.with_value(column.into()).placeless();
            }
            // The text of an `any` is still one: it sorts and counts as what it spells.
            let kinds = if operand.ty().is_nested() {
                possible_kinds(&Type::String)
            } else {
                operand.kinds.without(Kinds::ARRAY)
            };
            Operand { kinds, ..operand.derive(Expr::from(column).cast(Type::Any, CastRule::Keep)).placeless() }
        });
        let grouped: Vec<_> = grouped.collect();
        let mut order = grouped.iter().map(|operand| self.sort_key(operand, false)).collect::<Result<Vec<_>>>()?;
        // Texts that rank alike, such as 1 and 1.0, are still different groups.
        order.extend(keys.iter().map(|(column, _)| SortKey::new(column.into(), false)));

        for key in &mut rows.partition {
            let (column, value) = self.define(key.clone());
            *key = Expr::from(&column);
            keys.push((column, value));
        }

        let columns: Vec<_> = measures.iter().map(|measure| self.column(measure.ty.clone())).collect();
        let results = measures.iter().zip(&columns).map(|(measure, column)| (measure.finish)(column.into())).collect();
        let aggregates = columns.into_iter().zip(measures.into_iter().map(|measure| measure.aggregate)).collect();
        rows.apply(|input| Relation::Aggregate { input, keys, aggregates });
        rows.order.clear();
        rows.sort(order);
        rows.sorted = false;
        rows.scope = Default::default();
        Ok((grouped, results))
    }
}
