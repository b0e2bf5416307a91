//! Aggregates, by groups and over windows.

use itertools::Itertools;
use leeway_plan::ir::{Aggregate, AggregateFunction, Column, Expr, Frame, SortKey, WindowFunction};
use leeway_values::{Type, Value};

use super::expr::column;
use super::{Sql, Writer, syntax};

impl Writer {
    pub(super) fn grouping(
        &self,
        mut rows: String,
        keys: &[(Column, Expr)],
        aggregates: &[(Column, Aggregate)],
    ) -> Sql {
        let groups = self.values(&mut rows, keys.iter().map(|(_, key)| key))?;
        let values = self.values(&mut rows, aggregates.iter().map(|(_, aggregate)| &aggregate.value))?;
        let mut columns =
            keys.iter().zip(&groups).map(|((it, _), key)| format!("{key} AS {}", column(it))).collect_vec();
        for ((it, aggregate), value) in aggregates.iter().zip(&values) {
            columns.push(format!("{} AS {}", self.aggregate(&mut rows, aggregate, value, &groups, "")?, column(it)));
        }
        Ok(format!("SELECT {} FROM {rows}{}", columns.join(", "), clause(" GROUP BY ", &groups)))
    }

    pub(super) fn window(
        &self,
        mut rows: String,
        partition: &[Expr],
        order: &[SortKey],
        functions: &[(Column, WindowFunction)],
    ) -> Sql {
        let groups = self.values(&mut rows, partition)?;
        let window = self.window_of(&mut rows, &groups, order)?;
        let mut columns = Vec::new();
        for (it, function) in functions {
            let value = match function {
                WindowFunction::RowNumber => format!("bigint(row_number() OVER ({window}))"),
                WindowFunction::Shift(value, by) => {
                    format!("lead({}, {}) OVER ({window})", self.values(&mut rows, [value])?.concat(), row_count(*by))
                }
                WindowFunction::Aggregate(aggregate, frame) => {
                    let value = self.values(&mut rows, [&aggregate.value])?.concat();
                    let over = format!(" OVER ({window} {})", between(*frame));
                    self.aggregate(&mut rows, aggregate, &value, &groups, &over)?
                }
            };
            columns.push(format!("{value} AS {}", column(it)));
        }
        Ok(format!("SELECT *, {} FROM {rows}", columns.join(", ")))
    }

    fn window_of(&self, rows: &mut String, groups: &[String], order: &[SortKey]) -> Sql {
        let order = if order.is_empty() { " ORDER BY NULL".into() } else { self.order_by(rows, order)? };
        Ok(clause("PARTITION BY ", groups) + &order)
    }

    fn aggregate(&self, rows: &mut String, aggregate: &Aggregate, value: &str, groups: &[String], over: &str) -> Sql {
        let of = |function: &str, value: &str| format!("{function}({value}){over}");
        let is_whole = aggregate.value.ty.is_whole();
        let exact_sum = || of("sum", &format!("CAST({value} AS DECIMAL(28, 0))"));
        Ok(match &aggregate.function {
            AggregateFunction::Count => of("count", value),
            AggregateFunction::CountDistinct | AggregateFunction::ApproximateCountDistinct => match over {
                "" => format!("count(DISTINCT {value})"),
                _ => format!("bigint(size({}))", of("collect_set", value)),
            },
            AggregateFunction::Sum(blame) if is_whole => {
                self.blaming(blame.as_ref(), "overflows", || self.apply("narrowed", &[&exact_sum()]))
            }
            AggregateFunction::Sum(_) => of("sum", value),
            AggregateFunction::Average if is_whole => {
                format!("try_divide(double({}), {})", exact_sum(), of("count", value))
            }
            AggregateFunction::Average => of("avg", value),
            AggregateFunction::SampleVariance => of("var_samp", value),
            AggregateFunction::PopulationVariance => of("var_pop", value),
            AggregateFunction::SampleDeviation => of("stddev_samp", value),
            AggregateFunction::PopulationDeviation => of("stddev_pop", value),
            AggregateFunction::Min => of("min", value),
            AggregateFunction::Max => of("max", value),
            AggregateFunction::Percentile(fraction) => {
                let fraction = syntax::literal(&Value::Double(*fraction), &Type::Double);
                self.apply("percentile", &[&format!("sort_array({})", of("collect_list", value)), &fraction])
            }
            AggregateFunction::First(order) => {
                of("min_by", &format!("{value}, IF({value} IS NULL, NULL, {})", self.order_key(rows, order, groups)?))
            }
            AggregateFunction::Collect { order, limit } => {
                let pair = format!("named_struct('key', {}, 'value', {value})", self.order_key(rows, order, groups)?);
                let all = self.apply("in_order", &[&of("collect_list", &format!("IF({value} IS NULL, NULL, {pair})"))]);
                match limit {
                    Some(limit) => format!("slice({all}, 1, {})", limit.min(&(i32::MAX as u64))),
                    None => all,
                }
            }
            AggregateFunction::CollectDistinct => {
                self.apply("unless_empty", &[&format!("sort_array({})", of("collect_set", value))])
            }
        })
    }

    /// A value that rises in this order. Only whole numbers can be turned around without sorting the rows.
    fn order_key(&self, rows: &mut String, order: &[SortKey], groups: &[String]) -> Sql {
        if order.iter().all(|key| !key.descending || syntax::type_name(&key.value.ty) == "BIGINT") {
            let values = self.values(rows, order.iter().map(|key| &key.value))?;
            let members = values.iter().zip(order).flat_map(|(value, key)| {
                let (test, sign) = (if key.nulls_first { "NOT " } else { "" }, if key.descending { "~" } else { "" });
                [format!("{value} IS {test}NULL"), format!("{sign}{value}")]
            });
            return Ok(syntax::structure(members));
        }
        let (window, rank) = (self.window_of(rows, groups, order)?, self.variable());
        *rows = self.step(format!("SELECT *, row_number() OVER ({window}) AS {rank} FROM {rows}"));
        Ok(rank)
    }
}

fn clause(keyword: &str, values: &[String]) -> String {
    if values.is_empty() { String::new() } else { format!("{keyword}{}", values.join(", ")) }
}

fn between(frame: Frame) -> String {
    let (unit, start, end) = match frame {
        Frame::Rows(start, end) => ("ROWS", start.map(row_count), end.map(row_count)),
        Frame::Range(start, end) => ("RANGE", start, end),
    };
    let bound = |offset: Option<i64>, unbounded| match offset {
        None => format!("UNBOUNDED {unbounded}"),
        Some(0) => "CURRENT ROW".into(),
        Some(offset) => format!("{} {}", offset.unsigned_abs(), if offset < 0 { "PRECEDING" } else { "FOLLOWING" }),
    };
    format!("{unit} BETWEEN {} AND {}", bound(start, "PRECEDING"), bound(end, "FOLLOWING"))
}

/// Spark counts a partition's rows in 32 bits.
fn row_count(rows: i64) -> i64 {
    rows.clamp(-(1 << 30), 1 << 30)
}
