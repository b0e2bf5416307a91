//! Lists a local folder. Each query does that afresh, and `object_store` takes three system calls and a URL for each file,
//! on another thread.

use std::fs::Metadata;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};

use chrono::{DateTime, Utc};
use walkdir::{DirEntry, WalkDir};

use super::{Entries, File, is_hidden};

/// Other queries get a turn after so many.
const ENTRIES_PER_TURN: usize = 512;

/// What lies in `root`'s `folder`, down to `depth`, named from `root` on.
pub async fn list(root: &Path, folder: &str, depth: usize) -> io::Result<Entries> {
    let mut entries = Entries::default();
    let walk = WalkDir::new(root.join(folder)).min_depth(1).max_depth(depth).follow_links(true);
    for (count, entry) in (1..).zip(walk) {
        match entry.map_err(io::Error::from).and_then(|entry| entries.add(root, &entry)) {
            // What has just been removed is not there, and neither is a broken link.
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ if count % ENTRIES_PER_TURN == 0 => tokio::task::yield_now().await,
            _ => {}
        }
    }
    Ok(entries)
}

impl Entries {
    fn add(&mut self, root: &Path, entry: &DirEntry) -> io::Result<()> {
        let name = entry.path().to_str().and_then(|path| path.get(root.as_os_str().len()..));
        let name = name.ok_or_else(|| io::Error::other(format!("the name {:?} is not UTF-8", entry.path())))?;
        let name = name.trim_start_matches(MAIN_SEPARATOR).replace(MAIN_SEPARATOR, "/");
        if entry.file_type().is_dir() {
            self.folders.push(name);
        } else if entry.file_type().is_file() && !is_being_put(&name) {
            self.files.push(file(name, &entry.metadata()?)?);
        }
        Ok(())
    }
}

/// `object_store` writes each of an ingest's files under such a name first.
fn is_being_put(name: &str) -> bool {
    name.rsplit_once('#').is_some_and(|(_, number)| number.parse::<u64>().is_ok() && is_hidden(name))
}

/// The tag is spelled as `object_store` spells it. Manifests hold it, to tell which files have been ingested.
fn file(name: String, metadata: &Metadata) -> io::Result<File> {
    let (size, modified) = (metadata.len(), modified(metadata)?);
    let tag = format!("{:x}-{:x}-{size:x}", inode(metadata), modified.max(0));
    Ok(File { name, is_root: false, size, modified, tag: Some(tag) })
}

/// In microseconds since the Unix epoch.
pub fn modified(metadata: &Metadata) -> io::Result<i64> {
    Ok(DateTime::<Utc>::from(metadata.modified()?).timestamp_micros())
}

#[cfg(unix)]
pub fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(windows)]
pub fn inode(_: &Metadata) -> u64 {
    0
}

#[cfg(test)]
mod tests {
    use crate::files::Root;

    #[tokio::test]
    async fn a_listed_file_has_the_version_that_object_store_gives_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a b#.log");
        std::fs::write(&path, "text").unwrap();
        let files = async |path: &std::path::Path| Root::local(path).unwrap().entries().await.unwrap().files;
        let listed = files(folder.path()).await;
        assert_eq!((listed.len(), listed), (1, files(&path).await));
    }
}
