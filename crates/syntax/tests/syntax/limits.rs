use leeway_syntax::ast::{CommandKind, Expr};
use leeway_syntax::{MAX_COMMANDS, MAX_DEPTH, MAX_LENGTH, is_ppl, parse};
use rand::prelude::*;

use crate::commands::CASES;
use crate::query;

fn height(expr: &Expr) -> usize {
    expr.children().into_iter().map(|child| 1 + height(child)).max().unwrap_or(0)
}

fn condition(text: &str) -> Expr {
    match query(&format!("source=t | where {text}")).commands.remove(1).kind {
        CommandKind::Where(condition) => condition,
        other => panic!("{other:?}"),
    }
}

#[test]
fn long_flat_expressions_stay_shallow() {
    assert_eq!(height(&condition(&vec!["a = 1"; 4096].join(" or "))), 13);
    assert_eq!(condition(&format!("a in ({})", vec!["12345"; 100_000].join(","))).children().len(), 100_001);
    assert_eq!(query(&format!("source=t {}", vec!["a=1"; 10_000].join(" OR "))).commands.len(), 1);
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    for (start, open, middle, close) in [
        ("source=t | where ", "(", "a", ")"),
        ("source=t | where ", "f(", "a", ")"),
        ("source=t | where ", "not ", "a", ""),
        ("source=t | where ", "- ", "a", ""),
        ("source=t | where ", "x -> ", "a", ""),
        ("source=t | where ", "", "a", " + a"),
        ("source=t | where ", "case(a, ", "a", ")"),
        ("source=t | where ", "[source=t | where ", "a", "]"),
        ("source=t", " | append [source=t", "", "]"),
        ("source=t", " | join on a [source=t", "", "]"),
        ("source=t ", "(", "a", ")"),
        ("source=t ", "NOT ", "a", ""),
    ] {
        let nested = |depth| format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
        query(&nested(MAX_DEPTH)).visit(&mut |_| {});
        for depth in [MAX_DEPTH + 1, 20_000] {
            assert!(parse(&nested(depth)).unwrap_err().message.contains("levels deep"), "{open}{close}");
        }
    }
}

#[test]
fn chains_within_brackets_add_up() {
    let chain = " + a".repeat(MAX_DEPTH / 2);
    assert!(parse(&format!("source=t | where ((a{chain}){chain}){chain}")).is_err());
    assert!(parse(&format!("source=t | where f(a{chain}, a{chain}, a{chain})")).is_ok());
}

#[test]
fn length_and_commands_are_limited() {
    let pipeline = |commands: usize| format!("source=t{}", " | head".repeat(commands - 1));
    assert_eq!(query(&pipeline(MAX_COMMANDS)).commands.len(), MAX_COMMANDS);
    assert!(parse(&pipeline(MAX_COMMANDS + 1)).unwrap_err().message.contains("1000 commands"));
    assert!(parse(&format!("source=t{}", " ".repeat(MAX_LENGTH))).unwrap_err().message.contains("bytes long"));
}

#[test]
fn mutated_queries_never_panic() {
    const PIECES: &str = "( ) [ ] | , . ; = - * ? ' \" ` \\ /* // << >> -> é “ 名 \0 \n 0 1.5 1e 99999999999999999999 \
                          not and in as by interval case( span( log set";
    let pieces: Vec<_> = PIECES.split(' ').chain([" "]).collect();
    let mut rng = StdRng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut text = CASES.choose(&mut rng).unwrap().0.to_owned();
        for _ in 0..rng.random_range(1..4) {
            let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
            let end = text.floor_char_boundary(start + rng.random_range(0..6));
            let other = CASES.choose(&mut rng).unwrap().0;
            let splice = &other[rng.random_range(0..other.len())..];
            text.replace_range(start..end, [pieces.choose(&mut rng).unwrap(), splice, ""].choose(&mut rng).unwrap());
        }
        is_ppl(&text);
        match parse(&text) {
            Ok(script) => {
                accepted += 1;
                script.statement.iter().for_each(|statement| statement.query().visit(&mut |_| {}));
            }
            Err(error) => {
                assert!(text.get(error.span.start..error.span.end).is_some(), "{text}");
                assert!(error.render(&text).contains('^'), "{text}");
            }
        }
    }
    assert!(accepted > 1000, "the mutations should leave some queries whole");
}
