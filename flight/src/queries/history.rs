//! What each user has run lately. The end of a statement is also logged and counted here.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use leeway_engine::{Progress, Warning};
use parking_lot::Mutex;
use tonic::Code;

use crate::access::User;
use crate::metrics::Metrics;
use crate::status::Result;

const KEPT_PER_USER: usize = 1000;
const KEPT_TEXT: usize = 10_000;

pub struct History {
    by_user: Mutex<HashMap<String, VecDeque<Arc<Mutex<Record>>>>>,
    last_id: AtomicU64,
    metrics: Arc<Metrics>,
}

#[derive(Clone)]
pub struct Record {
    pub id: u64,
    pub user: String,
    pub text: String,
    pub started: DateTime<Utc>,
    began: Instant,
    took: Option<Duration>,
    pub state: &'static str,
    pub rows: u64,
    pub progress: Progress,
    pub warnings: Vec<Warning>,
    pub error: Option<String>,
}

impl Record {
    pub fn elapsed(&self) -> Duration {
        self.took.unwrap_or_else(|| self.began.elapsed())
    }
}

impl History {
    pub fn new(metrics: Arc<Metrics>) -> Self {
        Self { by_user: Mutex::default(), last_id: 0.into(), metrics }
    }

    /// Lists a statement as running, with the time that has already gone into planning it.
    pub fn begin(&self, user: &User, text: &str, planning: Duration) -> Entry {
        let record = Arc::new(Mutex::new(Record {
            id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1,
            user: user.name.clone(),
            text: text[..text.floor_char_boundary(KEPT_TEXT)].to_owned(),
            started: Utc::now() - planning,
            began: Instant::now().checked_sub(planning).unwrap_or_else(Instant::now),
            took: None,
            state: "running",
            rows: 0,
            progress: Progress::default(),
            warnings: Vec::new(),
            error: None,
        }));
        let mut by_user = self.by_user.lock();
        let records = by_user.entry(user.name.clone()).or_default();
        if records.len() >= KEPT_PER_USER
            && let Some(oldest) = records.iter().position(|record| record.lock().took.is_some())
        {
            records.remove(oldest);
        }
        records.push_back(record.clone());
        Entry { record, metrics: self.metrics.clone(), code: Code::Cancelled }
    }

    pub fn of(&self, user: &User) -> Vec<Record> {
        self.by_user.lock().get(&user.name).into_iter().flatten().map(|record| record.lock().clone()).collect()
    }
}

/// A running statement's record. If it is dropped before its end, the statement was cancelled.
pub struct Entry {
    record: Arc<Mutex<Record>>,
    metrics: Arc<Metrics>,
    code: Code,
}

impl Entry {
    pub fn update(&self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record.lock());
    }

    pub fn end<T>(mut self, outcome: Result<T>) -> Result<T> {
        self.code = outcome.as_ref().map_or_else(|status| status.code(), |_| Code::Ok);
        self.record.lock().error = outcome.as_ref().err().map(|status| status.message().to_owned());
        outcome
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let (mut record, metrics) = (self.record.lock(), &self.metrics);
        let took = record.began.elapsed();
        record.took = Some(took);
        record.state = match self.code {
            Code::Ok => "finished",
            Code::Cancelled => "cancelled",
            _ => "failed",
        };
        metrics.queries.get_or_create(&[("state", record.state)]).inc();
        metrics.query_seconds.observe(took.as_secs_f64());
        metrics.rows_sent.inc_by(record.rows);
        metrics.rows_read.inc_by(record.progress.rows_read);
        metrics.bytes_read.inc_by(record.progress.bytes_read);
        metrics.chunks_skipped.inc_by(record.progress.chunks_skipped);
        record.warnings.iter().for_each(|warning| metrics.count_warning(warning.kind, warning.count.max(1)));
        // Neither the text nor the error is logged: people search their logs for secrets.
        tracing::info!(
            id = record.id,
            user = record.user,
            state = record.state,
            code = ?self.code,
            rows = record.rows,
            warnings = record.warnings.len(),
            ms = took.as_millis() as u64,
            "query"
        );
    }
}
