//! `like`, with `%` for any text, `_` for any character, and a backslash before either for itself.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, BooleanBufferBuilder, StringViewArray};
use leeway_values::pattern::Pattern;
use leeway_values::{Type, Value};
use memchr::memmem::Finder;

use crate::holders::each_holder;
use crate::kernel::{Argument, Bound, Call, Compiled, CompiledRows, kernel};

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    let parse = match name {
        "like" | "ilike" => pieces,
        "contains" => |text: &str| vec![Piece::AnyText, Piece::Literal(text.to_owned()), Piece::AnyText],
        _ => return Ok(None),
    };
    let compile = |exact_case| Compiled::new(arguments, 1, move |pattern| Like::new(parse(pattern), exact_case));
    let like = match arguments.get(2).map(|flag| &flag.constant) {
        None => compile(false)?,
        Some(Some(Value::Boolean(exact_case))) => compile(*exact_case)?,
        Some(_) => return Err("the third argument of `like` must be true or false".into()),
    };
    kernel(move |call| run(call, &like))
}

fn run(call: &mut Call, like: &Compiled<Like>) -> Result<ArrayRef, String> {
    let (texts, patterns) = (call.text(0)?, like.read(call)?);
    if let CompiledRows::Constant(like) = patterns
        && let Some(longest) = like.longest.as_ref().filter(|_| texts.array().len() == call.rows)
    {
        return Ok(Arc::new(like.search(texts.array(), longest)));
    }
    call.map(|row| Some(patterns.get(row)?.matches(texts.get(row)?)))
}

enum Piece {
    Literal(String),
    AnyText,
    AnyCharacter,
}

fn pieces(pattern: &str) -> Vec<Piece> {
    let (mut pieces, mut characters) = (Vec::new(), pattern.chars().peekable());
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && matches!(next, '%' | '_' | '\\'));
        match (character, pieces.last_mut()) {
            ('%', Some(Piece::AnyText)) => {}
            ('%', _) => pieces.push(Piece::AnyText),
            ('_', _) => pieces.push(Piece::AnyCharacter),
            (_, Some(Piece::Literal(literal))) => literal.push(escaped.unwrap_or(character)),
            _ => pieces.push(Piece::Literal(escaped.unwrap_or(character).into())),
        }
    }
    pieces
}

struct Like {
    shape: Shape,
    /// A literal that every match holds, where it is worth searching whole blocks for. In lower case unless `exact_case`.
    longest: Option<Finder<'static>>,
    exact_case: bool,
}

enum Shape {
    Equals(String),
    StartsWith(String),
    EndsWith(String),
    /// `%literal%`, for which the search of a block is the whole answer.
    Contains(Pattern),
    General(Pattern),
}

impl Like {
    fn new(pieces: Vec<Piece>, exact_case: bool) -> Result<Like, String> {
        // Only ASCII can change its case byte by byte.
        let by_bytes = |literal: &str| exact_case || literal.is_ascii();
        let pattern = || Pattern::new(&regex(&pieces, exact_case));
        let shape = match &pieces[..] {
            [Piece::Literal(it)] if by_bytes(it) => Shape::Equals(it.clone()),
            [Piece::Literal(it), Piece::AnyText] if by_bytes(it) => Shape::StartsWith(it.clone()),
            [Piece::AnyText, Piece::Literal(it)] if by_bytes(it) => Shape::EndsWith(it.clone()),
            [Piece::AnyText, Piece::Literal(_), Piece::AnyText] => Shape::Contains(pattern()?),
            _ => Shape::General(pattern()?),
        };
        let literals = pieces.iter().filter_map(|piece| match piece {
            Piece::Literal(literal) if !literal.is_empty() && by_bytes(literal) => Some(literal),
            _ => None,
        });
        let longest = literals.max_by_key(|literal| literal.len());
        let longest = longest.filter(|_| matches!(shape, Shape::Contains(_) | Shape::General(_))).map(|literal| {
            Finder::new(&if exact_case { literal.clone() } else { literal.to_ascii_lowercase() }).into_owned()
        });
        Ok(Like { shape, longest, exact_case })
    }

    #[inline]
    fn matches(&self, text: &str) -> bool {
        let same = |part: Option<&str>, literal: &str| {
            part.is_some_and(|part| if self.exact_case { part == literal } else { part.eq_ignore_ascii_case(literal) })
        };
        match &self.shape {
            Shape::Equals(literal) => same(Some(text), literal),
            Shape::StartsWith(literal) => same(text.get(..literal.len()), literal),
            Shape::EndsWith(literal) => same(text.get(text.len().saturating_sub(literal.len())..), literal),
            Shape::Contains(pattern) | Shape::General(pattern) => pattern.is_match(text) == Ok(true),
        }
    }

    fn search(&self, texts: &StringViewArray, literal: &Finder) -> BooleanArray {
        let mut matched = BooleanBufferBuilder::new(texts.len());
        matched.append_n(texts.len(), false);
        each_holder(texts, literal, !self.exact_case, |row| {
            matched.set_bit(row, matches!(self.shape, Shape::Contains(_)) || self.matches(texts.value(row)));
        });
        BooleanArray::new(matched.finish(), texts.nulls().cloned())
    }
}

fn regex(pieces: &[Piece], exact_case: bool) -> String {
    let (start, pieces) = match pieces {
        [Piece::AnyText, rest @ ..] => ("", rest),
        all => (r"\A", all),
    };
    let (pieces, end) = match pieces {
        [rest @ .., Piece::AnyText] => (rest, ""),
        all => (all, r"\z"),
    };
    let parts = pieces.iter().map(|piece| match piece {
        Piece::Literal(literal) => regex_syntax::escape(literal),
        Piece::AnyText => ".*".into(),
        Piece::AnyCharacter => ".".into(),
    });
    format!("(?s{}){start}{}{end}", if exact_case { "" } else { "i" }, parts.collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The definition, by trying every split.
    fn naive(pattern: &[char], text: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skip| naive(rest, &text[skip..])),
            [first, rest @ ..] => {
                text.first().is_some_and(|it| *first == '_' || it == first) && naive(rest, &text[1..])
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_shape_agrees_with_the_definition(
            pattern in "%?[aBé%_.]{0,3}%?",
            texts in prop::collection::vec("[aAbBéÉ.\n]{0,6}(x{12}[aB]{0,2})?", 2..20),
            exact_case: bool,
        ) {
            let constants = [None, Some(Value::String(pattern.clone())), Some(Value::Boolean(exact_case))];
            let kernel = bind("like", &constants.map(|constant| Argument { ty: Type::String, constant }), &Type::Boolean);
            let column: ArrayRef = Arc::new(StringViewArray::from_iter_values(&texts));
            let found = kernel.unwrap().unwrap().run(&[column], texts.len(), &mut Vec::new()).unwrap();
            let fold = |text: &str| if exact_case { text.into() } else { text.to_lowercase() }.chars().collect::<Vec<_>>();
            let expected: Vec<_> = texts.iter().map(|text| naive(&fold(&pattern), &fold(text))).collect();
            prop_assert_eq!(found.to_data(), BooleanArray::from(expected).to_data());
        }
    }
}
