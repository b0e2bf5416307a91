//! A line on stderr that shows how far a long query has come.

use std::io::{self, IsTerminal};
use std::pin::pin;
use std::time::Duration;

use indicatif::{HumanBytes, HumanCount, ProgressBar};
use tokio::time::Instant;

/// A quicker query shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

pub enum Stage {
    Unknown,
    /// In bytes of files.
    Reading {
        done: u64,
        total: u64,
    },
    Scanning(leeway_engine::Progress),
}

pub struct Progress {
    began: Instant,
    /// `None` if nobody is watching.
    next_tick: Option<Instant>,
    line: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        let began = Instant::now();
        Self { began, next_tick: io::stderr().is_terminal().then(|| began + DELAY), line: None }
    }

    pub async fn during<T>(&mut self, work: impl Future<Output = T>, stage: impl Fn() -> Stage) -> T {
        let mut work = pin!(work);
        loop {
            match self.until_tick(&mut work).await {
                Some(outcome) => return outcome,
                None => self.show(stage()),
            }
        }
    }

    /// The outcome of `work`, or `None` when it is time to show progress.
    pub async fn until_tick<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        match self.next_tick {
            Some(tick) if tick <= Instant::now() => None,
            Some(tick) => tokio::time::timeout_at(tick, work).await.ok(),
            None => Some(work.await),
        }
    }

    pub fn show(&mut self, stage: Stage) {
        let stage = match stage {
            Stage::Reading { done, total } if total > 0 => {
                format!("reading: {}% of {}", (100 * done / total).min(100), HumanBytes(total))
            }
            Stage::Scanning(scan) if scan.chunks > 0 => {
                let percent = 100 * (scan.chunks_read + scan.chunks_skipped) / scan.chunks;
                format!("scanning: {}%, {} rows", percent.min(100), HumanCount(scan.rows_read))
            }
            _ => "running".to_owned(),
        };
        let line = self.line.get_or_insert_with(ProgressBar::new_spinner);
        line.set_message(format!("{stage} ({:.1} s)", self.began.elapsed().as_secs_f64()));
        line.tick();
        self.next_tick = Some(Instant::now() + TICK);
    }

    /// Rows are about to be written. If they go to the screen, the line must not mix with them.
    pub fn make_way(&mut self) {
        if io::stdout().is_terminal() {
            self.clear();
            self.next_tick = self.next_tick.map(|_| Instant::now() + DELAY);
        }
    }

    fn clear(&mut self) {
        if let Some(line) = self.line.take() {
            line.finish_and_clear();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
