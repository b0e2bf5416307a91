/// Why storage could not do what was asked. All but `Io` and `Changed` are mistakes in the call or in the data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot open {data}: {reason}")]
    Open { data: String, reason: String },
    #[error("no such index: {name}")]
    NoIndex { name: String, known: Vec<String> },
    #[error("{file} is not a valid mapping: {reason}")]
    BadMapping { file: String, reason: String },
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
