//! Workers change no answer, whatever becomes of them or of the filters that pass between them.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_cluster::{Cluster, Secret, WorkerConfig};
use leeway_engine::remote::{Constraint, Failure, Filters, Task, Workers};
use leeway_engine::{Engine, Error, ErrorKind, Results, Target};
use rand::prelude::*;
use regex::Regex;

use crate::lab::{Lab, Order, Outcome, RUNTIME, RunningWorker, Way, cluster, open, reach, run_on, shown};
use crate::shortcuts::{ending, pick, predicate, write_index};

const ALWAYS: &str = "SET distribute=always; ";
/// So many that each worker has some, whatever its port.
const FILES: usize = 40;

/// `n` counts the rows in source order. `v` is `n`, but for the third row of each file.
fn numbered(rows: usize) -> Lab {
    let mut lab = Lab::default();
    for file in 0..FILES {
        let lines = (file * rows..(file + 1) * rows).map(|n| match n % rows {
            2 => format!("{{\"n\":{n},\"v\":\"n/a\"}}\n"),
            _ => format!("{{\"n\":{n},\"v\":{n}}}\n"),
        });
        lab.folder().write(&format!("logs/{file:02}.ndjson"), lines.collect::<String>());
    }
    lab
}

fn workers(lab: &mut Lab) -> Vec<RunningWorker> {
    (0..2).map(|_| RunningWorker::start(lab.folder().path(), WorkerConfig::default())).collect()
}

fn coordinator(lab: &mut Lab, workers: Arc<dyn Workers>) -> Engine {
    open(lab.folder().path(), 2).with_workers(workers)
}

fn always(engine: &Engine, query: &str) -> Outcome {
    run_on(engine, &format!("{ALWAYS}{query}"))
}

fn failure(outcome: Outcome) -> Error {
    outcome.map(|answer| answer.table.to_string()).unwrap_err()
}

fn assert_same(expected: &Outcome, found: &Outcome, order: Order, what: &str) {
    let same = matches!((expected, found), (Ok(expected), Ok(found)) if expected.table.equals(&found.table, order));
    assert!(same, "{what}\n{}\nbut on workers:\n{}", shown(expected), shown(found));
}

/// The sum of a count over the workers, in the text of `explain analyze`.
fn total(outcome: Outcome, count: &str) -> usize {
    let (text, pattern) = (shown(&outcome), Regex::new(&format!(r"grpc://.* {count}=(\d+)")).unwrap());
    assert!(pattern.is_match(&text), "{text}");
    pattern.captures_iter(&text).map(|found| found[1].parse::<usize>().unwrap()).sum()
}

/// Far more rows than the buffers on their way can hold, of which the first have arrived.
fn flood(engine: &Engine) -> Results {
    let query =
        format!("{ALWAYS}source=logs | eval text = sha2(cast(n as string), 512) | eval text = concat(text, text)");
    RUNTIME.block_on(async {
        let mut results = engine.prepare(&query, &engine.session(), &[]).await.unwrap().execute().unwrap();
        results.next().await.unwrap().unwrap();
        results
    })
}

/// Stands between a query's filters and each task's, and drops, delays, repeats and reorders their updates.
struct Unreliable(Arc<Cluster>, AtomicU64);

impl Workers for Unreliable {
    fn names(&self) -> Vec<String> {
        self.0.names()
    }

