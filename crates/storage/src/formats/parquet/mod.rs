//! Parquet from any writer. A row means what its JSON would: scalars in no list or map are read straight into the
//! same columns, and everything else does go by way of JSON.

mod bloom;
mod coded;
mod encode;
mod group;
mod runs;
mod schema;
mod statistics;
mod survey;

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use parquet::DecodeResult;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::errors::ParquetError;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataPushDecoder};

pub use self::bloom::{Bloom, has_bloom};
pub use self::group::Group;
pub use self::schema::Sort;
use self::schema::{Layout, Node};
pub use self::statistics::text_range;
use crate::cache::Weight;
use crate::files::Blob;
use crate::ingest::segment::Segment;
use crate::{Error, Result, Store};

/// Most footers fit, and so take one request of an object store.
const TAIL_BYTES: u64 = 64 << 10;
/// The footer's length, and the mark of Parquet.
const END_BYTES: u64 = 8;

pub struct Footer {
    arrow: ArrowReaderMetadata,
    layout: Layout,
    /// If `leeway ingest` wrote the file.
    pub segment: Option<Segment>,
    /// The same with the pages' offsets, which only a read of a few rows needs.
    paged: OnceLock<ArrowReaderMetadata>,
}

impl Store {
    pub(crate) fn footer(&self, blob: &Blob) -> Result<Arc<Footer>> {
        self.caches.footers.get_or_insert_with(&blob.file, || Footer::read(blob).map(Arc::new))
    }
}

impl Footer {
    fn read(blob: &Blob) -> Result<Footer> {
        let (size, invalid) = (blob.file.size, |error| damaged(blob, error));
        let tail = size.saturating_sub(if blob.is_remote() { TAIL_BYTES } else { END_BYTES })..size;
        let bytes = blob.range(tail.clone())?;
        let refuse = |reason| Err(Error::bad_file(&blob.file.name, reason));
        match bytes.last_chunk::<8>() {
            Some([.., b'P', b'A', b'R', b'E']) => return refuse("it is encrypted"),
            Some(&[a, b, c, d, b'P', b'A', b'R', b'1'])
                if u64::from(u32::from_le_bytes([a, b, c, d])) + END_BYTES <= size => {}
            _ => return refuse("it has no Parquet footer, so it is unfinished or not Parquet"),
        }
        let decoder = ParquetMetaDataPushDecoder::try_new(size).map_err(invalid)?;
        let mut decoder = decoder.with_page_index_policy(PageIndexPolicy::Skip);
        decoder.push_range(tail, bytes).map_err(invalid)?;
        let metadata = decode_metadata(decoder, blob)?;
        let layout = Layout::of(&metadata).map_err(invalid)?;
        let segment = Segment::of(&metadata).map_err(|reason| Error::bad_file(&blob.file.name, reason))?;
        let arrow = layout.reading(metadata).map_err(invalid)?;
        Ok(Footer { arrow, layout, segment, paged: OnceLock::new() })
    }

    pub fn schema_digest(&self) -> u64 {
        foldhash::fast::FixedState::default().hash_one(self.layout.schema.fields())
    }

    pub fn nodes(&self) -> &[Node] {
        &self.layout.nodes
    }

    pub fn row_group_bytes(&self) -> Vec<u64> {
        let groups = self.arrow.metadata().row_groups().iter();
        groups.map(|group| group.compressed_size().try_into().unwrap_or(0)).collect()
    }

    pub fn group<'a>(&'a self, blob: &'a Blob, number: usize) -> Result<Group<'a>> {
        let metadata = self.arrow.metadata().row_groups().get(number).ok_or_else(|| blob.file.changed())?;
        let rows = u32::try_from(metadata.num_rows())
            .map_err(|_| Error::bad_file(&blob.file.name, "a row group has over 4 billion rows"))?;
        Ok(Group { footer: self, blob, number, metadata, rows: rows as usize })
    }

    fn paged(&self, blob: &Blob) -> Result<&ArrowReaderMetadata> {
        if let Some(paged) = self.paged.get() {
            return Ok(paged);
        }
        let (metadata, invalid) = (self.arrow.metadata().as_ref().clone(), |error| damaged(blob, error));
        let decoder = ParquetMetaDataPushDecoder::try_new_with_metadata(blob.file.size, metadata).map_err(invalid)?;
        let decoder =
            decoder.with_column_index_policy(PageIndexPolicy::Skip).with_offset_index_policy(PageIndexPolicy::Optional);
        let paged = self.layout.reading(decode_metadata(decoder, blob)?).map_err(invalid)?;
        Ok(self.paged.get_or_init(|| paged))
    }
}

impl Layout {
    fn reading(&self, metadata: ParquetMetaData) -> Result<ArrowReaderMetadata, ParquetError> {
        ArrowReaderMetadata::try_new(Arc::new(metadata), ArrowReaderOptions::new().with_schema(self.schema.clone()))
    }
}

impl Weight for Footer {
    fn weight(&self) -> usize {
        // With room for the paged copy.
        self.arrow.metadata().memory_size() * 3
    }
}

fn decode_metadata(mut decoder: ParquetMetaDataPushDecoder, blob: &Blob) -> Result<ParquetMetaData> {
    loop {
        match decoder.try_decode().map_err(|error| damaged(blob, error))? {
            DecodeResult::NeedsData(ranges) => {
                let bytes = blob.ranges(&ranges)?;
                decoder.push_ranges(ranges, bytes).map_err(|error| damaged(blob, error))?;
            }
            DecodeResult::Data(metadata) => return Ok(metadata),
            DecodeResult::Finished => return Err(Error::bad_file(&blob.file.name, "its footer is empty")),
        }
    }
}

fn damaged(blob: &Blob, error: impl Into<ParquetError>) -> Error {
    Error::bad_file(&blob.file.name, error.into())
}
