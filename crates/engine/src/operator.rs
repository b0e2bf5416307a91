//! What DataFusion asks of an operator, written once for all of ours.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalSortExpr};
use datafusion::physical_plan::coop::cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, MetricType, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
    SendableRecordBatchStream,
};
use futures::TryStreamExt;
use futures::stream::BoxStream;

use crate::expr::Physical;

pub type Plan = Arc<dyn ExecutionPlan>;
pub type Batches = BoxStream<'static, Result<RecordBatch>>;

pub trait Operator: fmt::Debug + fmt::Display + Send + Sync + 'static {
    const NAME: &'static str;

    fn schema(&self) -> SchemaRef;

    /// Only a leaf is asked. The others keep their input's.
    fn partitions(&self) -> usize {
        1
    }

    /// The order that each partition comes in, where DataFusion's operators should keep it.
    fn ordering(&self) -> Option<PhysicalSortExpr> {
        None
    }

    fn metrics(&self) -> ExecutionPlanMetricsSet {
        ExecutionPlanMetricsSet::new()
    }

    /// A leaf's input is empty.
    fn run(self: Arc<Self>, partition: usize, input: Batches, context: &TaskContext) -> Result<Batches>;
}

#[derive(Debug)]
pub struct OperatorExec<O> {
    pub operator: Arc<O>,
    input: Option<Plan>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl<O: Operator> OperatorExec<O> {
    pub fn plan(operator: Arc<O>, input: Option<Plan>) -> Plan {
        let partitions = match &input {
            Some(input) => input.output_partitioning().partition_count(),
            None => operator.partitions(),
        };
        let properties = Arc::new(PlanProperties::new(
            EquivalenceProperties::new_with_orderings(operator.schema(), operator.ordering().map(|key| [key])),
            Partitioning::UnknownPartitioning(partitions),
            EmissionType::Incremental,
            Boundedness::Bounded,
        ));
        Arc::new(OperatorExec { metrics: operator.metrics(), operator, input, properties })
    }
}

impl<O: Operator> ExecutionPlan for OperatorExec<O> {
    fn name(&self) -> &str {
        O::NAME
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.input.iter().collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Physical) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(OperatorExec::plan(self.operator.clone(), children.pop()))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let input: Batches = match &self.input {
            Some(input) => Box::pin(input.execute(partition, context.clone())?),
            None => Box::pin(futures::stream::empty()),
        };
        let rows = MetricBuilder::new(&self.metrics).with_type(MetricType::Summary).output_rows(partition);
        let batches = self.operator.clone().run(partition, input, &context)?;
        let counted = batches.inspect_ok(move |batch| rows.add(batch.num_rows()));
        Ok(Box::pin(cooperative(RecordBatchStreamAdapter::new(self.schema(), counted))))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}

impl<O: Operator> DisplayAs for OperatorExec<O> {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", O::NAME, self.operator)
    }
}

/// The same settings and memory, for work that outlasts the call that was lent them.
pub fn detached(context: &TaskContext) -> Arc<TaskContext> {
    let config = context.session_config().clone();
    Arc::new(TaskContext::default().with_session_config(config).with_runtime(context.runtime_env()))
}
