//! Changing a case: repairing it so that it runs far, and shrinking it so that it can be read.

use std::ops::Range;

use super::case::{Call, Case, Function, LineKind};
use super::catalogue::Catalogue;
use super::compare::{Disagreement, ReferenceRun, Verdict};
use super::random::Random;
use super::tester::Tester;
use super::writer::Writer;
use crate::{Machine, Trap, Unit};

const MAX_REPAIRS: usize = 40;

/// The most cases that shrinking tries.
const MAX_ATTEMPTS: usize = 20_000;

impl Function {
    /// Puts in place of `lines` the simplest ones that change the stack alike above `shared`.
    fn replace_lines(
        &mut self,
        lines: Range<usize>,
        shared: Option<usize>,
        catalogue: &Catalogue,
        random: &mut Random,
    ) -> Option<()> {
        let mut writer = Writer::new(catalogue, random, &[], self.locals.clone(), 0);
        writer.stack.clone_from(&self.lines[lines.start].stack);
        let wanted = &self.lines.get(lines.end)?.stack;
        match shared {
            Some(shared) if wanted.starts_with(&writer.stack[..shared]) => {
                writer.reshape(shared, wanted, false)?
            }
            _ => writer.adapt(wanted, false)?,
        }
        self.lines.splice(lines, writer.lines);
        Some(())
    }

    fn remove(&mut self, line: usize, catalogue: &Catalogue, random: &mut Random) -> Option<()> {
        let LineKind::Instruction(instruction) = &self.lines[line].kind else {
            return None;
        };
        let beneath = self.lines[line].stack.len() - instruction.inputs.len();
        self.replace_lines(line..line + 1, Some(beneath), catalogue, random)
    }

    fn back_jumps(&self) -> Vec<usize> {
        let mut bound = Vec::new();
        let mut jumps_back = |kind: &LineKind| match kind {
            LineKind::Label(label, _) => {
                bound.push(*label);
                false
            }
            LineKind::Instruction(instruction) => instruction
                .clone()
                .labels()
                .any(|label| bound.contains(label)),
        };
        (0..self.lines.len())
            .filter(|&line| jumps_back(&self.lines[line].kind))
            .collect()
    }
}

impl<M: Machine> Tester<M> {
    /// Random code mostly traps at once, so all but a few of the instructions that stop it are
    /// taken out. `None` if what is left is no fair test.
    pub(super) fn repair(
        &self,
        case: &mut Case,
        catalogue: &Catalogue,
        random: &mut Random,
    ) -> Option<(Unit<M>, ReferenceRun)> {
        for repairs in 0.. {
            let unit = Self::assemble(case, catalogue);
            self.log_case(|| case.listing(catalogue));
            let reference_run = self.reference_run(&unit, case);
            let stop = reference_run
                .observation
                .calls
                .iter()
                .find_map(|call| call.result.as_ref().err());
            let culprit = match (reference_run.exposes_nan, stop) {
                (Some(source_offset), _) => case.place(source_offset),
                (None, Some(stop)) if repairs < MAX_REPAIRS && random.percent(93) => {
                    let place = stop.frames.first().and_then(|frame| case.place(frame.1));
                    place.and_then(|(function, line)| match stop.trap {
                        Some(Trap::OutOfFuel) => Some((
                            function,
                            random.pick(case.functions[function].back_jumps())?,
                        )),
                        _ => Some((function, line)),
                    })
                }
                _ => None,
            };
            let removed = culprit.and_then(|(function, line)| {
                case.functions[function].remove(line, catalogue, random)
            });
            if removed.is_none() {
                return reference_run
                    .exposes_nan
                    .is_none()
                    .then_some((unit, reference_run));
            }
            if repairs > 2 * MAX_REPAIRS {
                break;
            }
        }
        None
    }
}

pub struct Shrinker<'a, M: Machine> {
    pub tester: &'a Tester<M>,
    pub catalogue: &'a Catalogue,
    pub case: Case,
    pub disagreement: Disagreement,
    pub attempts: usize,
}

