//! A column's Bloom filter, which tells that a value is in none of a row group's rows.

use arrow::datatypes::DataType;
use leeway_values::Value;
use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::ColumnChunkMetaData;

use super::Group;
use crate::Result;
use crate::cache::Weight;

pub struct Bloom {
    bits: Sbbf,
    ty: DataType,
}

impl Bloom {
    /// A value of another type than the column's may equal any of its values, once that is cast.
    pub fn may_hold(&self, value: &Value) -> bool {
        match (&self.ty, value) {
            (DataType::Utf8View, Value::String(text)) => self.bits.check(text.as_str()),
            (DataType::Int64, Value::Integer(integer)) => self.bits.check(integer),
            _ => true,
        }
    }
}

impl Weight for Option<Bloom> {
    fn weight(&self) -> usize {
        const BLOCK_BYTES: usize = 32;
        self.as_ref().map_or(0, |bloom| bloom.bits.num_blocks() * BLOCK_BYTES)
    }
}

/// One of few values is not worth its read: the column is small, and most row groups have them all.
pub fn has_bloom(column: &ColumnChunkMetaData) -> bool {
    const LEAST_BYTES: i32 = 4 << 10;
    matches!(column.column_type(), Physical::BYTE_ARRAY | Physical::INT64)
        && column.bloom_filter_length().is_some_and(|length| length >= LEAST_BYTES)
}

impl Group<'_> {
    /// Of the one column that has all of a path's values.
    pub fn bloom(&self, path: &str) -> Result<Option<Bloom>> {
        let leaf = match &self.footer.segment {
            Some(segment) => segment.sole_column(path),
            None => self.footer.layout.direct(path).map(|node| node.leaves.start),
        };
        let place = leaf.and_then(|leaf| {
            let (column, ty) = (self.metadata.columns().get(leaf)?, self.footer.layout.leaf_types.get(leaf)?);
            let start = u64::try_from(column.bloom_filter_offset()?).ok()?;
            Some((start..start + u64::try_from(column.bloom_filter_length()?).ok()?, ty.clone()))
        });
        let Some((range, ty)) = place else { return Ok(None) };
        let bits = Sbbf::from_bytes(&self.blob.range(range)?).ok().filter(|bits| bits.num_blocks() > 0);
        Ok(bits.map(|bits| Bloom { bits, ty }))
    }
}
