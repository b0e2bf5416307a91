//! Subsearches in expressions become joins, so no back end needs to know of them.
//!
//! In `where exists [source=b | where b_id = a_id and ok]`, the term `b_id = a_id` reads the outer row. It is held back,
//! and becomes the join's condition. If a command such as `stats` comes first, that runs once for each value of `b_id`.

use leeway_syntax::ast::{self, Command, CommandKind as Kind, ExprKind as Ast, Query, Sql};
use leeway_syntax::{Diagnostic, Result, Span};
use leeway_values::Type;

use super::aggregate::Measure;
use super::commands::conjuncts;
use super::scope::Scope;
use super::{Analyzer, Operand, Pipeline};
use crate::ir::{AggregateFunction, Column, Comparison, Expr, ExprKind, JoinKind, Relation};

/// A subsearch's rows, and which of them belong to an outer row.
#[derive(Clone)]
struct Subsearch {
    inner: Pipeline,
    /// The terms that read the outer row. Once `inner` is partitioned, each equates one of its keys.
    correlation: Vec<Expr>,
    /// Columns up to this id are the outer row's.
    boundary: u32,
}

enum Outcome {
    Rows(Subsearch),
    /// An ungrouped `stats` gives every outer row one row, so it has been joined already. `kept` says whether a later
    /// `where` kept that row.
    Joined {
        scope: Scope,
        kept: Expr,
    },
}

