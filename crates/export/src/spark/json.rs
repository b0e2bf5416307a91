//! Finding values in JSON: by the paths of fields, and by those of `json_extract`.

use itertools::Itertools;
use leeway_plan::ir::Expr;
use leeway_values::ancestors;
use leeway_values::json_path::{self, Step};

use super::call::word;
use super::{Sql, Writer, syntax};
use crate::Refusal;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    Value,
    /// With the dotted keys below it.
    Merged,
    HasObject,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wanted<'a> {
    pub form: Form,
    pub path: &'a str,
}

impl Wanted<'_> {
    pub fn member(path: &str, merged: bool) -> Wanted<'_> {
        Wanted { form: if merged { Form::Merged } else { Form::Value }, path }
    }
}

impl Writer {
    /// An array of `any` from one pass over a marked object, and the place in it of each thing wanted. What is sorted
    /// keeps its place.
    pub(super) fn find(&self, object: &str, wanted: &[Wanted]) -> Result<(String, Vec<usize>), Refusal> {
        let sorted = wanted.iter().sorted().collect_vec();
        let places = wanted.iter().map(|it| sorted.partition_point(|other| *other < it)).collect();
        let keys = |paths: Vec<&str>| syntax::strings(paths.into_iter().map(|path| format!("\"{path}")));
        let parents = sorted.iter().flat_map(|it| ancestors(it.path)).unique().collect_vec();
        if parents.is_empty() && sorted.iter().all(|it| it.form == Form::Value) {
            return Ok((self.apply("own_values", &[object, &keys(sorted.iter().map(|it| it.path).collect())]), places));
        }
        let depth = sorted.iter().map(|it| it.path.split('.').count()).max().unwrap_or(1);
        let found = self.bind(&self.apply("nodes", &[object, &keys(parents), &depth.to_string()]), |nodes| {
            let mut arrays = sorted.chunk_by(|a, b| a.form == b.form).map(|alike| {
                let template = match alike[0].form {
                    Form::Value => "values_at",
                    Form::Merged => "merged_values_at",
                    Form::HasObject => "has_objects_at",
                };
                self.apply(template, &[nodes, &keys(alike.iter().map(|it| it.path).collect())])
            });
            Ok(format!("concat({})", arrays.join(", ")))
        })?;
        Ok((found, places))
    }

    pub(super) fn json_call(&self, name: &str, args: &[Expr]) -> Result<Option<String>, Refusal> {
        Ok(Some(match (name, args) {
            ("any_member", [value, path]) => {
                let (found, _) = self.find(&self.expr(value)?, &[Wanted::member(word(name, path)?, true)])?;
                format!("get({found}, 0)")
            }
            ("json_object", _) => {
                let values = self.exprs(args)?;
                let entries =
                    values.iter().tuples().map(|(key, any)| format!("{}, ','", self.apply("keyed_entry", &[key, any])));
                let entries = format!("concat('{{', {})", entries.chain(["'}'".to_owned()]).join(", "));
                self.apply("unmark", &[&format!("regexp_replace({entries}, r',\\}}\\z', '}}')")])
            }
            ("json_extract" | "json_path", [text, paths @ ..]) => self.bind(&self.expr(text)?, |text| {
                self.bind(&self.apply("plain_json", &[text]), |root| {
                    let selected: Vec<_> =
                        paths.iter().map(|path| self.select(root, word(name, path)?)).try_collect()?;
                    if let [only] = &selected[..] {
                        return Ok(self.apply("selected_text", &[only]));
                    }
                    let all = self.apply("json_array", &[&selected.join(", ")]);
                    Ok(format!("IF({}, {all}, NULL)", self.apply("is_json", &[text])))
                })
            })?,
            _ => return Ok(None),
        }))
    }

    /// What a path selects, as `any`: an array, if the path has a wildcard.
    fn select(&self, root: &str, path: &str) -> Sql {
        let steps = json_path::parse(path).map_err(Refusal::Malformed)?;
        let follow = |start: &str, steps: &[Step]| {
            steps.iter().fold(format!("array({start})"), |reached, step| match step {
                Step::Key(key) => self.apply("step_to_key", &[&reached, &syntax::string(&format!("\"{key}"))]),
                Step::Index(index) => self.apply("step_to_index", &[&reached, &index.min(&(1 << 30)).to_string()]),
                Step::Every => self.apply("step_to_all", &[&reached]),
            })
        };
        let (before, after) = steps.split_at(steps.iter().position(|step| *step == Step::Every).unwrap_or(steps.len()));
        let single = format!("get({}, 0)", follow(root, before));
        if after.is_empty() {
            return Ok(single);
        }
        self.bind(&single, |array| {
            let all = self.apply("array_of", &[&follow(array, after)]);
            Ok(format!("IF({}, {all}, NULL)", self.apply("is_array", &[array])))
        })
    }
}
