//! A scan's filters as conditions on stored fields, for a cluster to search by. Each holds for every row that the
//! filter passes. What cannot be put so is left out.

use datafusion::common::ScalarValue;
use leeway_plan::ir::{CastRule, Column, Comparison, Expr, ExprKind, Read};
use leeway_storage::{Condition, Field, Reading};
use leeway_values::{Type, Value};

use super::ScanSpec;
use crate::dynamic::Constraint;
use crate::expr::{Compiler, Layout, constant, inspect};
use crate::run::Run;

/// A cluster limits how deeply queries nest.
const MOST_DEPTH: usize = 6;
/// How many casts and renamings may lie between a value and its field.
const MOST_STEPS: usize = 32;

/// For one of the scan's indices.
pub struct Translator<'a> {
    pub spec: &'a ScanSpec,
    pub index: usize,
    pub run: &'a Run,
}

/// A lambda's parameter, and the array whose elements it stands for.
type Element<'a> = Option<(&'a Column, &'a Expr)>;

impl<'a> Translator<'a> {
    pub fn conditions(&self) -> Vec<Condition> {
        self.spec.filters.iter().filter_map(|filter| self.condition(filter, None, MOST_DEPTH)).collect()
    }

    fn condition(&self, test: &'a Expr, element: Element<'a>, depth: usize) -> Option<Condition> {
        let depth = depth.checked_sub(1)?;
        let inner = |term| self.condition(term, element, depth);
        match &test.kind {
            ExprKind::And(terms) => Some(Condition::All(terms.iter().filter_map(inner).collect())),
            ExprKind::Or(terms) => terms.iter().map(inner).collect::<Option<_>>().map(Condition::Any),
            ExprKind::Column(column) if let Some(value) = self.definition(column) => inner(value),
            ExprKind::Call { function, args, .. } if function == "any_element" && element.is_none() => {
                let [array, Expr { kind: ExprKind::Lambda { parameters, body }, .. }] = &args[..] else { return None };
                self.condition(body, Some((parameters.first()?, array)), depth + 1)
            }
            ExprKind::In { value, list } => {
                let values = list.iter().map(|item| self.constant(item)).collect::<Option<_>>()?;
                Some(Condition::OneOf(self.field(value, element)?, values))
            }
            ExprKind::Compare { op, left, right } => match self.field(left, element) {
                Some(field) => compare(field, *op, self.constant(right)?, &left.ty),
                None => compare(self.field(right, element)?, mirrored(*op), self.constant(left)?, &right.ty),
            },
            _ => compare(self.field(test, element)?, Comparison::Equal, Value::Boolean(true), &test.ty),
        }
    }

    /// The stored field that a value is, but for casts that keep its meaning.
    pub fn field(&self, value: &Expr, element: Element) -> Option<Field> {
        let (mut value, mut reading) = (value, reading(&value.ty)?);
        let sort = std::mem::discriminant(&reading);
        for _ in 0..MOST_STEPS {
            if value.ty != Type::Any && std::mem::discriminant(&self::reading(&value.ty)?) != sort {
                return None;
            }
            value = match &value.kind {
                ExprKind::Cast { value: inner, rule: CastRule::Keep, .. } if value.ty != Type::Any => inner,
                ExprKind::Cast { value, rule: CastRule::Format(format), .. } if value.ty == Type::Any => {
                    reading = Reading::Time { format: format.clone() };
                    value
                }
                ExprKind::Case { arms, otherwise } => self.arm(arms, otherwise)?,
                ExprKind::Column(column) => match element.filter(|(parameter, _)| *parameter == column) {
                    Some((_, array)) => array,
                    None if let Some(definition) = self.definition(column) => definition,
                    None => {
                        let Read::Value(paths) = self.read(column)? else { return None };
                        return Some(Field { path: paths.get(self.index)?.clone()?, reading });
                    }
                },
                _ => return None,
            };
        }
        None
    }

