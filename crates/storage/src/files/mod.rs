//! Listing files and reading their bytes, wherever they are.

mod blob;
mod decode;
mod local;
mod replay;

use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use futures::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};

pub use self::blob::Blob;
pub use self::decode::{Compression, Encoding};
pub use self::replay::Replay;
use crate::{Error, Result};

/// The one file, and so the one index, of a stream.
const STREAM_NAME: &str = "stdin";

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct File {
    /// Its path below the root.
    pub name: String,
    /// The root is this one object.
    pub is_root: bool,
    pub size: u64,
    /// Microseconds since the Unix epoch.
    modified: i64,
    tag: Option<String>,
}

impl File {
    pub fn named(name: &str) -> File {
        File { name: name.to_owned(), is_root: false, size: 0, modified: 0, tag: None }
    }

    /// Differs whenever the file may.
    pub fn version(&self) -> String {
        format!("{}-{}-{}", self.size, self.modified, self.tag.as_deref().unwrap_or_default())
    }

    pub fn modified_seconds(&self) -> i64 {
        self.modified / 1_000_000
    }
}

/// What `--data` names.
pub enum Root {
    Folder(Folder),
    /// A copy of a pipe, since typing from all values may take more than one pass.
    Stream(Arc<fs::File>),
}

pub struct Folder {
    pub objects: Arc<dyn ObjectStore>,
    pub prefix: Path,
    /// The one file in it that is data.
    pub only: Option<String>,
    /// Its absolute path, unless it is in an object store.
    pub local: Option<PathBuf>,
    /// The path or URL that its objects' locations go on from.
    base: String,
}

/// What is directly in the root.
#[derive(Default)]
pub struct Entries {
    pub folders: Vec<String>,
    pub files: Vec<File>,
}

impl Root {
    pub fn open(data: &str, settings: &[(String, String)]) -> Result<Root> {
        let root = match url::Url::parse(data) {
            Ok(url) if data.contains("://") => Root::remote(&url, settings),
            _ if data == "-" => Root::stream(io::stdin().lock()),
            _ => Root::local(data.as_ref()),
        };
        root.map_err(|error| Error::Open { data: data.to_owned(), reason: error.to_string() })
    }