    fn run(self: Arc<Self>, mut task: Task) -> BoxFuture<'static, Result<(), Failure>> {
        let mut rng = StdRng::seed_from_u64(self.1.fetch_add(1, Ordering::Relaxed));
        let (query, own) = (std::mem::take(&mut task.filters), task.filters.clone());
        let routes = task.subscribed.iter().map(|id| (*id, &query, &own));
        let routes = routes.chain(task.published.iter().map(|id| (*id, &own, &query))).map(|(id, from, to)| {
            let to = to.clone();
            stream::iter(from.current(id)).chain(from.changes(id)).map(move |update| (id, update, to.clone()))
        });
        let mut updates = stream::select_all(routes).chain(stream::pending());
        let meddle = async move {
            let mut seen: Vec<(u32, Arc<Constraint>, Filters)> = Vec::new();
            while let Some(update) = updates.next().await {
                seen.push(update);
                for _ in 0..rng.random_range(0..3) {
                    tokio::time::sleep(Duration::from_millis(rng.random_range(0..2))).await;
                    let (id, update, to) = seen.choose(&mut rng).unwrap();
                    to.publish(*id, Constraint::clone(update));
                }
            }
        };
        let run = self.0.clone().run(task);
        Box::pin(async move {
            tokio::select! {
                outcome = run => outcome,
                () = meddle => unreachable!(),
            }
        })
    }
}

fn join(rng: &mut StdRng) -> String {
    let [left, right] = *[["large", "small"], ["small", "large"]].choose(rng).unwrap();
    let (kind, key) =
        (pick(rng, &["inner", "left", "right", "full", "semi", "anti"]), pick(rng, &["k", "s", "t", "n"]));
    let last = if matches!(kind, "semi" | "anti") { "ln" } else { "rn" };
    format!(
        "source={left} | where {} | eval ln = n, lk = {key} | fields ln, lk | {kind} join max=0 on lk = rk \
         [ source={right} | where {} | eval rn = n, rk = {key} | fields rn, rk ] | sort - ln, {last} {}",
        predicate(rng, 1),
        predicate(rng, 1),
        pick(rng, &["", "| head 7"]),
    )
}

#[test]
fn filters_that_are_off_local_remote_or_unreliable_give_the_same_rows() {
    let (mut lab, rng) = (Lab::default(), &mut StdRng::seed_from_u64(5));
    write_index(&mut lab, rng, "large", 16);
    write_index(&mut lab, rng, "small", 3);
    let workers = workers(&mut lab);
    let reliable = coordinator(&mut lab, reach(&workers));
    let unreliable = coordinator(&mut lab, Arc::new(Unreliable(reach(&workers), AtomicU64::default())));
    for round in 0..120 {
        let query = match round % 2 {
            0 => join(rng),
            _ => format!("source=large | where {} | {}", predicate(rng, 1), ending(rng)),
        };
        let query = format!("SET ppl.query.permissive=true; {query}");
        let expected = lab.run(Way::NoPushdown, &[&query]);
        for (engine, scope) in
            [(&reliable, "off"), (&reliable, "local"), (&reliable, "remote"), (&unreliable, "remote")]
        {
            let query = format!("SET dynamic_filters={scope}; {query}");
            assert_same(&expected, &always(engine, &query), Order::Fixed, &query);
        }
    }
}

#[test]
fn a_join_s_keys_reach_the_workers_only_if_filters_are_remote() {
    let mut lab = numbered(50);
    lab.folder().write("wanted.ndjson", "{\"w\":120}\n{\"w\":1900}\n");
    let workers = workers(&mut lab);
    let engine = coordinator(&mut lab, reach(&workers));
    let explained = |scope| {
        let query = "explain analyze source=logs | join on n = w [ source=wanted ] | stats count()";
        always(&engine, &format!("SET dynamic_filters={scope}; {query}"))
    };
    assert_eq!(total(explained("remote"), "files_skipped"), FILES - 2);
    assert_eq!(total(explained("remote"), "updates_received"), 2);
    assert_eq!(total(explained("local"), "files_skipped"), 0);
    assert_eq!(total(explained("local"), "updates_received"), 0);
}

/// Starts a task only when the one before it has ended.
struct InTurn(Arc<Cluster>, tokio::sync::Mutex<()>);

impl Workers for InTurn {
    fn names(&self) -> Vec<String> {
        self.0.names()
    }