    /// The arm that this index takes, if they are chosen by index.
    fn arm<'e>(&self, arms: &'e [(Expr, Expr)], otherwise: &'e Expr) -> Option<&'e Expr> {
        let name = self.spec.scan.indices.get(self.index)?;
        for (test, value) in arms {
            let ExprKind::In { value: tested, list } = &test.kind else { return None };
            let names: Vec<_> = list.iter().map(|item| item.as_literal()?.as_str()).collect::<Option<_>>()?;
            self.read(tested.as_column()?).filter(|read| **read == Read::Index)?;
            if names.contains(&name.as_str()) {
                return Some(value);
            }
        }
        Some(otherwise)
    }

    fn definition(&self, column: &Column) -> Option<&'a Expr> {
        self.spec.definitions.iter().find(|(own, _)| own.id == column.id).map(|(_, value)| value)
    }

    fn read(&self, column: &Column) -> Option<&'a Read> {
        self.spec.scan.columns.iter().find(|(own, _)| own.id == column.id).map(|(_, read)| read)
    }

    fn constant(&self, expr: &Expr) -> Option<Value> {
        let expr = match &expr.kind {
            ExprKind::Cast { value, rule: CastRule::Keep, .. } if expr.ty == Type::Exact && value.ty.is_number() => {
                value
            }
            _ => expr,
        };
        let expr = Some(expr).filter(|expr| inspect::is_constant(expr))?;
        let layout = Layout::new(expr.columns().into_iter().cloned().collect());
        value(constant(&Compiler::new(&layout, &self.run.ledger).compile(expr).ok()?)?)
    }
}

/// What a dynamic filter asks of its first key.
pub fn of_constraint(constraint: &Constraint, field: Field) -> Option<Condition> {
    match constraint {
        Constraint::Cutoff(cutoff) => {
            // A value that fails its cast sorts as null, and the cluster cannot find those.
            let (bound, options) = cutoff.0.first().filter(|(_, options)| !options.nulls_first)?;
            let bound = Some(value(bound)?);
            let (least, most) = if options.descending { (bound, None) } else { (None, bound) };
            Some(Condition::Between(field, least, most))
        }
        Constraint::Keys(keys) => Some(match &keys.spans[..] {
            [(least, most)] if least != most => Condition::Between(field, value(least), value(most)),
            spans => Condition::OneOf(field, spans.iter().map(|(key, _)| value(key)).collect::<Option<_>>()?),
        }),
    }
}

fn compare(field: Field, op: Comparison, value: Value, ty: &Type) -> Option<Condition> {
    let beyond = |step| match value {
        Value::Integer(integer) if ty.is_whole() => Some(Value::Integer(integer.saturating_add(step))),
        _ => Some(value.clone()),
    };
    Some(match op {
        Comparison::Equal | Comparison::Same => Condition::OneOf(field, vec![value]),
        Comparison::Less => Condition::Between(field, None, beyond(-1)),
        Comparison::LessOrEqual => Condition::Between(field, None, Some(value)),
        Comparison::Greater => Condition::Between(field, beyond(1), None),
        Comparison::GreaterOrEqual => Condition::Between(field, Some(value), None),
        Comparison::NotEqual => {
            let below = Condition::Between(field.clone(), None, beyond(-1));
            Condition::Any(vec![below, Condition::Between(field, beyond(1), None)])
        }
    })
}

fn mirrored(op: Comparison) -> Comparison {
    match op {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual | Comparison::Same => op,
    }
}

/// A time has no format until its cast gives one.
fn reading(ty: &Type) -> Option<Reading> {
    match ty.element().unwrap_or(ty) {
        Type::String => Some(Reading::Text),
        Type::Boolean => Some(Reading::Boolean),
        Type::Timestamp => Some(Reading::Time { format: String::new() }),
        ty => (ty.is_number() || *ty == Type::Exact).then_some(Reading::Number),
    }
}

/// None for null.
fn value(scalar: &ScalarValue) -> Option<Value> {
    match scalar {
        ScalarValue::Boolean(boolean) => boolean.map(Value::Boolean),
        ScalarValue::Int64(integer) => integer.map(Value::Integer),
        ScalarValue::Float64(double) => double.map(Value::Double),
        ScalarValue::Utf8View(text) => text.clone().map(Value::String),
        ScalarValue::TimestampMicrosecond(micros, _) => micros.map(Value::Timestamp),
        _ => None,
    }
}
