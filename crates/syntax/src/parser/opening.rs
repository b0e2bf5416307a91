//! Commands that open a query, and search terms.

use super::Parser;
use super::name::Shape;
use super::option::set;
use crate::ast::*;
use crate::{Diagnostic, Name, Result};

const MAX_MADE_ROWS: usize = 5000;

impl Parser<'_> {
    pub(super) fn search(&mut self) -> Result<CommandKind> {
        let terms = self.leading_terms()?;
        self.source_and_terms(terms)
    }

    pub(super) fn at_source(&mut self) -> bool {
        self.at_option("source") || self.at_option("index")
    }

    pub(super) fn leading_terms(&mut self) -> Result<Vec<SearchExpr>> {
        self.conjuncts(|p| p.at_command_end() || p.at_source())
    }

    pub(super) fn source_and_terms(&mut self, mut terms: Vec<SearchExpr>) -> Result<CommandKind> {
        if !self.eat_option("source") && !self.eat_option("index") {
            return Err(self.expected("`source=`"));
        }
        let from = self.dataset(Self::indices)?;
        if self.at("(") && self.start == self.end {
            return Err(Diagnostic::unsupported(self.next_span(), "a function cannot be a source")
                .with_help("if search terms start here, put a space before them"));
        }
        let alias = self.alias()?;
        terms.extend(self.conjuncts(|p| p.at_command_end())?);
        Ok(CommandKind::Search(Search { from, alias, terms: combine(terms, SearchKind::And) }))
    }

    /// Terms side by side or with `AND` between them, which here binds looser than `OR`.
    fn conjuncts(&mut self, at_end: fn(&mut Self) -> bool) -> Result<Vec<SearchExpr>> {
        let mut terms = Vec::new();
        while !at_end(self) {
            if !terms.is_empty() {
                self.eat_keyword("and");
            }
            let mut alternatives = vec![self.search_term()?];
            while self.eat_keyword("or") {
                alternatives.push(self.search_term()?);
            }
            terms.extend(combine(alternatives, SearchKind::Or));
        }
        Ok(terms)
    }

    fn search_term(&mut self) -> Result<SearchExpr> {
        let start = self.start;
        let kind = if self.eat("(") {
            let terms = self.nested(|p| p.conjuncts(|p| p.at(")") || p.at_command_end()))?;
            let group = combine(terms, SearchKind::And).ok_or_else(|| self.expected("a search term"))?;
            self.expect(")")?;
            group.kind
        } else if self.eat_keyword("not") {
            SearchKind::Not(Box::new(self.nested(Self::search_term)?))
        } else if self.eat_option("earliest") {
            SearchKind::Earliest(self.time_modifier()?)
        } else if self.eat_option("latest") {
            SearchKind::Latest(self.time_modifier()?)
        } else if self.at_any(&["and", "or"]) {
            return Err(self.expected("a search term"));
        } else if self.at_comparison() {
            self.search_comparison()?
        } else {
            SearchKind::Term(self.search_value("a search term")?)
        };
        Ok(SearchExpr { kind, span: self.since(start) })
    }

    /// Whether a search term that names a field is next.
    pub(super) fn at_comparison(&mut self) -> bool {
        self.peek(|p| {
            p.skip_name(Shape::Field)
                && (p.eat_comparison().is_some() || {
                    p.eat_keyword("not");
                    p.eat_keyword("in") && p.at("(")
                })
        })
    }

    fn search_comparison(&mut self) -> Result<SearchKind> {
        let field = self.field()?;
        if let Some(op) = self.eat_comparison() {
            return Ok(SearchKind::Compare { field, op, value: self.search_value("a value")? });
        }
        let (start, negated) = (field.span.start, self.eat_keyword("not"));
        self.expect_keyword("in")?;
        let values = self.parenthesized(|p| p.list(|p| p.search_value("a value")))?;
        let kind = SearchKind::In { field, values };
        Ok(if negated { SearchKind::Not(Box::new(SearchExpr { kind, span: self.since(start) })) } else { kind })
    }

    fn search_value(&mut self, what: &str) -> Result<SearchValue> {
        if self.at("[") {
            return Err(self.expected(what).with_help("a subquery belongs in `where`"));
        }
        let quoted = self.at_string();
        let Text { value: text, span } = self.loose_text(what)?;
        if !quoted && text == "?" {
            return Err(Diagnostic::unsupported(span, "a search term cannot be a parameter")
                .with_help("compare with `?` in `where`, or quote it to match any one character"));
        }
        Ok(SearchValue { text, quoted, span })
    }

    fn time_modifier(&mut self) -> Result<Text> {
        let mut time = self.loose_text("a time such as `-1h` or '2024-01-31 12:00:00'")?;
        if time.value.eq_ignore_ascii_case("now") || time.value.eq_ignore_ascii_case("now()") {
            self.attempt(|p| (p.eat("(") && p.eat(")")).then_some(()));
            time.value = "now".to_owned();
        }
        Ok(time)
    }

    pub(super) fn show(&mut self) -> Result<CommandKind> {
        let rule = self.choice::<fn(&mut Self) -> Result<CommandKind>>(&[
            ("datasources", |_| Ok(CommandKind::ShowDatasources)),
            ("drift", |p| {
                let every_index = vec![Name::new("*", p.since(p.end))];
                Ok(CommandKind::ShowDrift(if p.at_command_end() { every_index } else { p.indices()? }))
            }),
            ("warnings", |_| Ok(CommandKind::ShowWarnings)),
        ])?;
        rule(self)
    }

    pub(super) fn make_results(&mut self) -> Result<CommandKind> {
        struct Given {
            count: usize,
            format: Option<fn(Text) -> MakeResults>,
            data: Option<Text>,
        }
        let start = self.start;
        let mut given = Given { count: 1, format: None, data: None };
        self.options(
            &mut given,
            &[
                ("count", |p, o| {
                    set(&mut o.count, if p.eat_negative() { Ok(0) } else { p.count("`count`", 0..=MAX_MADE_ROWS) })
                }),
                ("format", |p, o| {
                    let formats = [("csv", MakeResults::Csv as fn(_) -> _), ("json", MakeResults::Json)];
                    set(&mut o.format, p.choice(&formats))
                }),
                ("data", |p, o| set(&mut o.data, p.string())),
            ],
        )?;
        match (given.format, given.data) {
            (None, None) => Ok(CommandKind::MakeResults(MakeResults::Count(given.count))),
            (Some(format), Some(data)) => Ok(CommandKind::MakeResults(format(data))),
            _ => Err(Diagnostic::invalid(self.since(start), "`format` and `data` must be given together")),
        }
    }

    pub(super) fn multisearch(&mut self) -> Result<CommandKind> {
        let start = self.start;
        let queries = self.loose_list(|p| p.at("["), Self::subsearch)?;
        if queries.len() < 2 {
            return Err(Diagnostic::invalid(self.since(start), "`multisearch` needs at least two subsearches"));
        }
        Ok(CommandKind::Multisearch(queries))
    }
}

fn combine(mut terms: Vec<SearchExpr>, kind: fn(Vec<SearchExpr>) -> SearchKind) -> Option<SearchExpr> {
    match terms.as_slice() {
        [first, .., last] => Some(SearchExpr { span: first.span.to(last.span), kind: kind(terms) }),
        _ => terms.pop(),
    }
}
