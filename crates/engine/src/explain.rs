//! What `explain` shows.

use std::time::Duration;

use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::metrics::MetricType;
use itertools::Itertools;
use leeway_plan::ir;

use crate::operator::{OperatorExec, Plan};
use crate::remote::{Remote, remotes};
use crate::scan::Scan;

/// How many of a scan's slow files are named.
const MOST_FILES: usize = 20;

/// The IR alone, without a physical plan. A plan that has run comes with the rows that it gave and the time it took.
pub fn explain(ir: &ir::Plan, physical: Option<&Plan>, outcome: Option<(usize, Duration)>) -> String {
    let mut text = format!("== Logical plan ==\n{}\n", ir.to_string().trim_end());
    let Some(plan) = physical else { return text };
    text += &format!("== Physical plan ==\n{}", operators(plan, outcome.is_some()));
    for remote in remotes(plan) {
        text += &format!("== Workers: {} ==\n{}", remote.whole.indices().join(","), remote.explain());
    }
    text += "== Scans ==\n";
    for scan in scans(plan) {
        let files = scan.drifted_paths();
        let slow = files.iter().filter(|(_, paths)| !paths.is_empty()).collect_vec();
        let (indices, fast) = (scan.indices().join(","), files.len() - slow.len());
        let pushed = scan.pushed();
        if pushed.is_empty() || !files.is_empty() {
            text += &format!("{indices}: {fast} of {} files take the fast path\n", files.len());
        }
        for (index, queries) in pushed {
            text += &format!("{index}: filter pushed down: {}\n", queries.as_deref().unwrap_or("none"));
        }
        for (file, paths) in slow.iter().take(MOST_FILES) {
            text += &format!("  {file}: slow path for {}\n", paths.join(", "));
        }
        if slow.len() > MOST_FILES {
            text += &format!("  and {} more\n", slow.len() - MOST_FILES);
        }
    }
    if let Some((rows, time)) = outcome {
        text += &format!("== Result ==\nrows={rows}, time={time:.1?}\n");
    }
    text
}

pub fn operators(plan: &Plan, has_run: bool) -> String {
    let shown = match has_run {
        true => DisplayableExecutionPlan::with_metrics(&**plan).set_metric_types(vec![MetricType::Summary]),
        false => DisplayableExecutionPlan::new(&**plan),
    };
    shown.indent(false).to_string()
}

pub fn scans(plan: &Plan) -> Vec<&Scan> {
    if let Some(remote) = plan.downcast_ref::<OperatorExec<Remote>>() {
        return vec![&remote.operator.whole];
    }
    match plan.downcast_ref::<OperatorExec<Scan>>() {
        Some(scan) => vec![&scan.operator],
        None => plan.children().into_iter().flat_map(scans).collect(),
    }
}
