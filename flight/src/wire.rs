//! Batches as Flight messages, in sizes that every driver takes.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ipc::writer::{DictionaryTracker, IpcDataGenerator, IpcWriteContext, IpcWriteOptions};
use arrow_flight::{FlightData, IpcMessage, SchemaAsIpc};
use bytes::Bytes;
use leeway_engine::Warning;
use serde::{Deserialize, Serialize};

use crate::metadata::types;
use crate::status::{self, Result};

/// Half of what gRPC clients accept by default.
const MESSAGE_BYTES: usize = 2 << 20;

/// The `app_metadata` of a result's last message.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub warnings: Vec<Warning>,
}

/// The schema that clients are sent for one of the engine's.
pub fn schema(schema: &Schema) -> SchemaRef {
    Arc::new(Schema::new(schema.fields().iter().map(|field| types::described(field)).collect::<Vec<_>>()))
}

pub fn schema_bytes(schema: &Schema) -> Result<Bytes> {
    let message = IpcMessage::try_from(SchemaAsIpc::new(schema, &IpcWriteOptions::default()));
    Ok(message.map_err(status::internal)?.0)
}

pub struct Encoder {
    schema: SchemaRef,
    options: IpcWriteOptions,
    context: IpcWriteContext,
}

impl Encoder {
    pub fn new(schema: SchemaRef) -> Self {
        Self { schema, options: IpcWriteOptions::default(), context: IpcWriteContext::default() }
    }

    pub fn first(&self) -> FlightData {
        SchemaAsIpc::new(&self.schema, &self.options).into()
    }

    pub fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<FlightData>> {
        let mut messages = Vec::new();
        self.split(batch, &mut messages).map_err(status::internal)?;
        Ok(messages)
    }

    /// A batch of no rows, so that no rows wait to learn whether they are the last.
    pub fn last(&mut self, warnings: Vec<Warning>) -> Result<FlightData> {
        let summary = serde_json::to_vec(&Summary { warnings }).map_err(status::internal)?;
        let message = self.encode(&RecordBatch::new_empty(self.schema.clone())).map_err(status::internal)?;
        Ok(message.with_app_metadata(summary))
    }

    /// Rows differ in size, so a piece that is still too large is split again.
    fn split(&mut self, batch: &RecordBatch, messages: &mut Vec<FlightData>) -> Result<(), ArrowError> {
        let rows = batch.num_rows();
        if rows == 0 {
            return Ok(());
        }
        let message = self.encode(batch)?;
        if message.data_body.len() <= MESSAGE_BYTES || rows == 1 {
            messages.push(message);
            return Ok(());
        }
        let step = rows.div_ceil(message.data_body.len().div_ceil(MESSAGE_BYTES / 2));
        drop(message);
        (0..rows).step_by(step).try_for_each(|start| self.split(&batch.slice(start, step.min(rows - start)), messages))
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<FlightData, ArrowError> {
        let mut no_dictionaries = DictionaryTracker::new(false);
        let generator = IpcDataGenerator::default();
        Ok(generator.encode(batch, &mut no_dictionaries, &self.options, &mut self.context)?.1.into())
    }
}
