//! What SQL needs beyond PPL's commands. PPL has no spelling for these.

use super::{Expr, Query};
use crate::Name;

#[derive(Clone, Debug, PartialEq)]
pub enum Sql {
    Select(Vec<SelectItem>),
    Distinct,
    OrderBy(Vec<OrderKey>),
    /// New names for the first fields, as in `AS t (a, b)`.
    NameColumns(Vec<Name>),
    /// The rows of another query, with its fields matched by position.
    UnionAll(Query),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SelectItem {
    /// `*`, or `alias.*`
    All(Option<Name>),
    Value {
        name: String,
        value: Expr,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderKey {
    pub value: OrderValue,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OrderValue {
    Expr(Expr),
    /// The field at this position, from 0.
    Position(usize),
}

impl Sql {
    pub(super) fn exprs(&self) -> Vec<&Expr> {
        match self {
            Sql::Select(items) => items
                .iter()
                .filter_map(|item| if let SelectItem::Value { value, .. } = item { Some(value) } else { None })
                .collect(),
            Sql::OrderBy(keys) => keys
                .iter()
                .filter_map(|key| if let OrderValue::Expr(value) = &key.value { Some(value) } else { None })
                .collect(),
            Sql::Distinct | Sql::NameColumns(_) | Sql::UnionAll(_) => Vec::new(),
        }
    }

    /// Whether it depends on fields that it does not name.
    pub(super) fn reads_all(&self) -> bool {
        match self {
            Sql::Select(_) => false,
            Sql::OrderBy(keys) => keys.iter().any(|key| matches!(key.value, OrderValue::Position(_))),
            Sql::Distinct | Sql::NameColumns(_) | Sql::UnionAll(_) => true,
        }
    }
}
