//! Commands that bring in other rows.

use super::{Dataset, Expr, Query};
use crate::Name;

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left_alias: Option<Name>,
    /// From `right=`, or else from `as` after the dataset.
    pub right_alias: Option<Name>,
    /// From `as` after the dataset, where `right=` gives another name too.
    pub dataset_alias: Option<Name>,
    pub criteria: JoinCriteria,
    pub right: Dataset,
    pub overwrite: bool,
    /// The most matches for each left row; 0 means all.
    pub max: usize,
}

/// `outer` is `Left`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    Semi,
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCriteria {
    /// `on` or `where`. A bare field among the conjuncts means that both sides agree on it.
    On(Expr),
    /// Empty means every field that the sides share.
    Fields(Vec<Name>),
    /// SQL's `USING`: only these fields are merged.
    Using(Vec<Name>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub index: Name,
    pub keys: Vec<LookupPair>,
    pub mode: LookupMode,
    /// Empty means every field of the index but the keys.
    pub outputs: Vec<LookupPair>,
}

/// `lookup_field [as field]`
#[derive(Clone, Debug, PartialEq)]
pub struct LookupPair {
    /// The name in the lookup index.
    pub lookup_field: Name,
    /// The name in the pipeline; by default the same.
    pub field: Name,
}

/// `output` is `Replace`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupMode {
    Replace,
    Append,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AppendCol {
    /// `override=`
    pub overwrite: bool,
    pub pipeline: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Union {
    /// At least two where the command opens a query, else at least one.
    pub datasets: Vec<Dataset>,
    /// `None` keeps every row, as does 0 in the query.
    pub max_out: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GraphLookup {
    pub indices: Vec<Name>,
    pub start: GraphStart,
    pub from_field: Name,
    pub to_field: Name,
    /// The edge is `<->` rather than `-->`.
    pub bidirectional: bool,
    pub max_depth: usize,
    pub depth_field: Option<Name>,
    pub support_array: bool,
    pub batch_mode: bool,
    pub filter: Option<Expr>,
    pub output: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GraphStart {
    /// Never where the command opens a query.
    Field(Name),
    /// Literals or parameters.
    Values(Vec<Expr>),
}
