//! The server's configuration: a TOML file, overridden by `LEEWAY_*` variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use leeway_engine::Endpoint;
use serde::{Deserialize, Serialize};

const SOURCE_OPTIONS: &str = "`user`, `password` and `tls_ca`, all as text";

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data: Option<String>,
    pub listen: String,
    pub metrics_listen: Option<String>,
    pub memory_limit: Option<String>,
    pub(crate) settings: toml::Table,
    /// Read by [`Config::sources`], whose errors never quote a value.
    pub(crate) sources: toml::Value,

    /// Read by [`crate::access::Users`], whose errors never quote a value.
    pub(crate) users: BTreeMap<String, toml::Value>,
    pub(crate) tls_certificate: Option<PathBuf>,
    pub(crate) tls_key: Option<PathBuf>,
    pub allow_plaintext: bool,
    pub(crate) token_lifetime_seconds: Seconds,

    /// Separated by commas.
    pub workers: Option<String>,
    pub cluster_secret: Option<String>,
    pub worker_tls_authority: Option<PathBuf>,
    pub worker_timeout_seconds: Seconds,

    pub(crate) max_running_queries: u32,
    pub(crate) max_queued_queries: u32,
    pub(crate) max_sessions: usize,
    pub(crate) max_prepared_statements: usize,
    pub(crate) queue_timeout_seconds: Seconds,
    pub(crate) query_timeout_seconds: Seconds,
    pub(crate) client_timeout_seconds: Seconds,
    pub(crate) shutdown_timeout_seconds: Seconds,

    pub(crate) log_format: LogFormat,
    pub(crate) log_level: String,
}

/// A limit on time, where 0 is none.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Seconds(pub u32);

impl Seconds {
    pub fn duration(self) -> Duration {
        Duration::from_secs(if self.0 == 0 { u32::MAX } else { self.0 }.into())
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LogFormat {
    Text,
    Json,
}

impl Default for Config {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        Self {
            data: None,
            listen: "127.0.0.1:50051".into(),
            metrics_listen: None,
            memory_limit: None,
            settings: toml::Table::new(),
            sources: toml::Table::new().into(),
            users: BTreeMap::new(),
            tls_certificate: None,
            tls_key: None,
            allow_plaintext: false,
            token_lifetime_seconds: Seconds(12 * 3600),
            workers: None,
            cluster_secret: None,
            worker_tls_authority: None,
            worker_timeout_seconds: Seconds(10),
            max_running_queries: (2 * cores).max(8),
            max_queued_queries: 1000,
            max_sessions: 10_000,
            max_prepared_statements: 10_000,
            queue_timeout_seconds: Seconds(300),
            query_timeout_seconds: Seconds(3600),
            client_timeout_seconds: Seconds(600),
            shutdown_timeout_seconds: Seconds(20),
            log_format: LogFormat::Text,
            log_level: "info".into(),
        }
    }
}

impl Config {
    pub fn load(file: Option<&Path>) -> Result<Self, String> {
        let mut table = file.map(read).transpose()?.unwrap_or_default();
        let defaults = serde_json::to_value(Self::default()).map_err(|error| error.to_string())?;
        for (key, default) in defaults.as_object().into_iter().flatten() {
            let variable = format!("LEEWAY_{}", key.to_uppercase());
            let Ok(text) = std::env::var(&variable) else { continue };
            let value = match default.is_string() || default.is_null() {
                true => toml::Value::String(text),
                false => text.parse().map_err(|_| format!("{variable} must be a TOML value, such as {default}"))?,
            };
            table.insert(key.clone(), value);
        }
        if table.get("users").is_some_and(|users| !users.is_table()) {
            return Err("bad configuration: `users` must be a table".into());
        }
        let bad =
            |error: toml::de::Error| format!("bad configuration: {}", error.to_string().trim().replace('\n', " "));
        table.try_into().map_err(bad)
    }

    /// The OpenSearch clusters that queries may read.
    pub fn sources(&self) -> Result<Vec<Endpoint>, String> {
        let sources = self.sources.as_table().ok_or("bad configuration: `sources` must be a table")?;
        let endpoint = |(name, table): (&String, &toml::Value)| match table.clone().try_into() {
            Ok(endpoint) => Ok(Endpoint { name: name.clone(), ..endpoint }),
            Err(_) => Err(format!("bad configuration: [sources.{name}] needs `url`, and takes {SOURCE_OPTIONS}")),
        };
        sources.iter().map(endpoint).collect()
    }

    /// The defaults of every connection. TOML nests a name with dots unless it is quoted; both forms are taken.
    pub fn settings(&self) -> Vec<(String, String)> {
        fn flatten(table: &toml::Table, prefix: &str) -> Vec<(String, String)> {
            let entries = table.iter().flat_map(|(key, value)| match value {
                toml::Value::Table(nested) => flatten(nested, &format!("{prefix}{key}.")),
                toml::Value::String(text) => vec![(format!("{prefix}{key}"), text.clone())],
                other => vec![(format!("{prefix}{key}"), other.to_string())],
            });
            entries.collect()
        }
        flatten(&self.settings, "")
    }
}

/// An error gives the line's number but not its text, which may hold a secret.
fn read(file: &Path) -> Result<toml::Table, String> {
    let text = std::fs::read_to_string(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    text.parse().map_err(|error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!("{}:{}: {}", file.display(), before.filter(|byte| *byte == b'\n').count() + 1, error.message())
    })
}
