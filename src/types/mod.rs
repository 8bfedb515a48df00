//! The types of values, functions, globals, tables and memories.
//!
//! The machine and the embedder know a reference only by the top of its hierarchy, such as
//! `funcref`. A type that this describes in full is *plain*, and any other is *refined*. Only
//! refined types need more than the machine's own checks, so only they are paid for.

mod defined;
mod exact;
mod external;
mod plain;
mod registry;

pub(crate) use defined::{Composite, DefinedType, FIRST_ELEMENT, Field};
pub(crate) use exact::{ExactType, Heap};
pub use external::MemoryType;
pub(crate) use external::{ExternType, GlobalType, Limits, TableType};
pub use plain::{FuncType, ValueType};
pub(crate) use plain::{list, values_in};
pub(crate) use registry::Registry;

/// The bytes in a page of memory.
pub(crate) const PAGE_BYTES: u64 = 1 << 16;

/// The most pages that 32-bit addresses reach.
pub(crate) const MAX_PAGES: u64 = 1 << 16;
