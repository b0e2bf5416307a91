use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CastRule {
    /// An implicit cast: it keeps the value or fails. A scalar is read from an array of one element, and an array from
    /// a scalar. Between arrays and between structs it casts each part, members by name.
    Keep,
    /// As `Keep`, with times read by a mapping's `format`.
    Format(String),
    /// Any value as the text that clients are sent, arrays included. Never fails.
    Text,
    /// PPL's `cast(… as …)`, which may truncate.
    Explicit,
}
