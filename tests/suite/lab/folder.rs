//! Temporary data files.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::json::ReaderBuilder;
use arrow::json::reader::infer_json_schema;
use flate2::Compression;
use flate2::write::GzEncoder;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use tempfile::TempDir;

use crate::files_under;

/// Small, so that a few lines make several row groups to prune.
const ROW_GROUP_ROWS: usize = 4;

pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Folder {
        Folder(TempDir::with_prefix("leeway-test-").unwrap())
    }
}

impl Folder {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn name(&self) -> String {
        self.path().display().to_string()
    }

    pub fn bytes(&self) -> u64 {
        files_under(self.path()).iter().map(|file| file.metadata().unwrap().len()).sum()
    }

    pub fn copy_from(&self, source: &Path, under: &str) {
        for file in files_under(source) {
            fs::copy(&file, self.prepared(&Path::new(under).join(file.strip_prefix(source).unwrap()))).unwrap();
        }
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.prepared(name.as_ref()), bytes).unwrap();
    }

    pub fn append(&self, name: &str, bytes: &[u8]) {
        File::options().create(true).append(true).open(self.prepared(name.as_ref())).unwrap().write_all(bytes).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path().join(name)).unwrap();
    }

    fn prepared(&self, name: &Path) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

/// The text as a file of this name holds it: compressed, or as Parquet made from JSON lines.
pub fn encoded(name: &str, text: &str) -> Vec<u8> {
    match name.rsplit('.').next() {
        Some("gz") => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(text.as_bytes()).unwrap();
            encoder.finish().unwrap()
        }
        Some("zst") => zstd::encode_all(text.as_bytes(), 1).unwrap(),
        Some("parquet") => parquet(text.as_bytes()),
        _ => text.into(),
    }
}

fn parquet(lines: &[u8]) -> Vec<u8> {
    let schema = Arc::new(infer_json_schema(lines, None).unwrap().0);
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(ROW_GROUP_ROWS)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties)).unwrap();
    for batch in ReaderBuilder::new(schema).build(lines).unwrap() {
        writer.write(&batch.unwrap()).unwrap();
    }
    writer.into_inner().unwrap()
}
