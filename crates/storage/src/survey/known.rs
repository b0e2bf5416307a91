//! What is known of one version of a file, apart from its values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use leeway_values::time_format::TimeFormat;
use leeway_values::{Demand, Kinds, MappedField, Mapping, Profile, Type};
use serde::{Deserialize, Serialize};

use crate::cache::Weight;
use crate::formats::{BadRecords, Extent, Input, Places};
use crate::json::Request;
use crate::{Bounds, Form};

pub struct Known {
    pub input: Arc<Input>,
    pub parts: Vec<Part>,
    /// Complete for the paths that `covered` covers.
    pub profiles: IndexMap<String, Profile>,
    pub covered: Demand,
    /// The paths whose columns have been read, and so whose bounds the parts have.
    pub bounded: BTreeSet<String>,
    /// Those of all the parts together.
    pub bounds: BTreeMap<String, Bounds>,
    pub rows: u64,
    pub bytes: u64,
    pub bad: Option<BadRecords>,
    pub unfinished: Option<BadRecords>,
}

/// A chunk, apart from its file and index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub extent: Extent,
    pub rows: usize,
    pub bytes: u64,
    /// From 0.
    pub first_line: u64,
    pub places: Places,
    /// Sorted by path. A scan looks at those of every chunk, so they lie close together, and share their names.
    pub bounds: Vec<(Arc<str>, Bounds)>,
}

impl Part {
    pub fn bounds(&self, path: &str) -> Option<&Bounds> {
        self.bounds.binary_search_by(|(own, _)| (**own).cmp(path)).ok().map(|at| &self.bounds[at].1)
    }
}

/// A demand, in terms of the paths that one index's documents have.
pub struct Needs {
    pub demand: Demand,
    /// The paths whose values will probably be read.
    columns: BTreeMap<String, Form>,
}

impl Needs {
    /// `is_alone` if the demand is of no other index.
    pub fn new(demand: &Demand, mapping: &Mapping, is_alone: bool) -> Needs {
        let mut columns = BTreeMap::new();
        for path in demand.paths.difference(&demand.late) {
            let form = columns.entry(mapping.stored_path(path).to_owned()).or_insert(Form::Native);
            if mapping.fields.get(path).is_some_and(is_read_as_written) {
                *form = Form::Verbatim;
            }
        }
        let mut stored = demand.clone();
        let brought = mapping.fields.keys().filter(|path| !demand.all && demand.covers(path));
        stored.paths.extend(brought.map(|path| mapping.stored_path(path).to_owned()));
        // A mapping may give a field another name, and a conflict between indices is reported with their types.
        stored.examined.take_if(|_| !is_alone || !mapping.fields.is_empty());
        Needs { demand: stored, columns }
    }

    /// What is still to be read of a file, if anything.
    pub fn request(&self, known: Option<&Known>) -> Option<Request> {
        let glanced = known.into_iter().flat_map(Known::glanced);
        let unsure = BTreeSet::from_iter(glanced.filter(|path| self.demand.covers(path) && self.demand.examines(path)));
        let is_covered = |path: &str| known.is_some_and(|known| known.covered.covers(path));
        let is_settled = |path: &String| {
            known.is_some_and(|known| known.bounded.contains(path) || is_covered(path) && known.has_no_scalar(path))
                && !unsure.contains(path)
        };
        let columns = self.columns.iter().filter(|(path, _)| !is_settled(path));
        let columns: Vec<_> = columns.map(|(path, form)| (path.clone(), *form)).collect();
        let uncovered = self.demand.paths.iter().filter(|path| !is_covered(path)).chain(unsure);
        let profiled: BTreeSet<_> = uncovered.chain(columns.iter().map(|(path, _)| path)).cloned().collect();
        let profile_all = self.demand.all && !known.is_some_and(|known| known.covered.all);
        let is_needed = known.is_none() || profile_all || !profiled.is_empty();
        is_needed.then(|| Request { columns, profiled, profile_all, examined: self.demand.examined.clone() })
    }
}

fn is_read_as_written(field: &MappedField) -> bool {
    match field {
        MappedField::Leaf { format: Some(format), .. } => !TimeFormat::parse(format).is_ok_and(|f| f.reads_iso()),
        MappedField::Leaf { ty, .. } => matches!(ty, Type::String | Type::Any),
        MappedField::Object { .. } => false,
    }
}

impl Known {
    pub fn nothing(input: Arc<Input>) -> Known {
        let (parts, profiles, covered, bounded, bounds) = Default::default();
        Known { input, parts, profiles, covered, bounded, bounds, rows: 0, bytes: 0, bad: None, unfinished: None }
    }

    pub fn push(&mut self, part: Part) {
        (self.rows, self.bytes) = (self.rows + part.rows as u64, self.bytes + part.bytes);
        self.parts.push(part);
    }

    /// Finds the file's bounds from its parts'.
    pub fn join_bounds(&mut self) {
        let joined = |path: &String| {
            let mut each = self.parts.iter().map(|part| (part.bounds(path), part.rows));
            each.try_fold((Bounds::default(), 0), |(all, rows), (more, more_rows)| {
                Some((all.join(rows, more?, more_rows), rows + more_rows))
            })
        };
        self.bounds = self.bounded.iter().filter_map(|path| Some((path.clone(), joined(path)?.0))).collect();
    }

    /// The paths whose profiles are good only for a query that does not examine them.
    fn glanced(&self) -> impl Iterator<Item = &String> {
        self.profiles.iter().filter(|(_, profile)| profile.values.has(Kinds::GLANCED)).map(|(path, _)| path)
    }

    fn has_no_scalar(&self, path: &str) -> bool {
        self.profiles.get(path).is_none_or(|profile| profile.values.only(Kinds::OBJECT))
    }

    /// Adds what earlier passes over the same parts found.
    pub fn absorb(&mut self, earlier: &Known) {
        // A path's members are in source order only if one pass saw them all, so the widest pass decides.
        let wider = Demand {
            paths: self.covered.paths.iter().filter(|path| !earlier.covered.covers(path)).cloned().collect(),
            ..self.covered.clone()
        };
        let closer: Vec<_> =
            earlier.glanced().filter_map(|path| Some((path.clone(), *self.profiles.get(path)?))).collect();
        self.profiles.retain(|path, _| wider.covers(path));
        for (path, profile) in &earlier.profiles {
            self.profiles.entry(path.clone()).or_insert(*profile);
        }
        self.profiles.extend(closer);
        self.covered.all |= earlier.covered.all;
        self.covered.paths.extend(earlier.covered.paths.iter().cloned());
        self.bounded.extend(earlier.bounded.iter().cloned());
        for (part, earlier) in self.parts.iter_mut().zip(&earlier.parts) {
            let all = BTreeMap::from_iter(earlier.bounds.iter().cloned().chain(part.bounds.drain(..)));
            part.bounds = all.into_iter().collect();
        }
    }
}

impl Weight for Known {
    fn weight(&self) -> usize {
        const ENTRY: usize = 128;
        let names = self.profiles.keys().chain(&self.covered.paths).chain(&self.bounded).chain(self.bounds.keys());
        let parts = self.parts.iter().map(|part| part.places.weight() + (part.bounds.len() + 2) * ENTRY);
        names.map(|name| name.len() + ENTRY).chain(parts).sum()
    }
}
