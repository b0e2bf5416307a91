//! Our operators, functions and expressions among DataFusion's own.

use std::sync::Arc;

use datafusion::common::{Result, internal_err, not_impl_err};
use datafusion::execution::TaskContext;
use datafusion::functions_aggregate::all_default_aggregate_functions;
use datafusion::logical_expr::{AggregateUDF, Operator, ScalarUDF};
use datafusion::physical_expr_common::physical_expr::proto_decode::PhysicalExprDecodeCtx;
use datafusion::physical_expr_common::physical_expr::proto_encode::PhysicalExprEncodeCtx;
use datafusion_proto::physical_plan::from_proto::parse_physical_expr;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf::PhysicalExprNode;
use itertools::Itertools;
use leeway_plan::ir::Column;
use prost::Message;
use serde::{Deserialize, Serialize};

use super::{from_bytes, to_bytes, unreadable};
use crate::aggregate;
use crate::contenders::{Contenders, Race};
use crate::expr::{Coalesce, Definition, HigherOrder, Junction, Layout, Physical, Signature, Term};
use crate::operator::{OperatorExec, Plan};
use crate::rebatch::Rebatch;
use crate::run::Run;
use crate::scan::{Scan, ScanSpec};
use crate::sources::Part;
use crate::window::{Window, WindowSpec};

/// What it decodes belongs to this run.
#[derive(Debug)]
pub struct Codec(pub Arc<Run>);

#[derive(Serialize, Deserialize)]
enum Node {
    /// With each part's ordinal and index.
    Scan(ScanSpec, Vec<(usize, usize)>),
    /// With the columns of its input.
    Window(WindowSpec, Vec<Column>),
    Rebatch,
    Contenders(Race),
}

#[derive(Serialize, Deserialize)]
enum Expression {
    Coalesce,
    And,
    Or,
    /// With its body, as a `PhysicalExprNode`.
    HigherOrder(Signature, Vec<u8>),
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(&self, plan: Plan, bytes: &mut Vec<u8>, _: &dyn PhysicalProtoConverterExtension) -> Result<()> {
        let node = if let Some(OperatorExec { operator: scan, .. }) = plan.downcast_ref::<OperatorExec<Scan>>() {
            Node::Scan(scan.spec().clone(), scan.parts().iter().map(|part| (part.ordinal, part.index)).collect())
        } else if let Some(OperatorExec { operator: window, .. }) = plan.downcast_ref::<OperatorExec<Window>>() {
            Node::Window(window.spec.clone(), window.input.columns().to_vec())
        } else if plan.is::<OperatorExec<Rebatch>>() {
            Node::Rebatch
        } else if let Some(OperatorExec { operator, .. }) = plan.downcast_ref::<OperatorExec<Contenders>>() {
            Node::Contenders(operator.1.clone())
        } else {
            return not_impl_err!("{} has no form in datafusion-proto", plan.name());
        };
        bytes.extend(to_bytes(&node)?);
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Plan],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let run = &self.0;
        let schema =
            || inputs.first().map(|input| input.schema()).ok_or_else(|| unreadable("an operator has no input"));
        Ok(match from_bytes(bytes)? {
            Node::Scan(spec, parts) => {
                let part = |(ordinal, index)| Some(Part { chunk: run.sources.chunk(ordinal)?.clone(), ordinal, index });
                let parts = parts.into_iter().map(part).collect::<Option<_>>();
                let parts = parts.ok_or_else(|| unreadable("it reads a chunk that it does not list"))?;
                OperatorExec::plan(Arc::new(Scan::new(spec, parts, run)?), None)
            }
            Node::Rebatch => OperatorExec::plan(Arc::new(Rebatch(schema()?)), inputs.first().cloned()),
            Node::Contenders(race) => {
                let schema = Some(schema()?).filter(|schema| race.column < schema.fields().len());
                let schema = schema.ok_or_else(|| unreadable("it sorts by a column that it lacks"))?;
                OperatorExec::plan(Arc::new(Contenders(schema, race)), inputs.first().cloned())
            }
            Node::Window(spec, columns) => {
                let window = Window::new(spec, Layout::new(columns), run.ledger.clone());
                OperatorExec::plan(Arc::new(window), inputs.first().cloned())
            }
        })
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(Definition::of(function).as_ref().map(to_bytes).transpose()?.into_iter().flatten());
        Ok(())
    }

    fn try_decode_udf(&self, _: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        from_bytes::<Definition>(bytes)?.function(&self.0.ledger)
    }

    fn try_encode_udaf(&self, function: &AggregateUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(aggregate::definition(function).map(to_bytes).transpose()?.into_iter().flatten());
        Ok(())
    }

    fn try_decode_udaf(&self, name: &str, bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
        if !bytes.is_empty() {
            return aggregate::udaf(&from_bytes(bytes)?, &self.0.ledger);
        }
        let stock = all_default_aggregate_functions().into_iter().find(|function| function.name() == name);
        Ok(stock.ok_or_else(|| unreadable(format!("there is no aggregate `{name}`")))?)
    }

    fn try_encode_expr(&self, expr: &Physical, bytes: &mut Vec<u8>, context: &PhysicalExprEncodeCtx) -> Result<()> {
        let expression = if expr.is::<Coalesce>() {
            Expression::Coalesce
        } else if let Some(junction) = expr.downcast_ref::<Junction>() {
            if junction.op == Operator::And { Expression::And } else { Expression::Or }
        } else if let Some(HigherOrder { signature, body: [body], .. }) = expr.downcast_ref() {
            Expression::HigherOrder(signature.clone(), context.encode_child(body)?.encode_to_vec())
        } else {
            return internal_err!("{expr} has no form in datafusion-proto");
        };
        bytes.extend(to_bytes(&expression)?);
        Ok(())
    }

    fn try_decode_expr(&self, bytes: &[u8], inputs: &[Physical], _: &PhysicalExprDecodeCtx) -> Result<Physical> {
        let terms = || inputs.iter().cloned().tuples().map(|(value, silent)| Term { value, silent }).collect();
        Ok(match from_bytes(bytes)? {
            Expression::Coalesce => Arc::new(Coalesce(inputs.to_vec())),
            Expression::And => Arc::new(Junction { op: Operator::And, terms: terms() }),
            Expression::Or => Arc::new(Junction { op: Operator::Or, terms: terms() }),
            Expression::HigherOrder(signature, body) => {
                let body = PhysicalExprNode::decode(&body[..]).map_err(unreadable)?;
                let layout = Layout::new(signature.columns.clone());
                let body = parse_physical_expr(&body, &TaskContext::default(), layout.schema(), self)?;
                Arc::new(HigherOrder::new(signature, inputs.to_vec(), body))
            }
        })
    }
}
