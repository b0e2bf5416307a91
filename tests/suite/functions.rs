//! Runs the example of every row of the function table, and holds `docs/functions.md` to that table.

use std::{env, fs};

use itertools::Itertools;
use leeway_plan::functions::{self, FAMILIES, Function, Parameter, Signature};

use crate::lab::{Lab, Way, shown};
use crate::repository;

const OPENING: &str = "\
# Functions

These work on one row at a time. Their names ignore case. Unless its entry says otherwise, a function gives null where
an argument is null.

Each argument is cast to the type that its parameter needs. A `number` is whole or a double, and a `pattern` is a Java
regular expression. A result that overflows is a failed cast, and so is a search that backtracks more than a million
times, which takes a look-around, a back-reference, a possessive or atomic group, or a `$` before a final line break.
A pattern may have 65,536 bytes, a computed text 256 MiB, and JSON 200 levels. `geoip` is not supported.

<!-- Generated from crates/plan/src/functions by `REWRITE=1 cargo test -p leeway-tests functions`. -->
";

#[test]
fn every_example_gives_its_value() {
    let mut lab = Lab::default();
    lab.folder().write("one.ndjson", b"{}\n");
    let faults = functions::all().filter_map(|function| {
        let (expression, expected) = function.example;
        let outcome = lab.run(Way::Plain, &[format!("source=one | eval value = {expression} | fields value")]);
        let agrees = outcome.as_ref().is_ok_and(|answer| answer.table.text() == expected);
        (!agrees).then(|| format!("{expression} should be {expected}, but gave\n{}", shown(&outcome)))
    });
    let faults = faults.collect_vec();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn no_name_has_two_meanings() {
    let twice = functions::all().flat_map(|function| function.names).duplicates().collect_vec();
    assert!(twice.is_empty(), "{twice:?}");
}

#[test]
fn the_reference_page_is_current() {
    let path = repository().join("docs/functions.md");
    let families = FAMILIES.iter().map(|(title, functions)| {
        let rows = functions.iter().map(row).join("\n");
        format!("\n## {title}\n\n| Function | Gives | Example |\n|---|---|---|\n{rows}\n")
    });
    let page = OPENING.to_owned() + &families.collect::<String>();
    if env::var_os("REWRITE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == page, "docs/functions.md is stale: run this test with REWRITE=1");
}

fn row(function: &Function) -> String {
    let (name, aliases) = function.names.split_first().unwrap();
    let calls = function.signatures.iter().map(|signature| format!("`{name}({})`", parameters(signature)));
    let mut forms = calls.unique().pad_using(1, |_| format!("`{name}`")).collect_vec();
    if !aliases.is_empty() {
        forms.push(format!("also {}", aliases.iter().map(|alias| format!("`{alias}`")).join(", ")));
    }
    let (expression, value) = function.example;
    let cells = [forms.join("<br>"), function.summary.to_owned(), format!("`{expression}` → `{value}`")];
    format!("| {} |", cells.map(|cell| cell.replace('|', r"\|")).join(" | "))
}

fn parameters(signature: &Signature) -> String {
    let required = signature.parameters.len() - signature.optional;
    let listed = signature.parameters.iter().enumerate().map(|(position, parameter)| {
        let name = match parameter {
            Parameter::Same | Parameter::Json => "value".to_owned(),
            Parameter::Word => "string literal".to_owned(),
            Parameter::Strings => "array<string>".to_owned(),
            other => format!("{other:?}").to_lowercase(),
        };
        if position < required { name } else { format!("[{name}]") }
    });
    listed.chain((signature.repeated > 0).then(|| "…".to_owned())).join(", ")
}
