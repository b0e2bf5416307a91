use leeway_storage::{Bounds, Error};
use leeway_values::Value;

use crate::*;

const ONE: &[u8] = b"{\"n\":1}\n";

#[tokio::test]
async fn names_wildcards_and_lists_are_resolved() {
    let hidden = [("_tmp/a.json", ONE), (".x.json", ONE), ("logs-b/_temporary/0.json", ONE)];
    let shown =
        [("logs-b/z/1.json", ONE), ("logs-b/a.json", ONE), ("logs-a.json", ONE), ("app.log", ONE), ("app.log.1", ONE)];
    let data = Data::new(&[&hidden[..], &shown].concat());
    assert_eq!(data.store.index_names().await.unwrap(), ["app", "logs-a", "logs-b"]);
    let indices = data.store.resolve(&["logs-b, logs-*", "none*", "app.log.1"]).await.unwrap();
    let chunks = chunks(data.store.survey(&indices, &Demand::default(), false).await.unwrap());
    let files: Vec<_> = chunks.iter().map(|chunk| format!("{} {}", chunk.index(), chunk.file())).collect();
    assert_eq!(files, ["app.log.1 app.log.1", "logs-a logs-a.json", "logs-b logs-b/a.json", "logs-b logs-b/z/1.json"]);
    for name in ["log", "none*", "_tmp", "..", "../logs-b", "logs-b/z", "/etc", ""] {
        let Err(Error::NoIndex { known, .. }) = data.store.resolve(&[name]).await else { panic!("{name}") };
        assert_eq!(known.len(), 3);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn links_are_followed_and_any_name_is_data() {
    let data = Data::new(&[("t/a.json#1", ONE), ("t/_segments/a.parquet#1", ONE), ("_else/b.json", ONE)]);
    let link = |target, name| std::os::unix::fs::symlink(target, data.folder.path().join(name)).unwrap();
    link("../_else", "t/folder");
    link("../_else/b.json", "t/file.json");
    link("gone", "t/broken.json");
    let chunks = data.chunks(&["n"]).await;
    assert_eq!(Vec::from_iter(chunks.iter().map(Chunk::file)), ["t/a.json#1", "t/file.json", "t/folder/b.json"]);
    link(".", "t/again");
    assert!(data.store.resolve(&["t"]).await.unwrap_err().to_string().contains("loop"));
}

#[tokio::test]
async fn one_file_is_one_index() {
    let data = Data::new(&[("a b%20.json", ONE), ("other.json", ONE)]);
    let store = Store::open(data.folder.path().join("a b%20.json").to_str().unwrap(), Options::default()).unwrap();
    assert_eq!(store.index_names().await.unwrap(), ["a b%20"]);
    let survey = store.survey(&store.resolve(&["*"]).await.unwrap(), &everything(), false).await.unwrap();
    assert_eq!(column(&chunks(survey), "n", Form::Native).await, ["1"]);
    assert!(matches!(Store::open("no/such/folder", Options::default()), Err(Error::Open { .. })));
}

#[tokio::test]
async fn folders_are_fields() {
    let data = Data::new(&[
        ("t/y=2026/h=09/r=eu%2Fw/a.json", b"{}\n"),
        ("t/y=2026/h=10/r=__HIVE_DEFAULT_PARTITION__/a.json", b"{\"y\":\"own\"}\n"),
    ]);
    let chunks = data.chunks(&["y"]).await;
    let year = Value::Integer(2026);
    assert_eq!(chunks[1].bounds("y"), Some(Bounds::new(Some((year.clone(), year)), 0)));
    assert_eq!(column(&chunks, "r", Form::Native).await, ["eu/w", "null"]);
    let sources = [r#"{"y":2026,"h":"09","r":"eu/w"}"#, r#"{"y":"own","y":2026,"h":"10","r":null}"#];
    assert_eq!(column(&chunks, "", Form::Source).await, sources);
}

#[tokio::test]
async fn an_alias_brings_the_path_that_it_reads() {
    let mapping = br#"{"properties":{"v":{"type":"keyword"},"version":{"type":"alias","path":"v"}}}"#;
    let data = Data::new(&[("t/_mapping.json", mapping), ("t/a.json", b"{\"v\":1.10,\"x\":1}\n")]);
    let survey = data.survey(&demand(&["version"]), false).await.unwrap();
    assert_eq!(survey.indices[0].schema.profiles.keys().collect::<Vec<_>>(), ["v"]);
    let read = chunks(survey)[0].read(&[("v".to_owned(), Form::Verbatim)], None).await.unwrap();
    assert_eq!((texts(&read.columns[0]), read.bytes_read), (vec!["1.10".to_owned()], 0));
}

#[tokio::test]
async fn members_are_in_source_order_whatever_was_asked_before() {
    let data = Data::new(&[("a.json", br#"{"o":{"b":1,"a":2},"c":3}"#)]);
    for (demand, paths) in [
        (demand(&["o.a"]), &["o.a"][..]),
        (demand(&["o"]), &["o", "o.b", "o.a"]),
        (everything(), &["o", "o.b", "o.a", "c"]),
        (Demand { all: true, ..demand(&["c"]) }, &["o", "o.b", "o.a", "c"]),
    ] {
        let survey = data.survey(&demand, false).await.unwrap();
        assert_eq!(survey.indices[0].schema.profiles.keys().collect::<Vec<_>>(), paths);
    }
}

#[tokio::test]
async fn the_first_rows_take_only_the_first_chunks() {
    let text = numbered(0..1000) + "junk\n";
    let files = [("t/a.json", ONE), ("t/b.json", text.as_bytes()), ("t/c.json", b"junk")];
    let data = Data::with(&files, Options { chunk_bytes: 200, ..Options::default() });
    let first = chunks(data.survey(&Demand { first_rows: Some(15), ..everything() }, false).await.unwrap());
    assert!((15..30).contains(&first.iter().map(Chunk::rows).sum::<usize>()));
    assert!(data.survey(&everything(), false).await.is_err());
}

#[tokio::test]
async fn drift_counts_each_type_and_names_its_first_file() {
    let data = Data::new(&[
        ("t/a.json", b"{\"v\":1,\"o\":{\"x\":true}}\n{\"v\":18446744073709551615,\"o.x\":null}\n"),
        ("t/b.csv", b"v\nx\n"),
        ("t/c.json", b"{\"v\":0,\"v\":1.5,\"o\":[{\"x\":false}]}\n"),
    ]);
    let drift = data.store.drift(&data.store.resolve(&["t"]).await.unwrap()).await.unwrap();
    let rows: Vec<_> = drift.iter().map(|d| format!("{} {} {} {}", d.field, d.ty, d.count, d.first_file)).collect();
    let expected = [
        "o object 1 t/a.json",
        "o array 1 t/c.json",
        "o.x boolean 2 t/a.json",
        "o.x null 1 t/a.json",
        "v integer 2 t/a.json",
        "v string 1 t/b.csv",
        "v float 1 t/c.json",
    ];
    assert_eq!(rows, expected);
}
