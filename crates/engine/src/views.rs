//! The saved views that one statement uses.

use leeway_plan::Views;
use leeway_syntax::Diagnostic;
use leeway_syntax::ast::{Node, Query};

/// Counts a view's commands once for each use. That also stops a view that uses itself.
const MAX_COMMANDS: usize = leeway_syntax::MAX_COMMANDS;
const MAX_NESTING: usize = 16;

/// A statement's text followed by its views' texts, so that one span can point into any of them.
pub struct Expansion {
    pub text: String,
    pub views: Views,
}

impl Expansion {
    pub fn new(text: &str) -> Expansion {
        Expansion { text: text.to_owned(), views: Views::new() }
    }

    pub fn add(&mut self, statement: &Query, name: &str, text: &str) -> Result<(), Diagnostic> {
        self.text.push('\n');
        let start = self.text.len();
        self.text.push_str(text);
        self.views.insert(name.to_owned(), leeway_sql::parse_query_at(text, start)?);

        let (mut pending, mut commands) = (vec![(statement, 0)], 0);
        while let Some((query, nesting)) = pending.pop() {
            query.visit(&mut |node| {
                let Node::Command(command) = node else { return };
                commands += 1;
                let used = command.index_lists().into_iter().flatten().filter_map(|name| self.views.get(&name.text));
                pending.extend(used.map(|view| (view, nesting + 1)));
            });
            if commands > MAX_COMMANDS || nesting > MAX_NESTING {
                let limits = format!("more than {MAX_NESTING} deep or to more than {MAX_COMMANDS} commands");
                return Err(Diagnostic::invalid(
                    statement.span,
                    format!("the view `{name}` uses itself, or views expand {limits}"),
                ));
            }
        }
        Ok(())
    }
}
