//! An automaton of the shapes that lines have had.
//!
//! A step is the bytes from the end of one value to the first byte of the next, such as `,"level":"`, in one place of
//! a document. It is checked against JSON's grammar once, when it is learned. After that it only has to be recognized,
//! which takes one comparison, since each step remembers the two that last came after it.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::MAX_DEPTH;
use super::paths::{PathId, Paths, ROOT};
use super::scalar::unescape;
use super::tokens::Tokens;

/// With this many steps nothing more is learned, and all is forgotten before the next line.
const MAX_STEPS: usize = 1 << 16;
const MAX_STEP_BYTES: usize = 1 << 10;
/// How many bytes are compared at once.
const WINDOW: usize = 32;

pub type StepId = u32;
/// Stands before a line, and matches nothing.
pub const START: StepId = 0;

/// What a step's last byte begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    String,
    Number,
    Negative,
    Boolean,
    Null,
    Object,
    Array,
    Close,
    LineEnd,
}

/// Why the value that a step leads to is noted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ignored,
    Member,
    Element,
    /// A dotted key implies other paths. Its own matters if `path` is not the root.
    Dotted,
    /// The end of a member that is an object or array.
    Close,
}

#[repr(C, align(32))]
pub struct Step {
    pattern: Window,
    mask: Window,
    pub next: [StepId; 2],
    /// The bytes before the mark.
    pub length: u32,
    pub path: PathId,
    from: State,
    to: State,
    pub mark: Mark,
    pub role: Role,
    /// How many objects on the way here are elements of arrays.
    pub scope: u8,
}

type Window = [u64; WINDOW / 8];

/// What a step seldom needs.
#[derive(Default)]
struct Detail {
    /// The bytes before the mark.
    prefix: Box<[u8]>,
    implied: Box<[PathId]>,
    hash: u64,
}

/// An index into the contexts, doubled, plus one if the container has only just opened.
type State = u32;
/// The state between lines. Its context is the document.
const BETWEEN_LINES: State = 1;

/// An object or array in one place of a document.
#[derive(Clone, Copy)]
struct Context {
    parent: u32,
    path: Option<PathId>,
    is_array: bool,
    is_element: bool,
    depth: u8,
    scope: u8,
}

pub struct Shapes {
    pub steps: Vec<Step>,
    details: Vec<Detail>,
    by_bytes: HashTable<StepId>,
    hasher: RandomState,
    contexts: Vec<Context>,
    /// By parent, key as written, and whether it is an array.
    context_ids: HashMap<(u32, Box<[u8]>, bool), u32>,
}

/// A step as the tokenizer found it.
struct Found {
    /// With its quotes. Empty if there is none.
    key: (usize, usize),
    /// Where the mark is.
    end: usize,
    mark: Mark,
}

impl Shapes {
    pub fn new() -> Shapes {
        let start = Step {
            pattern: [1; _],
            mask: [0; _],
            next: [START; 2],
            length: 0,
            path: ROOT,
            from: BETWEEN_LINES,
            to: BETWEEN_LINES,
            mark: Mark::LineEnd,
            role: Role::Ignored,
            scope: 0,
        };
        let document = Context { parent: 0, path: Some(ROOT), is_array: false, is_element: false, depth: 1, scope: 0 };
        let (by_bytes, hasher, context_ids) = Default::default();
        let details = vec![Detail::default()];
        Shapes { steps: vec![start], details, by_bytes, hasher, contexts: vec![document], context_ids }
    }

    pub fn is_full(&self) -> bool {
        self.steps.len() >= MAX_STEPS
    }

    pub fn implied(&self, id: StepId) -> &[PathId] {
        &self.details[id as usize].implied
    }

    /// The step at `at`, if it is one of those that have come after `last` lately.
    #[inline(always)]
    pub fn predict(&self, last: StepId, tokens: Tokens, at: usize) -> Option<StepId> {
        let window = words(tokens.bytes.get(at..at + WINDOW)?.first_chunk()?);
        let [first, second] = self.steps[last as usize].next;
        if self.matches(first, window, tokens, at) {
            Some(first)
        } else if self.matches(second, window, tokens, at) {
            Some(second)
        } else {
            None
        }
    }

