//! Between arrays and rows: `expand`, `mvexpand`, `mvcombine` and `nomv`.

use itertools::Itertools;
use leeway_syntax::ast::{Expand, MvExpand};
use leeway_syntax::{Diagnostic, Name, Result};
use leeway_values::{Kinds, Type};

use crate::analyze::aggregate::Measure;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{AggregateFunction, Comparison, Expr, Relation, SortKey};

impl Analyzer<'_> {
    pub(super) fn expand(&mut self, rows: &mut Pipeline, expand: &Expand) -> Result<()> {
        let array = self.resolve(rows, &expand.field)?;
        let (element, _) = self.unnest(rows, &array, true)?;
        replace_at_end(&mut rows.scope, &expand.field, expand.alias.as_ref().unwrap_or(&expand.field), element);
        Ok(())
    }

    pub(super) fn mv_expand(&mut self, rows: &mut Pipeline, expand: &MvExpand) -> Result<()> {
        let array = self.resolve(rows, &expand.field)?;
        if array.may_hold_arrays() {
            let (element, position) = self.unnest(rows, &array, false)?;
            if let Some(limit) = expand.limit.and_then(|limit| i64::try_from(limit).ok()) {
                rows.filter(position.compare(Comparison::Less, Expr::integer(limit)));
            }
            replace_at_end(&mut rows.scope, &expand.field, &expand.field, element);
        }
        Ok(())
    }

    /// A row for each element, in order. Gives the element and its position.
    fn unnest(&mut self, rows: &mut Pipeline, array: &Operand, keep_empty: bool) -> Result<(Operand, Expr)> {
        let (element, position) = (self.column(array.scalar_type().clone()), self.column(Type::BigInt));
        let found = (array.with_value(Expr::from(&element)), Expr::from(&position));
        let arrays = vec![(element, self.array(array)?)];
        rows.apply(|input| Relation::Unnest { input, arrays, position: Some(position), keep_empty });
        rows.order.push(SortKey::new(found.1.clone(), false));
        Ok(found)
    }

    /// Each group stands where its first row stood.
    pub(super) fn mv_combine(&mut self, rows: &mut Pipeline, name: &Name) -> Result<()> {
        let target = self.resolve(rows, name)?;
        if target.ty().element().is_some() {
            return Err(Diagnostic::invalid(name.span, format!("`{name}` is already an array")));
        }
        let (target, span) = (target.into_shown(), name.span);
        let place = self.row_number(rows, Vec::new());
        let order = vec![SortKey::new(place.clone(), false)];
        // `top x by x` gives two fields one name, of which only the first can be named.
        let mut fields: Vec<_> = rows.scope.listed().unique_by(|field| &field.name).cloned().collect();
        let others = fields.iter_mut().filter(|field| field.name != name.text).map(|field| &mut field.operand);
        let mut others: Vec<_> = others.collect();

        let collect = AggregateFunction::Collect { order: order.clone(), limit: None };
        let mut measures = vec![
            Measure::new(AggregateFunction::Min, place, Type::BigInt, span),
            Measure::new(collect, target.value.clone(), Type::array(target.ty().clone()), span),
        ];
        // A key may be only the text of a value, so the values themselves come from the first row.
        measures.extend(others.iter().map(|other| Measure::first(other, order.clone())));
        let keys: Vec<_> = others.iter().map(|other| (**other).clone()).collect();
        keys.iter().flat_map(|key| &key.notices).for_each(|notice| self.warn(notice));
        let (_, results) = self.group(rows, &keys, measures)?;

        others.iter_mut().zip(&results[2..]).for_each(|(other, first)| **other = first.clone());
        rows.order = vec![SortKey::new(results[0].value.clone(), false)];
        rows.scope = Scope::closed(fields);
        let combined = Operand { kinds: target.kinds | Kinds::ARRAY, ..results[1].clone() };
        rows.scope.set(Field::new(&name.text, combined));
        Ok(())
    }

    pub(super) fn no_mv(&mut self, rows: &mut Pipeline, name: &Name) -> Result<()> {
        let array = self.resolve(rows, name)?;
        let texts = self.cast(&array, &Type::array(Type::String))?;
        let lines = Expr::call("mvjoin", vec![texts, Expr::string("\n")], Type::String);
        self.assign_last(rows, &name.text, array.derive(lines.or_else(Expr::string(""))));
        Ok(())
    }
}

fn replace_at_end(scope: &mut Scope, old: &Name, new: &Name, operand: Operand) {
    scope.remove(&old.text);
    scope.remove(&new.text);
    scope.set(Field::new(&new.text, operand));
}
