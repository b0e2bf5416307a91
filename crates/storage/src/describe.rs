//! A file as another engine is told of it.

use std::sync::Arc;

use arrow::datatypes::TimeUnit;
use leeway_values::data_file::{Layout, ParquetField, ParquetType};

use crate::files::{Blob, Compression};
use crate::formats::parquet::{Footer, Sort};
use crate::formats::{Input, Syntax};
use crate::{Result, Store};

impl Store {
    /// With a digest of a Parquet file's schema.
    pub(crate) async fn layout(&self, input: &Arc<Input>) -> Result<(Layout, u64)> {
        let (format, store, file) = (&input.format, self.clone(), input.file.clone());
        let layout = match (&format.syntax, format.encoding.compression) {
            (Syntax::Parquet, _) => {
                let footer =
                    self.workers.run(&input.file.name, move || store.footer(&*Blob::open(&store.root, &file)?));
                let footer = footer.await?;
                return Ok((parquet(&footer), footer.schema_digest()));
            }
            (Syntax::Csv(_), _) => Layout::Other("CSV"),
            (Syntax::Text, _) => Layout::Other("plain text"),
            (Syntax::Documents, _) => Layout::Other("JSON that is not a document to a line"),
            _ if format.encoding.utf16 => Layout::Other("UTF-16"),
            (Syntax::Ndjson, Some(Compression::Zstd)) => Layout::Other("zstd"),
            (Syntax::Ndjson, compression) => Layout::Ndjson { gzip: compression.is_some() },
        };
        Ok((layout, 0))
    }
}

fn parquet(footer: &Footer) -> Layout {
    let nodes = footer.nodes();
    if let Some(segment) = &footer.segment {
        return segment.layout(&nodes.iter().map(|node| node.path.as_str()).collect::<Vec<_>>());
    }
    let fields = nodes.iter().map(|node| {
        let ty = match node.sort {
            Sort::Struct => ParquetType::Struct,
            Sort::Boolean => ParquetType::Boolean,
            Sort::Whole => ParquetType::Whole,
            Sort::Double => ParquetType::Double,
            Sort::Text => ParquetType::Text,
            Sort::Timestamp(TimeUnit::Millisecond | TimeUnit::Microsecond) => ParquetType::Timestamp,
            Sort::Timestamp(_) | Sort::Collection | Sort::Other => ParquetType::Other,
        };
        ParquetField { steps: node.steps.clone(), ty }
    });
    Layout::Parquet(fields.collect())
}
