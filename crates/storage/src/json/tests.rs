use std::fmt::Write;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, TimeUnit};
use arrow::util::display::array_value_to_string;
use leeway_values::{Kinds, Value};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::*;

fn request(columns: &[(&str, Form)]) -> Request {
    let columns = columns.iter().map(|(path, form)| (path.to_string(), *form)).collect();
    Request { columns, profile_all: true, ..Request::default() }
}

fn read(request: &Request, text: impl AsRef<[u8]>) -> Parsed {
    let mut reader = Reader::new(request);
    reader.feed(text.as_ref());
    reader.finish().unwrap()
}

/// A column's values with a bar between them, and `~` for null.
pub fn shown(values: &ArrayRef) -> String {
    let nulls = values.logical_nulls();
    values.to_data().validate_full().unwrap();
    let show = |row| match values.as_binary_view_opt() {
        _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => "~".into(),
        Some(any) => String::from_utf8(any.value(row).into()).unwrap(),
        None => array_value_to_string(values, row).unwrap(),
    };
    (0..values.len()).map(show).collect::<Vec<_>>().join("|")
}

/// The column of documents whose `a` has each of the `values`, which have bars between them.
fn column_of(values: &str, form: Form) -> Column {
    let text: String = values.split('|').map(|value| format!("{{\"a\":{value}}}\n")).collect();
    read(&request(&[("a", form)]), text).columns.remove(0)
}

