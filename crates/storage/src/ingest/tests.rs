//! Raw and ingested documents must read alike.

use leeway_columns::plain;
use leeway_values::Demand;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::*;
use crate::json::tests::{PATHS, drifting_lines, shown};
use crate::{Chunk, Form, Options};

/// The profiles, and the one chunk.
async fn survey(store: &Store, index: &str) -> (String, Chunk) {
    let demand = Demand { all: true, paths: PATHS.map(String::from).into(), ..Demand::default() };
    let mut index =
        store.survey(&store.resolve(&[index]).await.unwrap(), &demand, false).await.unwrap().indices.remove(0);
    assert_eq!(index.chunks.len(), 1);
    (format!("{:?}", index.schema.profiles), index.chunks.remove(0))
}

async fn assert_alike(text: &str, paths: &[&str], rng: &mut StdRng) {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().to_str().unwrap();
    std::fs::write(format!("{data}/raw.ndjson"), text).unwrap();
    let store = Store::open(data, Options { cache_bytes: 0, ..Options::default() }).unwrap();
    let job = Ingest { index: "kept".into(), sources: vec![format!("{data}/raw.ndjson")], ..Ingest::default() };
    store.ingest(&job, |_| ()).await.unwrap();

    let ((raw_profiles, raw), (profiles, kept)) = (survey(&store, "raw").await, survey(&store, "kept").await);
    assert_eq!(profiles, raw_profiles, "{text}");
    assert!((0..raw.rows()).all(|row| raw.place(row) == kept.place(row)));
    let few = [rng.random_range(0..raw.rows() as u32)];
    for path in paths {
        for form in [Form::Native, Form::Verbatim, Form::HasObject, Form::Object, Form::Source] {
            let column = [(path.to_string(), form)];
            let read = async |chunk: &Chunk, rows| plain(&chunk.read(&column, rows).await.unwrap().columns[0]).unwrap();
            let (expected, found) = (read(&raw, None).await, read(&kept, None).await);
            assert_eq!(
                (found.data_type(), shown(&found)),
                (expected.data_type(), shown(&expected)),
                "{column:?} of {text}"
            );
            if form != Form::Native {
                // One row alone may not be mixed, and then a string has no mark.
                let text = |values| shown(&values).trim_start_matches('"').to_owned();
                let found = text(read(&kept, Some(&few)).await);
                assert_eq!(found, text(expected.slice(few[0] as usize, 1)), "{column:?} {few:?}");
            }
        }
        if let Some(bounds) = raw.bounds(path).filter(|bounds| bounds.range.is_some()) {
            assert_eq!(kept.bounds(path), Some(bounds), "{path} of {text}");
        }
    }
}

#[tokio::test]
async fn drifting_documents_read_alike() {
    for seed in 0..40 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let text = drifting_lines(rng, 30);
        assert_alike(&text, &[&PATHS[..], &["b.c", "e"]].concat(), rng).await;
    }
}

#[tokio::test]
async fn every_spelling_is_kept() {
    for values in [
        "1.50|2.25|3.00|4|1e-7|1e21|0.1234567890123456789|-0.0",
        "1|2.5|9007199254740993|1e999|18446744073709551615",
        "0|-0",
        r#""2026-03-01 01:00:00.120+05:30"|"2026-03-01 23:59:59.999+05:30"|"2026-03-01T01:00"|"0000-01-01t00:00:00z""#,
        r#""2026-03-01T01:00:00.123456789Z"|"2026-03-01T01:00:00,5\u002b01"|1772323200"#,
        r#""\u0001\/"|"a\"b"|"\\"|true|[1, "\u0041"]"#,
    ] {
        let text: String = values.split('|').map(|value| format!("{{\"a\":{value},\"A\":1,\"_rest\":2}}\n")).collect();
        assert_alike(&text, &["a", "A", "_rest"], &mut StdRng::seed_from_u64(0)).await;
    }
}

#[tokio::test]
async fn paths_past_the_width_cap_read_alike() {
    let text: String = (0..1_100).map(|key| format!("{{\"k{key}\":{key}}}\n")).collect();
    assert_alike(&text, &["k999", "k1000"], &mut StdRng::seed_from_u64(0)).await;
}
