//! What generated code has rustc check about the types that a table names.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::sync::Arc;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, transmute_copy};

use crate::spec::Watch;
use crate::word::Word;

/// Tells which traits a type has: an inherent constant, where it applies, hides that of [`Lacks`].
pub struct Probe<T>(PhantomData<T>);

impl<T: Copy> Probe<T> {
    pub const IS_COPY: bool = true;
}

impl<T: Word> Probe<T> {
    pub const IS_WORD: bool = true;
}

impl<T: Send> Probe<T> {
    pub const IS_SEND: bool = true;
}

macro_rules! watch_shared {
    ($($pointer:ident)*) => {$(
        impl<T: 'static> Probe<$pointer<T>> {
            pub const WATCH: Option<Watch> = Some(|payload| {
                // SAFETY: whoever calls a `Watch` passes a live payload, which stays its owner's.
                let shared: ManuallyDrop<$pointer<T>> = unsafe {
                    let address: usize = transmute_copy(&payload);
                    transmute_copy(&core::ptr::with_exposed_provenance::<u8>(address))
                };
                let weak = $pointer::downgrade(&shared);
                Box::new(move || weak.strong_count())
            });
        }
    )*};
}

watch_shared!(Rc Arc);

pub trait Lacks {
    const WATCH: Option<Watch> = None;
    const IS_SEND: bool = false;
    const IS_COPY: bool = false;
    const IS_WORD: bool = false;
}

impl<T> Lacks for Probe<T> {}

/// `T`, unless evaluating `PASSED` fails.
pub type Checked<T, const PASSED: bool> = <Probe<T> as Passes<PASSED>>::Type;

pub trait Passes<const PASSED: bool> {
    type Type;
}

impl<T> Passes<true> for Probe<T> {
    type Type = T;
}

/// The words that a `cell<T>` takes.
pub const fn cell_words<T>() -> u16 {
    assert!(
        align_of::<T>() <= 8,
        "a cell is aligned to 8 bytes, and this type needs more"
    );
    assert!(size_of::<T>() <= 1024, "a cell holds at most 1024 bytes");
    if size_of::<T>() == 0 {
        1
    } else {
        size_of::<T>().div_ceil(8) as u16
    }
}

/// A field's offset, as an instruction holds it.
pub const fn displacement(offset: usize) -> i32 {
    assert!(
        offset <= i32::MAX as usize,
        "a field must be within 2 GiB of its struct's start"
    );
    offset as i32
}

/// The offset of a host field that machine code stores a pointer to. It stores only the address.
pub const fn thin_pointer_offset<Pointer>(offset: usize) -> usize {
    assert!(
        size_of::<Pointer>() == size_of::<usize>(),
        "a row can't assign this wide pointer to a host field; do that in a host function"
    );
    offset
}

/// A host that the generated self-test can make.
#[diagnostic::on_unimplemented(
    message = "the self-test can't make a `{Self}`",
    note = "implement `Default`, or write `self-test = false` in `[machine]` and use `vm_core::testing::Tester`"
)]
pub trait TestHost {
    fn for_self_test() -> Self;
}

#[diagnostic::do_not_recommend]
impl<H: Default> TestHost for H {
    fn for_self_test() -> Self {
        Self::default()
    }
}

/// Has rustc check that a field of a host that borrows names none of the host's lifetimes.
pub fn outlives_all<T: 'static>(_field: &mut T) {}
