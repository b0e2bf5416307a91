//! `match` and the other full-text functions.

use leeway_syntax::ast::{self, ExprKind as Ast, Literal, MULTI_FIELD_SEARCHES, SINGLE_FIELD_SEARCHES};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::Value;

use super::options::{Kind, Options, literal_text};
use super::query::{Query, Test, Wanted, Words};
use super::{Searcher, never_null, query_string, simple_query_string};
use crate::analyze::{Analyzer, Operand, Pipeline};

impl Analyzer<'_> {
    /// None for any other function.
    pub(in crate::analyze) fn full_text(
        &mut self,
        rows: &mut Pipeline,
        name: &str,
        args: &[ast::Expr],
        options: &[(Name, Literal)],
        span: Span,
    ) -> Result<Option<Operand>> {
        let is_full_text = SINGLE_FIELD_SEARCHES.contains(&name) || MULTI_FIELD_SEARCHES.contains(&name);
        let Some((text, fields)) = args.split_last().filter(|_| is_full_text) else { return Ok(None) };
        let fields = fields.first().map_or_else(|| vec![Name::new("*", span)], field_names);
        let options = Options::parse(options)?;
        let query = query(name, &self.query_text(rows, text)?, &options)
            .map_err(|why| Diagnostic::invalid(text.span, format!("this text is no query: {why}")))?;
        let condition = Searcher::new(self, rows, &options, span).condition(&query, &fields)?;
        Ok(Some(Operand::new(never_null(condition), span)))
    }

    fn query_text(&mut self, rows: &mut Pipeline, text: &ast::Expr) -> Result<String> {
        if let Ast::Literal(literal) = &text.kind {
            return Ok(literal_text(literal));
        }
        match self.expr(rows, text)?.value.as_literal() {
            Some(Value::String(text)) => Ok(text.clone()),
            Some(Value::Integer(integer)) => Ok(integer.to_string()),
            _ => Err(Diagnostic::invalid(text.span, "expected the text to search for")),
        }
    }
}

/// One field, or a list of them with weights, which matter only to scores.
fn field_names(fields: &ast::Expr) -> Vec<Name> {
    match &fields.kind {
        Ast::Field(name) => vec![name.clone()],
        Ast::Literal(Literal::String(name)) => vec![Name::new(name, fields.span)],
        _ => fields.children().into_iter().flat_map(field_names).collect(),
    }
}

fn query(function: &str, text: &str, options: &Options) -> std::result::Result<Query, String> {
    let kind = match function {
        "query_string" if !options.escape => return query_string::parse(text, options),
        "simple_query_string" => return simple_query_string::parse(text, options),
        "match_phrase" => Kind::Phrase,
        "match_phrase_prefix" => Kind::PhrasePrefix,
        "match_bool_prefix" => Kind::BoolPrefix,
        _ => options.kind,
    };
    let (wanted, fuzziness) = match kind {
        Kind::Phrase | Kind::PhrasePrefix => (Wanted::Phrase { slop: options.slop }, None),
        _ => (options.wanted(), options.fuzziness),
    };
    let prefix = matches!(kind, Kind::PhrasePrefix | Kind::BoolPrefix);
    let words = Words { text: text.to_owned(), wanted, prefix, fuzziness, quoted: false };
    if kind != Kind::CrossFields {
        return Ok(Query::Field(None, Test::Words(words)));
    }
    let each = options.splitter.split(text).into_iter().map(|word| Test::words(word, words.wanted.clone()));
    let each: Vec<_> = each.map(|test| Query::Field(None, test)).collect();
    Ok(Query::AtLeast(words.wanted.count(each.len()), each))
}
