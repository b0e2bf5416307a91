//! What a query may take of an engine: its memory, its time, and its indices.

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use futures::TryStreamExt;
use itertools::Itertools;
use leeway_engine::{Config, Engine, Error, ErrorKind, Session};

use crate::lab::{Folder, PATIENCE};

const FILES: i64 = 40;
const ROWS: i64 = FILES * 2_000;

/// About 16 MB of distinct texts, in no order.
fn large_index(memory_limit: Option<usize>) -> (Folder, Engine) {
    let folder = Folder::default();
    for (file, rows) in (0..ROWS).chunks((ROWS / FILES) as usize).into_iter().enumerate() {
        let mut lines = rows.map(|n| format!("{{\"n\":{n},\"text\":\"x{:0>200}\"}}\n", n * 7919 % ROWS));
        folder.write(&format!("logs/{file:02}.ndjson"), lines.join(""));
    }
    let data = folder.path().display().to_string();
    (folder, Engine::open(Config { data, memory_limit, threads: Some(2), ..Config::default() }).unwrap())
}

async fn run(engine: &Engine, session: &Session, query: &str) -> Result<Vec<RecordBatch>, Error> {
    let rows = engine.prepare(query, session, &[]).await?.execute()?.try_collect();
    tokio::time::timeout(PATIENCE, rows).await.unwrap_or_else(|_| panic!("{query} hung"))
}

fn integers(batches: &[RecordBatch]) -> Vec<i64> {
    batches.iter().flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn sorts_and_groups_spill_and_what_cannot_fails_alone() {
    let (_folder, engine) = large_index(Some(30 << 20));
    let session = engine.session();

    let sorted = run(&engine, &session, "source=logs | sort text | fields n").await.unwrap();
    assert!(integers(&sorted).iter().map(|n| n * 7919 % ROWS).eq(0..ROWS));
    let groups = "source=logs | stats count() as c by text | stats sum(c)";
    assert_eq!(integers(&run(&engine, &session, groups).await.unwrap()), [ROWS]);

    let whole = "source=logs | eventstats max(text) as last | where text = last | fields n";
    let error = run(&engine, &session, whole).await.unwrap_err();
    assert!(error.kind == ErrorKind::Exhausted && error.message.contains("memory limit"), "{error}");
    assert_eq!(integers(&run(&engine, &session, groups).await.unwrap()), [ROWS]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sort_is_not_charged_for_the_whole_chunk_behind_a_nested_column() {
    let folder = Folder::default();
    let line = |n| format!("{{\"n\":{},\"o\":{{\"text\":\"x{n:0>90}\"}},\"l\":[\"x{n:0>90}\"]}}\n", n * 7919 % ROWS);
    folder.write("logs.ndjson", (0..ROWS).map(line).join(""));
    let (data, memory_limit) = (folder.path().display().to_string(), Some(30 << 20));
    let engine = Engine::open(Config { data, memory_limit, threads: Some(2), ..Config::default() }).unwrap();
    let sorted = run(&engine, &engine.session(), "source=logs | sort n").await.unwrap();
    assert!(integers(&sorted).into_iter().eq(0..ROWS));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scan_reads_only_a_little_ahead_of_its_reader() {
    let (_folder, engine) = large_index(None);
    let prepared = engine.prepare("source=logs | where n % 2 = 0 | fields n", &engine.session(), &[]).await.unwrap();
    let mut results = prepared.execute().unwrap();
    results.try_next().await.unwrap();
    let progress = results.progress();
    assert!(progress.chunks == FILES as u64 && progress.chunks_read < 10, "{progress:?}");
    drop(results);

    let again: Vec<_> = prepared.execute().unwrap().try_collect().await.unwrap();
    assert!(integers(&again).into_iter().eq((0..ROWS).step_by(2)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restricted_session_sees_only_its_indices() {
    let folder = Folder::default();
    folder.write("open.ndjson", "{\"n\":1}\n");
    folder.write("secret.ndjson", "{\"n\":2}\n");
    let engine = Engine::open(Config { data: folder.path().display().to_string(), ..Config::default() }).unwrap();
    let session = engine.session().restricted_to(|index| index.starts_with('o'));

    assert_eq!(engine.tables(&session).await.unwrap(), ["open"]);
    assert_eq!(integers(&run(&engine, &session, "source=* | fields n").await.unwrap()), [1]);
    for query in ["source=secret", "source=open,secret", "source=open | append [ source=secret ]", "describe secret"] {
        assert_eq!(run(&engine, &session, query).await.unwrap_err().kind, ErrorKind::Denied, "{query}");
    }
    assert_eq!(run(&engine, &session, "source=sec*").await.unwrap_err().kind, ErrorKind::NotFound);
    assert!(!run(&engine, &session, "source=oecret").await.unwrap_err().message.contains("secret"));
}
