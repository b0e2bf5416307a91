//! A folder of data, and every way of running a query over it.

mod fleet;
mod folder;
mod table;

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::TryStreamExt;
use leeway_engine::{Config, Engine, Error, ErrorKind, Prepared, Results, Session, Target, Warning, WarningKind};
use leeway_storage::{Ingest, Options, Store};
use tokio::runtime::{Builder, Runtime};

pub use fleet::{RunningWorker, cluster, reach};
pub use folder::{Folder, encoded};
pub use table::{Order, Table};

/// Turns a hang into a failure that names its query.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// With the stack that the binary gives its threads.
pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().enable_all().thread_stack_size(64 << 20).build().unwrap());

/// A way of running a query. Each promises the rows of `Plain`. A new one needs its arm in [`Lab::open`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    Plain,
    NoPushdown,
    OneThread,
    /// With each file cut into chunks too, so that they have something to share.
    ManyThreads,
    Ingested,
    Nullify,
    Permissive,
    /// Compiled to Substrait, and run from that.
    Substrait,
    Workers,
    /// Compiled to datafusion-proto, and run from that by another engine.
    Saved,
}

impl Way {
    /// Each way but `Plain`, with the word by which a case skips it.
    pub const RERUNS: &[(Way, &str)] = &[
        (Way::NoPushdown, "pushdown"),
        (Way::OneThread, "threads"),
        (Way::ManyThreads, "threads"),
        (Way::Ingested, "ingest"),
        (Way::Nullify, "nullify"),
        (Way::Permissive, "permissive"),
        (Way::Substrait, "substrait"),
        (Way::Workers, "workers"),
        // A saved plan is made without pushdown.
        (Way::Saved, "pushdown"),
    ];

    /// The looser modes promise nothing of a query that fails, or that names an unmapped field.
    pub fn must_agree_with(self, plain: &Outcome) -> bool {
        let unmapped =
            |warning: &Warning| matches!(warning.kind, WarningKind::UnknownField | WarningKind::UnmappedField);
        if self == Way::Saved {
            return plain.as_ref().map_or(true, |answer| answer.is_query);
        }
        if self == Way::Substrait {
            return plain.as_ref().is_ok_and(|answer| answer.is_query);
        }
        !matches!(self, Way::Nullify | Way::Permissive)
            || plain.as_ref().is_ok_and(|answer| !answer.warnings.iter().any(unmapped))
    }
}

pub struct Answer {
    /// It was no `SET` or the like.
    pub is_query: bool,
    pub table: Table,
    pub warnings: Vec<Warning>,
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

/// A panic is an `Internal` error.
pub type Outcome = Result<Answer, Error>;

#[derive(Default)]
pub struct Lab {
    folder: Folder,
    store: Folder,
    /// They outlive changes to the files, as a server does.
    engines: HashMap<Way, Engine>,
    workers: Vec<RunningWorker>,
}

impl Lab {
    /// For changing the files, which outdates the ingested copy.
    pub fn folder(&mut self) -> &Folder {
        self.engines.remove(&Way::Ingested);
        &self.folder
    }

    /// Runs the statements in one new session, and gives the outcome of the last, or the first error.
    pub fn run(&mut self, way: Way, statements: &[impl AsRef<str>]) -> Outcome {
        let engine = self.engine(way)?;
        let session = engine.session();
        let (last, earlier) = statements.split_last().unwrap();
        for statement in earlier {
            guarded(execute(engine.clone(), session.clone(), statement.as_ref().into()))?;
        }
        if way == Way::Substrait {
            let plan = RUNTIME
                .block_on(RUNTIME.spawn(compile(
                    engine.clone(),
                    session.clone(),
                    last.as_ref().into(),
                    Target::Substrait,
                )))
                .unwrap()?;
            // A plan holds no settings, and it is those that let a bad record be skipped.
            session.set("ppl.query.permissive", "true")?;
            return guarded(async move { answer(engine.prepare_substrait(&plan, &session).await?).await });
        }
        if way == Way::Saved {
            let (other, last) = (self.engine(Way::OneThread)?, last.as_ref().to_owned());
            return guarded(async move {
                match compile(engine.clone(), session.clone(), last.clone(), Target::DataFusion).await {
                    Err(refusal) if refusal.message.contains("too deep for") => execute(engine, session, last).await,
                    plan => collect(other.run_saved(&plan?)?, true).await,
                }
            });
        }
        guarded(execute(engine, session, last.as_ref().into()))
    }

