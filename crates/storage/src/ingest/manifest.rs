//! What an ingested index holds. Each commit writes the next manifest, and the last one counts.

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::history::Taken;
use crate::files::{Blob, File};
use crate::{Error, Result, Store};

/// Of manifests and segments.
pub const FORMAT_VERSION: u32 = 1;

// An index's folders. No raw file is looked for in them, so what has not been committed is never read.
pub const MANIFESTS: &str = "_manifests";
pub const SEGMENTS: &str = "_segments";
pub const REJECTED: &str = "_rejected";

/// A listing is no snapshot: it may show a manifest without the segments written just before it.
const LISTING_ATTEMPTS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    /// An OpenSearch mapping.
    pub mapping: Option<Box<RawValue>>,
    /// In source order.
    pub segments: Vec<Listed>,
    pub sources: Vec<Taken>,
    /// The segments that were replaced, and when, in seconds since the Unix epoch. Running queries may need them.
    pub retired: Vec<(String, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    /// Its name in the folder of segments.
    pub file: String,
    pub rows: u64,
    /// Of its documents as NDJSON.
    pub text_bytes: u64,
}

impl Default for Manifest {
    fn default() -> Manifest {
        let (mapping, segments, sources, retired) = Default::default();
        Manifest { version: FORMAT_VERSION, mapping, segments, sources, retired }
    }
}

/// An index's folder at one moment.
#[derive(Default)]
pub struct Snapshot {
    /// Of the last manifest, or 0.
    pub number: u64,
    pub manifest: Arc<Manifest>,
    pub manifest_name: String,
    /// The manifest's segments, in its order.
    pub segments: Vec<File>,
    /// All that is in the folder.
    pub files: Vec<File>,
}

impl Store {
    pub(crate) async fn snapshot(&self, index: &str) -> Result<Snapshot> {
        let mut attempts = 1..LISTING_ATTEMPTS;
        loop {
            let files = self.root.files_in(index).await?;
            let manifests = files.iter().filter_map(|file| Some((manifest_number(&file.name)?, file)));
            let Some((number, last)) = manifests.max_by_key(|(number, _)| *number) else {
                return Ok(Snapshot { files, ..Snapshot::default() });
            };
            let manifest = self.manifest(Arc::new(last.clone())).await?;
            let listed: HashMap<_, _> =
                files.iter().filter_map(|file| Some((name_in(SEGMENTS, &file.name)?, file))).collect();
            let segments = manifest.segments.iter().map(|segment| listed.get(&*segment.file).ok_or(&segment.file));
            match segments.map(|file| file.copied().cloned()).collect() {
                Ok(segments) => {
                    return Ok(Snapshot { number, manifest, manifest_name: last.name.clone(), segments, files });
                }
                Err(_) if attempts.next().is_some() => {}
                Err(file) => return Err(Error::io(&last.name, format_args!("its segment {file} is missing"))),
            }
        }
    }

    async fn manifest(&self, file: Arc<File>) -> Result<Arc<Manifest>> {
        let (root, listed) = (self.root.clone(), file.clone());
        let read = self.workers.run(&file.name, move || {
            let json = Blob::open(&root, &listed)?.range(0..listed.size)?;
            let refuse = |reason| Error::BadManifest { file: listed.name.clone(), reason };
            parse_versioned(&json).map(Arc::new).map_err(refuse)
        });
        self.caches.manifests.get_or_insert_async(&file, read).await
    }
}

pub fn parse_versioned<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let damaged = |error| format!("it is damaged ({error})");
    let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?;
    if version > FORMAT_VERSION.into() {
        return Err(format!("it has format version {version}, and this Leeway knows only up to {FORMAT_VERSION}"));
    }
    serde_json::from_slice(json).map_err(damaged)
}

pub fn manifest_name(number: u64) -> String {
    format!("{number:020}.json")
}

pub fn manifest_number(path: &str) -> Option<u64> {
    name_in(MANIFESTS, path)?.strip_suffix(".json")?.parse().ok()
}

/// The name of a file that is in `folder` of its index.
pub fn name_in<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.split_once('/')?.1.strip_prefix(folder)?.strip_prefix('/')
}
