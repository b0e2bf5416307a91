//! Hive-style folders: `region=eu/a.ndjson` gives each document of the file a `region`, in place of any of its own.

use std::collections::HashSet;
use std::iter::repeat_n;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, StringViewArray};
use leeway_values::number::Number;
use leeway_values::{Kinds, Profile, Value};
use serde::{Deserialize, Serialize};

use crate::files::File;
use crate::formats::{lines, strings};
use crate::{Bounds, Form};

const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";

/// The values are integers, strings or null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Partition(Arc<[(String, Value)]>);

impl Partition {
    /// A key is a number if it is whole in all the files, so `hour=09` makes `hour=10` text too.
    pub fn of_each(files: &[File]) -> Vec<Partition> {
        let whole = |text: &str| match Number::spelled(text.as_bytes()) {
            Some(Number::Integer(integer)) => Some(integer),
            _ => None,
        };
        let pairs: Vec<Vec<_>> = files.iter().map(|file| pairs(&file.name).collect()).collect();
        let text = pairs.iter().flatten().filter(|(_, value)| value != NULL_FOLDER && whole(value).is_none());
        let text_keys: HashSet<_> = text.map(|(key, _)| key).collect();
        let typed = |(key, text): &(String, String)| match whole(text) {
            _ if text == NULL_FOLDER => (key.clone(), Value::Null),
            Some(integer) if !text_keys.contains(key) => (key.clone(), Value::Integer(integer)),
            _ => (key.clone(), Value::String(text.clone())),
        };
        pairs.iter().map(|pairs| Partition(pairs.iter().map(typed).collect())).collect()
    }

    fn get(&self, path: &str) -> Option<&Value> {
        self.0.iter().rfind(|(key, _)| key == path).map(|(_, value)| value)
    }

    pub fn fields(&self) -> &[(String, Value)] {
        &self.0
    }

    pub fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    pub fn profiles(&self) -> impl Iterator<Item = (&str, Profile)> {
        self.0.iter().map(|(key, value)| {
            let values = match value {
                Value::Integer(integer) => Kinds::of_number(Number::Integer(*integer)),
                Value::String(text) => Kinds::of_string(text.as_bytes()),
                _ => Kinds::NONE,
            };
            (key.as_str(), strings::profile(values))
        })
    }

    pub fn bounds(&self, path: &str, rows: usize) -> Option<Bounds> {
        Some(match self.get(path)? {
            Value::Null => Bounds::new(None, rows),
            value => Bounds::new(Some((value.clone(), value.clone())), 0),
        })
    }

    pub fn column(&self, path: &str, form: Form, rows: usize) -> Option<ArrayRef> {
        Some(match (form, self.get(path)?) {
            (Form::Source, _) => return None,
            (Form::HasObject | Form::Object, _) => strings::absent(form, rows),
            (_, Value::Integer(integer)) => Arc::new(Int64Array::from_value(*integer, rows)),
            (_, Value::String(text)) => Arc::new(StringViewArray::from_iter_values(repeat_n(text, rows))),
            _ => strings::absent(form, rows),
        })
    }

    /// The documents with the folders' fields as their last members.
    pub fn add_to(&self, documents: ArrayRef) -> ArrayRef {
        let Some(texts) = documents.as_string_view_opt().filter(|_| !self.0.is_empty()) else { return documents };
        let members = self.members();
        let extended = texts.iter().map(|text| String::from_utf8(extend(text?.as_bytes(), &members)?).ok());
        Arc::new(extended.collect::<StringViewArray>())
    }

    /// The same for lines of NDJSON, or `None` if there is nothing to add. A bad line stays bad.
    pub fn add_to_lines(&self, ndjson: &[u8]) -> Option<Vec<u8>> {
        let (members, mut extended) = (Some(self.members()).filter(|members| !members.is_empty())?, Vec::new());
        for line in lines::each(ndjson) {
            extended.extend_from_slice(extend(line, &members).as_deref().unwrap_or(line));
            extended.push(b'\n');
        }
        Some(extended)
    }

    fn members(&self) -> String {
        let member = |(key, value): &(String, Value)| {
            let json = value.as_integer().map_or_else(|| value.as_str().into(), serde_json::Value::from);
            format!("{}:{json}", serde_json::Value::from(key.as_str()))
        };
        self.0.iter().map(member).collect::<Vec<_>>().join(",")
    }
}

fn extend(document: &[u8], members: &str) -> Option<Vec<u8>> {
    let open = document.trim_ascii_end().strip_suffix(b"}")?.trim_ascii_end();
    Some([open, if open.ends_with(b"{") { b"" } else { b"," }, members.as_bytes(), b"}"].concat())
}

fn pairs(path: &str) -> impl Iterator<Item = (String, String)> {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/');
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = folders.filter_map(|folder| folder.split_once('='));
    pairs.filter(|(key, _)| !key.is_empty() && !key.contains('.')).map(move |(key, text)| (decode(key), decode(text)))
}
