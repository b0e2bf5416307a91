//! Substrait beyond the round trip that every text case makes: the shipped extension, and plans that are damaged.

use std::{env, fs};

use leeway_engine::{ErrorKind, Target};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::lab::Lab;
use crate::repository;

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
