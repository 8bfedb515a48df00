//! Watching an interpreter run, one instruction at a time.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use super::frame::Call;
use crate::error::Backtrace;
use crate::ids::Entry;
use crate::program::text::{InstructionText, ValueText};
use crate::spec::{OpSpec, Type};

/// An instruction that is about to run, as [`Config::on_step`](crate::Config::on_step) sees it.
/// It displays as a line of a trace: the place, the instruction and the operand stack.
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// # fn main() -> Result<(), vm_core::Error> {
/// use vm_core::{Config, Trap, Type, Unit, Vm};
///
/// let config = Config::new().on_step(|step| {
///     if step.mnemonic() != "add" {
///         return Ok(());
///     }
///     assert_eq!(step.operands(), [(Type::I32, 1), (Type::I32, 2)]);
///     Err(Trap::message("breakpoint").into())
/// });
/// let mut vm = Vm::<Tiny>::new((), &config)?;
/// let main = vm.load(&Unit::assemble("push 1 \n push 2 \n add \n halt")?)?.find("main").unwrap();
/// assert_eq!(vm.call::<(), i32>(main, ()).unwrap_err().to_string(), "breakpoint");
/// # Ok(())
/// # }
/// ```
pub struct Step<'a> {
    pub(super) backtrace: &'a dyn Fn() -> Backtrace,
    pub(super) frame: Call,
}

impl Step<'_> {
    /// The name of the running function.
    pub fn function(&self) -> &str {
        self.frame.function().name()
    }

    /// The running function.
    pub fn entry(&self) -> Entry {
        self.frame.function().entry()
    }

    /// The instruction's position in its function's disassembly, from 0.
    pub fn position(&self) -> u32 {
        self.frame.index
    }

    /// What [`FunctionBuilder::at`](crate::FunctionBuilder::at) said of the instruction.
    pub fn source_offset(&self) -> u32 {
        self.frame.instruction().source_offset
    }

    /// The mnemonic of the opcode, or of what it has quickened to.
    pub fn mnemonic(&self) -> &'static str {
        self.op().name
    }

    pub(crate) fn op(&self) -> &'static OpSpec {
        &self.frame.function().unit().spec.ops[self.frame.opcode() as usize]
    }

    /// The type and bits of each parameter and other local. An enum comes as its two slots.
    pub fn locals(&self) -> Vec<(Type, u64)> {
        let types = self
            .frame
            .function()
            .code()
            .named_locals(self.frame.function().unit().spec)
            .iter()
            .enumerate();
        types.map(|(slot, &ty)| self.value(slot, ty)).collect()
    }

    /// The type and bits of each value on the operand stack, deepest first.
    pub fn operands(&self) -> Vec<(Type, u64)> {
        let mut operands: Vec<_> = self.top_operands().collect();
        operands.reverse();
        operands
    }

    /// From the top down.
    pub(crate) fn top_operands(&self) -> impl Iterator<Item = (Type, u64)> {
        let (code, stack) = (self.frame.function().code(), self.frame.instruction().stack);
        let end = (code.first_operand_slot() + code.stacks.height(stack)) as usize;
        (0..end)
            .rev()
            .zip(code.stacks.top_down(stack))
            .map(|(slot, ty)| self.value(slot, ty))
    }

    fn value(&self, slot: usize, ty: Type) -> (Type, u64) {
        // SAFETY: while a step lasts, each local and operand is in its slot.
        (
            ty,
            ty.canonical(unsafe { self.frame.slots.add(slot).read() }),
        )
    }

    /// The guest calls in progress.
    pub fn backtrace(&self) -> Backtrace {
        (self.backtrace)()
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.frame.function();
        let (unit, code) = (&*function.unit().data, function.code());
        let mut instruction = *self.frame.instruction();
        instruction.opcode = self.frame.opcode();
        let text = InstructionText {
            unit,
            code,
            instruction: &instruction,
            ambiguous: &|_| false,
        };
        let (name, offset) = (function.name().escape_debug(), self.source_offset());
        write!(f, "{name} @{offset:<6} {:<32} [", text.to_string())?;
        let (mut operands, mut separator) = (self.operands().into_iter(), "");
        while let Some((ty, bits)) = operands.next() {
            match unit.spec.as_enum(ty) {
                Some(spec) => {
                    let [_, payload] =
                        spec.canonical([bits, operands.next().map_or(0, |payload| payload.1)]);
                    match spec.variant(bits) {
                        Some(variant) if variant.payload_bytes == 0 => {
                            write!(f, "{separator}{}", variant.name)?
                        }
                        variant => write!(
                            f,
                            "{separator}{}({payload:#x})",
                            variant.map_or("?", |it| it.name)
                        )?,
                    }
                }
                None if unit.spec.is_vector(ty) => {
                    let slots = [bits, operands.next().map_or(0, |second| second.1)];
                    let [low, high] = slots.map(u64::from_le);
                    write!(
                        f,
                        "{separator}{:?}",
                        crate::vector::Vector::from_halves(low, high)
                    )?
                }
                None => write!(f, "{separator}{}", ValueText(ty, bits))?,
            }
            separator = ", ";
        }
        f.write_str("]")
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
