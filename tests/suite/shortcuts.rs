//! The engine's shortcuts change no row: pruning, dictionaries, dynamic filters, filters moved below joins, and
//! sliding windows. Each is held against the plan without it, or against a loop over the rows.

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use regex::Regex;
use serde_json::{Value, json};

use crate::lab::{Lab, Order, Way, shown};

/// Many small files, each with a range of its own in most fields, so that bounds can tell them apart.
pub fn write_index(lab: &mut Lab, rng: &mut StdRng, index: &str, files: i64) -> Vec<Value> {
    let mut all = Vec::new();
    for file in 0..files {
        let (base, drifted, gaps) =
            (rng.random_range(0..40), rng.random_bool(0.2), rng.random_range(0..3) as f64 / 4.0);
        let rows = (0..rng.random_range(1..60)).map(|row| {
            let v = base + rng.random_range(0..5);
            let mut document = json!({
                "n": file * 100 + row,
                "k": base / 4 + rng.random_range(0..3),
                "s": (["", "a", "b", "a text too long to be inlined"].choose(rng)),
                "d": f64::from(base + rng.random_range(0..8)) / 2.0 + 0.25,
                "t": format!("2026-03-01T{:02}:{:02}:00Z", base / 2, rng.random_range(0..60)),
                "e": 1_772_323_200_i64 * [1, 1000][file as usize % 2] + i64::from(v),
                "v": if file % 5 == 3 { Some(json!(v.to_string())) } else if drifted { [json!(v.to_string()), json!("n/a"), json!(0.5)].choose(rng).cloned() } else { Some(json!(v)) },
            });
            for field in ["k", "s", "d", "t", "v"].into_iter().filter(|_| row > 0 && rng.random_bool(gaps)) {
                document[field] = Value::Null;
            }
            document
        });
        let rows = rows.collect_vec();
        lab.folder().write(&format!("{index}/{file:02}.ndjson"), rows.iter().map(|row| format!("{row}\n")).join(""));
        all.extend(rows);
    }
    all
}

pub fn pick<'a>(rng: &mut StdRng, choices: &[&'a str]) -> &'a str {
    choices.choose(rng).unwrap()
}

pub fn predicate(rng: &mut StdRng, depth: u32) -> String {
    let (op, number) = (pick(rng, &["=", "!=", "<", "<=", ">", ">="]), rng.random_range(0..45));
    match rng.random_range(0..if depth == 0 { 9 } else { 12 }) {
        0 => format!("k {op} {}", number / 4),
        1 => format!("v {op} {number}"),
        2 => format!("d {op} {}.25", number / 2),
        3 => format!("s {op} '{}'", pick(rng, &["", "a", "b"])),
        4 => format!("t {op} '2026-03-01 {:02}:30:00'", number / 2),
        5 => format!("k in ({}, {})", number / 4, number / 5),
        6 => format!("isnull({})", pick(rng, &["k", "s", "t", "v"])),
        7 => format!("v + 1 {op} {number}"),
        8 => format!("like(_file, '%{}%')", number % 10),
        9 => format!("not ({})", predicate(rng, depth - 1)),
        _ => format!("({} {} {})", predicate(rng, depth - 1), pick(rng, &["and", "or"]), predicate(rng, depth - 1)),
    }
}

pub fn ending(rng: &mut StdRng) -> String {
    let [a, b] = [(); 2].map(|()| pick(rng, &["k", "s", "d", "t", "v", "e"]));
    let ([up, down], count) = ([(); 2].map(|()| pick(rng, &["+", "-"])), rng.random_range(1..40));
    match rng.random_range(0..11) {
        10 => format!("stats count(), min({a}) as least, max({b}) as most, sum(v), first(n)"),
        0 => format!("head {count} from {}", count / 3),
        1 => format!("sort {up}{a} | head {count}"),
        2 => format!("sort {up}{a}, {down}{b} | head {count}"),
        3 => format!(
            "stats count(), sum(v), avg(d), max(t), first(n), values(s) by {}",
            [a, b].iter().unique().join(", ")
        ),
        4 => format!("stats min({a}) as least, max({b}) as most"),
        5 => format!("stats dc({a}) as distinct_values by {b}"),
        6 => format!("dedup {} {} | fields n", count % 3 + 1, [a, b].iter().unique().join(", ")),
        7 => format!("stats count() by span(t, {count}m), {}", pick(rng, &["k", "s"])),
        8 => format!("where e > '2026-03-01 00:00:{count:02}' | fields n"),
        _ => format!("eval x = concat(s, '!'), y = v * 2 | sort {up}x, {down}y | head {count} | fields n, x, y"),
    }
}