    /// The step at `at` after `last`, if it has been learned.
    #[inline(always)]
    pub fn recall(&mut self, last: StepId, tokens: Tokens, at: usize) -> Option<StepId> {
        let state = self.steps[last as usize].to;
        let found = self.tokenize(state, tokens, at)?;
        let window = window_at(tokens, at);
        let hash = self.hash(state, window, &tokens.bytes[at..found.end], found.mark);
        let is_it = |id: &StepId| self.steps[*id as usize].from == state && self.matches(*id, window, tokens, at);
        let id = *self.by_bytes.find(hash, is_it)?;
        let next = &mut self.steps[last as usize].next;
        *next = [id, next[0]];
        Some(id)
    }

    /// Learns the step at `at` after `last`, unless it breaks the grammar or a limit.
    #[cold]
    pub fn learn(&mut self, last: StepId, tokens: Tokens, at: usize, paths: &mut Paths) -> Option<StepId> {
        let from = self.steps[last as usize].to;
        let Found { key, end, mark } = self.tokenize(from, tokens, at)?;
        let (key, prefix) = (&tokens.bytes[key.0..key.1], &tokens.bytes[at..end]);
        if self.is_full() || prefix.len() > MAX_STEP_BYTES {
            return None;
        }
        let context = self.contexts[from as usize / 2];
        let mut implied = Vec::new();
        let (path, role) = match (mark, context.path) {
            (Mark::LineEnd, _) | (_, None) => (None, Role::Ignored),
            (Mark::Close, path) => (path, if context.is_element { Role::Ignored } else { Role::Close }),
            (_, path) if context.is_array => (path, Role::Element),
            (_, Some(parent)) => {
                let mut name = String::new();
                unescape(str::from_utf8(&key[1..key.len() - 1]).ok()?, &mut name);
                let path = paths.resolve(parent, &name, &mut implied);
                (path, if implied.is_empty() { path.map_or(Role::Ignored, |_| Role::Member) } else { Role::Dotted })
            }
        };
        let to = match mark {
            Mark::LineEnd => BETWEEN_LINES,
            Mark::Close => context.parent * 2,
            Mark::Object | Mark::Array => self.enter(from / 2, key, path, mark == Mark::Array)? * 2 + 1,
            _ => from / 2 * 2,
        };

        let window = window_at(tokens, at);
        let mut mask = [0; WINDOW];
        mask[..prefix.len().min(WINDOW)].fill(0xff);
        if let Some(bits) = mask.get_mut(prefix.len()) {
            *bits = mark.telling_bits();
        }
        let mask = words(&mask);
        let (pattern, length, path) = (and(window, mask), prefix.len() as u32, path.unwrap_or(ROOT));
        let (id, hash) = (self.steps.len() as StepId, self.hash(from, window, prefix, mark));
        let scope = context.scope;
        self.steps.push(Step { pattern, mask, next: [START; 2], length, path, from, to, mark, role, scope });
        self.details.push(Detail { prefix: prefix.into(), implied: implied.into(), hash });
        self.by_bytes.insert_unique(hash, id, |id| self.details[*id as usize].hash);
        Some(id)
    }

    fn enter(&mut self, parent: u32, key: &[u8], path: Option<PathId>, is_array: bool) -> Option<u32> {
        let outer = self.contexts[parent as usize];
        if usize::from(outer.depth) >= MAX_DEPTH {
            return None;
        }
        Some(*self.context_ids.entry((parent, key.into(), is_array)).or_insert_with(|| {
            let (is_element, depth) = (outer.is_array, outer.depth + 1);
            let scope = outer.scope + u8::from(is_element && !is_array);
            self.contexts.push(Context { parent, path, is_array, is_element, depth, scope });
            self.contexts.len() as u32 - 1
        }))
    }

    #[inline(always)]
    fn matches(&self, id: StepId, window: Window, tokens: Tokens, at: usize) -> bool {
        let step = &self.steps[id as usize];
        let masked = and(window, step.mask);
        let difference = (0..masked.len()).fold(0, |bits, word| bits | (masked[word] ^ step.pattern[word]));
        difference == 0 && ((step.length as usize) < WINDOW || self.matches_long(id, &tokens.bytes[at..]))
    }

