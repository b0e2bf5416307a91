use crate::*;

#[tokio::test]
async fn encodings_give_the_clean_files_documents() {
    let clean = "{\"a\":\"é\"}\n\n{\"a\":2}\n";
    let (first, second) = clean.as_bytes().split_at(5);
    let zstd = |bytes| zstd::encode_all(bytes, 1).unwrap();
    for (name, bytes) in [
        ("a.ndjson", clean.as_bytes().to_vec()),
        ("a.log.1", clean.trim_end().as_bytes().to_vec()),
        ("a.json", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes()),
        ("a.txt", utf16(clean)),
        ("a.log.2.gz", [gzip(first), gzip(second)].concat()),
        ("a.json.zst", [zstd(first), zstd(second)].concat()),
        ("a", gzip(&utf16(clean))),
    ] {
        assert_eq!(documents(name, &bytes).await, [r#"1 {"a":"é"}"#, r#"3 {"a":2}"#], "{name}");
    }
}

#[tokio::test]
async fn empty_files_have_no_documents() {
    for (name, bytes) in [("a.json", &b""[..]), ("a.json.gz", &gzip(b"")), ("a.csv", b"\n"), ("a.json", b" [ ]\n")] {
        assert_eq!(documents(name, bytes).await, [""; 0], "{name}");
    }
    assert_eq!(documents("a.json", br#"{"Records":[]}"#).await, [""; 0]);
}

#[tokio::test]
async fn documents_keep_their_lines_in_any_layout() {
    let (first, second) = (r#"{"a":"}\"]"}"#, r#"{"a":[{}]}"#);
    for (layout, lines) in [
        ("[#,%]", [1, 1]),
        ("[\n  #,\n\n  %\n]\n", [2, 4]),
        ("#%", [1, 1]),
        ("#,\n%,\n", [1, 2]),
        ("[#]\n[%]\n", [1, 2]),
        ("{\"Records\":[#,%]}", [1, 1]),
        ("{\n \"Records\": [\n#\n],\"next\":{\"x\":[1]}}\n{\"Records\":[%]}", [3, 5]),
    ] {
        let text = layout.replace('#', first).replace('%', second);
        let expected = [format!("{} {first}", lines[0]), format!("{} {second}", lines[1])];
        assert_eq!(documents("a.json", text.as_bytes()).await, expected, "{layout}");
        assert_eq!(documents("a.log.gz", &gzip(text.as_bytes())).await, expected, "{layout}");
    }
    let indented = b"{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n";
    assert_eq!(documents("a.ndjson", indented).await, [r#"1 { "a": 1 }"#, r#"4 { "a": 2 }"#]);
}

#[tokio::test]
async fn a_field_named_records_is_not_always_an_envelope() {
    assert_eq!(documents("a.json", br#"{"Records":[1,2]}"#).await, [r#"1 {"Records":[1,2]}"#]);
    assert_eq!(documents("a.json", b"{\"Records\":[{}],\"id\":1}\n{\"id\":2}\n").await.len(), 2);
}

#[tokio::test]
async fn broken_documents_are_counted_and_the_rest_kept() {
    let found = documents("a.json", b"[{\"a\":1},\n7,\n{\"a\":2}\n").await;
    assert_eq!(found[..2], [r#"1 {"a":1}"#, r#"3 {"a":2}"#]);
    assert!(found[2].starts_with("2 7 at a.json:2"), "{found:?}");
    let found = documents("a.json", b"{\n \"a\": 1\n{\n \"a\": 2\n}\n").await;
    assert_eq!(found, [r#"3 { "a": 2 }"#, "1 { at a.json:1 (the document is not closed)"]);
}

#[tokio::test]
async fn a_bad_line_is_an_error_unless_permissive() {
    let text = b"{\"a\":1}\n\nworker exited\n{\"a\":2}\n[]\n";
    let message = refusal("t/a.ndjson", text).await;
    assert!(["t/a.ndjson:3", "worker exited", "ppl.query.permissive"].iter().all(|part| message.contains(part)));
    let found = documents("a.ndjson", text).await;
    assert_eq!(found[..2], [r#"1 {"a":1}"#, r#"4 {"a":2}"#]);
    assert!(found[2].starts_with("2 worker exited at a.ndjson:3"), "{found:?}");
}

#[tokio::test]
async fn only_a_cut_last_line_is_still_being_written() {
    let whole = "{\"a\":1}\n{\"é\":-1.5e3,\"t\":true,\"s\":\"\\u00e9\"}".as_bytes();
    for end in 9..whole.len() {
        let survey = Data::new(&[("a.ndjson", &whole[..end])]).survey(&demand(&["a"]), false).await.unwrap();
        assert_eq!((survey.warnings[0].count, survey.indices[0].chunks[0].rows()), (1, 1));
        assert!(survey.warnings[0].example.as_ref().unwrap().contains("a.ndjson:2"));
    }
    for text in [&b"{\"a\":"[..], b"{\"a\":1}\n{\"a\":\n", b"{\"a\":1}\n{\"a\":1,}", &gzip(b"{\"a\":1}\n{\"a\":")] {
        assert!(refusal("a.ndjson", text).await.contains("is not a record"));
    }
}

#[tokio::test]
async fn files_that_cannot_be_read_say_why() {
    let cut = gzip(numbered(0..100).as_bytes());
    for (name, bytes, cause) in [
        ("a.json.gz", &cut[..cut.len() / 2], "cut or damaged"),
        ("a.xlsx", b"PK\x03\x04...", "spreadsheet"),
        ("a.log", &utf16("{}")[2..], "UTF-16"),
        ("a.log", b"up\rdown\r", "carriage return"),
        ("a.parquet", b"PAR1 no footer yet", "footer"),
    ] {
        assert!(refusal(name, bytes).await.contains(cause), "{name}");
        assert!(documents(name, bytes).await[0].starts_with(&format!("1 {name}: ")));
    }
}

#[tokio::test]
async fn lines_longer_than_a_block_are_whole() {
    let text = format!("{{\"a\":1}}\n{{\"s\":\"{}\",\"a\":2}}\n{{\"a\":3}}", "x".repeat(400_000));
    for chunk_bytes in [100_000, 1 << 20] {
        let files = [("t/a.log", text.as_bytes()), ("t/b.gz", &gzip(text.as_bytes()))];
        let data = Data::with(&files, Options { chunk_bytes, ..Options::default() });
        assert_eq!(column(&data.chunks(&["a"]).await, "a", Form::Native).await, ["1", "2", "3", "1", "2", "3"]);
    }
}

#[tokio::test]
async fn a_compressed_file_is_read_again_in_any_order() {
    let text: String = (0..300).map(|n| format!("{{\"n\":{n},\"pad\":\"{}\"}}\n", "x".repeat(10_000))).collect();
    let options = Options { chunk_bytes: 700_000, cache_bytes: 0, ..Options::default() };
    let data = Data::with(&[("a.json.gz", &gzip(text.as_bytes()))], options);
    let mut chunks = data.chunks(&["n"]).await;
    let mut end = 300;
    while let Some(chunk) = chunks.pop() {
        let expected: Vec<_> = (end - chunk.rows()..end).map(|n| n.to_string()).collect();
        end -= chunk.rows();
        assert_eq!(column(&[chunk], "n", Form::Native).await, expected);
    }
    assert_eq!(end, 0);
}

#[tokio::test]
async fn a_file_has_bounds_only_where_its_chunks_have_one_type() {
    let lines = br#"{"n":5,"mixed":1,"spelled":"30"}
{"n":null,"mixed":0.5}
{"n":-2,"mixed":3,"spelled":"4"}
"#;
    let data = Data::with(&[("a.ndjson", lines)], Options { chunk_bytes: 1, ..Options::default() });
    let last = data.chunks(&["n", "mixed", "spelled"]).await.remove(2);
    let [n, mixed, spelled] = ["n", "mixed", "spelled"].map(|path| last.file_bounds(path).unwrap());
    assert_eq!((n.range, n.nulls), (Some((leeway_values::Value::Integer(-2), leeway_values::Value::Integer(5))), 1));
    assert_eq!((mixed.range, spelled.spelled), (None, Some((4, 30))));
}
