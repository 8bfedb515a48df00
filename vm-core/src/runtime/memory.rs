//! The bounds-checked memories that `load` and `store` reach.

use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, ErrorKind};
use crate::os::{self, Pages};

/// Names a memory of one Vm, which keeps it until it is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    index: u32,
    /// Tells one Vm's handles from another's.
    owner: u32,
}

impl Memory {
    /// Memories grow by multiples of this many bytes.
    pub const PAGE: u64 = 1 << 16;

    /// The most bytes that a memory holds, since addresses have 32 bits.
    pub const MAX_LEN: u64 = 1 << 32;
}

/// Covers any address plus any offset, and the width of the access.
const GUARDED_LEN: u64 = 2 * Memory::MAX_LEN + Memory::PAGE;

/// Guarded memories may take about half of a 47-bit address space, and must leave the rest.
const MAX_GUARDED: usize = 8192;

static GUARDED: AtomicUsize = AtomicUsize::new(0);
static OWNERS: AtomicUsize = AtomicUsize::new(0);

/// Where a memory's bytes are now. The view itself never moves.
#[repr(C)]
pub struct MemoryView {
    pub base: *mut u8,
    pub len: u64,
    /// Every 33-bit offset past `len` faults, and `base` never changes.
    pub guarded: bool,
}

struct Storage {
    /// Code holds the view's address, and reads it while the Vm is borrowed.
    view: Rc<UnsafeCell<MemoryView>>,
    pages: Pages,
    max_len: u64,
}

impl Storage {
    fn new(len: u64, max_len: u64, wants_guards: bool) -> Option<Self> {
        let size = usize::try_from(len).ok()?;
        let guarded = (wants_guards && len.is_multiple_of(Memory::PAGE)).then(|| reserve(size));
        Some(match guarded.flatten() {
            Some(pages) => Self::from_pages(pages, len, max_len, true),
            None => Self::from_pages(Pages::new(size)?, len, max_len, false),
        })
    }

    fn from_pages(pages: Pages, len: u64, max_len: u64, guarded: bool) -> Self {
        GUARDED.fetch_add(guarded.into(), Ordering::Relaxed);
        let view = Rc::new(UnsafeCell::new(MemoryView {
            base: pages.base(),
            len,
            guarded,
        }));
        Self {
            view,
            pages,
            max_len,
        }
    }

    #[inline]
    fn view(&self) -> &MemoryView {
        // SAFETY: only `grow` writes it, through `&mut self`.
        unsafe { &*self.view.get() }
    }

    #[inline]
    fn bytes(&self) -> *mut [u8] {
        core::ptr::slice_from_raw_parts_mut(self.view().base, self.view().len as usize)
    }

    fn grow(&mut self, len: u64) -> Option<()> {
        self.pages.grow(len.try_into().ok()?)?;
        // SAFETY: `&mut self` excludes borrows of the view, and no guest code is running.
        let view = unsafe { &mut *self.view.get() };
        (view.base, view.len) = (self.pages.base(), len);
        Some(())
    }
}

fn reserve(len: usize) -> Option<Pages> {
    if GUARDED.load(Ordering::Relaxed) >= MAX_GUARDED || !os::has_room_for_guards() {
        return None;
    }
    let mut pages = Pages::reserve(GUARDED_LEN.try_into().ok()?)?;
    pages.grow(len)?;
    os::watch_signal_mask();
    Some(pages)
}

impl Drop for Storage {
    fn drop(&mut self) {
        GUARDED.fetch_sub(self.view().guarded.into(), Ordering::Relaxed);
    }
}

/// A Vm's memories.
pub(super) struct Memories {
    list: Vec<Storage>,
    /// For units that have no memory.
    empty: Option<Storage>,
    owner: u32,
    pub wants_guards: bool,
    limit: u64,
    pub total_len: u64,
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
            total_len: 0,
        }
    }

    pub fn create(&mut self, len: u64, max_len: u64) -> Result<Memory, Error> {
        let max_len = max_len.min(Memory::MAX_LEN);
        self.check_growth(0, len, max_len)?;
        let storage = Storage::new(len, max_len, self.wants_guards);
        self.list.push(storage.ok_or_else(|| refused(len))?);
        self.total_len += len;
        Ok(Memory {
            index: self.list.len() as u32 - 1,
            owner: self.owner,
        })
    }

    pub fn grow(&mut self, memory: Memory, more: u64) -> Result<u64, Error> {
        if !more.is_multiple_of(Memory::PAGE) {
            let message = format!("a memory grows by multiples of {} bytes", Memory::PAGE);
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let storage = self.storage(memory);
        let len = storage.view().len;
        self.check_growth(len, more, storage.max_len)?;
        self.list[memory.index as usize]
            .grow(len + more)
            .ok_or_else(|| refused(len + more))?;
        self.total_len += more;
        Ok(len)
    }

    fn check_growth(&self, len: u64, more: u64, max_len: u64) -> Result<(), Error> {
        let message = if more > max_len - len {
            format!("the memory holds at most {max_len} bytes")
        } else if more > self.limit - self.total_len {
            format!(
                "the memories would pass their limit of {} bytes",
                self.limit
            )
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Limit, message))
    }

    #[inline]
    fn get(&self, memory: Memory) -> Option<&Storage> {
        self.list
            .get(memory.index as usize)
            .filter(|_| memory.owner == self.owner)
    }

    #[inline]
    #[track_caller]
    fn storage(&self, memory: Memory) -> &Storage {
        self.get(memory).expect("the memory is not of this Vm")
    }

    #[inline]
    #[track_caller]
    pub fn bytes(&self, memory: Memory) -> *mut [u8] {
        self.storage(memory).bytes()
    }

    /// The view that code reads, unless the memory is another Vm's.
    pub fn view(&mut self, memory: Option<Memory>) -> Option<NonNull<MemoryView>> {
        let storage = match memory {
            Some(memory) => self.get(memory)?,
            None => self
                .empty
                .get_or_insert_with(|| Storage::from_pages(Pages::EMPTY, 0, 0, false)),
        };
        NonNull::new(storage.view.get())
    }

    pub fn guarded_count(&self) -> u64 {
        self.list
            .iter()
            .filter(|storage| storage.view().guarded)
            .count() as u64
    }
}

fn refused(len: u64) -> Error {
    Error::new(
        ErrorKind::Limit,
        format!("the system refused a memory of {len} bytes"),
    )
}
