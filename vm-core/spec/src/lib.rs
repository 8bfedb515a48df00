//! What `vm-macros` and `vm-core` must agree on. A machine's crate depends on those two, and finds
//! what it needs from here in `vm_core::spec`.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod profile;
mod properties;

pub use properties::{Effects, OWNING_TAG, Properties, Tos};

/// An engine leaves an awaited call to the runtime if it sends more slots than this, or waits for more.
#[doc(hidden)]
pub const MOST_AWAITED_SLOTS: usize = 8;

/// The same for a resumption or a suspension that sends or waits for more.
#[doc(hidden)]
pub const MOST_EXCHANGED_SLOTS: usize = 7;
