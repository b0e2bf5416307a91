//! Casts to and from arrays and structs. Each splits its values into parts, and casts those as a column.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BinaryViewBuilder, ListArray, StructArray, UInt32Array, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType;
use leeway_values::number::is_missing;
use leeway_values::{Type, ancestors, any};

use super::{Rule, cast, geo, unexpected};
use crate::arrays::{list, span};
use crate::json::member::Member;
use crate::json::{self, to_any};
use crate::layout::{arrow_type, member_fields};

/// Where a scalar is needed, an array of one element is that element, an empty one is null, and a longer one fails.
/// None if there is no array among the values.
pub fn sole_elements(array: &ArrayRef, failed: &mut Vec<usize>) -> Result<Option<ArrayRef>, String> {
    sole_elements_of(array, |_| true, failed)
}

fn sole_elements_of(
    array: &ArrayRef,
    splits: impl Fn(&str) -> bool,
    failed: &mut Vec<usize>,
) -> Result<Option<ArrayRef>, String> {
    let lists = match array.data_type() {
        DataType::List(_) => array.as_list::<i32>().clone(),
        DataType::BinaryView if has_json_arrays(array, &splits) => {
            split_json(array.as_binary_view(), true, &splits, failed)?
        }
        _ => return Ok(None),
    };
    let sole = (0..lists.len()).map(|row| {
        let elements = lists.is_valid(row).then(|| span(lists.offsets(), row))?;
        failed.extend((elements.len() > 1).then_some(row));
        (elements.len() == 1).then_some(elements.start as u32)
    });
    take(lists.values(), &sole.collect::<UInt32Array>(), None).map(Some).map_err(|error| error.to_string())
}

fn has_json_arrays(array: &ArrayRef, splits: impl Fn(&str) -> bool) -> bool {
    array.as_binary_view_opt().is_some_and(|values| {
        let mut firsts = values.prefix_bytes_iter(1).enumerate();
        firsts.any(|(row, first)| {
            first == b"[" && values.is_valid(row) && str::from_utf8(values.value(row)).is_ok_and(&splits)
        })
    })
}

pub fn to_array(array: &ArrayRef, element: &Type, rule: &Rule, failed: &mut Vec<usize>) -> Result<ArrayRef, String> {
    let flatten = !matches!(element, Type::Any | Type::Array(_));
    let is_point = matches!(element, Type::Struct(members) if geo::is_point(members));
    let splits = |json: &str| !(is_point && geo::is_pair(json));
    // Clients are sent each element of a typed array as it stands.
    let is_deep =
        |lists: &ListArray| matches!(lists.value_type(), DataType::List(_)) || has_json_arrays(lists.values(), splits);
    let lists = match array.data_type() {
        DataType::List(_) if flatten && *rule != Rule::Text && is_deep(array.as_list()) => {
            return to_array(&cast(array, &Type::Any, rule, failed)?, element, rule, failed);
        }
        DataType::List(_) => array.as_list::<i32>().clone(),
        DataType::BinaryView if has_json_arrays(array, splits) => {
            split_json(array.as_binary_view(), flatten, &splits, failed)?
        }
        _ => {
            let elements = cast(array, element, rule, failed)?;
            let nulls = elements.logical_nulls();
            return Ok(Arc::new(list(OffsetBuffer::from_repeated_length(1, array.len()), elements, nulls)?));
        }
    };
    let mut misfits = Vec::new();
    let elements = cast(lists.values(), element, rule, &mut misfits)?;
    let row_of = |element: usize| lists.offsets().partition_point(|offset| *offset as usize <= element).checked_sub(1);
    let mut nulls = give_up(&lists, misfits.into_iter().filter_map(row_of), failed);
    if let Some(values) = array.as_binary_view_opt() {
        let is_lost =
            |row| is_missing(any::text(values.value(row))) && elements.is_null(span(lists.offsets(), row).start);
        let present = (0..values.len()).map(|row| values.is_valid(row) && !is_lost(row)).collect();
        nulls = NullBuffer::union(nulls.as_ref(), Some(&present));
    }
    Ok(Arc::new(list(lists.offsets().clone(), elements, nulls)?))
}

