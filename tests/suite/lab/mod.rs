//! A folder of data, and every way of running a query over it.

mod folder;
mod table;

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::TryStreamExt;
use leeway_engine::{Config, Engine, Error, ErrorKind, Prepared, Session, Target, Warning, WarningKind};
use tokio::runtime::{Builder, Runtime};

pub use folder::{Folder, encoded};
pub use table::{Order, Table};

/// Turns a hang into a failure that names its query.
const PATIENCE: Duration = Duration::from_secs(300);

/// With the stack that the binary gives its threads.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().enable_all().thread_stack_size(64 << 20).build().unwrap());

/// A way of running a query. Each promises the rows of `Plain`. A new one needs its arm in [`Lab::run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Plain,
    NoPushdown,
    OneThread,
    ManyThreads,
    Nullify,
    Permissive,
    /// Compiled to Substrait, and run from that.
    Substrait,
}

impl Way {
    /// Each way but `Plain`, with the word by which a case skips it.
    pub const RERUNS: &[(Way, &str)] = &[
        (Way::NoPushdown, "pushdown"),
        (Way::OneThread, "threads"),
        (Way::ManyThreads, "threads"),
        (Way::Nullify, "nullify"),
        (Way::Permissive, "permissive"),
        (Way::Substrait, "substrait"),
    ];

    /// The looser modes promise nothing of a query that fails, or that names an unmapped field.
    pub fn must_agree_with(self, plain: &Outcome) -> bool {
        let unmapped =
            |warning: &Warning| matches!(warning.kind, WarningKind::UnknownField | WarningKind::UnmappedField);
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
    /// By their number of threads. They outlive changes to the files, as a server does.
    engines: HashMap<usize, Engine>,
}

impl Lab {
    pub fn folder(&mut self) -> &Folder {
        &self.folder
    }

    /// Runs the statements in one new session, and gives the outcome of the last, or the first error.
    pub fn run(&mut self, way: Way, statements: &[impl AsRef<str>]) -> Outcome {
        let (engine, setting) = match way {
            Way::Plain | Way::Substrait => (self.engine(2), None),
            Way::NoPushdown => (self.engine(2), Some(("pushdown", "off"))),
            Way::OneThread => (self.engine(1), None),
            Way::ManyThreads => (self.engine(7), None),
            Way::Nullify => (self.engine(2), Some(("unmapped_fields", "nullify"))),
            Way::Permissive => (self.engine(2), Some(("ppl.query.permissive", "true"))),
        };
        let session = engine.session();
        if let Some((name, value)) = setting {
            session.set(name, value)?;
        }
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
        guarded(execute(engine, session, last.as_ref().into()))
    }

    pub fn compile(&mut self, statement: &str, target: Target) -> Vec<u8> {
        let engine = self.engine(2);
        RUNTIME.block_on(compile(engine.clone(), engine.session(), statement.into(), target)).unwrap()
    }

    pub fn run_substrait(&mut self, plan: Vec<u8>) -> Outcome {
        let engine = self.engine(2);
        guarded(async move { answer(engine.prepare_substrait(&plan, &engine.session()).await?).await })
    }

    /// The text without the name of the temporary folder, which differs from run to run.
    pub fn anonymous(&self, text: &str) -> String {
        text.replace(self.folder.path().to_str().unwrap(), "DATA")
    }

    fn engine(&mut self, threads: usize) -> Engine {
        self.engines.entry(threads).or_insert_with(|| open(self.folder.path(), threads)).clone()
    }
}

fn open(data: &Path, threads: usize) -> Engine {
    let _runtime = RUNTIME.enter();
    Engine::open(Config { data: data.display().to_string(), threads: Some(threads), ..Config::default() }).unwrap()
}

async fn execute(engine: Engine, session: Session, statement: String) -> Outcome {
    answer(engine.prepare(&statement, &session, &[]).await?).await
}

async fn compile(engine: Engine, session: Session, statement: String, target: Target) -> Result<Vec<u8>, Error> {
    engine.prepare(&statement, &session, &[]).await?.compile(target)
}

async fn answer(prepared: Prepared) -> Outcome {
    let mut results = prepared.execute()?;
    let batches: Vec<_> = (&mut results).try_collect().await?;
    Ok(Answer {
        is_query: prepared.plan().is_ok(),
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
