use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Blame, Column, Expr};

/// Each operator passes its input's columns on and adds its own, but for `Project`, `Aggregate` and `Union`, which
/// have only those that they list. A column that nothing uses is never computed, so it cannot fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    Scan(Scan),
    /// Rows of expressions that read no column.
    Values {
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    /// Nothing above it may fail or count on a row that it drops.
    Filter {
        input: Arc<Relation>,
        predicate: Expr,
    },
    Extend {
        input: Arc<Relation>,
        columns: Vec<(Column, Expr)>,
    },
    Project {
        input: Arc<Relation>,
        columns: Vec<(Column, Expr)>,
    },
    /// With no keys it gives one row. Null keys form a group.
    Aggregate {
        input: Arc<Relation>,
        keys: Vec<(Column, Expr)>,
        aggregates: Vec<(Column, Aggregate)>,
    },
    Window {
        input: Arc<Relation>,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        columns: Vec<(Column, WindowFunction)>,
    },
    Limit {
        input: Arc<Relation>,
        order: Vec<SortKey>,
        offset: u64,
        count: Option<u64>,
    },
    Join {
        kind: JoinKind,
        left: Arc<Relation>,
        right: Arc<Relation>,
        condition: Expr,
    },
    /// Keeps duplicates. Each input comes with an expression for each column.
    Union {
        columns: Vec<Column>,
        inputs: Vec<(Relation, Vec<Expr>)>,
    },
    /// A row for each element. Several arrays advance together, the shorter padded with null. `position` counts from 0.
    /// With `keep_empty`, a row whose arrays are all null or empty gives one row of nulls.
    Unnest {
        input: Arc<Relation>,
        arrays: Vec<(Column, Expr)>,
        position: Option<Column>,
        keep_empty: bool,
    },
}

