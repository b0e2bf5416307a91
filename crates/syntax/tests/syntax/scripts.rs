use leeway_syntax::ast::{ExplainMode, Statement};
use leeway_syntax::{is_ppl, parse, parse_settings};

#[test]
fn settings_come_before_a_statement_or_alone() {
    let text = "SET PPL.Query.Permissive = true; /* */ set unmapped_fields=\"LOAD\";\nSELECT 1";
    let (settings, offset) = parse_settings(text).unwrap();
    let pairs: Vec<_> = settings.iter().map(|setting| (&*setting.name.text, &*setting.value)).collect();
    assert_eq!(pairs, [("ppl.query.permissive", "true"), ("unmapped_fields", "LOAD")]);
    assert_eq!(&text[offset..], "SELECT 1");

    assert_eq!(parse("set a=b").unwrap().statement, None);
    assert_eq!(parse("set a=b;").unwrap().statement, None);
    assert!(parse("set a=b; source=t;").unwrap().statement.is_some());
    assert!(parse("set=b source=t").unwrap().settings.is_empty());
}

#[test]
fn explain_takes_a_mode() {
    for (text, expected) in [
        ("explain source=t", ExplainMode::Standard),
        ("EXPLAIN analyze source=t", ExplainMode::Analyze),
        ("explain cost>1 source=t", ExplainMode::Standard),
    ] {
        assert!(matches!(parse(text).unwrap().statement, Some(Statement::Explain { mode, .. }) if mode == expected));
    }
}

#[test]
fn the_first_words_tell_ppl_from_sql() {
    for sql in [
        "select 1",
        "SELECT*FROM t",
        "/* a */ WITH x AS (SELECT 1) SELECT 1",
        "-- a\nSELECT 1",
        "(SELECT 1)",
        "VALUES (1)",
        "set a=b; explain analyze select 1",
        "EXPLAIN FORMAT tree SELECT 1",
        "show tables",
    ] {
        assert!(!is_ppl(sql), "{sql}");
    }
    for ppl in
        ["source=t", "set a=b", "explain analyze source=t", "describe t", "show warning", "values=1 source=t", ""]
    {
        assert!(is_ppl(ppl), "{ppl}");
    }
}