impl Analyzer<'_> {
    /// Applies a condition that is just a test of a subsearch, if it is one.
    pub(super) fn semi_join(&mut self, rows: &mut Pipeline, condition: &ast::Expr) -> Result<bool> {
        let (kind, values, query) = match &condition.kind {
            Ast::Exists(query) => (JoinKind::Semi, &[][..], query),
            Ast::InSubquery { values, query } => (JoinKind::Semi, &values[..], query),
            Ast::Not(negated) if let Ast::Exists(query) = &negated.kind => (JoinKind::Anti, &[][..], query),
            _ => return Ok(false),
        };
        let values = self.exprs(rows, values)?;
        match self.subsearch(rows, query)? {
            Outcome::Rows(mut subsearch) => {
                let equal = self.equalities(&values, &subsearch.inner.scope, query.span)?;
                subsearch.correlation.extend(equal);
                subsearch.join(rows, kind);
            }
            Outcome::Joined { scope, kept } => {
                let holds = Expr::all([kept].into_iter().chain(self.equalities(&values, &scope, query.span)?));
                rows.filter(if kind == JoinKind::Semi { holds } else { !holds });
            }
        }
        Ok(true)
    }

    pub(super) fn exists(&mut self, rows: &mut Pipeline, query: &Query) -> Result<Expr> {
        Ok(match self.subsearch(rows, query)? {
            Outcome::Rows(subsearch) => self.mark(rows, subsearch),
            Outcome::Joined { kept, .. } => kept,
        })
    }

    /// As in SQL, it is null rather than false where a null might have been the match.
    pub(super) fn in_subsearch(&mut self, rows: &mut Pipeline, values: &[ast::Expr], query: &Query) -> Result<Expr> {
        let values = self.exprs(rows, values)?;
        let subsearch = match self.subsearch(rows, query)? {
            Outcome::Rows(subsearch) => subsearch,
            Outcome::Joined { scope, kept } => {
                return Ok(Expr::all([kept].into_iter().chain(self.equalities(&values, &scope, query.span)?)));
            }
        };
        let equal = self.equalities(&values, &subsearch.inner.scope, query.span)?;
        let (mut matching, mut with_nulls) = (subsearch.clone(), subsearch.clone());
        matching.correlation.extend(equal.iter().cloned());
        if let [equal] = &equal[..]
            && let [value, candidate] = equal.children()[..]
        {
            with_nulls.inner.filter(candidate.clone().is_null());
            let (found, any_null, any) =
                (self.mark(rows, matching), self.mark(rows, with_nulls), self.mark(rows, subsearch));
            let unsure = Expr::any([any_null, Expr::all([any, value.clone().is_null()])]);
            return Ok(Expr::any([found, Expr::all([unsure, Expr::null(Type::Boolean)])]));
        }
        with_nulls.correlation.push(Expr::all(equal).is_null());
        let (found, unsure) = (self.mark(rows, matching), self.mark(rows, with_nulls));
        Ok(Expr::any([found, Expr::all([unsure, Expr::null(Type::Boolean)])]))
    }

    /// The one value that a subsearch gives, or null if it gives no row.
    pub(super) fn scalar_subsearch(&mut self, rows: &mut Pipeline, query: &Query) -> Result<Operand> {
        let span = query.span;
        let mut subsearch = match self.subsearch(rows, query)? {
            Outcome::Rows(subsearch) => subsearch,
            Outcome::Joined { scope, kept } => {
                let result = results(&scope, 1, span)?.remove(0);
                return Ok(result.with_value(result.value.clone().when(kept)));
            }
        };
        let result = results(&subsearch.inner.scope, 1, span)?.remove(0).into_shown();
        self.partition(rows, &mut subsearch);
        let first = Measure::picking(AggregateFunction::First(Vec::new()), result.value.clone(), result);
        let (_, measures) = self.group(&mut subsearch.inner, &[], vec![first, Measure::count_rows(span)])?;
        subsearch.join_one(rows);
        let args = measures.iter().map(|measure| measure.value.clone()).collect();
        Ok(Operand { span, ..measures[0].with_value(Expr::call("only_row", args, measures[0].ty().clone())) })
    }

    fn equalities(&self, values: &[Operand], scope: &Scope, span: Span) -> Result<Vec<Expr>> {
        if values.is_empty() {
            return Ok(Vec::new());
        }
        values
            .iter()
            .zip(results(scope, values.len(), span)?)
            .map(|(value, result)| self.equal_keys(value, &result))
            .collect()
    }

    fn mark(&mut self, rows: &mut Pipeline, subsearch: Subsearch) -> Expr {
        let mark = self.column(Type::Boolean);
        subsearch.join(rows, JoinKind::Mark(mark.clone()));
        Expr::from(&mark)
    }

    fn subsearch(&mut self, rows: &mut Pipeline, query: &Query) -> Result<Outcome> {
        if !self.locals.is_empty() {
            return Err(Diagnostic::unsupported(query.span, "a subsearch within a lambda is not supported"));
        }
        self.outer.push(rows.scope.clone());
        let outcome = self.correlate(rows, query);
        self.outer.pop();
        self.openings.pop();
        outcome
    }

    fn correlate(&mut self, rows: &mut Pipeline, query: &Query) -> Result<Outcome> {
        let boundary = self.next_column;
        let (inner, commands) = self.open_query(query)?;
        let mut subsearch = Subsearch { inner, correlation: Vec::new(), boundary };
        for (position, command) in commands.iter().enumerate() {
            match &command.kind {
                Kind::Where(condition) => self.correlated_filter(&mut subsearch, condition)?,
                kind if subsearch.correlation.is_empty() || is_row_by_row(kind) => {
                    self.command(&mut subsearch.inner, command)?
                }
                Kind::Stats(stats) if stats.by.is_empty() => {
                    self.partition(rows, &mut subsearch);
                    self.command(&mut subsearch.inner, command)?;
                    subsearch.check(query.span)?;
                    return self.after_total(rows, subsearch, &commands[position + 1..]);
                }
                _ => {
                    self.partition(rows, &mut subsearch);
                    self.in_each_partition(&mut subsearch.inner, command)?;
                    subsearch.follow_partition();
                }
            }
        }
        subsearch.check(query.span)?;
        Ok(Outcome::Rows(subsearch))
    }

    fn correlated_filter(&mut self, subsearch: &mut Subsearch, condition: &ast::Expr) -> Result<()> {
        for conjunct in conjuncts(condition) {
            if self.semi_join(&mut subsearch.inner, conjunct)? {
                continue;
            }
            let term = self.predicate(&mut subsearch.inner, conjunct)?;
            if term.columns().iter().any(|column| subsearch.is_outer(column)) {
                subsearch.correlation.push(term);
            } else {
                subsearch.inner.filter(term);
            }
        }
        Ok(())
    }

    /// Turns the correlation into equalities between the outer row and keys that partition the inner rows.
    fn partition(&mut self, rows: &Pipeline, subsearch: &mut Subsearch) {
        let terms = std::mem::take(&mut subsearch.correlation);
        let equalities: Option<Vec<_>> = terms.iter().map(|term| subsearch.as_equality(term)).collect();
        let equalities = equalities.unwrap_or_else(|| self.join_outer_values(rows, subsearch, terms));
        subsearch.inner.partition = equalities.iter().map(|(_, _, key)| key.clone()).collect();
        subsearch.correlation = equalities.into_iter().map(|(outer, op, key)| outer.compare(op, key)).collect();
    }

    /// For a correlation that is no equality: the inner rows are joined with each distinct outer value that it reads.
    fn join_outer_values(
        &mut self,
        rows: &Pipeline,
        subsearch: &mut Subsearch,
        terms: Vec<Expr>,
    ) -> Vec<(Expr, Comparison, Expr)> {
        let mut condition = Expr::all(terms);
        let read: indexmap::IndexSet<_> =
            condition.columns().into_iter().filter(|column| subsearch.is_outer(column)).cloned().collect();
        let keys: Vec<_> = read.iter().map(|column| self.define(column.into())).collect();
        condition.replace_columns(&|column| read.get_index_of(column).map(|index| keys[index].0.clone()));
        let equalities = keys.iter().map(|(key, outer)| (outer.clone(), Comparison::Same, Expr::from(key))).collect();
        let mut values = Pipeline::new(rows.relation.clone(), Scope::default(), Vec::new());
        values.apply(|input| Relation::Aggregate { input, keys, aggregates: Vec::new() });
        subsearch.inner.join(JoinKind::Inner, &values, condition);
        equalities
    }

    fn in_each_partition(&mut self, inner: &mut Pipeline, command: &Command) -> Result<()> {
        let (offset, count) = match &command.kind {
            Kind::Sql(Sql::Distinct) | Kind::Stats(_) | Kind::Dedup(_) | Kind::EventStats(_) | Kind::StreamStats(_) => {
                return self.command(inner, command);
            }
            Kind::Head(head) => (head.offset, head.count),
            Kind::Sort(sort) => {
                let all = ast::Sort { limit: None, ..sort.clone() };
                self.command(inner, &Command { kind: Kind::Sort(all), span: command.span })?;
                (0, sort.limit.unwrap_or(usize::MAX))
            }
            _ => return Err(after_correlation(command.span)),
        };
        let bound = |rows: usize| Expr::integer(i64::try_from(rows).unwrap_or(i64::MAX));
        let place = self.row_number(inner, Vec::new());
        let within = place.clone().compare(Comparison::LessOrEqual, bound(offset.saturating_add(count)));
        inner.filter(Expr::all([place.compare(Comparison::Greater, bound(offset)), within]));
        Ok(())
    }

    /// The commands after an ungrouped `stats` run on the outer rows, so that they also see the totals of no rows.
    fn after_total(&mut self, rows: &mut Pipeline, subsearch: Subsearch, commands: &[Command]) -> Result<Outcome> {
        let mut scope = subsearch.inner.scope.clone();
        if let Relation::Aggregate { aggregates, .. } = &subsearch.inner.relation {
            use AggregateFunction::{ApproximateCountDistinct, Count, CountDistinct};
            for (column, _) in aggregates
                .iter()
                .filter(|(_, it)| matches!(it.function, Count | CountDistinct | ApproximateCountDistinct))
            {
                for field in scope.fields.iter_mut().filter(|field| field.operand.value.as_column() == Some(column)) {
                    field.operand.value = Expr::from(column).or_else(Expr::integer(0));
                }
            }
        }
        subsearch.join_one(rows);
        let mut total = Pipeline { scope, ..rows.clone() };
        let mut kept = Vec::new();
        for command in commands {
            match &command.kind {
                Kind::Where(condition) => {
                    kept.push(self.predicate(&mut total, condition)?.or_else(Expr::boolean(false)))
                }
                Kind::Head(head) => kept.push(Expr::boolean(head.offset == 0 && head.count > 0)),
                Kind::Sql(Sql::OrderBy(_)) | Kind::Sort(_) => {}
                Kind::Sql(Sql::Select(_)) | Kind::Eval(_) | Kind::Fields(_) | Kind::Rename(_) => {
                    self.command(&mut total, command)?
                }
                _ => return Err(after_correlation(command.span)),
            }
        }
        rows.relation = total.relation;
        Ok(Outcome::Joined { scope: total.scope, kept: Expr::all(kept) })
    }
}

