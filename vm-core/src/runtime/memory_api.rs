//! How the host makes, grows and reads memories.

use super::host::HostContext;
use super::memory::Memory;
#[cfg(feature = "std")]
use super::shared_memory::SharedMemory;
use super::walk;
use crate::spec::Effects;
use crate::{Error, HostKind, Machine};

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Makes a memory of `len` zero bytes, which can grow to `max_len` or [`Memory::MAX_LEN`].
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit) if that passes a limit, or the system refuses.
    pub fn create_memory(&mut self, len: u64, max_len: u64) -> Result<Memory, Error> {
        self.create_wide_memory(len, max_len.min(Memory::MAX_LEN))
    }

    /// The same up to [`Memory::MAX_WIDE_LEN`]. Only rows that name a memory reach past its first 8 GiB.
    ///
    /// # Errors
    ///
    /// As for [`create_memory`](Self::create_memory).
    pub fn create_wide_memory(&mut self, len: u64, max_len: u64) -> Result<Memory, Error> {
        self.state_mut().memories.create(len, max_len)
    }

    /// The same for a memory that never moves, and that [`shared_memory`](Self::shared_memory) can give to other Vms. It takes
    /// address space for `max_len` at once.
    ///
    /// # Errors
    ///
    /// As for [`create_memory`](Self::create_memory).
    #[cfg(feature = "std")]
    pub fn create_shared_memory(&mut self, len: u64, max_len: u64) -> Result<Memory, Error> {
        self.state_mut().memories.create_shared(len, max_len)
    }

    /// What another Vm can attach, if the memory is a shared one.
    ///
    /// # Panics
    ///
    /// If the memory is another Vm's.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn shared_memory(&self, memory: Memory) -> Option<&SharedMemory> {
        self.state().memories.shared(memory)
    }

    /// Gives this Vm a memory that another has made. Either can grow it while the other runs.
    ///
    /// # Safety
    ///
    /// No slice that any Vm gives of this memory is read where another Vm writes meanwhile, or written where another reads.
    /// The same goes for the guests' accesses that are not atomic: a race gives no more than wrong values on today's CPUs and
    /// compilers, but Rust leaves it undefined.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit) if its length passes this Vm's limit.
    #[cfg(feature = "std")]
    pub unsafe fn attach_memory(&mut self, shared: &SharedMemory) -> Result<Memory, Error> {
        self.state_mut().memories.attach(shared)
    }

    /// Appends `more` zero bytes to a memory, and gives its old length.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit) if that passes a limit, or the system refuses.
    /// [`ErrorKind::Usage`](crate::ErrorKind::Usage) if `more` is not a multiple of [`Memory::PAGE`].
    ///
    /// # Panics
    ///
    /// If the memory is another Vm's, or in a host function without the effect `moves-memory`.
    #[track_caller]
    pub fn grow_memory(&mut self, memory: Memory, more: u64) -> Result<u64, Error> {
        self.require(Effects::MOVES_MEMORY, "moves-memory");
        self.state_mut().memories.grow(memory, more)
    }

    /// The memory of the guest function that called the host, if it has one.
    #[inline]
    pub fn current_memory(&self) -> Option<Memory> {
        // SAFETY: the innermost frame is published for every host function.
        unsafe { walk::running_function(self.context.as_ptr()) }?
            .unit()
            .memory_handle
    }

    /// The bytes of a memory.
    ///
    /// # Panics
    ///
    /// If the memory is another Vm's.
    #[inline]
    #[track_caller]
    pub fn memory(&self, memory: Memory) -> &[u8] {
        // SAFETY: the bytes are initialised, and can't change or move while `self` is borrowed.
        unsafe { &*self.state().memories.bytes(memory) }
    }

    /// The bytes of a memory, to change.
    ///
    /// # Panics
    ///
    /// If the memory is another Vm's.
    #[inline]
    #[track_caller]
    pub fn memory_mut(&mut self, memory: Memory) -> &mut [u8] {
        self.host_and_memory(memory).1
    }

    /// The host's state and the bytes of a memory at once.
    ///
    /// # Panics
    ///
    /// If the memory is another Vm's.
    #[inline]
    #[track_caller]
    pub fn host_and_memory(&mut self, memory: Memory) -> (&mut H::Host, &mut [u8]) {
        let bytes = self.state().memories.bytes(memory);
        // SAFETY: the bytes are initialised and apart from the host, and only reached through `self`.
        (self.host_mut(), unsafe { &mut *bytes })
    }
}
