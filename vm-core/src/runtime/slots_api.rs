//! Calls, fibers and exceptions for the testers, which know a machine's types only from its spec.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::call::{call_by_driver, default_env};
use super::context::Context;
use super::driver::{Start, awaited_types};
use super::fiber::FiberState;
use super::host::HostContext;
use super::release;
use super::slot::{Slot, slots_of};
use crate::spec::Type;
use crate::{Entry, Error, Fiber, Machine};

impl<M: Machine> HostContext<'static, M> {
    /// As `call`. The caller owns what is added to `results`, even after a panic.
    ///
    /// # Safety
    ///
    /// The arguments are whole values that have no other owner.
    pub(crate) unsafe fn call_slots(
        &mut self,
        entry: Entry,
        arguments: &[Slot],
        results: &mut Vec<Slot>,
    ) -> Result<(), Error> {
        let (context, function) = (self.context.as_ptr(), self.state().loads.function(entry)?);
        let types = &function.signature().results[..];
        let is_variadic = |ty: &Type| Some(*ty) == M::SPEC.variadic || M::SPEC.is_payload(*ty);
        let takes_any = M::SPEC.variadic.is_some() && types.iter().all(is_variadic);
        // SAFETY: the caller's promise, and the driver checks the types of what is in transit.
        unsafe {
            (*context).transit.extend(arguments);
            let types = (!takes_any).then_some(types);
            call_by_driver(context, function, default_env(M::SPEC), types)?;
            results.append(&mut (*context).transit);
            release::resume_late_panic(context);
        }
        Ok(())
    }

    /// The type of each value that a fiber waits for, if it can be resumed.
    pub(crate) fn awaited_types(&self, fiber: Fiber) -> Result<Vec<Type>, Error> {
        // SAFETY: the fiber is this Vm's.
        let slots = unsafe { awaited_types(M::SPEC, self.resumable(fiber)?) };
        Ok(slots
            .into_iter()
            .filter(|&ty| !M::SPEC.is_payload(ty))
            .collect())
    }

    /// As `resume`.
    ///
    /// # Safety
    ///
    /// As for `call_slots`, and the fiber waits for such values.
    pub(crate) unsafe fn resume_slots(
        &mut self,
        fiber: Fiber,
        values: &[Slot],
    ) -> Result<FiberState, Error> {
        let data = self.resumable(fiber)?;
        self.state_mut().transit.extend(values);
        // SAFETY: the caller's promise.
        unsafe { self.run_fiber(data, Start::Resume(data)) }
    }

    /// As `take_values`. The caller owns them.
    pub(crate) fn take_slots(&mut self, fiber: Fiber) -> Result<Vec<Slot>, Error> {
        self.take_sent(fiber, |_| Ok(()))?;
        Ok(core::mem::take(&mut self.state_mut().transit))
    }

    /// As `throw`.
    ///
    /// # Safety
    ///
    /// The slots are one value of the table's `exception` type, which has no other owner.
    pub(crate) unsafe fn throw_slots(&mut self, exception: &[Slot]) -> Error {
        let token = Arc::default();
        let words = [
            exception[0].bits,
            exception.get(1).map_or(0, |slot| slot.bits),
        ];
        // SAFETY: the caller's promise.
        unsafe { Context::keep_exception(self.context.as_ptr(), &token, words) };
        Error::exception(token)
    }

    /// As `take_exception`. The caller owns it.
    pub(crate) fn take_exception_slots(&mut self, error: &Error) -> Vec<Slot> {
        // SAFETY: the context is live.
        let words = unsafe { Context::take_exception(self.context.as_ptr(), error) };
        let taken = M::SPEC.exception.zip(words).into_iter();
        taken
            .flat_map(|(ty, words)| slots_of(M::SPEC, ty, words))
            .collect()
    }
}
