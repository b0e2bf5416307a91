//! Commands that take values apart.

use super::{Expr, GroupKey, Text};
use crate::Name;

/// `parse` or `grok`
#[derive(Clone, Debug, PartialEq)]
pub struct Extract {
    pub input: Expr,
    pub pattern: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rex {
    pub field: Name,
    pub pattern: Text,
    pub mode: RexMode,
    /// As written: 0 means as many as are allowed.
    pub max_match: usize,
    pub offset_field: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RexMode {
    Extract,
    Sed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spath {
    pub input: Name,
    /// By default the path, or with no path the input.
    pub output: Name,
    /// `a{0}.b`; `None` extracts everything.
    pub path: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Patterns {
    pub input: Expr,
    pub by: Vec<GroupKey>,
    pub method: PatternMethod,
    pub mode: PatternMode,
    pub new_field: Name,
    pub pattern: Option<Text>,
    pub max_sample_count: usize,
    pub buffer_limit: usize,
    pub show_numbered_token: bool,
    pub variable_count_threshold: usize,
    pub frequency_threshold_percentage: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternMethod {
    SimplePattern,
    Brain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternMode {
    Label,
    Aggregation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expand {
    pub field: Name,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MvExpand {
    pub field: Name,
    /// At least 1.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flatten {
    pub field: Name,
    /// Empty if the children keep their names.
    pub aliases: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MvCombine {
    pub field: Name,
    pub delimiter: String,
}
