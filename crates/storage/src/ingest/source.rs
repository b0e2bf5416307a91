//! The files to ingest, and their text as NDJSON.

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};

use super::segment::SourceName;
use crate::catalog::{MAPPING_FILE, Partition};
use crate::files::{File, Root, is_hidden};
use crate::formats::{Conversion, Input, Piece, Syntax};
use crate::workers::Workers;
use crate::{Error, Result, Store};

/// Several make a segment.
const PIECE_BYTES: u64 = 2 << 20;
const PIECES_AHEAD: usize = 8;

pub struct Source {
    /// Rooted where the file is.
    store: Store,
    pub file: Arc<File>,
    /// Its path from the argument's last part on, which `_file` gives.
    pub name: Arc<str>,
    pub partition: Partition,
    /// The absolute path or the URL. A pipe has none.
    pub location: Option<String>,
}

/// A piece of a file.
pub struct Text {
    /// Whole lines.
    pub ndjson: Vec<u8>,
    pub line_count: u64,
    pub conversion: Conversion,
    /// Its share of the file's size.
    pub file_bytes: u64,
    /// The text of CSV and plain lines. Their NDJSON may change as the file grows, but this does not.
    written: Option<Vec<u8>>,
}

impl Text {
    /// That by which the file is known again.
    pub fn content(&self) -> &[u8] {
        self.written.as_ref().unwrap_or(&self.ndjson)
    }

    fn of(piece: &Piece, store: &Store) -> Result<Text> {
        let mut ndjson = Vec::with_capacity((piece.bytes + piece.bytes / 16).min(2 * PIECE_BYTES) as usize);
        let conversion = piece.ndjson(store, &|_| true, &mut |block, _| ndjson.extend_from_slice(block))?;
        ndjson.extend(ndjson.last().filter(|last| **last != b'\n').map(|_| b'\n'));
        let mut written = matches!(piece.input.format.syntax, Syntax::Csv(_) | Syntax::Text).then(Vec::new);
        if let Some(written) = &mut written {
            piece.blocks(|block| written.extend_from_slice(block))?;
        }
        let line_count = memchr::memchr_iter(b'\n', &ndjson).count() as u64;
        Ok(Text { ndjson, line_count, conversion, file_bytes: piece.bytes, written })
    }
}

/// What some arguments name.
#[derive(Default)]
pub struct Sources {
    pub files: Vec<Source>,
    /// The `_mapping.json` of the first folder that has one.
    pub mapping: Option<Vec<u8>>,
}

impl Sources {
    /// Each of `paths` is what `--data` may be. A file that is named twice counts once.
    pub async fn list(paths: &[String], settings: &[(String, String)], like: &Store) -> Result<Sources> {
        let roots = paths.iter().map(|path| Root::open(path, settings)).collect::<Result<Vec<_>>>()?;
        let workers = Workers::new(roots.iter().any(Root::is_remote)).map_err(|error| Error::io("the input", error))?;
        let (workers, mut sources) = (Arc::new(workers), Sources::default());
        for (path, root) in paths.iter().zip(roots) {
            sources.add(path, Store { root: Arc::new(root), workers: workers.clone(), ..like.clone() }).await?;
        }
        let mut locations = foldhash::HashSet::default();
        sources.files.retain(|source| source.location.clone().is_none_or(|location| locations.insert(location)));
        Ok(sources)
    }

    async fn add(&mut self, path: &str, store: Store) -> Result<()> {
        let entries = store.root.entries().await?;
        let mut files = entries.files;
        for folder in &entries.folders {
            files.extend(store.root.files_in(folder).await?.into_iter().filter(|file| !is_hidden(&file.name)));
        }
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let base = match store.root.as_ref() {
            Root::Folder(folder) => {
                let base = folder.local.as_ref().map_or(path.into(), |local| local.to_string_lossy());
                let is_folder = folder.only.is_none() && !files.iter().any(|file| file.is_root);
                Some((base.trim_end_matches('/').to_owned(), is_folder))
            }
            Root::Stream(_) => None,
        };
        if let (Some((_, true)), None) = (&base, &self.mapping) {
            self.mapping = store.root.small_file(MAPPING_FILE).await?;
        }
        let folder = base.as_ref().filter(|(_, is_folder)| *is_folder).and_then(|(base, _)| base.rsplit('/').next());
        let named = |file: &File| {
            let mut named = file.clone();
            named.name = format!("{}/{}", folder.unwrap_or_default(), file.name).trim_start_matches('/').to_owned();
            named
        };
        let named: Vec<_> = files.iter().map(named).collect();
        for ((file, partition), named) in files.into_iter().zip(Partition::of_each(&named)).zip(named) {
            let location = base.as_ref().map(|(base, _)| match file.is_root {
                true => base.clone(),
                false => format!("{base}/{}", file.name),
            });
            let (store, file, name) = (store.clone(), Arc::new(file), named.name.into());
            self.files.push(Source { store, file, name, partition, location });
        }
        Ok(())
    }
}

impl Source {
    /// Tells the format. With `whole`, it also makes sure that the file can be read to its end.
    pub async fn open(&self, whole: bool) -> Result<Arc<Input>> {
        let (input, _) = self.store.open_file(&self.file, None).await?;
        let format = &input.format;
        let cannot_fail = format.encoding.is_plain() && matches!(format.syntax, Syntax::Ndjson | Syntax::Text);
        match format.syntax {
            // Its types come from all its cells.
            Syntax::Csv(_) => self.store.settled_input(&self.file).await,
            _ if whole && !cannot_fail => {
                self.texts(&input).await?.try_for_each(|_| async { Ok(()) }).await?;
                Ok(input)
            }
            _ => Ok(input),
        }
    }

    pub fn name(&self, input: &Input) -> SourceName {
        SourceName { file: self.name.clone(), parquet: input.format.syntax == Syntax::Parquet }
    }

    /// The stream fails at its end if the file was rewritten meanwhile.
    pub async fn texts<'a>(&'a self, input: &'a Arc<Input>) -> Result<BoxStream<'a, Result<Text>>> {
        let (_, blob) = self.store.open_file(&self.file, Some(input.clone())).await?;
        // A row group is as large as its writer chose.
        let ahead = if input.format.syntax == Syntax::Parquet { 2 } else { PIECES_AHEAD };
        let (store, pace) = (self.store.clone(), (PIECE_BYTES.min(self.store.chunk_bytes), ahead));
        let texts = self.store.map_pieces((input, &blob), pace, move |piece| Text::of(&piece, &store));
        let check =
            stream::once(async move { blob.check(input.fingerprint).err().map(Err) }).filter_map(std::future::ready);
        Ok(texts.chain(check).boxed())
    }
}
