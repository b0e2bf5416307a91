//! Which workers there are, and which of them are alive.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::future::{BoxFuture, join_all};
use leeway_engine::remote::{Failure, Task, Workers};
use parking_lot::Mutex;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use url::Url;

use crate::task::{Peer, cause};
use crate::{CONNECTION_WINDOW, FRAME_BYTES, STREAM_WINDOW, Secret};

/// How often names are looked up again, and lost workers are asked whether they are back.
const REFRESH: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct ClusterConfig {
    /// Each `grpc://HOST:PORT`, or `dns://NAME:PORT` for every address of a name. `+tls` may follow either scheme.
    pub workers: Vec<String>,
    pub secret: Secret,
    /// PEM certificates to trust, in place of the system's.
    pub authority: Option<Vec<u8>>,
    /// A worker that is silent for this long is lost.
    pub patience: Duration,
}

pub struct Cluster {
    config: ClusterConfig,
    seeds: Vec<Seed>,
    lost: Mutex<BTreeSet<String>>,
}

/// One entry of the configuration.
struct Seed {
    host: String,
    port: u16,
    is_dns: bool,
    is_tls: bool,
    /// What it stands for, by name.
    peers: Mutex<BTreeMap<String, Peer>>,
}

impl Cluster {
    /// No worker need be up yet.
    pub async fn start(config: ClusterConfig) -> Result<Arc<Cluster>, String> {
        let seeds = config.workers.iter().map(|text| Seed::parse(text.trim())).collect::<Result<_, _>>()?;
        let cluster = Arc::new(Cluster { config, seeds, lost: Mutex::default() });
        for seed in &cluster.seeds {
            seed.refresh(&cluster.config).await?;
        }
        tokio::spawn(keep_fresh(Arc::downgrade(&cluster)));
        Ok(cluster)
    }

    fn peer(&self, name: &str) -> Option<Peer> {
        self.seeds.iter().find_map(|seed| seed.peers.lock().get(name).cloned())
    }

    async fn recall(&self, name: String) {
        match self.peer(&name) {
            Some(peer) if !peer.answers().await => return,
            Some(_) => tracing::info!("the worker {name} is back"),
            None => {}
        }
        self.lost.lock().remove(&name);
    }
}

async fn keep_fresh(cluster: Weak<Cluster>) {
    while let ((), Some(cluster)) = (tokio::time::sleep(REFRESH).await, cluster.upgrade()) {
        for seed in cluster.seeds.iter().filter(|seed| seed.is_dns) {
            seed.refresh(&cluster.config).await.unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        let lost = cluster.lost.lock().clone();
        join_all(lost.into_iter().map(|name| cluster.recall(name))).await;
    }
}

impl Workers for Cluster {
    /// If all are lost, all are tried.
    fn names(&self) -> Vec<String> {
        let mut names = BTreeSet::new();
        self.seeds.iter().for_each(|seed| names.extend(seed.peers.lock().keys().cloned()));
        let alive = &names - &self.lost.lock();
        if alive.is_empty() { names } else { alive }.into_iter().collect()
    }

    fn run(self: Arc<Self>, task: Task) -> BoxFuture<'static, Result<(), Failure>> {
        Box::pin(async move {
            let name = task.worker.clone();
            let peer = self.peer(&name).ok_or_else(|| Failure::Lost("its address is no longer in DNS".into()))?;
            let outcome = peer.run(task).await;
            if let Err(Failure::Lost(reason)) = &outcome
                && self.lost.lock().insert(name.clone())
            {
                tracing::warn!("the worker {name} was lost: {reason}");
            }
            outcome
        })
    }
}

impl Seed {
    fn parse(text: &str) -> Result<Seed, String> {
        let bad =
            || format!("`{text}` is no worker: write grpc://HOST:PORT or dns://NAME:PORT, or grpc+tls or dns+tls");
        let url = Url::parse(text).map_err(|_| bad())?;
        let (is_dns, is_tls) = match url.scheme() {
            "grpc" => (false, false),
            "grpc+tls" => (false, true),
            "dns" => (true, false),
            "dns+tls" => (true, true),
            _ => return Err(bad()),
        };
        let (host, port) = url.host_str().zip(url.port()).ok_or_else(bad)?;
        Ok(Seed { host: host.to_owned(), port, is_dns, is_tls, peers: Mutex::default() })
    }

    /// A name that cannot be looked up keeps the addresses that it had.
    async fn refresh(&self, config: &ClusterConfig) -> Result<(), String> {
        let mut addresses = vec![format!("{}:{}", self.host, self.port)];
        if self.is_dns {
            match tokio::net::lookup_host(addresses.remove(0)).await {
                Ok(found) => addresses.extend(found.map(|address| address.to_string())),
                Err(error) => {
                    tracing::warn!("cannot look up the workers at {}: {error}", self.host);
                    return Ok(());
                }
            }
        }
        let mut peers = self.peers.lock();
        let fresh = addresses.into_iter().map(|address| {
            let name = format!("{}://{address}", if self.is_tls { "grpc+tls" } else { "grpc" });
            let peer = peers.get(&name).cloned().map_or_else(|| self.peer(&name, &address, config), Ok);
            let peer = peer.map_err(|error| format!("cannot use the worker {name}: {}", cause(&*error)))?;
            Ok((name, peer))
        });
        *peers = fresh.collect::<Result<_, String>>()?;
        Ok(())
    }

    fn peer(&self, name: &str, address: &str, config: &ClusterConfig) -> Result<Peer, Box<dyn std::error::Error>> {
        let mut endpoint =
            Endpoint::from_shared(format!("{}://{address}", if self.is_tls { "https" } else { "http" }))?
                .initial_stream_window_size(STREAM_WINDOW)
                .initial_connection_window_size(CONNECTION_WINDOW)
                .max_frame_size(FRAME_BYTES)
                .connect_timeout(config.patience)
                .http2_keep_alive_interval(config.patience)
                .keep_alive_timeout(config.patience);
        if self.is_tls {
            let tls = ClientTlsConfig::new().domain_name(self.host.trim_matches(['[', ']'])).timeout(config.patience);
            endpoint = endpoint.tls_config(match &config.authority {
                Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
                None => tls.with_native_roots(),
            })?;
        }
        let (secret, patience) = (config.secret.clone(), config.patience);
        Ok(Peer { url: name.parse()?, channel: endpoint.connect_lazy(), secret, patience })
    }
}
