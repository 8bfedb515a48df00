//! How a host function sees and makes lists of any length.

use alloc::vec::Vec;

use super::context::Context;
use super::host::HostContext;
use super::release;
use super::slot::{Slot, slots_of};
use crate::spec::Type;
use crate::value::is_type;
use crate::{HostKind, Machine, SlotValue};

/// Each method panics unless `V` is the table's `variadic` type.
impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Clones of the arguments that the running function got beyond its parameters. It keeps them only
    /// if one of its instructions uses `varargs`, `vararg` or `vararg_count`.
    #[track_caller]
    pub fn varargs<V: SlotValue>(&self) -> Vec<V> {
        variadic::<M, V>();
        // SAFETY: the innermost frame is published for every host function, and the slots hold `V`s.
        unsafe {
            let values = Context::varargs(self.context.as_ptr()).chunks(V::SLOTS);
            values
                .map(|slots| V::clone_from_slots(words(slots)))
                .collect()
        }
    }

    /// Takes the extras: the values that the last receiver had no room for.
    #[track_caller]
    pub fn take_extras<V: SlotValue>(&mut self) -> Vec<V> {
        variadic::<M, V>();
        let state = self.state_mut();
        state.surplus = 0;
        // SAFETY: the slots hold `V`s, and have left the Vm.
        core::mem::take(&mut state.extras)
            .chunks(V::SLOTS)
            .map(|slots| unsafe { V::from_slots(words(slots)) })
            .collect()
    }

    /// Replaces the extras, which the next row that sends any number of values adds to its own.
    #[track_caller]
    pub fn set_extras<V: SlotValue>(&mut self, values: impl IntoIterator<Item = V>) {
        let ty = variadic::<M, V>();
        // SAFETY: the context is live.
        unsafe { release::drop_extras(self.context.as_ptr()) };
        // Only a running call can send them on.
        if self.state().is_running() {
            for value in values.into_iter().take(i32::MAX as usize / 2) {
                let state = self.state_mut();
                state
                    .extras
                    .extend(slots_of(M::SPEC, ty, value.into_slots()));
                state.surplus += 1;
            }
        }
    }
}

#[track_caller]
fn variadic<M: Machine, V: SlotValue>() -> Type {
    let ty = M::SPEC
        .variadic
        .filter(|&ty| V::SLOTS != 0 && is_type::<V>(M::SPEC, ty));
    ty.expect("the values are of the table's `variadic` type")
}

fn words(slots: &[Slot]) -> [u64; 2] {
    [slots[0].bits, slots[slots.len() - 1].bits]
}