fn lines(lab: &mut Lab, query: &str) -> Vec<String> {
    let outcome = lab.run(Way::Plain, &[query]);
    outcome.unwrap_or_else(|error| panic!("{query}\n{error}")).table.rows.iter().map(|row| row.join(" ")).collect()
}

fn cell(value: Option<i64>) -> String {
    value.map_or("null".into(), |value| value.to_string())
}

#[test]
fn a_scan_gives_the_rows_of_a_plain_read() {
    let (mut lab, rng) = (Lab::default(), &mut StdRng::seed_from_u64(1));
    write_index(&mut lab, rng, "logs", 12);
    for _ in 0..200 {
        let filters = (0..rng.random_range(0..3)).map(|_| format!("where {} | ", predicate(rng, 2))).join("");
        let query = format!("SET ppl.query.permissive=true; source=logs | {filters}{}", ending(rng));
        let plain = lab.run(Way::NoPushdown, &[&query]);
        for way in [Way::Plain, Way::ManyThreads] {
            let fast = lab.run(way, &[&query]);
            let same =
                matches!((&plain, &fast), (Ok(plain), Ok(fast)) if plain.table.equals(&fast.table, Order::Fixed));
            assert!(same, "{query}\n{}\n{way:?}:\n{}", shown(&plain), shown(&fast));
        }
    }
}

/// Of `explain analyze`.
fn chunks_read(lab: &mut Lab, way: Way, query: &str) -> usize {
    let text = shown(&lab.run(way, &[format!("explain analyze {query}")]));
    Regex::new(r"chunks_read=(\d+)").unwrap().captures(&text).unwrap_or_else(|| panic!("{text}"))[1].parse().unwrap()
}

#[test]
fn numbers_that_drifted_to_text_still_have_bounds() {
    let mut lab = Lab::default();
    for (file, quote) in ["", "\"", "", "\""].into_iter().enumerate() {
        let lines = (0..50).map(|row| format!("{{\"n\":{quote}{}{quote}}}\n", file * 500 + row)).join("");
        lab.folder().write(&format!("logs/{file}.ndjson"), lines);
    }
    let query = "source=logs | where n > 548 and n < 900";
    assert_eq!((lines(&mut lab, query), chunks_read(&mut lab, Way::Plain, query)), (vec!["\"549\"".into()], 1));
    let query = "source=logs | sort n | head 1";
    assert_eq!((lines(&mut lab, query), chunks_read(&mut lab, Way::OneThread, query)), (vec!["\"0\"".into()], 1));
}

#[test]
fn a_bloom_filter_skips_the_segments_that_lack_an_id_and_no_other() {
    let (mut lab, rng) = (Lab::default(), &mut StdRng::seed_from_u64(3));
    let ids = (0..5000).map(|_| rng.random_range(1_i64 << 40..1 << 50)).collect_vec();
    lab.folder().write("logs.ndjson", ids.iter().map(|id| format!("{{\"id\":\"x{id:x}\",\"n\":{id}}}\n")).join(""));
    let mut read_in_vain = 0;
    for id in &ids[..5] {
        for (test, absent) in [
            (format!("id = 'x{id:x}'"), format!("id = 'x{:x}'", id + 1)),
            (format!("n in (1, {id})"), format!("n in (1, {})", id + 1)),
            (format!("cast(n as string) = '{id}'"), "n = 1".into()),
        ] {
            let found = lab.run(Way::Ingested, &[format!("source=logs | where {test} | fields n")]).unwrap();
            assert_eq!(found.table.rows, [[id.to_string()]], "{test}");
            read_in_vain += chunks_read(&mut lab, Way::Ingested, &format!("source=logs | where {absent}"));
        }
    }
    assert!(read_in_vain <= 2, "{read_in_vain} of 15");
}