impl Subsearch {
    fn is_outer(&self, column: &Column) -> bool {
        column.id <= self.boundary
    }

    /// The outer side, the comparison and the inner side.
    fn as_equality(&self, term: &Expr) -> Option<(Expr, Comparison, Expr)> {
        let ExprKind::Compare { op: op @ (Comparison::Equal | Comparison::Same), left, right } = &term.kind else {
            return None;
        };
        let only = |side: &Expr, outer: bool| side.columns().iter().all(|column| self.is_outer(column) == outer);
        let (outer, inner) =
            [(left, right), (right, left)].into_iter().find(|(a, b)| only(a, true) && only(b, false))?;
        Some(((**outer).clone(), *op, (**inner).clone()))
    }

    /// A group-by gives the partition's keys new columns.
    fn follow_partition(&mut self) {
        for (term, key) in self.correlation.iter_mut().zip(std::mem::take(&mut self.inner.partition)) {
            if let ExprKind::Compare { right, .. } = &mut term.kind {
                **right = key;
            }
        }
    }

    fn join(mut self, rows: &mut Pipeline, kind: JoinKind) {
        // One row answers whether there is any.
        if self.correlation.is_empty() {
            self.inner.order.clear();
            self.inner.limit(0, 1);
        }
        rows.join(kind, &self.inner, Expr::all(self.correlation));
    }

