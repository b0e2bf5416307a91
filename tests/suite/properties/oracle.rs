//! Filters, sorts and aggregates, held against the naive rules.

use std::collections::BTreeMap;

use itertools::Itertools;
use leeway_engine::WarningKind;
use rand::prelude::*;
use serde_json::Value;

use super::documents::Kind::*;
use super::documents::{Corpus, Document, FIELDS, Kind};
use super::for_seeds;
use super::naive::{self, Cast, Failed, Quarters, Type};
use crate::lab::{Answer, Lab, Order, Way};

const KINDS: &[Kind] = &[Small, Small, Large, Fraction, Spelled, Word, Mark, Boolean, Numbers, Words];
const OPERATORS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];
const NUMBERS: [&str; 7] = ["0", "2", "5", "-1", "2.5", "3.25", "9007199254740993"];
const WORDS: [&str; 4] = ["alpha", "beta", "3", "Z"];

/// A condition as PPL, and its truth for a document.
type Test = (String, Box<dyn Fn(&Document) -> Option<bool>>);

#[derive(Clone, Copy)]
struct Field {
    name: &'static str,
    ty: Type,
    has_arrays: bool,
    /// Whether every number that it holds or spells is whole.
    is_whole: bool,
}

impl Field {
    fn random(rng: &mut StdRng, corpus: &Corpus) -> Field {
        let name = *FIELDS.choose(rng).unwrap();
        let values: Vec<_> = corpus.documents().filter_map(|document| document.get(name)).collect();
        let mut numbers = values.iter().flat_map(|value| naive::elements(value)).flat_map(naive::number).flatten();
        let has_arrays = values.iter().any(|value| value.is_array());
        Field { name, ty: naive::type_of(&values), has_arrays, is_whole: numbers.all(Quarters::is_whole) }
    }

    fn such_that(rng: &mut StdRng, corpus: &Corpus, fits: impl Fn(&Field) -> bool) -> Option<Field> {
        (0..8).map(|_| Field::random(rng, corpus)).find(fits)
    }

    fn of<'a>(&self, document: &'a Document) -> &'a Value {
        document.get(self.name).unwrap_or(&Value::Null)
    }

    /// In arithmetic.
    fn number(&self, document: &Document) -> Cast<Quarters> {
        let number = naive::scalar(self.of(document))?.map_or(Ok(None), naive::number)?;
        if self.is_whole || number.is_none_or(Quarters::is_double) { Ok(number) } else { Err(Failed) }
    }

    /// True if any element passes. With none, it is unknown.
    fn test(self, ppl: String, passes: impl Fn(&Value) -> Option<bool> + 'static) -> Test {
        let truth = move |document: &Document| match naive::elements(self.of(document)) {
            [] => None,
            elements => naive::any_of(elements.iter().map(&passes)),
        };
        (ppl, Box::new(truth))
    }
}

fn test(rng: &mut StdRng, corpus: &Corpus, depth: usize) -> Test {
    if depth == 0 || rng.random_bool(0.3) {
        return comparison(rng, corpus);
    }
    let ((a, left), (b, right)) = (test(rng, corpus, depth - 1), test(rng, corpus, depth - 1));
    let not = |truth: Option<bool>| truth.map(|truth| !truth);
    match rng.random_range(0..4) {
        0 => (format!("not ({a})"), Box::new(move |row| not(left(row)))),
        1 => (format!("({a}) and ({b})"), Box::new(move |row| not(naive::any_of([not(left(row)), not(right(row))])))),
        _ => (format!("({a}) or ({b})"), Box::new(move |row| naive::any_of([left(row), right(row)]))),
    }
}

fn comparison(rng: &mut StdRng, corpus: &Corpus) -> Test {
    let field = Field::random(rng, corpus);
    let (name, operator) = (field.name, *OPERATORS.choose(rng).unwrap());
    let ([m, n], word) = (NUMBERS.choose_multiple_array(rng).unwrap(), *WORDS.choose(rng).unwrap());
    let to_number = |value: &Value, literal| Some(naive::number(value).ok()??.cmp(&Quarters::parse(literal)?));
    let is_text = matches!(field.ty, Type::String | Type::Any);
    match rng.random_range(0..8) {
        0 if !field.has_arrays => (format!("isnull({name})"), Box::new(move |row| Some(field.of(row).is_null()))),
        kind if field.ty == Type::Boolean || kind == 1 && is_text => {
            // `not (a = true)` would also hold for null.
            field.test(format!("{name} in (true)"), |value| naive::boolean(value).ok()?)
        }
        2 | 3 if is_text => field.test(format!("{name} {operator} '{word}'"), move |value| {
            Some(naive::compares(operator, naive::text(value).as_str().cmp(word)))
        }),
        4 if is_text => {
            field.test(format!("like({name}, '%A')"), |value| Some(naive::text(value).to_lowercase().ends_with('a')))
        }
        5 => field.test(format!("{name} in ({m}, {n})"), move |value| {
            Some(to_number(value, m)?.is_eq() || to_number(value, n)?.is_eq())
        }),
        _ => field
            .test(format!("{name} {operator} {n}"), move |value| Some(naive::compares(operator, to_number(value, n)?))),
    }
}

fn expect(lab: &mut Lab, query: &str, rows: &[Vec<String>], order: Order) -> Result<Answer, String> {
    let answer = lab.run(Way::Permissive, &[query]).map_err(|error| format!("{query}\n{error}"))?;
    if !answer.table.has_rows(rows, order) {
        let rows = rows.iter().map(|row| row.join(" | ")).join("\n");
        return Err(format!("{query}\n--- expected\n{rows}\n--- got\n{}", answer.table));
    }
    Ok(answer)
}

