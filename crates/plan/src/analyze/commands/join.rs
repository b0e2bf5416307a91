use leeway_syntax::ast::{self, BinaryOp, Dataset, ExprKind as Ast, Join, JoinCriteria};
use leeway_syntax::{Diagnostic, Name, Result, Span};

use super::filter::{conjuncts, has_subsearch};
use crate::analyze::scope::{OpenSource, Scope};
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Comparison, Expr, ExprKind, JoinKind};

impl Analyzer<'_> {
    pub(super) fn join(&mut self, rows: &mut Pipeline, join: &Join, span: Span) -> Result<()> {
        let last_left_column = self.next_column;
        let mut right = self.dataset(&join.right)?;
        join.left_alias.iter().for_each(|alias| rows.scope.qualify(&alias.text));
        join.right_alias.iter().chain(&join.dataset_alias).for_each(|alias| right.scope.qualify(&alias.text));
        let kind = match join.kind {
            ast::JoinKind::Inner | ast::JoinKind::Cross => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
            ast::JoinKind::Semi => JoinKind::Semi,
            ast::JoinKind::Anti => JoinKind::Anti,
        };

        let (mut terms, mut afterwards) = (Vec::new(), Vec::new());
        let scope = match &join.criteria {
            JoinCriteria::Fields(names) => {
                let shared =
                    rows.scope.listed().filter(|field| right.scope.listed().any(|other| other.name == field.name));
                let shared = shared.map(|field| Name::new(&field.name, span));
                let names: Vec<Name> = if names.is_empty() { shared.collect() } else { names.clone() };
                for name in &names {
                    terms.push(self.agree_on(rows, &right, name)?);
                }
                merged(&rows.scope, &right.scope, join.overwrite)
            }
            JoinCriteria::Using(names) => {
                for name in names {
                    terms.push(self.agree_on(rows, &right, name)?);
                }
                for key in
                    right.scope.fields.iter_mut().filter(|field| names.iter().any(|name| name.text == field.name))
                {
                    key.listed = false;
                }
                side_by_side(&rows.scope, &right.scope, &right_name(join))
            }
            JoinCriteria::On(condition) => {
                let scope = side_by_side(&rows.scope, &right.scope, &right_name(join));
                let mut both = Pipeline { scope, ..rows.clone() };
                for conjunct in conjuncts(condition) {
                    match &conjunct.kind {
                        _ if has_subsearch(conjunct) && kind == JoinKind::Inner => afterwards.push(conjunct),
                        _ if has_subsearch(conjunct) => {
                            let of_the_right = self.predicate(&mut right, conjunct)?;
                            terms.push(self.extend(&mut right, of_the_right));
                        }
                        Ast::Field(name)
                            if right.scope.find(&name.text).is_some() == rows.scope.find(&name.text).is_some() =>
                        {
                            terms.push(self.agree_on(rows, &right, name)?);
                        }
                        _ => terms.push(self.join_term(&mut both, conjunct)?),
                    }
                }
                both.scope
            }
        };

        if join.max > 0 {
            let keys = terms.iter().flat_map(|term| right_keys(term, last_left_column)).collect();
            let rank = self.row_number(&mut right, keys);
            right.filter(rank.compare(Comparison::LessOrEqual, Expr::integer(join.max as i64)));
        }
        if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            rows.scope = scope;
        }
        rows.join(kind, &right, Expr::all(terms));
        self.filter(rows, afterwards)
    }

    fn agree_on(&mut self, left: &Pipeline, right: &Pipeline, name: &Name) -> Result<Expr> {
        let on_the_right =
            |error: Diagnostic| Diagnostic { message: error.message.clone() + " on the right side", ..error };
        let (left, right) = (self.resolve(left, name)?, self.resolve(right, name).map_err(on_the_right)?);
        self.equal_keys(&left, &right)
    }

    fn join_term(&mut self, both: &mut Pipeline, term: &ast::Expr) -> Result<Expr> {
        let Ast::Binary { op: BinaryOp::Equal, left, right } = &term.kind else { return self.predicate(both, term) };
        let (left, right) = (self.expr(both, left)?, self.expr(both, right)?);
        if [&left, &right].iter().any(|side| side.may_hold_arrays() || side.value.columns().is_empty()) {
            self.compare(Comparison::Equal, &left, &right)
        } else {
            self.equal_keys(&left, &right)
        }
    }
}

/// What a term reads of the right side: rows that agree on that match the same left rows.
fn right_keys(term: &Expr, last_left_column: u32) -> Vec<Expr> {
    let columns = term.columns();
    if columns.iter().all(|column| column.id <= last_left_column) {
        Vec::new()
    } else if columns.iter().all(|column| column.id > last_left_column) && !matches!(term.kind, ExprKind::Lambda { .. })
    {
        vec![term.clone()]
    } else if let ExprKind::Lambda { .. } = term.kind {
        columns.into_iter().filter(|column| column.id > last_left_column).map(Expr::from).collect()
    } else {
        term.children().into_iter().flat_map(|child| right_keys(child, last_left_column)).collect()
    }
}

/// What stands before a name of the right side that the left side has too.
fn right_name(join: &Join) -> String {
    let mut dataset = &join.right;
    let mut alias = join.right_alias.as_ref();
    loop {
        match (alias, dataset) {
            (Some(alias), _) => return alias.text.clone(),
            (None, Dataset::Indices(patterns)) => {
                return patterns.first().map(|name| name.text.clone()).unwrap_or_default();
            }
            (None, Dataset::Subsearch(query)) => match query.commands.first().map(|first| &first.kind) {
                Some(ast::CommandKind::Search(search)) => (alias, dataset) = (search.alias.as_ref(), &search.from),
                _ => return "right".to_owned(),
            },
        }
    }
}

/// Both copies of a shared name, the right one after its side's name.
fn side_by_side(left: &Scope, right: &Scope, right_name: &str) -> Scope {
    let mut scope = with_sources(left, right);
    for mut field in right.fields.iter().cloned() {
        while scope.fields.iter().any(|taken| taken.name == field.name) {
            field.name = format!("{right_name}.{}", field.name);
        }
        scope.fields.push(field);
    }
    scope
}

/// One copy of a shared name.
fn merged(left: &Scope, right: &Scope, overwrite: bool) -> Scope {
    let mut scope = with_sources(left, right);
    for field in &right.fields {
        if overwrite && !matches!(field.name.as_str(), "_index" | "_file" | "_source") {
            scope.remove(&field.name);
        }
        if scope.fields.iter().all(|taken| taken.name != field.name) {
            scope.fields.push(field.clone());
        }
    }
    scope
}

/// An unmapped name is added to the left side, unless it carries the right side's alias.
fn with_sources(left: &Scope, right: &Scope) -> Scope {
    let mut scope = left.clone();
    scope.sources.extend(right.sources.iter().map(|open| OpenSource { default: false, ..open.clone() }));
    scope
}
