//! Aggregate calls, for a group-by or a window to compute.

use leeway_syntax::ast::{self, ExprKind as Ast};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::{Kinds, Type, Value};

use super::cast::key;
use super::{Analyzer, Operand, Pipeline};
use crate::ir::{Aggregate, AggregateFunction as Function, CastRule, Expr, Frame, Relation, SortKey, WindowFunction};

pub const NAMES: [&str; 22] = [
    "count",
    "sum",
    "avg",
    "min",
    "max",
    "var_samp",
    "var_pop",
    "stddev_samp",
    "stddev_pop",
    "dc",
    "distinct_count",
    "distinct_count_approx",
    "percentile",
    "percentile_approx",
    "median",
    "first",
    "last",
    "earliest",
    "latest",
    "take",
    "list",
    "values",
];

/// How many values `list` keeps, and `take` by default, as in OpenSearch.
const LIST_LIMIT: u64 = 100;
const TAKE_LIMIT: u64 = 10;

/// An analyzed aggregate call, which a group-by or a window can compute.
pub struct Measure {
    pub aggregate: Aggregate,
    /// The aggregate's own type.
    pub ty: Type,
    /// Turns the aggregate into the call's value.
    pub finish: Box<dyn Fn(Expr) -> Operand>,
}

impl Measure {
    pub fn new(function: Function, value: Expr, ty: Type, span: Span) -> Measure {
        let finish = Box::new(move |result| Operand::new(result, span));
        Measure { aggregate: Aggregate { function, value }, ty, finish }
    }

    /// One that gives one of the operand's own values.
    pub fn picking(function: Function, value: Expr, operand: Operand) -> Measure {
        let ty = value.ty.clone();
        let finish = Box::new(move |result| operand.with_value(result).placeless());
        Measure { aggregate: Aggregate { function, value }, ty, finish }
    }

    pub fn count_rows(span: Span) -> Measure {
        Measure::new(Function::Count, Expr::boolean(true), Type::BigInt, span)
    }

    pub fn count_where(test: Expr, span: Span) -> Measure {
        Measure::new(Function::Count, Expr::boolean(true).when(test), Type::BigInt, span)
    }

    /// The operand's first value in this order, as it stands.
    pub fn first(operand: &Operand, order: Vec<SortKey>) -> Measure {
        let operand = operand.clone().into_shown();
        Measure::picking(Function::First(order), operand.value.clone(), operand)
    }

    /// As a window's function, with its type.
    pub fn over(&self, frame: Frame) -> (WindowFunction, Type) {
        (WindowFunction::Aggregate(self.aggregate.clone(), frame), self.ty.clone())
    }
}