    pub fn compile(&mut self, statement: &str, target: Target) -> Vec<u8> {
        let engine = self.engine(Way::Plain).unwrap();
        RUNTIME.block_on(compile(engine.clone(), engine.session(), statement.into(), target)).unwrap()
    }

    pub fn run_substrait(&mut self, plan: Vec<u8>) -> Outcome {
        let engine = self.engine(Way::Plain).unwrap();
        guarded(async move { answer(engine.prepare_substrait(&plan, &engine.session()).await?).await })
    }

    /// The text without the name of the temporary folder, which differs from run to run.
    pub fn anonymous(&self, text: &str) -> String {
        text.replace(&self.folder.name(), "DATA")
    }

    fn engine(&mut self, way: Way) -> Result<Engine, Error> {
        if !self.engines.contains_key(&way) {
            let engine = self.open(way)?;
            self.engines.insert(way, engine);
        }
        Ok(self.engines[&way].clone())
    }

    fn open(&mut self, way: Way) -> Result<Engine, Error> {
        let _runtime = RUNTIME.enter();
        let mut config = Config { data: self.folder.name(), threads: Some(2), ..Config::default() };
        match way {
            Way::Plain | Way::Substrait | Way::Saved => {}
            Way::Workers => {
                config.settings.set("distribute", "always").unwrap();
                self.workers = (0..2).map(|_| RunningWorker::start(self.folder.path(), Default::default())).collect();
                return Ok(Engine::open(config)?.with_workers(reach(&self.workers)));
            }
            Way::NoPushdown => config.settings.no_pushdown = true,
            Way::OneThread => config.threads = Some(1),
            Way::ManyThreads => (config.threads, config.chunk_bytes) = (Some(7), Some(self.folder.bytes() / 100 + 100)),
            Way::Ingested => {
                self.store = RUNTIME.block_on(ingested(&self.folder))?;
                config.data = self.store.name();
            }
            Way::Nullify => config.settings.set("unmapped_fields", "nullify").unwrap(),
            Way::Permissive => config.settings.permissive = true,
        }
        Engine::open(config)
    }
}

/// A new folder with each index ingested, and with the saved views.
async fn ingested(raw: &Folder) -> Result<Folder, Error> {
    let copy = Folder::default();
    let store = Store::open(&copy.name(), Options::default())?;
    for entry in fs::read_dir(raw.path()).unwrap().map(|entry| entry.unwrap().path()) {
        let name = if entry.is_dir() { entry.file_name() } else { entry.file_prefix() }.unwrap().to_str().unwrap();
        if !name.starts_with(['_', '.']) {
            let job = Ingest { index: name.into(), sources: vec![entry.display().to_string()], ..Ingest::default() };
            store.ingest(&job, drop).await?;
        } else if entry.is_dir() {
            copy.copy_from(&entry, name);
        }
    }
    Ok(copy)
}

pub fn open(data: &Path, threads: usize) -> Engine {
    let _runtime = RUNTIME.enter();
    Engine::open(Config { data: data.display().to_string(), threads: Some(threads), ..Config::default() }).unwrap()
}

pub fn run_on(engine: &Engine, statement: &str) -> Outcome {
    guarded(execute(engine.clone(), engine.session(), statement.into()))
}

pub fn run_saved(engine: &Engine, plan: &[u8]) -> Outcome {
    guarded(collect(engine.run_saved(plan)?, true))
}

async fn execute(engine: Engine, session: Session, statement: String) -> Outcome {
    answer(engine.prepare(&statement, &session, &[]).await?).await
}

async fn compile(engine: Engine, session: Session, statement: String, target: Target) -> Result<Vec<u8>, Error> {
    engine.prepare(&statement, &session, &[]).await?.compile(target)
}

async fn answer(prepared: Prepared) -> Outcome {
    collect(prepared.execute()?, prepared.plan().is_ok()).await
}

async fn collect(mut results: Results, is_query: bool) -> Outcome {
    let batches: Vec<_> = (&mut results).try_collect().await?;
    Ok(Answer {
        is_query,
        table: Table::new(&results.schema(), &batches),
        warnings: results.warnings(),
        schema: results.schema(),
        batches,
    })
}

fn guarded(work: impl Future<Output = Outcome> + Send + 'static) -> Outcome {
    match RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, tokio::spawn(work)).await }) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(panic)) => Err(Error::new(ErrorKind::Internal, panic.to_string())),
        Err(_) => Err(Error::new(ErrorKind::Internal, "hung")),
    }
}

/// For a failure's message.
pub fn shown(outcome: &Outcome) -> String {
    match outcome {
        Ok(answer) => answer.table.to_string(),
        Err(error) => format!("{:?} error: {error}", error.kind),
    }
}