/// Each value as an array of `any`: what is no array, or does not split, is one element.
fn split_json(
    values: &BinaryViewArray,
    flatten: bool,
    splits: &dyn Fn(&str) -> bool,
    failed: &mut Vec<usize>,
) -> Result<ListArray, String> {
    fn leaves(json: &str, flatten: bool, splits: &dyn Fn(&str) -> bool, visit: &mut dyn FnMut(&str)) -> Option<()> {
        json::elements(json, |element| match flatten && element.starts_with('[') && splits(element) {
            true => _ = leaves(element, flatten, splits, visit),
            false => visit(element),
        })
    }
    let (mut elements, mut element) = (BinaryViewBuilder::new(), String::new());
    let (mut lengths, mut valid) = (Vec::new(), Vec::new());
    for (row, value) in values.iter().enumerate() {
        let (mut length, mut readable) = (0, true);
        match value.filter(|value| value.starts_with(b"[")).map(String::from_utf8_lossy).filter(|json| splits(json)) {
            Some(json) => {
                let mut append = |json: &str| {
                    element.clear();
                    elements.append_option(to_any(json, &mut element).map(|()| &element));
                    length += 1;
                };
                readable = leaves(&json, flatten, splits, &mut append).is_some();
            }
            None => {
                elements.extend(value.map(Some));
                length = usize::from(value.is_some());
            }
        }
        failed.extend((!readable).then_some(row));
        valid.push(value.is_some() && readable);
        lengths.push(length);
    }
    list(OffsetBuffer::from_lengths(lengths), Arc::new(elements.finish()), Some(valid.into()))
}

pub fn to_struct(
    array: &ArrayRef,
    members: &[(String, Type)],
    rule: &Rule,
    failed: &mut Vec<usize>,
) -> Result<ArrayRef, String> {
    let is_point = geo::is_point(members);
    if let Some(structs) = array.as_struct_opt() {
        return cast_members(structs, members, rule, failed);
    }
    let values = cast(array, &Type::Any, rule, failed)?;
    let values = sole_elements_of(&values, |json| !(is_point && geo::is_pair(json)), failed)?.unwrap_or(values);
    let values = values.as_binary_view_opt().ok_or_else(|| unexpected(values.data_type()))?;
    let objects = if is_point {
        split_objects(&geo::as_objects(values), members, failed)
    } else {
        split_objects(values, members, failed)
    };
    cast_members(&objects?, members, rule, failed)
}

/// A struct of the same members, each of type `any`.
fn split_objects(
    values: &BinaryViewArray,
    members: &[(String, Type)],
    failed: &mut Vec<usize>,
) -> Result<StructArray, String> {
    let positions: HashMap<&str, usize> = members.iter().map(|(name, _)| name.as_str()).zip(0..).collect();
    let mut columns: Vec<_> = members.iter().map(|_| BinaryViewBuilder::with_capacity(values.len())).collect();
    let (mut found, mut encoded, mut valid) = (Vec::new(), String::new(), Vec::new());
    for (row, value) in values.iter().enumerate() {
        let json =
            value.filter(|value| !is_missing(any::text(value))).map(|value| str::from_utf8(value).unwrap_or_default());
        found.resize_with(members.len(), Member::default);
        let distribute = |key: std::borrow::Cow<str>, value| {
            for name in ancestors(&key).chain([&*key]) {
                if let Some(position) = positions.get(name) {
                    Member::offer(&mut found[*position], name, &key, value);
                }
            }
        };
        let object = json.filter(|json| json::entries(json, distribute).is_some());
        failed.extend((json.is_some() && object.is_none()).then_some(row));
        valid.push(object.is_some());
        for ((member, (name, ty)), column) in found.drain(..).zip(members).zip(&mut columns) {
            let member = object.map(|object| if name.contains('.') { Member::find(object, name) } else { member });
            let member = member.map(|it| if ty.is_nested() || *ty == Type::Any { it } else { it.without_dotted() });
            encoded.clear();
            column.append_option(member.and_then(|member| member.write(&mut encoded)).map(|()| &encoded));
        }
    }
    let untyped: Vec<_> = members.iter().map(|(name, _)| (name.clone(), Type::Any)).collect();
    let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
    StructArray::try_new_with_length(member_fields(&untyped), columns, Some(valid.into()), values.len())
        .map_err(|error| error.to_string())
}

fn cast_members(
    structs: &StructArray,
    members: &[(String, Type)],
    rule: &Rule,
    failed: &mut Vec<usize>,
) -> Result<ArrayRef, String> {
    let by_name: HashMap<_, _> = structs.column_names().into_iter().zip(structs.columns()).collect();
    let mut misfits = Vec::new();
    let columns = members.iter().map(|(name, ty)| match by_name.get(name.as_str()) {
        Some(column) => cast(column, ty, rule, &mut misfits),
        None => Ok(new_null_array(&arrow_type(ty), structs.len())),
    });
    let columns = columns.collect::<Result<_, _>>()?;
    let nulls = give_up(structs, misfits.into_iter(), failed);
    let structs = StructArray::try_new_with_length(member_fields(members), columns, nulls, structs.len());
    Ok(Arc::new(structs.map_err(|error| error.to_string())?))
}

/// The array's nulls, with each row that has a misfit part failed once.
fn give_up(array: &dyn Array, rows: impl Iterator<Item = usize>, failed: &mut Vec<usize>) -> Option<NullBuffer> {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return array.nulls().cloned();
    }
    let mut valid: Vec<_> = (0..array.len()).map(|row| array.is_valid(row)).collect();
    failed.extend(rows.filter(|row| valid.get_mut(*row).is_some_and(std::mem::take)));
    Some(valid.into())
}