impl Analyzer<'_> {
    /// The aggregates of one group-by. One over a path through an array of objects takes all the path's values.
    pub(super) fn measures(&mut self, rows: &mut Pipeline, calls: &[&ast::Expr]) -> Result<Vec<Measure>> {
        let mut operands = calls.iter().map(|call| self.aggregated(rows, call)).collect::<Result<Vec<_>>>()?;
        if operands.iter().any(is_repeated) {
            self.spread(rows, &mut operands)?;
        }
        calls.iter().zip(&operands).map(|(call, operand)| self.measure_of(rows, call, operand)).collect()
    }

    /// One aggregate, which leaves the rows as they are.
    pub(super) fn measure(&mut self, rows: &mut Pipeline, call: &ast::Expr) -> Result<Measure> {
        let operand = self.aggregated(rows, call)?;
        self.measure_of(rows, call, &operand)
    }

    fn aggregated(&mut self, rows: &mut Pipeline, call: &ast::Expr) -> Result<Operand> {
        match &call.kind {
            Ast::Call { args, .. } if !args.is_empty() => self.expr(rows, &args[0]),
            _ => Ok(Operand::new(Expr::boolean(true), call.span)),
        }
    }

    /// Gives each value of a repeated path a row. Every other operand is null in the rows that this adds.
    fn spread(&mut self, rows: &mut Pipeline, operands: &mut [Operand]) -> Result<()> {
        let mut arrays = Vec::new();
        for operand in operands {
            let (array, kinds) = if is_repeated(operand) {
                (self.array(operand)?, operand.kinds.without(Kinds::ARRAY))
            } else {
                (Expr::call("array", vec![operand.value.clone()], Type::array(operand.ty().clone())), operand.kinds)
            };
            let element = self.column(array.ty.element().unwrap_or(&Type::Any).clone());
            *operand = Operand { kinds, ..operand.derive(Expr::from(&element)) };
            arrays.push((element, array));
        }
        rows.apply(|input| Relation::Unnest { input, arrays, position: None, keep_empty: true });
        Ok(())
    }

    fn measure_of(&mut self, rows: &mut Pipeline, call: &ast::Expr, operand: &Operand) -> Result<Measure> {
        let span = call.span;
        let Ast::Call { name, args, .. } = &call.kind else {
            return Err(Diagnostic::invalid(span, "expected an aggregate"));
        };
        let count = |function, value| Measure::new(function, value, Type::BigInt, span);
        let statistic = |function, value| Measure::new(function, value, Type::Double, span);
        let texts = |function| Measure::new(function, operand.shown().text(), Type::array(Type::String), span);
        let order = rows.order.clone();
        Ok(match (name.text.as_str(), &args[..]) {
            ("count", [] | [_]) => count(Function::Count, operand.presence()),
            ("dc" | "distinct_count", [_]) => count(Function::CountDistinct, key(operand)),
            ("distinct_count_approx", [_]) => count(Function::ApproximateCountDistinct, key(operand)),
            ("sum", [_]) => self.sum(operand)?,
            ("avg", [_]) if operand.ty().is_temporal() => average_time(operand),
            ("avg", [_]) => statistic(Function::Average, self.number(operand)?),
            ("var_samp", [_]) => statistic(Function::SampleVariance, self.number(operand)?),
            ("var_pop", [_]) => statistic(Function::PopulationVariance, self.number(operand)?),
            ("stddev_samp", [_]) => statistic(Function::SampleDeviation, self.number(operand)?),
            ("stddev_pop", [_]) => statistic(Function::PopulationDeviation, self.number(operand)?),
            ("min", [_]) => self.extreme(Function::Min, operand)?,
            ("max", [_]) => self.extreme(Function::Max, operand)?,
            ("median", [_]) => self.percentile(operand, 50.0)?,
            ("percentile" | "percentile_approx", [_, percent] | [_, percent, _]) => {
                let percent = self.constant(rows, percent, 0.0..=100.0, "a percentage from 0 to 100")?;
                self.percentile(operand, percent)?
            }
            ("first", [_]) => Measure::first(operand, order),
            ("last", [_]) => Measure::first(operand, order.iter().map(SortKey::reversed).collect()),
            ("earliest" | "latest", [_, time @ ..]) if time.len() <= 1 => {
                let time = match time.first() {
                    Some(time) => self.expr(rows, time)?,
                    None => self.resolve(rows, &Name::new(ast::TIME_FIELD, span))?,
                };
                let keys = [self.time_key(&time, false)?].into_iter().chain(order);
                let mut keys: Vec<_> =
                    keys.map(|key| if name.text == "latest" { key.reversed() } else { key }).collect();
                keys[0].nulls_first = false;
                Measure::first(operand, keys)
            }
            ("take", [_, size @ ..]) if size.len() <= 1 => {
                let size =
                    size.first().map(|size| self.constant(rows, size, 1.0..=1e9, "a positive count")).transpose()?;
                let (value, limit) = (operand.shown(), Some(size.map_or(TAKE_LIMIT, |size| size as u64)));
                let ty = Type::array(value.ty.clone());
                Measure::new(Function::Collect { order, limit }, value, ty, span)
            }
            ("list", [_]) => texts(Function::Collect { order, limit: Some(LIST_LIMIT) }),
            ("values", [_]) => texts(Function::CollectDistinct),
            (name, _) if NAMES.contains(&name) => {
                return Err(Diagnostic::invalid(span, format!("`{name}` cannot take {} arguments", args.len())));
            }
            (name, _) => {
                return Err(Diagnostic::invalid(span, format!("unknown aggregate `{name}`")).suggest(name, NAMES));
            }
        })
    }

    pub(super) fn sum(&self, operand: &Operand) -> Result<Measure> {
        let value = self.number(operand)?;
        let ty = if value.ty.is_whole() { Type::BigInt } else { Type::Double };
        let blame = (ty == Type::BigInt).then(|| self.blame(&operand.clone().placeless()));
        Ok(Measure::new(Function::Sum(blame), value, ty, operand.span))
    }

    pub(super) fn extreme(&self, function: Function, operand: &Operand) -> Result<Measure> {
        let operand = self.scalar(operand)?;
        let value = operand.value.clone();
        if *operand.ty() != Type::Any {
            return Ok(Measure::picking(function, value, operand));
        }
        let whole = operand.kinds.fit(&Type::BigInt);
        let value = if whole {
            value.cast(Type::BigInt, CastRule::Keep)
        } else {
            Expr::call("ranked", vec![value], Type::Rank)
        };
        let finish = Box::new(move |result: Expr| {
            let value = if whole {
                result.cast(Type::Any, CastRule::Keep)
            } else {
                Expr::call("unranked", vec![result], Type::Any)
            };
            operand.with_value(value).placeless()
        });
        Ok(Measure { ty: value.ty.clone(), aggregate: Aggregate { function, value }, finish })
    }

    fn percentile(&self, operand: &Operand, percent: f64) -> Result<Measure> {
        let value = self.number(operand)?;
        let ty = value.ty.clone();
        Ok(Measure::new(Function::Percentile(percent / 100.0), value, ty, operand.span))
    }

    fn constant(
        &mut self,
        rows: &mut Pipeline,
        expr: &ast::Expr,
        range: std::ops::RangeInclusive<f64>,
        what: &str,
    ) -> Result<f64> {
        let operand = self.expr(rows, expr)?;
        match self.cast(&operand, &Type::Double)?.as_literal() {
            Some(Value::Double(value)) if range.contains(value) => Ok(*value),
            _ => Err(Diagnostic::invalid(expr.span, format!("expected {what}"))),
        }
    }
}

fn is_repeated(operand: &Operand) -> bool {
    operand.stored.as_ref().is_some_and(|stored| stored.repeated)
}

pub fn average_time(operand: &Operand) -> Measure {
    let (ty, span) = (operand.ty().clone(), operand.span);
    let micros = operand.value.clone().micros();
    let finish = Box::new(move |mean| Operand::new(Expr::call("micros_to_time", vec![mean], ty.clone()), span));
    Measure { finish, ..Measure::new(Function::Average, micros, Type::Double, span) }
}
