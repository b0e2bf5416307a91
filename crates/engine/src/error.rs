use leeway_syntax::{Diagnostic, DiagnosticKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query failed. The message is ready to show: a mistake in the query comes with its place underlined.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The query is wrong, or the data does not fit it.
    Invalid,
    NotFound,
    Unsupported,
    Denied,
    /// The query needs more memory or disk than it may have.
    Exhausted,
    /// A file or an object store could not be read.
    Unavailable,
    /// Our own bug.
    Internal,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into() }
    }

    pub fn in_query(diagnostic: &Diagnostic, text: &str) -> Error {
        let kind = match diagnostic.kind {
            DiagnosticKind::Invalid => ErrorKind::Invalid,
            DiagnosticKind::NotFound => ErrorKind::NotFound,
            DiagnosticKind::Unsupported => ErrorKind::Unsupported,
        };
        Error::new(kind, diagnostic.render(text))
    }
}