fn ids<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Vec<Vec<String>> {
    documents.into_iter().map(|document| vec![document["id"].to_string()]).collect()
}

/// Holds the property several times over each corpus, half of which are Parquet.
fn for_corpora(property: impl Fn(&mut StdRng, &Corpus, &mut Lab) -> Result<(), String>) {
    for_seeds(40, |rng| {
        let (mixed_share, ending) = if rng.random() { (0.5, "ndjson") } else { (0.0, "parquet") };
        let corpus = Corpus::with_mixed_files(rng, &["t"], KINDS, mixed_share);
        let mut lab = corpus.lab(ending);
        (0..6)
            .try_for_each(|_| property(rng, &corpus, &mut lab))
            .map_err(|fault| format!("{fault}\n{ending}\n{corpus}"))
    });
}

#[test]
fn filters_follow_the_rules() {
    for_corpora(|rng, corpus, lab| {
        let (condition, truth) = test(rng, corpus, 2);
        let rows = ids(corpus.documents().filter(|document| truth(document) == Some(true)));
        expect(lab, &format!("source=t | where {condition} | fields id"), &rows, Order::Fixed).map(drop)
    });
}

#[test]
fn sorts_follow_the_rules() {
    for_corpora(|rng, corpus, lab| {
        let Some(field) = Field::such_that(rng, corpus, |field| !field.has_arrays) else { return Ok(()) };
        let (sign, limit) = (*["+", "-"].choose(rng).unwrap(), *[1, 3, 100].choose(rng).unwrap());
        let rank = |document| naive::rank(field.of(document), field.ty);
        let order = |a: &_, b: &_| if sign == "+" { rank(*a).cmp(&rank(*b)) } else { rank(*b).cmp(&rank(*a)) };
        let rows = ids(corpus.documents().sorted_by(order).take(limit));
        let query = format!("source=t | sort {sign} {} | head {limit} | fields id", field.name);
        expect(lab, &query, &rows, Order::Fixed).map(drop)
    });
}

#[test]
fn groups_follow_the_rules() {
    for_corpora(|rng, corpus, lab| {
        let scalar = |field: &Field| !field.has_arrays && field.ty != Type::Boolean;
        let Some(field) = Field::such_that(rng, corpus, scalar) else { return Ok(()) };
        let (key, (condition, truth)) = (Field::random(rng, corpus), test(rng, corpus, 1));

        let mut groups: BTreeMap<String, Vec<&Document>> = BTreeMap::new();
        for document in corpus.documents().filter(|document| truth(document) == Some(true)) {
            let elements = Some(naive::elements(key.of(document))).filter(|elements| !elements.is_empty());
            for cell in elements.unwrap_or(&[Value::Null]).iter().map(|element| naive::cell(element, key.ty)).unique() {
                groups.entry(cell).or_default().push(document);
            }
        }
        let row = |(key, documents): (String, Vec<&Document>)| {
            let values = || documents.iter().map(|document| field.of(document)).filter(|value| !value.is_null());
            let ranked = || values().filter(|value| naive::rank(value, field.ty).is_some());
            let rank = |value: &&Value| naive::rank(value, field.ty);
            let bounds = [ranked().min_by_key(rank), ranked().max_by_key(rank)];
            let counts = [documents.len(), values().count(), values().map(naive::text).unique().count()];
            let bounds = bounds.map(|bound| naive::cell(bound.unwrap_or(&Value::Null), field.ty));
            [&counts.map(|count| count.to_string())[..], &bounds, &sum_and_mean(field, &documents), &[key]].concat()
        };
        let aggregates = ["count", "dc", "min", "max", "sum", "avg"].map(|name| format!("{name}({})", field.name));
        let query = format!("source=t | where {condition} | stats count(), {} by {}", aggregates.join(", "), key.name);
        expect(lab, &query, &groups.into_iter().map(row).collect_vec(), Order::Any).map(drop)
    });
}

#[test]
fn every_value_that_is_given_up_is_counted() {
    for_corpora(|rng, corpus, lab| {
        let Some(field) = Field::such_that(rng, corpus, |field| field.ty != Type::Boolean) else { return Ok(()) };
        let documents = corpus.documents().collect_vec();
        let query = format!("source=t | stats sum({0}), avg({0})", field.name);
        let answer = expect(lab, &query, &[sum_and_mean(field, &documents).into()], Order::Fixed)?;

        let failed = documents.iter().filter(|document| field.number(document).is_err()).count() as u64;
        let losses = answer.warnings.iter().filter(|warning| warning.kind == WarningKind::CastFailed);
        let counted: u64 = losses.map(|warning| warning.count).sum();
        let strict_fails = lab.run(Way::Plain, &[&query]).is_err();
        if counted != failed || strict_fails != (failed > 0) {
            return Err(format!("{query}\n{failed} values fail, {counted} are counted; strict fails: {strict_fails}"));
        }
        Ok(())
    });
}

fn sum_and_mean(field: Field, documents: &[&Document]) -> [String; 2] {
    let numbers = documents.iter().flat_map(|document| field.number(document)).flatten().collect_vec();
    if numbers.is_empty() {
        return ["null".into(), "null".into()];
    }
    let sum = Quarters(numbers.iter().map(|number| number.0).sum());
    let mean = format!("{:?}", sum.as_double() / numbers.len() as f64);
    [if field.is_whole { (sum.0 / 4).to_string() } else { format!("{:?}", sum.as_double()) }, mean]
}
