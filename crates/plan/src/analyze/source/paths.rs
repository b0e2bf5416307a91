//! The paths of a source's indices, and the type of each.

use std::collections::HashMap;

use indexmap::IndexSet;
use leeway_values::{IndexSchema, Kinds, MAX_STRUCT_MEMBERS, MappedField, Profile, Type, ancestors};

/// Objects nested deeper than this are shown as JSON text, as wide ones are. Their children can still be named.
const MAX_STRUCT_DEPTH: usize = 32;

/// What becomes of a path in an index whose mapping hides it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmapped {
    Null,
    /// It is read, if another index maps it or lets it be dynamic.
    LoadedIfKnown,
    Loaded,
}

/// One path in one index.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub index: &'a IndexSchema,
    pub mapped: Option<&'a MappedField>,
    pub hidden: bool,
    /// None if no document has the path.
    pub profile: Option<Profile>,
}

pub struct Paths<'a> {
    indices: &'a [IndexSchema],
    /// The paths directly below each path. The root is the empty one.
    children: HashMap<&'a str, IndexSet<&'a str>>,
}

impl<'a> Paths<'a> {
    pub fn new(indices: &'a [IndexSchema]) -> Paths<'a> {
        let mut children = HashMap::<&str, IndexSet<&str>>::new();
        for path in indices.iter().flat_map(|index| index.mapping.fields.keys().chain(index.profiles.keys())) {
            let mut child = path.as_str();
            for parent in ancestors(path).rev().filter(|parent| !parent.is_empty()).chain([""]) {
                if !children.entry(parent).or_default().insert(child) {
                    break;
                }
                child = parent;
            }
        }
        Paths { indices, children }
    }

    pub fn parts(&self, path: &str) -> Vec<Part<'a>> {
        let part = |index: &'a IndexSchema| Part {
            index,
            mapped: index.mapping.fields.get(path),
            hidden: index.mapping.hides(path),
            profile: index.profiles.get(index.mapping.stored_path(path)).copied(),
        };
        self.indices.iter().map(part).collect()
    }

    /// Whether the path can be named without being added.
    pub fn is_known(&self, path: &str, unmapped: Unmapped) -> bool {
        let visible = |part: &Part| !part.hidden || unmapped == Unmapped::Loaded;
        self.parts(path).iter().any(|part| part.mapped.is_some() || part.profile.is_some() && visible(part))
    }

    /// The paths of an object's members. A member that is no object itself is followed by its dotted siblings, as
    /// `agent` is by `agent.version`.
    pub fn members(&self, path: &str, unmapped: Unmapped) -> Vec<&'a str> {
        let below = |path: &str| self.children.get(path).into_iter().flatten().rev().copied();
        let mut members = Vec::new();
        let mut pending: Vec<_> = below(path).collect();
        while let Some(child) = pending.pop() {
            let parts = self.parts(child);
            let known = self.is_known(child, unmapped);
            let dotted = parts.iter().any(|part| part.values().has(Kinds::DOTTED));
            if !child.is_empty() && (!known || dotted && outline(&parts, unmapped) != object()) {
                pending.extend(below(child));
            }
            members.extend(known.then_some(child));
        }
        members
    }

    /// The members of an object that is shown as a struct.
    pub fn struct_members(&self, path: &str, unmapped: Unmapped) -> Option<Vec<&'a str>> {
        let members =
            (!path.is_empty() && ancestors(path).count() < MAX_STRUCT_DEPTH).then(|| self.members(path, unmapped))?;
        (1..=MAX_STRUCT_MEMBERS).contains(&members.len()).then_some(members)
    }

    /// The type of the values written at a path, whatever arrays of objects lead to it.
    pub fn written_type(&self, path: &str, unmapped: Unmapped) -> Type {
        let parts = self.parts(path);
        let ty = self.filled(outline(&parts, unmapped), path, unmapped);
        let arrays = parts.iter().any(|part| part.values().has(Kinds::ARRAY) && !part.values().has(Kinds::UNSEEN));
        match ty {
            Type::Array(_) | Type::Any => ty,
            _ if !arrays || is_point(&parts) => ty,
            _ if parts.iter().all(|part| part.values().only(Kinds::ARRAY)) => Type::array(ty),
            _ => Type::Any,
        }
    }

    /// An outline with its objects' members filled in.
    pub fn filled(&self, outline: Type, path: &str, unmapped: Unmapped) -> Type {
        match outline {
            Type::Array(element) => Type::array(self.filled((*element).clone(), path, unmapped)),
            _ if outline != object() => outline,
            _ => self.struct_members(path, unmapped).map_or(Type::Any, |members| {
                let member = |member: &str| (member[path.len() + 1..].to_owned(), self.written_type(member, unmapped));
                Type::Struct(members.into_iter().map(member).collect())
            }),
        }
    }
}

