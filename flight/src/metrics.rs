//! Prometheus metrics. No label names a user, an index or a field, so reading them takes no rights.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use leeway_engine::WarningKind;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

type Labelled = Family<[(&'static str, &'static str); 1], Counter>;

pub struct Metrics {
    registry: Registry,
    pub queries: Labelled,
    pub query_seconds: Histogram,
    pub warnings: Labelled,
    pub rows_sent: Counter,
    pub rows_ingested: Counter,
    pub rows_read: Counter,
    pub bytes_read: Counter,
    pub chunks_skipped: Counter,
    pub running: Gauge,
    pub queued: Gauge,
    pub sessions: Gauge,
    pub prepared_statements: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("leeway");
        let query_seconds = Histogram::new(exponential_buckets(0.001, 4.0, 11));
        registry.register("query_seconds", "Time from planning a statement to its end", query_seconds.clone());
        let metrics = Self {
            query_seconds,
            queries: add(&mut registry, "queries", "Statements that have ended, by state"),
            warnings: add(&mut registry, "warnings", "Failed casts, skipped records and other drift, by type"),
            rows_sent: add(&mut registry, "rows_sent", "Rows of results"),
            rows_ingested: add(&mut registry, "rows_ingested", "Rows stored by bulk ingest"),
            rows_read: add(&mut registry, "rows_read", "Rows that scans read"),
            bytes_read: add(&mut registry, "bytes_read", "Bytes that scans read"),
            chunks_skipped: add(&mut registry, "chunks_skipped", "Chunks that scans pruned"),
            running: add(&mut registry, "queries_running", "Statements that hold a turn"),
            queued: add(&mut registry, "queries_queued", "Statements that wait for a turn"),
            sessions: add(&mut registry, "sessions", "Sessions that are remembered"),
            prepared_statements: add(&mut registry, "prepared_statements", "Prepared statements that are open"),
            registry,
        };
        // A counter that appears with its first count would hide that count from `rate()`.
        use WarningKind::*;
        for kind in [CastFailed, TypeConflict, UnknownField, UnmappedField, BadRecord, BadFile] {
            metrics.count_warning(kind, 0);
        }
        metrics
    }

    pub fn count_warning(&self, kind: WarningKind, count: u64) {
        self.warnings.get_or_create(&[("type", kind.name())]).inc_by(count);
    }

    /// Serves `/metrics`, calling `refresh` before each reading.
    pub fn router(self: Arc<Self>, refresh: impl Fn() + Clone + Send + Sync + 'static) -> Router {
        let page = move || {
            refresh();
            let mut text = String::new();
            let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
            std::future::ready(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
        };
        Router::new().route("/metrics", get(page))
    }
}
