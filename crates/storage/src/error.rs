use std::fmt::Display;
use std::io;

/// Why storage could not do what was asked. All but `Io` and `Changed` are mistakes in the call or in the data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot open {data}: {reason}")]
    Open { data: String, reason: String },
    #[error("no such index: {name}")]
    NoIndex { name: String, known: Vec<String> },
    #[error("{file} is not a valid mapping: {reason}")]
    BadMapping { file: String, reason: String },
    #[error("{file} is not a manifest that can be read: {reason}")]
    BadManifest { file: String, reason: String },
    #[error("cannot ingest into {index}: {reason}")]
    Ingest { index: String, reason: String },
    #[error("{place} is not a record ({reason}): {text}. {CARRY_ON} such lines")]
    BadRecord { place: String, reason: String, text: String },
    #[error("{file} cannot be read: {reason}. {CARRY_ON} such files")]
    BadFile { file: String, reason: String },
    #[error("{file} was removed or rewritten while the query ran; run it again")]
    Changed { file: String },
    #[error("reading {file} failed: {reason}")]
    Io { file: String, reason: String },
}

const CARRY_ON: &str = "Set ppl.query.permissive=true to skip and count";

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn bad_file(file: &str, reason: impl Display) -> Error {
        Error::BadFile { file: file.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn io(file: &str, reason: impl Display) -> Error {
        Error::Io { file: file.to_owned(), reason: reason.to_string() }
    }

    /// What a decoder passed on from reading the file, or else its own complaint about it.
    pub(crate) fn decoding(file: &str, error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error| Error::bad_file(file, format_args!("it is cut or damaged ({error})")))
    }
}
