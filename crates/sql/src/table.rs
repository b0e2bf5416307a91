//! `FROM`: indices, subqueries, `ppl('…')` and joins.

use leeway_syntax::ast::{
    CommandKind, Dataset, Expr, ExprKind, Join, JoinCriteria, JoinKind, Literal, Query, Search, Sql,
};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use sqlparser::ast::{self as sql, FunctionArg, FunctionArgExpr, JoinConstraint, JoinOperator, TableFactor};

use crate::expr::Groups;
use crate::{CATALOG, SCHEMA, Translator, parse_query_at, unsupported};

impl Translator {
    pub fn from(&mut self, tables: &[sql::TableWithJoins]) -> Result<Query> {
        let Some((first, others)) = tables.split_first() else { return Ok(self.one_row()) };
        let mut rows = self.joined(first)?;
        for other in others {
            let right = Dataset::Subsearch(self.joined(other)?);
            self.join(&mut rows, JoinKind::Inner, &JoinConstraint::None, (right, None))?;
        }
        Ok(rows)
    }

    /// What may stand before a column's name.
    pub fn table_names(&self, tables: &[sql::TableWithJoins]) -> Vec<String> {
        let factors = tables.iter().flat_map(|it| it.joins.iter().map(|join| &join.relation).chain([&it.relation]));
        let names = factors.flat_map(|factor| match factor {
            TableFactor::Table { alias: Some(alias), .. }
            | TableFactor::Derived { alias: Some(alias), .. }
            | TableFactor::NestedJoin { alias: Some(alias), .. } => vec![alias.name.value.clone()],
            TableFactor::Table { name, .. } => vec![self.table_name(name).text],
            TableFactor::NestedJoin { table_with_joins, .. } => {
                self.table_names(std::slice::from_ref(table_with_joins))
            }
            _ => Vec::new(),
        });
        names.collect()
    }

    fn joined(&mut self, table: &sql::TableWithJoins) -> Result<Query> {
        let (from, alias) = self.table(&table.relation)?;
        let mut rows = self.pipeline(CommandKind::Search(Search { from, alias, terms: None }));
        for join in &table.joins {
            let (kind, constraint) = match &join.join_operator {
                JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => (JoinKind::Inner, on),
                JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (JoinKind::Left, on),
                JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (JoinKind::Right, on),
                JoinOperator::FullOuter(on) => (JoinKind::Full, on),
                JoinOperator::Semi(on) | JoinOperator::LeftSemi(on) => (JoinKind::Semi, on),
                JoinOperator::Anti(on) | JoinOperator::LeftAnti(on) => (JoinKind::Anti, on),
                _ => return Err(unsupported(self.text.whole(), "this kind of join")),
            };
            let right = self.table(&join.relation)?;
            self.join(&mut rows, kind, constraint, right)?;
        }
        Ok(rows)
    }

    fn join(
        &mut self,
        rows: &mut Query,
        kind: JoinKind,
        constraint: &JoinConstraint,
        (right, right_alias): (Dataset, Option<Name>),
    ) -> Result<()> {
        let condition = |kind| Expr { kind, span: self.text.whole() };
        let criteria = match constraint {
            JoinConstraint::None => JoinCriteria::On(condition(ExprKind::Literal(Literal::Bool(true)))),
            JoinConstraint::On(on) => JoinCriteria::On(self.expr(on, &mut Groups::none())?),
            JoinConstraint::Using(names) if !matches!(kind, JoinKind::Right | JoinKind::Full) => {
                JoinCriteria::Using(names.iter().map(|name| self.table_name(name)).collect())
            }
            _ => return Err(unsupported(self.text.whole(), "NATURAL, or USING in a right or full join,")),
        };
        let join = Join {
            kind,
            left_alias: None,
            right_alias,
            dataset_alias: None,
            criteria,
            right,
            overwrite: false,
            max: 0,
        };
        self.push(rows, CommandKind::Join(Box::new(join)))
    }

