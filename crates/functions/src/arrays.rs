//! Functions that build arrays or pick from them. They move elements by position, so they serve every element type.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, NullBufferBuilder, UInt32Array, new_empty_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, take};
use arrow::datatypes::{DataType, Field};
use arrow::row::{RowConverter, SortField};
use leeway_values::Type;
use leeway_values::pattern::Pattern;

use crate::cast::{Rule, cast};
use crate::kernel::{Argument, Bound, Call, Compiled, Reader, kernel};
use crate::layout::arrow_type;

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    let returns = returns.clone();
    match name {
        "array" => kernel(move |call| array(call, returns.element().unwrap_or(&Type::Null))),
        "array_length" => kernel(|call| {
            let lists = Lists(call.read(0)?);
            call.map(|row| Some(lists.get(row)?.len() as i64))
        }),
        "mvappend" => kernel(move |call| append(call, &returns)),
        "mvdedup" => kernel(dedup),
        "mvindex" if arguments.len() == 2 => kernel(element),
        "mvindex" => kernel(range),
        "mvjoin" => kernel(join),
        "mvzip" => kernel(zip),
        "mvfind" => find(Compiled::new(arguments, 1, Pattern::new)?),
        "split" => kernel(|call| {
            let (text, delimiter) = (call.text(0)?, call.text(1)?);
            call.map(|row| {
                let (text, delimiter) = (text.get(row)?, delimiter.get(row)?);
                let keeps_empty = !text.is_empty() && !delimiter.is_empty();
                Some(text.split(delimiter).filter(|part| keeps_empty || !part.is_empty()).collect::<Vec<_>>())
            })
        }),
        _ => Ok(None),
    }
}