    /// Joins rows of which each outer row has one at most.
    fn join_one(mut self, rows: &mut Pipeline) {
        self.follow_partition();
        self.inner.order.clear();
        let kind = if self.correlation.is_empty() { JoinKind::Inner } else { JoinKind::Left };
        rows.join(kind, &self.inner, Expr::all(self.correlation));
    }

    /// Only a `where` of the subsearch itself may read the outer row.
    fn check(&self, span: Span) -> Result<()> {
        super::union::check_size(&self.inner.relation, span)?;
        let defined: std::collections::HashSet<_> =
            self.inner.relation.operators().flat_map(Relation::defined).collect();
        let shown: Vec<_> = self.inner.scope.fields.iter().map(|field| &field.operand.value).collect();
        let order = self.inner.order.iter().map(|key| &key.value);
        let exprs = self.inner.relation.operators().flat_map(Relation::exprs).chain(shown).chain(order);
        if exprs.flat_map(Expr::columns).any(|column| !defined.contains(column)) {
            let message = "a subsearch may use fields of the search directly around it, and only in its own `where`";
            return Err(Diagnostic::unsupported(span, message));
        }
        Ok(())
    }
}

fn results(scope: &Scope, count: usize, span: Span) -> Result<Vec<Operand>> {
    let results: Vec<_> = scope.listed().map(|field| field.operand.clone()).collect();
    if results.len() != count {
        let message = format!("this subsearch gives {} fields where {count} would fit", results.len());
        return Err(Diagnostic::invalid(span, message).with_help("end it with `fields`"));
    }
    Ok(results)
}

fn is_row_by_row(command: &Kind) -> bool {
    match command {
        Kind::Sort(sort) => sort.limit.is_none(),
        Kind::Sql(sql) => matches!(sql, Sql::Select(_) | Sql::OrderBy(_) | Sql::NameColumns(_)),
        Kind::Join(join) => !matches!(join.kind, ast::JoinKind::Right | ast::JoinKind::Full),
        Kind::Eval(_) | Kind::Fields(_) | Kind::Rename(_) | Kind::Regex(_) | Kind::Reverse | Kind::Lookup(_) => true,
        Kind::Parse(_) | Kind::Grok(_) | Kind::Rex(_) | Kind::Spath(_) | Kind::FillNull(_) | Kind::Replace(_) => true,
        Kind::Convert(_)
        | Kind::Expand(_)
        | Kind::MvExpand(_)
        | Kind::Flatten(_)
        | Kind::NoMv(_)
        | Kind::Foreach(_) => true,
        _ => false,
    }
}

fn after_correlation(span: Span) -> Diagnostic {
    Diagnostic::unsupported(span, "this command is not supported after a `where` that uses the outer search's fields")
}
