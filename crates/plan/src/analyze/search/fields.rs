//! One test of one field. Text goes by its words; every other type by comparison, so that scans can prune.

use std::net::IpAddr;
use std::ops::{Bound, Range};

use leeway_syntax::{Diagnostic, Result};
use leeway_values::number::Number;
use leeway_values::pattern::Pattern;
use leeway_values::text::{Need, Term, TextQuery};
use leeway_values::time::{self, MICROS_PER_DAY, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use leeway_values::{TimeFormat, Type, Value};

use super::options::folded;
use super::query::{Test, Wanted, Words, characters, is_wildcard, unescape};
use super::terms::no_time;
use super::{KERNEL, Searcher};
use crate::analyze::Operand;
use crate::analyze::expr::decimal;
use crate::ir::{CastRule, Comparison, Expr, ExprKind};

const MAX_WORDS: usize = 1_024;

/// What a text means to a typed field.
enum Meaning {
    Value(Box<Operand>),
    /// A time stands for all that it leaves open: a date for its whole day.
    Times(Range<i64>),
}

impl Searcher<'_, '_> {
    /// None if no value of the field could pass. A field that is not `named` is one of many, and never a mistake.
    pub(super) fn in_field(&mut self, field: &Operand, test: &Test, named: bool) -> Result<Option<Expr>> {
        let keyword = field.stored.as_ref().is_some_and(|stored| stored.keyword);
        let ty = match (field.scalar_type(), test) {
            (Type::Null, _) => return Ok(None),
            (_, Test::Exists) => return Ok(Some(field.presence().is_not_null())),
            (Type::Any, _) if named && let Some(ty) = spelled_type(test) => ty,
            (Type::String, Test::Words(Words { prefix: false, fuzziness: None, .. }) | Test::Range(..)) if keyword => {
                Type::String
            }
            (Type::String, _) => return self.by_text(field, test, !keyword),
            (Type::Any | Type::Map | Type::Struct(_) | Type::Array(_), _) => return self.by_text(field, test, true),
            (ty, _) => ty.clone(),
        };
        match test {
            Test::Words(Words { text, .. }) if ty == Type::Ip && is_network(text) => {
                let network = Operand::new(Expr::string(text), self.span);
                let within = self.analyzer.any_element(field, &ty, |analyzer, address| {
                    Ok(analyzer.call("cidrmatch", &[field.derive(address), network], field.span)?.value)
                });
                within.map(Some)
            }
            Test::Words(Words { text, prefix: false, .. }) => {
                self.by_value(field, &ty, [Bound::Included(text), Bound::Included(text)], named)
            }
            Test::Range(low, high) => self.by_value(field, &ty, [low.as_ref(), high.as_ref()], named),
            _ => Ok(None),
        }
    }

    fn by_value(&mut self, field: &Operand, ty: &Type, ends: [Bound<&String>; 2], named: bool) -> Result<Option<Expr>> {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
        let instant = |micros| Box::new(Operand::new(Expr::literal(Value::Timestamp(micros)), field.span));
        let single = ends[0] == ends[1] && matches!(ends[0], Bound::Included(_));
        let mut limits = Vec::new();
        for (end, is_low) in ends.into_iter().zip([true, false]) {
            let (Bound::Included(text) | Bound::Excluded(text)) = end else { continue };
            let Some(meaning) = self.meaning(field, text, ty, named)? else { return Ok(None) };
            limits.push(match (meaning, is_low, matches!(end, Bound::Included(_))) {
                (Meaning::Value(_), false, _) if single => continue,
                (Meaning::Value(value), true, _) if single => (Equal, value),
                (Meaning::Value(value), true, included) => (if included { GreaterOrEqual } else { Greater }, value),
                (Meaning::Value(value), false, included) => (if included { LessOrEqual } else { Less }, value),
                (Meaning::Times(all), true, included) => {
                    (GreaterOrEqual, instant(if included { all.start } else { all.end }))
                }
                (Meaning::Times(all), false, included) => (Less, instant(if included { all.end } else { all.start })),
            });
        }
        match &limits[..] {
            [] => Ok(Some(field.presence().is_not_null())),
            [(op, limit)] => self.analyzer.compare(*op, field, limit).map(Some),
            // One element must lie between both ends.
            _ => {
                let between = self.analyzer.any_element(field, field.scalar_type(), |analyzer, element| {
                    let element = field.with_value(element);
                    let tests = limits.iter().map(|(op, limit)| analyzer.compare(*op, &element, limit));
                    tests.collect::<Result<Vec<_>>>().map(Expr::all)
                });
                between.map(Some)
            }
        }
    }

    fn meaning(&self, field: &Operand, text: &str, ty: &Type, named: bool) -> Result<Option<Meaning>> {
        let must_fit = named && !self.options.lenient;
        let value = |value| Some(Meaning::Value(Operand::new(Expr::literal(value), self.span).into()));
        let as_written = |fits: bool| value(Value::String(text.to_owned())).filter(|_| fits || must_fit);
        Ok(match ty {
            Type::Date | Type::Timestamp => match self.times(field, text, named) {
                None if must_fit => return Err(no_time(text, self.span)),
                times => times.map(Meaning::Times),
            },
            Type::Time => as_written(time::parse_time(text.as_bytes()).is_some()),
            Type::Ip => as_written(text.parse::<IpAddr>().is_ok()),
            Type::Boolean => text.to_ascii_lowercase().parse().ok().map(Value::Boolean).and_then(value),
            Type::String => as_written(true),
            _ => match Number::parse(text.as_bytes()) {
                Some(Number::Integer(integer)) => value(Value::Integer(integer)),
                Some(_) => Some(Meaning::Value(decimal(text, self.span)?.into())),
                None => None,
            },
        })
    }

    /// Among all fields, only what is plainly a time is sought in times: not `404`, nor `now`.
    fn times(&self, field: &Operand, text: &str, named: bool) -> Option<Range<i64>> {
        let format = own_format(&field.value).filter(|_| named);
        if let Some(time) = format.and_then(|format| format.read(text.as_bytes())) {
            return Some(time..time + 1);
        }
        let Some(written) = time::parse_timestamp(text.as_bytes()) else {
            let time = time::relative(text, self.analyzer.context.now).filter(|_| named)?;
            // `now/d` is the whole day.
            let rounded = text.rsplit_once('/').and_then(|(_, unit)| time::Unit::parse(unit)?.bucket(time));
            return Some(rounded.unwrap_or(time..time + 1));
        };
        let clock = text.get(10..)?;
        let length = match clock.as_bytes() {
            [] => MICROS_PER_DAY,
            [_, _, _, _, _, _, b':', _, _, b'.' | b',', ..] => 1,
            [_, _, _, _, _, _, b':', ..] => MICROS_PER_SECOND,
            _ => MICROS_PER_MINUTE,
        };
        let has_zone = clock.contains(['Z', 'z', '+', '-']);
        let instant = |time| if has_zone { Some(time) } else { self.options.zone.to_utc(time) };
        Some(instant(written)?..instant(written.checked_add(length)?)?)
    }

    fn by_text(&mut self, field: &Operand, test: &Test, by_word: bool) -> Result<Option<Expr>> {
        let fold = |text: &String| if by_word { folded(text) } else { text.clone() };
        let (terms, need) = match test {
            Test::Words(words) => self.word_terms(words, by_word),
            // No word holds a space, so such a pattern can only be meant for the whole text.
            Test::Wildcard(written) if by_word && written.contains(' ') => {
                return self.by_text(field, &Test::Regex(format!("(?iu).*{}.*", wildcard_regex(written))), false);
            }
            Test::Wildcard(written) => (vec![wildcard_term(&fold(written))], Need::AtLeast(1)),
            Test::Regex(regex) => {
                Pattern::new(regex).map_err(|message| Diagnostic::invalid(self.span, message))?;
                (vec![Term::Pattern { regex: regex.clone(), holds: String::new() }], Need::AtLeast(1))
            }
            Test::Range(low, high) => {
                (vec![Term::Range(low.as_ref().map(fold), high.as_ref().map(fold))], Need::AtLeast(1))
            }
            Test::Exists => return Ok(Some(field.presence().is_not_null())),
        };
        if terms.len() > MAX_WORDS {
            return Err(Diagnostic::invalid(
                self.span,
                format!("a text to search for may have at most {MAX_WORDS} words"),
            ));
        }
        if terms.is_empty() {
            return Ok(self.options.empty_matches.then(|| Expr::boolean(true)));
        }
        let ty = if field.may_hold_arrays() { Type::array(Type::String) } else { Type::String };
        let args = vec![self.analyzer.cast(field, &ty)?, Expr::string(TextQuery { by_word, terms, need }.encode())];
        Ok(Some(Expr::call(KERNEL, args, Type::Boolean)))
    }

    fn word_terms(&self, words: &Words, by_word: bool) -> (Vec<Term>, Need) {
        let texts = if by_word { self.options.splitter.split(&words.text) } else { vec![words.text.clone()] };
        let count = texts.len();
        let terms = (1..).zip(texts).map(|(position, word)| match words.fuzziness.map(|it| it.edits(&word)) {
            _ if words.prefix && position == count => Term::Prefix(word),
            None | Some(0) => Term::Exact(word),
            Some(edits) => {
                let fixed_prefix = word.chars().take(self.options.fixed_prefix).collect();
                Term::Fuzzy { word, edits, fixed_prefix, transpositions: self.options.transpositions }
            }
        });
        let need = match words.wanted {
            Wanted::Phrase { slop } if count > 1 => Need::Phrase { slop },
            _ => Need::AtLeast(words.wanted.count(count)),
        };
        (terms.collect(), need)
    }
}

/// The type in which a field of no one type is compared, if the test's text spells one.
fn spelled_type(test: &Test) -> Option<Type> {
    let (text, quoted) = match test {
        Test::Words(Words { text, prefix: false, fuzziness: None, quoted, .. }) => (text, *quoted),
        Test::Range(Bound::Included(text) | Bound::Excluded(text), _)
        | Test::Range(_, Bound::Included(text) | Bound::Excluded(text)) => (text, false),
        _ => return None,
    };
    let number = Number::spelled(text.as_bytes()).filter(|_| !quoted && !text.contains(['e', 'E']));
    (number.map(|_| Type::Double))
        .or_else(|| time::parse_timestamp(text.as_bytes()).map(|_| Type::Timestamp))
        .or_else(|| is_network(text).then_some(Type::Ip))
}

/// The format in which a mapping has a field's times written, unless that is ISO's.
fn own_format(value: &Expr) -> Option<TimeFormat> {
    match &value.kind {
        ExprKind::Cast { rule: CastRule::Format(format), .. } => {
            TimeFormat::parse(format).ok().filter(|format| !format.reads_iso())
        }
        _ => value.children().into_iter().find_map(own_format),
    }
}

fn is_network(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/') else { return false };
    let most = |address: IpAddr| if address.is_ipv4() { 32 } else { 128 };
    address.parse().is_ok_and(|address| bits.parse::<u8>().is_ok_and(|bits| bits <= most(address)))
}

fn wildcard_term(written: &str) -> Term {
    let characters: Vec<_> = characters(written).collect();
    let runs = characters.split(|character| is_wildcard(*character));
    if runs.clone().count() == 2 && characters.last() == Some(&('*', false)) {
        return Term::Prefix(unescape(&written[..written.len() - 1]));
    }
    let longest = runs.max_by_key(|run| run.len()).unwrap_or_default();
    Term::Pattern { regex: wildcard_regex(written), holds: longest.iter().map(|(character, _)| character).collect() }
}

fn wildcard_regex(written: &str) -> String {
    let part = |character| match character {
        ('*', false) => ".*".to_owned(),
        ('?', false) => ".".to_owned(),
        (sign, _) if sign.is_ascii_punctuation() => format!("\\{sign}"),
        (plain, _) => plain.to_string(),
    };
    characters(written).map(part).collect()
}
