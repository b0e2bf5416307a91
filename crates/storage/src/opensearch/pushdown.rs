//! Turns conditions into queries, as far as one index's mapping allows.
//!
//! The cluster searches what it indexed, while answers come from `_source`. So a query here matches every document that
//! may meet its condition, and perhaps more, and the scan still applies the condition itself.

use leeway_values::{MappedField, Value, ancestors};
use serde_json::{Value as Json, json};

use super::LiveIndex;

/// Well within what a cluster takes by default.
const MOST_TESTS: usize = 128;
const MOST_TERMS: usize = 10_000;
/// The formats that the cluster is known to read as Leeway does.
const PLAIN_FORMATS: [&str; 4] =
    ["strict_date_optional_time", "strict_date_optional_time_nanos", "epoch_millis", "epoch_second"];
/// What `date_nanos` can hold.
const SAFE_MILLISECONDS: std::ops::Range<i64> = 0..9_000_000_000_000;

/// Something that every wanted document meets. A field meets it if any of its values does.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    OneOf(Field, Vec<Value>),
    /// The ends are included.
    Between(Field, Option<Value>, Option<Value>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// In the documents.
    pub path: String,
    pub reading: Reading,
}

/// What a field's values are taken as.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Number,
    Text,
    Boolean,
    Time { format: String },
}

/// A field of the cluster's that has a path's values.
struct Indexed<'a> {
    name: String,
    declared: &'a str,
    definition: &'a Json,
    /// Matches the documents whose value may be missing from it.
    left_out: Vec<Json>,
}

impl LiveIndex {
    pub(super) fn queries(&self, conditions: &[Condition]) -> Vec<Json> {
        let mut budget = MOST_TESTS;
        conditions.iter().filter_map(|condition| self.query(condition, &mut budget)).collect()
    }

    /// Queries that match only documents which meet all the conditions, if there are such. Only a keyword is indexed as
    /// it was written: a number that matches may be a fraction that was cut, and so a failed cast here.
    pub(super) fn sure_queries(&self, conditions: &[Condition]) -> Option<Vec<Json>> {
        let query = |condition: &Condition| {
            let Condition::OneOf(field @ Field { reading: Reading::Text, .. }, values) = condition else { return None };
            self.indexed(field).filter(|indexed| indexed.definition["null_value"].is_null())?.one_of(values)
        };
        let indexes_only_its_source = self.definition["_source"].is_null() && !copies_values(&self.definition);
        conditions.iter().map(query).collect::<Option<_>>().filter(|_| indexes_only_its_source)
    }

    pub(super) fn order(&self, field: &Field, descending: bool) -> Option<Json> {
        let indexed = self.indexed(field).filter(|indexed| is_on(&indexed.definition["doc_values"]))?;
        let is_ranged = matches!(field.reading, Reading::Number | Reading::Time { .. });
        is_ranged.then(|| json!({indexed.name: if descending { "desc" } else { "asc" }}))
    }

    fn query(&self, condition: &Condition, budget: &mut usize) -> Option<Json> {
        let (indexed, query) = match condition {
            Condition::All(all) => {
                let queries: Vec<_> = all.iter().filter_map(|one| self.query(one, budget)).collect();
                return (!queries.is_empty()).then(|| json!({"bool": {"filter": queries}}));
            }
            Condition::Any(any) => {
                return any.iter().map(|one| self.query(one, budget)).collect::<Option<_>>().map(any_of);
            }
            Condition::OneOf(field, values) => {
                self.indexed(field).and_then(|it| it.one_of(values).map(|query| (it, query)))?
            }
            Condition::Between(field, least, most) => {
                self.indexed(field).and_then(|it| it.between(least.as_ref(), most.as_ref()).map(|query| (it, query)))?
            }
        };
        *budget = budget.checked_sub(1)?;
        Some(any_of([vec![query], indexed.left_out].concat()))
    }

    /// The field itself, or else one of its multi-fields, such as the `keyword` of a `text`.
    fn indexed(&self, Field { path, reading }: &Field) -> Option<Indexed<'_>> {
        let fields = &self.mapping.fields;
        let is_plain = |above| matches!(fields.get(above), Some(MappedField::Object { nested: false, .. }));
        if !ancestors(path).all(is_plain) {
            return None;
        }
        let own = path.split('.').try_fold(&self.definition, |parent, name| parent["properties"].get(name))?;
        let multi_fields = own["fields"].as_object().into_iter().flatten();
        let multi_fields = multi_fields.map(|(name, definition)| (format!("{path}.{name}"), definition));
        let (name, definition) =
            [(path.clone(), own)].into_iter().chain(multi_fields).find(|(_, it)| agrees(it, reading))?;

        // A document that was written before its field was mapped, or before `ignore_above` was raised, is not indexed
        // by it. No mapping tells of that past, so a document that seems to lack the field is always fetched.
        let unindexed = json!({"bool": {"must_not": {"exists": {"field": name}}}});
        let left_out = vec![json!({"terms": {"_ignored": [path, name]}}), unindexed];
        Some(Indexed { name, declared: definition["type"].as_str()?, definition, left_out })
    }
}

