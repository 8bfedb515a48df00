//! The bytes of linked code, which are packed and in the host's byte order.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::UnsafeCell;

use crate::program::Code;
use crate::runtime::Function;

#[repr(C, packed)]
struct Unaligned<T>(T);

/// Unlike `read_unaligned`, this leaves a caller's tail call alone under debug assertions.
///
/// # Safety
///
/// A `T` was written at `address`.
#[inline(always)]
pub unsafe fn read<T: Copy>(address: *const u8) -> T {
    // SAFETY: the caller's promise, and `Unaligned` needs no alignment.
    unsafe { (*address.cast::<Unaligned<T>>()).0 }
}

/// What stands just before a function's entry, in every form of linked code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    pub params: u32,
    pub locals: u32,
    pub frame_slots: u32,
}

impl Header {
    /// # Safety
    ///
    /// `entry` is a function's `interpreter_entry`, and not null.
    #[inline(always)]
    pub unsafe fn before(entry: *const u8) -> Self {
        // SAFETY: `Buffer::new` put it there.
        unsafe { read(entry.sub(size_of::<Self>())) }
    }
}

/// Code that is being written. Offsets count from its header.
pub struct Buffer(Vec<u8>);

impl Buffer {
    pub fn new(function: &Function, code: &Code, capacity: usize) -> Self {
        let mut buffer = Self(Vec::with_capacity(capacity + size_of::<Header>()));
        buffer.put(Header {
            params: function.signature().params.len() as u32,
            locals: code.locals.len() as u32,
            frame_slots: code.frame_slots,
        });
        buffer
    }

    pub fn offset(&self) -> usize {
        self.0.len()
    }

    /// Appends a value, which has no padding. A pointer keeps its provenance.
    #[inline]
    pub fn put<T: Copy>(&mut self, value: T) {
        self.0.reserve(size_of::<T>());
        let end = self.0.len();
        // SAFETY: there is room, and the write initialises the bytes that are added.
        unsafe {
            self.0
                .as_mut_ptr()
                .add(end)
                .cast::<T>()
                .write_unaligned(value);
            self.0.set_len(end + size_of::<T>());
        }
    }

    pub fn patch<const N: usize>(&mut self, offset: usize, bytes: [u8; N]) {
        self.0[offset..][..N].copy_from_slice(&bytes);
    }

    /// `None` if a jump could not span the code.
    pub fn finish(self) -> Option<Bytes> {
        i32::try_from(self.0.len()).ok()?;
        let bytes = Box::into_raw(self.0.into_boxed_slice());
        // SAFETY: `UnsafeCell<T>` has the layout of `T`.
        Some(Bytes(unsafe {
            Box::from_raw(bytes as *mut UnsafeCell<[u8]>)
        }))
    }
}

/// Finished code. It never moves, and running it may rewrite it.
pub struct Bytes(Box<UnsafeCell<[u8]>>);

impl Bytes {
    pub fn entry(&self) -> *const u8 {
        self.0.get().cast::<u8>().wrapping_add(size_of::<Header>())
    }

    pub fn size(&self) -> usize {
        self.0.get().len()
    }

    /// Where a `T` is, which must lie within the code.
    pub fn place<T>(&self, offset: usize) -> *mut T {
        assert!(offset < self.size() && size_of::<T>() <= self.size() - offset);
        self.0.get().cast::<u8>().wrapping_add(offset).cast()
    }

    pub fn offset_of(&self, position: *const u8) -> u32 {
        let offset = position.addr().wrapping_sub(self.0.get().addr());
        assert!(offset <= self.size(), "a frame's position is in its code");
        offset as u32
    }
}
