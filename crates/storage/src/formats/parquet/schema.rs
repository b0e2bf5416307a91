//! A file's columns, by the dotted paths that queries name.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef, Fields, Schema, SchemaRef, TimeUnit};
use foldhash::{HashMap, HashSet};
use leeway_values::{ancestors, is_below};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::statistics::Statistics;

/// The key of a note, in a field's metadata, on how to write it as JSON.
pub const NOTE: &str = "leeway";
pub const UUID: &str = "uuid";
/// The column has no value in the whole file, so only a written null shows that it is there.
pub const ALWAYS_NULL: &str = "null";

pub struct Layout {
    /// The types to decode into.
    pub schema: SchemaRef,
    /// Every field that is in no list or map, parents first.
    pub nodes: Vec<Node>,
    pub leaf_types: Vec<DataType>,
    /// The nodes that alone hold the values of their path, and are not read by way of JSON.
    direct: HashMap<String, usize>,
}

pub struct Node {
    pub path: String,
    /// The names of the fields that lead to it.
    pub steps: Vec<String>,
    pub leaves: Range<usize>,
    pub sort: Sort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Struct,
    /// A list or a map.
    Collection,
    Whole,
    Double,
    Boolean,
    Timestamp(TimeUnit),
    Text,
    /// Any other scalar.
    Other,
}

impl Layout {
    pub fn of(metadata: &ParquetMetaData) -> Result<Layout, ParquetError> {
        let written = parquet_to_arrow_schema(metadata.file_metadata().schema_descr(), None)?;
        let mut walk = Walk { metadata, leaf_types: Vec::new(), nodes: Vec::new() };
        let schema = Arc::new(Schema::new(walk.fields(written.fields(), Some(&[]))));
        Ok(Layout { schema, direct: direct(&walk.nodes), nodes: walk.nodes, leaf_types: walk.leaf_types })
    }

    pub fn direct(&self, path: &str) -> Option<&Node> {
        self.direct.get(path).map(|&at| &self.nodes[at])
    }

    /// The leaves that hold anything at or below a path.
    pub fn leaves_of(&self, path: &str) -> BTreeSet<usize> {
        self.nodes.iter().filter(|node| node.holds(path)).flat_map(|node| node.leaves.clone()).collect()
    }
}

impl Node {
    pub fn holds(&self, path: &str) -> bool {
        self.path == path || is_below(&self.path, path) || self.sort == Sort::Collection && is_below(path, &self.path)
    }

    /// The paths that only the dots in its own name pass through.
    pub fn dotted_ancestors(&self) -> impl Iterator<Item = &str> {
        let name_start = self.path.len() - self.steps.last().map_or(0, String::len);
        ancestors(&self.path).filter(move |ancestor| ancestor.len() >= name_start)
    }
}

fn direct(nodes: &[Node]) -> HashMap<String, usize> {
    let mut seen = HashSet::default();
    let shared: HashSet<_> = nodes.iter().map(|node| node.path.as_str()).filter(|path| !seen.insert(*path)).collect();
    let dotted: HashSet<_> = nodes.iter().flat_map(Node::dotted_ancestors).collect();
    let collections = nodes.iter().filter(|node| node.sort == Sort::Collection);
    let collections: HashSet<_> = collections.map(|node| node.path.as_str()).collect();
    let is_direct = |node: &Node| {
        let path = node.path.as_str();
        let is_simple = match node.sort {
            Sort::Collection | Sort::Other => false,
            Sort::Struct => !node.leaves.is_empty() && !dotted.contains(path),
            _ => true,
        };
        is_simple && !shared.contains(path) && !ancestors(path).any(|ancestor| collections.contains(ancestor))
    };
    nodes.iter().enumerate().filter(|(_, node)| is_direct(node)).map(|(at, node)| (node.path.clone(), at)).collect()
}

