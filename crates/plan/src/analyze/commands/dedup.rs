use leeway_syntax::Result;
use leeway_syntax::ast::Dedup;
use leeway_values::Type;

use crate::analyze::cast::key;
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Aggregate, AggregateFunction, Comparison, Expr, Frame, WindowFunction};

impl Analyzer<'_> {
    pub(super) fn dedup(&mut self, rows: &mut Pipeline, dedup: &Dedup) -> Result<()> {
        let mut keys = Vec::new();
        for name in &dedup.fields {
            let operand = self.resolve(rows, name)?;
            keys.push(self.extend(rows, key(&operand)));
        }
        let complete = Expr::all(keys.iter().cloned().map(Expr::is_not_null));
        if !dedup.keep_empty {
            rows.filter(complete.clone());
        }
        let among_first = if dedup.consecutive {
            // Rows with a null key are passed over, so they do not end a run.
            let partition = if dedup.keep_empty { vec![self.extend(rows, complete.clone())] } else { Vec::new() };
            self.early_in_run(rows, &keys, partition, dedup.count)
        } else {
            self.row_number(rows, keys).compare(Comparison::LessOrEqual, Expr::integer(dedup.count as i64))
        };
        rows.filter(if dedup.keep_empty { Expr::any([!complete, among_first]) } else { among_first });
        Ok(())
    }

    /// Whether a row is among the first `count` of a run of equal keys: whether one of them starts within that reach.
    fn early_in_run(&mut self, rows: &mut Pipeline, keys: &[Expr], partition: Vec<Expr>, count: usize) -> Expr {
        let order = rows.order.clone();
        let changes = keys.iter().map(|key| {
            let shift = WindowFunction::Shift(key.clone(), -1);
            let previous = self.window(rows, partition.clone(), order.clone(), shift, key.ty.clone());
            !key.clone().compare(Comparison::Same, previous)
        });
        let starts = Expr::any(changes.collect::<Vec<_>>());
        if count == 1 {
            return starts;
        }
        let starts = Aggregate { function: AggregateFunction::Count, value: Expr::boolean(true).when(starts) };
        let recent = WindowFunction::Aggregate(starts, Frame::Rows(Some(1 - count as i64), Some(0)));
        self.window(rows, partition, order, recent, Type::BigInt).compare(Comparison::Greater, Expr::integer(0))
    }
}
