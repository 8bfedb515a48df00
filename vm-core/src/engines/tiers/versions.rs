//! When a function's speculative code is made, and made again.

/// After this many versions a function gets plain code, so that recompiling ends.
const MOST_VERSIONS: u32 = 16;

/// Once there is speculative code, a loop that has left it goes back after this many iterations.
const SHORT_COUNTDOWN: u32 = 16;

/// The first version waits for so many countdowns until its callees have feedback.
const MOST_WAITS: u32 = 1000;

/// How many looks in a row may find at least `MANY_EXITS` more, and nothing new.
const MOST_IN_VAIN: u32 = 4;
const MANY_EXITS: u64 = 16;

/// What to do when recording code has counted down.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Wait,
    Speculate,
    /// Its exits show nothing new, so what it takes for granted is at fault.
    Retreat,
    GiveUp,
}

/// Two numbers that only grow.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub novelty: usize,
    pub exits: u64,
}

/// The history of one function or loop that has recording code.
#[derive(Default)]
pub struct Versions {
    pub count: u32,
    /// Its novelty at the last one, and its exits at the last look.
    seen: Seen,
    /// The calls and iterations in recording code since then.
    runs: u32,
    in_vain: u32,
}

impl Versions {
    /// `window` is `Config::speculate_after`. Each version waits longer than the one before.
    pub fn next_step(
        &mut self,
        window: u32,
        lacks_callee: impl FnOnce() -> bool,
        seen: impl FnOnce() -> Seen,
    ) -> Step {
        if self.count == 0 {
            self.runs += 1;
            let waits = self.runs < MOST_WAITS.min(2 * window.min(MOST_WAITS)) && lacks_callee();
            return if waits { Step::Wait } else { Step::Speculate };
        }
        self.runs = self.runs.saturating_add(Self::countdown(window));
        if self.count > MOST_VERSIONS || self.runs < window.saturating_mul(self.count) {
            return Step::Wait;
        }
        let Seen { novelty, exits } = seen();
        let has_many = exits >= self.seen.exits + MANY_EXITS;
        (self.runs, self.seen.exits) = (0, exits);
        self.in_vain = if has_many { self.in_vain + 1 } else { 0 };
        let is_new = novelty != self.seen.novelty;
        match self.count {
            _ if !is_new && self.in_vain < MOST_IN_VAIN => Step::Wait,
            MOST_VERSIONS => Step::GiveUp,
            _ if is_new => Step::Speculate,
            _ => Step::Retreat,
        }
    }

    pub fn add(&mut self, seen: Seen) {
        (self.count, self.seen, self.runs, self.in_vain) = (self.count + 1, seen, 0, 0);
    }

    /// It is never 1, or a loop could go back and forth without running an iteration.
    pub fn countdown(window: u32) -> u32 {
        window.clamp(2, SHORT_COUNTDOWN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of each countdown that ends in a compilation, if the `n`th has seen `seen(n)`.
    fn compilations(seen: fn(usize) -> (usize, u64)) -> Vec<(usize, Step)> {
        let mut versions = Versions::default();
        let seen = |n| Seen {
            novelty: seen(n).0,
            exits: seen(n).1,
        };
        let step = |n| {
            let step = versions.next_step(32, || false, || seen(n));
            (step != Step::Wait)
                .then(|| versions.add(seen(n)))
                .map(|()| (n, step))
        };
        (0..10_000).filter_map(step).collect()
    }

    #[test]
    fn nothing_new_is_not_compiled() {
        assert_eq!(compilations(|_| (7, 0)), [(0, Step::Speculate)]);
    }

    #[test]
    fn exits_that_show_nothing_new_make_it_retreat() {
        let all = compilations(|n| (7, 16 * n as u64));
        assert_eq!(all[..2], [(0, Step::Speculate), (8, Step::Retreat)]);
    }

    #[test]
    fn recompiling_backs_off_and_ends() {
        let all = compilations(|n| (n, 0));
        assert_eq!(
            Vec::from_iter(all[..5].iter().map(|step| step.0)),
            [0, 2, 6, 12, 20]
        );
        assert_eq!(all[MOST_VERSIONS as usize..], [(272, Step::GiveUp)]);
    }
}
