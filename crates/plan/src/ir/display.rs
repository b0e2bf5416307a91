//! The IR as text, for `explain` and `compile --to ir`. Column 3 is `#3`.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use leeway_values::Value;

use super::*;

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let output = self.output.iter().format_with(", ", |(name, value), f| f(&format_args!("{name} = {value}")));
        writeln!(f, "Output {output}{}", ordered(&self.order))?;
        let mut pending = vec![(1, &self.relation)];
        while let Some((depth, relation)) = pending.pop() {
            writeln!(f, "{}{relation}", "  ".repeat(depth))?;
            pending.extend(relation.inputs().into_iter().rev().map(|input| (depth + 1, input)));
        }
        Ok(())
    }
}

/// One operator, without its inputs.
impl Display for Relation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Relation::Scan(scan) => write!(f, "Scan {}: {}", scan.indices.join(", "), defined(&scan.columns)),
            Relation::Values { columns, rows } => write!(f, "Values {}: {} rows", listed(columns), rows.len()),
            Relation::Filter { predicate, .. } => write!(f, "Filter {predicate}"),
            Relation::Extend { columns, .. } => write!(f, "Extend {}", defined(columns)),
            Relation::Project { columns, .. } => write!(f, "Project {}", defined(columns)),
            Relation::Aggregate { keys, aggregates, .. } => {
                write!(f, "Aggregate {} by [{}]", defined(aggregates), defined(keys))
            }
            Relation::Window { partition, order, columns, .. } => {
                write!(f, "Window {} by [{}]{}", defined(columns), listed(partition), ordered(order))
            }
            Relation::Limit { order, offset, count, .. } => {
                let count = count.map_or("all".to_owned(), |count| count.to_string());
                write!(f, "Limit {count} from {offset}{}", ordered(order))
            }
            Relation::Join { kind: JoinKind::Mark(mark), condition, .. } => write!(f, "Join {mark} = {condition}"),
            Relation::Join { kind, condition, .. } => write!(f, "Join {kind:?} on {condition}"),
            Relation::Union { columns, inputs } => {
                let inputs = inputs.iter().map(|(_, values)| format!("[{}]", listed(values)));
                write!(f, "Union [{}] = {}", listed(columns), inputs.format(" + "))
            }
            Relation::Unnest { arrays, position, keep_empty, .. } => {
                write!(f, "Unnest {}", defined(arrays))?;
                position.iter().try_for_each(|position| write!(f, " at {position}"))?;
                f.write_str(if *keep_empty { " keeping empty" } else { "" })
            }
        }
    }
}

fn listed<T: Display>(items: &[T]) -> impl Display {
    items.iter().format(", ")
}

fn defined<T: Display>(columns: &[(Column, T)]) -> impl Display {
    columns.iter().format_with(", ", |(column, value), f| f(&format_args!("{column}:{} = {value}", column.ty)))
}

fn ordered(order: &[SortKey]) -> String {
    if order.is_empty() { String::new() } else { format!(" order {}", listed(order)) }
}

impl Display for Column {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.id)
    }
}

impl Display for SortKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let nulls = match (self.descending, self.nulls_first) {
            (true, true) => " nulls first",
            (false, false) => " nulls last",
            _ => "",
        };
        write!(f, "{}{}{nulls}", if self.descending { "-" } else { "+" }, self.value)
    }
}

impl Display for Read {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Read::Value(paths) => {
                write!(f, "{}", paths.iter().map(|path| path.as_deref().unwrap_or("null")).unique().format("|"))
            }
            Read::HasObject(path) => write!(f, "has_object({path})"),
            Read::Object(path) => write!(f, "object({path})"),
            Read::Row => f.write_str("_row"),
            Read::Index => f.write_str("_index"),
            Read::File => f.write_str("_file"),
            Read::Source => f.write_str("_source"),
        }
    }
}

impl Display for Aggregate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let value = &self.value;
        match &self.function {
            AggregateFunction::Sum(_) => write!(f, "Sum({value})"),
            AggregateFunction::Percentile(fraction) => write!(f, "Percentile({value}, {fraction})"),
            AggregateFunction::First(order) => write!(f, "First({value}{})", ordered(order)),
            AggregateFunction::Collect { order, limit } => {
                write!(f, "Collect({value}{}", ordered(order))?;
                limit.iter().try_for_each(|limit| write!(f, " limit {limit}"))?;
                f.write_str(")")
            }
            function => write!(f, "{function:?}({value})"),
        }
    }
}

impl Display for WindowFunction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let end = |end: &Option<i64>| end.map(|end| end.to_string()).unwrap_or_default();
        match self {
            WindowFunction::RowNumber => f.write_str("RowNumber()"),
            WindowFunction::Shift(value, rows) => write!(f, "Shift({value}, {rows})"),
            WindowFunction::Aggregate(aggregate, Frame::Rows(from, to)) => {
                write!(f, "{aggregate} rows {}..{}", end(from), end(to))
            }
            WindowFunction::Aggregate(aggregate, Frame::Range(from, to)) => {
                write!(f, "{aggregate} range {}..{}", end(from), end(to))
            }
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Column(column) => write!(f, "{column}"),
            ExprKind::Literal(Value::Null) => f.write_str("null"),
            ExprKind::Literal(Value::Boolean(value)) => write!(f, "{value}"),
            ExprKind::Literal(Value::Integer(value)) => write!(f, "{value}"),
            ExprKind::Literal(Value::Double(value)) => write!(f, "{value:?}"),
            ExprKind::Literal(Value::String(value)) => write!(f, "{value:?}"),
            ExprKind::Literal(time) => write!(f, "{time:?}"),
            ExprKind::Cast { value, rule: CastRule::Keep, .. } => write!(f, "cast({value} as {})", self.ty),
            ExprKind::Cast { value, rule, .. } => write!(f, "cast({value} as {}, {rule:?})", self.ty),
            ExprKind::Call { function, args, .. } => write!(f, "{function}({})", listed(args)),
            ExprKind::Compare { op, left, right } => write!(f, "({left} {} {right})", op.symbol()),
            ExprKind::In { value, list } => write!(f, "({value} in [{}])", listed(list)),
            ExprKind::And(terms) => write!(f, "({})", terms.iter().format(" and ")),
            ExprKind::Or(terms) => write!(f, "({})", terms.iter().format(" or ")),
            ExprKind::Not(value) => write!(f, "not {value}"),
            ExprKind::IsNull(value) => write!(f, "isnull({value})"),
            ExprKind::Coalesce(values) => write!(f, "coalesce({})", listed(values)),
            ExprKind::Case { arms, otherwise } => {
                let arms = arms.iter().format_with(", ", |(test, value), f| f(&format_args!("{test}, {value}")));
                write!(f, "case({arms} else {otherwise})")
            }
            ExprKind::Struct(members) => write!(f, "{{{}}}", listed(members)),
            ExprKind::Member { value, index } => write!(f, "{value}.{index}"),
            ExprKind::Lambda { parameters, body } => write!(f, "({}) -> {body}", listed(parameters)),
        }?;
        match self.blame().map(|blame| blame.on_failure) {
            Some(OnFailure::Fail) => f.write_str("!"),
            Some(OnFailure::Count) => f.write_str("?"),
            None => Ok(()),
        }
    }
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Equal => "=",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
            Comparison::Same => "<=>",
        }
    }
}
