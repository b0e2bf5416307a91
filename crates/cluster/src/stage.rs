//! A task's plan as one node of datafusion-distributed's, whose own codec would leave out our functions.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::{DataFusionError, Result, exec_datafusion_err, internal_datafusion_err, internal_err};
use datafusion::execution::TaskContext;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use futures::{StreamExt, TryStreamExt, stream};
use leeway_engine::Error;
use leeway_engine::remote::{Batches, Operator, OperatorExec, Plan};
use prost::Message;

use crate::wire;
use crate::worker::{Job, Jobs};

#[derive(Debug)]
pub enum Stage {
    Sent(wire::Stage, SchemaRef),
    /// A plan that is refused fails only when it runs, since datafusion-distributed would keep it for ten minutes.
    Received(Result<Arc<Job>, Error>),
}

/// Only a worker's has jobs, and so can decode.
#[derive(Debug)]
pub struct StageCodec(pub Option<Arc<Jobs>>);

impl Operator for Stage {
    const NAME: &'static str = "Stage";

    fn schema(&self) -> SchemaRef {
        match self {
            Stage::Sent(_, schema) => schema.clone(),
            Stage::Received(job) => job.as_ref().ok().and_then(|job| job.schema()).unwrap_or(Schema::empty().into()),
        }
    }

    fn run(self: Arc<Self>, _: usize, _: Batches, _: &TaskContext) -> Result<Batches> {
        match &*self {
            Stage::Sent(..) => internal_err!("a stage runs only on a worker"),
            Stage::Received(Ok(job)) => Ok(job.clone().rows().map_err(|error| pack(&error.into())).boxed()),
            Stage::Received(Err(error)) => Ok(stream::iter([Err(pack(error))]).boxed()),
        }
    }
}

/// Only an error's text crosses the network, so that is made to hold its kind.
fn pack(error: &Error) -> DataFusionError {
    exec_datafusion_err!("{}", serde_json::json!(error))
}

/// None if the error is not the query's, but the network's.
pub fn unpack(error: &DataFusionError) -> Option<Error> {
    let DataFusionError::Execution(text) = error.find_root() else { return None };
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.schema())
    }
}

impl PhysicalExtensionCodec for StageCodec {
    fn try_encode(&self, plan: Plan, bytes: &mut Vec<u8>, _: &dyn PhysicalProtoConverterExtension) -> Result<()> {
        let Some(Stage::Sent(stage, _)) = plan.downcast_ref::<OperatorExec<Stage>>().map(|exec| &*exec.operator) else {
            return internal_err!("{} is no stage", plan.name());
        };
        bytes.extend(stage.encode_to_vec());
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        _: &[Plan],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let stage = wire::Stage::decode(bytes).map_err(|error| internal_datafusion_err!("{error}"))?;
        let jobs = self.0.as_ref().ok_or_else(|| internal_datafusion_err!("only a worker takes a stage"))?;
        Ok(OperatorExec::plan(Arc::new(Stage::Received(jobs.assign(&stage))), None))
    }
}
