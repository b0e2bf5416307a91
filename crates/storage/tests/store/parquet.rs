use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion};
use arrow::array::*;
use arrow::json::reader::{ReaderBuilder, infer_json_schema};
use leeway_columns::{as_dictionary, plain};
use leeway_values::{Type, Value};
use rand::prelude::*;

use crate::{Data, Demand, Form, chunks, column, demand, everything, numbered, texts};

fn write(batch: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn batch_of(ndjson: &str) -> RecordBatch {
    let (schema, rows) = infer_json_schema(ndjson.as_bytes(), None).unwrap();
    ReaderBuilder::new(schema.into()).with_batch_size(rows).build(ndjson.as_bytes()).unwrap().next().unwrap().unwrap()
}

pub fn from_json(ndjson: &str, group_rows: usize) -> Vec<u8> {
    write(&batch_of(ndjson), WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)))
}

const DOCUMENTS: &str = r#"{"a.b":1,"big":9007199254740993,"f":0.5,"l":[{"k":"x"},{"k":"y"}],"o":{"i":{"t":true},"n":300},"port":"80","s":"up","ts":"2026-03-01T00:00:00Z"}
{"big":2,"l":[],"o":{},"port":"-","s":""}
{"a.b":2,"f":1.5,"o":{"n":-1},"s":"2026-03-01T00:00:00Z","tags":["p","q"],"ts":"2026-03-01T02:00:00+01:00"}
{}
"#;

#[tokio::test]
async fn it_means_what_the_same_documents_in_ndjson_do() {
    let ndjson = Data::new(&[("a.json", DOCUMENTS.as_bytes())]);
    let all = ndjson.survey(&everything(), false).await.unwrap().indices.remove(0).schema.profiles;
    let paths: Vec<_> = all.keys().map(String::as_str).chain(["none", "o.none", "l.none"]).collect();
    let builder = WriterProperties::builder;
    for properties in [
        builder(),
        builder().set_max_row_group_row_count(Some(1)),
        builder().set_dictionary_enabled(false),
        builder().set_statistics_enabled(EnabledStatistics::None),
    ] {
        let bytes = write(&batch_of(DOCUMENTS), properties);
        for demand in paths.iter().map(|path| demand(&[path])).chain([everything(), demand(&paths)]) {
            let parquet = Data::new(&[("a.parquet", &bytes)]);
            let expected = ndjson.survey(&demand, false).await.unwrap();
            let found = parquet.survey(&demand, false).await.unwrap();
            assert_eq!(found.indices[0].schema.profiles, expected.indices[0].schema.profiles, "{demand:?}");
            let (found, expected) = (chunks(found), chunks(expected));
            for path in &demand.paths {
                for form in [Form::Verbatim, Form::HasObject, Form::Object] {
                    assert_eq!(
                        column(&found, path, form).await,
                        column(&expected, path, form).await,
                        "{path} {form:?}"
                    );
                }
                if found.len() == 1 {
                    let native = [(path.clone(), Form::Native)];
                    let (found, expected) = (found[0].read(&native, None).await, expected[0].read(&native, None).await);
                    assert_eq!(&plain(&found.unwrap().columns[0]).unwrap(), &expected.unwrap().columns[0], "{path}");
                }
            }
        }
    }
}

