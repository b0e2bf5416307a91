use leeway_syntax::Result;
use leeway_syntax::ast::{BinaryOp, Trendline};
use leeway_values::{Type, Value};

use crate::analyze::aggregate::Measure;
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{AggregateFunction, CastRule, Comparison, Expr, Frame};

/// More points than any result has rows, and few enough that twice as many do not overflow.
const MOST_POINTS: usize = 1 << 48;

impl Analyzer<'_> {
    pub(super) fn trendline(&mut self, rows: &mut Pipeline, trendline: &Trendline) -> Result<()> {
        if let Some(key) = &trendline.sort {
            let key = self.written_sort_key(rows, key)?;
            rows.sort([key]);
        }
        let mut inputs = Vec::new();
        for average in &trendline.averages {
            let field = self.resolve(rows, &average.field)?;
            let number = field.derive(self.number(&field)?);
            inputs.push(self.without_nulls(rows, number));
        }
        let place = self.row_number(rows, Vec::new());
        for (average, input) in trendline.averages.iter().zip(inputs) {
            let points = average.points.min(MOST_POINTS) as i64;
            let value = if average.weighted {
                self.weighted_average(rows, &input, &place, points)?
            } else {
                let mean = Measure::new(AggregateFunction::Average, input.value.clone(), Type::Double, input.span);
                let (function, ty) = mean.over(latest(points));
                self.window(rows, Vec::new(), rows.order.clone(), function, ty)
            };
            let has_all_points = place.clone().compare(Comparison::GreaterOrEqual, Expr::integer(points));
            self.assign_last(rows, &average.alias.text, input.derive(value.when(has_all_points)));
        }
        Ok(())
    }

    /// With rows numbered `i`, and the newest `r`, the weighted sum is `Σ i·x - (r - points)·Σ x`: two sliding sums,
    /// however many the points. Large numbers would cost it digits, so they start again every `2 * points` rows. Of two
    /// such numberings, half a turn apart, one never starts again within the window.
    fn weighted_average(&mut self, rows: &mut Pipeline, input: &Operand, place: &Expr, points: i64) -> Result<Expr> {
        let (span, width) = (input.span, Expr::integer(points));
        let numberings = [place.clone(), Expr::whole("add", place.clone(), width.clone())]
            .map(|place| Expr::whole("mod", place, Expr::integer(2 * points)));
        let mut sums = vec![self.sum(input)?.over(latest(points))];
        for number in &numberings {
            let product = self.arithmetic(BinaryOp::Multiply, input, &Operand::new(number.clone(), span), span)?;
            sums.push(self.sum(&product)?.over(latest(points)));
        }
        let sums = self.windows(rows, Vec::new(), rows.order.clone(), sums);

        let [first, second] = numberings;
        let first_is_unbroken = first.clone().compare(Comparison::GreaterOrEqual, width.clone());
        let unbroken = |first, second| Expr::case(vec![(first_is_unbroken.clone(), first)], second);
        let lead = Operand::new(Expr::whole("subtract", unbroken(first, second), width), span);
        let excess = self.arithmetic(BinaryOp::Multiply, &input.derive(sums[0].clone()), &lead, span)?;
        let numbered = input.derive(unbroken(sums[1].clone(), sums[2].clone()));
        let total = self.arithmetic(BinaryOp::Subtract, &numbered, &excess, span)?.value;
        let weights = Expr::literal(Value::Double(points as f64 * (points as f64 + 1.0) / 2.0));
        Ok(Expr::call("divide", vec![total.cast(Type::Double, CastRule::Explicit), weights], Type::Double))
    }
}

fn latest(points: i64) -> Frame {
    Frame::Rows(Some(1 - points), Some(0))
}
