//! Which paths of each source must be typed before a query can be analyzed.
//!
//! Names flow backwards through a pipeline, and stop at a command that keeps only what it names. Asking for a name
//! too many costs a little time; missing one would hide a field.

mod uses;

use std::collections::{HashMap, HashSet};

use leeway_syntax::Name;
use leeway_syntax::ast::{Command, CommandKind, Expr, ExprKind, Node, PatternMode, Query, SelectItem, Sql};
use leeway_values::Demand;

pub use self::uses::note_uses;

/// One place in a query that names indices.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub patterns: Vec<Name>,
    pub demand: Demand,
    /// The query shows the drift report of these indices.
    pub drift: bool,
}

/// Saved queries by name. A name alone in a list of indices stands for its view's rows. None may use itself.
pub type Views = HashMap<String, Query>;

pub fn demands(query: &Query, views: &Views) -> Vec<Source> {
    let mut collector = Collector {
        aliases: [query].into_iter().chain(views.values()).flat_map(aliases).collect(),
        views,
        sources: Vec::new(),
    };
    let first_rows = match &query.commands[..] {
        [Command { kind: CommandKind::Search(search), .. }, Command { kind: CommandKind::Head(head), .. }]
            if search.terms.is_none() && query.commands[0].subqueries().is_empty() =>
        {
            Some(head.count.saturating_add(head.offset) as u64)
        }
        _ => None,
    };
    collector.collect(query, Demand { all: true, first_rows, ..Demand::default() });

    collector.sources
}

struct Collector<'a> {
    views: &'a Views,
    aliases: HashSet<String>,
    sources: Vec<Source>,
}

impl Collector<'_> {
    /// Adds the pipeline's sources, given what is `needed` of its result. Returns what it needs of its input.
    fn collect(&mut self, query: &Query, mut needed: Demand) -> Demand {
        // The subsearch of `appendcol` starts again from the source, whatever the commands between have left out.
        let mut again = Demand::default();
        for (position, command) in query.commands.iter().enumerate().rev() {
            if keeps_only_what_it_names(&command.kind) {
                needed = Demand::default();
            }
            let mut compared_whole = Vec::new();
            command.visit(&mut |node| match node {
                // SQL names an aggregate by its text in parentheses, which may hold a `*`.
                Node::Field(field) if field.text.starts_with('(') && field.text.contains('*') => {}
                Node::Field(field) => self.need(&mut needed, &field.text),
                Node::Expr(Expr { kind: ExprKind::InSubquery { query, .. } | ExprKind::Subquery(query), .. }) => {
                    compared_whole.push(query.span);
                }
                _ => {}
            });
            for subquery in command.subqueries() {
                let passed_on = needed.all && !matches!(command.kind, CommandKind::Where(_) | CommandKind::Eval(_));
                let all = passed_on || compared_whole.contains(&subquery.span);
                let input = self.collect(subquery, Demand { all, ..needed.clone() });
                match command.kind {
                    CommandKind::AppendPipe(_) => needed.all |= input.all,
                    CommandKind::AppendCol(_) => merge(&mut again, input),
                    _ => {}
                }
            }
            if position == 0 {
                merge(&mut needed, std::mem::take(&mut again));
            }
            let demand = match command.kind {
                CommandKind::Describe(_) => Demand { all: true, ..Demand::default() },
                CommandKind::ShowDrift(_) => Demand::default(),
                _ => needed.clone(),
            };
            let drift = matches!(command.kind, CommandKind::ShowDrift(_));
            for patterns in command.index_lists() {
                if let [name] = patterns
                    && let Some(view) = self.views.get(&name.text)
                {
                    self.collect(view, Demand { first_rows: None, ..demand.clone() });
                    continue;
                }
                // A table of SQL's `WITH` is one source, however often it is used.
                match self.sources.iter_mut().find(|source| source.patterns == patterns) {
                    Some(source) => merge(&mut source.demand, demand.clone()),
                    None => self.sources.push(Source { patterns: patterns.to_vec(), demand: demand.clone(), drift }),
                }
            }
        }
        needed
    }

    fn need(&self, demand: &mut Demand, name: &str) {
        // `foreach` may build any name from a placeholder and more, as in `<<FIELD>>_ms`.
        let is_template = name.rfind("<<").is_some_and(|start| start > 0 || !name.ends_with(">>"));
        if name.contains('*') || is_template {
            demand.all = true;
            return;
        }
        demand.paths.insert(name.to_owned());
        if let Some((_, path)) = name.split_once('.').filter(|(first, _)| self.aliases.contains(*first)) {
            demand.paths.insert(path.to_owned());
        }
    }
}

/// The names that may stand before a field's: aliases, and indices' own names.
fn aliases(query: &Query) -> HashSet<String> {
    let mut aliases = HashSet::new();
    query.visit(&mut |node| {
        let Node::Command(command) = node else { return };
        let given = match &command.kind {
            CommandKind::Search(search) => vec![&search.alias],
            CommandKind::Join(join) => vec![&join.left_alias, &join.right_alias, &join.dataset_alias],
            _ => Vec::new(),
        };
        let names = given.into_iter().flatten().chain(command.index_lists().into_iter().flatten());
        aliases.extend(names.map(|name| name.text.clone()));
    });
    aliases
}

fn merge(demand: &mut Demand, more: Demand) {
    demand.all |= more.all;
    demand.paths.extend(more.paths);
}

fn keeps_only_what_it_names(command: &CommandKind) -> bool {
    match command {
        CommandKind::Fields(fields) => !fields.exclude,
        CommandKind::Sql(Sql::Select(items)) => !items.iter().any(|item| matches!(item, SelectItem::All(_))),
        CommandKind::Patterns(patterns) => patterns.mode == PatternMode::Aggregation,
        CommandKind::Stats(_)
        | CommandKind::Top(_)
        | CommandKind::Chart(_)
        | CommandKind::Timechart(_)
        | CommandKind::XySeries(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demanded(text: &str) -> Vec<(bool, Vec<String>)> {
        let statement = leeway_syntax::parse(text).unwrap().statement.unwrap();
        let sources = demands(statement.query(), &Views::new()).into_iter();
        sources.map(|source| (source.demand.all, source.demand.paths.into_iter().collect())).collect()
    }

    #[test]
    fn only_names_before_the_closing_command_are_read() {
        let names = vec!["http.status".to_owned(), "ms".to_owned()];
        assert_eq!(demanded("source=t | where http.status > 1 | stats sum(ms) as n | sort n"), [(false, names)]);
        assert_eq!(demanded("source=t | where id = 1"), [(true, vec!["id".to_owned()])]);
    }

    #[test]
    fn a_joins_alias_is_not_part_of_the_path() {
        let sources = demanded("source=a | join left=l right=r on l.id = r.key b | fields r.name");
        assert!(sources.iter().all(|(all, paths)| !all && paths.contains(&"name".to_owned())));
    }
}