#[test]
fn a_column_takes_the_type_of_its_values() {
    let timestamp = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
    for (values, ty, expected) in [
        ("null|null", DataType::Null, "~|~"),
        ("null|12345678|-0|-9223372036854775808", DataType::Int64, "~|12345678|0|-9223372036854775808"),
        ("1|null|2.50|1e2|3", DataType::Float64, "1.0|~|2.5|100.0|3.0"),
        ("true|false|null", DataType::Boolean, "true|false|~"),
        (r#""2026-03-01T01:00:00\u002b01:00""#, timestamp, "2026-03-01T00:00:00Z"),
        (r#""2026-03-01 01:00"|null|"soon""#, DataType::Utf8View, "2026-03-01 01:00|~|soon"),
        (r#""a\"\u00e9\ud83d\ude00"|"\ud83dx\ude00"|"""#, DataType::Utf8View, "a\"é😀|\u{fffd}x\u{fffd}|"),
        (r#"-0|null|2.50|"-"|true"#, DataType::BinaryView, r#"-0|~|2.50|"-|true"#),
        (r#""a string of some length"|null|7"#, DataType::BinaryView, r#""a string of some length|~|7"#),
        ("0.5|9007199254740993|1e999", DataType::BinaryView, "0.5|9007199254740993|1e999"),
        (r#"[ 1.0, "\u0041" ]|{"x":1, "y":{}, "x":2}"#, DataType::BinaryView, r#"[1.0,"A"]|{"x":2,"y":{}}"#),
    ] {
        let column = column_of(values, Form::Native);
        assert_eq!((column.values.data_type(), shown(&column.values).as_str()), (&ty, expected));
    }
    assert_eq!(shown(&column_of("0|-0", Form::Verbatim).values), "0|-0");
    assert_eq!(shown(&column_of("2.50", Form::Verbatim).values), "2.50");
    assert_eq!(shown(&column_of(r#""2026-03-01 01:00""#, Form::Verbatim).values), "2026-03-01 01:00");
    let bounds = column_of("3|null|-2", Form::Native).bounds;
    assert_eq!((bounds.range, bounds.nulls), (Some((Value::Integer(-2), Value::Integer(3))), 1));
}

#[test]
fn a_path_is_found_however_it_is_written() {
    let text = r#"{"a":{"b":1}}
{"a.b":2,"a":"own"}
{"\u0061":{"b":3},"a.c":0}
{"a":{"b":"gone","d":1},"a":{"b":4}}
{"a":{"b":"gone"},"a.b":5}
{"a":[{"b":6},{"b":null},[{"b":[7,[8]]}]]}
{"a":[{"b":[]}]}
"#;
    let forms = [("a.b", Form::Native), ("a", Form::HasObject), ("a", Form::Object), ("a", Form::Native)];
    let parsed = read(&request(&forms), text);
    assert_eq!(shown(&parsed.columns[0].values), "1|2|3|4|5|[6,7,8]|~");
    assert_eq!(shown(&parsed.columns[1].values), "true|true|true|true|true|false|false");
    assert_eq!(shown(&parsed.columns[2].values), r#"{"b":1}|{"b":2}|{"b":3,"c":0}|{"b":4}|{"b":5}|~|~"#);
    assert!(shown(&parsed.columns[3].values).starts_with(r#"{"b":1}|"own|{"b":3}|{"b":4}|"#));
    assert_eq!(Vec::from_iter(parsed.profiles.keys()), ["a", "a.b", "a.c"]);
    assert_eq!(parsed.profiles["a"].values, Kinds::OBJECT | Kinds::DOTTED | Kinds::TEXT | Kinds::ARRAY);
    let numbers_and_arrays = Kinds::NUMBER | Kinds::ARRAY;
    let expected = Profile { values: numbers_and_arrays, elements: numbers_and_arrays, direct: true, repeated: true };
    assert_eq!(parsed.profiles["a.b"], expected);
}

#[test]
fn bad_lines_leave_no_trace() {
    let text = b"{\"a\":1}\r\n\n{\"a\":\"x\",\"b\":01}\n[1]\n{\"a\":\"\xff\"}\n  {\"a\":2} ";
    let request = request(&[("a", Form::Native), ("", Form::Source)]);
    let parsed = read(&request, text);
    assert_eq!(shown(&parsed.columns[0].values), "1|2");
    assert_eq!(shown(&parsed.columns[1].values), r#"{"a":1}|{"a":2}"#);
    assert_eq!(Vec::from_iter(parsed.profiles.keys()), ["a"]);
    assert_eq!((parsed.lines.count, parsed.lines.line_of(0), parsed.lines.line_of(1)), (6, 0, 5));
    let bad = parsed.bad.unwrap();
    assert_eq!((bad.lines, bad.text.as_str()), (vec![2, 3, 4], r#"{"a":"x","b":01}"#));

    let mut reader = Reader::new(&request);
    reader.select(&[1], &parsed.lines);
    text.split_inclusive(|byte| *byte == b'\n').for_each(|line| reader.feed(line));
    assert_eq!(shown(&reader.finish().unwrap().columns[0].values), "2");
}

#[test]
fn limits_are_kept() {
    let nested = |depth: usize| format!("{{\"a\":{}{}}}\n", "[".repeat(depth - 1), "]".repeat(depth - 1));
    let parsed = read(&request(&[("a", Form::Native)]), nested(MAX_DEPTH) + &nested(MAX_DEPTH + 1) + &nested(100_000));
    assert_eq!((parsed.rows, parsed.bad.unwrap().reason.as_str()), (1, "it nests more than 128 levels deep"));

    let many_keys: String = (0..70_000).map(|key| format!("{{\"k{key}\":1}}\n")).collect();
    assert_eq!(read(&request(&[]), many_keys).profiles.len(), 70_000);

    let mut reader = Reader::new(&request(&[]));
    reader.feed(format!("{{\"{}\":1}}\n", format!("{}.", "k".repeat(1_000)).repeat(1_000)).as_bytes());
    assert_eq!(reader.finish().unwrap_err(), TooManyKeys);
    reader.feed(b"{}");
    assert_eq!(reader.finish().unwrap().rows, 1);
}

#[test]
fn ordinary_lines_stay_on_the_fast_path() {
    let mut reader = Reader::new(&request(&[("a.b", Form::Native)]));
    reader.feed(
        b"{}\n{\"a\": [{\"b\": -1.5e3}, {\"b\": [null]}], \"c.d\": \"\\n\"}\r\n{\"x\":false,\"a\":{\"b\":true}}\n",
    );
    assert_eq!((reader.finish().unwrap().rows, reader.splitter.library_lines), (3, 0));
}

const LONG_KEY: &str = "a key that is longer than one comparison";
pub const PATHS: [&str; 8] = ["a", "b", "a.b", "a.b.c", "b.a", "c", "", LONG_KEY];

/// Documents whose keys collide and whose values drift, more in some calls than in others.
pub fn drifting_lines(rng: &mut StdRng, count: usize) -> String {
    let scalars = [
        "0|7|-12|300|9007199254740993|-0",
        "1.5|2.50|-1E+2|100|0.1|18446744073709551616|1e999",
        r#""x"|""|"-"|"12"|"é\n\\"|"\u00e9"|"\ud83d"|"a text that is rather long""#,
        r#""2026-03-01T00:00:00Z"|"2026-03-01T10:00:00.250Z"|"2026-03-01 01:02:03.123456789+01:00""#,
        "true|false|null",
    ];
    let mut scalars: Vec<Vec<&str>> = scalars.iter().map(|group| group.split('|').collect()).collect();
    scalars.iter_mut().for_each(|group| group.truncate(rng.random_range(1..12)));
    let drift = *[0.0, 0.02, 0.5].choose(rng).unwrap();
    let mut text = String::new();
    for _ in 0..count {
        write_object(rng, &scalars, drift, 0, &mut text);
        text.push_str(["\n", "\n", "\n", "\r\n", " \n\n"].choose(rng).unwrap());
    }
    text
}

fn write_object(rng: &mut StdRng, scalars: &[Vec<&str>], drift: f64, depth: usize, text: &mut String) {
    let keys = ["a", "b", "c", "a.b", "b.c", "", LONG_KEY, "\\u0061", "d", "e"];
    let gap = *["", "", "", " ", "\t                                 "].choose(rng).unwrap();
    text.push('{');
    for index in 0..rng.random_range(0..4) {
        let key = rng.random_range(0..keys.len());
        write!(text, "{}{gap}\"{}\":{gap}", if index == 0 { "" } else { "," }, keys[key]).unwrap();
        write_value(rng, scalars, drift, depth, key, text);
    }
    write!(text, "{gap}}}").unwrap();
}

fn write_value(rng: &mut StdRng, scalars: &[Vec<&str>], drift: f64, depth: usize, key: usize, text: &mut String) {
    match if rng.random_bool(drift) { rng.random_range(0..8) } else { (key + 6) % 7 } {
        5 | 7 if depth < 4 => {
            text.push('[');
            for index in 0..rng.random_range(0..3) {
                text.push_str(if index == 0 { "" } else { "," });
                let key = rng.random_range(0..3);
                write_value(rng, scalars, drift, depth + 1, key, text);
            }
            text.push(']');
        }
        6 if depth < 4 => write_object(rng, scalars, drift, depth + 1, text),
        sort => text.push_str(scalars[sort % scalars.len()].choose(rng).unwrap()),
    }
}

pub fn random_request(rng: &mut StdRng) -> Request {
    let forms = [Form::Native, Form::Native, Form::Verbatim, Form::HasObject, Form::Object, Form::Source];
    let columns = (0..3).map(|_| (PATHS.choose(rng).unwrap().to_string(), *forms.choose(rng).unwrap())).collect();
    let profiled = PATHS.choose_multiple(rng, 2).map(|path| path.to_string()).collect();
    Request { columns, profiled, profile_all: rng.random_bool(0.3), examined: None }
}

#[test]
fn the_fast_path_agrees_with_the_library() {
    for seed in 0..300 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let request = random_request(rng);
        let (mut fast, mut library) = (Reader::new(&request), Reader::new(&request));
        library.splitter.library_only = true;
        for _chunk in 0..2 {
            let mut text = drifting_lines(rng, 60).into_bytes();
            for _ in 0..rng.random_range(0..30) {
                let at = rng.random_range(0..text.len());
                let byte = *b"\"\\{}[],:.-+eE019;tfdvnu \n\r\0\xc3".choose(rng).unwrap();
                text.splice(at..at + rng.random_range(0..2), rng.random_bool(0.7).then_some(byte));
            }
            let lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
            lines.chunks(rng.random_range(1..80)).for_each(|block| fast.feed(&block.concat()));
            library.feed(&text);
            let summary = |parsed: Parsed| {
                let columns =
                    parsed.columns.iter().map(|column| (column.values.data_type().clone(), shown(&column.values)));
                (Vec::from_iter(columns), Vec::from_iter(parsed.profiles), parsed.lines, parsed.bad)
            };
            assert_eq!(summary(fast.finish().unwrap()), summary(library.finish().unwrap()), "seed {seed}");
        }
    }
}

/// Every edit of one byte, with the lines at all offsets in a word.
#[test]
fn the_fast_path_accepts_only_json() {
    let line = br#"{"a":[1,{"b":-0.5e1},[]],"c" : {}, "\"":"\\\u00e9","d":[true,"x"],"e":10.25,"f":null}"#;
    let mut text = Vec::new();
    for at in 0..line.len() {
        for byte in br#""\{}[],:.-e01 t"#.map(Some).into_iter().chain([None, Some(b'\n'), Some(b'\t'), Some(1)]) {
            for rest in [&line[at..], &line[at + 1..]] {
                text.extend(b" ".repeat(text.len() % 61).iter().chain(&line[..at]).chain(&byte).chain(rest));
                text.push(b'\n');
            }
        }
    }
    let mut library = Reader::new(&Request::default());
    library.splitter.library_only = true;
    library.feed(&text);
    assert_eq!(read(&Request::default(), &text).lines, library.finish().unwrap().lines);
}