/// Stands for an object in an outline: a type that says nothing of members.
pub fn object() -> Type {
    Type::Struct([].into())
}

/// A `geo_point` may be written as an array, which is then one value.
pub fn is_point(parts: &[Part<'_>]) -> bool {
    parts.iter().any(|part| matches!(part.mapped, Some(MappedField::Leaf { ty: Type::Struct(_), .. })))
}

/// The parts that have a say in the type. An unmapped part is cast to the mapped type, if there is one.
pub fn deciding<'a, 'b>(parts: &'b [Part<'a>], unmapped: Unmapped) -> impl Iterator<Item = &'b Part<'a>> {
    let typed_by_values = unmapped != Unmapped::Null && parts.iter().all(|part| part.mapped.is_none());
    parts.iter().filter(move |part| !part.hidden || typed_by_values)
}

/// The type across indices: numbers widen, objects merge, and every other conflict is `any`.
pub fn outline(parts: &[Part<'_>], unmapped: Unmapped) -> Type {
    let merged = deciding(parts, unmapped).fold(Type::Null, |all, part| merge(&all, &part.outline()));
    let dynamic = deciding(parts, unmapped).filter(|part| part.mapped.is_none());
    let rounds = dynamic.into_iter().any(|part| part.kinds().has(Kinds::INEXACT));
    let fractions = matches!(merged.element().unwrap_or(&merged), Type::Float | Type::Double);
    if rounds && fractions { Type::Any } else { merged }
}

fn merge(left: &Type, right: &Type) -> Type {
    match (left, right) {
        _ if left == right => left.clone(),
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        (Type::Array(left), Type::Array(right)) => match merge(left, right) {
            Type::Any => Type::Any,
            element => Type::array(element),
        },
        _ => left.wider(right).unwrap_or(Type::Any),
    }
}

impl Part<'_> {
    pub fn values(&self) -> Kinds {
        self.profile.unwrap_or_default().values
    }

    /// Its values and their elements together, as the field gives them: a path through arrays gives arrays.
    pub fn kinds(&self) -> Kinds {
        let profile = self.profile.unwrap_or_default();
        (profile.values | profile.elements | if profile.repeated { Kinds::ARRAY } else { Kinds::NONE })
            .without(Kinds::DOTTED)
    }

    /// The type in this index alone.
    pub fn outline(&self) -> Type {
        let Profile { values, elements, .. } = self.profile.unwrap_or_default();
        let of = |kinds: Kinds| {
            if kinds.has(Kinds::OBJECT) && kinds.only(Kinds::OBJECT) { object() } else { kinds.scalar_type() }
        };
        match self.mapped {
            Some(MappedField::Leaf { ty, .. }) => ty.clone(),
            Some(MappedField::Object { nested: true, .. }) => Type::array(object()),
            Some(MappedField::Object { .. }) => object(),
            None if values.has(Kinds::DOTTED) && values.only(Kinds::NONE) => object(),
            None if values.has(Kinds::ARRAY) && values.only(Kinds::ARRAY) => Type::array(of(elements)),
            None => of(values),
        }
    }
}
