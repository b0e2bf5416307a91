//! Commands that keep, order and change rows and fields.

use super::{Expr, SpanLength, Text};
use crate::Name;

/// `regex field = 'pattern'`, or `!=`
#[derive(Clone, Debug, PartialEq)]
pub struct Regex {
    pub field: Name,
    pub negated: bool,
    pub pattern: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fields {
    pub exclude: bool,
    /// Names and wildcard patterns.
    pub fields: Vec<Name>,
    /// The list holds `` `*` `` in backticks, which lists the children of structs too.
    pub with_children: bool,
}

/// `from as to`; both may hold wildcards.
#[derive(Clone, Debug, PartialEq)]
pub struct Rename {
    pub from: Name,
    pub to: Name,
}

/// `field = value`
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub field: Name,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Foreach {
    pub mode: ForeachMode,
    /// Fields (perhaps with wildcards), strings or calls. Only `auto_collections` may have none.
    pub targets: Vec<Expr>,
    /// Other names for placeholders, without angle brackets: `itemstr=X` gives `("ITEM", X)`.
    pub placeholders: Vec<(String, Name)>,
    /// Placeholders stay as written in names and strings: `<<FIELD>>_double`.
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForeachMode {
    Multifield,
    Multivalue,
    JsonArray,
    AutoCollections,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    /// `None` keeps every row, as does a count of 0 or less in the query.
    pub limit: Option<usize>,
    pub keys: Vec<SortKey>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub field: Name,
    pub descending: bool,
    pub sort_as: SortAs,
}

/// `auto(f)` (or just `f`), `str(f)`, `num(f)`, `ip(f)`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortAs {
    Auto,
    Str,
    Num,
    Ip,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub count: usize,
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dedup {
    /// At least 1.
    pub count: usize,
    pub fields: Vec<Name>,
    pub keep_empty: bool,
    pub consecutive: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FillNull {
    /// `with v [in fields]` or `value=v [fields]`. No fields means all.
    With {
        value: Expr,
        fields: Vec<Name>,
    },
    Using(Vec<Assignment>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replace {
    /// Each is a pattern and its replacement.
    pub pairs: Vec<(Text, Text)>,
    pub fields: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Convert {
    pub time_format: Text,
    pub conversions: Vec<Conversion>,
}

/// `function(field) [as alias]`
#[derive(Clone, Debug, PartialEq)]
pub struct Conversion {
    /// In lower case: `auto`, `num`, `rmcomma`, `rmunit`, `memk`, `ctime`, `mktime`, `mstime`, `dur2sec` or `none`.
    pub function: Name,
    pub field: Name,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bin {
    pub field: Name,
    pub options: Box<BinOptions>,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BinOptions {
    pub span: Option<BinSpan>,
    pub min_span: Option<SpanLength>,
    /// From 2 to 50,000.
    pub bins: Option<usize>,
    pub align_time: Option<AlignTime>,
    pub start: Option<f64>,
    pub end: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BinSpan {
    Length(SpanLength),
    /// `2log10`
    Log {
        coefficient: f64,
        base: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlignTime {
    Earliest,
    Latest,
    /// An epoch number or a relative time such as `@d+3h`, unchecked.
    At(Text),
}
