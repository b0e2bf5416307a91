//! The functions that give a changed copy of a document. What they do not change stays as it was written.

use std::borrow::Cow;

use indexmap::IndexMap;
use leeway_values::number::Number;

use super::path::{Path, Step};
use super::{elements, entries, from_any, separate, string, whole, write_compact, write_key};
use crate::kernel::{Argument, Bound, Compiled, kernel};

/// A value, taken apart only as far as some path has led into it.
#[derive(Clone)]
enum Node {
    Written(String),
    Object(IndexMap<String, Node>),
    Array(Vec<Node>),
}

/// Changes a document at one path, with the JSON of the value that follows that path among the arguments.
type Edit = fn(&mut Node, &[Step], &str);

pub fn bind(name: &str, arguments: &[Argument]) -> Bound {
    let (edit, takes_values): (Edit, bool) = match name {
        "json_set" => (set, true),
        "json_append" => (|document, path, value| push(document, path, &[value.into()]), true),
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
        call.write(|row, out| {
            let mut document = Node::from(whole(json.get(row)?)?);
            for (path, values) in &edits {
                let mut value = String::new();
                from_any(values.as_ref().and_then(|values| values.get(row)), &mut value);
                edit(&mut document, &path.get(row)?.0, &value);
            }
            document.write(out);
            Some(())
        })
    })
}

impl From<&str> for Node {
    fn from(json: &str) -> Node {
        Node::Written(json.to_owned())
    }
}

impl Node {
    /// Takes an object or an array apart, by one level.
    fn open(&mut self) -> &mut Node {
        if let Node::Written(json) = self {
            let (mut object, mut array) = (IndexMap::new(), Vec::new());
            if entries(json, |key, value| _ = object.insert(key.into_owned(), value.into())).is_some() {
                *self = Node::Object(object);
            } else if elements(json, |element| array.push(element.into())).is_some() {
                *self = Node::Array(array);
            }
        }
        self
    }

    fn write(&self, out: &mut String) {
        match self {
            Node::Written(json) => write_compact(json, out),
            Node::Object(object) => {
                out.push('{');
                for (key, value) in object {
                    write_key(key, out);
                    value.write(out);
                }
                out.push('}');
            }
            Node::Array(array) => {
                out.push('[');
                for element in array {
                    separate(out);
                    element.write(out);
                }
                out.push(']');
            }
        }
    }
}

fn each_at(value: &mut Node, path: &[Step], visit: &mut dyn FnMut(&mut Node)) {
    let Some((step, rest)) = path.split_first() else { return visit(value) };
    let descend = |child| each_at(child, rest, visit);
    match (value.open(), step) {
        (Node::Object(object), Step::Key(key)) => object.get_mut(key).into_iter().for_each(descend),
        (Node::Array(array), Step::Index(index)) => array.get_mut(*index).into_iter().for_each(descend),
        (Node::Array(array), Step::Every) => array.iter_mut().for_each(descend),
        _ => {}
    }
}

fn set(document: &mut Node, path: &[Step], value: &str) {
    match path.split_last() {
        Some((Step::Key(key), parents)) => each_at(document, parents, &mut |parent| {
            if let Node::Object(object) = parent.open() {
                object.insert(key.clone(), value.into());
            }
        }),
        _ => each_at(document, path, &mut |old| *old = value.into()),
    }
}

fn delete(document: &mut Node, path: &[Step]) {
    let Some((last, parents)) = path.split_last() else { return };
    each_at(document, parents, &mut |parent| match (parent.open(), last) {
        (Node::Object(object), Step::Key(key)) => _ = object.shift_remove(key),
        (Node::Array(array), Step::Index(index)) if *index < array.len() => _ = array.remove(*index),
        (Node::Array(array), Step::Every) => array.clear(),
        _ => {}
    });
}

fn push(document: &mut Node, path: &[Step], values: &[Node]) {
    each_at(document, path, &mut |target| {
        if let Node::Array(array) = target.open() {
            array.extend_from_slice(values);
        }
    });
}

/// The elements of an array, or of a text that spells one. OpenSearch reads that text's numbers as doubles.
fn spread(value: &str) -> Vec<Node> {
    let (spelled, mut nodes) = (string(value), Vec::new());
    let read = elements(spelled.as_deref().unwrap_or(value), |element| {
        let double = spelled.as_ref().and_then(|_| Number::spelled(element.as_bytes())?.to_double());
        let json = double.map_or(Cow::from(element), |double| serde_json::Value::from(double).to_string().into());
        nodes.push(Node::Written(json.into_owned()));
    });
    read.map_or_else(|| vec![value.into()], |()| nodes)
}
