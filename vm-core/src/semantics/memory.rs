//! How a body reaches the bounds-checked memories.

use core::sync::atomic::Ordering::SeqCst;

use crate::engines::Site;
use crate::runtime::{Fault, Memory, MemoryView};
use crate::vector::Vector;
use crate::word::Word;

/// A value that a memory holds, least significant byte first.
pub trait Stored: Copy {
    type Bytes: Copy;

    fn from_bytes(bytes: Self::Bytes) -> Self;
    fn to_bytes(self) -> Self::Bytes;
}

macro_rules! stored {
    ($($ty:ty)*) => {$(
        impl Stored for $ty {
            type Bytes = [u8; size_of::<$ty>()];

            #[inline(always)]
            fn from_bytes(bytes: Self::Bytes) -> Self {
                Self::from_le_bytes(bytes)
            }

            #[inline(always)]
            fn to_bytes(self) -> Self::Bytes {
                self.to_le_bytes()
            }
        }
    )*};
}

stored!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);

impl Stored for Vector {
    type Bytes = Self;

    #[inline(always)]
    fn from_bytes(bytes: Self) -> Self {
        bytes
    }

    #[inline(always)]
    fn to_bytes(self) -> Self {
        self
    }
}

/// Where a `T` is, with all of it inside a memory. It is used at once, before the memory can move.
pub struct Located<T: Stored>(*mut T::Bytes);

impl<T: Stored> Located<T> {
    #[inline(always)]
    pub fn load(self) -> T {
        // SAFETY: the bytes are within the memory, and need no alignment.
        T::from_bytes(unsafe { *self.0 })
    }

    #[inline(always)]
    pub fn store(self, value: T) {
        // SAFETY: as in `load`.
        unsafe { *self.0 = value.to_bytes() };
    }
}

/// # Safety
///
/// `site` stands at an opcode that uses the memory.
#[inline(always)]
pub unsafe fn locate<T: Stored>(site: &impl Site, address: u32, offset: u32) -> Option<Located<T>> {
    // SAFETY: the caller's promise.
    let (base, len) = unsafe { site.memory() };
    let start = u64::from(address) + u64::from(offset);
    if start + size_of::<T>() as u64 > len {
        return None;
    }
    Some(Located(base.wrapping_add(start as usize).cast()))
}

/// # Safety
///
/// The immediate at `position` indexes a pool of memories.
#[inline(always)]
pub unsafe fn pooled_memory(site: &impl Site, position: usize) -> Memory {
    // SAFETY: such a pool holds each handle, and then its view.
    Memory::from_bits(unsafe { *site.immediate::<*const u64>(position) })
}

/// # Safety
///
/// As for `pooled_memory`.
#[inline(always)]
pub unsafe fn pooled_view(site: &impl Site, position: usize) -> &MemoryView {
    // SAFETY: as there, and a view lives as long as its Vm.
    unsafe { &*<*const MemoryView>::from_bits(*site.immediate::<*const u64>(position).add(1)) }
}

/// # Safety
///
/// As for `pooled_memory`.
#[inline(always)]
pub unsafe fn locate_in<T: Stored>(
    site: &impl Site,
    position: usize,
    address: u64,
    offset: u64,
) -> Option<Located<T>> {
    // SAFETY: the caller's promise.
    let view = unsafe { pooled_view(site, position) };
    let start = address.checked_add(offset)?;
    if start.checked_add(size_of::<T>() as u64)? > view.len() {
        return None;
    }
    Some(Located(view.base.wrapping_add(start as usize).cast()))
}

/// What an atomic access makes of the value that it finds, given its operands.
#[derive(Clone, Copy)]
pub enum Change<T> {
    Load,
    Swap(T),
    Add(T),
    And(T),
    Or(T),
    Xor(T),
    CompareExchange(T, T),
}

/// An integer that a memory can hold as an atomic.
pub trait StoredAtomically: Stored {
    /// # Safety
    ///
    /// The bytes are aligned, and within a memory.
    unsafe fn change(bytes: *mut Self::Bytes, change: Change<Self>) -> Self;
}

macro_rules! atomics {
    ($($bits:literal $ty:ident $atomic:ident)*) => {$(
        #[cfg(target_has_atomic = $bits)]
        impl StoredAtomically for $ty {
            #[inline(always)]
            unsafe fn change(bytes: *mut Self::Bytes, change: Change<Self>) -> Self {
                // SAFETY: the caller's promise.
                let atomic = unsafe { core::sync::atomic::$atomic::from_ptr(bytes.cast()) };
                let sum = |term: Self| move |old| Some(Self::from_le(old).wrapping_add(term).to_le());
                let (Ok(found) | Err(found)) = match change {
                    Change::Load => Ok(atomic.load(SeqCst)),
                    Change::Swap(value) => Ok(atomic.swap(value.to_le(), SeqCst)),
                    Change::Add(term) if cfg!(target_endian = "big") => atomic.fetch_update(SeqCst, SeqCst, sum(term)),
                    Change::Add(term) => Ok(atomic.fetch_add(term, SeqCst)),
                    Change::And(bits) => Ok(atomic.fetch_and(bits.to_le(), SeqCst)),
                    Change::Or(bits) => Ok(atomic.fetch_or(bits.to_le(), SeqCst)),
                    Change::Xor(bits) => Ok(atomic.fetch_xor(bits.to_le(), SeqCst)),
                    Change::CompareExchange(expected, new) => atomic.compare_exchange(expected.to_le(), new.to_le(), SeqCst, SeqCst),
                };
                Self::from_le(found)
            }
        }
    )*};
}

atomics!("8" u8 AtomicU8 "16" u16 AtomicU16 "32" u32 AtomicU32 "64" u64 AtomicU64);

/// Gives the value that was there. From then on the site sees what other threads have added to its own memory.
///
/// # Safety
///
/// As for `pooled_memory`.
#[inline(always)]
pub unsafe fn access_atomically<T: StoredAtomically>(
    site: &mut impl Site,
    position: usize,
    [address, offset]: [u64; 2],
    change: Change<T>,
) -> Result<T, Fault> {
    if !address
        .wrapping_add(offset)
        .is_multiple_of(size_of::<T>() as u64)
    {
        return Err(Fault::UNALIGNED);
    }
    // SAFETY: the caller's promise, and a memory's base is aligned for any word.
    unsafe {
        let Some(Located(bytes)) = locate_in::<T>(site, position, address, offset) else {
            return Err(Fault::OUT_OF_BOUNDS);
        };
        let found = T::change(bytes, change);
        (*site.context()).memory_len = (*site.frame().0).memory.as_ref().len();
        Ok(found)
    }
}
