//! Substrait beyond the round trip that every text case makes: the shipped extension, and plans that are damaged.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use leeway_engine::{ErrorKind, Target};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::lab::{Lab, Order, RUNTIME, Way, open, run_saved, shown};
use crate::{files_under, repository};

#[test]
fn the_extension_file_is_current() {
    let (path, text) = (repository().join("proto/leeway.substrait.yaml"), leeway_export::substrait::extension_file());
    if env::var_os("REWRITE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == text, "it is stale: run this test with REWRITE=1");
}

fn lab() -> Lab {
    let mut lab = Lab::default();
    fs::write(
        lab.folder().path().join("t.ndjson"),
        "{\"k\":\"a\",\"n\":1,\"v\":[1,2]}\n{\"k\":\"b\",\"n\":\"2\",\"v\":3}\n",
    )
    .unwrap();
    lab
}

#[test]
fn a_clean_query_needs_only_standard_functions_and_ordinary_columns() {
    let plan = lab().compile("source=t | where k != 'x' | sort - k | head 1 | fields k", Target::SubstraitJson);
    let plan = String::from_utf8(plan).unwrap();
    assert!(plan.contains("extension:io.substrait:functions_comparison") && plan.contains("not_equal:any_any"));
    assert!(!plan.contains("extension:leeway") && !plan.contains("_row"), "{plan}");
}

#[test]
fn a_permissive_cast_returns_null() {
    let mut lab = lab();
    let plan =
        lab.compile("SET ppl.query.permissive=true; source=t | eval x = k * 2 | fields x", Target::SubstraitJson);
    assert!(String::from_utf8(plan).unwrap().contains("FAILURE_BEHAVIOR_RETURN_NULL"));
}

#[test]
fn a_damaged_plan_is_never_our_bug() {
    let (mut lab, mut random) = (lab(), StdRng::seed_from_u64(7));
    let query =
        "source=t | where v > 1 | eval m = n + 1, u = upper(k) | streamstats sum(m) as s | stats max(s), list(u) by v";
    let plan = lab.compile(query, Target::Substrait);
    for _ in 0..1500 {
        let mut damaged = plan.clone();
        damaged[random.random_range(0..plan.len())] = random.random_range(0..48);
        if let Err(error) = lab.run_substrait(damaged) {
            assert_ne!(error.kind, ErrorKind::Internal, "{error}");
        }
    }
}

const SAVED_QUERY: &str = "source=t | where v > 1 | eval m = n + 1 | stats sum(m), values(k) by v | sort v";

#[test]
fn a_plan_that_one_process_saves_runs_in_another() {
    let mut lab = lab();
    let (data, saved) = (lab.folder().path().to_owned(), tempfile::NamedTempFile::new().unwrap());
    let mut saver = Command::new(env::current_exe().unwrap());
    saver.args(["--ignored", "--exact", "export::saver"]).env("DATA", &data).env("SAVED", saved.path());
    assert!(saver.output().unwrap().status.success());

    let (found, expected) =
        (run_saved(&open(&data, 2), &fs::read(saved).unwrap()), lab.run(Way::Plain, &[SAVED_QUERY]));
    assert_eq!(shown(&found), shown(&expected));
    assert_eq!(found.unwrap().table.rows.len(), 3);
}

#[test]
#[ignore = "the other process of the test above"]
fn saver() {
    let engine = open(env::var("DATA").unwrap().as_ref(), 2);
    let prepared = RUNTIME.block_on(engine.prepare(SAVED_QUERY, &engine.session(), &[])).unwrap();
    fs::write(env::var("SAVED").unwrap(), prepared.compile(Target::DataFusion).unwrap()).unwrap();
}

/// `CORPUS` is a folder with indices in `data/`, and lines of JSON with an `id` and a `query` in `cases/`.
#[test]
#[ignore = "needs a corpus"]
fn a_corpus_survives_both_round_trips() {
    let (corpus, mut lab) = (PathBuf::from(env::var("CORPUS").unwrap()), Lab::default());
    lab.folder().copy_from(&corpus.join("data"), "");
    let pages: Vec<_> =
        files_under(&corpus.join("cases")).iter().map(|page| fs::read_to_string(page).unwrap()).collect();
    let cases =
        pages.iter().flat_map(|page| page.lines()).map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let (mut ran, mut lost) = (0, [0, 0]);
    for case in cases.filter(|case| case.get("skip").is_none()) {
        let query = [case["query"].as_str().unwrap()];
        let Ok(plain) = lab.run(Way::Plain, &query) else { continue };
        ran += 1;
        for (way, lost) in [Way::Substrait, Way::Saved].into_iter().zip(&mut lost) {
            let again = lab.run(way, &query);
            if !again.as_ref().is_ok_and(|again| again.table.equals(&plain.table, Order::Fixed)) {
                println!("{way:?} {}: {:.200}", case["id"], shown(&again));
                *lost += 1;
            }
        }
    }
    println!("Of {ran} queries, Substrait lost {} and datafusion-proto {}", lost[0], lost[1]);
    assert!(ran > 0 && lost.iter().all(|lost| lost * 20 <= ran));
}
