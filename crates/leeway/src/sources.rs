//! `--source`: OpenSearch clusters.

use std::sync::OnceLock;

use leeway_engine::Endpoint;
use leeway_storage::Store;

use crate::Result;

/// The process exits without dropping anything, so its snapshots are released through this.
static STORE: OnceLock<Store> = OnceLock::new();

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Read NAME:INDEX from the OpenSearch cluster at http[s]://[USER@]HOST:PORT. The password is
    /// LEEWAY_SOURCE_<NAME>_PASSWORD
    #[arg(long = "source", value_name = "NAME=URL")]
    endpoints: Vec<String>,
    /// Those of a configuration file, which the arguments win over.
    #[arg(skip)]
    pub configured: Vec<Endpoint>,
}

impl SourceArgs {
    /// Not a parser of clap's, since its errors would quote a password.
    pub fn endpoints(&self) -> Result<Vec<Endpoint>> {
        let given = self.endpoints.iter().map(|text| {
            let (name, url) = text.split_once('=').ok_or("--source takes NAME=URL")?;
            Ok(Endpoint { name: name.to_owned(), url: url.to_owned(), ..Endpoint::default() })
        });
        self.configured.iter().cloned().map(Ok).chain(given).collect()
    }

    pub fn release_at_exit(&self, store: &Store) {
        if !(self.endpoints.is_empty() && self.configured.is_empty()) {
            STORE.get_or_init(|| store.clone());
        }
    }
}

pub async fn release_snapshots() {
    if let Some(store) = STORE.get() {
        store.release_snapshots().await;
    }
}

/// For a command that Ctrl-C ends.
pub fn release_on_interrupt() {
    tokio::spawn(async {
        if tokio::signal::ctrl_c().await.is_ok() {
            release_snapshots().await;
            crate::engine::exit(130);
        }
    });
}
