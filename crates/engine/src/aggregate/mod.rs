//! The IR's aggregates as DataFusion's: its own where they agree, and otherwise a [`Fold`].

mod distinct;
mod fold;
mod ordered;
mod percentile;
mod sum;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::functions_aggregate::{average, count, min_max, stddev, sum as stock_sum, variance};
use datafusion::logical_expr::AggregateUDF;
use datafusion::physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use itertools::Itertools;
use leeway_plan::ir::{Aggregate, AggregateFunction, CastRule, Column, Expr, ExprKind, SortKey};
use leeway_values::{Type, Value};

use self::distinct::{DistinctIntegers, DistinctTexts};
pub use self::fold::definition;
use self::fold::{function, owners};
use self::ordered::Ordered;
pub use self::ordered::{converter, lists};
use self::percentile::Percentile;
pub use self::percentile::percentile_rank;
use self::sum::WholeSum;
pub use self::sum::narrow;
use crate::expr::{Compiler, Layout, column_name};
use crate::ledger::Ledger;

/// The same aggregate over columns alone, which `name` makes of its expressions.
pub fn over_columns(aggregate: &Aggregate, mut name: impl FnMut(&Expr) -> Column) -> Aggregate {
    use AggregateFunction as F;
    let Aggregate { mut function, mut value } = aggregate.clone();
    match &mut function {
        F::Count if value.as_literal().is_some_and(|constant| *constant != Value::Null) => {
            value = Expr::boolean(true);
        }
        F::Average | F::SampleVariance | F::PopulationVariance | F::SampleDeviation | F::PopulationDeviation => {
            value = as_type(value, Type::Double);
        }
        F::Sum(_) | F::Percentile(_) if value.ty == Type::Null => value = as_type(value, Type::BigInt),
        F::First(order) | F::Collect { order, .. } => {
            for key in order {
                key.value = Expr::from(&name(&key.value));
            }
        }
        _ => {}
    }
    if let F::Sum(Some(blame)) = &mut function {
        blame.row = None;
    }
    Aggregate { function, value: Expr::from(&name(&value)) }
}

fn as_type(value: Expr, ty: Type) -> Expr {
    if value.ty == ty {
        return value;
    }
    Expr::new(ExprKind::Cast { value: Box::new(value), rule: CastRule::Explicit, blame: None }, ty)
}

pub fn order_of(function: &AggregateFunction) -> &[SortKey] {
    match function {
        AggregateFunction::First(order) | AggregateFunction::Collect { order, .. } => order,
        _ => &[],
    }
}

/// The keys of its order, if it has one, and then its value.
pub fn arguments(aggregate: &Aggregate) -> impl Iterator<Item = &Expr> {
    order_of(&aggregate.function).iter().map(|key| &key.value).chain([&aggregate.value])
}

pub fn bind(
    (output, aggregate): &(Column, Aggregate),
    layout: &Layout,
    ledger: &Arc<Ledger>,
) -> Result<Arc<AggregateFunctionExpr>> {
    let (udaf, distinct) = (udaf(aggregate, ledger)?, is_distinct(aggregate));
    let compiler = Compiler::new(layout, ledger);
    let args: Vec<_> = arguments(aggregate).map(|argument| compiler.compile(argument)).try_collect()?;
    let name = column_name(output);
    let shown = format!("{}({}{})", udaf.name(), if distinct { "distinct " } else { "" }, args.iter().format(", "));
    let builder = AggregateExprBuilder::new(udaf, args).schema(layout.schema().clone()).with_distinct(distinct);
    Ok(Arc::new(builder.human_display(shown).human_display_alias(&name).alias(name).build()?))
}

pub fn is_distinct(aggregate: &Aggregate) -> bool {
    matches!(aggregate.function, AggregateFunction::CountDistinct | AggregateFunction::ApproximateCountDistinct)
}

pub fn udaf(aggregate: &Aggregate, ledger: &Arc<Ledger>) -> Result<Arc<AggregateUDF>> {
    use AggregateFunction as F;
    let ty = &aggregate.value.ty;
    let distinct = is_distinct(aggregate);
    Ok(match &aggregate.function {
        _ if distinct && (ty.is_whole() || ty.is_temporal()) => function("count", aggregate, DistinctIntegers),
        _ if distinct && *ty == Type::String => function("count", aggregate, DistinctTexts::default()),
        F::Count | F::CountDistinct | F::ApproximateCountDistinct => count::count_udaf(),
        F::Sum(blame) if ty.is_whole() => {
            function("sum", aggregate, WholeSum { blame: blame.clone(), ledger: ledger.clone() })
        }
        F::Sum(_) => stock_sum::sum_udaf(),
        F::Average => average::avg_udaf(),
        F::SampleVariance => variance::var_samp_udaf(),
        F::PopulationVariance => variance::var_pop_udaf(),
        F::SampleDeviation => stddev::stddev_udaf(),
        F::PopulationDeviation => stddev::stddev_pop_udaf(),
        F::Min => min_max::min_udaf(),
        F::Max => min_max::max_udaf(),
        F::Percentile(fraction) => function("percentile", aggregate, Percentile::new(*fraction, ty)?),
        F::First(_) => function("first", aggregate, Ordered::new(aggregate)?),
        F::Collect { .. } | F::CollectDistinct => function("collect", aggregate, Ordered::new(aggregate)?),
    })
}
