//! From primitives to the bytes of machine code. It knows no Vm, and never runs what it writes.
//!
//! ```text
//! build -> analysis -> allocate -> a backend -> layout
//! ```
//!
//! It serves vm-core alone, and no part of it is stable.

#![forbid(unsafe_code)]

#[cfg(target_arch = "aarch64")]
pub mod aarch64;
pub mod allocate;
mod analysis;
pub mod assembler;
pub mod backend;
pub mod build;
mod check;
mod evaluate;
pub mod fragment;
pub mod ir;
pub mod layout;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod listing;
pub mod pipeline;
pub mod primitive;
mod range;
pub mod registers;
pub mod trampolines;
#[cfg(target_arch = "x86_64")]
pub mod x64;
