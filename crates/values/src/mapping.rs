use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Type, ancestors};

/// An OpenSearch mapping, flattened to dotted paths. The default maps nothing and hides nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    /// Objects, leaves, aliases and multi-fields, parents first.
    pub fields: IndexMap<String, MappedField>,
    /// The root has `dynamic: false` or `strict`, or `enabled: false`.
    pub closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MappedField {
    /// An `object` or `nested`. `closed` is as for the root, with inheritance applied.
    Object { nested: bool, closed: bool },
    Leaf {
        ty: Type,
        /// OpenSearch's name for the type, such as `keyword`, `text` or `geo_point`.
        declared: String,
        /// How a date, time or timestamp is written, OpenSearch's default included.
        format: Option<String>,
        /// Where the documents hold the value, for an alias or a multi-field.
        reads: Option<String>,
    },
}

impl Mapping {
    /// Whether a path is neither mapped nor allowed to be dynamic.
    pub fn hides(&self, path: &str) -> bool {
        if self.fields.contains_key(path) {
            return false;
        }
        let nearest_object = ancestors(path).rev().find_map(|ancestor| match self.fields.get(ancestor) {
            Some(MappedField::Object { closed, .. }) => Some(*closed),
            _ => None,
        });
        nearest_object.unwrap_or(self.closed)
    }

    /// The path in the documents that holds a field's values.
    pub fn stored_path<'a>(&'a self, path: &'a str) -> &'a str {
        match self.fields.get(path) {
            Some(MappedField::Leaf { reads: Some(stored), .. }) => stored,
            _ => path,
        }
    }
}