    #[cold]
    fn matches_long(&self, id: StepId, bytes: &[u8]) -> bool {
        let mark = bytes.strip_prefix(&*self.details[id as usize].prefix).and_then(<[u8]>::first);
        mark.is_some_and(|byte| match self.steps[id as usize].mark {
            Mark::LineEnd => *byte == b'\n',
            Mark::Close => *byte == self.contexts[self.steps[id as usize].from as usize / 2].closer(),
            mark => VALUE_MARKS[usize::from(*byte)] == Some(mark),
        })
    }

    #[inline(always)]
    fn hash(&self, state: State, window: Window, prefix: &[u8], mark: Mark) -> u64 {
        let place = u64::from(state) << 8 | mark as u64;
        if prefix.len() > WINDOW {
            return self.hasher.hash_one((place, prefix));
        }
        let [a, b, c, d] = and(window, PREFIX_MASKS[prefix.len()]);
        self.hasher.hash_one((a, b, c, d ^ place))
    }

    #[inline(always)]
    fn tokenize(&self, state: State, tokens: Tokens, at: usize) -> Option<Found> {
        let context = &self.contexts[state as usize / 2];
        let (mut byte, mut at) = tokens.after_space(at)?;
        if state == BETWEEN_LINES {
            (byte, at) = tokens.after_space(at + 1).filter(|_| byte == b'{')?;
        }
        if byte == context.closer() {
            if context.depth > 1 {
                return Some(Found { key: (0, 0), end: at, mark: Mark::Close });
            }
            let (byte, end) = tokens.after_space(at + 1)?;
            return (byte == b'\n').then_some(Found { key: (0, 0), end, mark: Mark::LineEnd });
        }
        if state.is_multiple_of(2) {
            (byte, at) = tokens.after_space(at + 1).filter(|_| byte == b',')?;
        }
        let mut key = (0, 0);
        if !context.is_array {
            key = (at, tokens.string(at).filter(|_| byte == b'"')?.0);
            let (_, colon) = tokens.after_space(key.1).filter(|(byte, _)| *byte == b':')?;
            (byte, at) = tokens.after_space(colon + 1)?;
        }
        Some(Found { key, end: at, mark: VALUE_MARKS[usize::from(byte)]? })
    }
}

impl Context {
    fn closer(&self) -> u8 {
        if self.is_array { b']' } else { b'}' }
    }
}

impl Mark {
    /// The bits that all of a mark's bytes share. The other bytes that have them begin no value, and fail later.
    fn telling_bits(self) -> u8 {
        match self {
            Mark::Number => 0xf0,
            Mark::Boolean => !(b't' ^ b'f'),
            _ => 0xff,
        }
    }
}

const VALUE_MARKS: [Option<Mark>; 256] = {
    let (mut marks, mut byte) = ([None; 256], 0);
    while byte < marks.len() {
        marks[byte] = match byte as u8 {
            b'"' => Some(Mark::String),
            b'0'..=b'9' => Some(Mark::Number),
            b'-' => Some(Mark::Negative),
            b't' | b'f' => Some(Mark::Boolean),
            b'n' => Some(Mark::Null),
            b'{' => Some(Mark::Object),
            b'[' => Some(Mark::Array),
            _ => None,
        };
        byte += 1;
    }
    marks
};

/// For each length, the mask that keeps so many bytes.
const PREFIX_MASKS: [Window; WINDOW + 1] = {
    let (mut masks, mut length) = ([[0; WINDOW / 8]; WINDOW + 1], 0);
    while length < WINDOW {
        masks[length + 1] = masks[length];
        masks[length + 1][length / 8] |= 0xff << (length % 8 * 8);
        length += 1;
    }
    masks
};

/// Padded with zeros, which no step has, at the block's end.
#[inline(always)]
fn window_at(tokens: Tokens, at: usize) -> Window {
    let rest = &tokens.bytes[at..];
    rest.first_chunk().map(words).unwrap_or_else(|| {
        let mut padded = [0; WINDOW];
        padded[..rest.len()].copy_from_slice(rest);
        words(&padded)
    })
}

#[inline(always)]
fn words(bytes: &[u8; WINDOW]) -> Window {
    std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]))
}

#[inline(always)]
fn and(left: Window, right: Window) -> Window {
    std::array::from_fn(|word| left[word] & right[word])
}
