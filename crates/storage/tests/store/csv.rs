use leeway_values::Type;

use crate::*;

#[tokio::test]
async fn dialects_give_the_clean_files_documents() {
    let expected = [r#"{"host":"a b","ms":1.5,"ok":true}"#, r#"{"host":"é","ms":20,"ok":null}"#];
    let clean = "host,ms,ok\na b,1.5,true\né,20,\n";
    for (name, bytes, lines) in [
        ("a.csv", clean.into(), [2, 3]),
        ("a.csv.gz", gzip(clean.as_bytes()), [2, 3]),
        ("a.csv", utf16(&clean.replace(',', "\t")), [2, 3]),
        ("a.tsv", clean.replace(',', "\t").into(), [2, 3]),
        ("a.csv", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(), [2, 3]),
        ("a.csv", "host;ms;ok\na b;1,5;TRUE\né;20;-".into(), [2, 3]),
        ("a.csv", "sep=;\nhost;ms;ok\na b;1,5;True\né;20;\n".into(), [3, 4]),
        ("a.csv", "Latency report\n\nhost,ms,ok\n,,\na b,1.5,true\n\né,20,\n,,\n".into(), [5, 7]),
        ("a.tsv", "host\tms\tok\na b\t1,5\ttrue\né\t20\t\n".into(), [2, 3]),
        ("a.csv", "Report\nhost,ms,ok\na b,1.5,true\né,20,\n".into(), [3, 4]),
        ("a.csv", ",Values,\nhost,ms,ok\na b,1.5,true\né,20,\n".into(), [3, 4]),
        ("a.csv", "Report,,\nhost,ms,ok\na b,1.5,true\né,20,\n".into(), [3, 4]),
        ("a.csv", "Latency, March\nhost,ms,ok\na b,1.5,true\né,20,\n".into(), [3, 4]),
        ("a.csv", "\"host\",\"ms\",\"ok\"\n\"a b\",\"1.5\",\"true\"\n\"é\",\"20\",\"\"\n".into(), [2, 3]),
        ("a.csv", "host, ms, ok\na b, 1.5, true\né, 20, \n".into(), [2, 3]),
        ("a.csv", "host,ms,ok,\na b,1.5,true,\nhost,ms,ok,\né,20,,\n".into(), [2, 4]),
    ] {
        let expected = [0, 1].map(|row| format!("{} {}", lines[row], expected[row]));
        assert_eq!(documents(name, &bytes).await, expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[tokio::test]
async fn quotes_hold_delimiters_and_newlines() {
    let found = documents("a.csv", b"m,n\n\"a,\"\"b\"\"\nc\",1\n5\" disk,2\nx,3\n").await;
    assert_eq!(found, [r#"2 {"m":"a,\"b\"\nc","n":1}"#, r#"4 {"m":"5\" disk","n":2}"#, r#"5 {"m":"x","n":3}"#]);
    assert_eq!(documents("a.tsv", b"m\tn\n\"GET\" 200\t1\n").await, [r#"2 {"m":"\"GET\" 200","n":1}"#]);
}

#[tokio::test]
async fn a_line_end_in_a_cell_is_found_however_late() {
    let text = format!("m,n\n{}\"x\ny,z\nw\",1\nlast,2\n", "a long and plain row,0\n".repeat(4000));
    for chunk_bytes in [92_007, 92_009, 1000, 1 << 20] {
        let data = Data::with(&[("a.csv", text.as_bytes())], Options { chunk_bytes, ..Options::default() });
        let chunks = data.chunks(&["n"]).await;
        let documents = column(&chunks, "", Form::Source).await;
        assert_eq!(documents[4000..], [r#"{"m":"x\ny,z\nw","n":1}"#, r#"{"m":"last","n":2}"#]);
        assert_eq!(chunks.last().map(|last| last.place(last.rows() - 1)).unwrap(), "a.csv:4005");
    }
}

#[tokio::test]
async fn no_column_is_lost() {
    assert_eq!(documents("a.csv", b",a,a\nx,y,z\n").await, [r#"2 {"column_1":"x","a":"y","a_3":"z"}"#]);
    assert_eq!(documents("a.csv", b"m\nup\nx; y\ndown\n").await[1], r#"3 {"m":"x; y"}"#);
    assert_eq!(documents("a.csv", b"m\na|b\nc|d\n").await, [r#"2 {"m":"a|b"}"#, r#"3 {"m":"c|d"}"#]);
}

#[tokio::test]
async fn a_comma_is_decimal_only_where_that_is_sure() {
    for (text, first) in [
        ("k;n\na;1,234\n", "1.234"),
        ("k\tn\na\t1,234\nb\t0,125\n", "1.234"),
        ("k\tn\na\t1,234\nb\t7\n", "\"1,234\""),
        ("k;n\na;1,5\nb;2.5\n", "\"1,5\""),
        ("k,n\na,\"1,5\"\n", "\"1,5\""),
    ] {
        assert_eq!(documents("a.csv", text.as_bytes()).await[0], format!("2 {{\"k\":\"a\",\"n\":{first}}}"));
    }
}

#[tokio::test]
async fn a_column_is_typed_by_all_its_cells() {
    let text = format!("zip,n,late\n{}00501,2.5,7\n", "12345,1,-\n".repeat(200));
    let data = Data::with(&[("a.csv", text.as_bytes())], Options { chunk_bytes: 500, ..Options::default() });
    let survey = data.survey(&demand(&["zip", "n", "late"]), false).await.unwrap();
    let types: Vec<_> = survey.indices[0].schema.profiles.values().map(|p| p.values.scalar_type()).collect();
    assert_eq!(types, [Type::String, Type::Double, Type::BigInt]);
    let first = chunks(survey)[0].read(&[("zip".to_owned(), Form::Native)], None).await.unwrap();
    assert_eq!(first.columns[0].as_string_view().value(0), "12345");
}

#[tokio::test]
async fn columns_are_those_of_the_rows_as_json() {
    let rows = "\"say \"\"é\"\"\",1.5,TRUE,2026-03-01T00:00:00Z,x,7\n,-,,,,\na\\b, 20 ,false,2026-03-02T00:00:00Z,-,\n";
    let text = format!("m,o.n,o.ok,\"t\"\"\",a,a.b\n{}too,few\n{rows}", rows.repeat(1000));
    let paths = ["m", "o", "o.n", "o.ok", "t\"", "a", "a.b"];
    let table = Data::new(&[("a.csv", text.as_bytes())]);
    let csv = table.survey(&demand(&paths), true).await.unwrap();
    let documents = column(&csv.indices[0].chunks, "", Form::Source).await.join("\n");
    let lines = Data::new(&[("a.json", documents.as_bytes())]);
    let json = lines.survey(&demand(&paths), false).await.unwrap();
    assert_eq!((csv.warnings[0].count, &csv.indices[0].schema), (1, &json.indices[0].schema));
    let (csv, json) = (chunks(csv), chunks(json));
    for (path, form) in
        paths.iter().flat_map(|path| [Form::Native, Form::HasObject, Form::Object].map(|form| (path, form)))
    {
        assert_eq!(column(&csv, path, form).await, column(&json, path, form).await, "{path} {form:?}");
    }
    assert_eq!(column(&csv, "m", Form::Native).await[3000..], ["say \"é\"", "null", "a\\b"]);
}

#[tokio::test]
async fn a_header_alone_names_its_fields() {
    let survey = Data::new(&[("a.csv", b"a,b\n")]).survey(&demand(&["b"]), false).await.unwrap();
    assert_eq!(survey.indices[0].schema.profiles.keys().collect::<Vec<_>>(), ["b"]);
}

#[tokio::test]
async fn faults_are_named() {
    for (text, cause) in [
        (&b"a,b\n1,2\n1,2,3\n4,5\n"[..], "a.csv:3 is not a record (it has 3 cells, and the header has 2)"),
        (b"a,b\n1,2\n3,\"x\n4,5\n", "a.csv:3 is not a record (a quote is never closed)"),
        (b"a,b\n1,caf\xe9\n", "a.csv:2 is not a record (it is not UTF-8"),
        (b"web,1\ndb,2\n", "no header"),
    ] {
        let message = refusal("a.csv", text).await;
        assert!(message.contains(cause), "{message}");
    }
}
