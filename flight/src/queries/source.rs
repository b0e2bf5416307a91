use std::sync::Arc;

use arrow_flight::sql::SubstraitPlan;
use bytes::Bytes;
use leeway_engine::{Engine, Prepared, Session, Value};

/// A statement as a client sent it.
#[derive(Clone)]
pub enum Source {
    Text(Arc<str>),
    Substrait(Bytes),
}

impl Source {
    /// What logs and the history show.
    pub fn text(&self) -> Arc<str> {
        match self {
            Source::Text(text) => text.clone(),
            Source::Substrait(plan) => format!("(a Substrait plan of {} bytes)", plan.len()).into(),
        }
    }

    pub async fn prepare(
        &self,
        engine: &Engine,
        session: &Session,
        parameters: &[Value],
    ) -> leeway_engine::Result<Prepared> {
        match self {
            Source::Text(text) => engine.prepare(text, session, parameters).await,
            Source::Substrait(plan) => engine.prepare_substrait(plan, session).await,
        }
    }
}

impl From<String> for Source {
    fn from(text: String) -> Source {
        Source::Text(text.into())
    }
}

impl From<Option<SubstraitPlan>> for Source {
    fn from(plan: Option<SubstraitPlan>) -> Source {
        Source::Substrait(plan.unwrap_or_default().plan)
    }
}
