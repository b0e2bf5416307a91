//! The SQL templates of `templates/`, and how they are filled in.
//!
//! ```text
//! fn abs(x: whole) = IF($x < 0, @negate($x), $x)
//! ```
//!
//! `fn` defines a function of the IR, and `def` a part for other templates; indented lines go on with the one above. The
//! first `fn` whose parameters fit is taken. A parameter may ask for a kind of type or for a literal, and a last one that
//! ends in `...` takes the remaining arguments. In the body, `@name(…)` is another template, `$fail` is what happens
//! when a value is given up, and any other `$name` is a parameter or else the variable of a lambda.
//!
//! An argument is written and evaluated only once: one that the body repeats is first bound to a variable.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use leeway_plan::ir::Expr;
use leeway_values::{Type, Value};

use super::Writer;

const FILES: [&str; 7] = [
    include_str!("templates/arrays.sql"),
    include_str!("templates/bins.sql"),
    include_str!("templates/files.sql"),
    include_str!("templates/json.sql"),
    include_str!("templates/numbers.sql"),
    include_str!("templates/strings.sql"),
    include_str!("templates/times.sql"),
];

static TEMPLATES: LazyLock<HashMap<&str, Vec<Template>>> =
    LazyLock::new(|| FILES.into_iter().flat_map(definitions).filter_map(Template::parse).into_group_map());

pub struct Template {
    is_function: bool,
    /// Each name, and what it asks of its argument.
    parameters: Vec<(&'static str, &'static str)>,
    takes_rest: bool,
    body: Vec<Token>,
}

enum Token {
    Text(String),
    Name(&'static str),
    Call(&'static str, Vec<Vec<Token>>),
}

/// The template for a call of the IR.
pub fn function(name: &str, args: &[Expr]) -> Option<&'static Template> {
    overloads(name, args.len()).find(|template| {
        template.is_function && template.parameters.iter().zip(args).all(|((_, wanted), arg)| fits(wanted, arg))
    })
}

fn overloads(name: &str, count: usize) -> impl Iterator<Item = &'static Template> {
    let templates = TEMPLATES.get(name).into_iter().flatten();
    templates.filter(move |template| template.takes_rest || template.parameters.len() == count)
}

fn fits(wanted: &str, arg: &Expr) -> bool {
    match wanted {
        "" => true,
        "whole" => arg.ty.is_whole(),
        "temporal" => arg.ty.is_temporal(),
        "any" => arg.ty == Type::Any,
        "anys" => arg.ty.element() == Some(&Type::Any),
        literal => arg.as_literal().and_then(Value::as_str) == Some(literal.trim_matches('\'')),
    }
}

impl Writer {
    /// The first template of this name, or else Spark's own function.
    pub(super) fn apply(&self, name: &str, args: &[&str]) -> String {
        match overloads(name, args.len()).next() {
            Some(template) => self.fill(template, args),
            None => format!("{name}({})", args.join(", ")),
        }
    }

    pub(super) fn fill(&self, template: &Template, args: &[&str]) -> String {
        let mut args = args.iter().map(|arg| arg.to_string());
        let (mut names, mut bound, variable) = (HashMap::new(), Vec::new(), self.variable());
        for (name, _) in &template.parameters {
            let arg = if template.takes_rest { args.join(", ") } else { args.next().unwrap_or_default() };
            if template.takes_rest || is_atom(&arg) || uses(&template.body, name, &mut 0) <= 1 {
                names.insert(*name, arg);
            } else {
                bound.push((*name, arg));
            }
        }
        let value = match &bound[..] {
            [] => return enclosed(self.write(&template.body, &mut names)),
            [(name, arg)] => {
                names.insert(name, variable.clone());
                arg.clone()
            }
            _ => {
                names.extend(bound.iter().map(|(name, _)| (*name, format!("{variable}.{name}_"))));
                format!("named_struct({})", bound.iter().map(|(name, arg)| format!("'{name}_', {arg}")).join(", "))
            }
        };
        binding(&value, &variable, &self.write(&template.body, &mut names))
    }

    /// Lets `body` repeat a value.
    pub(super) fn bind<E>(&self, value: &str, body: impl FnOnce(&str) -> Result<String, E>) -> Result<String, E> {
        if is_atom(value) {
            return body(value);
        }
        let variable = self.variable();
        Ok(binding(value, &variable, &body(&variable)?))
    }

    fn write(&self, tokens: &[Token], names: &mut HashMap<&'static str, String>) -> String {
        let mut pieces = tokens.iter().map(|token| match token {
            Token::Text(text) => text.clone(),
            Token::Name("fail") => self.failure.borrow().clone(),
            Token::Name(name) => names.entry(name).or_insert_with(|| self.variable()).clone(),
            Token::Call(name, args) => {
                let args = args.iter().map(|arg| enclosed(self.write(arg, names))).collect_vec();
                self.apply(name, &args.iter().map(String::as_str).collect_vec())
            }
        });
        pieces.join("").trim().to_owned()
    }
}

pub fn binding(value: &str, variable: &str, body: &str) -> String {
    format!("get(transform(array({value}), {variable} -> {body}), 0)")
}

/// One of our own names, or a literal, which costs nothing to repeat. A file's column is not: a variable could hide it.
pub fn is_atom(sql: &str) -> bool {
    let bare = sql.strip_prefix("(-").and_then(|rest| rest.strip_suffix(')')).unwrap_or(sql);
    bare.chars().all(|letter| is_name(letter) || letter == '.')
        || sql.trim_start_matches('r').starts_with('\'') && sql.ends_with('\'') && sql.matches('\'').count() == 2
}

