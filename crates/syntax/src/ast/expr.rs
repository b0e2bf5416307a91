//! Expressions. Special syntax becomes a plain call where it can: `a like b` is `like(a, b)`.

use super::Query;
use crate::{Name, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// Within `foreach`, also a placeholder as written: `<<FIELD>>`.
    Field(Name),
    /// `?`, numbered from 0 in the order of the text.
    Parameter(usize),
    Not(Box<Expr>),
    /// A sign before a number is part of the literal instead.
    Negate(Box<Expr>),
    /// Long chains of `and`, `or` and `xor` are balanced trees, with their operands in the order written.
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    In {
        value: Box<Expr>,
        list: Vec<Expr>,
    },
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    /// `a in [..]` or `(a, b) in [..]`
    InSubquery {
        values: Vec<Expr>,
        query: Box<Query>,
    },
    Exists(Box<Query>),
    Subquery(Box<Query>),
    /// Each arm is a condition and its value.
    Case {
        arms: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// The type's name is in lower case, and unchecked.
    Cast {
        value: Box<Expr>,
        to: Name,
    },
    Interval {
        value: Box<Expr>,
        unit: TimeUnit,
    },
    /// The body refers to a parameter as a [`ExprKind::Field`].
    Lambda {
        params: Vec<Name>,
        body: Box<Expr>,
    },
    /// `span(field, 5m)`. The width is a positive `Integer` or `Decimal`.
    Span {
        field: Option<Box<Expr>>,
        width: Literal,
        unit: Option<TimeUnit>,
    },
    /// The argument in `count(eval(..))`.
    Eval(Box<Expr>),
    /// The name is in lower case, and unchecked. Only full-text functions have options, also named in lower case.
    ///
    /// `multi_match(['a' ^ 2, b], 'text')` has the arguments `array('a', 2d, 'b', 1d)` and `'text'`; with no list
    /// of fields, it has the text alone.
    Call {
        name: Name,
        args: Vec<Expr>,
        options: Vec<(Name, Literal)>,
    },
}

impl ExprKind {
    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> ExprKind {
        ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }
    }

    /// A call without options. `span` is the name's.
    pub fn call(name: &str, args: Vec<Expr>, span: Span) -> ExprKind {
        ExprKind::Call { name: Name::new(name, span), args, options: Vec::new() }
    }
}

/// The full-text functions whose first argument is a field.
pub const SINGLE_FIELD_SEARCHES: [&str; 4] = ["match", "match_phrase", "match_phrase_prefix", "match_bool_prefix"];

/// The full-text functions that may begin with a list of fields.
pub const MULTI_FIELD_SEARCHES: [&str; 3] = ["multi_match", "simple_query_string", "query_string"];

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Integer(i64),
    /// `3.1`, or an integer past 64 bits: an optional `-`, digits, and perhaps a point and more digits.
    Decimal(String),
    /// `3.1d` or `1e3`
    Double(f64),
    /// `3.1f`
    Float(f64),
    String(String),
    /// `date '2024-01-31'`. The text of this and the next two is unchecked.
    Date(String),
    Time(String),
    Timestamp(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// Joins each two neighbours. Done round by round, it makes a shallow tree of a long chain.
    pub fn join_pairs(self, operands: Vec<Expr>) -> Vec<Expr> {
        let mut operands = operands.into_iter();
        std::iter::from_fn(|| {
            let left = operands.next()?;
            Some(match operands.next() {
                Some(right) => Expr { span: left.span.to(right.span), kind: ExprKind::binary(self, left, right) },
                None => left,
            })
        })
        .collect()
    }

    /// The operator as PPL spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
        }
    }
}

/// A span in centiseconds or deciseconds is given in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TimeUnit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl TimeUnit {
    /// The unit's full name, singular and in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Microsecond => "microsecond",
            Self::Millisecond => "millisecond",
            Self::Second => "second",
            Self::Minute => "minute",
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Quarter => "quarter",
            Self::Year => "year",
        }
    }

    /// The unit that a span or a relative time spells so. Case matters only to `m` (minute) and `M` (month).
    pub fn from_suffix(suffix: &str) -> Option<Self> {
        Some(match suffix.to_ascii_lowercase().as_str() {
            "m" if suffix == "M" => Self::Month,
            "us" | "microsecond" | "microseconds" => Self::Microsecond,
            "ms" | "millisecond" | "milliseconds" => Self::Millisecond,
            "s" | "sec" | "secs" | "second" | "seconds" => Self::Second,
            "m" | "min" | "mins" | "minute" | "minutes" => Self::Minute,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::Hour,
            "d" | "day" | "days" => Self::Day,
            "w" | "week" | "weeks" => Self::Week,
            "mon" | "month" | "months" => Self::Month,
            "q" | "qtr" | "qtrs" | "quarter" | "quarters" => Self::Quarter,
            "y" | "yr" | "yrs" | "year" | "years" => Self::Year,
            _ => return None,
        })
    }
}

/// The width of a bucket: `10`, `2.5` or `15m`.
#[derive(Clone, Debug, PartialEq)]
pub struct SpanLength {
    /// A positive `Integer` or `Decimal`.
    pub width: Literal,
    pub unit: Option<TimeUnit>,
    pub span: Span,
}

/// A quoted string, with its place so that a bad pattern or format can be pointed at.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub value: String,
    pub span: Span,
}
