//! Pipelines, and the tables of commands.

use super::scan::quote;
use super::{MAX_COMMANDS, Parser};
use crate::ast::{Command, CommandKind, JoinKind, Query};
use crate::{Diagnostic, Result};

/// Parses what follows a command's name.
type Rule = fn(&mut Parser) -> Result<CommandKind>;

const OPENING: [(&str, Rule); 7] = [
    ("describe", |p| p.indices().map(CommandKind::Describe)),
    ("graphlookup", |p| p.graph_lookup(true)),
    ("makeresults", |p| p.make_results()),
    ("multisearch", |p| p.multisearch()),
    ("search", |p| p.search()),
    ("show", |p| p.show()),
    ("union", |p| p.union(true)),
];

const PIPED: &[(&str, Rule)] = &[
    ("addcoltotals", |p| p.add_col_totals()),
    ("addtotals", |p| p.add_totals()),
    ("append", |p| p.append()),
    ("appendcol", |p| p.append_col()),
    ("appendpipe", |p| p.subpipeline().map(CommandKind::AppendPipe)),
    ("bin", |p| p.bin()),
    ("chart", |p| p.chart()),
    ("convert", |p| p.convert()),
    ("dedup", |p| p.dedup()),
    ("eval", |p| p.eval()),
    ("eventstats", |p| p.event_stats()),
    ("expand", |p| p.expand()),
    ("fieldformat", |p| p.field_format()),
    ("fields", |p| p.fields()),
    ("fillnull", |p| p.fill_null()),
    ("flatten", |p| p.flatten()),
    ("foreach", |p| p.foreach()),
    ("graphlookup", |p| p.graph_lookup(false)),
    ("grok", |p| p.extract().map(CommandKind::Grok)),
    ("head", |p| p.head()),
    ("join", |p| p.join(None)),
    ("lookup", |p| p.lookup()),
    ("mvcombine", |p| p.mv_combine()),
    ("mvexpand", |p| p.mv_expand()),
    ("nomv", |p| p.field().map(CommandKind::NoMv)),
    ("parse", |p| p.extract().map(CommandKind::Parse)),
    ("patterns", |p| p.patterns()),
    ("rare", |p| p.top(true)),
    ("regex", |p| p.regex()),
    ("rename", |p| p.rename()),
    ("replace", |p| p.replace()),
    ("reverse", |_| Ok(CommandKind::Reverse)),
    ("rex", |p| p.rex()),
    ("sort", |p| p.sort()),
    ("spath", |p| p.spath()),
    ("stats", |p| p.stats()),
    ("streamstats", |p| p.stream_stats()),
    ("table", |p| p.fields()),
    ("timechart", |p| p.timechart()),
    ("timewrap", |p| p.timewrap()),
    ("top", |p| p.top(false)),
    ("transpose", |p| p.transpose()),
    ("trendline", |p| p.trendline()),
    ("union", |p| p.union(false)),
    ("where", |p| p.expr().map(CommandKind::Where)),
    ("xyseries", |p| p.xy_series()),
];

const MACHINE_LEARNING: [&str; 3] = ["ad", "kmeans", "ml"];

/// The commands that may follow a `|`, in alphabetical order.
pub fn command_names() -> impl Iterator<Item = &'static str> {
    PIPED.iter().map(|(name, _)| *name)
}

