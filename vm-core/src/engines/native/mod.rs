//! What the engines that write machine code share.
//!
//! ```text
//! an opcode's emitter -> an engine's site -> vm-codegen -> the code cache
//! ```

mod code_cache;
mod emitter;
pub mod memories;
mod tables;
mod widths;

pub use code_cache::{CodeCache, enter, features, trampoline_config};
pub use emitter::{Allocator, NativeSite};
pub use tables::{NativeCode, NativeOp};
pub use widths::{immediate_width, width_of};

pub mod exports {
    pub use dynasmrt::dynasm;
    pub use vm_codegen::build::{Region, Variable};
    pub use vm_codegen::ir::{Label, Value};
    pub use vm_codegen::primitive::*;

    pub use super::emitter::{Allocator, Emitter};
    pub use super::{NativeCode, NativeOp};

    /// What a CPU's emitters are written against.
    pub mod cpu {
        // A `no_std` crate has none in its prelude.
        pub use alloc::vec::Vec;

        pub use dynasmrt::dynasm;
        #[cfg(target_arch = "aarch64")]
        pub use vm_codegen::aarch64::*;
        pub use vm_codegen::assembler::{Assembler, Target};
        pub use vm_codegen::backend::*;
        pub use vm_codegen::build::Builder;
        pub use vm_codegen::ir::Value;
        pub use vm_codegen::primitive::*;
        pub use vm_codegen::registers::*;
        pub use vm_codegen::trampolines::*;
        #[cfg(target_arch = "x86_64")]
        pub use vm_codegen::x64::*;
    }
}
