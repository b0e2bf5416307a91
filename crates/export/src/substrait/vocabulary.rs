//! The names that both directions share: Substrait's own where the meaning is ours, and our extension's for the rest.

use std::fmt::Write;

use leeway_plan::functions;
use leeway_plan::ir::{AggregateFunction, Comparison, Read};
use leeway_values::Type;

pub const LEEWAY: &str = "extension:leeway:functions";
pub const STANDARD: &str = "extension:io.substrait:functions_";

pub const COMPARISONS: [(Comparison, &str); 7] = [
    (Comparison::Equal, "equal"),
    (Comparison::NotEqual, "not_equal"),
    (Comparison::Less, "lt"),
    (Comparison::LessOrEqual, "lte"),
    (Comparison::Greater, "gt"),
    (Comparison::GreaterOrEqual, "gte"),
    (Comparison::Same, "is_not_distinct_from"),
];

/// Our name, the standard extension, and its name there.
pub const SCALARS: [(&str, &str, &str); 9] = [
    ("add", "arithmetic", "add"),
    ("subtract", "arithmetic", "subtract"),
    ("multiply", "arithmetic", "multiply"),
    ("divide", "arithmetic", "divide"),
    ("mod", "arithmetic", "modulus"),
    ("abs", "arithmetic", "abs"),
    ("lower", "string", "lower"),
    ("upper", "string", "upper"),
    ("concat", "string", "concat"),
];

/// The aggregates that need nothing but their name in our extension.
pub const AGGREGATES: [(AggregateFunction, &str); 9] = [
    (AggregateFunction::ApproximateCountDistinct, "approximate_count_distinct"),
    (AggregateFunction::Average, "average"),
    (AggregateFunction::SampleVariance, "sample_variance"),
    (AggregateFunction::PopulationVariance, "population_variance"),
    (AggregateFunction::SampleDeviation, "sample_deviation"),
    (AggregateFunction::PopulationDeviation, "population_deviation"),
    (AggregateFunction::Min, "least"),
    (AggregateFunction::Max, "greatest"),
    (AggregateFunction::CollectDistinct, "collect_distinct"),
];

const OTHER_AGGREGATES: [(&str, &str); 4] = [
    ("total", "An exact sum. With on_failure NULL, one that overflows is null."),
    ("percentile", "The value at a fraction, the second argument, of the sorted values."),
    ("first", "The first value in the given order that is not null."),
    ("collect", "The values in the given order, as many as the second argument says if there is one."),
];

pub const TYPES: [(Type, &str); 5] =
    [(Type::Null, "nothing"), (Type::Any, "json"), (Type::Ip, "ip"), (Type::Exact, "exact"), (Type::Rank, "rank")];

/// Substrait's structs have no names for their members, which our casts need.
pub const RECORD: &str = "record";

/// The casts that are not Substrait's. A format is the second argument.
pub const CASTS: [&str; 4] = ["cast_keep", "cast_format", "cast_text", "cast_explicit"];

/// What commands compile to, beside the functions that users call.
const KERNELS: &[&str] = &[
    "any_element",
    "any_member",
    "bin_log",
    "bin_number",
    "bin_time",
    "convert_auto",
    "convert_dur2sec",
    "convert_memk",
    "convert_mktime",
    "convert_mstime",
    "convert_num",
    "convert_rmcomma",
    "convert_rmunit",
    "grok",
    "json_elements",
    "json_flatten",
    "json_path",
    "map_value",
    "member",
    "micros_to_time",
    "negate",
    "only_row",
    "pattern_brain",
    "pattern_mask",
    "pattern_numbered",
    "pattern_tokens",
    "ranked",
    "record",
    "regex_group",
    "regex_groups",
    "regex_offsets",
    "regex_replace_nth",
    "search_text",
    "span_number",
    "span_time",
    "time_to_micros",
    "translate",
    "traverse",
    "unranked",
];

pub fn is_declared(scalar: &str) -> bool {
    KERNELS.contains(&scalar)
        || CASTS.contains(&scalar)
        || functions::find(scalar).is_some_and(|known| known.names[0] == scalar)
}

/// The detail of our one relation of our own. Its output is its input, each array's element, and the position.
#[derive(prost::Message)]
pub struct Unnest {
    /// The input's fields that hold the arrays.
    #[prost(uint32, repeated, tag = "1")]
    pub arrays: Vec<u32>,
    #[prost(bool, tag = "2")]
    pub keep_empty: bool,
}

pub const UNNEST: &str = "type.googleapis.com/leeway.Unnest";

/// A column's name in a table. A path is its own name, unless that would be taken for another column.
pub fn column_name(read: &Read, taken: &[String]) -> String {
    match read {
        Read::Row => "_row".to_owned(),
        Read::Index => "_index".to_owned(),
        Read::File => "_file".to_owned(),
        Read::Source => "_source".to_owned(),
        Read::HasObject(path) => format!("_has:{path}"),
        Read::Object(path) => format!("_object:{path}"),
        Read::Value(paths) => {
            let path = paths.iter().flatten().next().cloned().unwrap_or_default();
            let plain = !path.starts_with('_') && !taken.contains(&path);
            if plain { path } else { format!("_value:{}:{path}", taken.len()) }
        }
    }
}

pub fn read_named(name: &str, indices: usize) -> Read {
    let value = |path: &str| Read::Value(vec![Some(path.to_owned()); indices]);
    match name.split_once(':').unwrap_or((name, "")) {
        ("_row", "") => Read::Row,
        ("_index", "") => Read::Index,
        ("_file", "") => Read::File,
        ("_source", "") => Read::Source,
        ("_has", path) => Read::HasObject(path.to_owned()),
        ("_object", path) => Read::Object(path.to_owned()),
        ("_value", rest) if let Some((_, path)) = rest.split_once(':') => value(path),
        _ => value(name),
    }
}

/// The text of `proto/leeway.substrait.yaml`.
pub fn extension_file() -> String {
    let mut text = format!(
        "%YAML 1.2\n---\n# Generated from the table of functions. Each call states its own output type.\nurn: {LEEWAY}\ntypes:\n"
    );
    TYPES.iter().for_each(|(_, name)| _ = writeln!(text, "  - name: {name}"));
    _ = writeln!(text, "  - name: {RECORD} # Its parameters are each member's name and type.");

    let internal = "Part of what a command compiles to.";
    let scalars = functions::all().map(|function| (function.names[0], function.summary));
    let scalars = scalars
        .chain(KERNELS.iter().map(|name| (*name, internal)))
        .chain(CASTS.map(|name| (name, "A cast to the output type.")));
    let aggregates = AGGREGATES.map(|(_, name)| (name, "As its name says, over the values that are not null."));
    let sections: [(_, Vec<_>); 2] = [
        ("scalar_functions", scalars.collect()),
        ("aggregate_functions", aggregates.into_iter().chain(OTHER_AGGREGATES).collect()),
    ];
    let mut implementation = "&any_arguments\n      - args: [{ value: any }]\n        variadic: { min: 0, parameterConsistency: INCONSISTENT }\n        options: { on_failure: { values: [ERROR, \"NULL\"] } }\n        nullability: DECLARED_OUTPUT\n        return: any?";
    for (section, declared) in sections {
        _ = writeln!(text, "{section}:");
        for (name, summary) in declared {
            _ = writeln!(
                text,
                "  - name: \"{name}\"\n    description: {}\n    impls: {implementation}",
                serde_json::json!(summary)
            );
            implementation = "*any_arguments";
        }
    }
    text
}
