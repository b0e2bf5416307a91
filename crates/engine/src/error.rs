use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use leeway_syntax::{Diagnostic, DiagnosticKind};
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query failed. The message is ready to show: a mistake in the query comes with its place underlined.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The query is wrong, or the data does not fit it.
    Invalid,
    NotFound,
    Unsupported,
    Denied,
    /// The query needs more memory or disk than it may have.
    Exhausted,
    /// A file or an object store could not be read, or a worker was lost.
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

impl From<leeway_storage::Error> for Error {
    fn from(error: leeway_storage::Error) -> Error {
        use leeway_storage::Error as Storage;
        let kind = match error {
            Storage::NoIndex { .. } | Storage::Open { .. } => ErrorKind::NotFound,
            Storage::Changed { .. } | Storage::Io { .. } => ErrorKind::Unavailable,
            _ => ErrorKind::Invalid,
        };
        Error::new(kind, error.to_string())
    }
}

/// Ours pass through DataFusion's operators unchanged.
impl From<Error> for DataFusionError {
    fn from(error: Error) -> DataFusionError {
        DataFusionError::External(Box::new(error))
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Error {
        let bug = |cause: String| Error::new(ErrorKind::Internal, format!("this is a bug in Leeway: {cause}"));
        let no_disk = |reason| Error::new(ErrorKind::Exhausted, format!("the query could not spill to disk: {reason}"));
        match error.find_root() {
            DataFusionError::External(cause) => cause.downcast_ref().cloned().unwrap_or_else(|| bug(cause.to_string())),
            DataFusionError::ResourcesExhausted(reason) => Error::new(
                ErrorKind::Exhausted,
                format!("the query needs more than the memory limit allows; narrow it or raise the limit ({reason})"),
            ),
            DataFusionError::IoError(reason) => no_disk(reason),
            DataFusionError::ArrowError(cause, _) if let ArrowError::IoError(_, reason) = &**cause => no_disk(reason),
            DataFusionError::NotImplemented(reason) => Error::new(ErrorKind::Unsupported, reason),
            DataFusionError::Internal(cause) => bug(cause.clone()),
            other => bug(other.strip_backtrace()),
        }
    }
}
