//! Saved queries: each `_views/NAME.ppl` is a view. Storage only keeps their text.

use std::sync::Arc;

use crate::files::{Blob, File};
use crate::{Error, Result, Store};

const FOLDER: &str = "_views";
const MAX_VIEW_BYTES: u64 = 1 << 20;

impl Store {
    pub async fn view_names(&self) -> Result<Vec<String>> {
        Ok(self.root.files_in(FOLDER).await?.iter().filter_map(view_name).map(str::to_owned).collect())
    }

    /// The text of a view, if there is one of that name.
    pub async fn view(&self, name: &str) -> Result<Option<String>> {
        let files = self.root.files_in(FOLDER).await?;
        let Some(file) = files.into_iter().find(|file| view_name(file) == Some(name)) else { return Ok(None) };
        let (root, path, file) = (self.root.clone(), file.name.clone(), Arc::new(file));
        let read = self.workers.run(&path, move || {
            if !(1..=MAX_VIEW_BYTES).contains(&file.size) {
                return Err(Error::bad_file(&file.name, "a view must hold a query of at most 1 MiB"));
            }
            let bytes = Blob::open(&root, &file)?.range(0..file.size)?;
            Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
        });
        read.await.map(Some)
    }
}

fn view_name(file: &File) -> Option<&str> {
    file.name.split_once('/')?.1.strip_suffix(".ppl").filter(|name| !name.contains('/'))
}
