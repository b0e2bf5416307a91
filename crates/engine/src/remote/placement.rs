//! Which scans go to workers, and which chunks to each.

use std::hash::BuildHasher;
use std::sync::Arc;

use datafusion::common::Result;
use foldhash::quality::FixedState;
use itertools::Itertools;
use leeway_plan::Distribute;

use super::Remote;
use crate::operator::{OperatorExec, Plan};
use crate::run::Run;
use crate::scan::{Scan, ScanSpec, Shape};

/// A smaller scan is over sooner than it could be sent.
const LEAST_BYTES: u64 = 32 << 20;
/// A larger file is shared out in stretches of this size.
const STRETCH_BYTES: u64 = 256 << 20;

pub fn is_sent(scan: &Scan, run: &Run) -> bool {
    // Rows that only pass through in order gain nothing by the trip, and a limit is mostly met in the first chunks.
    let passes_through = match scan.spec().shape {
        Shape::InOrder { limit } => limit.is_some() || scan.spec().filters.is_empty(),
        _ => false,
    };
    let is_worth_it =
        || !passes_through && scan.parts().iter().map(|part| part.chunk.bytes()).sum::<u64>() >= LEAST_BYTES;
    run.dispatch.is_some()
        && !scan.parts().is_empty()
        && !scan.parts().iter().any(|part| part.chunk.is_live())
        && (run.settings.distribute == Distribute::Always || is_worth_it())
}

/// A filter that can fail must not see the files after those that fill a limit. Each run of files on one worker is then
/// a share of its own, and the shares run one after another.
pub fn goes_in_turn(scan: &Scan) -> bool {
    let ScanSpec { shape, filters, definitions, .. } = scan.spec();
    matches!(shape, Shape::InOrder { limit: Some(_) })
        && filters.iter().chain(definitions.iter().map(|(_, value)| value)).any(|value| value.can_fail())
}

/// The scan as it is, or else shared among the workers.
pub fn place(scan: Arc<Scan>, run: &Run) -> Result<Plan> {
    let Some(dispatch) = run.dispatch.as_ref().filter(|_| is_sent(&scan, run)) else {
        return Ok(OperatorExec::plan(scan, None));
    };
    let mut owned = Vec::new();
    for (file, parts) in &scan.parts().iter().chunk_by(|part| part.chunk.file()) {
        let mut offset = 0;
        for part in parts {
            // By rendezvous hashing, a worker that comes or goes moves only its own files.
            let score = |name: &&String| FixedState::default().hash_one((file, offset / STRETCH_BYTES, name));
            let worker = dispatch.names.iter().max_by_key(score).ok_or_else(|| dispatch.none_left())?;
            owned.push((worker, part.clone()));
            offset += part.chunk.bytes();
        }
    }
    if !goes_in_turn(&scan) {
        owned.sort_by_key(|(worker, _)| *worker);
    }
    let plans = owned.chunk_by(|left, right| left.0 == right.0).map(|share| {
        let (worker, parts) = (share[0].0, share.iter().map(|(_, part)| part.clone()).collect());
        Ok((worker.clone(), OperatorExec::plan(Arc::new(Scan::new(scan.spec().clone(), parts, run)?), None)))
    });
    let plans = plans.collect::<Result<_>>()?;
    Ok(Remote::plan(scan, plans, dispatch.clone(), Arc::new(run.clone())))
}