    fn run(self: Arc<Self>, task: Task) -> BoxFuture<'static, Result<(), Failure>> {
        Box::pin(async move {
            let _turn = self.1.lock().await;
            self.0.clone().run(task).await
        })
    }
}

#[test]
fn a_worker_s_cutoff_reaches_the_others_only_if_filters_are_remote() {
    let mut lab = numbered(50);
    let workers = workers(&mut lab);
    let engine = coordinator(&mut lab, Arc::new(InTurn(reach(&workers), Default::default())));
    let explained = |scope| {
        always(&engine, &format!("SET dynamic_filters={scope}; explain analyze source=logs | sort - n | head 3"))
    };
    assert!(total(explained("remote"), "updates_sent") >= 1);
    assert!(total(explained("remote"), "updates_received") >= 1);
    assert_eq!(total(explained("local"), "updates_sent") + total(explained("local"), "updates_received"), 0);
}

#[test]
fn warnings_and_errors_are_those_of_one_process() {
    let mut lab = numbered(5);
    for rest in [
        "eval x = v + 1 | stats sum(x)",
        "eval x = v + 1 | stats max(x), min(v * 2) by n",
        "eval x = v + 1 | fields x",
        "eval x = v + 1 | head 8",
        "eval x = v + 1 | sort - n | head 8",
    ] {
        let query = format!("SET ppl.query.permissive=true; source=logs | {rest}");
        let [here, there] = [Way::Plain, Way::Workers].map(|way| lab.run(way, &[&query]).unwrap().warnings);
        assert!(here.iter().any(|warning| warning.example.as_ref().is_some_and(|at| at.ends_with(".ndjson:3"))));
        assert_eq!(here, there, "{query}");
    }
    let query = ["source=logs | where n < 5 | eval x = v + 1"];
    let [here, there] = [Way::Plain, Way::Workers].map(|way| failure(lab.run(way, &query)));
    assert_eq!((ErrorKind::Invalid, here.message), (there.kind, there.message));

    // One worker's first rows hold a bad value, but the first of all do not.
    for rest in ["head 2", "sort - n | head 2"] {
        let query = format!("source=logs | eval x = v + 1 | where n < 3 or n % 5 = 2 and n < 150 or n > 197 | {rest}");
        assert_same(&lab.run(Way::Plain, &[&query]), &lab.run(Way::Workers, &[&query]), Order::Fixed, &query);
    }
    // Nor does a filter fail in a file that `head` never comes to.
    let query = "source=logs | where n > 49 or n % 5 != 2 | where v + 1 > 0 | head 30";
    assert_same(&lab.run(Way::Plain, &[query]), &lab.run(Way::Workers, &[query]), Order::Fixed, query);
}

#[test]
fn auto_keeps_a_small_scan_here_and_a_file_stays_with_its_worker() {
    let mut lab = numbered(5);
    let workers = workers(&mut lab);
    let engine = coordinator(&mut lab, reach(&workers));
    assert!(!shown(&run_on(&engine, "explain source=logs | stats sum(n)")).contains("grpc://"));
    let query = "explain analyze source=logs | stats sum(n)";
    assert!(total(always(&engine, query), "bytes_read") > 0);
    assert_eq!(total(always(&coordinator(&mut lab, reach(&workers)), query), "bytes_read"), 0);
}

#[test]
fn a_query_runs_again_without_a_dead_or_hung_worker() {
    let mut lab = numbered(5);
    let (mut workers, hung) = (workers(&mut lab), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut names = workers.iter().map(|worker| worker.url.clone()).collect_vec();
    names.push(format!("grpc://{}", hung.local_addr().unwrap()));
    let engine = coordinator(&mut lab, cluster(names.clone(), Secret::default(), Some(Duration::from_secs(2))));
    let query = "SET ppl.query.permissive=true; source=logs | stats count(), sum(v)";
    let expected = lab.run(Way::Plain, &[query]);

    workers.pop();
    let found = always(&engine, query);
    assert_same(&expected, &found, Order::Fixed, query);
    assert_eq!(found.unwrap().warnings, expected.as_ref().unwrap().warnings);

    drop((workers, hung));
    let error = failure(always(&engine, query));
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.contains(&names[0]), "{error}");
}

