use std::fmt;

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Names what the other side cannot express.
    Unsupported(String),
    /// Says what is wrong with a plan that was sent to us.
    Malformed(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Refusal::Unsupported(message) | Refusal::Malformed(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Refusal {}
