//! A short cut for the usual log pattern: literals, runs of one class, and a few choices, with no repeated group.
//!
//! Automata must scan a match two or three times to place its groups, where backtracking mostly goes straight through
//! once. So this backtracks, on a budget that is linear in the text, and leaves the text to the automata when that
//! runs out.

use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

/// Every step leads forward, so this also bounds the depth of recursion.
const MAX_STEPS: usize = 200;
const WORK_PER_BYTE: usize = 8;

#[derive(Clone, Debug)]
pub struct Direct {
    steps: Vec<Step>,
    /// The longest literal that every match holds, or the one that it starts with.
    literal: Option<Finder<'static>>,
}

#[derive(Clone, Debug)]
enum Step {
    Literal(Box<[u8]>),
    Run(Box<Run>),
    /// Notes the position in this slot.
    Save(usize),
    /// Tries the next step, and failing that this one.
    Either(usize),
    Jump(usize),
    Start,
    End,
    WordBoundary,
}

#[derive(Clone, Debug)]
struct Run {
    /// By byte. Bytes past ASCII are members if any such character is.
    members: [bool; 256],
    /// The bytes that are not members, if there are at most three.
    stops: Option<[u8; 3]>,
    min: usize,
    max: usize,
    greedy: bool,
    /// Counting bytes gives the right answer even past ASCII.
    bytewise: bool,
}

type Slots = [Option<NonMaxUsize>];

impl Direct {
    pub fn new(tree: &Hir) -> Option<Direct> {
        let mut steps = Vec::new();
        compile(tree, &mut steps)?;
        let certain = steps.iter().take_while(|step| !matches!(step, Step::Either(_)));
        let literals = certain.filter_map(|step| if let Step::Literal(literal) = step { Some(literal) } else { None });
        let literal = match first_test(&steps) {
            Some(Step::Start) => None,
            Some(Step::Literal(prefix)) => Some(prefix),
            _ => literals.max_by_key(|literal| literal.len()).filter(|literal| literal.len() > 1),
        };
        Some(Direct { literal: literal.map(|literal| Finder::new(literal).into_owned()), steps })
    }

    /// Whether there is a match at or after `from`. None if it cannot tell.
    /// The end of the text is also taken to be at `end`.
    pub fn find(&self, text: &str, from: usize, end: usize, slots: &mut Slots) -> Option<bool> {
        let (bytes, first) = (text.as_bytes(), first_test(&self.steps));
        slots.fill(None);
        let mut search = Search { steps: &self.steps, text, end, slots, work: WORK_PER_BYTE * (text.len() - from + 8) };
        let prefix = self.literal.as_ref().filter(|_| matches!(first, Some(Step::Literal(_))));
        if prefix.is_none() && from == 0 && self.literal.as_ref().is_some_and(|literal| literal.find(bytes).is_none()) {
            return Some(false);
        }
        let mut start = from;
        while let Some(rest) = bytes.get(start..) {
            let skipped = match (prefix, first) {
                (Some(prefix), _) => prefix.find(rest),
                (_, Some(Step::Start)) => (start == 0).then_some(0),
                (_, Some(Step::Run(run))) if run.min > 0 => rest.iter().position(|byte| run.members[*byte as usize]),
                _ => Some(0),
            };
            let Some(skipped) = skipped else { break };
            start += skipped;
            if text.is_char_boundary(start) && search.matches(0, start)? {
                search.slots[0] = NonMaxUsize::new(start);
                return Some(true);
            }
            // A later start within an unbounded run could only end where this one could.
            start += match first {
                Some(Step::Run(run)) if run.max == usize::MAX && run.bytewise && text.is_char_boundary(start) => {
                    run.length(&bytes[start..]).max(1)
                }
                _ => 1,
            };
        }
        Some(false)
    }
}

fn first_test(steps: &[Step]) -> Option<&Step> {
    steps.iter().find(|step| !matches!(step, Step::Save(_)))
}

struct Search<'a> {
    steps: &'a [Step],
    text: &'a str,
    end: usize,
    slots: &'a mut Slots,
    work: usize,
}

