//! The store as a query uses it, on files in a temporary folder.

mod changes;
mod csv;
mod indices;
mod ingest;
mod json;
mod parquet;
mod s3;
mod text;

use std::io::Write;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::util::display::array_value_to_string;
use leeway_columns::plain;
use leeway_storage::{Chunk, Form, Options, Result, Store, Survey};
use leeway_values::{Demand, any};
use tempfile::TempDir;

/// Small enough to cut through every record of a fixture, and large enough to hold all of one.
const CHUNK_SIZES: [u64; 4] = [1, 7, 50, 1 << 20];

struct Data {
    folder: TempDir,
    store: Store,
}

impl Data {
    fn new(files: &[(&str, &[u8])]) -> Data {
        Data::with(files, Options::default())
    }

    fn with(files: &[(&str, &[u8])], options: Options) -> Data {
        let folder = tempfile::tempdir().unwrap();
        let data = Data { store: Store::open(folder.path().to_str().unwrap(), options).unwrap(), folder };
        files.iter().for_each(|(name, bytes)| data.write(name, bytes));
        data
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    async fn survey(&self, demand: &Demand, permissive: bool) -> Result<Survey> {
        self.store.survey(&self.store.resolve(&["*"]).await?, demand, permissive).await
    }

    async fn chunks(&self, paths: &[&str]) -> Vec<Chunk> {
        chunks(self.survey(&demand(paths), false).await.unwrap())
    }
}

fn demand(paths: &[&str]) -> Demand {
    Demand { paths: paths.iter().map(|path| path.to_string()).collect(), ..Demand::default() }
}

fn everything() -> Demand {
    Demand { all: true, ..Demand::default() }
}

fn chunks(survey: Survey) -> Vec<Chunk> {
    survey.indices.into_iter().flat_map(|index| index.chunks).collect()
}

fn texts(values: &ArrayRef) -> Vec<String> {
    let values = &plain(values).unwrap();
    let text = |row| match values.as_binary_view_opt() {
        _ if values.logical_nulls().is_some_and(|nulls| nulls.is_null(row)) => "null".to_owned(),
        Some(mixed) => String::from_utf8(any::text(mixed.value(row)).to_vec()).unwrap(),
        None => array_value_to_string(values, row).unwrap(),
    };
    (0..values.len()).map(text).collect()
}

async fn column(chunks: &[Chunk], path: &str, form: Form) -> Vec<String> {
    let mut all = Vec::new();
    for chunk in chunks {
        all.extend(texts(&chunk.read(&[(path.to_owned(), form)], None).await.unwrap().columns[0]));
    }
    all
}

/// A file's documents, each after its line, and then its warnings. They must not depend on how the file is divided,
/// nor on the cache, nor on the order in which chunks are read.
async fn documents(name: &str, bytes: &[u8]) -> Vec<String> {
    let mut results = Vec::new();
    for chunk_bytes in CHUNK_SIZES {
        let data = Data::with(&[(name, bytes)], Options { chunk_bytes, cache_bytes: 0, ..Options::default() });
        let survey = data.survey(&Demand::default(), true).await.unwrap();
        let warnings = survey.warnings.iter().map(|w| format!("{} {}", w.count, w.example.as_ref().unwrap()));
        let mut found: Vec<_> = warnings.collect();
        for chunk in chunks(survey).iter().rev() {
            let sources = texts(&chunk.source(None).await.unwrap());
            let line = |row| chunk.place(row).strip_prefix(name).unwrap()[1..].to_owned();
            found.splice(..0, sources.iter().enumerate().map(|(row, source)| format!("{} {source}", line(row))));
        }
        results.push(found);
    }
    assert!(results.iter().all(|result| *result == results[0]), "{name}: {results:#?}");
    results.swap_remove(0)
}

async fn refusal(name: &str, bytes: &[u8]) -> String {
    Data::new(&[(name, bytes)]).survey(&Demand::default(), false).await.unwrap_err().to_string()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn numbered(rows: std::ops::Range<usize>) -> String {
    rows.map(|n| format!("{{\"n\":{n},\"s\":\"row {n}\"}}\n")).collect()
}
