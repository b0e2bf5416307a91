//! One function for each command, from the rows before it to the rows after.

mod append;
mod arrays;
mod bin;
mod chart;
mod convert;
mod dedup;
mod describe;
mod extract;
mod fields;
mod fillnull;
mod filter;
mod flatten;
mod foreach;
mod graph;
mod grok;
mod join;
mod lookup;
mod makeresults;
mod patterns;
mod pivot;
mod replace;
mod running;
mod show;
mod sort;
mod sql;
mod stats;
mod timewrap;
mod totals;
mod trendline;

use leeway_syntax::ast::{Command, CommandKind as Kind, Dataset, Query, Search};
use leeway_syntax::{Diagnostic, Result};

use super::{Analyzer, Pipeline};
pub use filter::conjuncts;

impl Analyzer<'_> {
    pub(super) fn query(&mut self, query: &Query) -> Result<Pipeline> {
        let (mut rows, commands) = self.open_query(query)?;
        self.commands(&mut rows, commands)?;
        self.openings.pop();
        Ok(rows)
    }

    /// The rows that a query begins with, and its other commands. The caller pops the opening when they are done.
    pub(super) fn open_query<'q>(&mut self, query: &'q Query) -> Result<(Pipeline, &'q [Command])> {
        let (first, rest) =
            query.commands.split_first().ok_or_else(|| Diagnostic::invalid(query.span, "expected a source"))?;
        let rows = self.open(first)?;
        self.openings.push(rows.clone());
        Ok((rows, rest))
    }

    fn commands(&mut self, rows: &mut Pipeline, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| self.command(rows, command))
    }

    fn open(&mut self, command: &Command) -> Result<Pipeline> {
        match &command.kind {
            Kind::Search(search) => self.search(search),
            Kind::Multisearch(queries) => self.multisearch(queries, command.span),
            Kind::Union(union) => self.union_command(None, union, command.span),
            Kind::GraphLookup(graph) => self.open_graph_lookup(graph, command.span),
            Kind::ShowWarnings => Ok(self.show_warnings(command.span)),
            Kind::ShowDrift(_) => Ok(self.show_drift(command.span)),
            Kind::ShowDatasources => Ok(self.show_datasources(command.span)),
            Kind::Describe(patterns) => self.describe(patterns, command.span),
            Kind::MakeResults(make) => self.make_results(make, command.span),
            _ => Err(Diagnostic::invalid(command.span, "expected a source")),
        }
    }

    fn search(&mut self, search: &Search) -> Result<Pipeline> {
        let mut rows = self.dataset(&search.from)?;
        if let Some(alias) = &search.alias {
            rows.scope.qualify(&alias.text);
        }
        if let Some(terms) = &search.terms {
            let condition = self.search_terms(&rows, terms)?;
            rows.filter(condition);
        }
        Ok(rows)
    }

    fn dataset(&mut self, dataset: &Dataset) -> Result<Pipeline> {
        match dataset {
            Dataset::Indices(patterns) => self.source(patterns),
            Dataset::Subsearch(query) => self.query(query),
        }
    }

    pub(super) fn command(&mut self, rows: &mut Pipeline, command: &Command) -> Result<()> {
        match &command.kind {
            Kind::Where(condition) => self.filter(rows, vec![condition]),
            Kind::Regex(regex) => self.regex(rows, regex),
            Kind::Fields(fields) => self.fields(rows, fields, command.span),
            Kind::Rename(renames) => renames.iter().try_for_each(|rename| self.rename(rows, rename)),
            Kind::Eval(assignments) => self.eval(rows, assignments),
            Kind::Sort(sort) => self.sort(rows, sort),
            Kind::Reverse => self.reverse(rows),
            Kind::Head(head) => {
                rows.limit(head.offset, head.count);
                Ok(())
            }
            Kind::Dedup(dedup) => self.dedup(rows, dedup),
            Kind::Foreach(foreach) => self.foreach(rows, foreach, command.span),
            Kind::FillNull(fill) => self.fill_null(rows, fill),
            Kind::Replace(replace) => self.replace(rows, replace),

            Kind::Parse(parse) => self.parse(rows, parse),
            Kind::Rex(rex) => self.rex(rows, rex),
            Kind::Spath(spath) => self.spath(rows, spath),
            Kind::Grok(grok) => self.grok(rows, grok),
            Kind::Patterns(patterns) => self.patterns(rows, patterns),
            Kind::Convert(convert) => self.convert(rows, convert),
            Kind::Bin(bin) => self.bin(rows, bin),

            Kind::Expand(expand) => self.expand(rows, expand),
            Kind::MvExpand(expand) => self.mv_expand(rows, expand),
            Kind::Flatten(flatten) => self.flatten(rows, flatten),
            Kind::MvCombine(combine) => self.mv_combine(rows, &combine.field),
            Kind::NoMv(field) => self.no_mv(rows, field),

            Kind::Stats(stats) => self.stats(rows, stats),
            Kind::Top(top) => self.top(rows, top),
            Kind::EventStats(stats) => self.event_stats(rows, stats),
            Kind::StreamStats(stream) => self.stream_stats(rows, stream),
            Kind::Trendline(trendline) => self.trendline(rows, trendline),
            Kind::Chart(chart) => self.chart(rows, chart),
            Kind::Timechart(chart) => self.timechart(rows, chart),
            Kind::Timewrap(wrap) => self.timewrap(rows, wrap, command.span),
            Kind::AddTotals(totals) => self.add_totals(rows, totals, command.span),
            Kind::Transpose(transpose) => self.transpose(rows, transpose, command.span),
            Kind::XySeries(series) => self.xy_series(rows, series, command.span),

            Kind::Sql(sql) => self.sql(rows, sql, command.span),
            Kind::Lookup(lookup) => self.lookup(rows, lookup),
            Kind::Join(join) => self.join(rows, join, command.span),
            Kind::Append(query) => self.append(rows, query),
            Kind::AppendPipe(pipeline) => self.append_pipe(rows, pipeline),
            Kind::AppendCol(append) => self.append_col(rows, append),
            Kind::Union(union) => self.union_command(Some(rows.clone()), union, command.span).map(|all| *rows = all),
            Kind::GraphLookup(graph) => self.graph_lookup(rows, graph, command.span),

            Kind::Search(_)
            | Kind::Describe(_)
            | Kind::ShowDatasources
            | Kind::ShowDrift(_)
            | Kind::ShowWarnings
            | Kind::MakeResults(_)
            | Kind::Multisearch(_) => Err(Diagnostic::invalid(command.span, "this command can only open a query")),
        }
    }
}