    fn remote(url: &url::Url, settings: &[(String, String)]) -> io::Result<Root> {
        if url.scheme() == "file" {
            return Root::local(&url.to_file_path().map_err(|()| io::Error::other("it names no local path"))?);
        }
        if matches!(url.scheme(), "http" | "memory") || object_store::ObjectStoreScheme::parse(url).is_err() {
            return Err(io::Error::other("a URL must start with s3://, gs:// or az://, and name a bucket"));
        }
        let environment = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| ["AWS_", "GOOGLE_", "AZURE_"].iter().any(|cloud| name.starts_with(cloud)));
        let mut settings: Vec<_> = environment.chain(settings.iter().cloned()).collect();
        // Whoever writes an `http://` endpoint means it.
        if settings.iter().any(|(name, value)| name.to_lowercase().contains("endpoint") && value.starts_with("http://"))
        {
            settings.insert(0, ("allow_http".to_owned(), "true".to_owned()));
        }
        let (objects, prefix) = object_store::parse_url_opts(url, settings)?;
        let base = format!("{}://{}", url.scheme(), url.host_str().unwrap_or_default());
        Ok(Root::Folder(Folder { objects: objects.into(), prefix, only: None, local: None, base }))
    }

    fn local(path: &std::path::Path) -> io::Result<Root> {
        let kind = fs::metadata(path)?.file_type();
        let (folder, only) = match (path.parent(), path.file_name()) {
            _ if kind.is_dir() => (path.to_owned(), None),
            (Some(parent), Some(name)) if kind.is_file() => {
                (std::path::Path::new(".").join(parent), Some(name.to_string_lossy().into_owned()))
            }
            _ => return Root::stream(fs::File::open(path)?),
        };
        let folder = fs::canonicalize(folder)?;
        let objects = Arc::new(LocalFileSystem::new_with_prefix(&folder)?);
        let base = folder.to_string_lossy().into_owned();
        Ok(Root::Folder(Folder { objects, prefix: Path::default(), only, local: Some(folder), base }))
    }

    fn stream(mut pipe: impl io::Read) -> io::Result<Root> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut pipe, &mut copy)?;
        Ok(Root::Stream(Arc::new(copy)))
    }

    /// A file's absolute path or URL.
    pub fn address(&self, file: &File) -> Option<String> {
        let Root::Folder(folder) = self else { return None };
        let location = if file.is_root { folder.prefix.clone() } else { folder.location(&file.name).ok()? };
        Some(format!("{}/{location}", folder.base))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Root::Folder(folder) if folder.local.is_none())
    }

    /// Refuses a file that another process names, if it lies outside this root.
    pub fn check_holds(&self, file: &File) -> Result<()> {
        match self {
            Root::Folder(folder) if folder.only.as_ref().is_none_or(|only| *only == file.name) => {
                folder.location(&file.name).map(drop)
            }
            _ => Err(Error::io(&file.name, "it is not part of this process's data")),
        }
    }

    pub async fn entries(&self) -> Result<Entries> {
        match self {
            Root::Folder(folder) => folder.entries().await.map_err(|error| Error::io("the list of indices", error)),
            Root::Stream(copy) => {
                let size = copy.metadata().map_err(|error| Error::io(STREAM_NAME, error))?.len();
                let file = File { name: STREAM_NAME.to_owned(), is_root: true, size, modified: 0, tag: None };
                Ok(Entries { folders: Vec::new(), files: vec![file] })
            }
        }
    }

    /// All of a file, if it is there.
    pub async fn small_file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Root::Folder(folder) = self else { return Ok(None) };
        let location = folder.location(name)?;
        match async { folder.objects.get(&location).await?.bytes().await }.await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            bytes => bytes.map(|bytes| Some(bytes.into())).map_err(|error| Error::io(name, error)),
        }
    }

    /// The files at any depth in one of the root's folders, hidden or not.
    pub async fn files_in(&self, name: &str) -> Result<Vec<File>> {
        let Root::Folder(folder) = self else { return Ok(Vec::new()) };
        let location = folder.location(name)?;
        if let Some(root) = &folder.local {
            let listed = local::list(root, location.as_ref(), usize::MAX).await;
            return Ok(listed.map_err(|error| Error::io(name, error))?.files);
        }
        let listing = folder.objects.list(Some(&location));
        listing.map_ok(|object| folder.file(object)).try_collect().await.map_err(|error| Error::io(name, error))
    }
}

impl Folder {
    async fn entries(&self) -> io::Result<Entries> {
        let mut entries = match (&self.only, &self.local) {
            (Some(name), _) => return Ok(self.single(&Path::parse(name).map_err(io::Error::other)?).await?),
            (_, Some(root)) => local::list(root, "", 1).await?,
            _ => {
                let listed = self.objects.list_with_delimiter(Some(&self.prefix)).await?;
                if listed.objects.is_empty() && listed.common_prefixes.is_empty() && !self.prefix.is_root() {
                    return Ok(self.single(&self.prefix).await?);
                }
                let folders = listed.common_prefixes.iter().filter_map(Path::filename).map(str::to_owned).collect();
                Entries { folders, files: listed.objects.into_iter().map(|object| self.file(object)).collect() }
            }
        };
        entries.folders.retain(|name| !is_hidden(name));
        entries.files.retain(|file| !is_hidden(&file.name));
        Ok(entries)
    }

    async fn single(&self, location: &Path) -> object_store::Result<Entries> {
        match self.objects.head(location).await {
            Ok(object) => Ok(Entries { folders: Vec::new(), files: vec![self.file(object)] }),
            Err(object_store::Error::NotFound { .. }) => Ok(Entries::default()),
            Err(error) => Err(error),
        }
    }

    fn file(&self, object: ObjectMeta) -> File {
        let location = object.location.as_ref();
        // A URL that names one object is both the prefix and the file.
        let name = match location.strip_prefix(self.prefix.as_ref()) {
            Some("") => object.location.filename().unwrap_or_default().to_owned(),
            below => below.unwrap_or(location).trim_start_matches('/').to_owned(),
        };
        let is_root = object.location == self.prefix;
        File { name, is_root, size: object.size, modified: object.last_modified.timestamp_micros(), tag: object.e_tag }
    }

    /// Refuses `..`, so that no name leads outside the folder.
    pub fn location(&self, name: &str) -> Result<Path> {
        Path::parse(format!("{}/{name}", self.prefix)).map_err(|error| Error::io(name, error))
    }
}

/// Whether any part of a path starts with `_` or `.`.
pub fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with(['_', '.']))
}
