//! Comparisons are exact, and an array matches if any of its elements does.

use leeway_syntax::Result;
use leeway_syntax::ast::BinaryOp;
use leeway_values::{Kinds, Type, Value, time};

use crate::analyze::{Analyzer, Operand};
use crate::ir::{Comparison, Expr, ExprKind};

pub fn comparison(op: BinaryOp) -> Option<Comparison> {
    Some(match op {
        BinaryOp::Equal => Comparison::Equal,
        BinaryOp::NotEqual => Comparison::NotEqual,
        BinaryOp::Less => Comparison::Less,
        BinaryOp::LessOrEqual => Comparison::LessOrEqual,
        BinaryOp::Greater => Comparison::Greater,
        BinaryOp::GreaterOrEqual => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl Analyzer<'_> {
    pub(in crate::analyze) fn compare(&mut self, op: Comparison, left: &Operand, right: &Operand) -> Result<Expr> {
        self.expect_comparable(left, right);
        let ty = compared_as(left, right);
        self.any_element(left, &ty, |this, left| this.any_element(right, &ty, |_, right| Ok(left.compare(op, right))))
    }

    /// The equality of two keys of a join. Each must be one value, and `any` goes by its text where text can tell.
    pub(in crate::analyze) fn equal_keys(&self, left: &Operand, right: &Operand) -> Result<Expr> {
        let types = [left.scalar_type(), right.scalar_type()];
        let by_text = types.contains(&&Type::Any) && types.iter().any(|ty| ty.is_whole() || **ty == Type::Boolean);
        let ty = match compared_as(left, right) {
            Type::BigInt if left.kinds.fit(&Type::BigInt) && right.kinds.fit(&Type::BigInt) => Type::BigInt,
            _ if by_text => Type::String,
            ty => ty,
        };
        Ok(self.cast(left, &ty)?.compare(Comparison::Equal, self.cast(right, &ty)?))
    }

    pub(in crate::analyze) fn is_in(&mut self, value: &Operand, list: &[Operand]) -> Result<Expr> {
        let mut by_type = indexmap::IndexMap::<Type, Vec<&Operand>>::new();
        for item in list {
            self.expect_comparable(value, item);
            by_type.entry(compared_as(value, item)).or_default().push(item);
        }
        let tests = by_type.iter().map(|(ty, items)| {
            let items = items.iter().map(|item| self.cast(item, ty)).collect::<Result<_>>()?;
            self.any_element(value, ty, |_, value| Ok(value.is_in(items)))
        });
        Ok(Expr::any(tests.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn between(&mut self, value: &Operand, low: &Operand, high: &Operand) -> Result<Expr> {
        [low, high].into_iter().for_each(|bound| self.expect_comparable(value, bound));
        let ty = compared_as(value, low);
        if ty != compared_as(value, high) {
            let above = self.compare(Comparison::GreaterOrEqual, value, low)?;
            return Ok(Expr::all([above, self.compare(Comparison::LessOrEqual, value, high)?]));
        }
        let (low, high) = (self.cast(low, &ty)?, self.cast(high, &ty)?);
        self.any_element(value, &ty, |_, value| {
            Ok(Expr::all([
                value.clone().compare(Comparison::GreaterOrEqual, low),
                value.compare(Comparison::LessOrEqual, high),
            ]))
        })
    }

    /// Tests the operand as a `ty`, or if it may hold arrays, each of its elements.
    pub(in crate::analyze) fn any_element(
        &mut self,
        operand: &Operand,
        ty: &Type,
        test: impl FnOnce(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        if !operand.may_hold_arrays() {
            let value = self.cast(operand, ty)?;
            return test(self, value);
        }
        let elements = self.cast(operand, &Type::array(ty.clone()))?;
        let element = self.column(ty.clone());
        let body = Box::new(test(self, Expr::from(&element))?);
        let lambda = Expr::new(ExprKind::Lambda { parameters: vec![element], body }, Type::Boolean);
        Ok(Expr::call("any_element", vec![elements, lambda], Type::Boolean))
    }
}

/// The type in which two operands are compared: that of the one whose type says more.
pub fn compared_as(left: &Operand, right: &Operand) -> Type {
    let types = [left.scalar_type(), right.scalar_type()];
    let either = |test: fn(&Type) -> bool| types.into_iter().find(|ty| test(ty));
    let long_number = |operand: &Operand| {
        operand.field.is_none() && operand.kinds.has(Kinds::OVER_64_BITS) && operand.kinds.only(Kinds::NUMBER)
    };
    let spells = |parse: fn(&[u8]) -> bool| {
        [left, right].iter().filter_map(|side| side.literal_text()).any(|text| parse(text.as_bytes()))
    };

    if let Some(temporal) = either(Type::is_temporal) {
        let as_it_is = match temporal {
            Type::Date => types[0] == types[1] || spells(|text| time::parse_date(text).is_some()),
            _ => either(|ty| matches!(ty, Type::Date | Type::Timestamp)).is_none(),
        };
        if as_it_is { temporal.clone() } else { Type::Timestamp }
    } else if either(Type::is_number).is_some() || long_number(left) || long_number(right) {
        number_type(left, right)
    } else if let Some(ty) = either(|ty| matches!(ty, Type::Boolean | Type::Ip)) {
        ty.clone()
    } else if types.contains(&&Type::Any) && spells(|text| time::parse_timestamp(text).is_some()) {
        Type::Timestamp
    } else {
        Type::String
    }
}

/// The cheapest type that holds every number of both sides.
fn number_type(left: &Operand, right: &Operand) -> Type {
    let whole = |operand: &Operand| match operand.value.as_literal() {
        Some(Value::Double(double)) => double.fract() == 0.0 && double.abs() < 1e15,
        _ => operand.is_whole(),
    };
    if whole(left) && whole(right) {
        Type::BigInt
    } else if (left.kinds | right.kinds).has(Kinds::INEXACT) {
        Type::Exact
    } else {
        Type::Double
    }
}
