//! What instances import and export. A handle is valid in the store that it came from, and
//! using it with another is an error.

use vm_core::Entry;

use crate::types::MemoryType;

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
    /// With the size that it started with.
    pub(crate) ty: MemoryType,
}

/// A memory on its way to the store of another thread. It lasts as long as any store or clone has it.
#[derive(Clone, Debug)]
pub struct SharedMemory {
    pub(crate) memory: vm_core::SharedMemory,
    pub(crate) ty: MemoryType,
}

/// What tells one kind of exception from another, and gives the types of its payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub(crate) Stored<u32>);

/// An exception: a [`Tag`] and a payload.
///
/// Its store frees it once nothing reaches it, and using the handle is then an error. One that the
/// embedder makes or is given is held until [`release`](Self::release). Only a host function's
/// arguments are not: they last until it returns, unless it calls [`hold`](Self::hold).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exception {
    /// The bits of its `exnref`, which a later exception can have too.
    pub(crate) reference: Stored<u64>,
    /// How many exceptions the store made before it.
    pub(crate) serial: u64,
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
    /// A tag.
    Tag(Tag),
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

into_extern!(Func Global Table Memory Tag);
