//! Names of fields and indices.

use super::Parser;
use super::scan::prefix;
use crate::{Name, Result};

/// Which characters a name may hold outside backticks depends on where it stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// In an expression, where `a*2` multiplies. `a-b` is one name even there.
    Operand,
    /// With wildcards.
    Field,
    /// `cluster:logs-7.0-*`
    Index,
    /// `a{0}.b`
    JsonPath,
    /// `<<FIELD>>_total`
    Template,
}

impl Shape {
    /// The unquoted part of a name that starts `text`, up to a dot.
    pub(super) fn prefix(self, text: &str) -> &str {
        let extra = match self {
            Self::Operand => "",
            Self::Field => "*%",
            Self::Index => "*:+",
            Self::JsonPath => "*{}",
            Self::Template => "%<>",
        };
        if text.starts_with('-') && self != Self::Index {
            return "";
        }
        let part = prefix(text, |c| c.is_alphanumeric() || matches!(c, '_' | '@' | '-') || extra.contains(c));
        // Last hyphens may be a minus, or the shaft of an arrow.
        if self == Self::Operand || text[part.len()..].starts_with('>') { part.trim_end_matches('-') } else { part }
    }

    fn starts(self, text: &str) -> bool {
        text.starts_with('`') || !self.prefix(text).is_empty()
    }
}

impl Parser<'_> {
    pub(super) fn at_name(&self, shape: Shape) -> bool {
        shape.starts(self.rest().strip_prefix('.').unwrap_or(self.rest()))
    }

    pub(super) fn name(&mut self, shape: Shape, what: &str) -> Result<Name> {
        if !self.at_name(shape) {
            let error = self.expected(what);
            return Err(if self.at_string() { error.with_help("a name is quoted with backticks") } else { error });
        }
        let (mut text, mut end) = (String::new(), self.start);
        loop {
            let rest = &self.text[end..];
            if rest.starts_with('`') {
                end = self.unquote(end, &mut text)?;
            } else {
                let part = shape.prefix(rest);
                text.push_str(part);
                end += part.len();
            }
            if !self.text[end..].strip_prefix('.').is_some_and(|next| shape.starts(next)) {
                return Ok(Name::new(text, self.advance(end - self.start)));
            }
            text.push('.');
            end += 1;
        }
    }

    /// Passes over a name while looking ahead.
    pub(super) fn skip_name(&mut self, shape: Shape) -> bool {
        self.at_name(shape) && self.name(shape, "a name").is_ok()
    }

    /// Whether a name and then `symbol` are next.
    pub(super) fn at_name_before(&mut self, symbol: &str) -> bool {
        self.peek(|p| p.skip_name(Shape::Field) && p.at(symbol))
    }

    pub(super) fn field(&mut self) -> Result<Name> {
        self.name(Shape::Field, "a field")
    }

    /// A name in a place where a string can mean nothing else: `countfield='n'`.
    pub(super) fn name_or_string(&mut self, shape: Shape, what: &str) -> Result<Name> {
        if self.at_string() {
            self.string().map(|text| Name::new(text.value, text.span))
        } else {
            self.name(shape, what)
        }
    }

    pub(super) fn label(&mut self) -> Result<Name> {
        self.name_or_string(Shape::Field, "a name")
    }

    pub(super) fn alias(&mut self) -> Result<Option<Name>> {
        self.after("as", Self::label)
    }

    /// Whether a field is next, rather than `by` or an option.
    pub(super) fn at_field(&mut self) -> bool {
        self.at_name(Shape::Field) && !self.at_keyword("by") && !self.at_name_before("=")
    }

    /// One or more fields, with commas or spaces between them.
    pub(super) fn field_list(&mut self) -> Result<Vec<Name>> {
        self.loose_list(Self::at_field, Self::field)
    }

    pub(super) fn optional_fields(&mut self) -> Result<Vec<Name>> {
        if self.at_field() { self.field_list() } else { Ok(Vec::new()) }
    }

    pub(super) fn index(&mut self) -> Result<Name> {
        self.name_or_string(Shape::Index, "an index")
    }

    pub(super) fn indices(&mut self) -> Result<Vec<Name>> {
        self.list(Self::index).map(split_indices)
    }
}

/// A list may also be quoted whole: `` `a,b` ``.
pub(super) fn split_indices(names: Vec<Name>) -> Vec<Name> {
    names.iter().flat_map(|name| name.text.split(',').map(|index| Name::new(index.trim(), name.span))).collect()
}
