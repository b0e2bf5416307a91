//! What is cached, and what happens when files change under it.

use leeway_storage::{Bounds, Error};
use leeway_values::Value;

use crate::*;

async fn bytes_read(chunk: &Chunk, path: &str, rows: Option<&[u32]>) -> Result<u64> {
    Ok(chunk.read(&[(path.to_owned(), Form::Native)], rows).await?.bytes_read)
}

#[tokio::test]
async fn what_was_read_is_not_read_again() {
    let data = Data::new(&[("a.json", numbered(0..100).as_bytes())]);
    let indices = data.store.resolve(&["a"]).await.unwrap();
    let chunk = data.chunks(&["n"]).await.remove(0);
    assert_eq!(chunk.bounds("n"), Some(Bounds::new(Some((Value::Integer(0), Value::Integer(99))), 0)));
    for (path, rows, bytes) in
        [("n", None, 0), ("s", Some(&[5][..]), chunk.bytes()), ("s", None, chunk.bytes()), ("s", Some(&[5]), 0)]
    {
        assert_eq!(bytes_read(&chunk, path, rows).await, Ok(bytes));
    }
    std::fs::remove_file(data.folder.path().join("a.json")).unwrap();
    let again = chunks(data.store.survey(&indices, &demand(&["n"]), false).await.unwrap());
    assert_eq!(column(&again, "n", Form::Native).await.len(), 100);
}

#[tokio::test]
async fn a_few_rows_take_only_the_blocks_that_hold_them() {
    let text: String = (0..3000).map(|n| format!("{{\"n\":{n},\"pad\":\"{}\"}}\n\n", "x".repeat(1000))).collect();
    let data =
        Data::with(&[("a.json", text.trim_end().as_bytes())], Options { chunk_bytes: 1_600_000, ..Options::default() });
    let mut first = 0;
    for chunk in data.chunks(&[]).await {
        let rows = [0, 700, 701, chunk.rows() as u32 - 1];
        let read = chunk.read(&[("n".to_owned(), Form::Native)], Some(&rows)).await.unwrap();
        assert_eq!(texts(&read.columns[0]), rows.map(|row| (first + row).to_string()));
        assert!(read.bytes_read < chunk.bytes() / 3);
        first += chunk.rows() as u32;
    }
    assert_eq!(first, 3000);
}

#[tokio::test]
async fn the_next_query_sees_new_grown_and_replaced_files() {
    let data = Data::new(&[("t/a.json", b"{\"n\":1}\n{\"n\":")]);
    let values = async || column(&data.chunks(&["n"]).await, "n", Form::Native).await;
    assert_eq!(values().await, ["1"]);
    data.write("t/a.json", b"{\"n\":1}\n{\"n\":2}\n");
    data.write("t/b.json", b"{\"n\":3}\n");
    assert_eq!(values().await, ["1", "2", "3"]);
    data.write("t/.b", b"{\"n\":4}\n");
    std::fs::rename(data.folder.path().join("t/.b"), data.folder.path().join("t/b.json")).unwrap();
    assert_eq!(values().await, ["1", "2", "4"]);
}

#[tokio::test]
async fn a_file_may_only_grow_after_its_survey() {
    let changed = Err(Error::Changed { file: "a.json".to_owned() });
    for (later, grown) in [(Some(0..20), true), (Some(1..20), false), (Some(0..5), false), (None, false)] {
        let data = Data::new(&[("a.json", numbered(0..10).as_bytes())]);
        let chunks = data.chunks(&[]).await;
        match later {
            Some(rows) => data.write("a.json", numbered(rows).as_bytes()),
            None => std::fs::remove_file(data.folder.path().join("a.json")).unwrap(),
        }
        let expected = if grown { Ok(chunks[0].bytes()) } else { changed.clone() };
        assert_eq!(bytes_read(&chunks[0], "n", None).await, expected);
    }
}

#[tokio::test]
async fn another_store_reads_a_chunk_from_its_descriptor() {
    let text = numbered(0..50);
    let files = [
        ("t/k=1/a.json", text.as_bytes()),
        ("t/k=2/b.json.gz", &gzip(text.as_bytes())),
        ("t/k=3/c.csv", b"title\nn;s\n1,5;x\n"),
        ("t/k=4/d.parquet", &crate::parquet::from_json(&text, 20)),
    ];
    let data = Data::with(&files, Options { chunk_bytes: 300, ..Options::default() });
    let worker = Store::open(data.folder.path().to_str().unwrap(), Options::default()).unwrap();
    for chunk in data.chunks(&["n"]).await {
        let sent = serde_json::to_string(&chunk.descriptor()).unwrap();
        let same = worker.chunk(serde_json::from_str(&sent).unwrap()).unwrap();
        assert_eq!((same.place(0), same.bounds("n")), (chunk.place(0), chunk.bounds("n")));
        assert_eq!(texts(&same.source(None).await.unwrap()), texts(&chunk.source(None).await.unwrap()));
    }
}

#[tokio::test]
async fn a_dropped_survey_leaves_nothing_behind() {
    let data =
        Data::with(&[("a.json", numbered(0..2000).as_bytes())], Options { chunk_bytes: 64, ..Options::default() });
    let (indices, demand) = (data.store.resolve(&["a"]).await.unwrap(), demand(&["n"]));
    let mut survey = Box::pin(data.store.survey(&indices, &demand, false));
    assert!(futures::poll!(&mut survey).is_pending());
    assert!(data.store.progress().total > 0);
    drop(survey);
    assert_eq!(data.store.progress().total, 0);
    let (first, second) = tokio::join!(data.chunks(&["n"]), data.chunks(&["n"]));
    assert_eq!([first, second].map(|chunks| chunks.iter().map(Chunk::rows).sum::<usize>()), [2000; 2]);
}
