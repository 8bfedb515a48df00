//! Enums and vectors. Each takes two slots, so an opcode that moves values of any type has an instance for them.

use alloc::vec::Vec;

use super::{Current, Verifier, check_local_count};
use crate::program::builder::LabelShape;
use crate::program::rejection::{Problem, problem};
use crate::program::{Local, StackId};
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Part, Properties, Type, TypeRef};

/// `Code::locals` and `Code::local_slots`.
pub(super) fn lay_out_locals(
    spec: &MachineSpec,
    params: &[Type],
    others: &[Type],
) -> Result<(Vec<Type>, Vec<u32>), Problem> {
    let (mut locals, mut starts) = (Vec::with_capacity(params.len() + others.len()), Vec::new());
    locals.extend_from_slice(params);
    let is_pair = |&ty: &Type| spec.second_slot(ty).is_some();
    if spec.has_pairs && params.iter().chain(others).any(is_pair) {
        locals.extend(others.iter().flat_map(|&ty| spec.slots_of(ty)));
        check_local_count(locals.len())?;
        let slots = (0..).zip(&locals);
        starts.extend(
            slots
                .filter(|(_, ty)| !spec.is_payload(**ty))
                .map(|(slot, _)| slot),
        );
    } else {
        locals.extend_from_slice(others);
    }
    locals.extend(spec.has_call_info.then_some(Type::I64));
    Ok((locals, starts))
}

impl Verifier<'_> {
    /// Gives an instruction the instance of its opcode that fits the pairs that it is given.
    pub(super) fn choose_instance(&mut self, index: u32) {
        let opcode = self.code.instructions[index as usize].opcode;
        let op = &self.spec.ops[opcode as usize];
        let fits = |opcode: &&u16| self.fits(index, &self.spec.ops[**opcode as usize]);
        if let Some(&instance) = op.instances.iter().find(fits) {
            self.code.instructions[index as usize].opcode = instance;
        }
    }

    /// Whether `op` has pairs exactly where the instruction at `index` finds them.
    fn fits(&self, index: u32, op: &'static OpSpec) -> bool {
        let instruction = &self.code.instructions[index as usize];
        let agrees = |wanted: TypeRef, found: Type| match wanted {
            TypeRef::Is(ty) => ty == found,
            TypeRef::Variable(_) => matches!(self.spec.part(found), Part::Word),
        };
        let mut immediates = op.immediates.iter().enumerate();
        let locals_agree = immediates.all(|(position, immediate)| match immediate.kind {
            ImmediateKind::Local(ty) => {
                let local =
                    Local::position(self.code.immediate(instruction, position), self.param_count);
                self.slot_of_local(local)
                    .is_ok_and(|slot| agrees(ty, self.code.locals[slot]))
            }
            _ => true,
        });
        // A row with a window has no instances.
        let mut found = self.code.stacks.top_down(instruction.stack);
        locals_agree
            && op.inputs.iter().rev().all(|input| {
                matches!((input, found.next()), (Operand::One(wanted), Some(found)) if agrees(*wanted, found))
            })
    }

    /// Checks that an instruction, whose inputs have been taken, can't split a pair or see an enum's bits.
    pub(super) fn check_pairs(
        &mut self,
        current: Current,
        beneath: StackId,
    ) -> Result<(), Problem> {
        let (spec, op) = (self.spec, current.op);
        let is_part = |ty: &Type| !matches!(spec.part(*ty), Part::Word);
        if let Some(ty) = self.variables.iter().flatten().find(|ty| is_part(ty)) {
            let name = spec.type_name(*ty);
            let kind = if spec.is_in_vector(*ty) {
                "a vector"
            } else {
                "an enum"
            };
            return Err(problem!(
                "can't move a {name}, which is {kind}; write a row for that type"
            ));
        }
        if !spec.has_enums {
            return Ok(());
        }
        let later = op
            .quickens_to
            .iter()
            .map(|&opcode| &spec.ops[opcode as usize]);
        if later.chain([op]).any(|op| op.can(Properties::OPENS_WINDOW)) {
            let is_mixed =
                |operand: &&Operand| !matches!(operand, Operand::One(_) | Operand::Repeat { .. });
            for &window in op.inputs.iter().chain(op.outputs).filter(is_mixed) {
                if let Some(ty) = self
                    .listed_types(current, window)
                    .iter()
                    .find(|ty| spec.as_enum(**ty).is_some())
                {
                    let name = spec.type_name(*ty);
                    return Err(problem!(
                        "sees its window as bits, so that can't hold a {name}"
                    ));
                }
            }
        }
        let leaves = op.can(Properties::RETURNS | Properties::TAIL_CALLS);
        self.code.abandons_owned |= leaves && self.code.stacks.owned(beneath) != 0;
        Ok(())
    }

    /// Makes the instruction at `index` drop what a jump with `stack` to a label of this shape leaves.
    pub(super) fn release_dropped(&mut self, index: u32, stack: StackId, shape: LabelShape) {
        let (spec, stacks) = (self.spec, &self.code.stacks);
        let top = stacks.truncate(stack, stacks.height(stack) - shape.keep);
        if stacks.owned(top) > stacks.owned(stacks.truncate(top, shape.height)) {
            let opcode = &mut self.code.instructions[index as usize].opcode;
            *opcode = spec.ops[*opcode as usize].releasing.unwrap_or(*opcode);
        }
    }
}
