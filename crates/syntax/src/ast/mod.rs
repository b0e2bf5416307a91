//! The syntax tree. Options are typed, and hold their defaults where the query gave none.

mod aggregating;
mod combining;
mod expr;
mod extracting;
mod opening;
mod rows;
mod sql;
mod visit;

pub use aggregating::*;
pub use combining::*;
pub use expr::*;
pub use extracting::*;
pub use opening::*;
pub use rows::*;
pub use sql::*;
pub use visit::Node;

use crate::{Name, Span};

/// The field that holds an event's time, where a command names no other.
pub const TIME_FIELD: &str = "@timestamp";

/// `SET a=b; … statement`
#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub settings: Vec<Setting>,
    /// `None` if the text holds only settings.
    pub statement: Option<Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// In lower case.
    pub name: Name,
    /// As written, without quotes.
    pub value: String,
    pub span: Span,
}

/// `describe` and `show` open a query, since commands may follow them.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Query),
    Explain { mode: ExplainMode, query: Query },
}

impl Statement {
    pub fn query(&self) -> &Query {
        match self {
            Self::Query(query) | Self::Explain { query, .. } => query,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Standard,
    Simple,
    Cost,
    Extended,
    Analyze,
}

/// A pipeline. Its first command opens it, except in the brackets of `appendpipe` and `appendcol`, and in those of
/// an `append` that has no source (where there may be no command at all).
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub commands: Vec<Command>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub kind: CommandKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CommandKind {
    // Opening a query.
    Search(Search),
    Describe(Vec<Name>),
    ShowDatasources,
    /// `show drift [index, ..]`; `*` if no index is named.
    ShowDrift(Vec<Name>),
    ShowWarnings,
    MakeResults(MakeResults),
    Multisearch(Vec<Query>),

    // Rows and fields.
    Where(Expr),
    Regex(Regex),
    /// `fields` or `table`.
    Fields(Fields),
    Rename(Vec<Rename>),
    /// `eval` or `fieldformat`, whose `"text".expr` becomes a call of `concat`.
    Eval(Vec<Assignment>),
    Foreach(Foreach),
    Sort(Sort),
    Reverse,
    Head(Head),
    Dedup(Dedup),
    FillNull(FillNull),
    Replace(Replace),
    Convert(Convert),
    Bin(Bin),

    // Extracting.
    Parse(Extract),
    Grok(Extract),
    Rex(Rex),
    Spath(Spath),
    Patterns(Patterns),
    Expand(Expand),
    MvExpand(MvExpand),
    Flatten(Flatten),
    MvCombine(MvCombine),
    NoMv(Name),

    // Aggregating.
    Stats(Stats),
    EventStats(Stats),
    StreamStats(Box<StreamStats>),
    /// `top` or `rare`.
    Top(Top),
    Chart(Box<Chart>),
    Timechart(Box<Timechart>),
    Timewrap(Timewrap),
    Trendline(Trendline),
    /// `addtotals`, or `addcoltotals` as `addtotals row=false col=true`.
    AddTotals(AddTotals),
    Transpose(Transpose),
    XySeries(XySeries),

    // Combining. `union` and `graphlookup` may also open a query.
    Join(Box<Join>),
    Lookup(Lookup),
    Append(Query),
    AppendCol(AppendCol),
    AppendPipe(Query),
    Union(Union),
    GraphLookup(Box<GraphLookup>),

    Sql(Sql),
}
