//! Compiling ahead of need, and reading the machine code.

use alloc::string::String;

use super::{Entry, Error, ErrorKind, Function, HostContext};
use crate::Machine;
use crate::spec::Effects;

impl<M: Machine> HostContext<'_, M> {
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
        let state = self.state();
        let function: *const Function = state.loads.function(entry)?;
        if !state.tiering && state.config.engine != super::Engine::Jit {
            let reason = state
                .stays_interpreted
                .unwrap_or("only `jit` and `tiered` compile functions");
            return Err(Error::new(ErrorKind::Unsupported, reason));
        }
        // SAFETY: the function is this Vm's, and the effect is declared.
        unsafe { native::compile(self.context.as_ptr(), &*function) }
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
        Ok(unsafe { native::disassemble(self.context.as_ptr(), &*entry.0) })
    }
}

#[cfg(native)]
mod native {
    use std::fmt::Write as _;

    use crate::jit::{self, CompileError};
    use crate::program::text::{FunctionHeader, InstructionText};
    use crate::runtime::{Context, Error, ErrorKind, Function};

    /// # Safety
    ///
    /// `function` is `context`'s, which stands at a safepoint if it is running.
    pub unsafe fn compile(context: *mut Context, function: &Function) -> Result<(), Error> {
        // A failure to translate is the host's to handle, and unwinds no guest frame.
        function.unit().data.code(function.index)?;
        // SAFETY: the caller vouches for both.
        unsafe {
            jit::compile(context, function).map_err(|error| match error {
                CompileError::Failed => (*context).take_error(),
                CompileError::CodeMemory(error) => Error::new(ErrorKind::Limit, error.to_string()),
            })
        }
    }

    /// # Safety
    ///
    /// `function` is `context`'s, and is compiled.
    pub unsafe fn disassemble(context: *mut Context, function: &Function) -> String {
        let (unit, code) = (&*function.unit().data, function.code());
        let mut text = format!("{}\n", FunctionHeader(unit, function.index));
        let mut shown = 0;
        // SAFETY: the caller vouches for both.
        for (index, lines) in unsafe { jit::disassemble(context, function) } {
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
}

#[cfg(not(native))]
mod native {
    use crate::runtime::{Context, Error, Function};

    pub unsafe fn compile(_: *mut Context, _: &Function) -> Result<(), Error> {
        unreachable!("no Vm of this build has a JIT")
    }

    pub unsafe fn disassemble(_: *mut Context, _: &Function) -> alloc::string::String {
        unreachable!("no Vm of this build has a JIT")
    }
}
