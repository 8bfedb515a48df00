//! The bounds-checked memories that `load` and `store` reach.

use alloc::format;
use alloc::vec::Vec;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

#[cfg(feature = "std")]
use super::shared_memory::SharedMemory;
use super::storage::{self, MemoryView, Placement, Storage};
use crate::error::{Error, ErrorKind};
use crate::spec::Type;
use crate::word::Word;

/// Names a memory of one Vm, which keeps it until it is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    index: u32,
    /// Tells one Vm's handles from another's.
    owner: u32,
}

impl Memory {
    /// Memories grow by multiples of this many bytes.
    pub const PAGE: u64 = storage::PAGE;

    /// The most bytes that a memory holds whose addresses have 32 bits.
    pub const MAX_LEN: u64 = 1 << storage::ADDRESS_BITS;

    /// The most that any memory holds.
    pub const MAX_WIDE_LEN: u64 = 1 << storage::WIDE_ADDRESS_BITS;
}

impl Word for Memory {
    const BUILT_IN: Option<Type> = Some(Type::I64);

    #[inline(always)]
    fn to_bits(self) -> u64 {
        u64::from(self.owner) << 32 | u64::from(self.index)
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self {
            index: bits as u32,
            owner: (bits >> 32) as u32,
        }
    }
}

static OWNERS: AtomicUsize = AtomicUsize::new(0);

enum Held {
    Own(Storage),
    #[cfg(feature = "std")]
    Shared(SharedMemory),
}

impl Held {
    #[inline]
    fn view(&self) -> &MemoryView {
        // SAFETY: its storage keeps it, and only moves its base through `&mut self`.
        unsafe { self.address().as_ref() }
    }

    #[inline]
    fn address(&self) -> NonNull<MemoryView> {
        match self {
            Self::Own(storage) => storage.view(),
            #[cfg(feature = "std")]
            Self::Shared(shared) => shared.view(),
        }
    }
}

/// A Vm's memories.
pub(super) struct Memories {
    list: Vec<Held>,
    /// For units that have no memory.
    empty: Option<Storage>,
    owner: u32,
    pub wants_guards: bool,
    limit: u64,
    /// The bytes of those that are not shared, and the positions of the others.
    own_len: u64,
    shared: Vec<u32>,
}

impl Memories {
    pub fn new(limit: u64, wants_guards: bool) -> Self {
        let owner = OWNERS.fetch_add(1, Ordering::Relaxed) as u32;
        Self {
            list: Vec::new(),
            empty: None,
            owner,
            wants_guards,
            limit,
            own_len: 0,
            shared: Vec::new(),
        }
    }

    pub fn total_len(&self) -> u64 {
        let shared = self.shared.iter().map(|&index| &self.list[index as usize]);
        self.own_len + shared.map(|held| held.view().len()).sum::<u64>()
    }

    pub fn create(&mut self, len: u64, max_len: u64) -> Result<Memory, Error> {
        let storage = self.new_storage(len, max_len, true)?;
        self.own_len += len;
        Ok(self.add(Held::Own(storage)))
    }

    fn new_storage(&self, len: u64, max_len: u64, may_move: bool) -> Result<Storage, Error> {
        let (max_len, wants_guards) = (max_len.min(Memory::MAX_WIDE_LEN), self.wants_guards);
        self.allowance().check(len, max_len, max_len)?;
        let placement = Placement {
            wants_guards,
            may_move,
        };
        Storage::new(len, max_len, placement).ok_or_else(|| refused(len))
    }

    fn add(&mut self, held: Held) -> Memory {
        self.list.push(held);
        Memory {
            index: self.list.len() as u32 - 1,
            owner: self.owner,
        }
    }

    fn allowance(&self) -> Allowance {
        Allowance {
            limit: self.limit,
            used: self.total_len(),
        }
    }

    pub fn grow(&mut self, memory: Memory, more: u64) -> Result<u64, Error> {
        if !more.is_multiple_of(Memory::PAGE) {
            let message = format!("a memory grows by multiples of {} bytes", Memory::PAGE);
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let (view, allowance) = (self.held(memory).address(), self.allowance());
        let grow = |storage: &mut Storage| {
            // SAFETY: it is that storage's view.
            let len = unsafe { view.as_ref() }.len();
            allowance.check(more, storage.max_len - len, storage.max_len)?;
            storage
                .grow(len + more)
                .ok_or_else(|| refused(len + more))?;
            Ok(len)
        };
        match &mut self.list[memory.index as usize] {
            Held::Own(storage) => grow(storage).inspect(|_| self.own_len += more),
            #[cfg(feature = "std")]
            Held::Shared(shared) => grow(&mut shared.lock()),
        }
    }

    #[inline]
    fn get(&self, memory: Memory) -> Option<&Held> {
        self.list
            .get(memory.index as usize)
            .filter(|_| memory.owner == self.owner)
    }

    #[inline]
    #[track_caller]
    fn held(&self, memory: Memory) -> &Held {
        self.get(memory).expect("the memory is not of this Vm")
    }

    #[inline]
    #[track_caller]
    pub fn bytes(&self, memory: Memory) -> *mut [u8] {
        self.held(memory).view().bytes()
    }

    /// The view that code reads, unless the memory is another Vm's.
    pub fn view(&mut self, memory: Option<Memory>) -> Option<NonNull<MemoryView>> {
        if let Some(memory) = memory {
            return Some(self.get(memory)?.address());
        } else if self.empty.is_none() {
            let placement = Placement {
                wants_guards: false,
                may_move: true,
            };
            self.empty = Storage::new(0, 0, placement);
        }
        self.empty.as_ref().map(Storage::view)
    }

    pub fn guarded_count(&self) -> u64 {
        self.list.iter().filter(|held| held.view().guarded).count() as u64
    }
}

#[cfg(feature = "std")]
impl Memories {
    pub fn create_shared(&mut self, len: u64, max_len: u64) -> Result<Memory, Error> {
        let storage = self.new_storage(len, max_len, false)?;
        self.attach(&SharedMemory::new(storage))
    }

    pub fn attach(&mut self, shared: &SharedMemory) -> Result<Memory, Error> {
        let held = Held::Shared(shared.clone());
        self.allowance()
            .check(held.view().len(), u64::MAX, u64::MAX)?;
        self.shared.push(self.list.len() as u32);
        Ok(self.add(held))
    }

    #[track_caller]
    pub fn shared(&self, memory: Memory) -> Option<&SharedMemory> {
        match self.held(memory) {
            Held::Own(_) => None,
            Held::Shared(shared) => Some(shared),
        }
    }
}

/// The limit on all of a Vm's memories, and how much of it they use.
#[derive(Clone, Copy)]
struct Allowance {
    limit: u64,
    used: u64,
}

impl Allowance {
    /// Whether a memory that has `room` below its `max_len` may have `more` bytes.
    fn check(self, more: u64, room: u64, max_len: u64) -> Result<(), Error> {
        let message = if more > room {
            format!("the memory holds at most {max_len} bytes")
        } else if more > self.limit.saturating_sub(self.used) {
            format!(
                "the memories would pass their limit of {} bytes",
                self.limit
            )
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Limit, message))
    }
}

fn refused(len: u64) -> Error {
    Error::new(
        ErrorKind::Limit,
        format!("the system refused a memory of {len} bytes"),
    )
}
