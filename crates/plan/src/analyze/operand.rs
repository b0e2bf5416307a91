use std::sync::Arc;

use indexmap::IndexMap;
use leeway_syntax::Span;
use leeway_values::number::Number;
use leeway_values::{Kinds, Type, Value, Warning};
use rust_decimal::Decimal;

use crate::ir::{Column, Expr};

/// A field or an analyzed expression: a value, and what is known about it.
///
/// A stored field has several readings. They are expressions, not columns, so none is cast before it is used.
#[derive(Clone, Debug)]
pub struct Operand {
    /// What operators take.
    pub value: Expr,
    /// The sorts of value that it may have, its arrays' elements included.
    pub kinds: Kinds,
    /// The field to blame, if it is or was computed from one.
    pub field: Option<String>,
    /// That field's place in its source.
    pub row: Option<Column>,
    pub span: Span,
    /// A literal such as `3.1`, which other literals meet exactly.
    pub decimal: Option<Decimal>,
    /// The position of a `?` that has no value yet.
    pub unbound: Option<usize>,
    /// What to warn of, once it is named or shown.
    pub notices: Vec<Warning>,
    pub stored: Option<Arc<Stored>>,
}

/// What only a field read from documents has.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// All the values of a mapped scalar field that holds arrays.
    pub elements: Option<Expr>,
    /// That field as it is output: widened.
    pub shown: Option<Expr>,
    /// The text of a time or a fraction, as it was written.
    pub written: Option<Expr>,
    /// The path leads through an array of objects.
    pub repeated: bool,
    /// Every index maps it as a `keyword` or the like, so search terms match it whole rather than by token.
    pub keyword: bool,
    /// The fields below it, by their paths from here.
    pub children: IndexMap<String, Operand>,
}

impl Operand {
    pub fn new(value: Expr, span: Span) -> Operand {
        let kinds = value.as_literal().and_then(literal_kinds).unwrap_or_else(|| possible_kinds(&value.ty));
        Operand {
            value,
            kinds,
            field: None,
            row: None,
            span,
            decimal: None,
            unbound: None,
            notices: Vec::new(),
            stored: None,
        }
    }

    /// A value computed from `inputs`, which blames the first field among them.
    pub fn derived<'a>(value: Expr, span: Span, inputs: impl IntoIterator<Item = &'a Operand>) -> Operand {
        let origin = inputs.into_iter().find(|input| input.field.is_some());
        let (field, row) = origin.map(|origin| (origin.field.clone(), origin.row.clone())).unwrap_or_default();
        Operand { field, row, ..Operand::new(value, span) }
    }

    /// A value computed from this one.
    pub fn derive(&self, value: Expr) -> Operand {
        Operand::derived(value, self.span, [self])
    }

    /// Some of the same values, in another expression: an element, a group's key, a minimum.
    pub fn with_value(&self, value: Expr) -> Operand {
        let may_be_array = matches!(value.ty, Type::Any | Type::Array(_));
        let kinds = if may_be_array { self.kinds } else { self.kinds.without(Kinds::ARRAY) };
        Operand { kinds, ..self.derive(value) }
    }

    /// The same, past an operator that keeps no rows of the source.
    pub fn placeless(self) -> Operand {
        Operand { row: None, ..self }
    }

    pub fn ty(&self) -> &Type {
        &self.value.ty
    }

    /// Its type, or its elements'.
    pub fn scalar_type(&self) -> &Type {
        self.ty().element().unwrap_or(self.ty())
    }

    /// The value as it stands, for output or for passing on whole.
    pub fn shown(&self) -> Expr {
        self.stored.as_ref().and_then(|stored| stored.shown.clone()).unwrap_or_else(|| self.value.clone())
    }

    /// For a command that passes it on whole, in a column of its own.
    pub fn into_shown(self) -> Operand {
        let kinds = if self.may_hold_arrays() { self.kinds | Kinds::ARRAY } else { self.kinds };
        Operand { value: self.shown(), kinds, stored: None, ..self }
    }

    pub fn may_hold_arrays(&self) -> bool {
        match self.ty() {
            Type::Array(_) => true,
            Type::Any => self.kinds.has(Kinds::ARRAY),
            _ => self.stored.as_ref().is_some_and(|stored| stored.elements.is_some()),
        }
    }

    /// Null exactly where the field has no value, without failing on an array.
    pub fn presence(&self) -> Expr {
        self.stored.as_ref().and_then(|stored| stored.elements.clone()).unwrap_or_else(|| self.value.clone())
    }

    pub fn literal_text(&self) -> Option<&str> {
        self.value.as_literal()?.as_str()
    }

    /// Whether every number that it holds or spells is whole and fits 64 bits.
    pub fn is_whole(&self) -> bool {
        match self.scalar_type() {
            Type::Float | Type::Double => false,
            Type::String | Type::Any => !self.kinds.has(Kinds::FRACTION | Kinds::OVER_64_BITS),
            _ => true,
        }
    }
}

fn literal_kinds(value: &Value) -> Option<Kinds> {
    Some(match value {
        Value::Null => Kinds::NONE,
        Value::Integer(integer) => Kinds::of_number(Number::Integer(*integer)),
        Value::String(text) => Kinds::of_string(text.as_bytes()),
        _ => return None,
    })
}

/// What a value of this type may be, when nothing more is known.
pub fn possible_kinds(ty: &Type) -> Kinds {
    let int = Kinds::NUMBER | Kinds::OVER_8_BITS | Kinds::OVER_16_BITS;
    match ty {
        Type::Null => Kinds::NONE,
        Type::Boolean => Kinds::BOOLEAN,
        Type::TinyInt | Type::SmallInt | Type::Int => int,
        Type::BigInt => int | Kinds::OVER_32_BITS | Kinds::INEXACT,
        Type::Float | Type::Double => Kinds::NUMBER | Kinds::FRACTION,
        Type::Timestamp => Kinds::TIME_TEXT,
        Type::Date | Type::Time | Type::Ip => Kinds::TEXT,
        Type::String => Kinds::UNKNOWN.without(Kinds::BOOLEAN | Kinds::NUMBER | Kinds::OBJECT | Kinds::ARRAY),
        Type::Struct(_) | Type::Map => Kinds::OBJECT,
        Type::Array(element) => Kinds::ARRAY | possible_kinds(element),
        Type::Any | Type::Exact | Type::Rank => Kinds::UNKNOWN,
    }
}
