//! What `vm-macros` and `vm-core` must agree on. A machine's crate depends on those two, and finds
//! what it needs from here in `vm_core::spec`.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod profile;
mod properties;

pub use properties::{Effects, OWNING_TAG, Properties, Tos};