impl<M: Machine> Shrinker<'_, M> {
    pub fn shrink(&mut self) {
        if let Some(call) = self.disagreement.difference.call {
            self.attempt_without(|case| case.calls.truncate(call + 1));
        }
        loop {
            let size = (self.case.line_count(), self.case.calls.len());
            self.drop_calls();
            self.call_callees();
            for function in (0..self.case.functions.len()).rev() {
                let number = self.case.functions[function].number;
                let is_called = self.case.calls.iter().any(|call| call.function == number);
                if is_called || !self.attempt_without(|case| _ = case.functions.remove(function)) {
                    self.shorten(function);
                }
            }
            if size == (self.case.line_count(), self.case.calls.len()) {
                return;
            }
        }
    }

    /// Keeps the changed case if the same engine still disagrees, and tells whether it does.
    fn attempt(&mut self, change: impl FnOnce(&mut Case) -> Option<()>) -> bool {
        if self.attempts >= MAX_ATTEMPTS {
            return false;
        }
        let mut case = self.case.clone();
        let Some(disagreement) = change(&mut case).and_then(|()| self.retry(&case)) else {
            return false;
        };
        (self.case, self.disagreement) = (case, disagreement);
        true
    }

    fn attempt_without(&mut self, remove: impl FnOnce(&mut Case)) -> bool {
        self.attempt(|case| {
            remove(case);
            Some(())
        })
    }

    fn retry(&mut self, case: &Case) -> Option<Disagreement> {
        let unit = Unit::assemble(&case.text(self.catalogue)).ok()?;
        self.attempts += 1;
        self.tester.log_case(|| case.listing(self.catalogue));
        let Disagreement {
            candidate,
            conditions,
            ..
        } = &self.disagreement;
        let reference_run = self.tester.reference_run(&unit, case);
        if reference_run.exposes_nan.is_some()
            || reference_run.is_endless() && conditions.fuel.is_none()
        {
            return None;
        }
        match self
            .tester
            .compare(&unit, case, *conditions, std::slice::from_ref(candidate))
        {
            Verdict::Disagree(disagreement) => Some(*disagreement),
            Verdict::Agree | Verdict::Nondeterministic => None,
        }
    }

    fn drop_calls(&mut self) {
        let mut width = self.case.calls.len();
        while width > 1 {
            width = width.div_ceil(2);
            let mut start = 0;
            while start < self.case.calls.len() && self.case.calls.len() > 1 {
                let calls = start..self.case.calls.len().min(start + width);
                if !self.attempt_without(|case| _ = case.calls.drain(calls)) {
                    start += width;
                }
            }
        }
    }

    /// Looks for arguments on which an earlier function shows the fault without its callers.
    fn call_callees(&mut self) {
        const GUESSES: usize = 30;
        let (spec, mut random) = (self.catalogue.spec, Random::new(0));
        let first_called = self.case.calls.iter().map(|call| call.function).min();
        let callees = self.case.functions.clone().into_iter();
        for callee in callees.take_while(|function| Some(function.number) < first_called) {
            for _ in 0..GUESSES {
                let params = callee.signature.params.iter();
                let arguments = params.map(|&ty| random.value(spec, ty)).collect();
                let calls = vec![
                    Call {
                        function: callee.number,
                        arguments
                    };
                    3
                ];
                if self.attempt(|case| {
                    case.calls = calls;
                    Some(())
                }) {
                    return;
                }
            }
        }
    }

    /// Drops the last local for as long as nothing misses it.
    fn drop_locals(&mut self, function: usize) {
        while self.attempt(|case| {
            let function = &mut case.functions[function];
            function.locals.pop()?;
            function.signature.params.truncate(function.locals.len());
            for call in case
                .calls
                .iter_mut()
                .filter(|call| call.function == function.number)
            {
                call.arguments.truncate(function.locals.len());
            }
            Some(())
        }) {}
    }

    fn shorten(&mut self, function: usize) {
        let catalogue = self.catalogue;
        for width in [96, 48, 32, 24, 16, 12, 8, 6, 5, 4, 3, 2, 1] {
            let mut start = 0;
            while start + width < self.case.functions[function].lines.len() {
                let shortened = self.attempt(|case| {
                    let function = &mut case.functions[function];
                    let before = function.lines.len();
                    function.replace_lines(
                        start..start + width,
                        None,
                        catalogue,
                        &mut Random::new(start as u64),
                    )?;
                    (function.lines.len() < before).then_some(())
                });
                start += usize::from(!shortened);
            }
        }
        self.narrow_results(function);
        self.drop_locals(function);
    }

    /// Returns early, with only the value on top. It does not verify in a function that is used.
    fn narrow_results(&mut self, function: usize) {
        let catalogue = self.catalogue;
        for end in 1..self.case.functions[function].lines.len().saturating_sub(1) {
            let is_cut = self.attempt(|case| {
                let (function, mut random) = (&mut case.functions[function], Random::new(0));
                let mut writer =
                    Writer::new(catalogue, &mut random, &[], function.locals.clone(), 0);
                writer.stack.clone_from(&function.lines[end].stack);
                writer.write_return(1)?;
                let before = function.lines.len();
                function.signature.results = writer.results?;
                function.lines.splice(end.., writer.lines);
                (function.lines.len() < before).then_some(())
            });
            if is_cut {
                return;
            }
        }
    }
}
