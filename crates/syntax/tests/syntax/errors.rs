use leeway_syntax::{Diagnostic, DiagnosticKind, Span, nearest, parse};

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, place, cause) in [
        ("", "", "expected `source=`, but the query ends here"),
        ("sorce=t | head", "sorce", "did you mean `source`?"),
        ("stats count() by a", "stats", "a query starts by naming its data"),
        ("source=t | wehre a", "wehre", "did you mean `where`?"),
        ("source=t | search a", "search", "filter rows with `where`"),
        ("source=t | dedup a keepemtpy=true", "keepemtpy", "did you mean `keepempty`?"),
        ("source=t | top colour=red a", "colour", "expected `limit`, `showcount`, `countfield` or `usenull`"),
        ("source=t | chart count() by a spam=1", "spam", "did you mean `span`?"),
        ("source=t | patterns a method=brian", "brian", "did you mean `brain`?"),
        ("source=t | where a = “x”", "“", "smart quote"),
        ("source=t a=‘x’", "‘", "smart quote"),
        ("source=t | where a = 'x’", "'x’", "a smart quote does not close it"),
        ("source=t | where a /* b", "/*", "no closing `*/`"),
        ("source=t | where a = and b", "and", "expected an expression, found `and`"),
        ("source=t | where f(a b)", "b", "expected `,` or `)`"),
        ("source=t | where a > 1e999", "1e999", "too large"),
        ("source=t | fields 'a'", "'", "backticks"),
        ("source=t | head -1", "-1", "at least 0"),
        ("source=t | head 99999999999999999999", "99999999999999999999", "fits 64 bits"),
        ("source=t | bin a bins=1", "1", "from 2 to 50000"),
        ("source=t | bin a span=0h", "0h", "above 0"),
        ("source=t | timechart span=1x count()", "1x", "`x` is not a unit of time"),
        ("source=t | sort -a desc", "-a desc", "not both"),
        ("source=t | stats p101(a)", "p101", "from 0 to 100"),
        ("source=t | stats sum(a) / count()", "/", "later `eval`"),
        ("source=t | stats count() by lower(a)", "lower", "name it with `eval`"),
        ("source=t | left join type=inner a u", "type=inner", "differs"),
        ("source=t | rex 'x'", "'", "expected `field=`"),
        ("source=t | append [source=u", "", "expected `|` or `]`"),
        ("source=t; source=u", "source", "one query at a time"),
        ("set a=b source=t", "source", "expected `;`"),
    ] {
        let error = parse(text).unwrap_err();
        assert_eq!(&text[error.span.start..error.span.end], place, "{text}: {error}");
        assert!(error.to_string().contains(cause), "{text}: {error}");
        assert_eq!(error.kind, DiagnosticKind::Invalid, "{text}");
    }
}

#[test]
fn machine_learning_is_refused_by_name() {
    for command in ["ad", "KMEANS", "ml"] {
        let error = parse(&format!("source=t | {command} a=1")).unwrap_err();
        assert_eq!(error.kind, DiagnosticKind::Unsupported);
        assert!(error.message.starts_with(&format!("`{command}` is not supported")));
    }
}

#[test]
fn the_place_is_underlined_in_its_line() {
    let text = "source=t\r\n|\teval 名 = 1 | haed 3\r\n| reverse";
    assert_eq!(
        parse(text).unwrap_err().render(text),
        "`haed` is not a command\n 2 | | eval 名 = 1 | haed 3\n   |                 ^^^^\nhelp: did you mean `head`?"
    );
}

#[test]
fn a_long_line_is_cut_around_the_place() {
    let text = format!("{}here{}", "é".repeat(500), "b".repeat(500));
    let shown = Diagnostic::invalid(Span::new(1000, 1004), "bad").render(&text);
    let expected = format!("bad\n 1 | …{}here{}…\n   | {}^^^^", "é".repeat(51), "b".repeat(50), " ".repeat(52));
    assert_eq!(shown, expected);
}

#[test]
fn any_span_can_be_rendered() {
    for (start, end) in [(1, 1), (1, 99), (99, 100), (3, 0)] {
        assert!(Diagnostic::invalid(Span::new(start, end), "bad").render("éé").contains('^'));
    }
}

#[test]
fn only_close_names_are_suggested() {
    assert_eq!(nearest("unmapped_field", ["other", "mapped_field"]), Some("mapped_field"));
    assert_eq!(nearest("ID", ["ip", "id"]), Some("id"));
    assert_eq!(nearest("a", ["b"]), None);
    assert_eq!(nearest("status", ["message", "host"]), None);
}
