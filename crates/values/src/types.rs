use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The type of a field or an expression. Every type admits null.
///
/// The narrow numbers differ from `BigInt` and `Double` only in range and in what clients are sent: all whole numbers
/// are computed as 64 bits, and all fractions as doubles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// The type of a bare `null`, and of a field with no value anywhere.
    Null,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// A number that is only compared, so that neither 64-bit ids nor fractions round: [`crate::number::Number::key`].
    Exact,
    String,
    Date,
    Time,
    Timestamp,
    Ip,
    /// Any JSON value, as it was written: [`crate::any`].
    Any,
    /// Bytes that order as an `any` value does: [`crate::any::rank`].
    Rank,
    Array(Arc<Type>),
    Struct(Arc<[(String, Type)]>),
    /// Text by text keys, as `spath` gives with no path.
    Map,
}

impl Type {
    pub fn array(element: Type) -> Type {
        Type::Array(Arc::new(element))
    }

    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Array(element) => Some(element),
            _ => None,
        }
    }

    /// The whole numbers that it holds, if it is such a type.
    pub fn whole_range(&self) -> std::ops::RangeInclusive<i64> {
        match self {
            Type::TinyInt => i8::MIN.into()..=i8::MAX.into(),
            Type::SmallInt => i16::MIN.into()..=i16::MAX.into(),
            Type::Int => i32::MIN.into()..=i32::MAX.into(),
            _ => i64::MIN..=i64::MAX,
        }
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt)
    }

    pub fn is_number(&self) -> bool {
        self.is_whole() || matches!(self, Type::Float | Type::Double)
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Type::Date | Type::Time | Type::Timestamp)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Struct(_) | Type::Map)
    }

    /// The wider of two numeric types.
    pub fn wider(&self, other: &Type) -> Option<Type> {
        const WIDENING: [Type; 6] = [Type::TinyInt, Type::SmallInt, Type::Int, Type::BigInt, Type::Float, Type::Double];
        let width = |ty: &Type| WIDENING.iter().position(|candidate| candidate == ty);
        Some(if width(self)? >= width(other)? { self.clone() } else { other.clone() })
    }

    /// The type in which clients are sent such values: text, for those that Arrow has no type for.
    pub fn for_clients(&self) -> Type {
        match self {
            Type::Null | Type::Any | Type::Ip | Type::Exact | Type::Rank => Type::String,
            Type::Array(element) => Type::array(element.for_clients()),
            Type::Struct(members) => {
                Type::Struct(members.iter().map(|(name, ty)| (name.clone(), ty.for_clients())).collect())
            }
            other => other.clone(),
        }
    }

    /// The name without element or member types, as `describe` and `typeof` give it.
    pub fn name(&self) -> &'static str {
        match self {
            Type::Null => "null",
            Type::Boolean => "boolean",
            Type::TinyInt => "tinyint",
            Type::SmallInt => "smallint",
            Type::Int => "int",
            Type::BigInt => "bigint",
            Type::Float => "float",
            Type::Double => "double",
            Type::Exact => "number",
            Type::String => "string",
            Type::Date => "date",
            Type::Time => "time",
            Type::Timestamp => "timestamp",
            Type::Ip => "ip",
            Type::Any => "any",
            Type::Rank => "rank",
            Type::Array(_) => "array",
            Type::Struct(_) => "struct",
            Type::Map => "map",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Array(element) => write!(f, "array<{element}>"),
            other => f.write_str(other.name()),
        }
    }
}
