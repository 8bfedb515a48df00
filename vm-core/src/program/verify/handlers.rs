//! Handlers. Each instruction in a range has an edge to the handler's target.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Current, Verifier};
use crate::program::builder::Draft;
use crate::program::code::HandlerRange;
use crate::program::rejection::{Problem, problem};
use crate::program::{Handler, Label, StackId, limits};
use crate::spec::{ImmediateKind, MachineSpec, Properties};

/// The innermost handler of each run of instructions. The heights still count values.
pub(super) fn flatten(spec: &MachineSpec, draft: &Draft) -> Result<Vec<HandlerRange>, Problem> {
    if draft.handlers.is_empty() {
        return Ok(Vec::new());
    } else if spec.exception.is_none() {
        return Err(problem!(
            "it has a handler, but {} has no `exception`",
            spec.name
        ));
    } else if draft.handlers.len() > limits::HANDLERS {
        return Err(problem!(
            "a function has at most {} handlers",
            limits::HANDLERS
        ));
    }
    let position = |label: Label| {
        let info = draft.labels.get(label.0 as usize);
        info.and_then(|info| info.position)
            .ok_or_else(|| problem!("a handler names a label that is never bound"))
    };
    let mut nested = Vec::with_capacity(draft.handlers.len());
    for written in draft.handlers.iter().rev() {
        let instructions = position(written.start)?..position(written.end)?;
        if instructions.start > instructions.end {
            return Err(problem!("a handler's range ends before it starts"));
        }
        let handler = Handler {
            target: position(written.target)?,
            height: written.height,
            is_cleanup: written.is_cleanup,
            catches: !written.is_cleanup,
        };
        nested.extend((!instructions.is_empty()).then_some(HandlerRange {
            instructions,
            handler,
        }));
    }
    nested.sort_by_key(|range| (range.instructions.start, Reverse(range.instructions.end)));

    let (mut flat, mut open, mut covered) = (Vec::new(), Vec::<HandlerRange>::new(), 0);
    let mut cover = |end: u32, innermost: Option<&HandlerRange>| {
        let instructions = core::mem::replace(&mut covered, end)..end;
        if let Some(&HandlerRange { handler, .. }) = innermost.filter(|_| !instructions.is_empty())
        {
            flat.push(HandlerRange {
                instructions,
                handler,
            });
        }
    };
    for range in nested {
        while let Some(ended) =
            open.pop_if(|last| last.instructions.end <= range.instructions.start)
        {
            cover(ended.instructions.end, Some(&ended));
        }
        if open
            .last()
            .is_some_and(|outer| outer.instructions.end < range.instructions.end)
        {
            return Err(problem!(
                "the ranges of two handlers overlap, and neither holds the other"
            ));
        }
        cover(range.instructions.start, open.last());
        open.push(range);
    }
    while let Some(ended) = open.pop() {
        cover(ended.instructions.end, Some(&ended));
    }
    Ok(flat)
}

impl Verifier<'_> {
    /// `beneath` is the instruction's stack without its inputs.
    pub(super) fn reach_handler(
        &mut self,
        current: Current,
        beneath: StackId,
    ) -> Result<(), Problem> {
        if current.op.can(Properties::PROTECTED) {
            self.code.has_protected = true;
            self.reach_own_handler(current, beneath)?;
        }
        let Some(range) = self.code.handler_range_at(current.index) else {
            return Ok(());
        };
        let (Handler { target, height, .. }, stacks) =
            (self.code.handlers[range].handler, &self.code.stacks);
        if stacks.values(beneath) < height {
            let left = stacks.values(beneath);
            return Err(problem!(
                "has {left} values beneath its inputs, but its handler keeps {height}"
            ));
        }
        let kept = stacks.bottom_values(beneath, height);
        self.handler_stacks.resize(self.code.handlers.len(), None);
        self.handler_stacks[range] = Some(kept);
        let stack = self.with_exception(kept);
        self.reach_target(current.index, target, stack)
    }

    fn reach_own_handler(&mut self, current: Current, beneath: StackId) -> Result<(), Problem> {
        for (place, immediate) in (current.first_immediate..).zip(current.op.immediates) {
            if immediate.kind != ImmediateKind::Handler {
                continue;
            }
            let edge = self.code.edges.len() as u64;
            let label = core::mem::replace(&mut self.code.immediates[place], edge);
            if self
                .labels
                .get(label as usize)
                .is_some_and(|label| label.shape.is_some())
            {
                return Err(problem!("has a handler whose label drops values"));
            }
            let stack = self.with_exception(beneath);
            self.add_edge(current.index, label, stack)?;
        }
        Ok(())
    }

    fn with_exception(&mut self, stack: StackId) -> StackId {
        let slots = self
            .spec
            .exception
            .into_iter()
            .flat_map(|ty| self.spec.slots_of(ty));
        slots.fold(stack, |stack, ty| self.code.stacks.push(stack, ty))
    }

    /// Drops the ranges that nothing reaches, gives heights in slots, and follows each clean-up.
    pub(super) fn finish_handlers(&mut self) {
        let (code, mut kept) = (&mut self.code, self.handler_stacks.iter());
        code.handlers.retain_mut(|range| {
            let kept = kept.next().copied().flatten();
            kept.inspect(|kept| range.handler.height = code.stacks.height(*kept))
                .is_some()
        });
        let (mut is_known, mut chain) = (vec![false; code.handlers.len()], Vec::new());
        for first in 0..code.handlers.len() {
            let mut next = Some(first);
            while let Some(range) =
                next.filter(|&range| !is_known[range] && code.handlers[range].handler.is_cleanup)
            {
                is_known[range] = true;
                chain.push(range);
                next = code.handler_range_at(code.handlers[range].handler.target);
            }
            let catches = next.is_some_and(|range| code.handlers[range].handler.catches);
            chain
                .drain(..)
                .for_each(|range| code.handlers[range].handler.catches = catches);
        }
    }
}
