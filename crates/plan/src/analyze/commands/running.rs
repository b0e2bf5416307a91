//! `eventstats` and `streamstats`: aggregates that are added to each row.

use leeway_syntax::Result;
use leeway_syntax::ast::{self, ExprKind as Ast, Stats, StreamStats};
use leeway_values::Type;

use crate::analyze::aggregate::Measure;
use crate::analyze::cast::key;
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Expr, Frame, SortKey, WindowFunction};

/// The rows that each row's aggregates take, among those of its group.
struct Reach {
    /// Keys that divide the groups further.
    stretch: Vec<Expr>,
    order: Vec<SortKey>,
    frame: Frame,
}

impl Analyzer<'_> {
    pub(super) fn event_stats(&mut self, rows: &mut Pipeline, stats: &Stats) -> Result<()> {
        self.add_aggregates(rows, stats, Reach { stretch: Vec::new(), order: Vec::new(), frame: Frame::ALL })
    }

    pub(super) fn stream_stats(&mut self, rows: &mut Pipeline, stream: &StreamStats) -> Result<()> {
        // The number of resets so far tells one stretch of rows from the next.
        let mut resets = Vec::new();
        for (condition, last) in [(&stream.reset_before, 0), (&stream.reset_after, -1)] {
            if let Some(condition) = condition {
                let count = Measure::count_where(self.predicate(rows, condition)?, condition.span);
                resets.push(count.over(Frame::Rows(None, Some(last))));
            }
        }
        let stretch = self.windows(rows, Vec::new(), rows.order.clone(), resets);

        let last = if stream.current { 0 } else { -1 };
        let first = (stream.window > 0).then(|| last + 1 - i64::try_from(stream.window).unwrap_or(i64::MAX));
        // A global window counts the rows of other groups too. As in OpenSearch, one that can be reset is global.
        let global = first.is_some() && !stream.stats.by.is_empty() && (stream.global || !stretch.is_empty());
        let (order, frame) = if global {
            (vec![SortKey::new(self.row_number(rows, Vec::new()), false)], Frame::Range(first, Some(last)))
        } else {
            (rows.order.clone(), Frame::Rows(first, Some(last)))
        };
        self.add_aggregates(rows, &stream.stats, Reach { stretch, order, frame })
    }

    fn add_aggregates(&mut self, rows: &mut Pipeline, stats: &Stats, reach: Reach) -> Result<()> {
        let mut keys = Vec::new();
        for by in &stats.by {
            let operand = self.expr(rows, &by.expr)?;
            keys.push(self.extend(rows, key(&operand)));
        }
        let has_keys = !stats.bucket_nullable && !keys.is_empty();
        let has_keys = has_keys.then(|| Expr::all(keys.iter().cloned().map(Expr::is_not_null)));
        let partition = [reach.stretch, keys].concat();

        let (mut measures, mut functions) = (Vec::new(), Vec::new());
        for ast::Aggregate { call, .. } in &stats.aggregates {
            let numbers =
                matches!(&call.kind, Ast::Call { name, args, .. } if name.text == "row_number" && args.is_empty());
            let measure = if numbers { Measure::count_rows(call.span) } else { self.measure(rows, call)? };
            functions.push(if numbers { (WindowFunction::RowNumber, Type::BigInt) } else { measure.over(reach.frame) });
            measures.push(measure);
        }
        let numbered = functions.iter().any(|(function, _)| *function == WindowFunction::RowNumber);
        let order = if numbered && reach.order.is_empty() { rows.order.clone() } else { reach.order };
        let results = self.windows(rows, partition, order, functions);

        for ((aggregate, measure), result) in stats.aggregates.iter().zip(measures).zip(results) {
            let result = has_keys.iter().cloned().fold(result, Expr::when);
            self.assign(rows, aggregate.name(), (measure.finish)(result));
        }
        Ok(())
    }
}