impl Relation {
    /// This operator and all those below it.
    pub fn operators(&self) -> impl Iterator<Item = &Relation> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|relation| pending.extend(relation.inputs())))
    }

    /// The columns that this operator itself makes.
    pub fn defined(&self) -> Vec<&Column> {
        fn firsts<T>(pairs: &[(Column, T)]) -> Vec<&Column> {
            pairs.iter().map(|(column, _)| column).collect()
        }
        match self {
            Relation::Scan(scan) => firsts(&scan.columns),
            Relation::Values { columns, .. } | Relation::Union { columns, .. } => columns.iter().collect(),
            Relation::Extend { columns, .. } | Relation::Project { columns, .. } => firsts(columns),
            Relation::Aggregate { keys, aggregates, .. } => [firsts(keys), firsts(aggregates)].concat(),
            Relation::Window { columns, .. } => firsts(columns),
            Relation::Unnest { arrays, position, .. } => firsts(arrays).into_iter().chain(position).collect(),
            Relation::Join { kind: JoinKind::Mark(mark), .. } => vec![mark],
            Relation::Filter { .. } | Relation::Limit { .. } | Relation::Join { .. } => Vec::new(),
        }
    }

    /// The expressions that this operator itself evaluates.
    pub fn exprs(&self) -> Vec<&Expr> {
        fn seconds(pairs: &[(Column, Expr)]) -> impl Iterator<Item = &Expr> {
            pairs.iter().map(|(_, value)| value)
        }
        match self {
            Relation::Scan(_) => Vec::new(),
            Relation::Values { rows, .. } => rows.iter().flatten().collect(),
            Relation::Filter { predicate, .. } | Relation::Join { condition: predicate, .. } => vec![predicate],
            Relation::Extend { columns, .. }
            | Relation::Project { columns, .. }
            | Relation::Unnest { arrays: columns, .. } => seconds(columns).collect(),
            Relation::Aggregate { keys, aggregates, .. } => {
                seconds(keys).chain(aggregates.iter().flat_map(|(_, aggregate)| aggregate.exprs())).collect()
            }
            Relation::Window { partition, order, columns, .. } => {
                let arguments = columns.iter().flat_map(|(_, function)| match function {
                    WindowFunction::RowNumber => Vec::new(),
                    WindowFunction::Shift(value, _) => vec![value],
                    WindowFunction::Aggregate(aggregate, _) => aggregate.exprs(),
                });
                partition.iter().chain(order.iter().map(|key| &key.value)).chain(arguments).collect()
            }
            Relation::Limit { order, .. } => order.iter().map(|key| &key.value).collect(),
            Relation::Union { inputs, .. } => inputs.iter().flat_map(|(_, values)| values).collect(),
        }
    }

    pub fn inputs(&self) -> Vec<&Relation> {
        match self {
            Relation::Scan(_) | Relation::Values { .. } => Vec::new(),
            Relation::Filter { input, .. }
            | Relation::Extend { input, .. }
            | Relation::Project { input, .. }
            | Relation::Aggregate { input, .. }
            | Relation::Window { input, .. }
            | Relation::Limit { input, .. }
            | Relation::Unnest { input, .. } => vec![input],
            Relation::Join { left, right, .. } => vec![left, right],
            Relation::Union { inputs, .. } => inputs.iter().map(|(input, _)| input).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scan {
    /// Which of the query's sources this is, in the order of the analyzer's demands.
    pub source: usize,
    /// Sorted by name.
    pub indices: Vec<String>,
    pub columns: Vec<(Column, Read)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Read {
    /// The value at a path, which the analyzer has proved to fit the column's type. The path is given for each of the
    /// scan's indices, since an alias may differ between them; `None` gives null there.
    Value(Vec<Option<String>>),
    /// Whether the document has an object at the path, written whole or as dotted keys. Never null.
    HasObject(String),
    /// That object as a value of type `any`, with its dotted keys merged in.
    Object(String),
    /// A `bigint` that rises in source order, is unique in the query, and leads back to the file and line.
    Row,
    Index,
    File,
    Source,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SortKey {
    pub value: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    /// Every left row, with a column that says whether it has a match. Never null.
    Mark(Column),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aggregate {
    pub function: AggregateFunction,
    /// Rows where it is null are left out. `count()` counts a constant.
    pub value: Expr,
}

impl Aggregate {
    /// Its value, and the keys of its order.
    pub fn exprs(&self) -> Vec<&Expr> {
        let order = match &self.function {
            AggregateFunction::First(order) | AggregateFunction::Collect { order, .. } => &order[..],
            _ => &[],
        };
        [&self.value].into_iter().chain(order.iter().map(|key| &key.value)).collect()
    }
}

/// Over no values the counts give 0, and all others null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AggregateFunction {
    Count,
    CountDistinct,
    ApproximateCountDistinct,
    /// Of `bigint` or `double`. A whole sum is exact on the way, and blames if its end does not fit.
    Sum(Option<Blame>),
    /// Of `bigint` or `double`; gives `double`, as do the four below.
    Average,
    SampleVariance,
    PopulationVariance,
    SampleDeviation,
    PopulationDeviation,
    Min,
    Max,
    /// One of the values (for `n` of them in order, the one at `floor(n * fraction)`, or the last), approximately if
    /// there are very many.
    Percentile(f64),
    /// The first value in this order.
    First(Vec<SortKey>),
    /// An array of the values in this order, cut to `limit`.
    Collect {
        order: Vec<SortKey>,
        limit: Option<u64>,
    },
    /// A sorted array of the distinct values.
    CollectDistinct,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WindowFunction {
    /// From 1.
    RowNumber,
    /// The value this many rows later, or earlier if negative; null past the partition's ends.
    Shift(Expr, i64),
    Aggregate(Aggregate, Frame),
}

/// Inclusive offsets from the current row; `None` is the partition's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Frame {
    Rows(Option<i64>, Option<i64>),
    /// Offsets in the value of the window's only sort key, an ascending `bigint`.
    Range(Option<i64>, Option<i64>),
}

impl Frame {
    /// The whole partition.
    pub const ALL: Frame = Frame::Rows(None, None);
}
