//! Batches as Flight messages, in sizes that every driver takes.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ipc::writer::{IpcWriteOptions, StreamEncoder};
use arrow_flight::{FlightData, IpcMessage, SchemaAsIpc};
use bytes::{Buf, Bytes, BytesMut};
use leeway_engine::Warning;
use serde::{Deserialize, Serialize};

use crate::download::Message;
use crate::metadata::types;
use crate::status::{self, Result};

/// gRPC clients accept 4 MiB by default.
const MESSAGE_BYTES: usize = 3 << 20;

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

/// What a result starts with.
pub fn first(schema: &Schema) -> Message {
    Message::new(SchemaAsIpc::new(schema, &IpcWriteOptions::default()).into(), Vec::new())
}

pub struct Encoder {
    no_rows: RecordBatch,
    stream: StreamEncoder,
}

impl Encoder {
    pub fn new(schema: SchemaRef) -> Result<Self> {
        let mut stream = StreamEncoder::try_new(&schema).map_err(status::internal)?;
        let no_rows = RecordBatch::new_empty(schema);
        // The stream's first batch comes after its schema, which Flight sends apart.
        stream.encode(&no_rows).map_err(status::internal)?;
        Ok(Self { no_rows, stream })
    }

    pub fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<Message>> {
        let mut messages = Vec::new();
        self.split(batch, &mut messages).map_err(status::internal)?;
        Ok(messages)
    }

    /// A batch of no rows, so that no rows wait to learn whether they are the last.
    pub fn last(&mut self, warnings: Vec<Warning>) -> Result<Message> {
        let summary = serde_json::to_vec(&Summary { warnings }).map_err(status::internal)?;
        let (head, body) = self.encode(&self.no_rows.clone()).map_err(status::internal)?;
        Ok(Message::new(head.with_app_metadata(summary), body))
    }

    /// Rows differ in size, so a piece that is still too large is split again.
    fn split(&mut self, batch: &RecordBatch, messages: &mut Vec<Message>) -> Result<(), ArrowError> {
        let rows = batch.num_rows();
        if rows == 0 {
            return Ok(());
        }
        let (head, body) = self.encode(batch)?;
        let bytes: usize = body.iter().map(Bytes::len).sum();
        if bytes <= MESSAGE_BYTES || rows == 1 {
            messages.push(Message::new(head, body));
            return Ok(());
        }
        let step = rows.div_ceil(bytes.div_ceil(MESSAGE_BYTES / 2));
        (0..rows).step_by(step).try_for_each(|start| self.split(&batch.slice(start, step.min(rows - start)), messages))
    }

    /// A message with no body, and that body, which shares the batch's memory.
    fn encode(&mut self, batch: &RecordBatch) -> Result<(FlightData, Vec<Bytes>), ArrowError> {
        let mut pieces: VecDeque<_> = self.stream.encode(batch)?.into_iter().map(shared).collect();
        // In a stream, a header comes after a mark and its own length.
        let header_bytes = take_front(&mut pieces, 8).split_off(4).get_u32_le();
        let data_header = take_front(&mut pieces, header_bytes as usize);
        Ok((FlightData { data_header, ..FlightData::default() }, pieces.into()))
    }
}

fn take_front(pieces: &mut VecDeque<Bytes>, length: usize) -> Bytes {
    let mut taken = BytesMut::with_capacity(length);
    while let Some(piece) = pieces.front_mut().filter(|_| taken.len() < length) {
        taken.extend_from_slice(&piece.split_to(piece.len().min(length - taken.len())));
        pieces.pop_front_if(|piece| piece.is_empty());
    }
    taken.freeze()
}

fn shared(buffer: Buffer) -> Bytes {
    struct Owner(Buffer);
    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    Bytes::from_owner(Owner(buffer))
}
