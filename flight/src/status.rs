//! How errors become gRPC statuses. A user's mistake is never `INTERNAL`.

use std::fmt::Display;

use leeway_engine::{Error, ErrorKind};
use tonic::{Code, Status};

pub type Result<T, E = Status> = std::result::Result<T, E>;

/// A status travels in a header, where a byte may take three, and clients refuse headers past 8 KiB.
const LONGEST_MESSAGE: usize = 2400;

pub fn from_engine(error: Error) -> Status {
    let code = match error.kind {
        ErrorKind::Invalid | ErrorKind::Unsupported => Code::InvalidArgument,
        ErrorKind::NotFound => Code::NotFound,
        ErrorKind::Denied => Code::PermissionDenied,
        ErrorKind::Exhausted => Code::ResourceExhausted,
        ErrorKind::Unavailable => Code::Unavailable,
        ErrorKind::Internal => return internal(error),
    };
    bounded(code, error)
}

/// The client sent something that we cannot read or use.
pub fn invalid(error: impl Display) -> Status {
    bounded(Code::InvalidArgument, error)
}

pub fn denied(error: impl Display) -> Status {
    bounded(Code::PermissionDenied, error)
}

/// Our own bug.
pub fn internal(error: impl Display) -> Status {
    tracing::error!(error = ?error.to_string(), "internal error");
    bounded(Code::Internal, error)
}

/// One of the limits in the configuration was met.
pub fn limit(what: &str, key: &str, value: impl Display) -> Status {
    Status::resource_exhausted(format!("too many {what}: the server's {key} is {value}"))
}

pub fn timeout(what: &str, key: &str, seconds: crate::config::Seconds) -> Status {
    Status::deadline_exceeded(format!("{what} for longer than the server's {key}, which is {}", seconds.0))
}

fn bounded(code: Code, error: impl Display) -> Status {
    let mut message = error.to_string();
    if message.len() > LONGEST_MESSAGE {
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        message.push('…');
    }
    Status::new(code, message)
}

pub fn unexpected(command: &arrow_flight::sql::Command) -> Status {
    let name = command.type_url().rsplit('.').next().unwrap_or_default();
    bounded(Code::Unimplemented, format!("this call does not take the command `{name}`"))
}

/// The innermost reason. Transport errors say little else.
pub fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
