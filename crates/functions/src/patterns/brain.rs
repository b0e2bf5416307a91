//! The Brain method (Yu, He, Chen and Wu, 2023): the fixed words of one logging statement all occur equally often, so
//! the largest set of equally frequent words in a line is the core of its pattern.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::mask::VARIABLE;

/// Lines with as many words and a like core probably come from one statement.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    words: usize,
    core_size: usize,
    core_frequency: i64,
}

/// The pattern of each masked line, which comes with the number of times that it occurs.
pub fn patterns(lines: &[(&str, i64)], variable_count: usize, frequency_share: f64) -> Vec<String> {
    let mut frequencies: HashMap<_, i64> = HashMap::new();
    for (line, count) in lines {
        words(line).for_each(|word| *frequencies.entry(word).or_default() += count);
    }
    let groups: Vec<_> =
        lines.iter().map(|(line, _)| group(words(line).map(|word| frequencies[&word]), frequency_share)).collect();

    let mut variants: HashMap<_, HashSet<_>> = HashMap::new();
    for ((line, _), group) in lines.iter().zip(&groups) {
        words(line).for_each(|(position, word)| _ = variants.entry((group, position)).or_default().insert(word));
    }

    let pattern = |(line, _): &(&str, i64), group: &Group| {
        let kept = words(line).map(|(position, word)| {
            let variants = variants[&(group, position)].len();
            let varies = match frequencies[&(position, word)].cmp(&group.core_frequency) {
                Ordering::Greater => variants > 1,
                Ordering::Equal => false,
                Ordering::Less => variants >= variable_count,
            };
            if varies { VARIABLE.to_owned() } else { merge_variables(word) }
        });
        kept.collect_vec().join(" ")
    };
    lines.iter().zip(&groups).map(|(line, group)| pattern(line, group)).collect()
}

fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    line.split(' ').enumerate()
}

/// Words that are rare beside the line's commonest cannot be its core.
fn group(frequencies: impl Iterator<Item = i64>, frequency_share: f64) -> Group {
    let sizes = frequencies.counts();
    let threshold = sizes.keys().max().map_or(0.0, |commonest| *commonest as f64 * frequency_share);
    let ranked = sizes.iter().map(|(frequency, size)| (*frequency as f64 > threshold, *size, *frequency));
    let (_, core_size, core_frequency) = ranked.max().unwrap_or_default();
    Group { words: sizes.values().sum(), core_size, core_frequency }
}

/// `<*><*>` becomes `<*>`.
fn merge_variables(word: &str) -> String {
    word.split_inclusive(VARIABLE).dedup_by(|before, part| before.ends_with(VARIABLE) && *part == VARIABLE).collect()
}
