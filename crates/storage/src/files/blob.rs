//! An open file. Its calls block, so those that may take long belong on [`crate::workers`].

use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures::executor::block_on;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

use super::local::{inode, modified};
use super::{File, Root};
use crate::{Error, Result};

/// A small object takes one request in all, and a large one is read in requests of up to `LARGE_REQUEST`.
const SMALL_REQUEST: u64 = 1 << 20;
const LARGE_REQUEST: u64 = 16 << 20;
/// Ranges this close together are cheaper to read as one.
const NEGLIGIBLE_GAP: u64 = 64 << 10;

const APPEND_TIME: Duration = Duration::from_millis(5);
const FINGERPRINT_SAMPLES: u64 = 16;
const FINGERPRINT_SAMPLE_BYTES: u64 = 4 << 10;

/// It ends where the file ended when it was listed.
pub struct Blob {
    pub file: Arc<File>,
    access: Access,
    bytes_read: AtomicU64,
}

enum Access {
    Local(Arc<fs::File>),
    Remote { objects: Arc<dyn ObjectStore>, location: Path, head: OnceLock<Bytes> },
}

impl Blob {
    pub fn open(root: &Root, file: &Arc<File>) -> Result<Arc<Blob>> {
        let access = match root {
            Root::Stream(copy) => Access::Local(copy.clone()),
            Root::Folder(folder) => {
                let location = if file.is_root { folder.prefix.clone() } else { folder.location(&file.name)? };
                match &folder.local {
                    Some(local) => Access::Local(Arc::new(file.open(&local.join(location.as_ref()))?)),
                    None => Access::Remote { objects: folder.objects.clone(), location, head: OnceLock::new() },
                }
            }
        };
        Ok(Arc::new(Blob { file: file.clone(), access, bytes_read: AtomicU64::new(0) }))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.access, Access::Remote { .. })
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// Reads from the start of `likely` to the end of the file, and is quickest up to the end of `likely`.
    pub fn reader(self: &Arc<Blob>, likely: Range<u64>) -> impl Read + Send + use<> {
        Sequence { blob: self.clone(), at: likely.start, likely_end: likely.end, fetched: Bytes::new() }
    }

