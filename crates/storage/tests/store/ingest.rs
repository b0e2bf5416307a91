use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use leeway_storage::{Ingest, Ingested};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::*;

/// Input files, and a store whose segments hold about 1 KB.
struct Lab {
    input: Data,
    kept: Data,
}

impl Lab {
    fn new(files: &[(&str, &[u8])]) -> Lab {
        Lab { input: Data::new(files), kept: Data::with(&[], small_segments()) }
    }

    fn job(&self, source: &str) -> Ingest {
        job(self.input.folder.path().join(source).to_str().unwrap())
    }

    async fn ingest(&self, source: &str) -> Ingested {
        self.kept.store.ingest(&self.job(source), |_| ()).await.unwrap()
    }

    async fn numbers(&self) -> Vec<String> {
        column(&self.kept.chunks(&[]).await, "n", Form::Verbatim).await
    }

    fn files_in(&self, folder: &str) -> Vec<std::path::PathBuf> {
        let entries = fs::read_dir(self.kept.folder.path().join("t").join(folder));
        entries.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}

fn small_segments() -> Options {
    Options { chunk_bytes: 256, ..Options::default() }
}

pub fn job(source: &str) -> Ingest {
    Ingest { index: "t".into(), sources: vec![source.into()], ..Ingest::default() }
}

pub fn counting(numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(|n| n.to_string()).collect()
}

/// Each document after its file and place.
async fn placed(chunks: &[Chunk]) -> Vec<String> {
    let mut all = Vec::new();
    for chunk in chunks {
        let sources = texts(&chunk.source(None).await.unwrap()).into_iter().enumerate();
        all.extend(sources.map(|(row, source)| format!("{} {} {source}", chunk.source_file(row), chunk.place(row))));
    }
    all
}

#[tokio::test]
async fn every_format_keeps_its_documents_and_places() {
    let csv = format!("title\n\nn,s\n{}x,\"two\nlines\"\n", "1,a\n".repeat(30_000));
    let lab = Lab::new(&[
        ("t/_mapping.json", br#"{"properties":{"n":{"type":"keyword"}}}"#),
        ("t/a.ndjson", b"{\"n\": 1.0}\r\n\n{\"n\":2}"),
        ("t/b.json", b"[\n {\"n\": 3,\n  \"s\": []},\n {\"n\": 4}\n]"),
        ("t/c.csv", csv.as_bytes()),
        ("t/day=7/d.json.gz", &gzip(numbered(0..100).as_bytes())),
        ("t/e.log", b"plain\n\ntext\n"),
        ("t/f.parquet", &crate::parquet::from_json(&numbered(0..5), 2)),
    ]);
    let lab = Lab { kept: Data::with(&[], Options { chunk_bytes: 1 << 16, ..Options::default() }), ..lab };
    assert_eq!(lab.ingest("t").await, Ingested { rows: 30_112, files: 6, ..Ingested::default() });
    assert_eq!(placed(&lab.kept.chunks(&[]).await).await, placed(&lab.input.chunks(&[]).await).await);
    let schema = async |data: &Data| data.survey(&everything(), false).await.unwrap().indices.remove(0).schema;
    assert_eq!(schema(&lab.kept).await, schema(&lab.input).await);
    let drift = async |data: &Data| data.store.drift(&data.store.resolve(&["t"]).await.unwrap()).await.unwrap();
    assert_eq!(drift(&lab.kept).await, drift(&lab.input).await);
}

#[tokio::test]
async fn only_what_is_new_is_added() {
    let lab = Lab::new(&[("t/app.log", (numbered(0..50) + "{\"n\":5").as_bytes())]);
    assert!(lab.ingest("t").await.warnings[0].starts_with("t/app.log:51 was left for a later run"));
    assert_eq!(lab.ingest("t").await, Ingested { known_files: 1, ..Ingested::default() });
    assert_eq!(lab.files_in("_manifests").len(), 1);

    lab.input.write("t/app.log", numbered(0..70).as_bytes());
    assert_eq!(lab.ingest("t/app.log").await.rows, 20);
    lab.input.write("t/app.log.1.gz", &gzip(numbered(0..80).as_bytes()));
    lab.input.write("t/app.log", b"");
    assert_eq!(lab.ingest("t").await.rows, 10);
    lab.input.write("t/app.log", numbered(80..90).as_bytes());
    assert_eq!(lab.ingest("t").await, Ingested { rows: 10, files: 1, known_files: 1, ..Ingested::default() });
    assert_eq!(lab.numbers().await, counting(0..90));
    assert!(placed(&lab.kept.chunks(&[]).await).await[75].starts_with("t/app.log.1.gz t/app.log.1.gz:76 "));

    lab.input.write("t/other.log", numbered(80..90).as_bytes());
    assert_eq!(lab.ingest("t").await.rows, 10, "another file is not a duplicate");
    let replace = Ingest { replace: true, ..lab.job("t/app.log") };
    lab.kept.store.ingest(&replace, |_| ()).await.unwrap();
    assert_eq!(lab.numbers().await, counting(80..90));
}

#[tokio::test]
async fn a_table_or_text_may_grow_too() {
    let lab = Lab::new(&[("a.csv", b"n\n1\n2"), ("b.log", b"whole\nha")]);
    lab.ingest("").await;
    lab.input.write("a.csv", b"n\n1\n2\nthree\n");
    lab.input.write("b.log", b"whole\nhalf\n");
    assert_eq!(lab.ingest("").await.rows, 2);
    let sources = column(&lab.kept.chunks(&[]).await, "", Form::Source).await;
    assert_eq!(sources[4..], [r#"{"n":"three"}"#, r#"{"message":"half"}"#]);
}

#[tokio::test]
async fn bad_input_stops_it_or_is_set_aside() {
    let cut = gzip(numbered(0..20_000).as_bytes());
    let lines = [numbered(0..100).as_bytes(), b"{\"n\":\xff}\n"].concat();
    let lab =
        Lab::new(&[("t/a.json", &lines), ("t/b.csv", b"n,s\n100,x\n1,2,3\n"), ("t/c.json.gz", &cut[..cut.len() - 9])]);
    let refusal = lab.kept.store.ingest(&lab.job("t/a.json"), |_| ()).await.unwrap_err().to_string();
    assert!(refusal.contains("a.json:101 is not a record") && refusal.contains("--permissive"), "{refusal}");
    assert!(lab.files_in("_segments").is_empty() && lab.files_in("_manifests").is_empty());

    let ingested = lab.kept.store.ingest(&Ingest { permissive: true, ..lab.job("t") }, |_| ()).await.unwrap();
    assert_eq!((ingested.bad_lines, lab.numbers().await), (2, counting(0..101)));
    assert!(ingested.warnings[0].starts_with("t/c.json.gz was skipped"));
    let set_aside = ingested.set_aside.iter().flat_map(|file| fs::read(lab.kept.folder.path().join(file)).unwrap());
    assert_eq!(Vec::from_iter(set_aside), b"t/a.json:101\t{\"n\":\xff}\nt/b.csv:3\t1,2,3\n");
}

#[tokio::test]
async fn a_wrong_target_is_refused() {
    let lab = Lab::new(&[("a.json", b"{}")]);
    lab.kept.write("raw.json", b"{}");
    for (index, reason) in [("raw", "an index of raw files"), ("../t", "an index's name"), ("_t", "an index's name")] {
        let job = Ingest { index: index.into(), ..lab.job("a.json") };
        assert!(lab.kept.store.ingest(&job, |_| ()).await.unwrap_err().to_string().contains(reason));
    }
    let job = Ingest { mapping: Some(b"[".into()), ..lab.job("a.json") };
    assert!(lab.kept.store.ingest(&job, |_| ()).await.unwrap_err().to_string().contains("not a valid mapping"));
}

#[tokio::test]
async fn compaction_keeps_order_and_running_readers() {
    let lab = Lab::new(&[]);
    let mut early = Vec::new();
    for n in 0..8 {
        lab.input.write(&format!("{n}.json"), numbered(n..n + 1).as_bytes());
        lab.ingest(&format!("{n}.json")).await;
        if n == 6 {
            early = lab.kept.chunks(&[]).await;
        }
    }
    let merged = lab.kept.chunks(&[]).await;
    assert_eq!((early.len(), merged.len()), (7, 1));
    assert_eq!(placed(&merged).await[..7], placed(&early).await);
    assert_eq!(merged[0].sole_source_file(), None);

    // A week later, nothing can need the merged segments, the old manifests or what a killed writer left.
    let (mut manifests, live) = (lab.files_in("_manifests"), lab.kept.folder.path().join(merged[0].file()));
    manifests.sort();
    let mut last: serde_json::Value = serde_json::from_slice(&fs::read(&manifests[8]).unwrap()).unwrap();
    last["retired"].as_array_mut().unwrap().iter_mut().for_each(|retired| retired[1] = 0.into());
    fs::write(&manifests[8], last.to_string()).unwrap();
    lab.kept.write("t/_segments/orphan.parquet", b"cut");
    for file in manifests.iter().chain(&lab.files_in("_segments")) {
        let then = SystemTime::now() - Duration::from_secs(8 * 24 * 3600);
        fs::File::options().write(true).open(file).unwrap().set_modified(then).unwrap();
    }
    lab.ingest("0.json").await;
    assert_eq!((lab.files_in("_segments"), lab.files_in("_manifests")), (vec![live], manifests[8..].to_vec()));
    assert_eq!(lab.numbers().await, counting(0..8));
}

/// Each of some writers ingests the same files and some of its own, while a reader looks on.
pub async fn race(open: impl Fn() -> Store) {
    let input = Data::new(&[]);
    let path = |file: usize| input.folder.path().join(format!("f{file}.json")).to_str().unwrap().to_owned();
    (0..20).for_each(|file| fs::write(path(file), numbered(file * 2..file * 2 + 2)).unwrap());
    open().ingest(&job(&path(0)), |_| ()).await.unwrap();
    let writers = (1..4).map(|writer| {
        let (store, files) = (open(), Vec::from_iter((0..5).chain(writer * 5..writer * 5 + 5).map(path)));
        tokio::spawn(async move {
            for file in files {
                assert_eq!(store.ingest(&job(&file), |_| ()).await.unwrap().warnings, [""; 0]);
            }
        })
    });
    let (writers, reader) = (Vec::from_iter(writers), open());
    while !writers.iter().all(|writer| writer.is_finished()) {
        assert!(numbers_in(&reader).await.len().is_multiple_of(2));
    }
    futures::future::try_join_all(writers).await.unwrap();
    let mut numbers = numbers_in(&reader).await;
    numbers.sort_by_key(|n| n.parse::<u32>().unwrap());
    assert_eq!(numbers, counting(0..40));
}

async fn numbers_in(store: &Store) -> Vec<String> {
    let Ok(indices) = store
        .resolve(&["t"])
        .await
        .inspect_err(|error| assert!(matches!(error, leeway_storage::Error::NoIndex { .. }), "{error}"))
    else {
        return Vec::new();
    };
    column(&chunks(store.survey(&indices, &Demand::default(), false).await.unwrap()), "n", Form::Native).await
}

#[tokio::test(flavor = "multi_thread")]
async fn writers_at_once_lose_and_repeat_nothing() {
    let kept = tempfile::tempdir().unwrap();
    race(|| Store::open(kept.path().to_str().unwrap(), small_segments()).unwrap()).await;
}

const VICTIM_FILES: usize = 40;

/// Every tenth file takes several segments, and those between get compacted.
fn rows_before(file: usize) -> usize {
    file * 2 + file / 10 * 150
}

#[tokio::test]
#[ignore = "the process that `a_kill_loses_nothing` kills"]
async fn victim() {
    let (Ok(input), Ok(kept)) = (std::env::var("LEEWAY_TEST_INPUT"), std::env::var("LEEWAY_TEST_KEPT")) else { return };
    let store = Store::open(&kept, small_segments()).unwrap();
    for file in 0..VICTIM_FILES {
        store.ingest(&job(&format!("{input}/f{file}.json")), |_| ()).await.unwrap();
        println!("acknowledged {}", file + 1);
    }
}

/// `LEEWAY_TEST_KILLS` sets how many.
#[tokio::test]
async fn a_kill_loses_nothing() {
    let (mut lab, mut rng, mut files) = (Lab::new(&[]), StdRng::seed_from_u64(1), 0);
    for file in 0..VICTIM_FILES {
        lab.input.write(&format!("f{file}.json"), numbered(rows_before(file)..rows_before(file + 1)).as_bytes());
    }
    for _ in 0..std::env::var("LEEWAY_TEST_KILLS").map_or(20, |kills| kills.parse().unwrap()) {
        let mut victim = Command::new(std::env::current_exe().unwrap());
        victim.args(["--ignored", "--exact", "--nocapture", "ingest::victim"]).stdout(Stdio::piped());
        victim.env("LEEWAY_TEST_INPUT", lab.input.folder.path()).env("LEEWAY_TEST_KEPT", lab.kept.folder.path());
        let mut victim = victim.spawn().unwrap();
        let lines = BufReader::new(victim.stdout.take().unwrap()).lines().map_while(Result::ok);
        let mut acknowledged = lines.filter_map(|line| line.split_once("acknowledged ")?.1.parse::<usize>().ok());
        let reached = acknowledged.find(|count| *count >= files).expect("it carries on after a kill");
        std::thread::sleep(Duration::from_micros(rng.random_range(0..30_000)));
        victim.kill().unwrap();
        victim.wait().unwrap();

        let (reached, numbers) = (acknowledged.last().unwrap_or(reached), numbers_in(&lab.kept.store).await);
        files = (reached..=VICTIM_FILES).find(|file| rows_before(*file) == numbers.len()).expect("only whole files");
        assert_eq!(numbers, counting(0..numbers.len()));
        if files == VICTIM_FILES {
            (lab.kept, files) = (Data::with(&[], small_segments()), 0);
        }
    }
}

#[tokio::test]
async fn version_1_is_still_read() {
    let open =
        |folder| Store::open(&format!("{}/tests/version-1/{folder}", env!("CARGO_MANIFEST_DIR")), Options::default());
    let mut found = Vec::new();
    for store in [open("raw").unwrap(), open("ingested").unwrap()] {
        let survey = store.survey(&store.resolve(&["logs"]).await.unwrap(), &everything(), false).await.unwrap();
        let (schema, chunks) = (survey.indices[0].schema.clone(), chunks(survey));
        let mut values = vec![placed(&chunks).await];
        for path in schema.profiles.keys() {
            values.push(column(&chunks, path, Form::Native).await);
        }
        found.push((schema, values));
    }
    assert_eq!((found[0].1[0].len(), &found[0]), (4, &found[1]));
}

#[tokio::test]
async fn a_newer_version_is_refused() {
    let lab = Lab::new(&[("a.json", b"{}")]);
    lab.kept.write("t/_manifests/00000000000000000001.json", br#"{"version":2,"segments":7}"#);
    let reading = lab.kept.store.resolve(&["t"]).await.unwrap_err();
    let writing = lab.kept.store.ingest(&lab.job("a.json"), |_| ()).await.unwrap_err();
    assert!(reading.to_string().ends_with("it has format version 2, and this Leeway knows only up to 1"));
    assert_eq!(reading, writing);
}
