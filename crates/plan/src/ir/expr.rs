use leeway_values::{CastRule, Type, Value};
use serde::{Deserialize, Serialize};

/// A column of some relation, or a lambda's parameter. Ids are unique in a plan, though a relation that is used twice
/// has the same columns in both places. The two sides of a join never share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Column {
    pub id: u32,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
}

/// Operands that meet (in a comparison, a list, the arms of a case) have one type, but for the width of numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExprKind {
    Column(Column),
    /// `Value::Null` may have any type.
    Literal(Value),
    /// To the expression's type. With no `blame` a value that does not fit is silently null: the analyzer has proved
    /// that there is none, or the query asked for that.
    Cast {
        value: Box<Expr>,
        rule: CastRule,
        blame: Option<Blame>,
    },
    /// A function of [`crate::functions`], with its arguments cast to fit. `blame` is for those that can overflow.
    Call {
        function: String,
        args: Vec<Expr>,
        blame: Option<Blame>,
    },
    Compare {
        op: Comparison,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    In {
        value: Box<Expr>,
        list: Vec<Expr>,
    },
    /// SQL's three-valued `and`. No term may fail or count on a row for which an earlier one was false or null.
    And(Vec<Expr>),
    /// SQL's three-valued `or`. No term may fail or count on a row for which an earlier one was true.
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    /// Only the tests up to the first true one, and its value, may fail or count.
    Case {
        arms: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// The first value that is not null. Those after it may not fail or count.
    Coalesce(Vec<Expr>),
    /// The members of the expression's type, in order.
    Struct(Vec<Expr>),
    /// A struct's member, by position.
    Member {
        value: Box<Expr>,
        index: usize,
    },
    /// Only an argument of a function over elements, such as `transform` or `any_element`. It has its body's type.
    Lambda {
        parameters: Vec<Column>,
        body: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Equal, or both null.
    Same,
}

/// Whom to name when a value has to be given up, and what then happens.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blame {
    pub field: String,
    /// The value's [`super::Read::Row`], if it still has one. It gives the place, and makes a value count only once.
    pub row: Option<Column>,
    pub on_failure: OnFailure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OnFailure {
    /// Stop the query.
    Fail,
    /// Give null, and count a `cast_failed`.
    Count,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, ty }
    }

    /// The direct operands, in the order of evaluation.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Column(_) | ExprKind::Literal(_) => Vec::new(),
            ExprKind::Cast { value, .. }
            | ExprKind::Not(value)
            | ExprKind::IsNull(value)
            | ExprKind::Member { value, .. }
            | ExprKind::Lambda { body: value, .. } => vec![value],
            ExprKind::Call { args, .. }
            | ExprKind::And(args)
            | ExprKind::Or(args)
            | ExprKind::Coalesce(args)
            | ExprKind::Struct(args) => args.iter().collect(),
            ExprKind::Compare { left, right, .. } => vec![left, right],
            ExprKind::In { value, list } => [&**value].into_iter().chain(list).collect(),
            ExprKind::Case { arms, otherwise } => {
                arms.iter().flat_map(|(test, value)| [test, value]).chain([&**otherwise]).collect()
            }
        }
    }

    /// As [`Expr::children`].
    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Column(_) | ExprKind::Literal(_) => Vec::new(),
            ExprKind::Cast { value, .. }
            | ExprKind::Not(value)
            | ExprKind::IsNull(value)
            | ExprKind::Member { value, .. }
            | ExprKind::Lambda { body: value, .. } => vec![value],
            ExprKind::Call { args, .. }
            | ExprKind::And(args)
            | ExprKind::Or(args)
            | ExprKind::Coalesce(args)
            | ExprKind::Struct(args) => args.iter_mut().collect(),
            ExprKind::Compare { left, right, .. } => vec![left, right],
            ExprKind::In { value, list } => [&mut **value].into_iter().chain(list).collect(),
            ExprKind::Case { arms, otherwise } => {
                arms.iter_mut().flat_map(|(test, value)| [test, value]).chain([&mut **otherwise]).collect()
            }
        }
    }

    /// Reads other columns in place of some.
    pub fn replace_columns(&mut self, replacement: &impl Fn(&Column) -> Option<Column>) {
        self.children_mut().into_iter().for_each(|child| child.replace_columns(replacement));
        if let ExprKind::Column(column)
        | ExprKind::Cast { blame: Some(Blame { row: Some(column), .. }), .. }
        | ExprKind::Call { blame: Some(Blame { row: Some(column), .. }), .. } = &mut self.kind
            && let Some(other) = replacement(column)
        {
            *column = other;
        }
    }

    /// How many nodes it has.
    pub fn size(&self) -> usize {
        1 + self.children().into_iter().map(Expr::size).sum::<usize>()
    }

    pub fn blame(&self) -> Option<&Blame> {
        match &self.kind {
            ExprKind::Cast { blame, .. } | ExprKind::Call { blame, .. } => blame.as_ref(),
            _ => None,
        }
    }

    /// Whether evaluating it can stop the query or add to a count, so that it matters which rows it sees.
    pub fn can_fail(&self) -> bool {
        self.blame().is_some() || self.children().into_iter().any(Expr::can_fail)
    }

    /// The columns of the input that it reads, with repeats: blamed rows included, lambdas' parameters not.
    pub fn columns(&self) -> Vec<&Column> {
        let mut columns: Vec<_> = self.children().into_iter().flat_map(Expr::columns).collect();
        match &self.kind {
            ExprKind::Column(column) => columns.push(column),
            ExprKind::Lambda { parameters, .. } => columns.retain(|column| !parameters.contains(column)),
            _ => columns.extend(self.blame().and_then(|blame| blame.row.as_ref())),
        }
        columns
    }

    pub fn as_column(&self) -> Option<&Column> {
        match &self.kind {
            ExprKind::Column(column) => Some(column),
            _ => None,
        }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        match &self.kind {
            ExprKind::Literal(value) => Some(value),
            _ => None,
        }
    }
}

impl From<&Column> for Expr {
    fn from(column: &Column) -> Expr {
        Expr::new(ExprKind::Column(column.clone()), column.ty.clone())
    }
}
