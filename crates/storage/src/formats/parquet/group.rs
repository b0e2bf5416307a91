//! Reading one row group.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, Float64Array, RecordBatch, StringViewArray, StructArray,
};
use arrow::compute::{cast, concat_batches, is_not_null};
use arrow::datatypes::{DataType, Float32Type, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use arrow::error::ArrowError;
use leeway_columns::as_dictionary;
use leeway_values::any::STRING_MARK;
use parquet::DecodeResult;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::RowSelection;
use parquet::arrow::push_decoder::ParquetPushDecoderBuilder;
use parquet::file::metadata::RowGroupMetaData;

use super::schema::{Node, Sort};
use super::{Footer, damaged, encode};
use crate::files::Blob;
use crate::formats::{records, strings};
use crate::json::{Parsed, Request};
use crate::{Error, Form, Result};

const JSON_BATCH_ROWS: usize = 4096;

pub struct Group<'a> {
    pub(super) footer: &'a Footer,
    pub blob: &'a Blob,
    pub(super) number: usize,
    pub metadata: &'a RowGroupMetaData,
    pub rows: usize,
}

impl Group<'_> {
    pub fn read(&self, columns: &[(String, Form)], rows: Option<&[u32]>) -> Result<Vec<ArrayRef>> {
        if let Some(segment) = &self.footer.segment {
            return segment.read(self, columns, rows);
        }
        let layout = &self.footer.layout;
        let direct = |(path, form): &(String, Form)| {
            layout.direct(path).filter(|node| match form {
                Form::Native => node.sort != Sort::Struct,
                Form::Verbatim => matches!(node.sort, Sort::Whole | Sort::Boolean | Sort::Text),
                Form::HasObject => node.sort == Sort::Struct,
                Form::Object | Form::Source => false,
            })
        };
        let mut decoded = self.decode(&columns.iter().filter_map(direct).collect::<Vec<_>>(), rows)?.into_iter();

        let by_json: Vec<_> = columns.iter().filter(|column| direct(column).is_none()).cloned().collect();
        let leaves = by_json.iter().flat_map(|(path, form)| match form {
            Form::Source => (0..self.metadata.num_columns()).collect(),
            _ => layout.leaves_of(path),
        });
        let leaves = leaves.collect();
        let parsed = self.parse(&Request { columns: by_json, ..Request::default() }, &leaves, rows)?;
        let mut parsed = parsed.into_iter().flat_map(|parsed| parsed.columns).map(|column| column.values);

        let column = |column: &(String, Form)| match direct(column).and_then(|node| Some((node, decoded.next()?))) {
            Some((node, values)) => typed(node, &values, column.1).map_err(|error| damaged(self.blob, error)),
            None => Ok(parsed.next().unwrap_or_else(|| strings::absent(column.1, rows.map_or(self.rows, <[_]>::len)))),
        };
        columns.iter().map(column).collect()
    }

    pub fn ndjson(&self, sink: &mut dyn FnMut(&[u8])) -> Result<()> {
        match &self.footer.segment {
            Some(segment) => segment.ndjson(self, sink),
            None => self.write_json(&(0..self.metadata.num_columns()).collect(), None, sink),
        }
    }

    /// For each column of a flat file, its values if it is among `leaves`.
    pub fn leaves(&self, leaves: &BTreeSet<usize>, rows: Option<&[u32]>) -> Result<Vec<Option<ArrayRef>>> {
        let batch = self.whole_batch(leaves, rows)?;
        let mut decoded = batch.iter().flat_map(RecordBatch::columns).cloned();
        Ok((0..self.metadata.num_columns())
            .map(|leaf| leaves.contains(&leaf).then(|| decoded.next()).flatten())
            .collect())
    }

    /// Reads some leaves by way of JSON, if there are any.
    pub(super) fn parse(
        &self,
        request: &Request,
        leaves: &BTreeSet<usize>,
        rows: Option<&[u32]>,
    ) -> Result<Option<Parsed>> {
        if leaves.is_empty() {
            return Ok(None);
        }
        let name = &self.blob.file.name;
        let (parsed, ()) =
            records::parse(name, request, |reader| self.write_json(leaves, rows, &mut |block| reader.feed(block)))?;
        parsed.bad.as_ref().map(|bad| Error::bad_file(name, &bad.reason)).map_or(Ok(Some(parsed)), Err)
    }

    /// The values of scalars as they are stored, perhaps as dictionaries, and of structs with one of their members.
    pub(super) fn decode(&self, nodes: &[&Node], rows: Option<&[u32]>) -> Result<Vec<ArrayRef>> {
        let leaf = |node: &Node| Some(node.leaves.start).filter(|_| node.sort != Sort::Struct);
        let coded = self.coded_leaves(&nodes.iter().filter_map(|node| leaf(node)).collect(), rows)?;
        let coded = |node: &Node| coded.get(&leaf(node)?).cloned();
        let others: Vec<_> = nodes.iter().copied().filter(|node| coded(node).is_none()).collect();
        let mut others = self.decode_plain(&others, rows)?.into_iter();
        Ok(nodes.iter().filter_map(|node| coded(node).or_else(|| others.next())).collect())
    }

    fn decode_plain(&self, nodes: &[&Node], rows: Option<&[u32]>) -> Result<Vec<ArrayRef>> {
        let bytes = |leaf: &usize| self.metadata.column(*leaf).compressed_size();
        let leaves = nodes.iter().filter_map(|node| node.leaves.clone().min_by_key(bytes)).collect();
        let Some(batch) = self.whole_batch(&leaves, rows)? else {
            return Ok(nodes.iter().map(|_| strings::absent(Form::Native, 0)).collect());
        };
        let root: ArrayRef = Arc::new(StructArray::from(batch));
        let member = |parent: ArrayRef, name: &String| {
            let parent = parent.as_struct_opt()?;
            let at = parent.fields().find(name)?.0;
            // A member of a null struct is null.
            Some(if parent.null_count() == 0 { parent.column(at).clone() } else { parent.flatten().1.swap_remove(at) })
        };
        let values = nodes.iter().map(|node| node.steps.iter().try_fold(root.clone(), member));
        values.collect::<Option<_>>().ok_or_else(|| Error::bad_file(&self.blob.file.name, "two columns share a name"))
    }

    fn whole_batch(&self, leaves: &BTreeSet<usize>, rows: Option<&[u32]>) -> Result<Option<RecordBatch>> {
        let mut batches = Vec::new();
        self.each_batch(leaves, rows, self.rows, |batch| {
            batches.push(batch);
            Ok(())
        })?;
        match &batches[..] {
            [] | [_] => Ok(batches.pop()),
            [first, ..] => {
                concat_batches(&first.schema(), &batches).map(Some).map_err(|error| damaged(self.blob, error))
            }
        }
    }

    fn write_json(&self, leaves: &BTreeSet<usize>, rows: Option<&[u32]>, sink: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.each_batch(leaves, rows, JSON_BATCH_ROWS, |batch| encode::ndjson(batch, sink))
    }

    fn each_batch(
        &self,
        leaves: &BTreeSet<usize>,
        rows: Option<&[u32]>,
        batch_rows: usize,
        mut visit: impl FnMut(RecordBatch) -> Result<(), ArrowError>,
    ) -> Result<()> {
        if leaves.is_empty() || self.rows == 0 {
            return Ok(());
        }
        let failed = |error| damaged(self.blob, error);
        let metadata = if rows.is_some() { self.footer.paged(self.blob)? } else { &self.footer.arrow };
        let mut builder = ParquetPushDecoderBuilder::new_with_metadata(metadata.clone())
            .with_row_groups(vec![self.number])
            .with_projection(ProjectionMask::leaves(metadata.parquet_schema(), leaves.iter().copied()))
            .with_batch_size(batch_rows.min(rows.map_or(self.rows, <[_]>::len)).max(1));
        if let Some(rows) = rows {
            let ranges = rows.iter().map(|&row| row as usize..row as usize + 1);
            builder = builder.with_row_selection(RowSelection::from_consecutive_ranges(ranges, self.rows));
        }
        let mut decoder = builder.build().map_err(failed)?;
        loop {
            match decoder.try_decode().map_err(failed)? {
                DecodeResult::NeedsData(ranges) => {
                    let bytes = self.blob.ranges(&ranges)?;
                    decoder.push_ranges(ranges, bytes).map_err(failed)?;
                }
                DecodeResult::Data(batch) => visit(batch).map_err(|error| damaged(self.blob, error))?,
                DecodeResult::Finished => return Ok(()),
            }
        }
    }
}