/// In parentheses, unless it is an atom or one call.
fn enclosed(sql: String) -> String {
    let is_call = sql.trim_start_matches(is_name).strip_prefix('(').is_some_and(|rest| after_group(rest) == ")");
    if is_call || is_atom(&sql) { sql } else { format!("({sql})") }
}

/// From the parenthesis that closes an open one.
fn after_group(mut sql: &str) -> &str {
    let mut depth = 0;
    while !(sql.is_empty() || depth == 0 && sql.starts_with(')')) {
        depth += i32::from(sql.starts_with('(')) - i32::from(sql.starts_with(')'));
        sql = &sql[step(sql)..];
    }
    sql
}

/// The length of the string, the quoted name or the character that opens a text.
fn step(sql: &str) -> usize {
    if let Some(name) = sql.strip_prefix('`') {
        return name.find('`').map_or(sql.len(), |end| end + 2);
    }
    let Some(inside) = sql.strip_prefix("r'").or(sql.strip_prefix('\'')) else {
        return sql.chars().next().map_or(0, char::len_utf8);
    };
    let mut escaped = false;
    let end = inside.find(|letter| {
        let ends = letter == '\'' && !escaped;
        escaped = letter == '\\' && !escaped && !sql.starts_with('r');
        ends
    });
    end.map_or(sql.len(), |end| sql.len() - inside.len() + end + 1)
}

/// A use that follows an arrow may be in a lambda, and so counts twice.
fn uses(tokens: &[Token], name: &str, arrows: &mut usize) -> usize {
    let counts = tokens.iter().map(|token| match token {
        Token::Text(text) => {
            *arrows += text.matches("->").count();
            0
        }
        Token::Name(used) => usize::from(*used == name) * (1 + *arrows),
        Token::Call(_, args) => args.iter().map(|arg| uses(arg, name, arrows)).sum(),
    });
    counts.sum()
}

fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Each line that is not indented, with those after it that are.
fn definitions(file: &str) -> impl Iterator<Item = &str> {
    let ends = file.match_indices('\n').map(|(at, _)| at + 1).filter(|at| !file[*at..].starts_with(' '));
    [0].into_iter().chain(ends).tuple_windows().map(|(start, end)| &file[start..end])
}

impl Template {
    fn parse(definition: &'static str) -> Option<(&'static str, Template)> {
        let (head, mut body) = definition.strip_prefix("fn ").or(definition.strip_prefix("def "))?.split_once(") =")?;
        let (name, list) = head.split_once('(')?;
        let parameters = list.split_terminator(", ").map(|parameter| {
            let (name, wanted) = parameter.split_once(": ").unwrap_or((parameter, ""));
            (name.trim_end_matches('.'), wanted)
        });
        let (is_function, takes_rest) = (definition.starts_with("fn "), list.contains("..."));
        Some((name, Template { is_function, parameters: parameters.collect(), takes_rest, body: tokens(&mut body) }))
    }
}

/// Up to the end of the text, or of an argument.
fn tokens(rest: &mut &'static str) -> Vec<Token> {
    let (mut tokens, mut text, mut depth) = (Vec::new(), String::new(), 0);
    while let Some(first) = rest.chars().next().filter(|first| depth > 0 || !matches!(first, ',' | ')')) {
        let piece;
        (piece, *rest) = rest.split_at(step(rest));
        depth += i32::from(first == '(') - i32::from(first == ')');
        match first {
            '$' | '@' => {
                let name;
                (name, *rest) = rest.split_at(rest.find(|letter| !is_name(letter)).unwrap_or(rest.len()));
                tokens.push(Token::Text(std::mem::take(&mut text)));
                tokens.push(if first == '$' { Token::Name(name) } else { Token::Call(name, arguments(rest)) });
            }
            '\n' => {
                *rest = rest.trim_start();
                text.extend((!text.ends_with('(')).then_some(' '));
            }
            _ => text.push_str(piece),
        }
    }
    tokens.push(Token::Text(text));
    tokens
}

fn arguments(rest: &mut &'static str) -> Vec<Vec<Token>> {
    let mut args = Vec::new();
    while let Some(after) = rest.strip_prefix(['(', ',']) {
        *rest = after;
        args.extend((!rest.starts_with(')')).then(|| tokens(rest)));
    }
    *rest = rest.strip_prefix(')').unwrap_or(rest);
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(tokens: &[Token]) {
        for token in tokens {
            if let Token::Call(name, args) = token {
                assert!(overloads(name, args.len()).next().is_some(), "no {name} of {} arguments", args.len());
                args.iter().for_each(|arg| check(arg));
            }
        }
    }

    #[test]
    fn every_template_that_is_used_is_defined() {
        TEMPLATES.values().flatten().for_each(|template| check(&template.body));
    }

    #[test]
    fn a_repeated_argument_is_written_once() {
        let writer = Writer::new(HashMap::new());
        let nested = (0..40).fold("c1".to_owned(), |inner, _| writer.apply("floor_of", &[&inner]));
        assert!(nested.len() < 40 * 120, "{}", nested.len());
        assert_eq!(writer.apply("trunc_of", &["c1"]), "(c1 - c1 % 1D)");
    }
}
