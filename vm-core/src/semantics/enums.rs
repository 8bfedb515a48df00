//! How a body takes and leaves enums.
//!
//! Each function needs its site to stand at an instruction that has a `V` at the position.

#![allow(
    clippy::undocumented_unsafe_blocks,
    clippy::missing_safety_doc,
    reason = "the module states it once"
)]

use core::marker::PhantomData;

use crate::engines::Site;
use crate::runtime::Context;
use crate::spec::{OWNING_TAG, Type};
use crate::value::SlotValue;

/// A value that is known to own nothing. The compiler then leaves out the code that would drop it.
#[inline(always)]
unsafe fn plain<V: SlotValue>(slots: [u64; 2]) -> V {
    unsafe {
        core::hint::assert_unchecked(slots[0] < V::PLAIN_TAGS);
        V::from_slots(slots)
    }
}

#[inline(always)]
pub unsafe fn enum_input<V: SlotValue>(site: &impl Site, position: usize, can_own: bool) -> V {
    unsafe {
        let slots = [site.input(position), site.input(position + 1)];
        if can_own && site.owns_nothing() {
            plain(slots)
        } else if can_own && site.is_borrowed(position) {
            V::clone_from_slots(slots)
        } else {
            V::from_slots(slots)
        }
    }
}

#[inline(always)]
pub unsafe fn enum_output<V: SlotValue>(site: &mut impl Site, position: usize, value: V) {
    let [tag, payload] = value.into_slots();
    unsafe {
        site.output(position, tag);
        site.output(position + 1, payload);
    }
}

#[inline(always)]
pub unsafe fn pair_result<V: SlotValue>(site: &mut impl Site, position: usize, value: V) {
    let [tag, payload] = value.into_slots();
    unsafe {
        site.result(position, tag);
        site.result(position + 1, payload);
    }
}

#[inline(always)]
pub unsafe fn pooled_enum<V: SlotValue>(site: &impl Site, position: usize) -> V {
    unsafe { V::from_slots(*site.immediate::<*const [u64; 2]>(position)) }
}

/// The site may know something of a tag that `is_unchanged` since the instruction began.
#[inline(always)]
unsafe fn local_slots(site: &impl Site, position: usize, is_unchanged: bool) -> [u64; 2] {
    unsafe {
        let slot = site.local_address(position);
        [
            if is_unchanged {
                site.local(position)
            } else {
                *slot
            },
            *slot.add(1),
        ]
    }
}

#[inline(always)]
pub unsafe fn enum_local<V: SlotValue>(site: &impl Site, position: usize, is_unchanged: bool) -> V {
    unsafe {
        let slots = local_slots(site, position, is_unchanged);
        if is_unchanged && site.owns_nothing() {
            plain(slots)
        } else {
            V::clone_from_slots(slots)
        }
    }
}

#[inline(always)]
pub unsafe fn set_enum_local<V: SlotValue>(
    site: &mut impl Site,
    position: usize,
    is_unchanged: bool,
    value: V,
) {
    unsafe {
        let old = local_slots(site, position, is_unchanged);
        write(site.local_address(position), value.into_slots());
        if !(is_unchanged && site.owns_nothing()) {
            drop(V::from_slots(old));
        }
    }
}

/// Volatile, so that the two words are read back as they were written: one at a time.
#[inline(always)]
unsafe fn write(slot: *mut u64, [tag, payload]: [u64; 2]) {
    unsafe {
        slot.write_volatile(tag);
        slot.add(1).write_volatile(payload);
    }
}

#[inline(always)]
pub unsafe fn enum_env<V: SlotValue>(site: &impl Site) -> V {
    unsafe {
        let (function, slots) = site.frame();
        let info = *slots.add((*function).code().call_info_slot() as usize);
        V::clone_from_slots([info & u64::from(u32::MAX), site.env()])
    }
}

/// What the last host function gave.
#[inline(always)]
pub unsafe fn pair_answer<V: SlotValue>(site: &impl Site, tag: u64) -> V {
    unsafe { V::from_slots([tag, (*site.context()).arguments[1]]) }
}

#[inline(always)]
pub unsafe fn enum_entry<V: SlotValue>(window: *mut u64, index: usize) -> V {
    unsafe { V::clone_from_slots([*window.add(2 * index), *window.add(2 * index + 1)]) }
}

#[inline(always)]
pub unsafe fn set_enum_entry<V: SlotValue>(window: *mut u64, index: usize, value: V) {
    unsafe {
        let old = V::from_slots([*window.add(2 * index), *window.add(2 * index + 1)]);
        write(window.add(2 * index), value.into_slots());
        drop(old);
    }
}

/// Drops the entries of the input window, from the slot `first` on.
#[inline(always)]
pub unsafe fn release_window(site: &impl Site, ty: Type, first: usize) {
    unsafe {
        let (window, len) = site.window();
        if (first..len)
            .step_by(2)
            .any(|slot| *window.add(slot) & OWNING_TAG != 0)
        {
            Context::release_window(site.context(), ty, window.add(first), len - first);
        }
    }
}

/// The entries of an output window that lie past the input window. No frame knows of them, so this
/// drops them unless the row gets to its end.
pub struct NewEntries<V: SlotValue>(*mut u64, core::ops::Range<usize>, PhantomData<V>);

impl<V: SlotValue> NewEntries<V> {
    /// `default` owns nothing.
    #[inline(always)]
    pub unsafe fn fill(site: &impl Site, default: V) -> Self {
        unsafe {
            let ((window, inputs), default) = (site.window(), default.into_slots());
            let entries = inputs / 2..site.output_window_len() / 2;
            entries
                .clone()
                .for_each(|index| write(window.add(2 * index), default));
            Self(window, entries, PhantomData)
        }
    }
}

impl<V: SlotValue> Drop for NewEntries<V> {
    #[inline(always)]
    fn drop(&mut self) {
        for index in self.1.clone().rev() {
            drop(unsafe { V::from_slots(*self.0.add(2 * index).cast()) });
        }
    }
}