/// Where one row's elements are among those of all rows.
pub(crate) fn span(offsets: &OffsetBuffer<i32>, row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

pub(crate) fn list(
    offsets: OffsetBuffer<i32>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ListArray, String> {
    let field = Field::new_list_field(elements.data_type().clone(), true);
    ListArray::try_new(field.into(), offsets, elements, nulls).map_err(|error| error.to_string())
}

struct Lists(Reader<ListArray>);

impl Lists {
    fn get(&self, row: usize) -> Option<Range<usize>> {
        Some(span(self.0.array().offsets(), self.0.position(row)?))
    }

    fn elements(&self) -> &dyn Array {
        self.0.array().values()
    }

    fn texts(&self, row: usize) -> Option<impl Iterator<Item = Option<&str>>> {
        let texts = self.elements().as_string_view_opt()?;
        Some(self.get(row)?.map(|element| texts.is_valid(element).then(|| texts.value(element))))
    }
}

/// Arrays of the elements that `pick` adds for each row, each as its source and its position there. None is null.
fn gather(
    rows: usize,
    sources: &[&dyn Array],
    mut pick: impl FnMut(usize, &mut Vec<(usize, usize)>) -> Option<()>,
) -> Result<ArrayRef, String> {
    let (mut picked, mut offsets, mut nulls) = (Vec::new(), vec![0], NullBufferBuilder::new(rows));
    for row in 0..rows {
        nulls.append(pick(row, &mut picked).is_some());
        offsets.push(i32::try_from(picked.len()).map_err(|_| "the arrays have too many elements")?);
    }
    let elements = interleave(sources, &picked).map_err(|error| error.to_string())?;
    Ok(Arc::new(list(OffsetBuffer::new(offsets.into()), elements, nulls.finish())?))
}

fn array(call: &mut Call, element: &Type) -> Result<ArrayRef, String> {
    let none = new_empty_array(&arrow_type(element));
    let sources: Vec<_> = call.args.iter().chain([&none]).map(AsRef::as_ref).collect();
    gather(call.rows, &sources, |row, picked| {
        picked.extend(call.args.iter().map(|values| if values.len() == 1 { 0 } else { row }).enumerate());
        Some(())
    })
}

fn append(call: &mut Call, returns: &Type) -> Result<ArrayRef, String> {
    let mut failed = Vec::new();
    let mut parts = Vec::new();
    for index in 0..call.args.len() {
        let lists = cast(&call.array(index)?, returns, &Rule::Keep, &mut failed)?;
        let lists = lists.as_list_opt::<i32>().ok_or("mvappend must give an array")?;
        parts.push((Lists(Reader::new(lists.clone())), lists.values().logical_nulls()));
    }
    failed.sort_unstable();
    failed.dedup();
    call.failed.extend(&failed);
    let sources: Vec<_> = parts.iter().map(|(lists, _)| lists.elements()).collect();
    gather(call.rows, &sources, |row, picked| {
        let start = failed.binary_search(&row).is_err().then_some(picked.len())?;
        for (source, (lists, nulls)) in parts.iter().enumerate() {
            let present = lists.get(row).unwrap_or_default().filter(|element| is_present(nulls, *element));
            picked.extend(present.map(|element| (source, element)));
        }
        (picked.len() > start).then_some(())
    })
}

fn is_present(nulls: &Option<NullBuffer>, element: usize) -> bool {
    nulls.as_ref().is_none_or(|nulls| nulls.is_valid(element))
}

fn dedup(call: &mut Call) -> Result<ArrayRef, String> {
    let lists = Lists(call.read(0)?);
    let mut keys = lists.0.array().values().clone();
    // `200` and `"200"` are one key.
    if matches!(keys.data_type(), DataType::BinaryView | DataType::Map(..)) {
        keys = cast(&keys, &Type::String, &Rule::Text, call.failed)?;
    }
    let converter = RowConverter::new(vec![SortField::new(keys.data_type().clone())]);
    let keys = converter.and_then(|converter| converter.convert_columns(&[keys])).map_err(|error| error.to_string())?;
    let (nulls, mut seen) = (lists.elements().logical_nulls(), HashSet::new());
    gather(call.rows, &[lists.elements()], |row, picked| {
        let elements = lists.get(row)?;
        seen.clear();
        seen.shrink_to(elements.len().max(64));
        let distinct = elements.filter(|element| is_present(&nulls, *element) && seen.insert(keys.row(*element)));
        picked.extend(distinct.map(|element| (0, element)));
        Some(())
    })
}

/// A negative index counts from the end.
fn from_start(index: i64, elements: &Range<usize>) -> i64 {
    if index < 0 { index + elements.len() as i64 } else { index }
}

fn element(call: &mut Call) -> Result<ArrayRef, String> {
    let (lists, index) = (Lists(call.read(0)?), call.integer(1)?);
    let positions = (0..call.rows).map(|row| {
        let mut elements = lists.get(row)?;
        let index = usize::try_from(from_start(index.get(row)?, &elements)).ok()?;
        elements.nth(index).map(|position| position as u32)
    });
    take(lists.elements(), &positions.collect::<UInt32Array>(), None).map_err(|error| error.to_string())
}

fn range(call: &mut Call) -> Result<ArrayRef, String> {
    let (lists, first, last) = (Lists(call.read(0)?), call.integer(1)?, call.integer(2)?);
    gather(call.rows, &[lists.elements()], |row, picked| {
        let elements = lists.get(row)?;
        let start = from_start(first.get(row)?, &elements).max(0) as usize;
        let end = from_start(last.get(row)?, &elements).saturating_add(1).max(0) as usize;
        picked.extend(elements.take(end).skip(start).map(|element| (0, element)));
        Some(())
    })
}

fn join(call: &mut Call) -> Result<ArrayRef, String> {
    let (lists, delimiter) = (Lists(call.read(0)?), call.text(1)?);
    call.write(|row, out| {
        crate::strings::write_joined(lists.texts(row)?.flatten(), delimiter.get(row)?, out);
        Some(())
    })
}

fn zip(call: &mut Call) -> Result<ArrayRef, String> {
    let (left, right, delimiter) = (Lists(call.read(0)?), Lists(call.read(1)?), call.text_or(2, ",")?);
    call.map(|row| {
        let (pairs, delimiter) = (left.texts(row)?.zip(right.texts(row)?), delimiter.get(row)?);
        let joined = pairs.map(|(left, right)| [left.unwrap_or_default(), right.unwrap_or_default()].join(delimiter));
        Some(joined.collect::<Vec<_>>())
    })
}

fn find(pattern: Compiled<Pattern>) -> Bound {
    kernel(move |call| {
        let (lists, patterns) = (Lists(call.read(0)?), pattern.read(call)?);
        call.try_map(|row| {
            let pattern = patterns.get(row)?;
            lists.texts(row)?.zip(0_i64..).find_map(|(text, index)| {
                pattern.is_match(text?).map(|found| found.then_some(index)).map_err(Into::into).transpose()
            })
        })
    })
}
