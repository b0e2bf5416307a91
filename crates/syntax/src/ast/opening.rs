//! Commands that open a query.

use super::{BinaryOp, Query, Text};
use crate::{Name, Span};

/// `[search] terms source=… [as alias] terms`
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    pub from: Dataset,
    pub alias: Option<Name>,
    pub terms: Option<SearchExpr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dataset {
    /// Names and wildcard patterns, at least one. A `cluster:` prefix is part of the name.
    Indices(Vec<Name>),
    Subsearch(Query),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SearchExpr {
    pub kind: SearchKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SearchKind {
    /// A word or phrase to find in any field.
    Term(SearchValue),
    /// `op` is one of the six comparisons.
    Compare {
        field: Name,
        op: BinaryOp,
        value: SearchValue,
    },
    In {
        field: Name,
        values: Vec<SearchValue>,
    },
    /// `earliest=-7d@d`: an unchecked time, epoch number or relative time. `now()` is given as `now`.
    Earliest(Text),
    Latest(Text),
    Not(Box<SearchExpr>),
    And(Vec<SearchExpr>),
    Or(Vec<SearchExpr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SearchValue {
    /// As written, without quotes. It may hold the wildcards `*` and `?`.
    pub text: String,
    pub quoted: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MakeResults {
    /// So many rows. A negative count is given as 0.
    Count(usize),
    Csv(Text),
    Json(Text),
}
