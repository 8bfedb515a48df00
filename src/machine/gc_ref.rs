//! An `anyref` as the machine has it, and the structs and arrays that it can refer to.
//!
//! ```text
//! null      0
//! i31       value (31 bits) | 1
//! host      the number of an `ExternRef` | 10
//! object    its address, a multiple of 8
//! ```

use std::ptr::{self, NonNull};

use vm_heap::Run;

use crate::types::{self, Composite, DefinedType, FIRST_ELEMENT, ValueType};

pub const I31_TAG: u64 = 1;
pub const HOST_TAG: u64 = 2;

pub const KIND_NULL: u32 = 1;
pub const KIND_I31: u32 = 2;
pub const KIND_HOST: u32 = 4;
const KIND_STRUCT: u32 = 8;
const KIND_ARRAY: u32 = 16;

/// The kinds of reference that an abstract type has.
pub fn kinds_of(ty: types::ExactType) -> u32 {
    let kinds = match ty.heap {
        types::Heap::Top => KIND_I31 | KIND_HOST | KIND_STRUCT | KIND_ARRAY,
        types::Heap::Eq => KIND_I31 | KIND_STRUCT | KIND_ARRAY,
        types::Heap::I31 => KIND_I31,
        types::Heap::Struct => KIND_STRUCT,
        types::Heap::Array => KIND_ARRAY,
        _ => 0,
    };
    kinds | if ty.nullable { KIND_NULL } else { 0 }
}

/// Nothing outside the crate can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct GcRef(u64);

#[repr(C)]
pub struct Object {
    pub(crate) shape: *const Shape,
}

#[repr(C, align(8))]
pub struct Array {
    shape: u64,
    pub(crate) len: u32,
}

const _: () = assert!(size_of::<Array>() == FIRST_ELEMENT as usize);

/// What the objects of one type have in common.
#[repr(C)]
pub struct Shape {
    pub(crate) kind: u32,
    /// How many supertypes it has.
    pub(crate) depth: u32,
    /// Their shapes, from the root down.
    pub(crate) ancestors: *const *const Shape,
    /// Where a struct that fits a cell comes from.
    pub(crate) run: *mut Run,
    /// The id of its type.
    pub(crate) ty: u32,
    bytes: u32,
    /// 0 for a struct.
    pub(crate) element_bytes: u32,
    /// The offset and the type of each field that is traced, or of the first element.
    traced: Box<[(u32, ValueType)]>,
    pub(crate) supertypes: Vec<*const Shape>,
}

impl Shape {
    /// `supertypes` go from the root down.
    pub(crate) fn new(
        id: u32,
        ty: &DefinedType,
        supertypes: Vec<*const Self>,
        run: *mut Run,
    ) -> Self {
        let is_array = ty.composite == Composite::Array;
        let fields = ty.fields.iter().map(|field| (field.offset, field.ty.top));
        Self {
            kind: if is_array { KIND_ARRAY } else { KIND_STRUCT },
            depth: supertypes.len() as u32,
            ancestors: supertypes.as_ptr(),
            run,
            ty: id,
            bytes: ty.object_bytes(),
            element_bytes: if is_array { ty.fields[0].bytes } else { 0 },
            traced: fields.filter(|(_, ty)| ty.is_traced()).collect(),
            supertypes,
        }
    }

    pub(crate) fn is_array(&self) -> bool {
        self.kind == KIND_ARRAY
    }

    /// It saturates.
    pub(crate) fn object_bytes(&self, len: u32) -> usize {
        (len as usize)
            .saturating_mul(self.element_bytes as usize)
            .saturating_add(self.bytes as usize)
    }
}

impl GcRef {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) const fn i31(value: u32) -> Self {
        Self((value << 1) as u64 | I31_TAG)
    }

    pub(crate) const fn host(id: u32) -> Self {
        Self((id as u64) << 2 | HOST_TAG)
    }

    pub(crate) fn as_i31(self) -> Option<i32> {
        (self.0 & I31_TAG != 0).then_some(self.0 as i32 >> 1)
    }

    pub(crate) fn as_host(self) -> Option<u32> {
        (self.0 & (I31_TAG | HOST_TAG) == HOST_TAG).then_some((self.0 >> 2) as u32)
    }

    /// # Safety
    ///
    /// It comes from a root or a live object, and nothing collects while the result is used.
    #[inline]
    pub(crate) unsafe fn as_object(self) -> Option<LiveObject> {
        let address = NonNull::new(ptr::with_exposed_provenance_mut(self.0 as usize));
        address
            .filter(|_| self.0 & (I31_TAG | HOST_TAG) == 0)
            .map(LiveObject)
    }
}

super::word::word!(GcRef);

/// A struct or an array that can't be freed just now.
#[derive(Clone, Copy)]
pub(crate) struct LiveObject(pub(super) NonNull<u8>);

impl LiveObject {
    pub fn reference(self) -> GcRef {
        GcRef(self.0.as_ptr().expose_provenance() as u64)
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        // SAFETY: every object starts with its shape, which lives as long as the heap.
        unsafe { &*self.0.cast::<Object>().as_ref().shape }
    }

    /// 0 for a struct.
    #[inline]
    pub fn len(self) -> u32 {
        match self.shape().is_array() {
            // SAFETY: its shape says so.
            true => unsafe { self.0.cast::<Array>().as_ref().len },
            false => 0,
        }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.shape().object_bytes(self.len())
    }

    /// The `len` bytes at `offset`.
    ///
    /// # Panics
    ///
    /// If they are not all in the object.
    pub fn part(self, offset: usize, len: usize) -> *mut [u8] {
        assert!(offset + len <= self.bytes(), "the range has been checked");
        ptr::slice_from_raw_parts_mut(self.0.as_ptr().wrapping_add(offset), len)
    }

    /// Gives `visit` each reference in it that is traced, and is not null.
    #[inline]
    pub fn trace(self, mut visit: impl FnMut(ValueType, u64)) {
        let count = if self.shape().is_array() {
            self.len() as usize
        } else {
            1
        };
        for &(offset, ty) in &self.shape().traced {
            for index in 0..count {
                // SAFETY: its shape puts a reference there.
                match unsafe { self.0.add(offset as usize).cast::<u64>().add(index).read() } {
                    0 => {}
                    bits => visit(ty, bits),
                }
            }
        }
    }
}
