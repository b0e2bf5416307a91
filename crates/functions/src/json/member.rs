//! The value at a dotted path of an object, however its keys are split between dots and nesting.

use leeway_values::is_below;

use super::{elements, entries, separate, to_any, write_key};

/// What one document holds at a path.
#[derive(Default)]
pub(crate) struct Member<'a> {
    /// The JSON written at the path itself.
    own: Option<&'a str>,
    /// The keys that go on past the path, without that part: `b` for `a`, in `{"a.b": 1}`.
    dotted: Vec<(String, &'a str)>,
    /// What each object holds, where the path leads through arrays.
    repeated: Vec<Member<'a>>,
}

impl<'a> Member<'a> {
    pub fn find(json: &'a str, path: &str) -> Member<'a> {
        let mut member = Member::default();
        member.search(json, path, 0);
        member
    }

    fn search(&mut self, json: &'a str, path: &str, depth: usize) {
        if depth > super::MAX_DEPTH {
            return;
        }
        if json.starts_with('[') {
            elements(json, |element| {
                let mut member = Member::default();
                member.search(element, path, depth + 1);
                self.repeated.push(member);
            });
        } else if json.starts_with('{') {
            entries(json, |key, value| match is_below(path, &key) {
                true => self.search(value, &path[key.len() + 1..], depth + 1),
                false => self.offer(path, &key, value),
            });
        }
    }

    /// Keeps an object's entry if its key is the path or lies below it.
    pub fn offer(&mut self, path: &str, key: &str, value: &'a str) {
        if key == path {
            self.own = Some(value);
        } else if is_below(key, path) {
            self.dotted.push((key[path.len() + 1..].to_owned(), value));
        }
    }

    /// Forgets the keys below the path, which are no part of a scalar.
    pub fn without_dotted(self) -> Member<'a> {
        Member { dotted: Vec::new(), ..self }
    }

    /// Writes it as `any`. None for a null.
    pub fn write(&self, out: &mut String) -> Option<()> {
        if !self.repeated.is_empty() {
            out.push('[');
            self.write_elements(out);
            let found = !out.ends_with('[');
            out.push(']');
            return found.then_some(());
        }
        self.write_merged(out).or_else(|| to_any(self.own?, out))
    }

    fn write_elements(&self, out: &mut String) {
        if self.is_merged() {
            separate(out);
            self.write_merged(out);
        } else if let Some(own) = self.own.filter(|own| !matches!(*own, "null" | "[]")) {
            separate(out);
            out.push_str(own.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(own));
        }
        self.repeated.iter().for_each(|member| member.write_elements(out));
    }

    /// A key keeps its own value beside a dotted sibling, unless that value is an object too.
    fn is_merged(&self) -> bool {
        !self.dotted.is_empty() && self.own.is_none_or(|own| own == "null" || own.starts_with('{'))
    }

    fn write_merged(&self, out: &mut String) -> Option<()> {
        self.is_merged().then(|| {
            out.push_str(self.own.and_then(|own| own.strip_suffix('}')).unwrap_or("{"));
            for (key, value) in &self.dotted {
                write_key(key, out);
                out.push_str(value);
            }
            out.push('}');
        })
    }
}