#[test]
fn a_join_gives_the_pairs_of_two_loops() {
    let (mut lab, rng) = (Lab::default(), &mut StdRng::seed_from_u64(2));
    let indices =
        [("large", write_index(&mut lab, rng, "large", 5)), ("small", write_index(&mut lab, rng, "small", 2))];
    for _ in 0..80 {
        let flip = rng.random_range(0..2);
        let ((left_name, left), (right_name, right)) = (&indices[flip], &indices[1 - flip]);
        let kind = pick(rng, &["inner", "left", "right", "full", "semi", "anti"]);
        let [on_left, on_right, after] = [(); 3].map(|()| rng.random_range(0..300));
        let (keyed, top) = (rng.random_bool(0.8), rng.random_bool(0.3));
        let one_sided = matches!(kind, "semi" | "anti");
        let filtered = if one_sided { "ln" } else { pick(rng, &["ln", "rn"]) };
        let query = format!(
            "source={left_name} | eval ln = n, lk = k | fields ln, lk \
             | {kind} join max=0 on lk {} rk and ln >= {on_left} - 150 and rn <= {on_right} \
               [ source={right_name} | eval rn = n, rk = k | fields rn, rk ] \
             | where {filtered} < {after} or isnull({filtered}) {} | fields ln{}",
            if keyed { "=" } else { "<" },
            if top { "| sort - ln | head 5" } else { "" },
            if one_sided || top { "" } else { ", rn" },
        );

        let n = |row: &Value| row["n"].as_i64();
        let matches = |l: &Value, r: &Value| {
            let keys = l["k"].as_i64().zip(r["k"].as_i64()).is_some_and(|(l, r)| if keyed { l == r } else { l < r });
            keys && n(l) >= Some(on_left - 150) && n(r) <= Some(on_right)
        };
        let matched = |l: &&Value| right.iter().any(|r| matches(l, r));
        let mut pairs = Vec::new();
        if !one_sided {
            pairs
                .extend(left.iter().cartesian_product(right).filter(|(l, r)| matches(l, r)).map(|(l, r)| (n(l), n(r))));
        }
        if matches!(kind, "left" | "full" | "semi" | "anti") {
            pairs.extend(left.iter().filter(|l| matched(l) == (kind == "semi")).map(|l| (n(l), None)));
        }
        if matches!(kind, "right" | "full") {
            pairs.extend(right.iter().filter(|r| !left.iter().any(|l| matches(l, r))).map(|r| (None, n(r))));
        }
        pairs.retain(|(l, r)| *if filtered == "ln" { l } else { r } < Some(after));
        // Rows come by the left side's order, then the right's, and those that only the right has come last.
        pairs.sort_by_key(|(l, r)| (l.is_none(), *l, *r));
        if top {
            pairs = pairs.into_iter().sorted().rev().take(5).collect();
        }
        let expected =
            pairs.into_iter().map(|(l, r)| if one_sided || top { cell(l) } else { format!("{} {}", cell(l), cell(r)) });
        assert_eq!(lines(&mut lab, &query), expected.collect_vec(), "{query}");
    }
}

#[test]
fn a_window_gives_what_each_frame_holds() {
    let (mut lab, rng) = (Lab::default(), &mut StdRng::seed_from_u64(3));
    let rows = write_index(&mut lab, rng, "logs", 6);
    for (width, current, by) in itertools::iproduct!([0, 1, 2, 7], [true, false], ["", "by s"]) {
        let query = format!(
            "source=logs | streamstats window={width} current={current} global=false \
               count(k) as a, sum(k) as b, min(k) as c, max(k) as x, dc(k) as y, percentile(k, 30) as z {by} \
             | fields a, b, c, x, y, z"
        );
        let expected = rows.iter().enumerate().map(|(at, row)| {
            let earlier = rows[..at + usize::from(current)].iter().rev();
            let frame = earlier.filter(|other| by.is_empty() || other["s"] == row["s"]);
            let frame = frame.take(if width == 0 { usize::MAX } else { width });
            let values = frame.filter_map(|row| row["k"].as_i64()).sorted().collect_vec();
            let (count, distinct) = (values.len() as i64, values.iter().dedup().count() as i64);
            let (least, most) = (values.first().copied(), values.last().copied());
            let percentile = values.get((count as f64 * 0.3) as usize).copied();
            let sum = least.map(|_| values.iter().sum());
            [Some(count), sum, least, most, Some(distinct), percentile].map(cell).join(" ")
        });
        assert_eq!(lines(&mut lab, &query), expected.collect_vec(), "{query}");
    }
}
