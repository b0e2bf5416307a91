//! Implicit casts: each keeps the value or fails.

use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::number::Number;
use leeway_values::time::{self, MICROS_PER_DAY};
use leeway_values::{Kinds, Type, Value};

use super::{Analyzer, Operand};
use crate::ir::{Blame, CastRule, Expr, ExprKind, OnFailure, SortKey};

impl Analyzer<'_> {
    /// The operand as a `ty`. A query is wrong if no value of the operand could be one, unless the operand is a stored
    /// field: that is the data's fault, and each value is a failed cast.
    pub(super) fn cast(&self, operand: &Operand, ty: &Type) -> Result<Expr> {
        self.expect(operand, ty);
        let stored = operand.stored.as_deref();
        let value = match ty {
            Type::Any => operand.shown(),
            Type::Array(_) => operand.presence(),
            Type::String => stored.and_then(|stored| stored.written.clone()).unwrap_or_else(|| operand.value.clone()),
            _ => operand.value.clone(),
        };
        if value.ty == *ty || same_representation(&value.ty, ty) {
            return Ok(value);
        }
        if let Some(literal) = value.as_literal()
            && let Some(folded) = self.cast_literal(literal, ty, operand.span)?
        {
            return Ok(Expr::new(ExprKind::Literal(folded), ty.clone()));
        }
        if (&value.ty, ty) == (&Type::Time, &Type::Timestamp) {
            let today = Operand::new(Expr::literal(Value::Timestamp(self.today())), operand.span);
            return Ok(self.call("addtime", &[today, operand.clone()], operand.span)?.value);
        }
        let sure = cannot_fail(&value.ty, operand.kinds, ty);
        let value = match (can_be(&value.ty, ty), stored) {
            (true, _) => value,
            (false, Some(_)) => value.cast(Type::Any, CastRule::Keep),
            (false, None) => {
                return Err(Diagnostic::invalid(operand.span, format!("expected {ty}, but this is {}", value.ty)));
            }
        };
        Ok(if sure { value.cast(ty.clone(), CastRule::Keep) } else { self.checked(value, ty, CastRule::Keep, operand) })
    }

    /// A cast whose failures are blamed on the operand.
    pub(super) fn checked(&self, value: Expr, ty: &Type, rule: CastRule, operand: &Operand) -> Expr {
        Expr::new(ExprKind::Cast { value: Box::new(value), rule, blame: Some(self.blame(operand)) }, ty.clone())
    }

    pub(super) fn blame(&self, operand: &Operand) -> Blame {
        Blame {
            field: operand.field.clone().unwrap_or_else(|| "(expression)".to_owned()),
            row: operand.row.clone(),
            on_failure: if self.context.settings.permissive { OnFailure::Count } else { OnFailure::Fail },
        }
    }

    pub(super) fn today(&self) -> i64 {
        self.context.now - self.context.now.rem_euclid(MICROS_PER_DAY)
    }

    /// None if the cast must be left for later.
    fn cast_literal(&self, literal: &Value, ty: &Type, span: Span) -> Result<Option<Value>> {
        let number = match literal {
            Value::Null => return Ok(Some(Value::Null)),
            Value::String(text) if ty.is_temporal() => {
                let wrong = || Diagnostic::invalid(span, format!("`{text}` is not a {ty}")).with_help(TIME_HELP);
                return self.time_literal(text.trim().as_bytes(), ty).map(Some).ok_or_else(wrong);
            }
            Value::String(text) if *ty == Type::Ip && text.trim().parse::<std::net::IpAddr>().is_err() => {
                return Err(Diagnostic::invalid(span, format!("`{text}` is not an IP address")));
            }
            Value::String(text) => match Number::parse(text.as_bytes()) {
                Some(number) => number,
                None => return Ok((ty.is_number() || *ty == Type::Exact).then_some(Value::Null)),
            },
            Value::Integer(integer) => Number::Integer(*integer),
            Value::Double(double) => Number::Fraction(*double),
            _ => return Ok(None),
        };
        Ok(match ty {
            Type::BigInt => number.to_integer().map(Value::Integer),
            Type::Float | Type::Double => number.to_double().map(Value::Double),
            Type::Timestamp => time::from_epoch(number).map(Value::Timestamp),
            _ => None,
        })
    }

    fn time_literal(&self, text: &[u8], ty: &Type) -> Option<Value> {
        let micros = time::parse_timestamp(text)
            .or_else(|| Some(self.today() + time::parse_time(text)?))
            .or_else(|| time::from_epoch(Number::spelled(text)?))?;
        Some(match ty {
            Type::Date => Value::Date(micros.div_euclid(MICROS_PER_DAY) as i32),
            Type::Time => Value::Time(micros.rem_euclid(MICROS_PER_DAY)),
            _ => Value::Timestamp(micros),
        })
    }

    /// The operand as `bigint` or `double`, whichever its values need.
    pub(super) fn number(&self, operand: &Operand) -> Result<Expr> {
        self.cast(operand, if operand.is_whole() { &Type::BigInt } else { &Type::Double })
    }

    /// The operand as an array of its own elements' type; a scalar is one element.
    pub(super) fn array(&self, operand: &Operand) -> Result<Expr> {
        self.cast(operand, &Type::array(operand.scalar_type().clone()))
    }

    /// One value that can be ordered: not an array, and text in place of an object.
    pub(super) fn scalar(&self, operand: &Operand) -> Result<Operand> {
        let ty = if operand.scalar_type().is_nested() { &Type::String } else { operand.scalar_type() };
        Ok(if ty == operand.ty() { operand.clone() } else { operand.with_value(self.cast(operand, ty)?) })
    }

    pub(super) fn sort_key(&self, operand: &Operand, descending: bool) -> Result<SortKey> {
        let operand = self.scalar(operand)?;
        let ty = match operand.ty() {
            Type::Any => {
                [Type::BigInt, Type::Double].into_iter().find(|ty| operand.kinds.fit(ty)).unwrap_or(Type::Rank)
            }
            ty => ty.clone(),
        };
        Ok(SortKey::new(operand.value.cast(ty, CastRule::Keep), descending))
    }

    /// A key for a field that is taken to be a time, though its type may have drifted.
    pub(super) fn time_key(&self, operand: &Operand, descending: bool) -> Result<SortKey> {
        match operand.ty() {
            Type::Any => Ok(SortKey::new(self.cast(operand, &Type::Timestamp)?, descending)),
            _ => self.sort_key(operand, descending),
        }
    }

    /// The operands in one type, for the arms of a `case` or the inputs of a union. Conflicting types meet in `any`.
    pub(super) fn unify(&self, operands: &[Operand]) -> Result<(Vec<Expr>, Type)> {
        let types = operands.iter().filter(|operand| operand.literal_text().is_none()).map(|operand| operand.ty());
        let known = types.fold(Type::Null, |all, ty| common_type(&all, ty));
        let fits = |text: &str| match &known {
            Type::Timestamp => time::parse_timestamp(text.as_bytes()).is_some(),
            Type::Date => time::parse_date(text.as_bytes()).is_some(),
            Type::Time => time::parse_time(text.as_bytes()).is_some(),
            _ => false,
        };
        let texts_fit = operands.iter().filter_map(Operand::literal_text).all(fits);
        let ty = if texts_fit { known } else { common_type(&known, &Type::String) };
        Ok((operands.iter().map(|operand| self.cast(operand, &ty)).collect::<Result<_>>()?, ty))
    }
}