#[test]
fn a_worker_that_dies_after_the_first_row_fails_the_query_by_name() {
    let mut lab = numbered(10_000);
    let mut workers = workers(&mut lab);
    let results = flood(&coordinator(&mut lab, reach(&workers)));
    let name = workers.pop().unwrap().url;
    let error = RUNTIME.block_on(results.try_for_each(async |_| Ok(()))).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.contains(&name), "{error}");
}

#[test]
fn a_cancelled_query_leaves_no_task() {
    let mut lab = numbered(10_000);
    let workers = workers(&mut lab);
    let results = flood(&coordinator(&mut lab, reach(&workers)));
    let tasks = || workers.iter().map(|worker| (worker.task_count)()).sum::<usize>();
    assert!(tasks() > 0);
    drop(results);
    assert!((0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        tasks() == 0
    }));
}

#[test]
fn a_worker_with_a_secret_refuses_others() {
    let (mut lab, secret) = (numbered(5), |text| Secret::new(text).unwrap());
    let config = WorkerConfig { secret: secret(Some("the worker's own secret")), ..WorkerConfig::default() };
    let worker = RunningWorker::start(lab.folder().path(), config);
    let mut ask = |text| {
        let engine = coordinator(&mut lab, cluster(vec![worker.url.clone()], secret(text), None));
        always(&engine, "source=logs | stats count()")
    };
    assert_eq!(ask(Some("the worker's own secret")).unwrap().table.rows, [["200"]]);
    for wrong in [None, Some("another secret altogether")] {
        assert!(failure(ask(wrong)).message.contains("cluster_secret"));
    }
}

#[test]
fn workers_are_found_by_a_dns_name() {
    let mut lab = numbered(5);
    let worker = RunningWorker::start(lab.folder().path(), WorkerConfig::default());
    let cluster = cluster(vec![worker.url.replace("grpc://127.0.0.1", "dns://localhost")], Secret::default(), None);
    assert!(cluster.names().contains(&worker.url));
}

#[test]
fn a_worker_reads_no_file_beside_its_data() {
    let mut lab = Lab::default();
    lab.folder().write("shared.ndjson", "{\"n\":1}\n");
    lab.folder().write("private.ndjson", "{\"n\":2}\n");
    let workers = [RunningWorker::start(&lab.folder().path().join("shared.ndjson"), WorkerConfig::default())];
    let engine = coordinator(&mut lab, reach(&workers));
    assert_eq!(always(&engine, "source=shared").unwrap().table.rows, [["1"]]);
    assert!(failure(always(&engine, "source=private")).message.contains("not part of this process's data"));
}

#[test]
fn a_saved_plan_names_its_functions_and_is_refused_if_damaged() {
    let mut lab = numbered(5);
    let engine = open(lab.folder().path(), 2);
    let query = "source=logs | where abs(n - 7) < 2 | stats sum(n)";
    let bytes = lab.compile(query, Target::DataFusion);
    let text = String::from_utf8_lossy(&bytes).into_owned();
    assert!(text.contains("abs") && !text.contains("source="));
    let run = |bytes: &[u8]| RUNTIME.block_on(async { engine.run_saved(bytes)?.try_collect::<Vec<_>>().await });
    assert_eq!(run(&bytes).unwrap().len(), 1);
    assert_eq!(run(&bytes[..bytes.len() / 2]).unwrap_err().kind, ErrorKind::Invalid);

    let mut outside = bytes.clone();
    let name = bytes.windows(7).position(|window| window == b"logs/01").unwrap();
    outside[name..name + 7].copy_from_slice(b"../../x");
    assert!(run(&outside).unwrap_err().message.contains(".."));
}
