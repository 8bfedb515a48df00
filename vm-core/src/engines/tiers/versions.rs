//! When a function's speculative code is made, and made again.

use crate::program::Instruction;
use crate::spec::{MachineSpec, Operand, Properties, Type, TypeRef};

/// After this many versions a function gets plain code, so that recompiling ends.
const MOST_VERSIONS: u32 = 16;

/// Once there is speculative code, a loop that has left it goes back after this many iterations.
const SHORT_COUNTDOWN: u32 = 16;

/// Whether any row looks into a value of the table's own, and may find one that it can't handle. Other
/// code has no paths to leave out.
pub fn can_gain(spec: &MachineSpec, instructions: &[Instruction]) -> bool {
    instructions.iter().any(|instruction| {
        let op = &spec.ops[usize::from(instruction.opcode)];
        let is_value = |input: &Operand| matches!(input, Operand::One(TypeRef::Is(Type::Value(_))));
        op.can(Properties::TRAPS | Properties::USES_HOST | Properties::AWAITS)
            && op.inputs.iter().any(is_value)
    })
}

/// What to do when recording code has counted down.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Wait,
    Speculate,
    GiveUp,
}

/// The history of one function or loop that has recording code.
#[derive(Default)]
pub struct Versions {
    pub count: u32,
    /// `Feedback::seen` at the last one.
    seen: usize,
    /// The calls and iterations in recording code since the last look at that.
    runs: u32,
}

impl Versions {
    /// `window` is `Config::speculate_after`. Each version waits longer than the one before.
    pub fn next_step(&mut self, window: u32, seen: impl FnOnce() -> usize) -> Step {
        if self.count == 0 {
            return Step::Speculate;
        }
        self.runs = self.runs.saturating_add(Self::countdown(window));
        if self.count > MOST_VERSIONS || self.runs < window.saturating_mul(self.count) {
            return Step::Wait;
        }
        self.runs = 0;
        match self.count {
            _ if seen() == self.seen => Step::Wait,
            MOST_VERSIONS => Step::GiveUp,
            _ => Step::Speculate,
        }
    }

    pub fn add(&mut self, seen: usize) {
        (self.count, self.seen) = (self.count + 1, seen);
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
    fn compilations(seen: fn(usize) -> usize) -> Vec<(usize, Step)> {
        let mut versions = Versions::default();
        let step = |n| {
            let step = versions.next_step(32, || seen(n));
            (step != Step::Wait)
                .then(|| versions.add(seen(n)))
                .map(|()| (n, step))
        };
        (0..10_000).filter_map(step).collect()
    }

    #[test]
    fn nothing_new_is_not_compiled() {
        assert_eq!(compilations(|_| 7), [(0, Step::Speculate)]);
    }

    #[test]
    fn recompiling_backs_off_and_ends() {
        let all = compilations(|n| n);
        assert_eq!(
            Vec::from_iter(all[..5].iter().map(|step| step.0)),
            [0, 2, 6, 12, 20]
        );
        assert_eq!(all[MOST_VERSIONS as usize..], [(272, Step::GiveUp)]);
    }
}
