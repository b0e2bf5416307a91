//! The index being written: new files, commits, and the removal of what nothing needs.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use futures::executor::block_on;
use object_store::{ObjectStoreExt, PutMode};
use parking_lot::Mutex;

use super::manifest::{Listed, MANIFESTS, Manifest, SEGMENTS, Snapshot, manifest_name, manifest_number, name_in};
use super::segment::Shredder;
use crate::files::{Folder, Root};
use crate::{Error, Result, Store};

/// For so many seconds, what a commit replaced is kept for the queries that began before it.
const RETIRED_SECONDS: i64 = 3600;
/// A segment that no manifest lists may belong to a running ingest until it is so old.
const ORPHAN_SECONDS: i64 = 7 * 24 * 3600;

#[derive(Clone)]
pub struct Target {
    pub store: Store,
    pub index: Arc<str>,
    uncommitted: Arc<Mutex<Vec<String>>>,
}

impl Target {
    pub fn new(store: &Store, index: &str) -> Target {
        Target { store: store.clone(), index: index.into(), uncommitted: Arc::default() }
    }

    pub fn refuse(&self, reason: impl ToString) -> Error {
        Error::Ingest { index: self.index.to_string(), reason: reason.to_string() }
    }

    /// Blocks. Gives nothing if there are no rows.
    pub fn add_segment(&self, shredder: Shredder, text_bytes: u64) -> Result<Option<Listed>> {
        let rows = shredder.rows().into();
        if rows == 0 {
            return Ok(None);
        }
        let parquet = shredder.finish().map_err(|reason| self.refuse(reason))?;
        Ok(Some(Listed { file: self.add(SEGMENTS, "parquet", parquet)?, rows, text_bytes }))
    }

    /// Blocks. Returns the new file's name in `folder`.
    pub fn add(&self, folder: &str, ending: &str, bytes: Vec<u8>) -> Result<String> {
        let name = format!("{}.{ending}", uuid::Uuid::new_v4().simple());
        let path = format!("{}/{folder}/{name}", self.index);
        self.uncommitted.lock().push(path.clone());
        // If a request was retried, the file that is there is ours.
        self.create(&path, bytes)?;
        Ok(name)
    }

    /// Writes the next manifest, as `change` makes it of the last one. If another writer is first, it asks again.
    /// Returns false if `change` does.
    pub async fn commit(&self, mut change: impl FnMut(&mut Manifest) -> bool) -> Result<bool> {
        loop {
            let last = self.store.snapshot(&self.index).await?;
            let mut next = last.manifest.as_ref().clone();
            if !change(&mut next) {
                return Ok(false);
            }
            let present: HashSet<_> = last.files.iter().filter_map(|file| name_in(SEGMENTS, &file.name)).collect();
            if let Some(lost) = next.segments.iter().find(|segment| !present.contains(&*segment.file)) {
                return Err(self.refuse(format_args!("its new segment {} was removed before the commit", lost.file)));
            }
            let kept: HashSet<_> = next.segments.iter().map(|segment| &segment.file).collect();
            let dropped = last.manifest.segments.iter().filter(|segment| !kept.contains(&segment.file));
            next.retired.retain(|(file, _)| present.contains(&**file));
            next.retired.extend(dropped.map(|segment| (segment.file.clone(), now())));

            let path = format!("{}/{MANIFESTS}/{}", self.index, manifest_name(last.number + 1));
            let (target, json) = (self.clone(), serde_json::to_vec(&next).expect("its keys are strings"));
            // A write that seems to fail may have happened, so from here on the new files must stay.
            let new_files = std::mem::take(&mut *self.uncommitted.lock());
            if self.store.workers.run(&self.index, move || target.create(&path, json)).await? {
                return Ok(true);
            }
            // An object store also says that the file exists when it repeats a request that had succeeded.
            let winner = self.store.snapshot(&self.index).await?;
            let mut known = winner
                .manifest
                .segments
                .iter()
                .map(|segment| &segment.file)
                .chain(winner.manifest.retired.iter().map(|(file, _)| file));
            let ours: HashSet<_> = new_files.iter().filter_map(|path| name_in(SEGMENTS, path)).collect();
            if known.any(|file| ours.contains(&**file)) {
                return Ok(true);
            }
            self.uncommitted.lock().extend(new_files);
        }
    }