impl Search<'_> {
    /// Whether the steps from `step` on match at `at`. None if it cannot tell.
    fn matches(&mut self, mut step: usize, mut at: usize) -> Option<bool> {
        let bytes = self.text.as_bytes();
        while let Some(current) = self.steps.get(step) {
            self.work = self.work.checked_sub(1)?;
            step += 1;
            match current {
                Step::Literal(literal) if starts_with(&bytes[at..], literal) => at += literal.len(),
                Step::Run(run) => return self.run(run, step, at),
                Step::Save(slot) => {
                    let matched = self.matches(step, at)?;
                    if matched {
                        self.slots[*slot] = NonMaxUsize::new(at);
                    }
                    return Some(matched);
                }
                Step::Either(_) if self.matches(step, at)? => return Some(true),
                Step::Either(other) | Step::Jump(other) => step = *other,
                Step::Start if at == 0 => {}
                Step::End if at == bytes.len() || at == self.end => {}
                Step::WordBoundary if is_word(bytes.get(at.wrapping_sub(1))) != is_word(bytes.get(at)) => {}
                _ => return Some(false),
            }
        }
        self.slots[1] = NonMaxUsize::new(at);
        Some(true)
    }

    fn run(&mut self, run: &Run, next: usize, at: usize) -> Option<bool> {
        let (text, rest) = (self.text, &self.text.as_bytes()[at..]);
        let length = run.length(rest);
        self.work = self.work.checked_sub(length)?;
        if !run.bytewise && !rest[..length].is_ascii() {
            return None;
        }
        let wanted = match first_test(&self.steps[next..]) {
            Some(Step::Literal(literal)) => literal.first(),
            _ => None,
        };
        // If what follows cannot be part of the run, only the whole run can come before it.
        let shortest =
            if wanted.is_some_and(|byte| !run.members[*byte as usize]) { length.max(run.min) } else { run.min };
        for tried in shortest..length + 1 {
            let end = if run.greedy { length + shortest - tried } else { tried };
            if wanted.is_none_or(|byte| rest.get(end) == Some(byte))
                && text.is_char_boundary(at + end)
                && self.matches(next, at + end)?
            {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// Literals are short, so a loop beats a call to `memcmp`.
#[inline]
fn starts_with(bytes: &[u8], literal: &[u8]) -> bool {
    bytes.len() >= literal.len() && literal.iter().zip(bytes).all(|(wanted, byte)| wanted == byte)
}

fn is_word(byte: Option<&u8>) -> bool {
    byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

impl Run {
    fn new(class: &Class, min: u32, max: Option<u32>, greedy: bool) -> Option<Run> {
        let Class::Unicode(class) = class else { return None };
        let has = |character: char| class.iter().any(|range| (range.start()..=range.end()).contains(&character));
        let members: [bool; 256] =
            std::array::from_fn(|byte| if byte < 128 { has(char::from(byte as u8)) } else { !class.is_ascii() });
        let stops = match (0..=255).filter(|byte| !members[usize::from(*byte)]).collect::<Vec<u8>>()[..] {
            // No text holds the byte 255.
            [] => Some([255; 3]),
            [only] => Some([only; 3]),
            [first, second] => Some([first, second, second]),
            [first, second, third] => Some([first, second, third]),
            _ => None,
        };
        let has_all_past_ascii = class.iter().any(|range| range.start() <= '\u{80}' && range.end() == char::MAX);
        let bytewise = class.is_ascii() || has_all_past_ascii && min <= 1 && max.is_none();
        Some(Run {
            members,
            stops,
            min: min as usize,
            max: max.map_or(usize::MAX, |max| max as usize),
            greedy,
            bytewise,
        })
    }

    #[inline]
    fn length(&self, bytes: &[u8]) -> usize {
        let bytes = &bytes[..bytes.len().min(self.max)];
        let stop = match self.stops {
            Some([first, second, third]) if bytes.len() >= 16 => memchr::memchr3(first, second, third, bytes),
            _ => bytes.iter().position(|byte| !self.members[*byte as usize]),
        };
        stop.unwrap_or(bytes.len())
    }
}

fn compile(tree: &Hir, steps: &mut Vec<Step>) -> Option<()> {
    match tree.kind() {
        HirKind::Empty => {}
        HirKind::Literal(literal) => steps.push(Step::Literal(literal.0.clone())),
        HirKind::Class(class) => steps.push(Step::Run(Run::new(class, 1, Some(1), true)?.into())),
        HirKind::Look(Look::Start) => steps.push(Step::Start),
        HirKind::Look(Look::End) => steps.push(Step::End),
        HirKind::Look(Look::WordAscii) => steps.push(Step::WordBoundary),
        HirKind::Look(_) => return None,
        HirKind::Capture(group) => {
            steps.push(Step::Save(2 * group.index as usize));
            compile(&group.sub, steps)?;
            steps.push(Step::Save(2 * group.index as usize + 1));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| compile(part, steps))?,
        HirKind::Alternation(choices) => compile_choices(choices, steps)?,
        HirKind::Repetition(repetition) => compile_repetition(repetition, steps)?,
    }
    (steps.len() <= MAX_STEPS).then_some(())
}

fn compile_choices(choices: &[Hir], steps: &mut Vec<Step>) -> Option<()> {
    let (last, others) = choices.split_last()?;
    let mut exits = Vec::new();
    for choice in others {
        let fork = steps.len();
        steps.push(Step::Either(0));
        compile(choice, steps)?;
        exits.push(steps.len());
        steps.push(Step::Jump(0));
        steps[fork] = Step::Either(steps.len());
    }
    compile(last, steps)?;
    for exit in exits {
        steps[exit] = Step::Jump(steps.len());
    }
    Some(())
}

fn compile_repetition(&Repetition { min, max, greedy, ref sub }: &Repetition, steps: &mut Vec<Step>) -> Option<()> {
    let class = match sub.kind() {
        HirKind::Class(class) => Some(class.clone()),
        HirKind::Literal(literal) if let [byte] = *literal.0 => {
            let only = ClassUnicodeRange::new(byte.into(), byte.into());
            Some(Class::Unicode(ClassUnicode::new([only])))
        }
        _ => None,
    };
    match (class, min, max) {
        (Some(class), ..) => steps.push(Step::Run(Run::new(&class, min, max, greedy)?.into())),
        (_, 0, Some(1)) if greedy => compile_choices(&[(**sub).clone(), Hir::empty()], steps)?,
        (_, ..=8, _) if max == Some(min) && sub.properties().explicit_captures_len() == 0 => {
            (0..min).try_for_each(|_| compile(sub, steps))?
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use regex_automata::{Input, meta};

    use super::*;

    const PART: &str = r"(a|é|ab| |\.|\[ab\]|\[\^a\]|\[aé\]|\(\?:a\|ab\|\))(|||\*|\+|\?|\*\?|\+\?|\{2\}|\{1,2\})";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1_000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_finds_what_the_automata_find(
            pattern in prop::string::string_regex(&format!(
                r"(\^|\(\?-u:\\b\)|||)({PART})?\(({PART}){{1,2}}(\|{PART})?\)\??(\({PART}\))?({PART})?\$?"
            )).unwrap(),
            texts in prop::collection::vec("[aab éü]{0,8}", 20),
        ) {
            let tree = regex_syntax::parse(&pattern).unwrap();
            let Some(direct) = Direct::new(&tree) else { return Ok(()) };
            let automata = meta::Builder::new().build_from_hir(&tree).unwrap();
            for text in &texts {
                for (from, _) in text.char_indices().take(2) {
                    let (mut slots, mut expected) = ([None; 6], [None; 6]);
                    let Some(found) = direct.find(text, from, text.len(), &mut slots) else { continue };
                    let matched = automata.search_slots(&Input::new(text).range(from..), &mut expected).is_some();
                    prop_assert_eq!(found.then_some(slots), matched.then_some(expected), "{} from {}", text, from);
                }
            }
        }
    }
}
