//! Reading an OpenSearch mapping.

use leeway_values::time_format::{self, TimeFormat};
use leeway_values::{MappedField, Mapping, Type, ancestors};
use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// Takes the body that creates an index or a template, the reply to `GET index/_mapping`, or a bare mapping.
pub fn parse_mapping(json: &[u8]) -> Result<Mapping, String> {
    let json = serde_json::from_str(&mapping_text(json)?).map_err(|error| error.to_string())?;
    let Some(root) = unwrap(&json)? else { return Ok(Mapping::default()) };
    let mut mapping = Mapping { closed: is_closed(root, false), ..Mapping::default() };
    let closed = mapping.closed;
    add_properties(&mut mapping, "", root, closed)?;
    follow_aliases(&mut mapping)?;
    Ok(mapping)
}

/// A byte-order mark tells the encoding, and is dropped.
pub fn mapping_text(json: &[u8]) -> Result<String, String> {
    std::io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(json)).map_err(|error| error.to_string())
}

/// The mapping inside whatever wraps it.
fn unwrap(json: &Value) -> Result<Option<&Object>, String> {
    const OWN_KEYS: [&str; 7] =
        ["properties", "dynamic", "enabled", "dynamic_templates", "date_detection", "_source", "_meta"];
    let object = json.as_object().ok_or("it is not a JSON object")?;
    if let Some(inner) = object.get("mappings").or_else(|| object.get("template").filter(|inner| inner.is_object())) {
        return unwrap(inner);
    }
    if object.keys().any(|key| OWN_KEYS.contains(&key.as_str())) {
        return Ok(Some(object));
    }
    let mut wrappers = object.iter().filter(|(key, _)| !matches!(key.as_str(), "settings" | "aliases"));
    match (wrappers.next(), wrappers.next()) {
        (None, _) => Ok(None),
        // An index's name, or a type's such as `_doc`.
        (Some((_, inner)), None) if inner.is_object() => unwrap(inner),
        _ => Err("it must hold the `mappings` or `properties` of one index".to_owned()),
    }
}

fn is_closed(object: &Object, inherited: bool) -> bool {
    let word = |key| object.get(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_lowercase));
    let fixed = word("dynamic").map(|dynamic| dynamic.starts_with("false") || dynamic.starts_with("strict"));
    word("enabled").as_deref() == Some("false") || fixed.unwrap_or(inherited)
}

fn members<'a>(parent: &'a Object, key: &str, prefix: &str) -> Result<Vec<(String, &'a Object)>, String> {
    let Some(members) = parent.get(key) else { return Ok(Vec::new()) };
    let members = members.as_object().ok_or_else(|| format!("`{prefix}{key}` is not an object"))?;
    let member = |(name, definition): (&String, &'a Value)| match definition.as_object() {
        Some(definition) => Ok((format!("{prefix}{name}"), definition)),
        None => Err(format!("the definition of `{prefix}{name}` is not an object")),
    };
    members.iter().map(member).collect()
}

fn add_properties(mapping: &mut Mapping, prefix: &str, parent: &Object, closed: bool) -> Result<(), String> {
    for (path, definition) in members(parent, "properties", prefix)? {
        for implied in ancestors(&path).filter(|ancestor| ancestor.len() >= prefix.len()) {
            mapping.fields.entry(implied.to_owned()).or_insert(MappedField::Object { nested: false, closed });
        }
        let below = format!("{path}.");
        match declared(definition) {
            declared @ ("object" | "nested") => {
                let closed = is_closed(definition, closed);
                mapping.fields.insert(path, MappedField::Object { nested: declared == "nested", closed });
                add_properties(mapping, &below, definition, closed)?;
            }
            _ => {
                let target = definition.get("path").and_then(Value::as_str).filter(|_| declared(definition) == "alias");
                mapping.fields.insert(path.clone(), leaf(&path, definition, target)?);
                for (multi_field, definition) in members(definition, "fields", &below)? {
                    let field = leaf(&multi_field, definition, Some(&path))?;
                    mapping.fields.insert(multi_field, field);
                }
            }
        }
    }
    Ok(())
}

fn declared(definition: &Object) -> &str {
    definition.get("type").and_then(Value::as_str).unwrap_or("object")
}

