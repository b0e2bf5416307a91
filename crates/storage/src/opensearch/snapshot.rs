//! A point in time of one index: opened, searched, kept alive and released.

use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::runtime::Handle;

use super::LiveIndex;
use super::client::{Client, Request, back_off, decode, reason_in, strange};
use crate::{Error, Result};

/// How long the cluster keeps a snapshot after a process that was killed.
const KEEP_ALIVE: &str = "5m";
const RENEWAL: Duration = Duration::from_secs(60);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Snapshot {
    pub index: Arc<LiveIndex>,
    id: String,
    runtime: Handle,
}

/// What tells whether a reply is whole.
#[derive(Deserialize)]
struct Outcome {
    #[serde(default)]
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
}

#[derive(Deserialize)]
struct Shards {
    total: u64,
    successful: u64,
    failed: u64,
    #[serde(default)]
    failures: Vec<Json>,
}

impl Snapshot {
    pub async fn open(index: Arc<LiveIndex>) -> Result<Arc<Snapshot>> {
        // In a task of its own, so that one which opens after its query was cancelled is released too.
        let name = index.name.clone();
        let snapshot = tokio::spawn(Snapshot::create(index)).await.map_err(|error| Error::io(&name, error))??;
        let snapshot = Arc::new(snapshot);
        tokio::spawn(keep_alive(Arc::downgrade(&snapshot)));
        Ok(snapshot)
    }

    async fn create(index: Arc<LiveIndex>) -> Result<Snapshot> {
        let (client, subject, name) = (&index.client, &*index.name, index.own_name());
        let (path, parameters, key): (&[_], &[_], _) = match client.speaks_opensearch().await? {
            true => (
                &[name, "_search", "point_in_time"],
                &[("keep_alive", KEEP_ALIVE), ("allow_partial_pit_creation", "false")],
                "pit_id",
            ),
            false => (&[name, "_pit"], &[("keep_alive", KEEP_ALIVE)], "id"),
        };
        let body = client.send(subject, Request { method: Method::POST, path, parameters, body: None }).await?;
        let reply: Json = decode(subject, &body.ok_or_else(|| Error::Changed { file: subject.to_owned() })?)?;
        let id = reply[key].as_str().ok_or_else(|| strange(subject, "it has no point in time"))?.to_owned();
        client.snapshots.lock().insert(id.clone());
        let snapshot = Snapshot { index: index.clone(), id, runtime: Handle::current() };
        match Outcome::deserialize(&reply).ok().and_then(|outcome| outcome.fault()) {
            Some(fault) => Err(Error::io(subject, fault)),
            None => Ok(snapshot),
        }
    }

    /// The reply, if every shard gave all of its part.
    pub async fn search(&self, mut body: Json) -> Result<Bytes> {
        let (client, subject) = (&self.index.client, &*self.index.name);
        body["pit"] = json!({"id": self.id, "keep_alive": KEEP_ALIVE});
        let parameters = &[("allow_partial_search_results", "false"), ("request_cache", "false")];
        let mut retries = 0;
        loop {
            let request = Request { method: Method::POST, path: &["_search"], parameters, body: Some(&body) };
            let gone = || Error::io(subject, "its snapshot has expired or was lost; run the query again");
            let reply = client.send(subject, request).await?.ok_or_else(gone)?;
            let outcome: Outcome = decode(subject, &reply)?;
            let Some(fault) = outcome.fault() else { return Ok(reply) };
            if !(outcome.was_turned_away() && back_off(&mut retries).await) {
                return Err(Error::io(subject, fault));
            }
        }
    }
}

impl Outcome {
    fn fault(&self) -> Option<String> {
        let Shards { total, successful, failed, failures } = &self.shards;
        if *failed > 0 || successful < total {
            let reason = reason_in(failures.first().map_or(&Json::Null, |failure| &failure["reason"]));
            return Some(format!("a shard failed: {reason}"));
        }
        self.timed_out.then(|| "the cluster timed out before it had searched everything".to_owned())
    }

    /// A shard's own 429.
    fn was_turned_away(&self) -> bool {
        let mut kinds = self.shards.failures.iter().filter_map(|failure| failure["reason"]["type"].as_str());
        kinds.any(|kind| kind.ends_with("rejected_execution_exception"))
    }
}

/// A long query may come to an index late. A failure here shows when it does.
async fn keep_alive(snapshot: Weak<Snapshot>) {
    loop {
        tokio::time::sleep(RENEWAL).await;
        let Some(snapshot) = snapshot.upgrade() else { return };
        snapshot.search(json!({"size": 0, "track_total_hits": false})).await.ok();
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let (client, id) = (self.index.client.clone(), std::mem::take(&mut self.id));
        self.runtime.spawn(async move { client.release(id).await });
    }
}

impl Client {
    async fn speaks_opensearch(&self) -> Result<bool> {
        let ask = async || {
            let request = Request { method: Method::GET, path: &[], parameters: &[], body: None };
            let reply: Json = decode(&self.name, &self.send(&self.name, request).await?.unwrap_or_default())?;
            // An OpenSearch that poses as Elasticsearch 7.10 keeps its own tagline.
            let tagline = reply["tagline"].as_str().unwrap_or_default();
            Ok(reply["version"]["distribution"] == "opensearch" || tagline.contains("OpenSearch"))
        };
        self.is_opensearch.get_or_try_init(ask).await.copied()
    }

    /// If this fails, the snapshot expires by itself.
    async fn release(&self, id: String) {
        let (path, body): (&[_], _) = match self.is_opensearch.get() {
            Some(true) => (&["_search", "point_in_time"], json!({"pit_id": [id]})),
            _ => (&["_pit"], json!({"id": id})),
        };
        let request = Request { method: Method::DELETE, path, parameters: &[], body: Some(&body) };
        self.send(&self.name, request).await.ok();
        self.snapshots.lock().remove(&id);
    }

    pub async fn release_all(&self) {
        let open = self.snapshots.lock().clone();
        tokio::time::timeout(RELEASE_TIMEOUT, join_all(open.into_iter().map(|id| self.release(id)))).await.ok();
    }
}
