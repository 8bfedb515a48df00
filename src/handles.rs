//! What instances import and export. A handle is valid in the store that it came from, and
//! using it with another is an error.

use vm_core::Entry;

/// A function. [`Context::call`](crate::Context::call) calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Func(pub(crate) Entry);

/// Something in a store, and the id of that store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stored<T> {
    pub store: usize,
    pub item: T,
}

/// A global variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global(pub(crate) Stored<u32>);

/// A table of references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table(pub(crate) Stored<u32>);

/// A linear memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub(crate) memory: Stored<vm_core::Memory>,
    pub(crate) max_pages: Option<u32>,
}

/// Anything that can be imported or exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extern {
    /// A function.
    Func(Func),
    /// A global.
    Global(Global),
    /// A table.
    Table(Table),
    /// A memory.
    Memory(Memory),
}

macro_rules! into_extern {
    ($($kind:ident)*) => {$(
        impl From<$kind> for Extern {
            fn from(handle: $kind) -> Self {
                Self::$kind(handle)
            }
        }
    )*};
}

into_extern!(Func Global Table Memory);