fn leaf(path: &str, definition: &Object, reads: Option<&str>) -> Result<MappedField, String> {
    let declared = declared(definition);
    let mut format = None;
    let ty = match declared {
        "keyword" | "constant_keyword" | "wildcard" | "version" | "binary" => Type::String,
        "text" | "match_only_text" | "search_as_you_type" | "string" => Type::String,
        "byte" => Type::TinyInt,
        "short" => Type::SmallInt,
        "integer" => Type::Int,
        "long" => Type::BigInt,
        "float" | "half_float" => Type::Float,
        "double" | "scaled_float" => Type::Double,
        "boolean" => Type::Boolean,
        "ip" => Type::Ip,
        "geo_point" => Type::Struct(["lat", "lon"].map(|axis| (axis.to_owned(), Type::Double)).into()),
        "date" | "date_nanos" => {
            let written = definition.get("format").and_then(Value::as_str).unwrap_or(time_format::DEFAULT);
            format = Some(written.to_owned());
            TimeFormat::parse(written).map_err(|reason| format!("the format of `{path}`: {reason}"))?.ty()
        }
        _ => Type::Any,
    };
    Ok(MappedField::Leaf { ty, declared: declared.to_owned(), format, reads: reads.map(str::to_owned) })
}

/// Gives each alias the type of its target.
fn follow_aliases(mapping: &mut Mapping) -> Result<(), String> {
    let is_alias = |field: &MappedField| matches!(field, MappedField::Leaf { declared, .. } if declared == "alias");
    let mut followed = Vec::new();
    for (alias, _) in mapping.fields.iter().filter(|(_, field)| is_alias(field)) {
        let target = mapping.stored_path(alias);
        let Some(MappedField::Leaf { ty, declared, format, .. }) =
            mapping.fields.get(target).filter(|field| !is_alias(field)).cloned()
        else {
            return Err(format!("the `path` of the alias `{alias}` is not a mapped field"));
        };
        let reads = Some(mapping.stored_path(target).to_owned());
        followed.push((alias.clone(), MappedField::Leaf { ty, declared, format, reads }));
    }
    mapping.fields.extend(followed);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Mapping {
        parse_mapping(json.as_bytes()).unwrap()
    }

    fn type_of(mapping: &Mapping, path: &str) -> Type {
        match &mapping.fields[path] {
            MappedField::Leaf { ty, .. } => ty.clone(),
            object => panic!("{object:?}"),
        }
    }

    #[test]
    fn every_wrapping_gives_the_same_mapping() {
        let bare = r#"{"dynamic":"strict","properties":{"n":{"type":"integer"}}}"#;
        assert!(parse(bare).closed);
        for wrapping in [
            r#"{"settings":{},"mappings":#}"#,
            r#"{"logs":{"mappings":#}}"#,
            r#"{"logs":{"mappings":{"_doc":#}}}"#,
            r#"{"index_patterns":["l*"],"template":{"mappings":#}}"#,
            "\u{feff}#",
        ] {
            assert_eq!(parse(&wrapping.replace('#', bare)), parse(bare), "{wrapping}");
        }
        assert_eq!(parse(r#"{"logs":{"mappings":{}}}"#), Mapping::default());
    }

    #[test]
    fn dynamic_is_inherited_until_it_is_set_again() {
        let mapping = parse(
            r#"{"dynamic":false,"properties":{"a.b":{"type":"long"},"open":{"dynamic":true,"properties":{
                "inner":{"properties":{}},"off":{"enabled":false}}}}}"#,
        );
        let hidden = ["x", "a.x", "a.b", "open.x", "open.inner.x", "open.off.x"].map(|path| mapping.hides(path));
        assert_eq!(hidden, [true, true, false, false, false, true]);
    }

    #[test]
    fn aliases_and_multi_fields_read_another_path() {
        let mapping = parse(
            r#"{"properties":{"when":{"type":"alias","path":"day"},"day":{"type":"date","format":"yyyy-MM-dd"},
                "m":{"type":"text","fields":{"n":{"type":"long"}}},"id":{"type":"unsigned_long"}}}"#,
        );
        assert_eq!((mapping.stored_path("when"), type_of(&mapping, "when")), ("day", Type::Date));
        assert_eq!((mapping.stored_path("m.n"), type_of(&mapping, "m.n")), ("m", Type::BigInt));
        assert_eq!(type_of(&mapping, "id"), Type::Any);
    }

    #[test]
    fn mistakes_are_named() {
        for (json, cause) in [
            (r#"{"properties":{"a":"long"}}"#, "`a`"),
            (r#"{"properties":{"a":{"type":"alias","path":"b"}}}"#, "alias `a`"),
            (r#"{"a":{"mappings":{}},"b":{"mappings":{}}}"#, "one index"),
            ("{", "line 1"),
        ] {
            assert!(parse_mapping(json.as_bytes()).unwrap_err().contains(cause), "{json}");
        }
    }
}
