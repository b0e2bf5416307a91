//! The IR, and the analyzer that compiles a parsed query to it. The drift rules are applied here, once, so that every
//! back end inherits them. It knows nothing of DataFusion or Arrow, and does no I/O.

mod analyze;
mod demand;
pub mod functions;
pub mod ir;
mod settings;

pub use analyze::{Context, Reports, Table, analyze};
pub use demand::{Source, Views, demands, note_uses};
pub use settings::{Distribute, DynamicFilters, Settings, UnmappedFields};
