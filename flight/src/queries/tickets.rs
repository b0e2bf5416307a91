//! Tickets: plans that wait for their `DoGet`.

use std::sync::Arc;
use std::time::Instant;

use arrow_flight::sql::{ProstMessageExt, TicketStatementQuery};
use arrow_flight::{CancelStatus, Ticket};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use parking_lot::Mutex;
use prost::Message as _;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::shelf::{Perishable, Shelf};
use super::{Plan, Runner};
use crate::access::Call;
use crate::download::Message;
use crate::status::{self, Result};

/// The header by which a client asks for several endpoints. Unasked it gets one, as many read only the first.
const ENDPOINTS: &str = "leeway-endpoints";
const MOST_ENDPOINTS: usize = 1024;

pub struct Tickets {
    runner: Runner,
    shelf: Shelf<Issued>,
}

struct Issued {
    work: Mutex<Option<Work>>,
    cancel: CancellationToken,
    expires: Instant,
}

enum Work {
    Once(Plan),
    /// One of several endpoints, which a client may fetch again after a failure.
    Part(Plan),
    Done(Vec<Message>),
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

    pub async fn issue(&self, call: &Call, plan: Plan) -> Result<Vec<Ticket>> {
        let works = match endpoints(call)? {
            // Drivers do not wait for rows that nobody fetches, so a `SET` takes effect now.
            _ if plan.prepared.has_effects() => vec![Work::Done(self.runner.execute(call, plan).await?)],
            Some(most) => plan.split(most).map(Work::Part).collect(),
            None => vec![Work::Once(plan)],
        };
        let expires = Instant::now() + self.runner.client_timeout.duration();
        let tickets = works.into_iter().map(|work| {
            let issued = Issued { work: Mutex::new(Some(work)), cancel: CancellationToken::new(), expires };
            let full = || status::limit("tickets are unread", "max_prepared_statements", self.shelf.most_per_user);
            let statement_handle = self.shelf.put(call.user(), issued).ok_or_else(full)?;
            Ok(Ticket::new(TicketStatementQuery { statement_handle }.as_any().encode_to_vec()))
        });
        tickets.collect()
    }

    pub fn redeem(&self, call: &Call, name: &[u8]) -> Result<BoxStream<'static, Result<Message>>> {
        let issued = self.shelf.get(call.user(), name).ok_or_else(unknown)?;
        let work = match &mut *issued.work.lock() {
            Some(Work::Part(plan)) => Work::Part(plan.clone()),
            once => once.take().ok_or_else(unknown)?,
        };
        let messages = match work {
            Work::Once(plan) | Work::Part(plan) => self.runner.stream(&call.connection, plan, issued.cancel.clone()),
            Work::Done(messages) => stream::iter(messages).map(Ok).boxed(),
        };
        let hold = move |_: &_| {
            let _while_open = &issued;
        };
        Ok(messages.inspect(hold).boxed())
    }

    pub fn cancel(&self, call: &Call, name: &[u8]) -> Result<CancelStatus> {
        let issued = self.shelf.get(call.user(), name).ok_or_else(unknown)?;
        issued.work.lock().take();
        issued.cancel.cancel();
        Ok(CancelStatus::Cancelled)
    }

    pub fn sweep(&self) {
        self.shelf.sweep();
    }
}

fn endpoints(call: &Call) -> Result<Option<usize>> {
    let wrong = || status::invalid(format!("the header {ENDPOINTS} takes a number from 1 to {MOST_ENDPOINTS}"));
    let number = |text: &str| text.parse().ok().filter(|most| (1..=MOST_ENDPOINTS).contains(most)).ok_or_else(wrong);
    call.header(ENDPOINTS).map(number).transpose()
}

fn unknown() -> Status {
    Status::not_found("no such ticket: it was used or cancelled, or it expired; run the query again")
}
