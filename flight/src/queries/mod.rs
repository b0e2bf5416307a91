//! Statements, from their text to their rows.
//!
//! Drivers make three calls for one query: prepare, `GetFlightInfo` and `DoGet`. The first plans it, the second
//! turns that plan into a ticket, and the third executes the ticket.

mod admission;
mod history;
pub mod parameters;
mod runner;
mod shelf;
mod source;
mod statements;
mod system;
mod tickets;

pub use runner::{Plan, Runner};
pub use source::Source;
pub use statements::Statements;
pub use system::{SYSTEM_SCHEMA, SYSTEM_TABLES, system_table};
pub use tickets::Tickets;
