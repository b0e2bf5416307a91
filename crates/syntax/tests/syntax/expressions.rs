use leeway_syntax::ast::{CommandKind, Expr, ExprKind, Literal};

use crate::{outline, query};

fn expr(text: &str) -> String {
    match &query(&format!("source=t | where {text}")).commands[1].kind {
        CommandKind::Where(condition) => show(condition),
        other => panic!("{other:?}"),
    }
}

/// Prefix notation, with every operator in brackets.
fn show(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Literal(Literal::Integer(integer)) => return integer.to_string(),
        ExprKind::Literal(Literal::String(text)) => return format!("'{text}'"),
        ExprKind::Literal(literal) => return format!("{literal:?}"),
        ExprKind::Field(field) => return field.to_string(),
        ExprKind::Parameter(number) => return format!("?{number}"),
        ExprKind::Binary { op, .. } => op.symbol().to_owned(),
        ExprKind::Cast { to, .. } => format!("cast:{to}"),
        ExprKind::Interval { unit, .. } => format!("interval:{}", unit.name()),
        ExprKind::Lambda { params, .. } => outline(params),
        ExprKind::Call { name, options, .. } if options.is_empty() => name.to_string(),
        ExprKind::Call { name, options, .. } => format!("{name}{}", outline(options)),
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    format!("({head}{})", expr.children().into_iter().map(|child| format!(" {}", show(child))).collect::<String>())
}

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(expr(text), *expected, "{text}");
    }
}

#[test]
fn operators_bind_as_in_opensearch() {
    check(&[
        ("a + b * c % 2 - d", "(- (+ a (% (* b c) 2)) d)"),
        ("(a + b) / -c", "(/ (+ a b) (Negate c))"),
        ("a or b xor c AND d", "(or a (xor b (and c d)))"),
        ("not a = 1 and not not b", "(and (Not (= a 1)) (Not (Not b)))"),
        ("a or b or c or d or e", "(or (or (or a b) (or c d)) e)"),
        ("a == 1 != b <> c", "(!= (!= (= a 1) b) c)"),
        ("a not between 1 and 2 + 3 and b", "(and (Not (Between a 1 (+ 2 3))) b)"),
        ("a + 1 not in (1, 'x')", "(Not (In (+ a 1) 1 'x'))"),
        ("a is null or b is not null", "(or (isnull a) (isnotnull b))"),
        ("a like 'x' and a not ilike 'y'", "(and (like a 'x') (Not (ilike a 'y')))"),
        ("a contains b or a regexp 'c'", "(or (contains a b) (regexp_match a 'c'))"),
    ]);
}

#[test]
fn names_hold_hyphens_dots_and_keywords() {
    check(&[
        ("a-b - c-(d)", "(- (- a-b c) d)"),
        ("a*2-1", "(- (* a 2) 1)"),
        ("@timestamp > `a b`.c.`d``e`", "(> @timestamp a b.c.d`e)"),
        ("status.200 + 5xx + größe", "(+ (+ status.200 5xx) größe)"),
        ("date = time and where = not.found", "(and (= date time) (= where not.found))"),
        ("interval - 1 > interval and interval in (1)", "(and (> (- interval 1) interval) (In interval 1))"),
        ("a /* or */ / b // c", "(/ a b)"),
    ]);
}

#[test]
fn literals_keep_their_value() {
    check(&[
        ("-9223372036854775808", "-9223372036854775808"),
        ("9223372036854775808", r#"Decimal("9223372036854775808")"#),
        (
            "f(3.10, -.5, 3.1d, 1e3, 2.5F)",
            r#"(f Decimal("3.10") Decimal("-0.5") Double(3.1) Double(1000.0) Float(2.5))"#,
        ),
        (r#"f('it''s', "a\"b", '\d\\', "''")"#, r#"(f 'it's' 'a"b' '\d\' '''')"#),
        ("f(TRUE, null, date '2024-01-31')", r#"(f Bool(true) Null Date("2024-01-31"))"#),
        ("? < a and f(?, '?')", "(and (< ?0 a) (f ?1 '?'))"),
    ]);
}

#[test]
fn special_forms() {
    check(&[
        ("CASE(a, 1, b, 2 else 3)", "(Case a 1 b 2 3)"),
        ("CAST(a > 1 AS String)", "(cast:string (> a 1))"),
        ("position('a' IN b)", "(position 'a' b)"),
        ("extract(year_month from t)", "(extract 'YEAR_MONTH' t)"),
        ("timestampadd(day, 1, t)", "(timestampadd 'DAY' 1 t)"),
        ("f(interval -1 day, INTERVAL n + 1 HOUR)", "(f (interval:day -1) (interval:hour (+ n 1)))"),
        ("reduce(a, 0, (s, x) -> s + x, s->s*2)", "(reduce a 0 ([s, x] (+ s x)) ([s] (* s 2)))"),
        ("exists(a, x -> x > 1) or exists [source=u]", "(or (exists a ([x] (> x 1))) (Exists))"),
        ("(a, b) not in [source=u] and c > [source=v]", "(and (Not (InSubquery a b)) (> c (Subquery)))"),
        ("match('a', b, Operator=AND, boost=2)", r#"(match[(operator, String("AND")), (boost, Integer(2))] a 'b')"#),
        ("multi_match(['a' ^ 2, b*], ?)", "(multi_match (array 'a' Double(2.0) 'b*' Double(1.0)) ?0)"),
        ("query_string('a:b')", "(query_string 'a:b')"),
    ]);
}
