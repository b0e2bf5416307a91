//! The engine-agnostic plan: resolved, typed, with explicit casts and explicit row order.
//!
//! A relation is a bag of rows. Order exists only where it is stated: in a limit, a window, an ordered aggregate and
//! the plan's root. Source order is a column like any other, [`Read::Row`].

mod build;
mod display;
mod expr;
mod relation;

pub use expr::{Blame, Column, Comparison, Expr, ExprKind, OnFailure};
pub use leeway_values::CastRule;
pub use relation::{Aggregate, AggregateFunction, Frame, JoinKind, Read, Relation, Scan, SortKey, WindowFunction};

use leeway_syntax::Span;
use leeway_values::{Type, Warning};

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub relation: Relation,
    /// The order of the result. Empty if any will do.
    pub order: Vec<SortKey>,
    /// What clients are sent. No type in it is or holds `any`, `ip`, `number`, `rank` or `null`.
    pub output: Vec<(String, Expr)>,
    /// The type of each `?`: that of its value, or if none was bound, the one that is wanted there.
    pub parameters: Vec<Type>,
    /// What analysis already knows; execution adds the failed casts, bad records and bad files.
    pub warnings: Vec<Warning>,
    /// The columns of the command at this place depend on the data, and this plan only asks which they are. It gives
    /// one `bigint` column, with which the query must be analyzed again.
    pub probe: Option<Span>,
}