#[tokio::test]
async fn types_that_json_lacks_become_its_nearest() {
    let mut map = MapBuilder::new(None, Int32Builder::new(), StringBuilder::new());
    map.keys().append_value(7);
    map.values().append_value("x");
    map.append(true).and_then(|()| map.append(false)).unwrap();
    let decimals = Decimal128Array::from(vec![150, -1]).with_precision_and_scale(9, 2).unwrap();
    let cases: [(ArrayRef, Type, [&str; 2]); 12] = [
        (
            Arc::new(TimestampMicrosecondArray::from(vec![0, 253_402_300_800_000_000])),
            Type::Timestamp,
            ["1970-01-01T00:00:00Z", "+10000-01-01T00:00:00Z"],
        ),
        (Arc::new(Int32Array::new_null(2)), Type::Null, ["null", "null"]),
        (Arc::new(UInt64Array::from(vec![1, u64::MAX])), Type::Any, ["1", "18446744073709551615"]),
        (Arc::new(UInt32Array::from(vec![1, u32::MAX])), Type::BigInt, ["1", "4294967295"]),
        (Arc::new(decimals), Type::Double, ["1.5", "-0.01"]),
        (Arc::new(Float32Array::from(vec![Some(0.1), None])), Type::Double, ["0.1", "null"]),
        (Arc::new(Float32Array::from(vec![0.1, f32::NAN])), Type::Any, ["0.1", "NaN"]),
        (Arc::new(Float64Array::from(vec![2.0, f64::INFINITY])), Type::Any, ["2.0", "inf"]),
        (Arc::new(Date32Array::from(vec![-1, i32::MAX])), Type::String, ["1969-12-31", "+5881580-07-11"]),
        (Arc::new(BinaryArray::from(vec![&b"up"[..], b"\xff"])), Type::String, ["up", "/w=="]),
        (
            Arc::new(TimestampNanosecondArray::from(vec![1_500, -1])),
            Type::Timestamp,
            ["1970-01-01T00:00:00.000001Z", "1969-12-31T23:59:59.999999Z"],
        ),
        (Arc::new(map.finish()), Type::Any, [r#"{"7":"x"}"#, "null"]),
    ];
    for (values, ty, expected) in cases {
        let bytes = write(&RecordBatch::try_from_iter([("v", values)]).unwrap(), WriterProperties::builder());
        let parquet = Data::new(&[("a.parquet", &bytes)]);
        let sources = column(&parquet.chunks(&[]).await, "", Form::Source).await.join("\n");
        for data in [parquet, Data::new(&[("a.json", sources.as_bytes())])] {
            let survey = data.survey(&demand(&["v"]), false).await.unwrap();
            assert_eq!(survey.indices[0].schema.profiles["v"].values.scalar_type(), ty, "{sources}");
            assert_eq!(column(&chunks(survey), "v", Form::Native).await, expected);
        }
    }
}

#[tokio::test]
async fn statistics_bound_a_row_group_and_a_few_rows_read_a_few_pages() {
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2000)).set_dictionary_enabled(false);
    let bytes =
        write(&batch_of(&numbered(0..4000)), properties.set_write_batch_size(50).set_data_page_row_count_limit(50));
    let data = Data::new(&[("a.parquet", &bytes)]);
    let second = data.chunks(&["n"]).await.remove(1);
    assert_eq!(second.bounds("n").unwrap().range, Some((Value::Integer(2000), Value::Integer(3999))));
    assert_eq!(second.file_bounds("n").unwrap().range, Some((Value::Integer(0), Value::Integer(3999))));
    assert_eq!(second.place(11), "a.parquet row 2012");
    let few = second.read(&[("s".to_owned(), Form::Native)], Some(&[11, 1999])).await.unwrap();
    assert_eq!(texts(&few.columns[0]), ["row 2011", "row 3999"]);
    assert!(few.bytes_read < second.bytes() / 4, "{} of {}", few.bytes_read, second.bytes());
    assert_eq!(texts(&second.source(Some(&[1])).await.unwrap()), [r#"{"n":2001,"s":"row 2001"}"#]);
}

#[tokio::test]
async fn a_dictionary_is_read_as_one_and_has_the_same_values() {
    let rng = &mut StdRng::seed_from_u64(1);
    for (distinct, null_share) in [(1, 0.0), (2, 0.5), (5, 0.01), (200, 0.97), (700, 0.0), (3000, 0.2)] {
        let documents = (0..3001).map(|row| {
            // Runs and packed groups take turns.
            let n = if row / 100 % 3 == 0 { row / 100 % distinct } else { rng.random_range(0..distinct) };
            let values = format!(r#""n":{n},"f":{n}.5,"s":"{}""#, "é".repeat(n % 9) + &format!("-{n}"));
            if row > 0 && rng.random_bool(null_share) {
                "{\"o\":{}}\n".into()
            } else {
                format!("{{{values},\"o\":{{{values}}}}}\n")
            }
        });
        let documents: String = documents.collect();
        let expected =
            Data::new(&[("a.json", documents.as_bytes())]).chunks(&["n", "f", "s", "o.n", "o.f", "o.s"]).await;
        for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
            let properties = WriterProperties::builder().set_writer_version(version).set_write_batch_size(250);
            let data = Data::new(&[(
                "a.parquet",
                &write(&batch_of(&documents), properties.set_data_page_row_count_limit(700)),
            )]);
            let chunk = data.chunks(&[]).await.remove(0);
            for path in ["n", "f", "s", "o.n", "o.f", "o.s"] {
                let found = chunk.read(&[(path.to_owned(), Form::Native)], None).await.unwrap().columns.remove(0);
                assert!(as_dictionary(&found).is_some(), "{path}");
                assert_eq!(texts(&found), column(&expected, path, Form::Native).await, "{path} of {distinct}");
            }
        }
    }
}

#[tokio::test]
async fn a_value_that_is_only_in_the_dictionary_types_nothing() {
    let values = Arc::new(StringArray::from(vec!["80", "n/a", "443"]));
    let ports: ArrayRef = Arc::new(DictionaryArray::new(Int32Array::from(vec![0, 2, 0]), values));
    let bytes = write(&RecordBatch::try_from_iter([("port", ports)]).unwrap(), WriterProperties::builder());
    let data = Data::new(&[("a.parquet", &bytes)]);
    let survey = data.survey(&demand(&["port"]), false).await.unwrap();
    assert_eq!(survey.indices[0].schema.profiles["port"].values.scalar_type(), Type::Any);
    assert_eq!(chunks(survey)[0].bounds("port").unwrap().spelled, Some((80, 443)));
}

#[tokio::test]
async fn text_that_is_only_shown_is_typed_in_full_once_it_is_examined() {
    let notes: ArrayRef = Arc::new(StringArray::from(vec!["1 disk", "2026-03-01T00:00:00Z", "up"]));
    let bytes = write(&RecordBatch::try_from_iter([("note", notes)]).unwrap(), WriterProperties::builder());
    for wanted in [demand(&["note"]), everything()] {
        let (data, shown) =
            (Data::new(&[("a.parquet", &bytes)]), Demand { examined: Some([].into()), ..wanted.clone() });
        for (demand, ty) in [(&shown, Type::String), (&wanted, Type::Any), (&shown, Type::Any)] {
            let survey = data.survey(demand, false).await.unwrap();
            assert_eq!(survey.indices[0].schema.profiles["note"].values.scalar_type(), ty);
            let time = chunks(survey)[0].read(&[("note".to_owned(), Form::Verbatim)], Some(&[1])).await.unwrap();
            assert_eq!(texts(&time.columns[0]), ["2026-03-01T00:00:00Z"]);
        }
    }
}

#[tokio::test]
async fn a_column_is_kept_once_it_is_read_again() {
    let properties = WriterProperties::builder().set_dictionary_enabled(false);
    let data = Data::new(&[("a.parquet", &write(&batch_of(&numbered(0..4000)), properties))]);
    let chunk = data.chunks(&[]).await.remove(0);
    for (path, rows) in [("n", None), ("s", Some(&[7][..]))] {
        for is_read in [true, true, false] {
            let fetched = chunk.read(&[(path.to_owned(), Form::Native)], rows).await.unwrap();
            assert_eq!((fetched.bytes_read > 0, fetched.columns[0].len()), (is_read, rows.map_or(4000, <[_]>::len)));
        }
    }
}

#[tokio::test]
async fn damage_is_an_error() {
    let bytes = from_json(DOCUMENTS, 10);
    for at in (0..bytes.len()).step_by(23) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0xff;
        let data = Data::new(&[("a.parquet", &damaged)]);
        for chunk in chunks(data.survey(&Demand { all: true, ..demand(&["f"]) }, true).await.unwrap()) {
            match chunk.source(None).await {
                Ok(sources) => assert_eq!(sources.len(), chunk.rows()),
                Err(error) => assert!(error.to_string().contains("a.parquet")),
            }
            match chunk.read(&["s", "big", "o.n"].map(|path| (path.to_owned(), Form::Native)), None).await {
                Ok(fetched) => assert!(fetched.columns.iter().all(|values| texts(values).len() == chunk.rows())),
                Err(error) => assert!(error.to_string().contains("a.parquet")),
            }
        }
    }
}
