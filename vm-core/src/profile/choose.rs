//! Chooses the superinstructions that save the most dispatches.
//!
//! It is byte-pair encoding: cover the runs with what has been chosen, as the link pass would,
//! join the neighbours that meet most, drop what has fallen out of use, and go round again.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use hashbrown::HashMap;

use crate::engines::direct::format::LONGEST_GROUP;

/// What ends the spelling of a step whose output is transient.
pub const TRANSIENT: &str = "T";

const ROUNDS: usize = 60;

/// A step: its position in a list of spellings, doubled, plus one if it is transient.
type Symbol = u32;

/// A superinstruction's steps, padded with zeros. Symbols start at 2.
type Token = [Symbol; LONGEST_GROUP];

fn token(steps: &[Symbol]) -> Token {
    let mut token = [0; LONGEST_GROUP];
    token[..steps.len()].copy_from_slice(steps);
    token[steps.len() - 1] &= !1;
    token
}

/// At most `count` superinstructions and their weights, heaviest first.
pub fn choose(runs: &BTreeMap<Vec<String>, u64>, count: usize) -> Vec<(Vec<String>, u64)> {
    let mut spellings = vec![""];
    let mut symbols = HashMap::new();
    let mut encoded = Vec::with_capacity(runs.len());
    for (run, &weight) in runs {
        let mut steps = Vec::with_capacity(run.len());
        for step in run {
            let stored = step.strip_suffix(TRANSIENT).unwrap_or(step);
            let position = *symbols.entry(stored).or_insert_with(|| {
                spellings.push(stored);
                spellings.len() as Symbol - 1
            });
            steps.push(2 * position + Symbol::from(stored.len() < step.len()));
        }
        encoded.push((steps, weight));
    }

    // A long sequence from a few small programs is unlikely to recur in others.
    let longest = LONGEST_GROUP.min(3 + count / 200);
    let mut chosen = Vec::new();
    for round in 0..=ROUNDS {
        let (used, joined) = cover(&encoded, &chosen, longest);
        // The vocabulary grows for two thirds of the rounds, and then only trades members.
        let size = count.min(count * 3 * (round + 1) / (2 * ROUNDS) + 1);
        let newcomers = if round < ROUNDS { count / 30 + 1 } else { 0 };
        chosen = heaviest(used);
        chosen.extend(heaviest(joined).into_iter().take(newcomers));
        chosen.sort_by_key(|&(token, weight)| (Reverse(weight), token));
        chosen.truncate(size);
    }
    let spell = |&symbol: &Symbol| {
        [
            spellings[symbol as usize / 2],
            ["", TRANSIENT][symbol as usize % 2],
        ]
        .concat()
    };
    let spell_all = |(token, weight): (Token, u64)| {
        (
            token
                .iter()
                .take_while(|&&symbol| symbol != 0)
                .map(spell)
                .collect(),
            weight,
        )
    };
    chosen.into_iter().map(spell_all).collect()
}

type Weights = HashMap<Token, u64>;

fn heaviest(weights: Weights) -> Vec<(Token, u64)> {
    let mut tokens: Vec<_> = weights.into_iter().collect();
    tokens.sort_unstable_by_key(|&(token, weight)| (Reverse(weight), token));
    tokens
}

/// Covers each run with the fewest tokens. Gives the weight with which each of `chosen` is used,
/// and that with which two neighbours could be joined into at most `longest` steps.
fn cover(
    runs: &[(Vec<Symbol>, u64)],
    chosen: &[(Token, u64)],
    longest: usize,
) -> (Weights, Weights) {
    let chosen: Weights = chosen.iter().copied().collect();
    let (mut used, mut joined) = (Weights::new(), Weights::new());
    let add = |weights: &mut Weights, steps: &[Symbol], more: u64| {
        let weight = weights.entry(token(steps)).or_default();
        *weight = weight.saturating_add(more);
    };
    // From each step to the end: the fewest tokens, and the length of the first.
    let mut best = Vec::new();
    for (run, weight) in runs {
        best.clear();
        best.resize(run.len() + 1, (0, 0));
        for start in (0..run.len()).rev() {
            let lengths = (2..=LONGEST_GROUP.min(run.len() - start)).rev();
            let known =
                lengths.filter(|&len| chosen.contains_key(&token(&run[start..start + len])));
            let options = known.chain([1]).map(|len| (best[start + len].0 + 1, len));
            best[start] = options
                .min_by_key(|&(tokens, _)| tokens)
                .unwrap_or_default();
        }
        let mut start = 0;
        while start < run.len() {
            let len = best[start].1;
            if len > 1 {
                add(&mut used, &run[start..start + len], *weight);
            }
            let both = len + best[start + len].1;
            if both > len && both <= longest {
                add(&mut joined, &run[start..start + both], *weight);
            }
            start += len;
        }
    }
    (used, joined)
}
