//! Holds the direction of dependencies that `docs/architecture.md` describes.

use std::fs;
use std::path::Path;

use toml::Table;

use crate::repository;

/// Each crate, the crates of ours that it may use, and the libraries (by prefix) that it must not.
const LAYERS: &[(&str, &[&str], &[&str])] = &[
    ("values", &[], &["arrow", "datafusion", "object_store", "tokio", "tonic"]),
    ("syntax", &[], &["arrow", "datafusion", "object_store", "tokio", "tonic"]),
    ("sql", &["syntax"], &["arrow", "datafusion", "object_store", "tokio", "tonic"]),
    ("plan", &["values", "syntax"], &["arrow", "datafusion", "object_store", "tokio", "tonic"]),
    ("columns", &[], &["datafusion", "object_store", "parquet", "tokio", "tonic"]),
    ("storage", &["values", "columns"], &["datafusion", "tonic"]),
    ("functions", &["values", "columns"], &["datafusion", "object_store", "tonic"]),
    ("export", &["values", "syntax", "plan"], &["datafusion", "object_store", "tonic"]),
    (
        "engine",
        &["values", "columns", "syntax", "sql", "plan", "storage", "functions", "export"],
        &["arrow-flight", "tonic"],
    ),
    ("proto", &[], &["arrow", "datafusion"]),
    ("cluster", &["values", "storage", "engine", "proto"], &[]),
    ("terminal", &["syntax", "plan", "engine", "flight"], &["datafusion", "object_store", "tonic"]),
    ("flight", &["values", "syntax", "engine"], &["object_store", "parquet"]),
];

/// What puts the layers together, and so may use any of them.
const TOPS: [&str; 2] = ["leeway", "leeway-tests"];

fn manifest(folder: &Path) -> Table {
    fs::read_to_string(folder.join("Cargo.toml")).unwrap().parse().unwrap()
}

#[test]
fn crates_depend_only_downwards() {
    let workspace = manifest(repository());
    let declared = workspace["workspace"]["dependencies"].as_table().unwrap();
    let folders = declared.values().filter_map(|dependency| Some(repository().join(dependency.get("path")?.as_str()?)));

    let mut faults = Vec::new();
    for manifest in folders.filter(|folder| folder.exists()).map(|folder| manifest(&folder)) {
        let name = manifest["package"]["name"].as_str().unwrap();
        let layer = LAYERS.iter().find(|(layer, ..)| name.strip_prefix("leeway-") == Some(layer));
        let Some((_, allowed, banned)) = layer else {
            assert!(TOPS.contains(&name), "{name} has no place in LAYERS");
            continue;
        };
        let breaks_the_rule = |used: &&String| match used.strip_prefix("leeway-") {
            Some(ours) => !allowed.contains(&ours),
            None => banned.iter().any(|library| used.starts_with(library)),
        };
        let used = manifest["dependencies"].as_table().unwrap().keys();
        faults.extend(used.filter(breaks_the_rule).map(|used| format!("{name} must not depend on {used}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
