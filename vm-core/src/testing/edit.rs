//! Changing a case: repairing it so that it runs far, and shrinking it so that it can be read.

use std::ops::Range;

use super::case::{Call, Case, LineKind, Routine};
use super::catalogue::Catalogue;
use super::judge::{Disagreement, Rehearsal, Verdict};
use super::random::Random;
use super::tester::Tester;
use super::writer::Writer;
use crate::{Machine, Trap, Unit};

const MOST_REPAIRS: usize = 40;

/// The most cases that shrinking tries.
const MOST_ATTEMPTS: usize = 20_000;

impl Routine {
    /// Puts in place of `lines` the simplest ones that change the stack alike above `shared`.
    fn bridge(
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
        self.bridge(line..line + 1, Some(beneath), catalogue, random)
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
    ) -> Option<(Unit<M>, Rehearsal)> {
        for repairs in 0.. {
            let unit = Self::assemble(case, catalogue);
            self.log_case(|| case.listing(catalogue));
            let rehearsal = self.rehearse(&unit, case);
            let stop = rehearsal
                .observation
                .calls
                .iter()
                .find_map(|call| call.result.as_ref().err());
            let culprit = match (rehearsal.exposes_nan, stop) {
                (Some(source_offset), _) => case.place(source_offset),
                (None, Some(stop)) if repairs < MOST_REPAIRS && random.percent(93) => {
                    let place = stop.frames.first().and_then(|frame| case.place(frame.1));
                    place.and_then(|(routine, line)| match stop.trap {
                        Some(Trap::OutOfFuel) => {
                            Some((routine, random.pick(case.routines[routine].back_jumps())?))
                        }
                        _ => Some((routine, line)),
                    })
                }
                _ => None,
            };
            let removed = culprit
                .and_then(|(routine, line)| case.routines[routine].remove(line, catalogue, random));
            if removed.is_none() {
                return rehearsal.exposes_nan.is_none().then_some((unit, rehearsal));
            }
            if repairs > 2 * MOST_REPAIRS {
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
            for routine in (0..self.case.routines.len()).rev() {
                let number = self.case.routines[routine].number;
                let is_called = self.case.calls.iter().any(|call| call.routine == number);
                if is_called || !self.attempt_without(|case| _ = case.routines.remove(routine)) {
                    self.shorten(routine);
                }
            }
            if size == (self.case.line_count(), self.case.calls.len()) {
                return;
            }
        }
    }

    /// Keeps the changed case if the same engine still disagrees, and tells whether it does.
    fn attempt(&mut self, change: impl FnOnce(&mut Case) -> Option<()>) -> bool {
        if self.attempts >= MOST_ATTEMPTS {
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
            contestant,
            conditions,
            ..
        } = &self.disagreement;
        let rehearsal = self.tester.rehearse(&unit, case);
        if rehearsal.exposes_nan.is_some() || rehearsal.is_endless() && conditions.fuel.is_none() {
            return None;
        }
        match self
            .tester
            .judge(&unit, case, *conditions, std::slice::from_ref(contestant))
        {
            Verdict::Disagree(disagreement) => Some(*disagreement),
            Verdict::Agree | Verdict::Unfair => None,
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

    /// Looks for arguments on which an earlier routine shows the fault without its callers.
    fn call_callees(&mut self) {
        const GUESSES: usize = 30;
        let (spec, mut random) = (self.catalogue.spec, Random::new(0));
        let first_called = self.case.calls.iter().map(|call| call.routine).min();
        let callees = self.case.routines.clone().into_iter();
        for callee in callees.take_while(|routine| Some(routine.number) < first_called) {
            for _ in 0..GUESSES {
                let params = callee.signature.params.iter();
                let arguments = params.map(|&ty| random.value(spec, ty)).collect();
                let calls = vec![
                    Call {
                        routine: callee.number,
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
    fn drop_locals(&mut self, routine: usize) {
        while self.attempt(|case| {
            let routine = &mut case.routines[routine];
            routine.locals.pop()?;
            routine.signature.params.truncate(routine.locals.len());
            for call in case
                .calls
                .iter_mut()
                .filter(|call| call.routine == routine.number)
            {
                call.arguments.truncate(routine.locals.len());
            }
            Some(())
        }) {}
    }

    fn shorten(&mut self, routine: usize) {
        let catalogue = self.catalogue;
        for width in [96, 48, 32, 24, 16, 12, 8, 6, 5, 4, 3, 2, 1] {
            let mut start = 0;
            while start + width < self.case.routines[routine].lines.len() {
                let shortened = self.attempt(|case| {
                    let routine = &mut case.routines[routine];
                    let before = routine.lines.len();
                    routine.bridge(
                        start..start + width,
                        None,
                        catalogue,
                        &mut Random::new(start as u64),
                    )?;
                    (routine.lines.len() < before).then_some(())
                });
                start += usize::from(!shortened);
            }
        }
        self.narrow_results(routine);
        self.drop_locals(routine);
    }

    /// Returns early, with only the value on top. It does not verify in a routine that is used.
    fn narrow_results(&mut self, routine: usize) {
        let catalogue = self.catalogue;
        for end in 1..self.case.routines[routine].lines.len().saturating_sub(1) {
            let is_cut = self.attempt(|case| {
                let (routine, mut random) = (&mut case.routines[routine], Random::new(0));
                let mut writer =
                    Writer::new(catalogue, &mut random, &[], routine.locals.clone(), 0);
                writer.stack.clone_from(&routine.lines[end].stack);
                writer.write_return(1)?;
                let before = routine.lines.len();
                routine.signature.results = writer.results?;
                routine.lines.splice(end.., writer.lines);
                (routine.lines.len() < before).then_some(())
            });
            if is_cut {
                return;
            }
        }
    }
}