    pub fn range(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.ranges(&[range])?.pop().unwrap_or_default())
    }

    /// From an object store, they are fetched together.
    pub fn ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        if ranges.iter().any(|range| range.start > range.end || range.end > self.file.size) {
            return Err(Error::bad_file(&self.file.name, "it refers to bytes past its end"));
        }
        self.bytes_read.fetch_add(ranges.iter().map(|range| range.end - range.start).sum(), Ordering::Relaxed);
        match &self.access {
            Access::Local(handle) => ranges.iter().map(|range| self.local_range(handle, range.clone())).collect(),
            Access::Remote { .. } => {
                block_on(object_store::coalesce_ranges(ranges, |range| self.fetch(range), NEGLIGIBLE_GAP))
            }
        }
    }

    /// A checksum of samples from all over a local file, by which [`Blob::check`] tells growth from rewriting.
    pub fn fingerprint(&self) -> Result<u32> {
        let Access::Local(handle) = &self.access else { return Ok(0) };
        let (size, mut checksum) = (self.file.size, crc32fast::Hasher::new());
        if size <= FINGERPRINT_SAMPLES * FINGERPRINT_SAMPLE_BYTES {
            return Ok(crc32fast::hash(&self.local_range(handle, 0..size)?));
        }
        for sample in 0..FINGERPRINT_SAMPLES {
            let start = (size - FINGERPRINT_SAMPLE_BYTES) * sample / (FINGERPRINT_SAMPLES - 1);
            checksum.update(&self.local_range(handle, start..start + FINGERPRINT_SAMPLE_BYTES)?);
        }
        Ok(checksum.finalize())
    }

    /// Fails unless all that has been read is of the listed version. An object store checks each request itself.
    pub fn check(&self, fingerprint: u32) -> Result<()> {
        let (Access::Local(handle), Some(_)) = (&self.access, &self.file.tag) else { return Ok(()) };
        let state = || {
            let now = handle.metadata().and_then(|metadata| Ok((metadata.len(), modified(&metadata)?)));
            now.map_err(|error| Error::io(&self.file.name, error))
        };
        let (mut size, modified) = state()?;
        let untouched = (size, modified) == (self.file.size, self.file.modified);
        if !untouched && size == self.file.size {
            // An append changes the time before the size.
            std::thread::sleep(APPEND_TIME);
            size = state()?.0;
        }
        if untouched || size > self.file.size && self.fingerprint()? == fingerprint {
            Ok(())
        } else {
            Err(self.file.changed())
        }
    }

    fn local_range(&self, handle: &fs::File, range: Range<u64>) -> Result<Bytes> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.fill(handle, &mut bytes, range.start)?;
        Ok(bytes.into())
    }

    fn fill(&self, handle: &fs::File, buffer: &mut [u8], offset: u64) -> Result<()> {
        read_exact_at(handle, buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => self.file.changed(),
            _ => Error::io(&self.file.name, error),
        })
    }

    async fn fetch(&self, range: Range<u64>) -> Result<Bytes> {
        let Access::Remote { objects, location, head } = &self.access else { return self.range(range) };
        if let Some(head) = head.get().filter(|head| range.end <= head.len() as u64) {
            return Ok(head.slice(range.start as usize..range.end as usize));
        }
        let options = GetOptions::new().with_range(Some(range.clone())).with_if_match(self.file.tag.clone());
        let reply = async { objects.get_opts(location, options).await?.bytes().await };
        let bytes = reply.await.map_err(|error| match error {
            object_store::Error::NotFound { .. } | object_store::Error::Precondition { .. } => self.file.changed(),
            error => Error::io(&self.file.name, error),
        })?;
        if bytes.len() as u64 != range.end - range.start {
            return Err(Error::io(&self.file.name, "the reply was cut short"));
        }
        if range.start == 0 && range.end <= SMALL_REQUEST {
            head.set(bytes.clone()).ok();
        }
        Ok(bytes)
    }
}

impl File {
    pub fn changed(&self) -> Error {
        Error::Changed { file: self.name.clone() }
    }

    /// Fails if another file has taken its name. A local file's tag begins with its inode, which growth keeps.
    fn open(&self, path: &std::path::Path) -> Result<fs::File> {
        match fs::File::open(path).and_then(|handle| Ok((format!("{:x}-", inode(&handle.metadata()?)), handle))) {
            Ok((inode, handle)) if self.tag.as_ref().is_some_and(|tag| tag.starts_with(&inode)) => Ok(handle),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::bad_file(&self.name, error)),
            _ => Err(self.changed()),
        }
    }
}

#[cfg(unix)]
pub fn read_exact_at(handle: &fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(handle, buffer, offset)
}

#[cfg(windows)]
pub fn read_exact_at(handle: &fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let length = std::os::windows::fs::FileExt::seek_read(handle, buffer, offset)?;
    if length == buffer.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

struct Sequence {
    blob: Arc<Blob>,
    at: u64,
    likely_end: u64,
    /// What an object store has sent, from `at` on.
    fetched: Bytes,
}

impl Read for Sequence {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.blob.file.size.saturating_sub(self.at);
        let mut length = left.min(buffer.len() as u64) as usize;
        if let Access::Local(handle) = &self.blob.access {
            self.blob.fill(handle, &mut buffer[..length], self.at).map_err(io::Error::other)?;
        } else {
            if self.fetched.is_empty() && length > 0 {
                let wanted = self.likely_end.saturating_sub(self.at).clamp(SMALL_REQUEST, LARGE_REQUEST).min(left);
                self.fetched = block_on(self.blob.fetch(self.at..self.at + wanted)).map_err(io::Error::other)?;
            }
            length = length.min(self.fetched.len());
            self.fetched.copy_to_slice(&mut buffer[..length]);
        }
        self.at += length as u64;
        self.blob.bytes_read.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}
