//! The functions that give a changed copy of a document.

use leeway_values::number::Number;
use serde_json::Value;

use super::from_any;
use super::path::{Path, Step};
use crate::kernel::{Argument, Bound, Compiled, kernel};

/// Changes a document at one path, with the value that follows that path among the arguments.
type Edit = fn(&mut Value, &[Step], &Value);

pub fn bind(name: &str, arguments: &[Argument]) -> Bound {
    let (edit, takes_values): (Edit, bool) = match name {
        "json_set" => (set, true),
        "json_append" => (|document, path, value| push(document, path, std::slice::from_ref(value)), true),
        "json_extend" => (|document, path, value| push(document, path, &spread(value)), true),
        "json_delete" => (|document, path, _| delete(document, path), false),
        _ => return Ok(None),
    };
    let positions = (1..arguments.len()).step_by(1 + usize::from(takes_values));
    let paths = positions.map(|index| Ok((index, Compiled::new(arguments, index, Path::parse)?)));
    let paths = paths.collect::<Result<Vec<_>, String>>()?;
    kernel(move |call| {
        let json = call.text(0)?;
        let value = |index: usize| takes_values.then(|| call.any(index + 1)).transpose();
        let edits = paths.iter().map(|(index, path)| Ok((path.read(call)?, value(*index)?)));
        let edits = edits.collect::<Result<Vec<_>, String>>()?;
        call.map(|row| {
            let mut document = serde_json::from_str(json.get(row)?).ok()?;
            for (path, values) in &edits {
                let mut value = String::new();
                from_any(values.as_ref().and_then(|values| values.get(row)), &mut value);
                edit(&mut document, &path.get(row)?.0, &serde_json::from_str(&value).ok()?);
            }
            Some(document.to_string())
        })
    })
}

fn each_at(value: &mut Value, path: &[Step], visit: &mut dyn FnMut(&mut Value)) {
    let Some((step, rest)) = path.split_first() else { return visit(value) };
    let descend = |child| each_at(child, rest, visit);
    match step {
        Step::Key(key) => value.get_mut(key).into_iter().for_each(descend),
        Step::Index(index) => value.get_mut(index).into_iter().for_each(descend),
        Step::Every => value.as_array_mut().into_iter().flatten().for_each(descend),
    }
}

fn set(document: &mut Value, path: &[Step], value: &Value) {
    match path.split_last() {
        Some((Step::Key(key), parents)) => each_at(document, parents, &mut |parent| {
            if let Value::Object(object) = parent {
                object.insert(key.clone(), value.clone());
            }
        }),
        _ => each_at(document, path, &mut |old| old.clone_from(value)),
    }
}

fn delete(document: &mut Value, path: &[Step]) {
    let Some((last, parents)) = path.split_last() else { return };
    each_at(document, parents, &mut |parent| match (parent, last) {
        (Value::Object(object), Step::Key(key)) => _ = object.shift_remove(key),
        (Value::Array(array), Step::Index(index)) if *index < array.len() => _ = array.remove(*index),
        (Value::Array(array), Step::Every) => array.clear(),
        _ => {}
    });
}

fn push(document: &mut Value, path: &[Step], values: &[Value]) {
    each_at(document, path, &mut |target| {
        if let Value::Array(array) = target {
            array.extend_from_slice(values);
        }
    });
}

/// The elements of an array, or of a text that spells one. OpenSearch reads that text's numbers as doubles.
fn spread(value: &Value) -> Vec<Value> {
    let as_double =
        |element: Value| element.as_i64().and_then(|it| Number::Integer(it).to_double()).map_or(element, Value::from);
    let spelled = value.as_str().and_then(|text| serde_json::from_str::<Vec<Value>>(text).ok());
    let spelled = spelled.map(|elements| elements.into_iter().map(as_double).collect());
    spelled.or_else(|| value.as_array().cloned()).unwrap_or_else(|| vec![value.clone()])
}
