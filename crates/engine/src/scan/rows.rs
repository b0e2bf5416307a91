//! The rows of one chunk that are still wanted, and those of their values that have been needed so far.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int64Array, NullArray, RecordBatch, StringViewArray, UInt32Array,
};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use arrow::compute::{FilterBuilder, FilterPredicate};
use arrow::datatypes::{Field, Schema, UInt32Type};
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use itertools::Itertools;
use leeway_columns::{as_dictionary, compact, plain};
use leeway_storage::Form;

use super::Scan;
use super::coded::{choose, is_text, is_true, matching};
use super::comparison::apply;
use super::measure::Reach;
use super::program::{Coding, Dynamic, Slot, Source};
use super::prune::Outcomes;
use crate::Error;
use crate::dynamic::Constraint;
use crate::expr::batch;
use crate::ledger::TRIAL_ROW;
use crate::sources::Part;

/// A join's filter is no longer tried on rows once it has dropped few of them in this many chunks.
const MOST_MISSES: usize = 4;

pub struct Rows {
    scan: Arc<Scan>,
    part: Part,
    count: usize,
    /// Each narrows the rows that the one before it left.
    masks: Vec<(BooleanBuffer, Option<FilterPredicate>)>,
    /// By slot.
    values: Vec<Option<Narrowing>>,
    /// The rows' places in the chunk.
    positions: Option<Narrowing>,
}

/// An array that catches up with the masks only if it is needed again.
#[derive(Clone)]
struct Narrowing {
    array: ArrayRef,
    masks_applied: usize,
}

impl Rows {
    /// The rows that pass every filter, static and dynamic, if there are any.
    pub async fn select(scan: &Arc<Scan>, part: &Part) -> Result<Option<Rows>> {
        let tally = &scan.tally;
        let Some(mut filters) = Rows::undecided_filters(scan, part).await? else {
            tally.skip(part, 1);
            return Ok(None);
        };
        let part = &scan.fetch(part, &mut filters).await?;
        tally.files_read.lock().insert(part.chunk.file().to_owned());
        tally.chunks_read.add(1);
        tally.rows_read.add(part.chunk.rows());
        // Cached chunks never wait, and would keep both cancellation and other queries waiting.
        tokio::task::yield_now().await;
        Rows::sift(scan, part, filters).await
    }

    /// The rows that pass the filters in these slots, and the dynamic ones.
    pub async fn sift(scan: &Arc<Scan>, part: &Part, filters: Vec<usize>) -> Result<Option<Rows>> {
        if part.chunk.rows() == 0 {
            return Ok(None);
        }
        let mut rows = Rows::first(scan, part, part.chunk.rows());
        for slot in filters {
            rows.filter(slot).await?;
            if rows.count == 0 {
                return Ok(None);
            }
        }
        for dynamic in &scan.program.dynamic {
            rows.constrain(dynamic).await?;
            if rows.count == 0 {
                return Ok(None);
            }
        }
        Ok(Some(rows))
    }

    /// The slots of the filters that some rows may fail. None if it is known that no row passes.
    async fn undecided_filters(scan: &Arc<Scan>, part: &Part) -> Result<Option<Vec<usize>>> {
        if !scan.may_be_wanted(Reach::Chunk, part) {
            return Ok(None);
        }
        let program = &scan.program;
        let mut undecided = Vec::new();
        for filter in &program.filters {
            let outcomes = filter.test.outcomes(part);
            if !outcomes.yes {
                return Ok(None);
            } else if program.slots[filter.slot].uniform && part.chunk.sole_source_file().is_some() {
                let mut sample = Rows::first(scan, part, 1);
                sample.filter(filter.slot).await?;
                if sample.count == 0 {
                    return Ok(None);
                }
            } else if outcomes != Outcomes::ALWAYS {
                undecided.push(filter);
            }
        }
        for filter in &undecided {
            if let Some((stored, values)) = &filter.lookup
                && let Some(path) = stored.path(part)
                && !part.chunk.may_hold(path, values).await.map_err(Error::from)?
            {
                return Ok(None);
            }
        }
        Ok(Some(undecided.into_iter().map(|filter| filter.slot).collect()))
    }

