use serde::{Deserialize, Serialize};

/// Something that a query gave up, or that its author should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    #[serde(rename = "type")]
    pub kind: WarningKind,
    pub field: Option<String>,
    pub count: u64,
    pub message: String,
    /// A value with its file and line or row.
    pub example: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    CastFailed,
    TypeConflict,
    UnknownField,
    UnmappedField,
    BadRecord,
    BadFile,
}

impl WarningKind {
    pub fn name(self) -> &'static str {
        match self {
            WarningKind::CastFailed => "cast_failed",
            WarningKind::TypeConflict => "type_conflict",
            WarningKind::UnknownField => "unknown_field",
            WarningKind::UnmappedField => "unmapped_field",
            WarningKind::BadRecord => "bad_record",
            WarningKind::BadFile => "bad_file",
        }
    }
}