/// Goes through the fields in the order of the file's leaves.
struct Walk<'a> {
    metadata: &'a ParquetMetaData,
    leaf_types: Vec<DataType>,
    nodes: Vec<Node>,
}

impl Walk<'_> {
    /// `parents` is `None` inside a list or a map.
    fn fields(&mut self, fields: &Fields, parents: Option<&[String]>) -> Fields {
        fields.iter().map(|field| self.field(field, parents)).collect()
    }

    fn field(&mut self, field: &FieldRef, parents: Option<&[String]>) -> FieldRef {
        let (position, first_leaf) = (self.nodes.len(), self.leaf_types.len());
        let steps = parents.map(|parents| [parents, std::slice::from_ref(field.name())].concat());
        let (ty, sort) = match field.data_type() {
            DataType::Struct(members) => (DataType::Struct(self.fields(members, steps.as_deref())), Sort::Struct),
            DataType::List(element) => (DataType::List(self.field(element, None)), Sort::Collection),
            DataType::Map(entries, sorted) => (DataType::Map(self.field(entries, None), *sorted), Sort::Collection),
            scalar => self.scalar(scalar),
        };
        self.leaf_types.extend((!ty.is_nested()).then(|| ty.clone()));
        let note = if ty.is_nested() { None } else { self.note(first_leaf, steps.is_some()) };
        if let Some(steps) = steps {
            self.nodes.insert(
                position,
                Node { path: steps.join("."), steps, leaves: first_leaf..self.leaf_types.len(), sort },
            );
        }
        let metadata = note.map(|note| (NOTE.to_owned(), note.to_owned())).into_iter().collect();
        Arc::new(field.as_ref().clone().with_data_type(ty).with_metadata(metadata))
    }

    fn note(&self, leaf: usize, outside_collections: bool) -> Option<&'static str> {
        let is_null = |group: &RowGroupMetaData| {
            let nulls = group.columns().get(leaf).and_then(|column| column.statistics()?.null_count_opt());
            nulls == Some(group.num_rows() as u64)
        };
        match self.metadata.file_metadata().schema_descr().columns().get(leaf)?.logical_type_ref() {
            Some(LogicalType::Unknown) if outside_collections => Some(ALWAYS_NULL),
            _ if outside_collections && self.metadata.row_groups().iter().all(is_null) => Some(ALWAYS_NULL),
            Some(LogicalType::Uuid) => Some(UUID),
            _ => None,
        }
    }

    fn scalar(&self, ty: &DataType) -> (DataType, Sort) {
        let (leaf, schema) = (self.leaf_types.len(), self.metadata.file_metadata().schema_descr());

        let is_int96 = schema.columns().get(leaf).is_some_and(|column| column.physical_type() == Physical::INT96);
        let sort = match ty {
            // Nanoseconds would overflow after the year 2262.
            _ if is_int96 => {
                return (DataType::Timestamp(TimeUnit::Microsecond, None), Sort::Timestamp(TimeUnit::Microsecond));
            }
            DataType::Utf8 => return (DataType::Utf8View, Sort::Text),
            DataType::Binary => return (DataType::BinaryView, Sort::Text),
            DataType::UInt64 if !self.fits_signed(leaf) => Sort::Other,
            _ if ty.is_integer() => Sort::Whole,
            DataType::Float32 | DataType::Float64 => Sort::Double,
            DataType::Boolean => Sort::Boolean,
            DataType::Timestamp(unit, _) => Sort::Timestamp(*unit),
            _ => Sort::Other,
        };
        (ty.clone(), sort)
    }

    fn fits_signed(&self, leaf: usize) -> bool {
        self.metadata.row_groups().iter().all(|group| match group.columns().get(leaf).and_then(|c| c.statistics()) {
            Some(Statistics::Int64(bits)) => [bits.min_opt(), bits.max_opt()].iter().all(|end| *end >= Some(&0)),
            _ => false,
        })
    }
}
