//! The drift rules, one value at a time. It shares no code with Leeway, so that the two cannot share a mistake.

use std::cmp::Ordering;

use serde_json::Value;

/// Every number in these tests is a whole number of quarters, and so is exact here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quarters(pub i128);

impl Quarters {
    pub fn parse(text: &str) -> Option<Quarters> {
        let whole = text.parse::<i128>().ok().map(|whole| whole * 4);
        whole.or_else(|| text.parse::<f64>().ok().map(|fraction| (fraction * 4.0) as i128)).map(Quarters)
    }

    pub fn is_whole(self) -> bool {
        self.0 % 4 == 0
    }

    pub fn is_double(self) -> bool {
        self.0 as f64 as i128 == self.0
    }

    pub fn as_double(self) -> f64 {
        self.0 as f64 / 4.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    BigInt,
    Double,
    Boolean,
    String,
    Any,
}

/// A cast that cannot keep the value.
#[derive(Clone, Copy, Debug)]
pub struct Failed;

pub type Cast<T> = Result<Option<T>, Failed>;

/// The type of a dynamic field, or of its elements if all its values are arrays.
pub fn type_of(values: &[&Value]) -> Type {
    let values: Vec<_> = values.iter().copied().filter(|value| !value.is_null()).collect();
    let all = |test: &dyn Fn(&Value) -> bool| values.iter().all(|value| test(value));
    if !values.is_empty() && all(&Value::is_array) {
        type_of(&values.iter().flat_map(|value| elements(value)).collect::<Vec<_>>())
    } else if all(&Value::is_i64) {
        Type::BigInt
    } else if all(&|value| value.is_number() && matches!(number(value), Ok(Some(number)) if number.is_double())) {
        Type::Double
    } else if all(&Value::is_boolean) {
        Type::Boolean
    } else if all(&Value::is_string) && (!all(&|value| number(value).is_ok()) || all(&is_missing)) {
        Type::String
    } else {
        Type::Any
    }
}

/// A scalar is one element, and null is none.
pub fn elements(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(elements) => elements,
        scalar => std::slice::from_ref(scalar),
    }
}

pub fn scalar(value: &Value) -> Cast<&Value> {
    match elements(value) {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        _ => Err(Failed),
    }
}

fn is_missing(value: &Value) -> bool {
    value.is_null() || value == "" || value == "-"
}

pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn number(value: &Value) -> Cast<Quarters> {
    if is_missing(value) { Ok(None) } else { Quarters::parse(&text(value)).map(Some).ok_or(Failed) }
}

pub fn boolean(value: &Value) -> Cast<bool> {
    if is_missing(value) { Ok(None) } else { text(value).to_lowercase().parse().map(Some).map_err(|_| Failed) }
}

/// The order of `sort`, `min` and `max`. `None` ranks as null.
pub fn rank(value: &Value, ty: Type) -> Option<Result<Quarters, String>> {
    match ty {
        _ if value.is_null() => None,
        Type::String | Type::Boolean => Some(Err(text(value))),
        _ => number(value).map_err(|_| text(value)).transpose(),
    }
}

/// As a client receives it, in the notation of `Table`.
pub fn cell(value: &Value, ty: Type) -> String {
    match ty {
        _ if value.is_null() => "null".into(),
        Type::BigInt | Type::Boolean => value.to_string(),
        Type::Double => format!("{:?}", value.as_f64().unwrap()),
        Type::String | Type::Any => Value::from(text(value)).to_string(),
    }
}

pub fn compares(operator: &str, ordering: Ordering) -> bool {
    match operator {
        "=" => ordering.is_eq(),
        "!=" => ordering.is_ne(),
        "<" => ordering.is_lt(),
        "<=" => ordering.is_le(),
        ">" => ordering.is_gt(),
        _ => ordering.is_ge(),
    }
}

/// SQL's `or`: true if any is, else unknown if any is.
pub fn any_of(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let truths: Vec<_> = truths.into_iter().collect();
    if truths.contains(&Some(true)) { Some(true) } else { (!truths.contains(&None)).then_some(false) }
}
