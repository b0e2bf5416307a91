//! What earlier runs took from which files, so that no record is stored twice.

use std::collections::HashMap;
use std::sync::Arc;

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::source::{Source, Text};
use crate::Result;
use crate::formats::{Input, Name};

/// The start of a file, which is in the index.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Taken {
    /// The absolute path or the URL.
    pub location: String,
    /// The file's size and time then.
    pub version: String,
    /// Of its decoded content.
    pub bytes: u64,
    pub checksum: u32,
    /// Of its NDJSON.
    pub lines: u64,
}

impl Taken {
    pub fn add(&mut self, text: &Text) {
        self.checksum = extend(self.checksum, text.content());
        self.bytes += text.content().len() as u64;
        self.lines += text.line_count;
    }
}

/// What was taken, by family: the names that rotation gives one file, such as `app.log` and `app.log.2.gz`.
pub struct History(HashMap<String, Vec<Taken>>);

impl History {
    /// Of the families of `sources`.
    pub fn of(taken: &[Taken], sources: &[Source]) -> History {
        let mut families: HashMap<_, _> =
            sources.iter().filter_map(family_of).map(|family| (family, Vec::new())).collect();
        for taken in taken {
            families.entry(family(&taken.location)).and_modify(|all| all.push(taken.clone()));
        }
        History(families)
    }

    pub fn is_same(&self, other: &History) -> bool {
        self.0 == other.0
    }

    /// Whether the file is as it was when taken. If so, no other file can be that one.
    pub fn claim_unchanged(&mut self, source: &Source) -> bool {
        let Some(all) = family_of(source).and_then(|family| self.0.get_mut(&family)) else { return false };
        let is_it = |taken: &mut Taken| {
            Some(&taken.location) == source.location.as_ref() && taken.version == source.file.version()
        };
        all.extract_if(.., is_it).count() > 0
    }

    /// The longest of its family's earlier contents that the file begins with, and how many lines that leaves out.
    pub async fn claim_start(&mut self, source: &Source, input: &Arc<Input>) -> Result<Option<(Taken, u64)>> {
        let Some(all) = family_of(source).and_then(|family| self.0.get_mut(&family)) else { return Ok(None) };
        all.sort_by_key(|taken| taken.bytes);
        if all.is_empty() {
            return Ok(None);
        }
        let mut texts = source.texts(input).await?;
        let (mut start, mut checksum, mut next, mut found) = (0, 0, 0, None);
        while next < all.len()
            && let Some(text) = texts.try_next().await?
        {
            let (content, mut checked) = (text.content(), 0);
            while let Some(taken) = all.get(next).filter(|taken| taken.bytes - start <= content.len() as u64) {
                let end = (taken.bytes - start) as usize;
                (checksum, checked) = (extend(checksum, &content[checked..end]), end);
                if checksum == taken.checksum {
                    // A last line of text that has grown since is stored again, so that its end is not lost.
                    let has_grown =
                        !content[..end].ends_with(b"\n") && !matches!(content.get(end), None | Some(b'\r' | b'\n'));
                    found = Some((next, taken.lines.saturating_sub(has_grown.into())));
                }
                next += 1;
            }
            (start, checksum) = (start + content.len() as u64, extend(checksum, &content[checked..]));
        }
        Ok(found.map(|(at, lines)| (all.remove(at), lines)))
    }
}

fn family_of(source: &Source) -> Option<String> {
    source.location.as_deref().map(family)
}

fn family(location: &str) -> String {
    let Name { stem, ending } = Name::of(location);
    format!("{}/{stem}/{ending:?}", location.rsplit_once('/').map_or("", |(folder, _)| folder))
}

fn extend(checksum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    hasher.update(bytes);
    hasher.finalize()
}