    /// Removes the files added since the last commit. Any that stay are swept later.
    pub async fn discard(&self) {
        let paths = std::mem::take(&mut *self.uncommitted.lock());
        for path in paths {
            self.remove(&path).await.ok();
        }
    }

    /// Removes old manifests, and the segments that no query or ingest can still need.
    pub async fn sweep(&self, last: &Snapshot) -> Result<()> {
        let is_old = |seconds: i64, limit| now() - seconds > limit;
        let manifests = last.files.iter().filter_map(|file| Some((manifest_number(&file.name)?, file)));
        let settled = manifests.filter(|(_, file)| is_old(file.modified_seconds(), RETIRED_SECONDS));
        let settled = settled.map(|(number, _)| number).max().unwrap_or(0);
        let live: HashSet<_> = last.manifest.segments.iter().map(|segment| &*segment.file).collect();
        let retired: foldhash::HashMap<_, _> = last.manifest.retired.iter().map(|(file, at)| (&**file, *at)).collect();
        for file in &last.files {
            let is_needless = match name_in(SEGMENTS, &file.name) {
                None => manifest_number(&file.name).is_some_and(|number| number < settled),
                Some(name) => match retired.get(name) {
                    Some(at) => is_old(*at, RETIRED_SECONDS),
                    None => !live.contains(name) && is_old(file.modified_seconds(), ORPHAN_SECONDS),
                },
            };
            if is_needless {
                self.remove(&file.name).await?;
            }
        }
        Ok(())
    }

    pub fn folder(&self) -> Result<&Folder> {
        match self.store.root.as_ref() {
            Root::Folder(folder) if folder.only.is_none() => Ok(folder),
            _ => Err(self.refuse("the data must be a folder or an object store's URL")),
        }
    }

    /// Blocks. The file appears whole or not at all. Returns false if it exists.
    fn create(&self, path: &str, bytes: Vec<u8>) -> Result<bool> {
        let folder = self.folder()?;
        let failed = |error: &dyn std::error::Error| self.refuse(format_args!("writing {path} failed: {error}"));
        if let Some(local) = &folder.local {
            return match create_durably(local, Path::new(path), &bytes) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && local.join(path).exists() => Ok(false),
                result => result.map(|()| true).map_err(|error| failed(&error)),
            };
        }
        match block_on(folder.objects.put_opts(&folder.location(path)?, bytes.into(), PutMode::Create.into())) {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            result => result.map(|_| true).map_err(|error| failed(&error)),
        }
    }

    async fn remove(&self, path: &str) -> Result<()> {
        let folder = self.folder()?;
        match folder.objects.delete(&folder.location(path)?).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.refuse(format_args!("removing {path} failed: {error}"))),
        }
    }
}

/// `object_store` does not wait for the disk, so a power cut could leave a manifest that is empty or lists nothing.
fn create_durably(root: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = root.join(path.parent().unwrap_or(path));
    std::fs::create_dir_all(&folder)?;
    // `File::create` gives the usual permissions, where a temporary file would be private.
    let mut staged =
        tempfile::Builder::new().rand_bytes(16).make_in(&folder, |path| std::fs::File::create_new(path))?;
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    staged.persist_noclobber(root.join(path))?;
    if cfg!(unix) {
        path.ancestors().skip(1).try_for_each(|folder| std::fs::File::open(root.join(folder))?.sync_all())?;
    }
    Ok(())
}

fn now() -> i64 {
    chrono::Utc::now().timestamp()
}
