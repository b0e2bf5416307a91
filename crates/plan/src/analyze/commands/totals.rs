//! `addtotals` and `addcoltotals`.

use itertools::Itertools;
use leeway_syntax::ast::AddTotals;
use leeway_syntax::{Result, Span};
use leeway_values::{Kinds, Type};

use crate::analyze::scope::Field;
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Expr, Frame};

/// Marks the row of totals. No query can name it, since a name with a `*` is a pattern.
const MARK: &str = "*totals*";

impl Analyzer<'_> {
    pub(super) fn add_totals(&mut self, rows: &mut Pipeline, totals: &AddTotals, span: Span) -> Result<()> {
        let mut summed = Vec::new();
        if totals.fields.is_empty() {
            summed.extend(rows.scope.listed().filter(|field| holds_only_numbers(&field.operand)).cloned());
        }
        for name in &totals.fields {
            let fields = self.matching(rows, name, false)?.into_iter();
            let named = |field: &Field| field.name == name.text && *field.operand.ty() == Type::Any;
            summed.extend(fields.filter(|field| named(field) || holds_only_numbers(&field.operand)));
        }
        let mut summed = summed.into_iter().unique_by(|field| field.name.clone()).collect_vec();

        let mut label_field = totals.label_field.as_ref().map(|name| name.text.as_str());
        if totals.row && !summed.is_empty() {
            let terms = summed.iter().map(|field| field.operand.clone()).collect_vec();
            let total = self.call("sum", &terms, span)?;
            self.assign(rows, &totals.field_name.text, total);
            summed.retain(|field| field.name != totals.field_name.text);
        }
        if !totals.col {
            return Ok(());
        }
        label_field.take_if(|label| summed.iter().any(|field| field.name == *label));
        let is_total = self.add_total_row(rows, summed, span)?;
        if let Some(name) = label_field {
            let old = rows.scope.find(name);
            if old.as_ref().is_none_or(|old| matches!(old.ty(), Type::String | Type::Any | Type::Null)) {
                let label = self.case(vec![(is_total, Operand::new(Expr::string(&totals.label), span))], old, span)?;
                self.assign(rows, name, label);
            }
        }
        Ok(())
    }

    /// Adds an empty last row, which a window then fills, so that the input is read once. Gives the test for that row.
    fn add_total_row(&mut self, rows: &mut Pipeline, summed: Vec<Field>, span: Span) -> Result<Expr> {
        let names = summed.iter().map(|field| field.name.clone()).collect_vec();
        summed.into_iter().for_each(|field| rows.scope.set(field));
        let last = self.values(&[(MARK, Type::Boolean)], [vec![Expr::boolean(true)]], span);
        *rows = self.union(vec![rows.clone(), last], span)?;
        let is_total = rows.scope.find(MARK).map_or(Expr::boolean(false), |mark| mark.value.is_not_null());
        rows.scope.remove(MARK);

        let operands = names.iter().filter_map(|name| rows.scope.find(name)).collect_vec();
        let sums = operands.iter().map(|operand| Ok(self.sum(operand)?.over(Frame::ALL))).collect::<Result<_>>()?;
        let sums = self.windows(rows, Vec::new(), Vec::new(), sums);
        for ((name, operand), sum) in names.iter().zip(operands).zip(sums) {
            let value = self.case(vec![(is_total.clone(), operand.derive(sum))], Some(operand), span)?;
            self.assign(rows, name, value);
        }
        Ok(is_total)
    }
}

fn holds_only_numbers(operand: &Operand) -> bool {
    let spelled = operand.kinds.fit(&Type::Exact) && operand.kinds.has(Kinds::NUMBER | Kinds::NUMBER_TEXT);
    operand.ty().is_number() || *operand.ty() == Type::Any && spelled
}
