//! Parameters. A driver asks for a statement's columns before it binds any value, and JDBC must also be told the
//! type of each `?`. So an unbound one is analyzed as a null, and the type that its operator wants of it is noted.

use std::cell::RefCell;
use std::collections::BTreeMap;

use leeway_syntax::{Diagnostic, Span};
use leeway_values::{Kinds, Type, Value};

use super::{Analyzer, Operand};
use crate::ir::Expr;

/// Each stand-in costs another pass over the query.
const MOST_STAND_INS: usize = 32;

/// What the passes over a query have learned of its parameters, by position.
#[derive(Default)]
pub struct Parameters {
    met: RefCell<BTreeMap<usize, (Span, Option<Type>)>>,
    stand_ins: BTreeMap<usize, Value>,
}

impl Parameters {
    /// Where an error is about an unbound parameter, which perhaps must be a literal, tries text and then a number in
    /// its place. False if there is nothing left to try.
    pub fn find_stand_in(&mut self, error: &Diagnostic, bound: usize) -> bool {
        let within = |span: &Span| error.span.start <= span.start && span.end <= error.span.end;
        let mut suspects = self.met.get_mut().range(bound..).filter(|(_, (span, _))| within(span));
        let next = suspects.find_map(|(position, _)| match self.stand_ins.get(position) {
            None => Some((*position, Value::String("1".into()))),
            Some(Value::String(_)) => Some((*position, Value::Integer(1))),
            Some(_) => None,
        });
        self.stand_ins.extend(next.clone());
        next.is_some() && self.stand_ins.len() <= MOST_STAND_INS
    }

    /// Text, where nothing says otherwise.
    pub fn types(&self) -> Vec<Type> {
        let met = self.met.borrow();
        let count = met.last_key_value().map_or(0, |(last, _)| last + 1);
        (0..count).map(|position| met.get(&position).and_then(|(_, ty)| ty.clone()).unwrap_or(Type::String)).collect()
    }
}

impl Analyzer<'_> {
    pub(super) fn parameter(&self, position: usize, span: Span) -> Operand {
        let value = self.context.parameters.get(position).or_else(|| self.parameters.stand_ins.get(&position));
        let literal = Expr::literal(value.cloned().unwrap_or(Value::Null));
        self.parameters.met.borrow_mut().insert(position, (span, value.map(|_| literal.ty.clone())));
        Operand { unbound: value.is_none().then_some(position), ..Operand::new(literal, span) }
    }

    /// Notes the first type that is wanted of an unbound parameter.
    pub(super) fn expect(&self, operand: &Operand, ty: &Type) {
        if let Some(position) = operand.unbound
            && let Some((_, expected)) = self.parameters.met.borrow_mut().get_mut(&position)
        {
            expected.get_or_insert_with(|| ty.clone());
        }
    }

    /// JDBC silently truncates a value to the type that it is told, so beside numbers that is a double wherever a
    /// double can hold them.
    pub(super) fn expect_comparable(&self, left: &Operand, right: &Operand) {
        for (parameter, other) in [(left, right), (right, left)] {
            let ty = other.scalar_type();
            if ty.is_number() || *ty == Type::Any && other.kinds.has(Kinds::NUMBER | Kinds::NUMBER_TEXT) {
                let exact = other.is_whole() && other.kinds.has(Kinds::INEXACT);
                self.expect(parameter, if exact { &Type::BigInt } else { &Type::Double });
            } else if ty.is_temporal() {
                self.expect(parameter, ty);
            }
        }
    }
}
