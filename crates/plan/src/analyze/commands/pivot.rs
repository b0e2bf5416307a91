//! `transpose` and `xyseries`: rows that become columns.

use itertools::Itertools;
use leeway_syntax::ast::{Transpose, XySeries};
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::Type;

use crate::analyze::aggregate::Measure;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{AggregateFunction, CastRule, Comparison, Expr, Relation, SortKey};

/// The most columns that are made from values. Each is an aggregate over all the rows.
pub const MAX_COLUMNS: usize = 1_000;

impl Analyzer<'_> {
    /// As in OpenSearch, a field that is null in all the rows taken is left out.
    pub(super) fn transpose(&mut self, rows: &mut Pipeline, transpose: &Transpose, span: Span) -> Result<()> {
        rows.limit(0, transpose.rows);
        let (mut names, mut texts) = (Vec::new(), Vec::new());
        for Field { name, operand, .. } in rows.scope.listed() {
            operand.notices.iter().for_each(|notice| self.warn(notice));
            names.push(Expr::string(name));
            texts.push(operand.shown().cast(Type::String, CastRule::Explicit));
        }
        let [position, name, text] = [Type::BigInt, Type::String, Type::String].map(|ty| self.column(ty));
        let arrays = [(&name, names), (&text, texts)]
            .map(|(element, values)| (element.clone(), Expr::call("array", values, Type::array(Type::String))));
        let keys = [&position, &name].map(|column| Operand::new(column.into(), span));
        rows.apply(|input| Relation::Unnest {
            input,
            arrays: arrays.into(),
            position: Some(position),
            keep_empty: false,
        });

        // An aggregate leaves out nulls, but not a struct that holds one.
        let cell = Expr::structure([("text".to_owned(), Expr::from(&text))]);
        let measures = vec![
            Measure::new(AggregateFunction::Count, Expr::from(&text), Type::BigInt, span),
            Measure::new(
                AggregateFunction::Collect { order: rows.order.clone(), limit: None },
                cell.clone(),
                Type::array(cell.ty.clone()),
                span,
            ),
        ];
        let (keys, results) = self.group(rows, &keys, measures)?;
        rows.filter(results[0].value.clone().compare(Comparison::Greater, Expr::integer(0)));

        let cells = (0..transpose.rows).map(|row| {
            let cell =
                Expr::call("mvindex", vec![results[1].value.clone(), Expr::integer(row as i64)], cell.ty.clone());
            Field::new(format!("row {}", row + 1), Operand::new(cell.member(0, Type::String), span))
        });
        let heading = Field::new(&transpose.column_name.text, keys[1].clone());
        rows.scope = Scope::closed([heading].into_iter().chain(cells).collect());
        Ok(())
    }

    pub(super) fn xy_series(&mut self, rows: &mut Pipeline, series: &XySeries, span: Span) -> Result<()> {
        let pivots = series.pivots.iter().map(|pivot| pivot.value.as_str()).unique().collect_vec();
        if pivots.len() * series.y_data.len() > MAX_COLUMNS {
            return Err(Diagnostic::invalid(span, format!("`xyseries` gives at most {MAX_COLUMNS} columns")));
        }
        let (x, y) = (self.resolve(rows, &series.x)?, self.resolve(rows, &series.y_name)?);
        let (x, y) = (self.group_key(rows, &x)?, self.group_key(rows, &y)?);
        let y = self.extend(rows, y.value.text());

        let (mut names, mut cells) = (vec![(series.x.text.clone(), Vec::new())], Vec::new());
        for data in &series.y_data {
            let value = self.resolve(rows, data)?;
            let value = self.scalar(&value)?;
            for pivot in &pivots {
                let full = format!("{data}{}{pivot}", series.separator);
                names.push(match &series.format {
                    Some(format) => (format.replace("$AGG$", &data.text).replace("$VAL$", pivot), Vec::new()),
                    None if series.y_data.len() == 1 => ((*pivot).to_owned(), vec![full]),
                    None => (full, Vec::new()),
                });
                let cell = value.value.clone().when(y.clone().compare(Comparison::Equal, Expr::string(*pivot)));
                cells.push(self.extreme(AggregateFunction::Max, &value.with_value(cell))?);
            }
        }
        if let Some(name) = names.iter().map(|(name, _)| name).duplicates().next() {
            return Err(Diagnostic::invalid(span, format!("two columns would be called `{name}`"))
                .with_help("give a format= that holds both $AGG$ and $VAL$"));
        }
        let (keys, cells) = self.group(rows, &[x], cells)?;
        let fields = names.into_iter().zip(keys.into_iter().chain(cells));
        let fields = fields.map(|((name, qualified), operand)| Field { qualified, ..Field::new(name, operand) });
        rows.scope = Scope::closed(fields.collect());
        rows.order = rows.order.iter().map(|key| SortKey { nulls_first: false, ..key.clone() }).collect();
        rows.sorted = true;
        Ok(())
    }
}
