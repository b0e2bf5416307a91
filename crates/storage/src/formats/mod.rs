//! The kinds of file. Each can be turned into NDJSON, so that what a value means is settled in one reader.

mod csv;
mod detect;
mod documents;
pub mod lines;
mod name;
pub mod parquet;
mod pieces;
mod places;
mod records;
pub mod strings;
mod text;
mod writer;

use std::ops::Range;
use std::sync::Arc;

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

pub use self::csv::Seen;
pub use self::name::Name;
pub use self::pieces::Piece;
pub use self::places::Places;
pub use self::records::{BadRecords, Conversion, Findings, parse};
pub use self::writer::write_string;
use crate::files::{Blob, Encoding, File, Root};
use crate::{Error, Result};

/// The longest line, or document, or row of a table.
const MAX_RECORD_BYTES: usize = 128 << 20;
/// The most text that one compressed file may hold.
const MAX_DECODED_BYTES: u64 = 1 << 40;
/// So much text stays in a core's own cache while it is parsed.
pub const BLOCK_BYTES: usize = 128 << 10;

/// One version of a file, and how it is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub file: Arc<File>,
    pub format: Format,
    pub fingerprint: u32,
    pub stamp: Stamp,
}

/// A digest of the rest of an [`Input`], as a key that is quick to compare.
pub type Stamp = [u8; 16];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub syntax: Syntax,
    pub encoding: Encoding,
    /// Where the records begin in the text, after any byte-order mark, title and header.
    pub start: u64,
    pub lines_before: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Syntax {
    Ndjson,
    /// JSON that is not laid out a document to a line.
    Documents,
    Csv(csv::Dialect),
    Text,
    Parquet,
}

/// Which part of a file a chunk is. Ranges are of the decoded text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extent {
    /// The lines that start in this range, which takes no reading to choose.
    Lines(Range<u64>),
    /// Whole records, found by reading all before them.
    Records {
        range: Range<u64>,
        frame: documents::Frame,
        last: bool,
    },
    RowGroup(usize),
}

impl Format {
    /// Whether any line can be read without those before it.
    fn is_read_by_line(&self) -> bool {
        self.encoding.is_plain()
            && matches!(self.syntax, Syntax::Ndjson | Syntax::Text | Syntax::Csv(csv::Dialect { by_line: true, .. }))
    }
}

impl Input {
    pub fn detect(blob: &Arc<Blob>) -> Result<Arc<Input>> {
        // Parquet ends with its footer, so it cannot grow.
        let fingerprint = if blob.file.name.ends_with(".parquet") { 0 } else { blob.fingerprint()? };
        Ok(Input::new(blob.file.clone(), detect::format(blob)?, fingerprint))
    }

    /// Stands for NDJSON that is in no file.
    pub fn named(name: &str) -> Arc<Input> {
        let format = Format { syntax: Syntax::Ndjson, encoding: Encoding::default(), start: 0, lines_before: 0 };
        Input::new(Arc::new(File::named(name)), format, 0)
    }

    fn new(file: Arc<File>, format: Format, fingerprint: u32) -> Arc<Input> {
        let stamp = Md5::digest(serde_json::to_vec(&(&file, &format, fingerprint)).unwrap_or_default()).into();
        Arc::new(Input { file, format, fingerprint, stamp })
    }

    /// A table's dialect is guessed from its first rows. This is a better one, if all its rows disagree.
    pub fn corrected(&self, seen: &Seen) -> Option<Arc<Input>> {
        let Syntax::Csv(guessed) = &self.format.syntax else { return None };
        let dialect = guessed.corrected(seen);
        let format = (dialect != *guessed).then(|| Format { syntax: Syntax::Csv(dialect), ..self.format.clone() })?;
        Some(Input::new(self.file.clone(), format, self.fingerprint))
    }

    /// Whether reading a column again costs less than the fresh memory to keep it in would.
    pub fn is_cheap_to_read(&self, root: &Root) -> bool {
        let is_plain_text = self.format.syntax == Syntax::Text && self.format.encoding.is_plain();
        (is_plain_text || self.format.syntax == Syntax::Parquet) && !root.is_remote()
    }

    /// `line` counts from 0, and is a row in Parquet.
    pub fn place(&self, line: u64) -> String {
        place(&self.file.name, self.format.syntax == Syntax::Parquet, line)
    }
}

pub fn place(file: &str, is_parquet: bool, line: u64) -> String {
    format!("{file}{}{}", if is_parquet { " row " } else { ":" }, line.saturating_add(1))
}

fn too_long(file: &File) -> Error {
    Error::bad_file(&file.name, format_args!("a record is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20))
}
