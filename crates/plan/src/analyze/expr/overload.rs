//! Which of a function's signatures a call means.

use leeway_values::{Kinds, Type, time};

use crate::analyze::Operand;
use crate::analyze::cast::can_be;
use crate::functions::{Function, Parameter, Signature};

/// Marks the second operand of an interval, which no string that a user wrote has.
pub const INTERVAL_UNIT: Kinds = Kinds::DOTTED;

/// The first signature that needs the fewest casts, with a parameter for each operand.
pub fn choose(function: &Function, operands: &[Operand]) -> Option<(&'static Signature, Vec<Parameter>)> {
    let intervals = operands.iter().filter(|operand| operand.kinds == INTERVAL_UNIT).count();
    let candidates = function.signatures.iter().filter_map(|signature| {
        let parameters = signature.parameters_for(operands.len() - intervals)?.into_iter();
        let parameters = parameters.flat_map(|parameter| match parameter {
            Parameter::Interval => vec![Parameter::Integer, Parameter::Interval],
            other => vec![other],
        });
        let parameters: Vec<_> = parameters.collect();
        let costs = operands.iter().zip(&parameters).map(|(operand, parameter)| cost(operand, *parameter));
        let cost = costs.sum::<Option<usize>>().filter(|_| parameters.len() == operands.len())?;
        Some((cost, signature, parameters))
    });
    candidates.min_by_key(|(cost, ..)| *cost).map(|(_, signature, parameters)| (signature, parameters))
}

fn cost(operand: &Operand, parameter: Parameter) -> Option<usize> {
    let (ty, needed) = (operand.ty(), needed_type(parameter));
    if (parameter == Parameter::Interval) != (operand.kinds == INTERVAL_UNIT) {
        return None;
    }
    let spelled = operand.literal_text().and_then(|text| spelled_time(text.as_bytes()));
    Some(match parameter {
        Parameter::Word => operand.literal_text().map(|_| 0)?,
        Parameter::Same | Parameter::Json => 1,
        Parameter::Array => usize::from(ty.element().is_none()) * 4,
        Parameter::Number if ty.is_number() => 0,
        Parameter::Integer if ty.is_whole() => 0,
        Parameter::Double if ty.is_number() => usize::from(ty.is_whole()),
        _ if *ty == needed || *ty == Type::Null => 0,
        // A whole timestamp loses nothing, so it is the second choice for any time.
        _ if needed.is_temporal() && (ty.is_temporal() || spelled.is_some()) => {
            let given = spelled.unwrap_or_else(|| ty.clone());
            if given == needed { 1 } else { 2 + usize::from(needed != Type::Timestamp) }
        }
        Parameter::Integer if !operand.is_whole() => 6,
        Parameter::Date | Parameter::Time => {
            can_be(ty, &Type::Timestamp).then_some(5).or(operand.stored.as_ref().map(|_| 100))?
        }
        _ if can_be(ty, &needed) => 4,
        _ => operand.stored.as_ref().map(|_| 100)?,
    })
}

fn spelled_time(text: &[u8]) -> Option<Type> {
    time::parse_timestamp(text).map(|_| Type::Timestamp).or_else(|| time::parse_time(text).map(|_| Type::Time))
}

pub fn needed_type(parameter: Parameter) -> Type {
    match parameter {
        Parameter::Boolean => Type::Boolean,
        Parameter::Integer => Type::BigInt,
        Parameter::Double | Parameter::Number => Type::Double,
        Parameter::String | Parameter::Word | Parameter::Pattern | Parameter::Interval => Type::String,
        Parameter::Date => Type::Date,
        Parameter::Time => Type::Time,
        Parameter::Timestamp => Type::Timestamp,
        Parameter::Ip => Type::Ip,
        Parameter::Strings => Type::array(Type::String),
        Parameter::Array | Parameter::Same | Parameter::Json => Type::Any,
    }
}
