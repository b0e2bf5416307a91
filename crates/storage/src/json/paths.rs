//! The paths that matter to a request, as a tree with one node for each part between dots.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{MAX_PATHS, Request};
use crate::Form;

const MAX_NAME_BYTES: usize = 64 << 20;

pub type PathId = u32;
/// The document itself.
pub const ROOT: PathId = 0;

pub struct Path {
    pub name: Box<str>,
    pub profiled: bool,
    /// The request's columns that read it.
    pub columns: Vec<usize>,
    parent: PathId,
    /// Where the last part begins in `name`.
    part: usize,
}

/// Holds the requested paths, their ancestors, and the paths found below the profiled ones.
pub struct Paths {
    paths: Vec<Path>,
    by_part: HashTable<PathId>,
    hasher: RandomState,
    name_bytes: usize,
    /// Some path was left out for want of room.
    pub overflowed: bool,
}

impl Paths {
    pub fn new(request: &Request) -> Paths {
        let root = Path { name: "".into(), profiled: request.profile_all, columns: Vec::new(), parent: ROOT, part: 0 };
        let (by_part, hasher) = Default::default();
        let mut paths = Paths { paths: vec![root], by_part, hasher, name_bytes: 0, overflowed: false };
        // Ancestors sort first, so they are profiled before their children inherit it.
        for name in &request.profiled {
            if let Some(path) = paths.request(name) {
                path.profiled = true;
            }
        }
        for (column, (name, form)) in request.columns.iter().enumerate() {
            if *form != Form::Source
                && let Some(path) = paths.request(name)
            {
                path.columns.push(column);
            }
        }
        paths
    }

    pub fn count(&self) -> usize {
        self.paths.len()
    }

    pub fn get(&self, id: PathId) -> &Path {
        &self.paths[id as usize]
    }

    /// The path of `key` in an object at `parent`, if it matters. Adds to `implied` the paths that a dotted key passes
    /// through, where they are read.
    pub fn resolve(&mut self, parent: PathId, key: &str, implied: &mut Vec<PathId>) -> Option<PathId> {
        let mut id = parent;
        for part in key.split('.') {
            let path = self.get(id);
            let profiled = path.profiled;
            if id != parent && (profiled || !path.columns.is_empty()) {
                implied.push(id);
            }
            id = self.find(id, part).or_else(|| if profiled { self.add(id, part) } else { None })?;
        }
        Some(id)
    }

    fn request(&mut self, name: &str) -> Option<&mut Path> {
        let id = name.split('.').try_fold(ROOT, |id, part| self.find(id, part).or_else(|| self.add(id, part)))?;
        self.paths.get_mut(id as usize)
    }

    fn find(&self, parent: PathId, part: &str) -> Option<PathId> {
        self.by_part.find(self.hasher.hash_one((parent, part)), |id| self.get(*id).key() == (parent, part)).copied()
    }

    fn add(&mut self, parent: PathId, part: &str) -> Option<PathId> {
        self.overflowed |= self.paths.len() > MAX_PATHS || self.name_bytes > MAX_NAME_BYTES;
        if self.overflowed {
            return None;
        }
        let Path { name, profiled, .. } = self.get(parent);
        let name: Box<str> = if parent == ROOT { part.into() } else { [name, part].join(".").into() };
        let path = Path { part: name.len() - part.len(), name, profiled: *profiled, columns: Vec::new(), parent };
        let id = self.paths.len() as PathId;
        self.name_bytes += path.name.len();
        self.paths.push(path);
        let hash = |id: &PathId| self.hasher.hash_one(self.paths[*id as usize].key());
        self.by_part.insert_unique(hash(&id), id, hash);
        Some(id)
    }
}

impl Path {
    fn key(&self) -> (PathId, &str) {
        (self.parent, &self.name[self.part..])
    }
}
