//! The four promises, over chains of random commands.

use std::collections::HashSet;
use std::env;

use leeway_engine::{ErrorKind, WarningKind};
use rand::prelude::*;
use serde_json::{Map, json};

use super::documents::{Corpus, FIELDS, KINDS, Kind};
use super::for_seeds;
use super::queries::Writer;
use crate::lab::{Answer, Lab, Order, Outcome, Way, shown};

const INDICES: [&str; 2] = ["one", "two"];
const PERMISSIVE: &str = "SET ppl.query.permissive=true; ";

/// Joins multiply rows, so a chain stops growing here.
const MOST_ROWS: usize = 500;

/// Commands in a fixed order, and one last whose order is free: so each query has one right answer.
const DETERMINED: &[&str] = &["ordered", "ordered", "ordered", "ordered", "unordered"];

/// Adds one command of each rule in turn, and hands `check` each query that runs. One that is refused is dropped, but
/// none may meet an internal error. Queries are permissive, so that most drift gets through.
fn chain(
    rng: &mut StdRng,
    lab: &mut Lab,
    opening: &str,
    rules: &[&str],
    mut check: impl FnMut(&mut Lab, &str, &Outcome, Order) -> Result<(), String>,
) -> Result<(), String> {
    let mut query = format!("{PERMISSIVE}{opening}");
    let mut fields: Vec<String> = FIELDS.iter().chain(&["id"]).map(|field| field.to_string()).collect();
    for rule in rules {
        for _attempt in 0..3 {
            let longer = format!("{query} | {}", Writer { rng, fields: &fields }.write(rule));
            let outcome = lab.run(Way::Plain, &[&longer]);
            match &outcome {
                Err(error) if error.kind == ErrorKind::Internal => {
                    return Err(format!("{longer}\n{}", shown(&outcome)));
                }
                Ok(answer) if answer.table.rows.len() <= MOST_ROWS => {
                    let order = if *rule == "ordered" { Order::Fixed } else { Order::Any };
                    // A query that only takes the first rows may type them from the chunks that it read.
                    if longer.split(" | ").skip(1).any(|command| !command.starts_with("head")) {
                        check(lab, &longer, &outcome, order).map_err(|fault| format!("{longer}\n{fault}"))?;
                    }
                    if !answer.table.rows.is_empty() {
                        (query, fields) = (longer, names(answer));
                        break;
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn names(answer: &Answer) -> Vec<String> {
    let name = |column: &String| column.rsplit_once(": ").unwrap().0.to_owned();
    let mut names: Vec<_> = answer.table.columns.iter().map(name).collect();
    names.extend(answer.table.columns.contains(&"o: struct".into()).then(|| "o.p".into()));
    names
}

fn agree(first: &Outcome, second: &Outcome, order: Order, how: impl std::fmt::Debug) -> Result<(), String> {
    match (first, second) {
        (Ok(first), Ok(second)) if first.table.equals(&second.table, order) => Ok(()),
        _ => Err(format!("--- at first\n{}\n--- but as {how:?}\n{}", shown(first), shown(second))),
    }
}

fn opening(rng: &mut StdRng) -> String {
    Writer { rng, fields: &[] }.write("opening")
}

#[test]
fn every_way_of_running_gives_the_same_answer() {
    for_seeds(40, |rng| {
        let (corpus, opening) = (Corpus::awkward(rng, &INDICES), opening(rng));
        let verdict = chain(rng, &mut corpus.lab("ndjson"), &opening, DETERMINED, |lab, query, plain, order| {
            let mut ways = Way::RERUNS.iter().map(|(way, _)| *way).filter(|way| way.must_agree_with(plain));
            ways.try_for_each(|way| agree(plain, &lab.run(way, &[query]), order, way))
        });
        verdict.map_err(|fault| format!("{fault}\n{corpus}"))
    });
}

#[test]
fn strict_fails_just_where_permissive_gives_something_up() {
    for_seeds(40, |rng| {
        let (corpus, opening) = (Corpus::drifting(rng, &INDICES, KINDS), opening(rng));
        let verdict = chain(rng, &mut corpus.lab("ndjson"), &opening, DETERMINED, |lab, query, permissive, order| {
            let strict = lab.run(Way::Plain, &[query.replace(PERMISSIVE, "SET unmapped_fields=load; ")]);
            let warnings = permissive.iter().flat_map(|answer| &answer.warnings);
            let losses: Vec<_> = warnings.filter(|warning| warning.kind == WarningKind::CastFailed).collect();
            if let Some(loss) = losses.iter().find(|loss| loss.example.is_none() || loss.count == 0) {
                return Err(format!("a loss has no example: {loss:?}"));
            }
            // What a limit or a join spares a plan from reading may differ between two runs.
            let reads_all = !["head", "sort", "join", "lookup", "["].iter().any(|word| query.contains(word));
            match &strict {
                Err(error) if error.kind == ErrorKind::Invalid && (!losses.is_empty() || !reads_all) => Ok(()),
                Ok(_) if !losses.is_empty() && reads_all => Err(format!("strict mode let this pass: {losses:?}")),
                _ => agree(permissive, &strict, order, "strict"),
            }
        });
        verdict.map_err(|fault| format!("{fault}\n{corpus}"))
    });
}

#[test]
fn parquet_equals_ndjson() {
    for_seeds(30, |rng| {
        // A column of Parquet has one type, so these fields drift only from file to file.
        let (corpus, opening) = (Corpus::with_mixed_files(rng, &INDICES, KINDS, 0.0), opening(rng));
        let mut parquet = corpus.lab("parquet");
        let verdict = chain(rng, &mut corpus.lab("ndjson"), &opening, DETERMINED, |_, query, ndjson, order| {
            agree(ndjson, &parquet.run(Way::Plain, &[query]), order, "Parquet")
        });
        verdict.map_err(|fault| format!("{fault}\n{corpus}"))
    });
}

#[test]
fn losing_a_mapping_breaks_nothing() {
    const TYPES: [(Kind, &str); 5] = [
        (Kind::Small, "long"),
        (Kind::Fraction, "double"),
        (Kind::Word, "text"),
        (Kind::Boolean, "boolean"),
        (Kind::Time, "date"),
    ];
    for_seeds(30, |rng| {
        let types = FIELDS.map(|_| *TYPES.choose(rng).unwrap());
        let corpus = Corpus::new(rng, &INDICES, &types.map(|(kind, _)| vec![kind]), 0.0);
        let typed = FIELDS.into_iter().zip(types.map(|(_, name)| name)).chain([("id", "long")]);
        let properties: Map<_, _> = typed.map(|(field, name)| (field.into(), json!({"type": name}))).collect();
        let whole = json!({"mappings": {"dynamic": false, "properties": properties}}).to_string();

        let (mut mapped, mut loaded) = (corpus.lab("ndjson"), corpus.lab("ndjson"));
        let lost_in = rng.random_range(1..=2);
        for (number, index) in INDICES.iter().enumerate() {
            let name = format!("{index}/_mapping.json");
            mapped.folder().write(&name, &whole);
            loaded.folder().write(&name, if number < lost_in { r#"{"mappings":{"dynamic":false}}"# } else { &whole });
        }

        // The fields are named, since `*` discovers none, and that holds for the far side of a join too.
        let opening = format!("source=* | fields id, {}", FIELDS.join(", "));
        let verdict = chain(rng, &mut mapped, &opening, DETERMINED, |_, query, mapped, order| {
            match (mapped, &loaded.run(Way::Plain, &[query])) {
                _ if ["join", "lookup", "exists"].iter().any(|word| query.contains(word)) => Ok(()),
                // Mapped text is a double in arithmetic, where stored text may be whole: only the values must agree.
                (Ok(mapped), Ok(loaded))
                    if mapped.table.as_doubles().has_rows(&loaded.table.as_doubles().rows, order) =>
                {
                    Ok(())
                }
                (mapped, loaded) => agree(mapped, loaded, order, "loaded"),
            }
        });
        verdict.map_err(|fault| format!("{fault}\n{corpus}"))
    });
}

#[test]
fn no_chain_of_commands_meets_an_internal_error() {
    let mut words = HashSet::new();
    for_seeds(200, |rng| {
        let (corpus, opening) = (Corpus::awkward(rng, &INDICES), opening(rng));
        let rules = [(); 7].map(|()| *["ordered", "ordered", "ordered", "unordered", "loose"].choose(rng).unwrap());
        let verdict = chain(rng, &mut corpus.lab("ndjson"), &opening, &rules, |_, query, _, _| {
            words.extend(query.split(' ').map(str::to_owned));
            Ok(())
        });
        verdict.map_err(|fault| format!("{fault}\n{corpus}"))
    });
    let never_ran: Vec<_> = leeway_syntax::command_names().filter(|command| !words.contains(*command)).collect();
    assert!(never_ran.is_empty() || env::var_os("SEEDS").is_some(), "the grammar gave no {never_ran:?} that runs");
}
