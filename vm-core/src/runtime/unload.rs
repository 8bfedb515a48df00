//! Freeing a load.

use core::ops::ControlFlow;

use super::context::NO_KNOWN_ENTRIES;
use super::function::Function;
use super::host::HostContext;
use super::linkage::Instance;
use super::walk;
use crate::{Error, ErrorKind, HostKind, Machine};

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Frees a load's code, cells and machine code. Its memory stays. A call to one of its entries is
    /// then an error, until after 4,096 further functions have been unloaded another may take its address.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if it is not loaded in this Vm, if a call or a fiber is running one of its
    /// functions, or if another load imports one.
    pub fn unload(&mut self, instance: &Instance) -> Result<(), Error> {
        let context = self.context.as_ptr();
        let Some(unit) = self
            .state()
            .loads
            .unit_of(instance.entries(), instance.first_own())?
        else {
            return Ok(());
        };
        self.state().thaw_all();
        let (functions, mut is_used) = (unit.functions(), unit.pins.get() != 0);
        let is_own = |function: *const Function| functions.as_ptr_range().contains(&function);
        // SAFETY: the innermost frame is published for every host function. Once nothing runs the
        // functions or imports them, only an entry that is checked or `unsafe` can lead to them.
        unsafe {
            _ = walk::walk(context, |found| {
                is_used |= is_own(found.call.function());
                ControlFlow::Continue(())
            });
            if is_used {
                return Err(Error::new(
                    ErrorKind::Usage,
                    "a load can't be unloaded while it runs or is imported",
                ));
            }
            ((*context).operations.forget)(context, functions);
            let state = &mut *context;
            for &entry in unit
                .entries()
                .iter()
                .filter(|entry| !is_own(Function::at(**entry)))
            {
                Function::at(entry).unpin();
            }
            state.stops.forget();
            state.known_entries = NO_KNOWN_ENTRIES;
            state.breakpoints.retain(|(function, _)| !is_own(*function));
            state.execution_counts.forget(functions);
            state.loads.remove(unit);
        }
        Ok(())
    }
}
