//! The drift report: which JSON types each field has had.

use std::collections::BTreeMap;

use arrow::array::AsArray;
use futures::{StreamExt, TryStreamExt, stream};
use hashbrown::HashMap;
use leeway_values::{Demand, Drift};

use crate::json::Node;
use crate::{Chunk, Form, Index, Result, Selection, Store};

/// For each path, its types in the order first seen, with how often each was, and the first row.
type Counts = HashMap<String, Vec<(&'static str, u64, usize)>>;

impl Store {
    /// Each JSON type that each field has had, by field and then in source order. It passes over bad records and files.
    pub async fn drift(&self, indices: &[Index]) -> Result<Vec<Drift>> {
        let survey = self.survey(indices, &Demand::default(), true).await?;
        let chunks: Vec<_> = survey.indices.into_iter().flat_map(|index| index.chunks).collect();
        let counted = stream::iter(chunks).map(|chunk| async move {
            let counted = chunk.fetch(&Selection::default(), &[]).await?;
            self.workers.run(chunk.file(), move || count(&counted)).await.map(|counts| (chunk, counts))
        });
        let mut counted = counted.buffered(self.workers.width());
        let mut fields: BTreeMap<String, Vec<Drift>> = BTreeMap::new();
        while let Some((chunk, counts)) = counted.try_next().await? {
            for (field, types) in counts {
                let rows = fields.entry(field.clone()).or_default();
                for (ty, count, first) in types {
                    match rows.iter_mut().find(|row| row.ty == ty) {
                        Some(row) => row.count += count,
                        None => rows.push(Drift {
                            field: field.clone(),
                            ty,
                            count,
                            first_file: chunk.source_file(first).to_owned(),
                        }),
                    }
                }
            }
        }
        Ok(fields.into_values().flatten().collect())
    }
}

fn count(chunk: &Chunk) -> Result<Counts> {
    let (mut counts, mut path) = (Counts::new(), String::new());
    for sources in chunk.read_uncached(&[(String::new(), Form::Source)], None)?.columns {
        let texts = sources.as_string_view_opt().into_iter().flatten().flatten();
        for (row, document) in texts.filter_map(|text| Node::parse(text).ok()).enumerate() {
            count_members(&document, row, &mut path, &mut counts);
        }
    }
    Ok(counts)
}

/// `path` is empty or ends with a dot. The members of objects in arrays count too, as a query reaches them.
fn count_members(value: &Node, row: usize, path: &mut String, counts: &mut Counts) {
    value.elements().iter().for_each(|element| count_members(element, row, path, counts));
    let parent = path.len();
    for (key, member) in value.members() {
        path.push_str(key);
        let (types, ty) = (counts.entry_ref(path.as_str()).or_default(), type_of(member.text()));
        match types.iter_mut().find(|(seen, ..)| *seen == ty) {
            Some((_, count, _)) => *count += 1,
            None => types.push((ty, 1, row)),
        }
        path.push('.');
        count_members(member, row, path, counts);
        path.truncate(parent);
    }
}

fn type_of(json: &str) -> &'static str {
    match json.as_bytes() {
        [b'n', ..] => "null",
        [b't' | b'f', ..] => "boolean",
        [b'"', ..] => "string",
        [b'[', ..] => "array",
        [b'{', ..] => "object",
        _ if json.contains(['.', 'e', 'E']) => "float",
        _ => "integer",
    }
}