    fn table(&mut self, table: &TableFactor) -> Result<(Dataset, Option<Name>)> {
        let (mut rows, alias, own_name) = match table {
            TableFactor::Table { name, alias, args: None, sample: None, version: None, .. } => {
                let name = self.table_name(name);
                let defined = self.tables.iter().rev().find(|(defined, ..)| *defined == name.text);
                match defined.map(|(_, query, commands)| (query.clone(), *commands)) {
                    Some((query, commands)) => self.count(commands).map(|()| (query, alias, Some(name)))?,
                    None if alias.as_ref().is_none_or(|alias| alias.columns.is_empty()) => {
                        return Ok((
                            Dataset::Indices(vec![name]),
                            alias.as_ref().map(|alias| self.name([&alias.name])),
                        ));
                    }
                    None => return Err(unsupported(name.span, "renaming an index's columns by position")),
                }
            }
            TableFactor::Table { name, alias, args: Some(args), .. } => {
                (self.ppl(&self.table_name(name), &args.args)?, alias, None)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                (self.query(subquery)?, alias, None)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                (self.nested(self.text.whole(), |this| this.joined(table_with_joins))?, alias, None)
            }
            _ => return Err(unsupported(self.text.whole(), "this kind of table")),
        };
        if let Some(alias) = alias {
            self.name_columns(&mut rows, alias)?;
        }
        Ok((Dataset::Subsearch(rows), alias.as_ref().map(|alias| self.name([&alias.name])).or(own_name)))
    }

    /// `ppl('…')` is the only function that is a table.
    fn ppl(&mut self, name: &Name, args: &[FunctionArg]) -> Result<Query> {
        if !name.text.eq_ignore_ascii_case("ppl") {
            return Err(unsupported(name.span, &format!("the table function `{}`", name.text)));
        }
        let wrong = || Diagnostic::invalid(name.span, "ppl takes one query, in single quotes or between $$");
        let [FunctionArg::Unnamed(FunctionArgExpr::Expr(sql::Expr::Value(literal)))] = args else {
            return Err(wrong());
        };
        let (text, quote) = match &literal.value {
            sql::Value::SingleQuotedString(text) => (text, 1),
            sql::Value::DollarQuotedString(quoted) => (&quoted.value, 2 + quoted.tag.as_ref().map_or(0, String::len)),
            _ => return Err(wrong()),
        };
        let span = self.text.span(literal.span);
        if !leeway_syntax::is_ppl(text) {
            return Err(Diagnostic::invalid(span, "this is SQL, not PPL"));
        }
        let query = parse_query_at(text, span.start + quote)?;
        let (mut commands, mut parameter) = (0, None);
        query.visit(&mut |node| match node {
            leeway_syntax::ast::Node::Command(_) => commands += 1,
            leeway_syntax::ast::Node::Expr(Expr { kind: ExprKind::Parameter(_), span }) => parameter = Some(*span),
            _ => {}
        });
        self.count(commands)?;
        parameter.map_or(Ok(query), |span| Err(Diagnostic::invalid(span, "a parameter cannot stand within quotes")))
    }

    pub fn name_columns(&mut self, rows: &mut Query, alias: &sql::TableAlias) -> Result<()> {
        let names: Vec<_> = alias.columns.iter().map(|column| self.name([&column.name])).collect();
        if names.is_empty() { Ok(()) } else { self.push(rows, CommandKind::Sql(Sql::NameColumns(names))) }
    }

    pub fn table_name(&self, name: &sql::ObjectName) -> Name {
        let parts: Vec<_> = name.0.iter().filter_map(|part| part.as_ident()).collect();
        let mut parts = &parts[..];
        for prefix in [CATALOG, SCHEMA] {
            if let [first, rest @ ..] = parts
                && !rest.is_empty()
                && first.value.eq_ignore_ascii_case(prefix)
            {
                parts = rest;
            }
        }
        self.name(parts.iter().copied())
    }

    /// The parts, joined with dots.
    pub fn name<'a>(&self, parts: impl IntoIterator<Item = &'a sql::Ident>) -> Name {
        let (texts, spans): (Vec<_>, Vec<_>) =
            parts.into_iter().map(|part| (part.value.as_str(), self.text.span(part.span))).unzip();
        Name::new(texts.join("."), spans.into_iter().reduce(Span::to).unwrap_or_default())
    }
}
