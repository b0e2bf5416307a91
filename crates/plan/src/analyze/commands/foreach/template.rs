//! Puts what placeholders such as `<<FIELD>>` stand for in their place.

use std::collections::HashMap;

use leeway_syntax::Name;
use leeway_syntax::ast::{Assignment, Expr, ExprKind, Foreach, Literal};

#[derive(Clone)]
pub enum Meaning {
    /// A field, whose name it is within a longer name or a string.
    Field(String),
    Text(String),
    /// A value that changes from one element to the next, by the name of its local.
    Local(&'static str),
}

/// By name, in upper case.
pub struct Placeholders {
    meanings: HashMap<String, Meaning>,
    /// Those that the query renamed, which need no angle brackets.
    bare: HashMap<String, Meaning>,
}

enum Piece<'a> {
    Text(&'a str),
    Local(&'static str),
}

impl Placeholders {
    pub fn new(meanings: impl IntoIterator<Item = (String, Meaning)>, foreach: &Foreach) -> Placeholders {
        let mut meanings: HashMap<_, _> = meanings.into_iter().collect();
        let renamed = foreach.placeholders.iter();
        let bare: HashMap<_, _> =
            renamed.filter_map(|(old, new)| Some((new.text.to_uppercase(), meanings.get(old)?.clone()))).collect();
        meanings.extend(bare.clone());
        Placeholders { meanings, bare }
    }

    pub fn fill(&self, assignments: &[Assignment]) -> Vec<Assignment> {
        let mut filled = assignments.to_vec();
        for Assignment { field, value } in &mut filled {
            field.text = self.name(&field.text);
            self.expr(value);
        }
        filled
    }

    fn expr(&self, expr: &mut Expr) {
        let span = expr.span;
        let field = |name: &str| ExprKind::Field(Name::new(name, span));
        let string = |text: &str| ExprKind::Literal(Literal::String(text.to_owned()));
        expr.kind = match &expr.kind {
            ExprKind::Field(name) => match self.whole(&name.text) {
                Some(Meaning::Text(text)) => string(text),
                Some(Meaning::Field(name)) => field(name),
                Some(Meaning::Local(local)) => field(local),
                None => field(&self.name(&name.text)),
            },
            ExprKind::Literal(Literal::String(text)) => {
                let pieces = self.pieces(text);
                if pieces.iter().all(|piece| matches!(piece, Piece::Text(_))) {
                    string(&self.name(text))
                } else {
                    let args = pieces.into_iter().map(|piece| match piece {
                        Piece::Text(text) => Expr { kind: string(text), span },
                        Piece::Local(local) => Expr { kind: field(local), span },
                    });
                    ExprKind::call("concat", args.collect(), span)
                }
            }
            _ => return expr.children_mut().into_iter().for_each(|child| self.expr(child)),
        };
    }

    /// What a name stands for, if it is one placeholder and nothing more.
    fn whole(&self, name: &str) -> Option<&Meaning> {
        match name.strip_prefix("<<").and_then(|name| name.strip_suffix(">>")) {
            Some(name) => self.meanings.get(&name.to_uppercase()),
            None => self.bare.get(&name.to_uppercase()),
        }
    }

    fn name(&self, template: &str) -> String {
        self.pieces(template).into_iter().map(|(Piece::Text(text) | Piece::Local(text))| text).collect()
    }

    fn pieces<'a>(&'a self, template: &'a str) -> Vec<Piece<'a>> {
        let mut parts = template.split("<<");
        let mut pieces: Vec<_> = parts.next().map(Piece::Text).into_iter().collect();
        for part in parts {
            let known =
                part.split_once(">>").and_then(|(name, rest)| Some((self.meanings.get(&name.to_uppercase())?, rest)));
            pieces.extend(match known {
                Some((Meaning::Field(text) | Meaning::Text(text), rest)) => [Piece::Text(text), Piece::Text(rest)],
                Some((Meaning::Local(local), rest)) => [Piece::Local(local), Piece::Text(rest)],
                None => [Piece::Text("<<"), Piece::Text(part)],
            });
        }
        pieces
    }
}
