//! Tickets: plans that wait for their `DoGet`.

use std::sync::Arc;
use std::time::Instant;

use arrow_flight::sql::{ProstMessageExt, TicketStatementQuery};
use arrow_flight::{CancelStatus, FlightData, Ticket};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use parking_lot::Mutex;
use prost::Message;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::shelf::{Perishable, Shelf};
use super::{Plan, Runner};
use crate::access::Call;
use crate::status::{self, Result};
use crate::wire;

pub struct Tickets {
    runner: Runner,
    shelf: Shelf<Issued>,
}

struct Issued {
    /// Taken by the `DoGet`, so that a ticket runs once.
    work: Mutex<Option<Work>>,
    cancel: CancellationToken,
    expires: Instant,
}

enum Work {
    Run(Plan),
    Done(Plan),
}

impl Perishable for Issued {
    /// A ticket whose stream is open stays, so that it can be cancelled.
    fn is_live(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1 || (self.work.lock().is_some() && Instant::now() < self.expires)
    }
}

impl Tickets {
    pub fn new(runner: Runner, most_per_user: usize) -> Self {
        Self { runner, shelf: Shelf::new(most_per_user) }
    }

    /// A statement with no columns is executed at once, since drivers do not wait for rows that nobody fetches.
    pub async fn issue(&self, call: &Call, plan: Plan) -> Result<Vec<Ticket>> {
        let work = if plan.schema.fields().is_empty() {
            self.runner.execute(call, plan.clone()).await?;
            Work::Done(plan)
        } else {
            Work::Run(plan)
        };
        let expires = Instant::now() + self.runner.client_timeout.duration();
        let issued = Issued { work: Mutex::new(Some(work)), cancel: CancellationToken::new(), expires };
        let full = || status::limit("tickets are unread", "max_prepared_statements", self.shelf.most_per_user);
        let statement_handle = self.shelf.put(call.user(), issued).ok_or_else(full)?;
        Ok(vec![Ticket::new(TicketStatementQuery { statement_handle }.as_any().encode_to_vec())])
    }

    pub fn redeem(&self, call: &Call, name: &[u8]) -> Result<BoxStream<'static, Result<FlightData>>> {
        let issued = self.shelf.get(call.user(), name).ok_or_else(unknown)?;
        let work = issued.work.lock().take().ok_or_else(unknown)?;
        let messages = match work {
            Work::Run(plan) => self.runner.stream(&call.connection, plan, issued.cancel.clone()),
            Work::Done(plan) => stream::iter([Ok(wire::Encoder::new(plan.schema).first())]).boxed(),
        };
        let held = move |_: &_| {
            let _while_open = &issued;
        };
        Ok(messages.inspect(held).boxed())
    }

    pub fn cancel(&self, call: &Call, name: &[u8]) -> Result<CancelStatus> {
        self.shelf.get(call.user(), name).ok_or_else(unknown)?.cancel.cancel();
        Ok(CancelStatus::Cancelled)
    }

    pub fn sweep(&self) {
        self.shelf.sweep();
    }
}

fn unknown() -> Status {
    Status::not_found("no such ticket: it was used, or it expired; run the query again")
}
