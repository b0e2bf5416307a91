use leeway_values::{Type, Value};
use serde_json::{Value as Json, json};

use super::Writer;
use crate::substrait::vocabulary::{RECORD, TYPES};

const NULLABLE: &str = "NULLABILITY_NULLABLE";

impl Writer {
    /// The type that a value is computed in: every whole number has 64 bits.
    pub fn wide(&mut self, ty: &Type) -> Json {
        self.ty(if ty.is_whole() { &Type::BigInt } else { ty })
    }

    pub fn narrowed(&mut self, value: Json, ty: &Type) -> Json {
        let narrow = ty.is_whole() && *ty != Type::BigInt;
        if narrow { cast(value, self.ty(ty), true) } else { value }
    }

    pub fn ty(&mut self, ty: &Type) -> Json {
        let (kind, mut details) = match ty {
            Type::Boolean => ("bool", json!({})),
            Type::TinyInt => ("i8", json!({})),
            Type::SmallInt => ("i16", json!({})),
            Type::Int => ("i32", json!({})),
            Type::BigInt => ("i64", json!({})),
            Type::Float | Type::Double => ("fp64", json!({})),
            Type::String => ("string", json!({})),
            Type::Date => ("date", json!({})),
            Type::Time => ("precisionTime", json!({ "precision": 6 })),
            Type::Timestamp => ("precisionTimestampTz", json!({ "precision": 6 })),
            Type::Array(element) => ("list", json!({ "type": self.ty(element) })),
            Type::Map => ("map", json!({ "key": self.ty(&Type::String), "value": self.ty(&Type::String) })),
            Type::Struct(members) => {
                let members = members
                    .iter()
                    .flat_map(|(name, ty)| [json!({ "string": name }), json!({ "dataType": self.ty(ty) })]);
                let members: Json = members.collect();
                (
                    "userDefined",
                    json!({ "typeReference": self.types.insert_full(RECORD).0 + 1, "typeParameters": members }),
                )
            }
            Type::Null | Type::Any | Type::Ip | Type::Exact | Type::Rank => {
                let name = TYPES.iter().find(|(known, _)| known == ty).map_or("", |(_, name)| name);
                ("userDefined", json!({ "typeReference": self.types.insert_full(name).0 + 1 }))
            }
        };
        details["nullability"] = NULLABLE.into();
        json!({ kind: details })
    }

    pub fn literal(&mut self, value: &Value, ty: &Type) -> Json {
        let micros = |micros| json!({ "precision": 6, "value": micros });
        let (kind, value) = match value {
            Value::Null => return json!({ "literal": { "null": self.wide(ty) } }),
            Value::Boolean(value) => ("boolean", json!(value)),
            Value::Integer(value) => ("i64", json!(value)),
            Value::Double(value) => ("fp64", json!(value)),
            Value::String(value) => ("string", json!(value)),
            Value::Date(days) => ("date", json!(days)),
            Value::Time(value) => ("precisionTime", micros(value)),
            Value::Timestamp(value) => ("precisionTimestampTz", micros(value)),
        };
        json!({ "literal": { kind: value, "nullable": true } })
    }
}

pub fn cast(input: Json, ty: Json, throws: bool) -> Json {
    let behavior = if throws { "FAILURE_BEHAVIOR_THROW_EXCEPTION" } else { "FAILURE_BEHAVIOR_RETURN_NULL" };
    json!({ "cast": { "input": input, "type": ty, "failureBehavior": behavior } })
}

/// A type as a standard function's compound name spells it.
pub fn short_name(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        _ if ty.is_whole() => "i64",
        Type::Float | Type::Double => "fp64",
        Type::String => "str",
        _ => return None,
    })
}
