//! PPL as text: spans, diagnostics, the syntax tree and the parser.
//!
//! This crate knows nothing of types, data, Arrow or DataFusion. It does not check that a field, an index or a
//! function exists.

pub mod ast;
mod diagnostic;
mod span;

pub use diagnostic::{Diagnostic, DiagnosticKind, Result, nearest};
pub use span::{Name, Span};
