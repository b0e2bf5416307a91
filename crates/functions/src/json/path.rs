//! What a JSON path selects.

use leeway_values::json_path;
pub use leeway_values::json_path::Step;

use super::{elements, entries, separate, string, whole, write_compact};

pub struct Path(pub Vec<Step>);

impl Path {
    pub fn parse(path: &str) -> Result<Path, String> {
        json_path::parse(path).map(Path)
    }

    /// Writes what the path selects, with a string bare. None for a null, a miss or invalid JSON.
    pub fn write_text(&self, json: &str, out: &mut String) -> Option<()> {
        if self.0.contains(&Step::Every) {
            return self.write_json(json, out);
        }
        let value = self.single(json).filter(|value| *value != "null")?;
        match string(value) {
            Some(text) => out.push_str(&text),
            None => write_compact(value, out),
        }
        Some(())
    }

    /// Writes the JSON of what the path selects: an array, if the path has a wildcard. None writes nothing.
    pub fn write_json(&self, json: &str, out: &mut String) -> Option<()> {
        let Some(wildcard) = self.0.iter().position(|step| *step == Step::Every) else {
            return self.single(json).map(|value| write_compact(value, out));
        };
        let (before, after) = self.0.split_at(wildcard);
        let array = follow(whole(json)?, before).filter(|value| value.starts_with('['))?;
        out.push('[');
        write_all(array, after, out);
        out.push(']');
        Some(())
    }

    fn single<'a>(&self, json: &'a str) -> Option<&'a str> {
        if self.0.is_empty() { whole(json) } else { follow(json, &self.0) }
    }
}

/// Each step reads its whole value, so that invalid JSON is noticed and the last of duplicate keys wins.
fn follow<'a>(json: &'a str, steps: &[Step]) -> Option<&'a str> {
    steps.iter().try_fold(json, |json, step| {
        let (mut found, mut position) = (None, 0);
        match step {
            Step::Key(wanted) => entries(json, |key, value| found = (key == *wanted).then_some(value).or(found))?,
            Step::Index(index) => elements(json, |element| {
                found = (position == *index).then_some(element).or(found);
                position += 1;
            })?,
            Step::Every => return None,
        }
        found
    })
}

fn write_all(json: &str, steps: &[Step], out: &mut String) {
    match steps.split_first() {
        None => {
            separate(out);
            write_compact(json, out);
        }
        Some((Step::Every, rest)) => _ = elements(json, |element| write_all(element, rest, out)),
        Some((step, rest)) => {
            if let Some(value) = follow(json, std::slice::from_ref(step)) {
                write_all(value, rest, out);
            }
        }
    }
}
