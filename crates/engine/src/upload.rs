//! Rows that a client sends to be stored. They wait in a temporary Parquet file, and are ingested as any file is.

use std::fs::File;

use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use leeway_storage::Ingest;
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use tempfile::TempDir;

use crate::{Engine, Error, ErrorKind, Result};

/// How much is gathered in memory before it goes to the file.
const ROW_GROUP_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Upload {
    /// `None` until there are rows.
    file: Option<(ArrowWriter<File>, TempDir)>,
}

impl Upload {
    /// Blocks.
    pub fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        let (writer, _) = match &mut self.file {
            Some(file) => file,
            None if rows.num_rows() == 0 => return Ok(()),
            None => self.file.insert(open(rows).map_err(refusal)?),
        };
        writer.write(rows).map_err(refusal)?;
        if writer.in_progress_size() > ROW_GROUP_BYTES { writer.flush().map_err(refusal) } else { Ok(()) }
    }
}

impl Engine {
    /// Stores all the rows or none, and says how many. With `replace`, they take the place of the index's.
    pub async fn ingest(&self, upload: Upload, index: String, replace: bool) -> Result<u64> {
        let folder = upload.file.map(|(writer, folder)| writer.close().map(|_| folder)).transpose().map_err(refusal)?;
        let sources = folder.iter().map(|folder| folder.path().join(FILE).display().to_string()).collect();
        let job = Ingest { index, sources, replace, transient: true, ..Ingest::default() };
        Ok(self.store.ingest(&job, |_| {}).await?.rows)
    }
}

/// What `_file` gives for uploaded rows.
const FILE: &str = "upload.parquet";

fn open(rows: &RecordBatch) -> Result<(ArrowWriter<File>, TempDir), ParquetError> {
    let mut names = foldhash::HashSet::default();
    if rows.num_columns() == 0 || !rows.schema_ref().fields().iter().all(|field| names.insert(field.name())) {
        return Err(ParquetError::General("they need at least one column, and a different name for each".into()));
    }
    // The writer would panic.
    if rows.schema_ref().flattened_fields().iter().any(|field| matches!(field.data_type(), DataType::Union(..))) {
        return Err(ParquetError::NYI("a column of unions".into()));
    }
    let folder = tempfile::tempdir()?;
    Ok((ArrowWriter::try_new(File::create(folder.path().join(FILE))?, rows.schema(), None)?, folder))
}

fn refusal(error: ParquetError) -> Error {
    let kind = if matches!(error, ParquetError::External(_)) { ErrorKind::Exhausted } else { ErrorKind::Invalid };
    Error::new(kind, format!("the uploaded rows cannot be stored: {error}"))
}