impl Parser<'_> {
    pub(super) fn query(&mut self) -> Result<Query> {
        self.eat("|");
        let start = self.start;
        let first = self.command(Self::opening)?;
        self.pipeline(start, vec![first])
    }

    /// `[ source=… | … ]`
    pub(super) fn subsearch(&mut self) -> Result<Query> {
        self.bracketed(Self::query)
    }

    /// `[ command | … ]`
    pub(super) fn subpipeline(&mut self) -> Result<Query> {
        self.bracketed(|p| {
            p.eat("|");
            let start = p.start;
            let first = p.command(Self::piped)?;
            p.pipeline(start, vec![first])
        })
    }

    /// The subsearch of `append` may lack a source, and then has no rows.
    fn append(&mut self) -> Result<CommandKind> {
        let query = self.bracketed(|p| {
            let sourceless = p.at("]") || p.peek(|p| p.eat("|") && !p.at_opening());
            if sourceless { p.pipeline(p.start, Vec::new()) } else { p.query() }
        });
        query.map(CommandKind::Append)
    }

    fn bracketed(&mut self, parse: impl FnOnce(&mut Self) -> Result<Query>) -> Result<Query> {
        self.expect("[")?;
        let query = self.nested(parse)?;
        if self.eat("]") { Ok(query) } else { Err(self.expected("`|` or `]`")) }
    }

    fn pipeline(&mut self, start: usize, mut commands: Vec<Command>) -> Result<Query> {
        while self.eat("|") {
            if !self.at_command_end() {
                commands.push(self.command(Self::piped)?);
            }
        }
        Ok(Query { commands, span: self.since(start) })
    }

    fn command(&mut self, parse: fn(&mut Self) -> Result<CommandKind>) -> Result<Command> {
        self.count_command()?;
        let start = self.start;
        let kind = parse(self)?;
        Ok(Command { kind, span: self.since(start) })
    }

    /// Counts a command, or an index that stands for a whole subsearch.
    pub(super) fn count_command(&mut self) -> Result<()> {
        self.commands += 1;
        if self.commands > MAX_COMMANDS {
            let message = format!("the query has more than {MAX_COMMANDS} commands");
            return Err(Diagnostic::invalid(self.next_span(), message));
        }
        Ok(())
    }

    fn at_opening(&mut self) -> bool {
        self.at_source() || OPENING.iter().any(|(name, _)| self.at_keyword(name))
    }

    fn opening(&mut self) -> Result<CommandKind> {
        if self.at_source() {
            return self.search();
        }
        if !self.at_name_before("=")
            && let Some(rule) = self.eat_choice(&OPENING)
        {
            return rule(self);
        }
        // Search terms may come first even without `search`, but if no source follows, they were something else.
        let starts = OPENING.iter().map(|(name, _)| *name).chain(["source", "index", "explain"]);
        let no_source = self
            .expected("`source=`")
            .with_help("a query starts by naming its data, as in `source=logs | head`")
            .suggest(self.word(), starts);
        match self.leading_terms() {
            Ok(terms) if self.at_source() => self.source_and_terms(terms),
            _ => Err(no_source),
        }
    }

    fn piped(&mut self) -> Result<CommandKind> {
        if let Some(rule) = self.eat_choice(PIPED) {
            return rule(self);
        }
        match self.join_prefix()? {
            Some(kind) => self.join(Some(kind)),
            None => Err(self.unknown_command()),
        }
    }

    /// `left outer join` and the like, if next.
    fn join_prefix(&mut self) -> Result<Option<JoinKind>> {
        let Some(mut kind) = self.eat_choice(&super::combining::JOIN_KINDS) else { return Ok(None) };
        if kind == JoinKind::Left {
            kind = self.eat_choice(&[("semi", JoinKind::Semi), ("anti", JoinKind::Anti)]).unwrap_or(kind);
        }
        if matches!(kind, JoinKind::Left | JoinKind::Right | JoinKind::Full) {
            self.eat_keyword("outer");
        }
        self.expect_keyword("join")?;
        Ok(Some(kind))
    }

    fn unknown_command(&mut self) -> Diagnostic {
        let (word, span) = (self.word(), self.next_span());
        if word.is_empty() {
            self.expected("a command")
        } else if self.at_any(&MACHINE_LEARNING) {
            Diagnostic::unsupported(span, format!("`{word}` is not supported: it needs OpenSearch's ML Commons"))
        } else if self.at_keyword("search") {
            Diagnostic::invalid(span, "`search` can only start a query").with_help("filter rows with `where`")
        } else if self.at_opening() {
            Diagnostic::invalid(span, format!("`{word}` can only start a query"))
        } else if self.at_keyword("limit") {
            Diagnostic::invalid(span, "`limit` is not a command").with_help("did you mean `head`?")
        } else {
            Diagnostic::invalid(span, format!("{} is not a command", quote(word))).suggest(word, command_names())
        }
    }
}
