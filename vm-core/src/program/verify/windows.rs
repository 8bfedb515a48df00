//! Stack effects whose size depends on the instruction: windows, calls and returns.

use alloc::vec::Vec;

use super::{Current, Verifier};
use crate::ids::FunctionIndex;
use crate::program::rejection::{Problem, problem};
use crate::program::{Signature, StackId, TypeList, limits};
use crate::spec::{ImmediateKind, Operand, Properties, Type, TypeRef};

impl<'a> Verifier<'a> {
    pub(super) fn pop_window(
        &mut self,
        current: Current,
        mut stack: StackId,
        operand: Operand,
    ) -> Result<StackId, Problem> {
        if operand == Operand::OwnResults && self.results().is_none() {
            let stacks = &self.code.stacks;
            self.inferred_results = Some(stacks.top(stack, stacks.height(stack)));
        }
        let len = self.window_len(current, operand)?;
        for position in (0..len).rev() {
            let ty = self.window_type(current, operand, position);
            stack = self.pop(stack, TypeRef::Is(ty))?;
        }
        self.code.instructions[current.index as usize].set_window(len);
        Ok(stack)
    }

    pub(super) fn push_window(
        &mut self,
        current: Current,
        mut stack: StackId,
        operand: Operand,
    ) -> Result<StackId, Problem> {
        for position in 0..self.window_len(current, operand)? {
            stack = self
                .code
                .stacks
                .push(stack, self.window_type(current, operand, position));
        }
        self.check_stack_shapes()?;
        Ok(stack)
    }

    pub(super) fn check_stack_shapes(&self) -> Result<(), Problem> {
        if self.code.stacks.count() > limits::STACK_SHAPES {
            return Err(problem!(
                "passes the limit of {} different stacks",
                limits::STACK_SHAPES
            ));
        }
        Ok(())
    }

    fn window_len(&self, current: Current, operand: Operand) -> Result<usize, Problem> {
        let len = match operand {
            Operand::Repeat { ty, count, extra } => {
                let values = self.immediate(current, count).saturating_add(extra.into());
                values.saturating_mul(self.spec.slot_count(ty) as u64)
            }
            listed => self.listed_types(current, listed).len() as u64,
        };
        if len > limits::WINDOW as u64 {
            return Err(problem!(
                "moves {len} values, and the limit is {}",
                limits::WINDOW
            ));
        }
        Ok(len as usize)
    }

    #[inline]
    fn window_type(&self, current: Current, operand: Operand, position: usize) -> Type {
        match operand {
            Operand::Repeat { ty, .. } => match self.spec.as_enum(ty) {
                Some(spec) if position % 2 == 1 => spec.payload,
                _ => ty,
            },
            listed => self.listed_types(current, listed)[position],
        }
    }

    /// The types of a window that a signature describes.
    #[inline]
    pub(super) fn listed_types(&self, current: Current, operand: Operand) -> &[Type] {
        match operand {
            Operand::Params(position) => &self.named_signature(current, position).params,
            Operand::Results(position) => &self.named_signature(current, position).results,
            _ => self.results().unwrap_or_default(),
        }
    }

    #[inline]
    fn named_signature(&self, current: Current, position: u8) -> &'a Signature {
        let index = self.immediate(current, position);
        match current.op.immediates[position as usize].kind {
            ImmediateKind::Function => self.unit.slot_signature_of(FunctionIndex(index as u32)),
            _ => &self.unit.slot_signatures()[index as usize],
        }
    }

    fn immediate(&self, current: Current, position: u8) -> u64 {
        self.code.immediates[current.first_immediate + position as usize]
    }

    pub(super) fn results(&self) -> Option<&[Type]> {
        self.declared_results.or(self.inferred_results.as_deref())
    }

    /// The types in the input window of an instruction whose inputs have been checked.
    fn input_window(&self, current: Current) -> Vec<Type> {
        self.code
            .window_types(current.op, &self.code.instructions[current.index as usize])
    }

    pub(super) fn check_return(&mut self, current: Current) -> Result<(), Problem> {
        let returned = if !current.op.returns.is_empty() {
            current
                .op
                .returns
                .iter()
                .map(|&ty| self.resolve(ty))
                .collect::<Result<_, _>>()?
        } else if current.op.inputs.contains(&Operand::OwnResults) {
            return Ok(());
        } else {
            self.input_window(current)
        };
        match self.results() {
            None => self.inferred_results = Some(returned),
            Some(results) if results == returned => {}
            Some(results) => {
                let (returned, results) =
                    (TypeList(self.spec, &returned), TypeList(self.spec, results));
                return Err(problem!(
                    "returns ({returned}), but the function returns ({results})"
                ));
            }
        }
        Ok(())
    }

    /// Checks what an instruction that makes a tail call, or sends any number of values, needs of its
    /// function.
    pub(super) fn check_control(&mut self, current: Current) -> Result<(), Problem> {
        let op = current.op;
        let later = op
            .quickens_to
            .iter()
            .map(|&opcode| &self.spec.ops[opcode as usize]);
        self.code.reads_varargs |= later
            .chain([op])
            .any(|op| op.can(Properties::READS_VARARGS));
        let leaves = op.can(Properties::TAIL_CALLS)
            || op
                .properties
                .contains(Properties::RETURNS | Properties::SENDS_ANY);
        if !leaves {
            return Ok(());
        }
        let Some(results) = self.results() else {
            return Err(problem!("needs a function whose results are declared"));
        };
        if op.can(Properties::SENDS_ANY) {
            let is_variadic =
                |ty: &Type| Some(*ty) == self.spec.variadic || self.spec.is_payload(*ty);
            if results.iter().all(is_variadic) {
                return Ok(());
            }
            let results = TypeList(self.spec, results);
            return Err(problem!(
                "gives any number of values, but the function returns ({results})"
            ));
        }
        for (position, immediate) in (0..).zip(op.immediates) {
            let names_callee = immediate.kind == ImmediateKind::Function
                || op.inputs.contains(&Operand::Params(position));
            if !names_callee {
                continue;
            }
            let needed = Signature {
                params: self.input_window(current),
                results: results.to_vec(),
            };
            let callee = self.named_signature(current, position);
            if *callee != needed {
                let (needed, callee) = (needed.display(self.spec), callee.display(self.spec));
                return Err(problem!(
                    "tail-calls a function as {needed}, but it is {callee}"
                ));
            }
        }
        Ok(())
    }

    /// A function that is named in an immediate must take the window and give the outputs.
    pub(super) fn check_call(
        &self,
        current: Current,
        beneath: StackId,
        after: StackId,
    ) -> Result<(), Problem> {
        let op = current.op;
        for (position, immediate) in (0..).zip(op.immediates) {
            let fits_by_construction = op.inputs.contains(&Operand::Params(position))
                && op.outputs == [Operand::Results(position)];
            if immediate.kind != ImmediateKind::Function || fits_by_construction {
                continue;
            }
            let stacks = &self.code.stacks;
            let needed = Signature {
                params: self.input_window(current),
                results: stacks.top(after, stacks.height(after) - stacks.height(beneath)),
            };
            let callee = self.named_signature(current, position);
            if *callee != needed {
                let (needed, callee) = (needed.display(self.spec), callee.display(self.spec));
                return Err(problem!("calls a function as {needed}, but it is {callee}"));
            }
        }
        Ok(())
    }
}
