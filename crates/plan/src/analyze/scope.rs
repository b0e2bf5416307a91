use leeway_values::{Kinds, Type, ancestors};

use super::Operand;
use crate::ir::{CastRule, Expr};

/// The fields that can be named at one point of a pipeline.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub fields: Vec<Field>,
    /// Where an unmapped name would be added. None are left after a command that keeps only what it names.
    pub sources: Vec<OpenSource>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub operand: Operand,
    /// Whether it is in `*`.
    pub listed: bool,
    /// Its other names, such as `a.id` for the `id` of a source with the alias `a`.
    pub qualified: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct OpenSource {
    pub source: usize,
    pub aliases: Vec<String>,
    /// Whether it also takes names with no alias, as the left side of a join does.
    pub default: bool,
}

impl Field {
    pub fn new(name: impl Into<String>, operand: Operand) -> Field {
        let name = name.into();
        let field = if operand.stored.is_some() { operand.field.clone() } else { Some(name.clone()) };
        Field { name, operand: Operand { field, ..operand }, listed: true, qualified: Vec::new() }
    }

    /// The fields directly below a struct.
    fn members(&self) -> Vec<Field> {
        let Type::Struct(members) = self.operand.ty() else { return Vec::new() };
        let member = |key: &str| Some(Field::new(format!("{}.{key}", self.name), self.operand.below(key)?));
        members.iter().filter_map(|(key, _)| member(key)).collect()
    }
}

impl Scope {
    /// Only these fields, with no way to add another.
    pub fn closed(fields: Vec<Field>) -> Scope {
        Scope { fields, sources: Vec::new() }
    }

    pub fn listed(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.listed)
    }

    /// The field with exactly this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let named = self.fields.iter().find(|field| field.name == name);
        named.or_else(|| self.fields.iter().find(|field| field.qualified.iter().any(|other| other == name)))
    }

    /// A field, or a value inside one.
    pub fn find(&self, name: &str) -> Option<Operand> {
        find_by_path(name, |name| self.field(name).map(|field| field.operand.clone()))
    }

    /// Replaces the field of that name where it stands, or adds one at the end.
    pub fn set(&mut self, field: Field) {
        match self.fields.iter_mut().find(|old| old.name == field.name) {
            Some(old) => *old = field,
            None => self.fields.push(field),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.fields.retain(|field| field.name != name);
    }

    /// Removes a field that is about to be replaced. The objects around it would still show its old value, so their
    /// other members are listed in their place.
    pub fn take_out(&mut self, name: &str) {
        if self.find(name).is_none() {
            return;
        }
        for ancestor in ancestors(name) {
            let Some(place) = self.fields.iter().position(|field| field.listed && field.name == ancestor) else {
                continue;
            };
            let mut members = self.fields[place].members();
            self.fields[place].listed = members.is_empty();
            members.retain(|member| self.listed().all(|field| field.name != member.name));
            members.iter().for_each(|member| self.remove(&member.name));
            let place = self.fields.iter().position(|field| field.name == ancestor).unwrap_or(0);
            self.fields.splice(place..place, members);
        }
        self.remove(name);
    }

    /// Lets `alias.name` name each field.
    pub fn qualify(&mut self, alias: &str) {
        for field in &mut self.fields {
            field.qualified.push(format!("{alias}.{}", field.name));
        }
        for open in self.sources.iter_mut().filter(|open| open.default) {
            open.aliases.push(alias.to_owned());
        }
    }

    /// Every field in `*`, each followed by the fields below it.
    pub fn with_descendants(&self) -> Vec<Field> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = self.fields.iter().rev().filter(|field| field.listed).cloned().collect();
        while let Some(field) = pending.pop() {
            pending.extend(field.members().into_iter().rev());
            found.push(field);
        }
        found
    }
}

/// The operand that `named` gives for the whole path, or else the rest of the path within the longest start of it.
pub fn find_by_path(path: &str, named: impl Fn(&str) -> Option<Operand>) -> Option<Operand> {
    named(path).or_else(|| ancestors(path).rev().find_map(|start| named(start)?.below(&path[start.len() + 1..])))
}

impl Operand {
    /// The value at a path within this one.
    pub fn below(&self, path: &str) -> Option<Operand> {
        match &self.stored {
            Some(stored) if !stored.children.is_empty() => {
                find_by_path(path, |name| stored.children.get(name).cloned())
            }
            Some(_) if !matches!(self.ty(), Type::Struct(_)) => None,
            _ => self.computed_below(path),
        }
    }

    fn computed_below(&self, path: &str) -> Option<Operand> {
        let field = self.field.as_ref().map(|field| format!("{field}.{path}"));
        let arguments = |value| vec![value, Expr::string(path)];
        let found = match self.ty() {
            Type::Struct(members) => find_by_path(path, |name| {
                let index = members.iter().position(|(member, _)| member == name)?;
                Some(self.derive(self.value.clone().member(index, members[index].1.clone())))
            })?,
            Type::Map => self.derive(Expr::call("map_value", arguments(self.value.clone()), Type::String)),
            Type::Any | Type::Array(_) if self.kinds.has(Kinds::OBJECT) => {
                let whole = self.value.clone().cast(Type::Any, CastRule::Keep);
                self.derive(Expr::call("any_member", arguments(whole), Type::Any))
            }
            _ => return None,
        };
        Some(Operand { field, ..found })
    }
}
