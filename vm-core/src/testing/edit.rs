//! Changing a case: repairing it so that it runs far, and shrinking it so that it can be read.

use std::ops::Range;

use super::case::{Call, Case, Function, LineKind};
use super::catalogue::Catalogue;
use super::compare::{Conditions, Disagreement, ReferenceRun, Verdict};
use super::observation::End;
use super::observe::Program;
use super::random::Random;
use super::tester::Tester;
use super::writer::Writer;
use crate::{Machine, Trap};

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
        if line + 1 == self.lines.len() {
            return self.return_at_end(catalogue, random);
        }
        let beneath = self.lines[line].stack.len() - instruction.inputs.len();
        self.replace_lines(line..line + 1, Some(beneath), catalogue, random)
    }

    /// Puts a return in place of a last instruction that is none.
    fn return_at_end(&mut self, catalogue: &Catalogue, random: &mut Random) -> Option<()> {
        let last = self.lines.pop()?;
        let is_return = matches!(&last.kind, LineKind::Instruction(instruction)
            if catalogue.returns().any(|variant| variant.opcode == instruction.opcode));
        let mut writer = Writer::new(catalogue, random, &[], self.locals.clone(), 0);
        (writer.stack, writer.results) = (last.stack, Some(self.signature.results.clone()));
        writer.write_return(0).filter(|()| !is_return)?;
        self.lines.extend(writer.lines);
        Some(())
    }

    fn back_jumps(&self) -> Vec<usize> {
        let mut bound = Vec::new();
        let mut jumps_back = |kind: &LineKind| match kind {
            LineKind::Label(label, _) => {
                bound.push(*label);
                false
            }
            LineKind::Handler { .. } => false,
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
    ) -> Option<ReferenceRun> {
        let run = |program: Program<'_, M>| {
            self.log_case(|| program.case.listing(catalogue));
            program.reference_run(Conditions::default())
        };
        let mut reference_run = run(self.program(case, catalogue));
        // Where types are checked as it runs, most programs have many flaws.
        let patience = if catalogue.has_control && random.percent(70) {
            100
        } else {
            93
        };
        for repairs in 0..=2 * MAX_REPAIRS {
            let culprit = match reference_run.exposes_nan {
                Some(source_offset) => case.place(source_offset),
                None if repairs < MAX_REPAIRS => culprit(case, &reference_run, patience, random),
                None => None,
            };
            // What takes an instruction's place may break the rules of a handler around it.
            let mut repaired = case.clone();
            let program = culprit
                .and_then(|(function, line)| {
                    repaired.functions[function].remove(line, catalogue, random)
                })
                .and_then(|()| self.try_program(&repaired, catalogue).ok());
            let Some(program) = program else {
                return reference_run.exposes_nan.is_none().then_some(reference_run);
            };
            reference_run = run(program);
            *case = repaired;
        }
        None
    }
}

/// The function and the line that stop a run, unless they are spared: the chance is `patience` in 100
/// that a trap is not. A throw or a panic is spared more often, since what follows those is under test.
fn culprit(
    case: &Case,
    run: &ReferenceRun,
    patience: usize,
    random: &mut Random,
) -> Option<(usize, usize)> {
    const PATIENCE_WITH_UNWINDING: usize = 60;
    let mut outcomes = run.observation.outcomes.iter();
    let stop = outcomes
        .find(|it| !it.is_provoked && matches!(it.end, End::Fails { .. } | End::Panics(..)))?;
    let (source_offset, is_plain, is_endless) = match &stop.end {
        End::Fails { trap, frames, .. } => (
            frames.first()?.1,
            stop.values.is_empty(),
            *trap == Some(Trap::OutOfFuel),
        ),
        End::Panics(_, source_offset) => (source_offset.filter(|&line| line != 0)?, false, false),
        End::Returns | End::Stops(..) => return None,
    };
    let is_taken_out = random.percent(if is_plain {
        patience
    } else {
        PATIENCE_WITH_UNWINDING
    });
    let (function, line) = case.place(source_offset).filter(|_| is_taken_out)?;
    let back_jump = is_endless.then(|| random.pick(case.functions[function].back_jumps()));
    Some((function, back_jump.flatten().unwrap_or(line)))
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
            self.attempt_without(|case| {
                case.calls.iter_mut().for_each(|call| call.in_fiber = false)
            });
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
        let program = self.tester.try_program(case, self.catalogue).ok()?;
        self.attempts += 1;
        self.tester.log_case(|| case.listing(self.catalogue));
        let Disagreement {
            candidate,
            conditions,
            ..
        } = &self.disagreement;
        let reference_run = program.reference_run(*conditions);
        if reference_run.exposes_nan.is_some()
            || reference_run.is_endless() && conditions.fuel.is_none()
        {
            return None;
        }
        match program.compare(*conditions, std::slice::from_ref(candidate)) {
            Verdict::Disagree(disagreement) => Some(*disagreement),
            Verdict::Agree(_) | Verdict::Nondeterministic => None,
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
        let (catalogue, mut random) = (self.catalogue, Random::new(0));
        let first_called = self.case.calls.iter().map(|call| call.function).min();
        let callees = self.case.functions.clone().into_iter();
        for callee in callees.take_while(|function| Some(function.number) < first_called) {
            for _ in 0..GUESSES {
                let params = callee.signature.params.iter();
                let arguments = params
                    .map(|&ty| catalogue.sample(ty, &mut random))
                    .collect();
                let last = self.case.calls[self.case.calls.len() - 1].clone();
                let calls = vec![
                    Call {
                        function: callee.number,
                        arguments,
                        ..last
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
