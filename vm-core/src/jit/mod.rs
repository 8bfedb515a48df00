//! Machine code: the optimising pipeline that all native engines share, and the `jit` engine.

mod primitive;

use crate::runtime::{Context, Frame, Function, Status};

/// A machine's native emitters.
pub struct NativeCode {}

/// One Vm's compiler and code.
#[derive(Default)]
pub struct Jit {}

/// What the JIT keeps for one function.
#[derive(Default)]
pub struct CompiledState {}

impl CompiledState {
    pub fn is_compiled(&self) -> bool {
        unimplemented!()
    }
}

/// What the JIT has done so far.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub functions: u64,
    pub code_bytes: u64,
    pub time: core::time::Duration,
    pub loops_entered: u64,
}

impl Jit {
    /// `interpreter` runs functions that compiled code calls while their `heat` is positive, or
    /// when code memory is full. Without one, every function is compiled on its first call.
    pub fn new(
        _code_limit: usize,
        _perf_map: bool,
        _interpreter: Option<crate::engine::Run>,
    ) -> Self {
        Self {}
    }

    pub fn totals(&self) -> Totals {
        Totals::default()
    }
}

/// Why a function has no machine code.
pub enum CompileError {
    /// `Function::prepare` failed, and the context holds the error.
    Failed,
    CodeMemory(std::io::Error),
}

/// Compiles `function` unless that has been done. A null `native_entry` is fine before that.
pub unsafe fn compile(_context: *mut Context, _function: &Function) -> Result<(), CompileError> {
    unimplemented!()
}

/// A `Run`: compiles `function` if need be, and runs it.
pub unsafe fn run(
    _context: *mut Context,
    _function: &Function,
    _slots: *mut u64,
    _env: u64,
) -> Status {
    unimplemented!()
}

/// Runs the rest of a call in compiled code, from the loop head at `instruction`. The function
/// is compiled, its locals and operands are in `slots`, and the interpreter has popped its record.
pub unsafe fn enter_loop(
    _context: *mut Context,
    _function: &Function,
    _instruction: u32,
    _slots: *mut u64,
    _env: u64,
) -> Status {
    unimplemented!()
}

/// Visits the compiled calls of a record, innermost first: function, instruction and slots.
/// A traced environment is in its slot.
pub unsafe fn walk(
    _context: *const Context,
    _record: &Frame,
    _visit: &mut dyn FnMut(&Function, u32, *mut u64) -> core::ops::ControlFlow<()>,
) {
    unimplemented!()
}

/// The machine code of a compiled function as text, each run of lines with its instruction.
pub unsafe fn disassemble(
    _context: *mut Context,
    _function: &Function,
) -> Vec<(Option<u32>, String)> {
    unimplemented!()
}

/// Whether the system gives out executable memory.
pub fn is_available() -> bool {
    false
}

/// An opcode's machine code as text.
pub fn explain(_generated: &'static crate::machine::Generated, _opcode: u16) -> Option<String> {
    None
}

pub mod exports {
    pub use super::NativeCode;
    pub use super::primitive::*;
}