const TIME_HELP: &str = "write times as 2026-03-01, 2026-03-01 09:30:00 or 09:30:00";

/// What groups, joins and dedups compare: `any` goes by its text, so that `200` and `"200"` are one key.
pub fn key(operand: &Operand) -> Expr {
    let value = operand.value.clone();
    // Whole numbers have one text each, so they may stand for it, and they hash faster.
    let whole = operand.kinds.fit(&Type::BigInt) && !operand.kinds.has(Kinds::MISSING_TEXT);
    match operand.ty() {
        _ if operand.may_hold_arrays() => operand.shown().text(),
        Type::Any if whole => value.cast(Type::BigInt, CastRule::Keep),
        Type::Any | Type::Null | Type::Struct(_) | Type::Map => value.text(),
        _ => value,
    }
}

pub fn common_type(left: &Type, right: &Type) -> Type {
    match (left, right) {
        _ if left == right => left.clone(),
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        (Type::Date, Type::Timestamp) | (Type::Timestamp, Type::Date) => Type::Timestamp,
        (Type::Array(left), Type::Array(right)) => Type::array(common_type(left, right)),
        (Type::Struct(left), Type::Struct(right)) => {
            let mut members = indexmap::IndexMap::<String, Type>::new();
            for (name, ty) in left.iter().chain(right.iter()) {
                let member = members.entry(name.clone()).or_insert(Type::Null);
                *member = common_type(member, ty);
            }
            Type::Struct(members.into_iter().collect())
        }
        _ => left.wider(right).unwrap_or(Type::Any),
    }
}

fn same_representation(from: &Type, to: &Type) -> bool {
    from.is_whole() == to.is_whole() && from.wider(to).as_ref() == Some(to)
}

/// Whether some value of one type is a value of the other.
pub fn can_be(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Null | Type::Any, _) | (_, Type::Any | Type::String) => true,
        (Type::Array(from), Type::Array(to)) => can_be(from, to),
        (Type::Array(from), _) => can_be(from, to),
        (_, Type::Array(to)) => can_be(from, to),
        (Type::String, _) => !to.is_nested(),
        (Type::Date | Type::Timestamp, Type::Date | Type::Timestamp) | (Type::Struct(_), Type::Struct(_)) => true,
        _ => from == to || from.is_number() && (to.is_number() || matches!(to, Type::Exact | Type::Timestamp)),
    }
}

fn cannot_fail(from: &Type, kinds: Kinds, to: &Type) -> bool {
    match (from, to) {
        _ if from == to => true,
        (Type::Null, _) | (_, Type::Any) | (Type::Date, Type::Timestamp) => true,
        (Type::Array(from), Type::Array(to)) => cannot_fail(from, kinds.without(Kinds::ARRAY), to),
        (Type::Array(_), _) => false,
        (_, Type::Array(to)) => cannot_fail(from, kinds.without(Kinds::ARRAY), to),
        (Type::Any | Type::String, _) => kinds.fit(to),
        (_, Type::String) => true,
        _ => from.is_number() && (*to == Type::Exact || to.is_number() && kinds.fit(to)),
    }
}
