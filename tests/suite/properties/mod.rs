//! Seeded properties over drifting documents and random queries. `SEEDS=100..900` runs other seeds than the usual few.

mod documents;
mod naive;
mod oracle;
mod promises;
mod queries;

use std::env;

use rand::SeedableRng;
use rand::rngs::StdRng;

/// Holds a property for each seed, and reports all that break it.
fn for_seeds(usual: u64, mut property: impl FnMut(&mut StdRng) -> Result<(), String>) {
    let seeds = env::var("SEEDS").map_or(0..usual, |range| {
        let (start, end) = range.split_once("..").expect("SEEDS looks like 0..100");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let faults = seeds.filter_map(|seed| Some((seed, property(&mut StdRng::seed_from_u64(seed)).err()?)));
    let failed = faults.inspect(|(seed, fault)| println!("FAIL SEEDS={seed}..{}\n{fault}\n", seed + 1)).count();
    assert_eq!(failed, 0, "{failed} seeds failed");
}
