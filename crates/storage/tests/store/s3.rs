//! Against a real S3 server, which `tests/s3` at the top of the repository starts.

use leeway_storage::Error;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

use crate::*;

/// A loopback endpoint and static credentials, so that no client looks anywhere else for either.
fn settings(secret: &str) -> Vec<(String, String)> {
    let port: u16 = std::env::var("LEEWAY_TEST_S3_PORT").expect("run tests/s3").parse().unwrap();
    let endpoint = format!("http://127.0.0.1:{port}");
    let settings = [
        ("aws_endpoint", endpoint.as_str()),
        ("aws_endpoint_url_s3", &endpoint),
        ("aws_metadata_endpoint", &endpoint),
        ("aws_region", "us-east-1"),
        ("aws_access_key_id", "tester"),
        ("aws_secret_access_key", secret),
    ];
    settings.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

fn open(url: &str, secret: &str) -> Store {
    Store::open(url, Options { chunk_bytes: 1 << 19, object_store: settings(secret), ..Options::default() }).unwrap()
}

async fn upload(files: &[(&str, &[u8])]) {
    let settings = settings("secret").into_iter().chain([("allow_http".to_owned(), "true".to_owned())]);
    let bucket: Box<dyn ObjectStore> = object_store::parse_url_opts(&"s3://logs".parse().unwrap(), settings).unwrap().0;
    for (name, bytes) in files {
        bucket.put(&Path::parse(name).unwrap(), bytes.to_vec().into()).await.unwrap();
    }
}

async fn chunks_of(store: &Store, paths: &[&str]) -> Vec<Chunk> {
    chunks(store.survey(&store.resolve(&["*"]).await.unwrap(), &demand(paths), false).await.unwrap())
}

#[tokio::test]
#[ignore = "needs the server that tests/s3 starts"]
async fn a_bucket_reads_as_a_folder_does() {
    let long: String = (0..300).map(|n| format!("{{\"n\":{n},\"pad\":\"{}\"}}\n", "x".repeat(10_000))).collect();
    let files = [
        ("t/_mapping.json", &br#"{"properties":{"n":{"type":"long"}}}"#[..]),
        ("t/day=1/a b.ndjson", long.as_bytes()),
        ("t/day=2/b.json.gz", &gzip(long.as_bytes())),
        ("t/day=3/c.parquet", &crate::parquet::from_json(&numbered(0..500), 200)),
        ("t/empty.json", b""),
        ("top.csv", b"n,s\n1,x\n"),
    ];
    for (name, bytes) in files {
        upload(&[(&format!("all/{name}"), bytes)]).await;
    }
    upload(&[("all-else/x.json", b"junk")]).await;
    let (remote, local) = (chunks_of(&open("s3://logs/all", "secret"), &["n"]).await, Data::new(&files));
    let local = local.chunks(&["n"]).await;
    assert_eq!(column(&remote, "n", Form::Native).await.len(), 1101);
    for (path, form) in [("n", Form::Native), ("s", Form::Native), ("day", Form::Native), ("", Form::Source)] {
        assert_eq!(column(&remote, path, form).await, column(&local, path, form).await);
    }
    let alone = chunks_of(&open("s3://logs/all/top.csv", "secret"), &[]).await;
    assert_eq!((alone[0].index(), alone[0].place(0).as_str()), ("top", "top.csv:2"));
}

#[tokio::test]
#[ignore = "needs the server that tests/s3 starts"]
async fn a_replaced_object_fails_its_query_and_is_seen_by_the_next() {
    let store = open("s3://logs/replaced/", "secret");
    upload(&[("replaced/a.json", b"{\"n\":1}\n")]).await;
    let before = chunks_of(&store, &[]).await;
    upload(&[("replaced/a.json", b"{\"n\":2}\n")]).await;
    assert_eq!(before[0].source(None).await.unwrap_err(), Error::Changed { file: "a.json".to_owned() });
    assert_eq!(column(&chunks_of(&store, &["n"]).await, "n", Form::Native).await, ["2"]);
}

#[tokio::test]
#[ignore = "needs the server that tests/s3 starts"]
async fn a_wrong_secret_is_an_error() {
    assert!(open("s3://logs", "wrong").index_names().await.unwrap_err().to_string().contains("403"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the server that tests/s3 starts"]
async fn a_bucket_can_be_ingested_from_and_into() {
    crate::ingest::race(|| open("s3://logs/raced", "secret")).await;

    upload(&[("input/a.json", numbered(0..3).as_bytes()), ("input/b.json.gz", &gzip(numbered(3..5).as_bytes()))]).await;
    let store = open("s3://logs/ingested", "secret");
    for (source, rows) in [("s3://logs/input/a.json", 3), ("s3://logs/input/", 2)] {
        let job = leeway_storage::Ingest { object_store: settings("secret"), ..crate::ingest::job(source) };
        assert_eq!(store.ingest(&job, |_| ()).await.unwrap().rows, rows);
    }
    assert_eq!(column(&chunks_of(&store, &[]).await, "n", Form::Native).await, crate::ingest::counting(0..5));
}
