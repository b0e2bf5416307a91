//! Judges a filter by a chunk's bounds: no row passes, every row does, or the rows must be looked at.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::common::ScalarValue;
use leeway_plan::ir::{Comparison, Expr, ExprKind};
use leeway_values::{Type, Value};

use super::measure::Measure;
use super::program::Stored;
use crate::range::Range;
use crate::sources::Part;

#[derive(Debug)]
pub enum Test {
    Compare(Comparison, Arc<Measure>, Arc<Measure>),
    In(Arc<Measure>, Vec<Arc<Measure>>),
    IsNull(Arc<Measure>),
    And(Vec<Test>),
    Not(Box<Test>),
    Unknown,
}

/// The values that a predicate may have in a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcomes {
    pub yes: bool,
    no: bool,
    null: bool,
}

impl Outcomes {
    const ANY: Outcomes = Outcomes { yes: true, no: true, null: true };
    pub const ALWAYS: Outcomes = Outcomes { yes: true, no: false, null: false };

    fn and(self, other: Outcomes) -> Outcomes {
        let never_false = |outcomes: Outcomes| outcomes.yes || outcomes.null;
        Outcomes {
            yes: self.yes && other.yes,
            no: self.no || other.no,
            null: self.null && never_false(other) || other.null && never_false(self),
        }
    }

    fn not(self) -> Outcomes {
        Outcomes { yes: self.no, no: self.yes, null: self.null }
    }
}

impl Test {
    pub fn new(predicate: &Expr, measure: &impl Fn(&Expr) -> Option<Arc<Measure>>) -> Test {
        let not = |test| Test::Not(Box::new(test));
        let test = match &predicate.kind {
            ExprKind::Compare { op, left, right } => {
                measure(left).zip(measure(right)).map(|(left, right)| Test::Compare(*op, left, right))
            }
            ExprKind::In { value, list } => {
                measure(value).and_then(|value| Some(Test::In(value, list.iter().map(measure).collect::<Option<_>>()?)))
            }
            ExprKind::IsNull(value) => measure(value).map(Test::IsNull),
            ExprKind::And(terms) => Some(Test::And(terms.iter().map(|term| Test::new(term, measure)).collect())),
            ExprKind::Or(terms) => {
                Some(not(Test::And(terms.iter().map(|term| not(Test::new(term, measure))).collect())))
            }
            ExprKind::Not(value) => Some(not(Test::new(value, measure))),
            _ => measure(predicate)
                .map(|value| Test::Compare(Comparison::Equal, value, Arc::new(Measure::Constant(true.into())))),
        };
        test.unwrap_or(Test::Unknown)
    }

    /// The field and the values of a test that it equals one of them.
    pub fn lookup(&self) -> Option<(Stored, Vec<Value>)> {
        let among = |field: &Measure, list: &[Arc<Measure>]| {
            let constants = list.iter().map(|item| match &**item {
                Measure::Constant(ScalarValue::Int64(Some(integer))) => Some(Value::Integer(*integer)),
                Measure::Constant(ScalarValue::Utf8View(Some(text))) => Some(Value::String(text.clone())),
                _ => None,
            });
            let values = constants.collect::<Option<Vec<_>>>()?;
            let ty = if values.first()?.as_str().is_some() { Type::String } else { Type::BigInt };
            Some((field.stored_as(&ty)?.clone(), values))
        };
        match self {
            Test::Compare(Comparison::Equal, left, right) => {
                among(left, std::slice::from_ref(right)).or_else(|| among(right, std::slice::from_ref(left)))
            }
            Test::In(value, list) => among(value, list),
            _ => None,
        }
    }

    pub fn outcomes(&self, part: &Part) -> Outcomes {
        let against = |op, left: &Range, right: &Measure| compare(op, left, &right.range(part)?);
        let outcomes = match self {
            Test::Compare(op, left, right) => left.range(part).and_then(|left| against(*op, &left, right)),
            Test::In(value, list) => value.range(part).and_then(|value| {
                let mut differs = list.iter().map(|item| against(Comparison::NotEqual, &value, item));
                Some(differs.try_fold(Outcomes::ALWAYS, |all, next| Some(all.and(next?)))?.not())
            }),
            Test::IsNull(value) => {
                value.range(part).map(|range| Outcomes { yes: range.has_nulls, no: range.ends.is_some(), null: false })
            }
            Test::And(terms) => {
                Some(terms.iter().map(|term| term.outcomes(part)).fold(Outcomes::ALWAYS, Outcomes::and))
            }
            Test::Not(test) => Some(test.outcomes(part).not()),
            Test::Unknown => None,
        };
        outcomes.unwrap_or(Outcomes::ANY)
    }
}

fn compare(op: Comparison, left: &Range, right: &Range) -> Option<Outcomes> {
    let null = left.has_nulls || right.has_nulls;
    if op == Comparison::Same && null {
        return None;
    }
    let Some((left, right)) = left.ends.as_ref().zip(right.ends.as_ref()) else {
        return Some(Outcomes { yes: false, no: false, null });
    };
    let (lowest, highest) = (order(&left.0, &right.1)?, order(&left.1, &right.0)?);
    let holds = |order: Ordering| match op {
        Comparison::Equal | Comparison::Same => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    };
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
    let mut possible = orders.filter(|order| (lowest..=highest).contains(order)).map(holds);
    Some(Outcomes { yes: possible.clone().any(|holds| holds), no: !possible.all(|holds| holds), null })
}

/// Comparisons take the two zeros as equal.
fn order(left: &ScalarValue, right: &ScalarValue) -> Option<Ordering> {
    match (left, right) {
        (ScalarValue::Float64(left), ScalarValue::Float64(right)) => left.partial_cmp(right),
        _ => left.partial_cmp(right),
    }
}