    fn first(scan: &Arc<Scan>, part: &Part, count: usize) -> Rows {
        let values = vec![None; scan.program.slots.len()];
        Rows { scan: scan.clone(), part: part.clone(), count, masks: Vec::new(), values, positions: None }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    async fn filter(&mut self, slot: usize) -> Result<()> {
        self.load(&[slot]).await?;
        let tests = self.get(slot)?;
        self.keep(matching(&tests, is_true)?);
        Ok(())
    }

    async fn constrain(&mut self, dynamic: &Dynamic) -> Result<()> {
        let Some(constraint) = dynamic.filter.current() else { return Ok(()) };
        if dynamic.misses.load(Ordering::Relaxed) >= MOST_MISSES {
            return Ok(());
        }
        let before = self.count;
        // The first key settles most rows, so the others are read only for what it leaves.
        self.load(&dynamic.keys[..1]).await?;
        let first = self.get(dynamic.keys[0])?;
        self.keep(matching(&first, |values| constraint.test(std::slice::from_ref(values)))?);
        if self.count > 0 && dynamic.keys.len() > 1 {
            let keys = self.fetch(&dynamic.keys).await?;
            self.keep(constraint.test(&keys)?);
        }
        if matches!(*constraint, Constraint::Keys(_)) && self.count > before / 2 {
            dynamic.misses.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn keep(&mut self, mask: BooleanBuffer) {
        let count = mask.count_set_bits();
        if count < self.count {
            self.count = count;
            self.masks.push((mask, None));
        }
    }

    pub fn keep_first(&mut self, count: usize) {
        if count < self.count {
            self.keep(BooleanBuffer::collect_bool(self.count, |row| row < count));
        }
    }

    /// Lets go of the rows that were dropped, before these are held for long.
    pub fn shrink(&mut self) -> Result<()> {
        for slot in 0..self.values.len() {
            if self.values[slot].is_some() {
                let array = plain(&self.get(slot)?)?;
                let array = self.compact(&array)?;
                self.values[slot] = Some(Narrowing { array, masks_applied: 0 });
            }
        }
        self.positions =
            self.positions()?.map(|rows| Narrowing { array: Arc::new(UInt32Array::new(rows, None)), masks_applied: 0 });
        self.masks.clear();
        Ok(())
    }

    pub fn duplicate(&self) -> Rows {
        let masks = self.masks.iter().map(|(mask, _)| (mask.clone(), None)).collect();
        let (values, positions) = (self.values.clone(), self.positions.clone());
        Rows { masks, values, positions, ..Rows::first(&self.scan, &self.part, self.count) }
    }

    /// What the scan's shape groups by. They may be dictionaries.
    pub async fn keys(&mut self) -> Result<Vec<ArrayRef>> {
        self.fetch_coded(&self.scan.clone().program.keys).await
    }

    /// They may be dictionaries.
    pub async fn outputs(&mut self) -> Result<Vec<ArrayRef>> {
        self.fetch_coded(&self.scan.clone().program.outputs).await
    }

    pub async fn some_outputs(&mut self, places: &[usize]) -> Result<Vec<ArrayRef>> {
        self.fetch(&places.iter().map(|place| self.scan.program.outputs[*place]).collect_vec()).await
    }

    /// An output's least and greatest value, if the chunk's bounds tell them. Bounds do not tell the sign of a zero.
    pub fn extremes(&self, place: usize) -> Option<ArrayRef> {
        let measure = self.scan.program.measure(self.scan.program.outputs[place]).filter(|_| self.masks.is_empty())?;
        let (least, greatest) = measure.range(&self.part).filter(|_| !self.part.chunk.is_live())?.ends?;
        let ty = self.scan.outputs.schema().field(place).data_type();
        ScalarValue::iter_to_array([least, greatest]).ok().filter(|ends| ends.data_type() == ty && !ty.is_floating())
    }

    pub async fn finish(mut self) -> Result<RecordBatch> {
        let scan = self.scan.clone();
        let columns = self.fetch(&scan.program.outputs).await?.iter().map(|array| self.compact(array)).try_collect()?;
        batch(scan.outputs.schema().clone(), columns, self.count)
    }

    /// The same, but its dictionaries are left as they are.
    pub async fn finish_coded(mut self) -> Result<RecordBatch> {
        let columns = self.outputs().await?;
        let fields = columns.iter().map(|column| Field::new("", column.data_type().clone(), true));
        batch(Arc::new(Schema::new(fields.collect_vec())), columns, self.count)
    }

    /// A few texts should not keep a whole chunk's alive, nor be charged for them by a sort.
    fn compact(&self, array: &ArrayRef) -> Result<ArrayRef> {
        Ok(if self.count > self.part.chunk.rows() / 4 { array.clone() } else { compact(array)? })
    }

    pub async fn fetch(&mut self, slots: &[usize]) -> Result<Vec<ArrayRef>> {
        Ok(self.fetch_coded(slots).await?.iter().map(plain).try_collect()?)
    }

    async fn fetch_coded(&mut self, slots: &[usize]) -> Result<Vec<ArrayRef>> {
        self.load(slots).await?;
        slots.iter().map(|slot| self.get(*slot)).collect()
    }

    /// Fills these slots and those that they read. All that must come from storage comes in one call.
    async fn load(&mut self, slots: &[usize]) -> Result<()> {
        let scan = self.scan.clone();
        let source = |slot: usize| &scan.program.slots[slot].source;
        let mut missing = vec![false; self.values.len()];
        let mut pending = slots.to_vec();
        while let Some(slot) = pending.pop() {
            if self.values[slot].is_none() && !std::mem::replace(&mut missing[slot], true) {
                pending.extend(source(slot).inputs());
            }
        }
        let missing = missing.iter().positions(|missing| *missing).collect_vec();

        self.read(&missing).await?;
        for slot in missing {
            // Row ids are mostly there to be blamed, and are made when that comes to pass.
            if self.values[slot].is_none() && !matches!(source(slot), Source::Row) {
                let array = self.compute(source(slot))?;
                self.set(slot, array);
            }
        }
        Ok(())
    }

    /// Fills those of these slots that storage has.
    async fn read(&mut self, slots: &[usize]) -> Result<()> {
        let (scan, mut waiting, mut requests) = (self.scan.clone(), Vec::new(), Vec::new());
        for slot in slots {
            let Slot { source: Source::Stored(stored), coding, .. } = &scan.program.slots[*slot] else { continue };
            let Some((path, form)) = stored.request(&self.part) else { continue };
            let as_text = || form == Form::Verbatim || form == Form::Native && is_text(&self.part, &path);
            if *coding == Coding::Always || *coding == Coding::IfText && as_text() {
                self.part.chunk.favor_dictionary(&path, form);
            }
            waiting.push(*slot);
            requests.push((path, form));
        }
        if !requests.is_empty() {
            let positions = self.positions()?;
            let fetched = self.part.chunk.read(&requests, positions.as_deref()).await.map_err(Error::from)?;
            scan.tally.bytes_read.add(fetched.bytes_read as usize);
            waiting.into_iter().zip(fetched.columns).for_each(|(slot, array)| self.set(slot, array));
        }
        Ok(())
    }

    fn compute(&mut self, source: &Source) -> Result<ArrayRef> {
        let repeat = |text: &str| ScalarValue::Utf8View(Some(text.to_owned())).to_array_of_size(self.count);
        match source {
            Source::Stored(_) => Ok(Arc::new(NullArray::new(self.count))),
            Source::Index => repeat(self.part.chunk.index()),
            Source::File => match self.part.chunk.sole_source_file() {
                Some(file) => repeat(file),
                None => {
                    let positions = self.positions()?;
                    let row = |at: usize| positions.as_ref().map_or(at, |positions| positions[at] as usize);
                    let files = (0..self.count).map(|at| self.part.chunk.source_file(row(at)));
                    Ok(Arc::new(StringViewArray::from_iter_values(files)))
                }
            },
            Source::Row => {
                let first = self.part.first_row_id();
                Ok(Arc::new(match self.positions()? {
                    positions if self.part.chunk.is_live() => {
                        let row = |at: usize| positions.as_ref().map_or(at, |positions| positions[at] as usize);
                        (0..self.count).map(|at| first + self.part.chunk.row_offset(row(at))).collect()
                    }
                    Some(positions) => {
                        Int64Array::from(positions.iter().map(|row| first + i64::from(*row)).collect_vec())
                    }
                    None => Int64Array::from((first..first + self.count as i64).collect_vec()),
                }))
            }
            Source::Choice { tests, values } => {
                let tests = tests.iter().map(|test| matching(&self.get(*test)?, is_true));
                choose(&tests.collect::<Result<Vec<_>>>()?, values, self.count)
            }
            Source::Computed { inputs, value, sole_input } => {
                if let Some(sole) = sole_input
                    && let Some(dictionary) = as_dictionary(&self.get(*sole)?)
                    && let distinct = dictionary.values()
                    && distinct.len() <= self.count
                {
                    let trial = || Arc::new(Int64Array::from_value(TRIAL_ROW, distinct.len())) as ArrayRef;
                    let inputs = inputs.iter().map(|input| if input == sole { distinct.clone() } else { trial() });
                    // A value that fails must be looked at row by row, since it may be in no row that is left.
                    if let Ok(values) = apply(value, inputs.collect(), distinct.len()) {
                        return Ok(Arc::new(dictionary.with_values(values)));
                    }
                }
                let inputs = inputs.iter().map(|input| Ok(plain(&self.get(*input)?)?)).collect::<Result<_>>()?;
                apply(value, inputs, self.count)
            }
        }
    }

    fn set(&mut self, slot: usize, array: ArrayRef) {
        self.values[slot] = Some(Narrowing { array, masks_applied: self.masks.len() });
    }

    fn get(&mut self, slot: usize) -> Result<ArrayRef> {
        if self.values[slot].is_none() && matches!(self.scan.program.slots[slot].source, Source::Row) {
            let ids = self.compute(&Source::Row)?;
            self.set(slot, ids);
        }
        let held = self.values[slot].as_mut().ok_or_else(|| internal_datafusion_err!("slot {slot} is not loaded"))?;
        held.catch_up(&mut self.masks)
    }

    /// None while they are the whole chunk.
    fn positions(&mut self) -> Result<Option<ScalarBuffer<u32>>> {
        if let (None, Some((first, _))) = (&self.positions, self.masks.first()) {
            let array = Arc::new(UInt32Array::from(first.set_indices_u32().collect_vec()));
            self.positions = Some(Narrowing { array, masks_applied: 1 });
        }
        let Some(positions) = &mut self.positions else { return Ok(None) };
        Ok(Some(positions.catch_up(&mut self.masks)?.as_primitive::<UInt32Type>().values().clone()))
    }
}

impl Narrowing {
    fn catch_up(&mut self, masks: &mut [(BooleanBuffer, Option<FilterPredicate>)]) -> Result<ArrayRef> {
        for (mask, predicate) in &mut masks[self.masks_applied..] {
            let build = || FilterBuilder::new(&BooleanArray::from(mask.clone())).optimize().build();
            self.array = predicate.get_or_insert_with(build).filter(&self.array)?;
        }
        self.masks_applied = masks.len();
        Ok(self.array.clone())
    }
}
