//! How the host throws and catches.

use alloc::sync::Arc;

use super::context::Context;
use super::host::HostContext;
use crate::value::is_type;
use crate::{Error, ErrorKind, HostKind, Machine, SlotValue};

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// The error by which a host function throws `exception`. It is of the kind [`ErrorKind::Usage`]
    /// instead if that is not of the table's `exception` type.
    pub fn throw<E: SlotValue>(&mut self, exception: E) -> Error {
        if !M::SPEC
            .exception
            .is_some_and(|ty| is_type::<E>(M::SPEC, ty))
        {
            return Error::new(
                ErrorKind::Usage,
                "the value is not of the table's `exception` type",
            );
        }
        if let Err(error) = self.state().check_thread() {
            return error;
        }
        let token = Arc::default();
        // SAFETY: the type has been checked.
        unsafe { Context::keep_exception(self.context.as_ptr(), &token, exception.into_slots()) };
        Error::exception(token)
    }

    /// Takes the value out of an error of the kind [`ErrorKind::Exception`] that this Vm gave, if it is an `E`.
    pub fn take_exception<E: SlotValue>(&mut self, error: &Error) -> Option<E> {
        M::SPEC.exception.filter(|&ty| is_type::<E>(M::SPEC, ty))?;
        self.state().check_thread().ok()?;
        // SAFETY: the type has been checked, and the value leaves the Vm's list.
        unsafe {
            Context::take_exception(self.context.as_ptr(), error).map(|slots| E::from_slots(slots))
        }
    }
}
