//! The vocabulary that storage, the analyzer and the kernels share: types, what is known of an index, and the rules
//! for reading one value. It knows nothing of PPL's syntax, Arrow or I/O.

pub mod any;
mod cast_rule;
pub mod data_file;
pub mod ip;
pub mod json_path;
mod kinds;
mod mapping;
pub mod number;
pub mod pattern;
mod schema;
pub mod text;
pub mod time;
pub mod time_format;
mod types;
mod value;
mod warning;

pub use cast_rule::CastRule;
pub use kinds::Kinds;
pub use mapping::{MappedField, Mapping};
pub use schema::{Demand, Drift, IndexSchema, MAX_STRUCT_MEMBERS, Profile, ancestors, is_below, is_covered};
pub use time_format::TimeFormat;
pub use types::Type;
pub use value::Value;
pub use warning::{Warning, WarningKind};
