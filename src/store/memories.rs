//! Memories, for the embedder.

use vm_core::Error;

use super::context::{Context, usage};
use crate::handles::{Memory, SharedMemory};
use crate::types::{MAX_PAGES, MemoryType, PAGE_BYTES};

impl Memory {
    /// A memory of `pages` zeroed pages of 64 KiB, which can grow to `max_pages`.
    pub fn new(store: &mut Context<'_>, pages: u32, max_pages: Option<u32>) -> Result<Self, Error> {
        Self::of_type(
            store,
            MemoryType::new(pages.into(), max_pages.map(u64::from)),
        )
    }

    /// A zeroed memory of any type.
    pub fn of_type(store: &mut Context<'_>, ty: MemoryType) -> Result<Self, Error> {
        let most = if ty.is_64() { u64::MAX } else { MAX_PAGES };
        let (pages, max) = (ty.pages(), ty.max_pages().unwrap_or(most));
        if pages > max || max > most {
            return Err(usage(format!(
                "a memory can't have from {pages} to {max} pages"
            )));
        }
        let [len, max_len] =
            [pages, max].map(|pages| pages.min(u64::MAX / PAGE_BYTES) * PAGE_BYTES);
        let memory = match (ty.is_shared, ty.max_pages()) {
            (true, None) => return Err(usage("a shared memory needs a maximum")),
            (true, _) => store.0.create_shared_memory(len, max_len)?,
            (false, _) => store.0.create_wide_memory(len, max_len)?,
        };
        Ok(Self {
            memory: store.stored(memory),
            ty,
        })
    }

    /// Its type, with the size that it has now.
    pub fn ty(mut self, store: &Context<'_>) -> Result<MemoryType, Error> {
        self.ty.size.min = self.bytes(store)?.len() as u64 / PAGE_BYTES;
        Ok(self.ty)
    }

    /// Its contents.
    pub fn bytes<'s>(self, store: &'s Context<'_>) -> Result<&'s [u8], Error> {
        Ok(store.0.memory(store.own(self.memory)?))
    }

    /// Its contents, to change.
    pub fn bytes_mut<'s>(self, store: &'s mut Context<'_>) -> Result<&'s mut [u8], Error> {
        let memory = store.own(self.memory)?;
        Ok(store.0.memory_mut(memory))
    }

    /// Adds `pages`, and gives the old number of them.
    pub fn grow(self, store: &mut Context<'_>, pages: u32) -> Result<u32, Error> {
        let memory = store.own(self.memory)?;
        Ok((store.0.grow_memory(memory, u64::from(pages) * PAGE_BYTES)? / PAGE_BYTES) as u32)
    }

    /// What another thread can [`attach`](SharedMemory::attach) to its store. It is an error unless its type is shared.
    pub fn share(self, store: &Context<'_>) -> Result<SharedMemory, Error> {
        let memory = store.0.shared_memory(store.own(self.memory)?).cloned();
        let memory = memory.ok_or_else(|| usage("the memory is not shared"))?;
        Ok(SharedMemory {
            memory,
            ty: self.ty,
        })
    }
}

impl SharedMemory {
    /// Gives `store` this memory too. Any store that has it can grow it while the others run.
    ///
    /// # Safety
    ///
    /// The embedder reads no bytes of it where another thread writes meanwhile, and writes none where another reads.
    /// Guests that race with each other get wrong values, as WebAssembly allows, but Rust itself promises nothing for that.
    pub unsafe fn attach(&self, store: &mut Context<'_>) -> Result<Memory, Error> {
        // SAFETY: the caller's promise.
        let memory = unsafe { store.0.attach_memory(&self.memory) }?;
        Ok(Memory {
            memory: store.stored(memory),
            ty: self.ty,
        })
    }
}
