//! Machine code: the pipeline that all native engines share, and the `jit` engine.
//!
//! ```text
//! an opcode's emitter -> site -> build -> analysis -> allocate -> backend -> layout -> code memory
//! ```

#[cfg(target_arch = "aarch64")]
mod aarch64;
pub mod allocate;
mod analysis;
pub mod assembler;
pub mod backend;
pub mod build;
pub mod compiler;
pub mod emitter;
mod evaluate;
pub mod fragment;
pub mod installed;
pub mod ir;
pub mod layout;
pub mod listing;
pub mod primitive;
mod site;
pub mod stub;
mod transition;
#[cfg(target_arch = "x86_64")]
mod x64;

use core::time::Duration;

use backend::Backend;
pub use compiler::{CompileError, compile, disassemble};
use emitter::{Emitter, NativeSite};
pub use installed::{CompiledState, walk};
pub use transition::{enter_loop, run};

use crate::engine::Run;
use crate::runtime::Function;

/// A machine's native emitters.
pub struct NativeCode {
    /// One for each opcode.
    pub ops: &'static [NativeOp],
    pub backend: &'static dyn Backend,
}

#[derive(Clone, Copy)]
pub enum NativeOp {
    Lowered(fn(&mut Emitter<'_>)),
    Stub(stub::Stub),
}

/// What each prologue checks. It lies near the code, so that one instruction reaches it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Limits {
    /// `Context::stack_limit`.
    values: *mut u64,
    /// With a call-depth limit, the lowest that the native stack pointer may be.
    native: usize,
}

/// One Vm's machine code.
pub struct Jit {
    pub passage: transition::Passage,
    /// Made when it is first needed, so that a Vm which compiles nothing maps nothing.
    pub code: Option<installed::Installed>,
    pub code_limit: usize,
    perf_map: bool,
    interpreter: Option<Run>,
    /// How many runs of compiled calls are in progress.
    running: u32,
    pub totals: Totals,
}

/// What the JIT has done so far.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub functions: u64,
    pub code_bytes: u64,
    pub time: Duration,
    pub loops_entered: u64,
}

impl Jit {
    /// `interpreter` runs functions that compiled code calls while their `heat` is positive, or
    /// when code memory is full. Without one, every function is compiled on its first call.
    pub fn new(code_limit: usize, perf_map: bool, interpreter: Option<Run>) -> Self {
        let (passage, totals) = Default::default();
        Self {
            passage,
            code: None,
            code_limit,
            perf_map,
            interpreter,
            running: 0,
            totals,
        }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Makes functions that have not been compiled callable from machine code, if there is any.
    pub fn adopt<'a>(&self, functions: impl IntoIterator<Item = &'a Function>) {
        if let Some(code) = &self.code {
            let entry = core::ptr::with_exposed_provenance(code.routines.uncompiled);
            functions
                .into_iter()
                .for_each(|function| function.native_entry.set(entry));
        }
    }
}

/// Whether this CPU and system can run machine code.
pub fn is_available() -> bool {
    #[cfg(target_arch = "x86_64")]
    if !x64::meets_baseline() {
        return false;
    }
    crate::os::CodeMemory::is_permitted()
}

pub mod exports {
    pub use dynasmrt::dynasm;

    pub use super::emitter::Emitter;
    pub use super::primitive::*;
    pub use super::stub::{Stub, stub};
    pub use super::{NativeCode, NativeOp};
    pub use super::{build::Variable, ir::Label, ir::Value};

    /// What a CPU's emitters are written against.
    pub mod cpu {
        // A `no_std` crate has none in its prelude.
        pub use alloc::vec::Vec;

        #[cfg(target_arch = "aarch64")]
        pub use crate::jit::aarch64::*;
        pub use crate::jit::assembler::{Assembler, Target};
        pub use crate::jit::backend::*;
        pub use crate::jit::primitive::*;
        #[cfg(target_arch = "x86_64")]
        pub use crate::jit::x64::*;
        pub use dynasmrt::dynasm;
    }
}