/// Whether the cluster indexes a field's values as they are read here, but for rounding that keeps their order.
fn agrees(definition: &Json, reading: &Reading) -> bool {
    let agrees = match (definition["type"].as_str().unwrap_or_default(), reading) {
        ("byte" | "short" | "integer" | "long" | "float" | "double", Reading::Number) => true,
        ("keyword", Reading::Text) => definition["normalizer"].is_null(),
        ("boolean", Reading::Boolean) => true,
        ("date" | "date_nanos", Reading::Time { format }) => {
            definition["format"].as_str().unwrap_or(leeway_values::time_format::DEFAULT) == format
                && format.split("||").all(|format| PLAIN_FORMATS.contains(&format))
        }
        _ => false,
    };
    agrees && is_on(&definition["index"]) && definition["script"].is_null()
}

fn copies_values(definition: &Json) -> bool {
    let mut fields = definition["properties"].as_object().into_iter().flatten();
    !definition["copy_to"].is_null() || fields.any(|(_, field)| copies_values(field))
}

fn is_on(option: &Json) -> bool {
    option.is_null() || *option == true
}

impl Indexed<'_> {
    fn one_of(&self, values: &[Value]) -> Option<Json> {
        let terms = values.iter().map(|value| self.term(value)).collect::<Option<Vec<_>>>();
        if let Some(terms) = terms.filter(|terms| terms.len() <= MOST_TERMS) {
            return Some(json!({"terms": {&self.name: terms}}));
        }
        let order = |left: &&Value, right: &&Value| magnitude(left).total_cmp(&magnitude(right));
        // Whole numbers that differ may be equal as doubles.
        let is_exact = values.iter().all(|value| magnitude(value).abs() < (1_u64 << 53) as f64);
        self.between(values.iter().min_by(order), values.iter().max_by(order)).filter(|_| is_exact)
    }

    fn term(&self, value: &Value) -> Option<Json> {
        match (self.declared, value) {
            ("boolean", Value::Boolean(boolean)) => Some((*boolean).into()),
            ("keyword", Value::String(text)) => {
                let limit = self.definition["ignore_above"].as_u64().unwrap_or(u64::MAX);
                // The cluster respells a number such as 1.50 when it picks fields from `_source`.
                let is_respelled = text.parse::<f64>().is_ok() && (text.contains(['.', 'e', 'E']) || text == "0");
                (text.encode_utf16().count() as u64 <= limit && !is_respelled).then(|| text.as_str().into())
            }
            _ => self.truncated(value).map(Json::from),
        }
    }

    fn between(&self, least: Option<&Value>, most: Option<&Value>) -> Option<Json> {
        let ends = [("gte", least, -1), ("lte", most, 1)].into_iter();
        let ends = ends.filter_map(|(key, end, outwards)| Some((key.to_owned(), self.end(end?, outwards)?)));
        let mut range: serde_json::Map<_, _> = ends.collect();
        if range.is_empty() {
            return None;
        }
        if self.declared.starts_with("date") {
            range.insert("format".into(), "epoch_millis".into());
        }
        Some(json!({"range": {&self.name: range}}))
    }

    /// A bound that holds whichever way the indexed values were rounded.
    fn end(&self, value: &Value, outwards: i64) -> Option<Json> {
        let number = match (self.declared, value) {
            ("date" | "date_nanos", Value::Timestamp(micros)) => {
                let milliseconds = micros.div_euclid(1000) + outwards;
                return SAFE_MILLISECONDS.contains(&milliseconds).then(|| milliseconds.into());
            }
            ("float", _) if outwards < 0 => (magnitude(value) as f32).next_down().into(),
            ("float", _) => (magnitude(value) as f32).next_up().into(),
            ("double", _) if outwards < 0 => magnitude(value).next_down(),
            ("double", _) => magnitude(value).next_up(),
            _ => return self.truncated(value).map(Json::from),
        };
        number.is_finite().then(|| number.into())
    }

    /// A number as a field of whole numbers would index it.
    fn truncated(&self, value: &Value) -> Option<i64> {
        let most = match self.declared {
            "byte" => i8::MAX.into(),
            "short" => i16::MAX.into(),
            "integer" => i32::MAX.into(),
            "long" => i64::MAX,
            _ => return None,
        };
        let whole = match value {
            Value::Integer(integer) => *integer,
            Value::Double(double) if double.is_finite() => *double as i64,
            _ => return None,
        };
        Some(whole.clamp(-most - 1, most))
    }
}

fn magnitude(value: &Value) -> f64 {
    match value {
        Value::Integer(integer) | Value::Timestamp(integer) => *integer as f64,
        Value::Double(double) => *double,
        _ => f64::NAN,
    }
}

pub fn any_of(queries: Vec<Json>) -> Json {
    match queries.is_empty() {
        true => json!({"match_none": {}}),
        false => json!({"bool": {"should": queries, "minimum_should_match": 1}}),
    }
}
