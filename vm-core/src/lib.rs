//! The glue behind a machine that `vm_macros::machine!` generates: the verifier, the run-time
//! model and the drivers of the engines. Nothing here knows any opcode.
//!
//! | to | use |
//! |---|---|
//! | write and verify a program | [`UnitBuilder`] with the machine's `Builder`, or [`Unit::assemble`] |
//! | store it | [`Unit::to_bytes`], [`Unit::from_bytes`] |
//! | run it | [`Vm`], made from a [`Config`] that names an [`Engine`] |
//! | serve it from Rust | [`HostContext`] |
//! | find out what happened | [`Error`], [`Backtrace`], [`Stats`], [`Step`], [`explain`] |
//! | debug it from an editor | the `debug` module |
//! | test a table | the `testing` module |

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

#[cfg(feature = "dap")]
pub mod debug;
mod engines;
mod error;
mod explain;
mod float;
mod ids;
mod machine;
mod os;
mod profile;
mod program;
mod requirements;
mod runtime;
mod semantics;
pub mod spec;
#[cfg(feature = "std")]
pub mod testing;
mod value;
mod vector;
mod word;

pub use error::{Backtrace, BacktraceFrame, Error, ErrorKind, Trap};
pub use explain::explain;
#[cfg(feature = "std")]
pub use explain::explain_if_asked;
pub use ids::{Entry, Fiber, FunctionIndex, SignatureIndex};
pub use machine::{HostKind, Machine, Owned};
pub use profile::Profile;
pub use program::text::describe_character;
pub use program::{FunctionBuilder, Label, Local, PoolName, Signature, Unit, UnitBuilder, limits};
#[cfg(feature = "std")]
pub use runtime::SharedMemory;
pub use runtime::{
    Config, Engine, Event, FiberOwner, FiberState, FrameInfo, Hooks, HostContext, HotExit,
    Instance, InterruptHandle, Linkage, Memory, Root, Stats, Step, Values, Vm,
};
pub use spec::Type;
pub use value::SlotValue;
pub use vector::{FloatLane, IntegerLane, Lane, NarrowLane, Vector};
pub use word::Word;

/// What only generated code needs. No part of it is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::engines::exports::*;
    pub use crate::requirements::*;
    pub use crate::runtime::exports::*;
    pub use crate::semantics::*;
    pub use crate::value::{
        clone_slots, drop_slots, enum_clone_from_slots, enum_from_slots, enum_into_slots,
    };
}

/// Keeps its contents only where vm-core can run machine code.
#[doc(hidden)]
#[macro_export]
#[cfg(native)]
macro_rules! __if_native {
    ({ $($native:tt)* } else { $($portable:tt)* }) => { $($native)* };
}

/// Keeps its contents only where vm-core can run machine code.
#[doc(hidden)]
#[macro_export]
#[cfg(not(native))]
macro_rules! __if_native {
    ({ $($native:tt)* } else { $($portable:tt)* }) => { $($portable)* };
}

/// Keeps its contents only with the `std` feature.
#[doc(hidden)]
#[macro_export]
#[cfg(feature = "std")]
macro_rules! __if_std {
    ($($items:tt)*) => { $($items)* };
}

/// Keeps its contents only with the `std` feature.
#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "std"))]
macro_rules! __if_std {
    ($($items:tt)*) => {};
}

/// Expands items through a macro of the given name, which rustc then shows with each error in
/// them. Since that macro is defined here, the caller's lints do not apply to them.
#[doc(hidden)]
#[macro_export]
macro_rules! __origin {
    ($name:ident { $($items:tt)* }) => {
        macro_rules! $name { () => { $($items)* }; }
        $name!();
    };
}
