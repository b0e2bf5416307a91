//! A whole query, saved to run later.

use datafusion::common::Result;
use datafusion_proto::protobuf::PhysicalPlanNode;
use itertools::Itertools;
use leeway_values::{Type, Warning};
use prost::Message;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

use super::{decode, encode};
use crate::dynamic::Filters;
use crate::lower::lower;
use crate::operator::Plan;
use crate::prepare::Analyzed;
use crate::run::Run;
use crate::{Engine, Error, ErrorKind};

/// What makes results of a saved plan's batches.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub outputs: Vec<(String, Type)>,
    /// Where each output is among the plan's columns.
    pub positions: Vec<usize>,
    pub warnings: Vec<Warning>,
}

/// Its scans only read, so that every filter and computed column is one of DataFusion's expressions.
pub fn save(query: &Analyzed, threads: usize) -> Result<Vec<u8>> {
    let (mut settings, threads) = (query.settings.clone(), u16::try_from(threads).unwrap_or(u16::MAX));
    settings.no_pushdown = true;
    let run = Arc::new(Run::new(query.sources.clone(), settings, threads.into()));
    let (node, columns) = lower(&query.plan, &run)?;
    let saved = Saved {
        outputs: query.plan.output.iter().map(|(name, value)| (name.clone(), value.ty.clone())).collect(),
        positions: columns.iter().map(|column| node.layout.position(column)).try_collect()?,
        warnings: query.plan.warnings.clone(),
    };
    let bytes = encode(&node.plan, &run, Some(threads), saved)?;
    if PhysicalPlanNode::decode(&bytes[..]).is_err() {
        let message = "the plan is too deep for datafusion-proto, whose readers stop at 100 nested messages";
        return Err(Error::new(ErrorKind::Unsupported, message).into());
    }
    Ok(bytes)
}

pub fn load(engine: &Engine, bytes: &[u8]) -> Result<(Plan, Arc<Run>, Saved)> {
    decode(engine, bytes, Filters::default())
}
