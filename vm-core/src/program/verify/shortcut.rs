//! A short way through the instructions that make up most of any program. It only ever accepts:
//! whatever it doubts is left, untouched, to the full check.

use super::Verifier;
use crate::program::stacks::TypeKey;
use crate::program::{Instruction, Local, StackId};
use crate::spec::{ImmediateKind, Number, OpSpec, Operand, Properties, TypeRef};

/// An opcode's rules, in the form that is quickest to check.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Shortcut {
    /// Fixed types, and at most one immediate, which is valid up to a greatest value.
    Fixed {
        /// From the top down.
        inputs: [TypeKey; 3],
        output: TypeKey,
        greatest: Option<u64>,
    },
    /// One immediate: a local of any type, which the input and the output have too.
    Local {
        pops: bool,
        pushes: bool,
    },
    None,
}

impl Shortcut {
    pub fn new(op: &OpSpec, pool_lens: &[u32]) -> Self {
        let special = Properties::RETURNS
            | Properties::CALLS
            | Properties::TAIL_CALLS
            | Properties::READS_VARARGS
            | Properties::SENDS_ANY
            | Properties::QUICKENS
            | Properties::ADDRESSES_LOCAL;
        if op.can(special) || !op.can(Properties::FALLS_THROUGH) {
            return Self::None;
        }
        Self::local(op)
            .or_else(|| Self::fixed(op, pool_lens))
            .unwrap_or(Self::None)
    }

    fn local(op: &OpSpec) -> Option<Self> {
        let [immediate] = op.immediates else {
            return None;
        };
        let ImmediateKind::Local(ty @ TypeRef::Variable(_)) = immediate.kind else {
            return None;
        };
        let has = |operands: &[Operand]| match operands {
            [] => Some(false),
            _ => (operands == [Operand::One(ty)]).then_some(true),
        };
        Some(Self::Local {
            pops: has(op.inputs)?,
            pushes: has(op.outputs)?,
        })
    }

    fn fixed(op: &OpSpec, pool_lens: &[u32]) -> Option<Self> {
        let greatest = match op.immediates {
            [] => None,
            [immediate] => Some(match immediate.kind {
                ImmediateKind::Number(Number::I8 | Number::I16) => return None,
                ImmediateKind::Number(number) => number.canonical(u64::MAX),
                ImmediateKind::Pool(pool) => pool_lens[pool as usize].checked_sub(1)?.into(),
                _ => return None,
            }),
            _ => return None,
        };
        let [output] = top_down(op.outputs)?;
        Some(Self::Fixed {
            inputs: top_down(op.inputs)?,
            output,
            greatest,
        })
    }
}

fn top_down<const N: usize>(operands: &[Operand]) -> Option<[TypeKey; N]> {
    let mut types = [TypeKey::NONE; N];
    for (position, operand) in operands.iter().rev().enumerate() {
        let Operand::One(TypeRef::Is(ty)) = *operand else {
            return None;
        };
        *types.get_mut(position)? = TypeKey::of(ty);
    }
    Some(types)
}

impl Verifier<'_> {
    /// Accepts instructions from `first` on, and gives the one that needs the full check; or none,
    /// if the path has joined one that is known.
    #[inline(never)]
    pub(super) fn take_shortcuts(&mut self, first: u32) -> Option<u32> {
        let (shortcuts, params) = (self.shortcuts, self.param_count);
        if shortcuts.is_empty() {
            return Some(first);
        }
        let (spec, code) = (self.spec, &mut self.code);
        let named = code.named_locals(self.spec).len();
        let (stacks, local_slots, locals, immediates) = (
            &mut code.stacks,
            &code.local_slots[..],
            &code.locals[..named],
            &mut code.immediates[..],
        );
        let (instruction, rest) = code.instructions[first as usize..].split_first_mut()?;
        let (mut instruction, mut index) = (&*instruction, first);
        let mut accept = |instruction: &Instruction, known: StackId| {
            let (mut stack, immediate) = (instruction.stack, instruction.first_immediate as usize);
            let fits = |stack| (known == StackId::UNREACHED || known == stack).then_some(stack);
            match shortcuts[instruction.opcode as usize] {
                Shortcut::Fixed {
                    ref inputs,
                    output,
                    greatest,
                } => {
                    if greatest.is_some_and(|greatest| immediates[immediate] > greatest) {
                        return None;
                    }
                    for &ty in inputs.iter().take_while(|&&ty| ty != TypeKey::NONE) {
                        stack = stacks.pop_exactly(stack, ty)?;
                    }
                    fits(if output == TypeKey::NONE {
                        stack
                    } else {
                        stacks.push_key(stack, output)
                    })
                }
                Shortcut::Local { pops, pushes } => {
                    let word = &mut immediates[immediate];
                    let mut slot = usize::try_from(Local::position(*word, params)).ok()?;
                    if !local_slots.is_empty() {
                        slot = *local_slots.get(slot)? as usize;
                        spec.second_slot(locals[slot]).is_none().then_some(())?;
                    }
                    let ty = TypeKey::of(*locals.get(slot)?);
                    if pops {
                        stack = stacks.pop_exactly(stack, ty)?;
                    }
                    stack = fits(if pushes {
                        stacks.push_key(stack, ty)
                    } else {
                        stack
                    })?;
                    *word = slot as u64;
                    Some(stack)
                }
                Shortcut::None => None,
            }
        };
        let mut has_joined = false;
        for next in rest {
            let Some(stack) = accept(instruction, next.stack) else {
                break;
            };
            index += 1;
            if core::mem::replace(&mut next.stack, stack) != StackId::UNREACHED {
                has_joined = true;
                break;
            }
            instruction = next;
        }
        self.reached += (index - first) as usize;
        (!has_joined).then_some(index)
    }
}
