//! The parser, seen from outside.

mod commands;
mod errors;
mod expressions;
mod limits;
mod scripts;
mod visits;

use leeway_syntax::ast::Query;

fn query(text: &str) -> Query {
    match leeway_syntax::parse(text) {
        Ok(script) => script.statement.expect("a statement").query().clone(),
        Err(error) => panic!("{}", error.render(text)),
    }
}

/// The `Debug` form of a tree, without its spans and wrappers.
fn outline(tree: &impl std::fmt::Debug) -> String {
    use std::sync::LazyLock;
    static RULES: LazyLock<[(regex::Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r", span: Span \{ start: \d+, end: \d+ \}", ""),
            (r#"Name \{ text: "([^"]*)" \}"#, "$1"),
            (r#"Text \{ value: ("[^"]*") \}"#, "$1"),
            (r"(Expr|Command) \{ kind: ", "{ "),
        ]
        .map(|(pattern, replacement)| (regex::Regex::new(pattern).unwrap(), replacement))
    });
    RULES
        .iter()
        .fold(format!("{tree:?}"), |text, (pattern, replacement)| pattern.replace_all(&text, *replacement).into())
}