/// From the stored values of a node to the column that their JSON would give.
pub(super) fn typed(node: &Node, values: &ArrayRef, form: Form) -> Result<ArrayRef, ArrowError> {
    if values.logical_null_count() == values.len() {
        return Ok(strings::absent(form, values.len()));
    }
    if let Some(dictionary) = as_dictionary(values) {
        return Ok(Arc::new(dictionary.with_values(typed(node, dictionary.values(), form)?)));
    }
    Ok(match node.sort {
        Sort::Struct => Arc::new(is_not_null(values)?),
        Sort::Whole => cast(values, &DataType::Int64)?,
        Sort::Double => numbers(doubles(values)),
        Sort::Timestamp(unit) => {
            let units = cast(values, &DataType::Int64)?;
            let units = units.as_primitive::<Int64Type>();
            let micros = match unit {
                TimeUnit::Microsecond => units.reinterpret_cast::<TimestampMicrosecondType>(),
                _ => units.unary(|units| micros(units, unit)),
            };
            Arc::new(micros.with_timezone("UTC"))
        }
        Sort::Text => strings::column(&texts(values), form),
        Sort::Boolean | Sort::Collection | Sort::Other => values.clone(),
    })
}

pub(super) fn micros(units: i64, unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => units.saturating_mul(1_000_000),
        TimeUnit::Millisecond => units.saturating_mul(1_000),
        TimeUnit::Microsecond => units,
        TimeUnit::Nanosecond => units.div_euclid(1_000),
    }
}

/// A 32-bit float is the decimal that it prints as.
pub(super) fn doubles(values: &ArrayRef) -> Float64Array {
    let Some(floats) = values.as_primitive_opt::<Float32Type>() else {
        return values.as_primitive::<Float64Type>().clone();
    };
    let mut digits = ryu::Buffer::new();
    floats.iter().map(|float| digits.format(float?).parse::<f64>().ok()).collect()
}

/// JSON has no NaN or infinity. They are text, so that where a number is needed they are failed casts, and counted.
fn numbers(doubles: Float64Array) -> ArrayRef {
    let all_finite = doubles.values().iter().fold(true, |finite, double| finite & double.is_finite());
    if all_finite || doubles.iter().flatten().all(f64::is_finite) {
        return Arc::new(doubles);
    }
    let mut digits = ryu::Buffer::new();
    let mut any =
        |double: f64| [&[STRING_MARK][..usize::from(!double.is_finite())], digits.format(double).as_bytes()].concat();
    Arc::new(doubles.iter().map(|double| double.map(&mut any)).collect::<BinaryViewArray>())
}

pub(super) fn texts(values: &ArrayRef) -> StringViewArray {
    let Some(binary) = values.as_binary_view_opt() else { return values.as_string_view().clone() };
    let valid = binary.clone().to_string_view();
    valid.unwrap_or_else(|_| binary.iter().map(|bytes| bytes.map(encode::text_of)).collect())
}
