//! The bytes of one memory, and the view through which code reaches them.

use alloc::rc::Rc;
use core::cell::UnsafeCell;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::os::{self, Pages};

pub const PAGE: u64 = 1 << 16;

/// The bits of the addresses that a guard region covers: in most memories, and in one that can pass 4 GiB.
pub const ADDRESS_BITS: u32 = 32;
pub const WIDE_ADDRESS_BITS: u32 = 36;

/// Guard regions may take about half of a 47-bit address space, and must leave the rest. This counts units of 4 GiB.
const MAX_GUARDED: usize = 16384;

static GUARDED: AtomicUsize = AtomicUsize::new(0);

/// Where a memory's bytes are now. The view itself never moves.
#[repr(C)]
pub struct MemoryView {
    pub base: *mut u8,
    /// It never shrinks. Another thread may raise that of a shared memory.
    pub len: AtomicUsize,
    /// `base` never changes. Every byte past `len` faults that is the sum of an address of `address_bits`, an offset of
    /// 32 bits and the width of an access.
    pub guarded: bool,
    pub address_bits: u32,
}

#[expect(clippy::len_without_is_empty, reason = "it is no collection")]
impl MemoryView {
    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.len.load(Ordering::Acquire) as u64
    }

    #[inline]
    pub fn bytes(&self) -> *mut [u8] {
        core::ptr::slice_from_raw_parts_mut(self.base, self.len() as usize)
    }

    /// Its part of `GUARDED`.
    fn guard_units(&self) -> usize {
        usize::from(self.guarded) * units_for(self.address_bits)
    }
}

fn units_for(address_bits: u32) -> usize {
    (1 << (address_bits - 32)) + 1
}

#[derive(Clone, Copy)]
pub struct Placement {
    pub wants_guards: bool,
    pub may_move: bool,
}

pub struct Storage {
    /// Code holds the view's address, and reads it while the Vm is borrowed.
    view: Rc<UnsafeCell<MemoryView>>,
    pages: Pages,
    pub max_len: u64,
}

impl Storage {
    pub fn new(len: u64, max_len: u64, placement: Placement) -> Option<Self> {
        let size = usize::try_from(len).ok()?;
        let address_bits = match max_len > 1 << ADDRESS_BITS {
            true => WIDE_ADDRESS_BITS,
            false => ADDRESS_BITS,
        };
        let wants_guards = placement.wants_guards && len.is_multiple_of(PAGE);
        let reserved = wants_guards.then(|| reserve(size, address_bits)).flatten();
        let guarded = reserved.is_some();
        let pages = reserved.or_else(|| unguarded(size, max_len, placement.may_move))?;
        let view = MemoryView {
            base: pages.base(),
            len: size.into(),
            guarded,
            address_bits,
        };
        GUARDED.fetch_add(view.guard_units(), Ordering::Relaxed);
        Some(Self {
            view: Rc::new(view.into()),
            pages,
            max_len,
        })
    }

    #[inline]
    pub fn view(&self) -> NonNull<MemoryView> {
        NonNull::from(&*self.view).cast()
    }

    /// Raises its length to `len`, which is at most `max_len`.
    pub fn grow(&mut self, len: u64) -> Option<()> {
        let (view, len) = (self.view.get(), len.try_into().ok()?);
        self.pages.grow(len)?;
        // SAFETY: only a memory that one Vm has can move, and `&mut self` then excludes its guest and all borrows.
        unsafe {
            if (*view).base != self.pages.base() {
                (*view).base = self.pages.base();
            }
            (*view).len.store(len, Ordering::SeqCst);
        }
        Some(())
    }
}

/// Where moving means copying, even a memory that may move gets the address space for `max_len`, if there is that much.
fn unguarded(len: usize, max_len: u64, may_move: bool) -> Option<Pages> {
    if may_move && (os::moves_pages_cheaply() || max_len > 1 << WIDE_ADDRESS_BITS) {
        return Pages::new(len);
    }
    let whole = usize::try_from(max_len).ok();
    match whole.and_then(Pages::reserve) {
        Some(mut pages) => pages.grow(len).map(|()| pages),
        None => Pages::new(if may_move { len } else { whole? }),
    }
}

fn reserve(len: usize, address_bits: u32) -> Option<Pages> {
    let units = units_for(address_bits);
    if GUARDED.load(Ordering::Relaxed) + units > MAX_GUARDED || !os::has_room_for_guards() {
        return None;
    }
    let mut pages = Pages::reserve(((units as u64) << 32 | PAGE).try_into().ok()?)?;
    pages.grow(len)?;
    os::watch_signal_mask();
    Some(pages)
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: nothing changes the view meanwhile.
        let view = unsafe { self.view().as_ref() };
        GUARDED.fetch_sub(view.guard_units(), Ordering::Relaxed);
    }
}
