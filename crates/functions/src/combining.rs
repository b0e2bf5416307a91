//! Kernels for subsearches and `graphlookup`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, ListArray, StructArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use leeway_values::Type;

use crate::arrays::{list, span};
use crate::arrow_type;
use crate::kernel::{Argument, Bound, Call, kernel};

pub fn bind(name: &str, _: &[Argument], returns: &Type) -> Bound {
    match name {
        // The value of a scalar subsearch, given how many rows it had.
        "only_row" => kernel(|call| {
            let counts = call.integer(1)?;
            match (0..call.rows).filter_map(|row| counts.get(row)).find(|count| *count > 1) {
                Some(count) => Err(format!("a subsearch that stands for one value gave {count} rows")),
                None => call.array(0),
            }
        }),
        "traverse" => {
            let reached = returns.element().and_then(Type::element).map(arrow_type);
            let reached = reached.ok_or("traverse gives arrays of arrays")?;
            kernel(move |call| traverse(call, &reached))
        }
        _ => Ok(None),
    }
}

/// `traverse(starts, nodes, max_depth, both_ways)`: for each start, a JSON array of keys, the documents that it reaches.
/// A node is a struct of the keys that lead to it, the keys that it leads to, and its document.
fn traverse(call: &mut Call, reached: &DataType) -> Result<ArrayRef, String> {
    let (starts, nodes) = (call.read::<ListArray>(0)?, call.read::<ListArray>(1)?);
    let (max_depth, both_ways) = (call.integer(2)?, call.boolean(3)?);
    let all_nodes = nodes.array().values().as_struct();
    let (mut found, mut depths, mut per_start, mut per_row) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in 0..call.rows {
        let graph = Graph::new(all_nodes, within(nodes.array(), nodes.position(row)), both_ways.get(row) == Some(true));
        let starts: Vec<_> = keys(starts.array(), starts.position(row)).collect();
        per_row.push(starts.len());
        for start in starts {
            let start: Vec<Option<String>> = serde_json::from_str(start).map_err(|error| error.to_string())?;
            let visited =
                graph.search(start.iter().flatten().map(String::as_str).collect(), max_depth.get(row).unwrap_or(0));
            if found.len() + visited.len() > MAX_REACHED {
                return Err(format!(
                    "graphlookup reached more than {MAX_REACHED} documents; lower maxDepth or add a filter"
                ));
            }
            per_start.push(visited.len());
            found.extend(visited.iter().map(|(node, _)| *node as u32));
            depths.extend(visited.iter().map(|(_, depth)| *depth));
        }
    }
    let documents = documents(all_nodes.column(2), found, depths, reached).map_err(|error| error.to_string())?;
    let by_start = list(OffsetBuffer::from_lengths(per_start), documents, None)?;
    Ok(Arc::new(list(OffsetBuffer::from_lengths(per_row), Arc::new(by_start), None)?))
}

const MAX_REACHED: usize = 20_000_000;

struct Graph<'a> {
    /// The columns whose keys a node passes on.
    onward: Vec<&'a ListArray>,
    by_key: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Graph<'a> {
    fn new(all_nodes: &'a StructArray, nodes: std::ops::Range<usize>, both_ways: bool) -> Graph<'a> {
        let (to, from) = (all_nodes.column(0).as_list(), all_nodes.column(1).as_list());
        let (inward, onward) = if both_ways { (vec![to, from], vec![from, to]) } else { (vec![to], vec![from]) };
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for node in nodes {
            inward
                .iter()
                .flat_map(|column| keys(column, Some(node)))
                .for_each(|key| by_key.entry(key).or_default().push(node));
        }
        Graph { onward, by_key }
    }

    /// Breadth first: each node once, with its depth, and in source order within a depth.
    fn search<'k>(&self, mut frontier: Vec<&'k str>, max_depth: i64) -> Vec<(usize, i64)>
    where
        'a: 'k,
    {
        let (mut visited, mut seen, mut followed) = (Vec::new(), HashSet::new(), HashSet::new());
        for depth in 0..=max_depth {
            let matches = frontier.iter().filter(|key| followed.insert(**key)).filter_map(|key| self.by_key.get(key));
            let mut level: Vec<_> = matches.flatten().copied().filter(|node| seen.insert(*node)).collect();
            if level.is_empty() {
                break;
            }
            level.sort_unstable();
            frontier =
                level.iter().flat_map(|node| self.onward.iter().flat_map(|column| keys(column, Some(*node)))).collect();
            visited.extend(level.into_iter().map(|node| (node, depth)));
        }
        visited
    }
}

fn within(lists: &ListArray, row: Option<usize>) -> std::ops::Range<usize> {
    row.filter(|row| lists.is_valid(*row)).map_or(0..0, |row| span(lists.offsets(), row))
}

fn keys(lists: &ListArray, row: Option<usize>) -> impl Iterator<Item = &str> {
    let texts = lists.values().as_string_view();
    within(lists, row).filter(|index| texts.is_valid(*index)).map(|index| texts.value(index))
}

/// The documents found, with their depths if the result has one member more.
fn documents(all: &ArrayRef, found: Vec<u32>, depths: Vec<i64>, ty: &DataType) -> Result<ArrayRef, ArrowError> {
    let DataType::Struct(fields) = ty else { return Err(ArrowError::SchemaError("traverse gives structs".into())) };
    let mut members = arrow::compute::take(all, &UInt32Array::from(found), None)?.as_struct().columns().to_vec();
    members.push(Arc::new(Int64Array::from(depths)));
    members.truncate(fields.len());
    Ok(Arc::new(StructArray::try_new(fields.clone(), members, None)?))
}
