//! Regular expressions. Ours are Java's, as Spark's are, but for the names of groups and what counts as a letter.

use itertools::Itertools;
use leeway_plan::ir::Expr;
use leeway_values::pattern::{Pattern, Piece};
use leeway_values::{Type, Value};

use super::call::word;
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

const WORD_BOUNDARY: &str = r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))";

impl Writer {
    pub(super) fn pattern_call(&self, name: &str, args: &[Expr]) -> Result<Option<String>, Refusal> {
        let names = ["regexp_match", "mvfind", "regex_group", "regex_groups", "replace", "regex_replace_nth"];
        let ([text, written, rest @ ..], true) = (args, names.contains(&name)) else { return Ok(None) };
        let (text, written) = (self.expr(text)?, word(name, written)?);
        let pattern = Pattern::new(written).map_err(Refusal::Malformed)?;
        let regex = syntax::string(&java(written, &pattern, 0));
        let number = |group| {
            let group = word(name, group)?;
            pattern.group_number(group).map_or_else(|| refuse(format_args!("the missing group `{group}`")), Ok)
        };
        Ok(Some(match (name, rest) {
            ("regexp_match", []) => format!("regexp_like({text}, {regex})"),
            ("mvfind", []) => self.apply("first_match", &[&text, &regex]),
            ("regex_group", [group]) => {
                let number = number(group)?;
                let taken = format!(r"\A(?>(?s:.*?)(?:{}))\{number}", java(written, &pattern, 0));
                self.apply("group", &[&text, &regex, &number.to_string(), &syntax::string(&taken)])
            }
            ("regex_groups", [group, limit]) => {
                self.apply("groups", &[&text, &regex, &number(group)?.to_string(), &self.expr(limit)?])
            }
            (_, [with, nth @ ..]) => {
                let with = word(name, with)?;
                let (regex, with) =
                    match nth.first().map_or(Some(0), |nth| nth.as_literal().and_then(Value::as_integer)) {
                        Some(0) => (regex, replacement(with, &pattern, 0)?),
                        Some(1) => {
                            let regex = format!(r"\A((?s:.*?))({})", java(written, &pattern, 2));
                            (syntax::string(&regex), format!("$1{}", replacement(with, &pattern, 2)?))
                        }
                        _ => return refuse("replacing a match other than the first"),
                    };
                format!("regexp_replace({text}, {regex}, {})", syntax::string(&with))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn grok(&self, text: &str, written: &str, returns: &Type) -> Sql {
        let pattern = Pattern::new(written).map_err(Refusal::Malformed)?;
        let Type::Struct(members) = returns else { return refuse("the function `grok`") };
        let groups = (0..members.len()).map(|member| {
            let names = pattern.group_names().filter(|name| name.starts_with(&format!("f{member}x")));
            format!("array({})", names.filter_map(|name| pattern.group_number(name)).join(", "))
        });
        let (groups, regex) =
            (format!("array({})", groups.collect_vec().join(", ")), syntax::string(&java(written, &pattern, 0)));
        let fields = self
            .bind(text, |text| self.each(&groups, |numbers| Ok(self.apply("grok_field", &[text, &regex, numbers]))))?;
        self.bind(&fields, |fields| Ok(syntax::structure((0..members.len()).map(|at| format!("get({fields}, {at})")))))
    }
}

/// With groups that have only numbers, and `shift` other groups before them.
pub fn java(written: &str, pattern: &Pattern, shift: usize) -> String {
    let (mut java, mut rest, mut classes) = (String::from("(?u)"), written, 0_usize);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let second = after.chars().next();
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let reference = |number: usize| format!(r"(?:\{})", number + shift);
        let is_named =
            ["(?<", "(?P<"].iter().any(|it| rest.strip_prefix(it).is_some_and(|it| !it.starts_with(['=', '!'])));
        let (length, other) = match (first, second) {
            ('\\', Some('Q')) => (through(r"\E"), (!rest.contains(r"\E")).then(|| format!(r"{rest}\E"))),
            ('\\', Some('b')) if classes == 0 => (2, Some(WORD_BOUNDARY.to_owned())),
            ('\\', Some('B')) if classes == 0 => (2, Some(format!("(?!{WORD_BOUNDARY})"))),
            ('\\', Some(digit @ '1'..='9')) => (2, Some(reference(digit as usize - '0' as usize))),
            ('\\', Some('k')) => {
                let name = rest[..through(">")].trim_start_matches(r"\k<").trim_end_matches('>');
                (through(">"), pattern.group_number(name).map(reference))
            }
            ('\\', Some(escaped)) => (1 + escaped.len_utf8(), None),
            ('(', _) if classes == 0 && is_named => (through(">"), Some("(".to_owned())),
            ('[', _) => {
                classes += 1;
                (["[^]", "[]"].iter().find(|it| rest.starts_with(*it)).map_or(1, |it| it.len()), None)
            }
            _ => {
                classes = classes.saturating_sub(usize::from(first == ']'));
                (first.len_utf8(), None)
            }
        };
        java.push_str(other.as_deref().unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    java
}

/// Every literal character is escaped, so no digit joins the number of a group.
fn replacement(written: &str, pattern: &Pattern, shift: usize) -> Sql {
    let mut java = String::new();
    let each = |piece: Piece| match piece {
        Piece::Group(number) => java.push_str(&format!("${}", number + shift)),
        Piece::Text(text) => java.extend(text.chars().flat_map(|letter| ['\\', letter])),
    };
    pattern.read_replacement(written, each).map_err(Refusal::Malformed)?;
    Ok(java)
}
