//! What a file's name says.

/// A name such as `app.log.2.gz`, taken apart.
#[derive(Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// Without its folders and its format, rotation and compression endings.
    pub stem: &'a str,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Ndjson,
    Json,
    Csv,
    Tsv,
    Parquet,
    Log,
    Txt,
}

impl Name<'_> {
    pub fn of(path: &str) -> Name<'_> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let name = without(name, &["gz", "gzip", "zst", "zstd"]);
        // `app.log.1`, `app.log-20260301` and `app.log.2026-03-01_12`.
        let unrotated = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '_' | ':'));
        match unrotated.rsplit_once('.').and_then(|(stem, ending)| Some((stem, Ending::named(ending)?))) {
            Some((stem, Ending::Parquet)) => {
                Name { stem: without(stem, &["snappy", "gz", "gzip", "zstd", "lz4"]), ending: Some(Ending::Parquet) }
            }
            Some((stem, ending)) => Name { stem, ending: Some(ending) },
            None => Name { stem: without_generation(name), ending: None },
        }
    }
}

impl Ending {
    fn named(ending: &str) -> Option<Ending> {
        Some(match ending.to_ascii_lowercase().as_str() {
            "ndjson" | "jsonl" | "ldjson" => Ending::Ndjson,
            "json" => Ending::Json,
            "csv" => Ending::Csv,
            "tsv" | "tab" => Ending::Tsv,
            "parquet" | "parq" => Ending::Parquet,
            "log" | "out" => Ending::Log,
            "txt" => Ending::Txt,
            _ => return None,
        })
    }
}

fn without<'a>(name: &'a str, endings: &[&str]) -> &'a str {
    let split =
        name.rsplit_once('.').filter(|(_, last)| endings.iter().any(|ending| ending.eq_ignore_ascii_case(last)));
    split.map_or(name, |(stem, _)| stem)
}

/// `syslog.1` is `syslog`, but `logs-2026.03.01` is whole.
fn without_generation(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, generation)) if generation.parse::<u8>().is_ok() && stem.ends_with(char::is_alphabetic) => stem,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endings_are_taken_off() {
        for (name, stem, ending) in [
            ("a/b.NDJSON", "b", Some(Ending::Ndjson)),
            ("app.log.2.gz", "app", Some(Ending::Log)),
            ("app.json-20260301.zst", "app", Some(Ending::Json)),
            ("logs-2026.03.01.csv", "logs-2026.03.01", Some(Ending::Csv)),
            ("part-0.snappy.parquet", "part-0", Some(Ending::Parquet)),
            ("syslog.1", "syslog", None),
            ("logs-2026.03.01", "logs-2026.03.01", None),
        ] {
            assert_eq!(Name::of(name), Name { stem, ending });
        }
    }
}
