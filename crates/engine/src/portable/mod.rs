//! A physical plan as datafusion-proto bytes, for a worker or for a later process on the same data.
//!
//! The root is an extension node that holds what all the operators share, such as the chunks that they read.

mod codec;
mod saved;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion_proto::physical_plan::AsExecutionPlan;
use datafusion_proto::protobuf::physical_plan_node::PhysicalPlanType;
use datafusion_proto::protobuf::{PhysicalExtensionNode, PhysicalPlanNode};
use itertools::Itertools;
use leeway_plan::Settings;
use leeway_storage::ChunkDescriptor;
use prost::Message;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::codec::Codec;
pub use self::saved::{Saved, load, save};
use crate::dynamic::Filters;
use crate::explain::scans;
use crate::operator::Plan;
use crate::run::Run;
use crate::sources::Sources;
use crate::{Engine, Error, ErrorKind};

/// The operators' parameters are laid out as this version lays them out.
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Header<T> {
    /// First, so that it can be read whatever follows.
    version: String,
    settings: Settings,
    /// Without it, the reader uses as many as it has.
    threads: Option<u16>,
    /// By their places among all the query's chunks.
    chunks: Vec<(usize, ChunkDescriptor)>,
    extra: T,
}

pub fn encode(plan: &Plan, run: &Arc<Run>, threads: Option<u16>, extra: impl Serialize) -> Result<Vec<u8>> {
    let parts = scans(plan).into_iter().flat_map(|scan| scan.parts()).unique_by(|part| part.ordinal);
    if let Some(part) = parts.clone().find(|part| part.chunk.is_live()) {
        let message = format!("a plan that reads {} holds a snapshot, and cannot be saved", part.chunk.index());
        return Err(crate::Error::new(crate::ErrorKind::Unsupported, message).into());
    }
    let chunks = parts.map(|part| (part.ordinal, part.chunk.descriptor())).collect();
    let header = Header { version: VERSION.to_owned(), settings: run.settings.clone(), threads, chunks, extra };
    let inputs = vec![PhysicalPlanNode::try_from_physical_plan(plan.clone(), &Codec(run.clone()))?];
    let root = PhysicalPlanType::Extension(PhysicalExtensionNode { node: to_bytes(&header)?, inputs });
    Ok(PhysicalPlanNode { physical_plan_type: Some(root) }.encode_to_vec())
}

pub fn decode<T: DeserializeOwned>(engine: &Engine, bytes: &[u8], filters: Filters) -> Result<(Plan, Arc<Run>, T)> {
    let root = PhysicalPlanNode::decode(bytes).map_err(unreadable)?;
    let Some(PhysicalPlanType::Extension(PhysicalExtensionNode { node, inputs })) = root.physical_plan_type else {
        return Err(unreadable("it was not made by Leeway").into());
    };
    let version: String = from_bytes(&node)?;
    if version != VERSION {
        return Err(unreadable(format!("it was made by Leeway {version:.20}, and this is {VERSION}")).into());
    }
    let Header { settings, threads, chunks, extra, .. } = from_bytes(&node)?;
    let chunks = chunks.into_iter().map(|(ordinal, chunk)| Ok((ordinal, engine.store.chunk(chunk)?)));
    let sources = Arc::new(Sources::received(chunks.collect::<Result<_, Error>>()?));
    let threads = threads.map_or(engine.threads, usize::from);
    let run = Arc::new(Run { filters, ..Run::new(sources, settings, threads) });
    let plan = inputs.first().ok_or_else(|| unreadable("it is empty"))?;
    Ok((plan.try_into_physical_plan(&engine.context, &Codec(run.clone()))?, run, extra))
}

pub fn to_bytes(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    bincode::serialize(value).map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    bincode::deserialize(bytes).map_err(unreadable)
}

fn unreadable(reason: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, format!("the plan cannot be read: {reason}"))
}
