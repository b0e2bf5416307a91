//! PPL as text: spans, diagnostics, the syntax tree and the parser.
//!
//! This crate knows nothing of types, data, Arrow or DataFusion. It does not check that a field, an index or a
//! function exists.

pub mod ast;
mod diagnostic;
mod parser;
mod span;

pub use diagnostic::{Diagnostic, DiagnosticKind, Result, nearest};
pub use parser::{MAX_COMMANDS, MAX_DEPTH, MAX_LENGTH, command_names, is_ppl, parse, parse_settings};
pub use span::{Name, Span};

/// What a query calls the one catalog and data source.
pub const CATALOG: &str = "leeway";
