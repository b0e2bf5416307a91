//! Numbers the distinct keys that a scan meets. Keys that come as dictionaries are hashed once a chunk, not once a row.

use arrow::array::{Array, ArrayRef, UInt16Array};
use arrow::buffer::ScalarBuffer;
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use itertools::Itertools;
use leeway_columns::{Dictionary, KeyTable, as_dictionary, plain, to_dictionary};

/// Keys that came plain are no longer made into dictionaries once that has been in vain for this many chunks.
const MOST_MISSES: usize = 2;

pub struct Interner {
    schema: SchemaRef,
    table: Table,
    misses: usize,
    /// Each row's group, in the last chunk, unless that is still to be found from `cells`.
    indices: Vec<usize>,
    cells: Option<Cells>,
}

/// Ours is the faster, but takes only the commonest types.
enum Table {
    Ours(KeyTable),
    Stock(Box<dyn GroupValues>),
}

/// Each combination of the keys of a chunk's dictionaries is a cell.
struct Cells {
    of_rows: ScalarBuffer<u16>,
    /// How many rows each has.
    sizes: Vec<u32>,
    /// The groups of those that have any.
    groups: Vec<usize>,
}

impl Interner {
    pub fn new(schema: SchemaRef) -> Result<Interner> {
        let table = match KeyTable::new(schema.fields().iter().map(|field| field.data_type().clone()).collect()) {
            Some(table) => Table::Ours(table),
            None => Table::Stock(new_group_values(schema.clone(), &GroupOrdering::None)?),
        };
        Ok(Interner { schema, table, misses: 0, indices: Vec::new(), cells: None })
    }

    pub fn groups(&self) -> usize {
        match &self.table {
            Table::Ours(table) => table.groups(),
            Table::Stock(table) => table.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.table {
            Table::Ours(table) => table.bytes(),
            Table::Stock(table) => table.size(),
        }
    }

    /// The group of each row that was last interned.
    pub fn indices(&mut self) -> &[usize] {
        if let Some(Cells { of_rows, sizes, groups }) = self.cells.take() {
            let mut by_cell = vec![0; sizes.len()];
            sizes.iter().positions(|size| *size > 0).zip(groups).for_each(|(cell, group)| by_cell[cell] = group);
            self.indices.clear();
            self.indices.extend(of_rows.iter().map(|cell| by_cell[usize::from(*cell)]));
        }
        &self.indices
    }

    /// Some groups, and how many of those rows are in each, if that is known without `indices`.
    pub fn sizes(&self) -> Option<(&[usize], impl Iterator<Item = i64>)> {
        let Cells { sizes, groups, .. } = self.cells.as_ref()?;
        Some((groups, sizes.iter().filter(|size| **size > 0).map(|size| i64::from(*size))))
    }

    /// Gives the keys of the groups, and starts afresh.
    pub fn take(&mut self) -> Result<Vec<ArrayRef>> {
        match std::mem::replace(&mut self.table, Interner::new(self.schema.clone())?.table) {
            Table::Ours(mut table) => Ok(table.take()?),
            Table::Stock(mut table) => table.emit(EmitTo::All),
        }
    }

    pub fn intern(&mut self, keys: &[ArrayRef]) -> Result<()> {
        // A text costs as much to number for its chunk as for good.
        let is_hopeful = |key: &ArrayRef| self.misses < MOST_MISSES && !key.data_type().is_string();
        let coded = keys
            .iter()
            .map(|key| as_dictionary(key).cloned().or_else(|| is_hopeful(key).then(|| to_dictionary(key))?));
        let coded = coded.collect::<Option<Vec<_>>>().unwrap_or_default();
        let cells = coded.iter().try_fold(1_usize, |cells, key| cells.checked_mul(key.values().len()));
        self.cells = match (&coded[..], cells) {
            ([first, rest @ ..], Some(cells)) if cells <= (4 * first.len()).min(u16::MAX.into()) => {
                Some(self.intern_cells(first, rest, cells)?)
            }
            _ => {
                self.misses += 1;
                self.table.intern(&keys.iter().map(plain).collect::<Result<Vec<_>, _>>()?, &mut self.indices)?;
                None
            }
        };
        Ok(())
    }

    fn intern_cells(&mut self, first: &Dictionary, rest: &[Dictionary], cells: usize) -> Result<Cells> {
        let of_rows = rest.iter().fold(first.keys().values().clone(), |so_far, dictionary| {
            let width = dictionary.values().len() as u16;
            so_far.iter().zip(dictionary.keys().values()).map(|(cell, key)| cell * width + key).collect()
        });
        let (sizes, mut groups, mut stride) = (histogram(&of_rows, cells), Vec::new(), cells);
        let filled = sizes.iter().positions(|size| *size > 0).collect_vec();
        let keys = [first].into_iter().chain(rest).map(|dictionary| {
            let width = dictionary.values().len();
            stride /= width;
            let keys = UInt16Array::from_iter_values(filled.iter().map(|cell| (cell / stride % width) as u16));
            take(dictionary.values(), &keys, None)
        });
        self.table.intern(&keys.collect::<Result<Vec<_>, _>>()?, &mut groups)?;
        Ok(Cells { of_rows, sizes, groups })
    }
}

impl Table {
    fn intern(&mut self, keys: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()> {
        groups.clear();
        match self {
            Table::Ours(table) => table.intern(&keys.iter().map(AsRef::as_ref).collect_vec(), 0..keys[0].len(), groups),
            Table::Stock(table) => table.intern(keys, groups)?,
        }
        Ok(())
    }
}

/// Rows take turns among a few counters, since most are in the cell of the one before, and would wait for its count.
fn histogram(cells_of_rows: &[u16], cells: usize) -> Vec<u32> {
    const TURNS: usize = 4;
    let (mut counts, (rounds, rest)) = (vec![[0; TURNS]; cells], cells_of_rows.as_chunks::<TURNS>());
    for round in rounds.iter().map(|round| &round[..]).chain([rest]) {
        round.iter().enumerate().for_each(|(turn, cell)| counts[usize::from(*cell)][turn] += 1);
    }
    counts.iter().map(|turns| turns.iter().sum()).collect()
}
