//! Session options: the settings by another road. `arrow-flight` lacks these messages of `Flight.proto`.

use std::collections::HashMap;

use leeway_engine::Settings;
use prost::{Message, Oneof};

use crate::access::Call;
use crate::metadata::{CATALOG, SCHEMA};
use crate::status::Result;

/// `SetSessionOptionsRequest` and `GetSessionOptionsResult`.
#[derive(Message)]
pub struct Options {
    #[prost(map = "string, message", tag = "1")]
    options: HashMap<String, OptionValue>,
}

#[derive(Clone, PartialEq, Message)]
struct OptionValue {
    /// `None` resets the option.
    #[prost(oneof = "Value", tags = "1, 2, 3, 4, 5")]
    value: Option<Value>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Value {
    #[prost(string, tag = "1")]
    Text(String),
    #[prost(bool, tag = "2")]
    Boolean(bool),
    #[prost(sfixed64, tag = "3")]
    Integer(i64),
    #[prost(double, tag = "4")]
    Double(f64),
    #[prost(bytes, tag = "5")]
    List(Vec<u8>),
}

/// `SetSessionOptionsResult`.
#[derive(Message)]
pub struct Refusals {
    #[prost(map = "string, message", tag = "1")]
    errors: HashMap<String, Code>,
}

/// `SetSessionOptionsResult.Error` and `CloseSessionResult`.
#[derive(Clone, PartialEq, Message)]
pub struct Code {
    #[prost(int32, tag = "1")]
    value: i32,
}

const INVALID_NAME: Code = Code { value: 1 };
const INVALID_VALUE: Code = Code { value: 2 };
pub const CLOSED: Code = Code { value: 1 };

/// Drivers set these, though there is only one of each.
const FIXED: [(&str, &str); 2] = [("catalog", CATALOG), ("schema", SCHEMA)];

pub fn get(call: &Call) -> Result<Options> {
    let settings = call.session()?.settings();
    let text = |value: &str| OptionValue { value: Some(Value::Text(value.to_owned())) };
    Ok(Options { options: settings.entries().chain(FIXED).map(|(name, value)| (name.into(), text(value))).collect() })
}

pub fn set(call: &Call, request: Options, defaults: &Settings) -> Refusals {
    let outcomes = request.options.into_iter().map(|(name, value)| (set_one(call, &name, value, defaults), name));
    Refusals { errors: outcomes.filter_map(|(outcome, name)| Some((name, outcome.err()?))).collect() }
}

fn set_one(call: &Call, name: &str, value: OptionValue, defaults: &Settings) -> Result<(), Code> {
    let mut known = defaults.entries().chain(FIXED);
    let (name, default) = known.find(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or(INVALID_NAME)?;
    let value = match value.value {
        None => default.to_owned(),
        Some(Value::Text(text)) => text,
        Some(Value::Boolean(flag)) => flag.to_string(),
        Some(Value::Integer(number)) => number.to_string(),
        Some(Value::Double(_) | Value::List(_)) => return Err(INVALID_VALUE),
    };
    if FIXED.contains(&(name, &value)) {
        return Ok(());
    }
    call.connection.session.set(name, &value).map_err(|_| INVALID_VALUE)?;
    call.note_setting(name);
    Ok(())
}
