//! Compiling ahead of need, and reading the machine code.

use alloc::format;
use alloc::string::String;
use core::fmt::Write as _;

use super::context::{Compiler, Listing};
use super::function::Function;
use super::host::HostContext;
use crate::program::text::{FunctionHeader, InstructionText};
use crate::spec::Effects;
use crate::{Entry, Error, ErrorKind, HostKind, Machine};

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Compiles a function now, unless that has been done.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unsupported`] if the Vm's engine has no JIT, [`ErrorKind::Limit`] if code
    /// memory is full, and whatever a function that is defined lazily fails with.
    ///
    /// # Panics
    ///
    /// In a host function without the effect `re-enters`.
    #[track_caller]
    pub fn compile(&mut self, entry: Entry) -> Result<(), Error> {
        self.require(Effects::REENTERS, "re-enters");
        let function: *const Function = self.state().loads.function(entry)?;
        let compiler = self.compiler()?;
        // SAFETY: the function is this Vm's, and the effect is declared.
        unsafe {
            // A failure to translate is the host's to handle, and unwinds no guest frame.
            (*function).unit().data.code((*function).index)?;
            (compiler.compile)(self.context.as_ptr(), &*function)
        }
    }

    fn compiler(&self) -> Result<&'static Compiler, Error> {
        let state = self.state();
        state.operations.compiler.ok_or_else(|| {
            let reason = state
                .stays_interpreted
                .unwrap_or("only `jit` and `tiered` compile functions");
            Error::new(ErrorKind::Unsupported, reason)
        })
    }

    /// The machine code of a function, under the instructions that it came from. The function is
    /// compiled if need be.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    ///
    /// # Panics
    ///
    /// In a host function without the effect `re-enters`.
    #[track_caller]
    pub fn disassemble_native(&mut self, entry: Entry) -> Result<String, Error> {
        self.compile(entry)?;
        // SAFETY: `compile` found the entry to be this Vm's, and compiled it.
        unsafe {
            let function = Function::at(entry);
            let listing = (self.compiler()?.disassemble)(self.context.as_ptr(), function);
            Ok(interleave(function, listing))
        }
    }
}

fn interleave(function: &Function, listing: Listing) -> String {
    let (unit, code) = (&*function.unit().data, function.code());
    let mut text = format!("{}\n", FunctionHeader(unit, function.index));
    let mut shown = 0;
    for (index, lines) in listing {
        // Instructions that have no code of their own stand above the one that took them in.
        // Code that is out of line names its instruction again.
        let wanted = index.map_or(0..0, |index| shown.min(index as usize)..index as usize + 1);
        for position in wanted.clone() {
            let instruction = &code.instructions[position];
            if instruction.is_target() && position >= shown {
                _ = writeln!(text, "L{position}:");
            }
            let instruction = InstructionText {
                unit,
                code,
                instruction,
                ambiguous: &|_| false,
            };
            _ = writeln!(text, "    {instruction}");
        }
        shown = shown.max(wanted.end);
        for line in lines.lines() {
            _ = writeln!(text, "        {line}");
        }
    }
    text
}
