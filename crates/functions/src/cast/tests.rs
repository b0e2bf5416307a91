use arrow::array::{BinaryViewArray, BooleanArray, Float64Array, Int64Array, StringViewArray};

use super::*;

const FAILED: &str = "failed";

fn any(values: &[&str]) -> ArrayRef {
    Arc::new(BinaryViewArray::from_iter_values(values))
}

/// Each row's result as text.
fn run(array: &ArrayRef, to: &Type, rule: &CastRule) -> Vec<String> {
    let mut failed = Vec::new();
    let result = bind_cast(to, rule).run(std::slice::from_ref(array), array.len(), &mut failed).unwrap();
    assert_eq!(*result.data_type(), arrow_type(to));
    assert!(failed.is_sorted_by(|a, b| a < b));
    let texts = cast(&result, &Type::String, &Rule::Text, &mut Vec::new()).unwrap();
    let text = |(row, text): (usize, Option<&str>)| {
        text.unwrap_or(if failed.contains(&row) { FAILED } else { "null" }).to_owned()
    };
    texts.as_string_view().iter().enumerate().map(text).collect()
}

fn check(to: Type, rule: CastRule, cases: &[(&str, &str)]) {
    let (values, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    assert_eq!(run(&any(&values), &to, &rule), expected, "to {to}");
    for (value, expected) in cases {
        assert_eq!(run(&any(&[value]), &to, &rule), [*expected], "{value} to {to}");
    }
}

fn members(members: &[(&str, Type)]) -> Type {
    Type::Struct(members.iter().map(|(name, ty)| (name.to_string(), ty.clone())).collect())
}

#[test]
fn implicit_casts_keep_the_value_or_fail() {
    let whole = [("7", "7"), ("\"7", "7"), ("7.0", "7"), ("7.5", FAILED), ("128", FAILED), ("true", FAILED)];
    check(Type::TinyInt, CastRule::Keep, &whole);
    let wrapped = [("\"-", "null"), ("[[\"7\"]]", "7"), ("[]", "null"), ("[1,2]", FAILED), ("{}", FAILED)];
    check(Type::BigInt, CastRule::Keep, &wrapped);
    check(Type::Double, CastRule::Keep, &[("\"1e3", "1000.0"), ("9007199254740993", FAILED), ("\"NaN", FAILED)]);
    check(Type::Boolean, CastRule::Keep, &[("\"TRUE", "true"), ("false", "false"), ("1", FAILED)]);
    check(Type::Ip, CastRule::Keep, &[("\"::ffff:1.2.3.4", "1.2.3.4"), ("\"0:0::1", "::1"), ("\"1.2.3", FAILED)]);
    check(Type::Date, CastRule::Keep, &[("\"2026-03-01", "2026-03-01"), ("\"2026-03-01 09:00:00", FAILED)]);
    let times = [("1772323200.5", "2026-03-01 00:00:00.5"), ("\"1772323200000", "2026-03-01 00:00:00")];
    check(Type::Timestamp, CastRule::Keep, &times);
    check(
        Type::Timestamp,
        CastRule::Format("epoch_millis".into()),
        &[("1000", "1970-01-01 00:00:01"), ("\"x", FAILED)],
    );
}

#[test]
fn text_is_as_written() {
    let long = "\"a text too long to be held inline";
    let kept = [("1.50", "1.50"), ("\"-", "-"), (long, &long[1..]), (r#"{"a":1}"#, r#"{"a":1}"#), ("[1,2]", FAILED)];
    check(Type::String, CastRule::Keep, &kept);
    check(Type::String, CastRule::Text, &[("[1,2]", "[1,2]"), ("[1]", "[1]"), ("\"[1", "[1")]);
}

#[test]
fn explicit_casts_follow_opensearch() {
    check(Type::Int, CastRule::Explicit, &[("-7.9", "-7"), ("true", "1"), ("\"7.9", FAILED), ("1e10", FAILED)]);
    check(Type::Boolean, CastRule::Explicit, &[("2", "true"), ("\"0", "false"), ("\"2", FAILED)]);
    check(Type::Time, CastRule::Explicit, &[("\"2026-03-01 09:00:00", "09:00:00")]);
    check(Type::String, CastRule::Explicit, &[("true", "TRUE")]);
    let doubles: ArrayRef = Arc::new(Float64Array::from(vec![1.0, 1e7, 1.5e-4]));
    assert_eq!(run(&doubles, &Type::String, &CastRule::Explicit), ["1.0", "1.0E7", "1.5E-4"]);
}

#[test]
fn arrays_fail_as_one_row() {
    let cases =
        [("1", "[1]"), (r#"[1,["2",null]]"#, "[1,2,null]"), (r#"["x","y"]"#, FAILED), ("[]", "[]"), ("\"", "null")];
    check(Type::array(Type::BigInt), CastRule::Keep, &cases);
    check(Type::array(Type::Any), CastRule::Keep, &[(r#"[[1],"a\"b"]"#, r#"[[1],"a\"b"]"#)]);
}

#[test]
fn members_are_found_by_dots_or_nesting() {
    let ty = members(&[("a", members(&[("b", Type::BigInt), ("c", Type::String)])), ("d", Type::String)]);
    let both = r#"{"a":{"b":1,"c":"x"}}"#;
    let own = (r#"{"d":"own","d.e":1}"#, r#"{"d":"own"}"#);
    check(ty, CastRule::Keep, &[(both, both), (r#"{"a.c":"x","a":{"b":"1"}}"#, both), own, ("7", FAILED)]);
}

#[test]
fn a_point_has_many_spellings() {
    let (ty, point) = (members(&[("lat", Type::Double), ("lon", Type::Double)]), r#"{"lat":22.5,"lon":-22.5}"#);
    let geojson = r#"{"type":"Point","coordinates":[-22.5,22.5]}"#;
    let spellings = [point, "\"22.5, -22.5", "[-22.5,22.5]", "\"POINT (-22.5 22.5)", geojson, "\"e"];
    check(ty, CastRule::Keep, &spellings.map(|spelling| (spelling, point)));
}

#[test]
fn a_clean_chunk_casts_as_its_any_encoding_does() {
    let chunks: [(ArrayRef, &[&str]); 4] = [
        (Arc::new(Int64Array::from(vec![0, 300, i64::MAX])), &["0", "300", "9223372036854775807"]),
        (Arc::new(Float64Array::from(vec![2.0, 1772323200.5])), &["2.0", "1772323200.5"]),
        (Arc::new(BooleanArray::from(vec![true])), &["true"]),
        (
            Arc::new(StringViewArray::from(vec!["7", "-", "::1", "2026-03-01"])),
            &["\"7", "\"-", "\"::1", "\"2026-03-01"],
        ),
    ];
    let numbers = [Type::TinyInt, Type::BigInt, Type::Double, Type::array(Type::Int)];
    let others = [Type::Boolean, Type::String, Type::Date, Type::Timestamp, Type::Ip, Type::Any, Type::Null];
    for (native, encoded) in &chunks {
        for to in numbers.iter().chain(&others) {
            for rule in [CastRule::Keep, CastRule::Format("epoch_second".into())] {
                assert_eq!(run(native, to, &rule), run(&any(encoded), to, &rule), "{encoded:?} to {to}");
            }
        }
        for to in [Type::Exact, Type::Rank] {
            let keys = |array| cast(array, &to, &Rule::Keep, &mut Vec::new());
            assert_eq!(keys(native), keys(&any(encoded)));
        }
    }
}
