//! Literals, names and types. Spark replaces `${…}` anywhere in a statement, even in quotes, so it is never written.

use itertools::Itertools;
use leeway_values::time::MICROS_PER_DAY;
use leeway_values::{Type, Value};

use super::{Sql, refuse};

pub fn string(text: &str) -> String {
    let mut literal = String::from('\'');
    for letter in text.chars() {
        match letter {
            '\\' => literal.push_str(r"\\"),
            '\'' | '\0'..='\x1f' => literal.push_str(&format!(r"\u{:04x}", u32::from(letter))),
            '{' if literal.ends_with('$') => literal.push_str(r"\u007b"),
            _ => literal.push(letter),
        }
    }
    literal + "'"
}

pub fn strings<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    match texts.into_iter().map(|text| string(text.as_ref())).join(", ") {
        none if none.is_empty() => "CAST(array() AS ARRAY<STRING>)".into(),
        list => format!("array({list})"),
    }
}

pub fn whole(number: i64) -> String {
    if number < 0 { format!("({number}L)") } else { format!("{number}L") }
}

/// The least and the greatest value of a type of whole numbers.
pub fn whole_ends(ty: &Type) -> [String; 2] {
    <[i64; 2]>::from(ty.whole_range().into_inner()).map(whole)
}

pub fn literal(value: &Value, ty: &Type) -> String {
    match value {
        Value::Null => null(ty),
        Value::Boolean(boolean) => boolean.to_string(),
        Value::Integer(number) | Value::Time(number) | Value::Timestamp(number) => whole(*number),
        Value::Date(days) => whole(i64::from(*days).saturating_mul(MICROS_PER_DAY)),
        Value::Double(double) if !double.is_finite() => format!("double('{double}')"),
        Value::Double(double) if double.is_sign_negative() => format!("({double:?}D)"),
        Value::Double(double) => format!("{double:?}D"),
        Value::String(text) => string(text),
    }
}

pub fn null(ty: &Type) -> String {
    format!("CAST(NULL AS {})", type_name(ty))
}

pub fn name(name: &str) -> Sql {
    if name.contains("${") {
        return refuse(format_args!("the name `{name}`, which holds `${{`"));
    }
    Ok(format!("`{}`", name.replace('`', "``")))
}

pub fn path(path: &str) -> Sql {
    name(&escaped(path))
}

/// The endings must need no escapes, since Hadoop drops those between braces.
pub fn paths<'a>(root: &str, mut endings: impl Iterator<Item = &'a str>) -> Sql {
    name(&format!("{}{{{}}}", escaped(root), endings.join(",")))
}

/// Spark takes every path as a glob.
fn escaped(path: &str) -> String {
    path.chars().flat_map(|letter| r"\*?[]{}".contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}

/// Times are microseconds, and a struct's members go by position, until they are sent to the client.
pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Null => "VOID".into(),
        Type::Boolean => "BOOLEAN".into(),
        Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt | Type::Date | Type::Time | Type::Timestamp => {
            "BIGINT".into()
        }
        Type::Float | Type::Double => "DOUBLE".into(),
        Type::String | Type::Ip | Type::Any => "STRING".into(),
        Type::Exact => "STRUCT<nearest: DOUBLE, rest: BIGINT>".into(),
        Type::Rank => {
            format!("STRUCT<is_text: BOOLEAN, number: {}, text: STRING, value: STRING>", type_name(&Type::Exact))
        }
        Type::Array(element) => format!("ARRAY<{}>", type_name(element)),
        Type::Struct(members) => {
            let mut members = members.iter().enumerate().map(|(at, (_, ty))| format!("m{at}: {}", type_name(ty)));
            format!("STRUCT< {} >", members.join(", "))
        }
        Type::Map => "MAP<STRING, STRING>".into(),
    }
}

pub fn structure(members: impl IntoIterator<Item = String>) -> String {
    format!(
        "named_struct({})",
        members.into_iter().enumerate().map(|(at, value)| format!("'m{at}', {value}")).join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(string("it's ${env:HOME}\\\n"), r"'it\u0027s $\u007benv:HOME}\\\u000a'");
        assert_eq!(path("/a/`[1]*${x}").unwrap(), r"`/a/``\[1\]\*$\{x\}`");
        assert!(name("${x}").is_err());
    }
}
