//! `stats`, `top` and `rare`.

use itertools::Itertools;
use leeway_syntax::ast::{Aggregate, ExprKind as Ast, GroupKey, SpanLength, Stats, Top};
use leeway_syntax::{Diagnostic, Name, Result};

use crate::analyze::aggregate::Measure;
use crate::analyze::cast::key;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Comparison, Expr, SortKey};

impl Analyzer<'_> {
    pub(super) fn stats(&mut self, rows: &mut Pipeline, stats: &Stats) -> Result<()> {
        // The span comes before the other keys, wherever it was written.
        let by: Vec<_> = stats.by.iter().sorted_by_key(|key| !matches!(key.expr.kind, Ast::Span { .. })).collect();
        let keys = by.iter().map(|key| self.by_key(rows, key, stats.bucket_nullable)).collect::<Result<Vec<_>>>()?;
        let measures = self.measures(rows, &stats.aggregates.iter().map(|aggregate| &aggregate.call).collect_vec())?;
        let (keys, results) = self.group(rows, &keys, measures)?;

        let names = stats.aggregates.iter().map(Aggregate::name).chain(by.iter().map(|key| key.name()));
        let fields = names.zip(results.into_iter().chain(keys)).map(|(name, operand)| Field::new(name, operand));
        rows.scope = Scope::closed(fields.collect());
        Ok(())
    }

    /// A key of `by`. Rows where it is null are dropped if asked, and always for a span of time.
    pub(super) fn by_key(&mut self, rows: &mut Pipeline, key: &GroupKey, nullable: bool) -> Result<Operand> {
        let (operand, nullable) = match &key.expr.kind {
            Ast::Span { field: Some(field), width, unit } => {
                let operand = self.expr(rows, field)?;
                let operand = self.group_key(rows, &operand)?;
                let length = SpanLength { width: width.clone(), unit: *unit, span: key.expr.span };
                (self.span(&operand, &length)?, nullable && unit.is_none())
            }
            Ast::Span { .. } => (self.expr(rows, &key.expr)?, false),
            _ => {
                let operand = self.expr(rows, &key.expr)?;
                (self.group_key(rows, &operand)?, nullable)
            }
        };
        Ok(if nullable { operand } else { self.without_nulls(rows, operand) })
    }

    pub(super) fn without_nulls(&mut self, rows: &mut Pipeline, operand: Operand) -> Operand {
        let value = self.extend(rows, operand.value.clone());
        rows.filter(value.clone().is_not_null());
        operand.with_value(value)
    }

    pub(super) fn top(&mut self, rows: &mut Pipeline, top: &Top) -> Result<()> {
        let names: Vec<&Name> = top.by.iter().chain(&top.fields).collect();
        if let Some(taken) = names.iter().find(|name| top.show_count && name.text == top.count_field.text) {
            let message = format!("the count would hide the field `{}`", taken.text);
            return Err(Diagnostic::invalid(taken.span, message).with_help("name the count with countfield="));
        }
        let mut keys = Vec::new();
        for name in &names {
            let operand = self.resolve(rows, name)?;
            let operand = self.group_key(rows, &operand)?;
            keys.push(if top.use_null { operand } else { self.without_nulls(rows, operand) });
        }
        let (keys, counts) = self.group(rows, &keys, vec![Measure::count_rows(top.count_field.span)])?;

        let groups = &keys[..top.by.len()];
        let mut order = groups.iter().map(|group| self.sort_key(group, false)).collect::<Result<Vec<_>>>()?;
        order.extend(counts.iter().map(|count| SortKey::new(count.value.clone(), !top.rare)));
        rows.sort(order);
        if groups.is_empty() {
            rows.limit(0, top.count);
        } else {
            let rank = self.row_number(rows, groups.iter().map(key).collect());
            rows.filter(rank.compare(Comparison::LessOrEqual, Expr::integer(top.count as i64)));
        }
        let names = names.into_iter().chain(top.show_count.then_some(&top.count_field));
        let fields = names.zip(keys.into_iter().chain(counts)).map(|(name, operand)| Field::new(&name.text, operand));
        rows.scope = Scope::closed(fields.collect());
        Ok(())
    }
}
