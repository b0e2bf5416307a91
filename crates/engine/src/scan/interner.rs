//! Numbers the distinct keys that a scan meets. Keys that come as dictionaries are hashed once a chunk, not once a row.

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use itertools::Itertools;
use leeway_storage::{Dictionary, to_dictionary};

use super::coded::{as_dictionary, plain};

/// Keys that came plain are no longer made into dictionaries once that has been in vain for this many chunks.
const MOST_MISSES: usize = 2;

pub struct Interner {
    schema: SchemaRef,
    groups: Box<dyn GroupValues>,
    misses: usize,
    /// Each row's group, in the last chunk.
    indices: Vec<usize>,
}

impl Interner {
    pub fn new(schema: SchemaRef) -> Result<Interner> {
        let groups = new_group_values(schema.clone(), &GroupOrdering::None)?;
        Ok(Interner { schema, groups, misses: 0, indices: Vec::new() })
    }

    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        self.groups.size()
    }

    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Gives the keys of the groups, and starts afresh.
    pub fn take(&mut self) -> Result<Vec<ArrayRef>> {
        let fresh = new_group_values(self.schema.clone(), &GroupOrdering::None)?;
        std::mem::replace(&mut self.groups, fresh).emit(EmitTo::All)
    }

    pub fn intern(&mut self, keys: &[ArrayRef]) -> Result<()> {
        let hopeful = self.misses < MOST_MISSES;
        let coded =
            keys.iter().map(|key| as_dictionary(key).cloned().or_else(|| hopeful.then(|| to_dictionary(key))?));
        let coded = coded.collect::<Option<Vec<_>>>().unwrap_or_default();
        let cells = coded.iter().try_fold(1_usize, |cells, key| cells.checked_mul(key.values().len()));
        match (&coded[..], cells) {
            ([first, rest @ ..], Some(cells)) if cells <= (4 * first.len()).min(u32::MAX as usize) => {
                self.intern_cells(first, rest, cells)
            }
            _ => {
                self.misses += 1;
                self.groups.intern(&keys.iter().map(plain).collect::<Result<Vec<_>>>()?, &mut self.indices)
            }
        }
    }

    /// Each combination of the dictionaries' keys is a cell. One row stands for each cell that has any.
    fn intern_cells(&mut self, first: &Dictionary, rest: &[Dictionary], cells: usize) -> Result<()> {
        const EMPTY: u32 = u32::MAX;
        self.indices.clear();
        self.indices.extend(first.keys().values().iter().map(|key| usize::from(*key)));
        for dictionary in rest {
            let width = dictionary.values().len();
            for (cell, key) in self.indices.iter_mut().zip(dictionary.keys().values()) {
                *cell = *cell * width + usize::from(*key);
            }
        }
        let mut table = vec![EMPTY; cells];
        for (cell, row) in self.indices.iter().zip(0..) {
            table[*cell] = row;
        }
        let rows = UInt32Array::from(table.iter().copied().filter(|row| *row != EMPTY).collect_vec());
        let values = |dictionary: &Dictionary| take(dictionary.values(), &take(dictionary.keys(), &rows, None)?, None);
        let keys: Vec<_> = [first].into_iter().chain(rest).map(values).try_collect()?;
        let mut groups = Vec::new();
        self.groups.intern(&keys, &mut groups)?;
        for (cell, group) in table.iter_mut().filter(|row| **row != EMPTY).zip(groups) {
            *cell = group as u32;
        }
        for index in &mut self.indices {
            *index = table[*index] as usize;
        }
        Ok(())
    }
}
