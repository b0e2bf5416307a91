//! Where statements run: in this process, or on a server.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::TryStreamExt;
use leeway_engine::{Engine, Results, Session, Warning};
use leeway_flight::{Client, Rows};

use crate::progress::Stage;

pub enum Backend {
    Embedded(Engine, Session),
    Remote(Client),
}

pub enum Answer {
    Embedded(Box<Results>),
    Remote(Box<Rows>),
}

impl Backend {
    pub(crate) async fn run(&self, text: &str) -> Result<Answer, String> {
        match self {
            Self::Embedded(engine, session) => {
                let results = engine.prepare(text, session, &[]).await.and_then(|prepared| prepared.execute());
                let results = results.inspect_err(|_| session.forget_warnings());
                Ok(Answer::Embedded(Box::new(results.map_err(|error| error.message)?)))
            }
            Self::Remote(client) => Ok(Answer::Remote(Box::new(client.query(text).await?))),
        }
    }

    pub(crate) async fn schema(&self, text: &str) -> Result<SchemaRef, String> {
        match self {
            Self::Embedded(engine, session) => {
                Ok(engine.prepare(text, session, &[]).await.map_err(|error| error.message)?.schema())
            }
            Self::Remote(client) => client.schema(text).await,
        }
    }

    pub(crate) async fn indices(&self) -> Result<Vec<String>, String> {
        match self {
            Self::Embedded(engine, session) => engine.tables(session).await.map_err(|error| error.message),
            Self::Remote(client) => client.tables().await,
        }
    }

    /// How far a statement has come before its answer starts.
    pub(crate) fn progress(&self) -> Stage {
        match self {
            Self::Embedded(engine, _) => {
                let survey = engine.store().progress();
                Stage::Reading { done: survey.done, total: survey.total }
            }
            Self::Remote(_) => Stage::Unknown,
        }
    }
}

impl Answer {
    pub fn schema(&self) -> SchemaRef {
        match self {
            Self::Embedded(results) => results.schema(),
            Self::Remote(rows) => rows.schema.clone(),
        }
    }

    pub async fn next(&mut self) -> Result<Option<RecordBatch>, String> {
        match self {
            Self::Embedded(results) => results.try_next().await.map_err(|error| error.message),
            Self::Remote(rows) => rows.next().await,
        }
    }

    pub fn warnings(self) -> Vec<Warning> {
        match self {
            Self::Embedded(results) => results.warnings(),
            Self::Remote(rows) => rows.warnings,
        }
    }

    pub fn progress(&self) -> Stage {
        match self {
            Self::Embedded(results) => Stage::Scanning(results.progress()),
            Self::Remote(_) => Stage::Unknown,
        }
    }
}
