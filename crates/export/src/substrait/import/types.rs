use itertools::Itertools;
use leeway_plan::ir::Expr;
use leeway_values::{Type, Value};
use substrait_prost::expression::literal::LiteralType;
use substrait_prost::r#type::Kind;
use substrait_prost::r#type::parameter::Parameter;

use super::{Reader, required, unsupported, variant};
use crate::substrait::vocabulary::{RECORD, TYPES};
use crate::{Refusal, Result};

impl Reader<'_> {
    pub fn ty(&self, ty: Option<&substrait_prost::Type>) -> Result<Type> {
        Ok(match required(required(ty)?.kind.as_ref())? {
            Kind::Bool(_) => Type::Boolean,
            Kind::I8(_) => Type::TinyInt,
            Kind::I16(_) => Type::SmallInt,
            Kind::I32(_) => Type::Int,
            Kind::I64(_) => Type::BigInt,
            Kind::Fp32(_) | Kind::Fp64(_) => Type::Double,
            Kind::String(_) | Kind::Varchar(_) => Type::String,
            Kind::Date(_) => Type::Date,
            Kind::PrecisionTime(_) => Type::Time,
            Kind::PrecisionTimestamp(_) | Kind::PrecisionTimestampTz(_) => Type::Timestamp,
            Kind::List(list) => Type::array(self.ty(list.r#type.as_deref())?),
            Kind::Map(map)
                if [self.ty(map.key.as_deref())?, self.ty(map.value.as_deref())?] == [Type::String, Type::String] =>
            {
                Type::Map
            }
            Kind::UserDefined(defined) if self.types.get(&defined.type_reference) == Some(&RECORD) => {
                let members =
                    defined.type_parameters.iter().map(|it| it.parameter.as_ref()).tuples().map(
                        |member| match member {
                            (Some(Parameter::String(name)), Some(Parameter::DataType(ty))) => {
                                Ok((name.clone(), self.ty(Some(ty))?))
                            }
                            _ => Err(Refusal::Malformed("a record takes each member's name and type".into())),
                        },
                    );
                Type::Struct(members.collect::<Result<_>>()?)
            }
            Kind::UserDefined(defined) => {
                let known = TYPES.into_iter().find(|(_, name)| self.types.get(&defined.type_reference) == Some(name));
                known.ok_or_else(|| unsupported("another extension's type"))?.0
            }
            other => return Err(unsupported(&format!("the type {}", variant(other)))),
        })
    }

    pub fn literal(&self, literal: &substrait_prost::expression::Literal) -> Result<Expr> {
        let micros = |value: i64, precision: i32| {
            let scale = 10_i64.checked_pow(precision.abs_diff(6));
            let micros =
                scale.and_then(
                    |scale| if precision <= 6 { value.checked_mul(scale) } else { Some(value.div_euclid(scale)) },
                );
            micros.ok_or_else(|| Refusal::Malformed("a time is out of range".into()))
        };
        Ok(Expr::literal(match required(literal.literal_type.as_ref())? {
            LiteralType::Null(ty) => return Ok(Expr::null(self.ty(Some(ty))?)),
            LiteralType::I64(value) => return Ok(Expr::integer(*value)),
            LiteralType::Boolean(value) => Value::Boolean(*value),
            LiteralType::I8(value) | LiteralType::I16(value) | LiteralType::I32(value) => {
                Value::Integer((*value).into())
            }
            LiteralType::Fp32(value) => Value::Double((*value).into()),
            LiteralType::Fp64(value) => Value::Double(*value),
            LiteralType::String(text) | LiteralType::FixedChar(text) => Value::String(text.clone()),
            LiteralType::VarChar(text) => Value::String(text.value.clone()),
            LiteralType::Date(days) => Value::Date(*days),
            LiteralType::PrecisionTime(time) => Value::Time(micros(time.value, time.precision)?),
            LiteralType::PrecisionTimestamp(time) | LiteralType::PrecisionTimestampTz(time) => {
                Value::Timestamp(micros(time.value, time.precision)?)
            }
            other => return Err(unsupported(&format!("a literal of the type {}", variant(other)))),
        }))
    }
}

/// Whether values of these types can be compared, or stand in one column.
pub fn check_alike<'a>(types: impl IntoIterator<Item = &'a Type>) -> Result<()> {
    fn alike(left: &Type, right: &Type) -> bool {
        match (left, right) {
            (Type::Array(left), Type::Array(right)) => alike(left, right),
            (Type::Struct(left), Type::Struct(right)) => {
                left.len() == right.len()
                    && left.iter().zip(right.iter()).all(|(left, right)| left.0 == right.0 && alike(&left.1, &right.1))
            }
            _ => left == right || left.is_whole() && right.is_whole(),
        }
    }
    match types.into_iter().tuple_windows().find(|(left, right)| !alike(left, right)) {
        Some((left, right)) => Err(Refusal::Malformed(format!("{left} meets {right} with no cast"))),
        None => Ok(()),
    }
}
