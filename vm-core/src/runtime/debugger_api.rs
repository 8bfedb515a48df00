//! What `debug` needs of a Vm. A debugger is told of each instruction of the functions that it has diverted, and when it has
//! asked for attention.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::ControlFlow;
use core::panic::AssertUnwindSafe;
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicU32, Ordering};

use super::context::Context;
use super::debugger::{Debugger, Occasion};
use super::fiber::FiberData;
use super::function::Function;
use super::host::HostContext;
use super::status::Status;
use super::walk;
use crate::program::Instruction;
use crate::{BacktraceFrame, Entry, Error, ErrorKind, Machine};

/// The bit of a Vm's interrupt flag that is the debugger's.
const ATTENTION: u32 = 2;

/// Has the guest call its debugger soon, from any thread.
pub struct Attention(Arc<AtomicU32>);

impl Attention {
    pub fn demand(&self) {
        self.0.fetch_or(ATTENTION, Ordering::Relaxed);
    }
}

/// One of the calls that are running, or waiting for a fiber that they have resumed.
pub struct RunningCall {
    fiber: *mut FiberData,
    pub level: usize,
    pub place: BacktraceFrame,
}

impl Context {
    pub(super) fn take_demand_for_attention(&self) -> bool {
        let flag = self.debugger.as_ref().and(self.interrupt_handle.as_ref());
        flag.is_some_and(|flag| flag.0.fetch_and(!ATTENTION, Ordering::Relaxed) & ATTENTION != 0)
    }

    /// # Safety
    ///
    /// The driver has yielded to the host.
    pub(super) unsafe fn tell_debugger(context: *mut Context, occasion: Occasion) -> Status {
        // SAFETY: the caller's promise. The debugger is out of the context while it runs.
        unsafe {
            let Some(mut debugger) = (*context).debugger.take() else {
                return Status::Done;
            };
            Context::catch(context, || {
                (debugger.callback)(context.cast(), occasion, &debugger.loaded);
                debugger.loaded.clear();
                (*context).debugger = Some(debugger);
                Status::Done
            })
        }
    }
}

impl<M: Machine> HostContext<'_, M> {
    pub(crate) fn attach_debugger(
        &mut self,
        mut callback: impl FnMut(&mut HostContext<'_, M>, Occasion, &[Entry]) + Send + 'static,
    ) -> Result<Attention, Error> {
        self.debuggable()?;
        let handle = self
            .interrupt_handle()
            .filter(|_| self.state().config.resumable);
        let handle = handle.ok_or_else(|| {
            Error::new(
                ErrorKind::Usage,
                "the Vm's config is not from `Session::config`",
            )
        })?;
        let callback = move |context: *mut (), occasion, loaded: &[Entry]| {
            // SAFETY: it is this Vm's context, whose frames are all parked or published.
            callback(
                &mut unsafe { HostContext::new(NonNull::new_unchecked(context.cast()), None) },
                occasion,
                loaded,
            )
        };
        self.state_mut().debugger = Some(Box::new(Debugger {
            callback: AssertUnwindSafe(Box::new(callback)),
            loaded: Vec::new(),
        }));
        Ok(Attention(handle.0))
    }

    pub(crate) fn loaded_functions(&self) -> Vec<Entry> {
        self.state()
            .loads
            .functions()
            .map(Function::entry)
            .collect()
    }

    pub(crate) fn instructions(&self, entry: Entry) -> &[Instruction] {
        let code = self
            .state()
            .loads
            .function(entry)
            .ok()
            .and_then(Function::verified_code);
        code.map_or(&[], |code| &code.instructions)
    }

    /// Chooses whether a function runs one instruction at a time, as it does anyway with a breakpoint of the host's.
    pub(crate) fn divert(&mut self, entry: Entry, on: bool) {
        if let Ok(function) = self.state().loads.function(entry)
            && on != function.is_diverted.get()
        {
            self.state().divert(function, on);
        }
    }

    fn running_fibers(&self) -> impl Iterator<Item = *mut FiberData> {
        // SAFETY: a fiber that runs, and whichever has resumed it, are live.
        let parent =
            |fiber: &*mut FiberData| Some(unsafe { (**fiber).parent }).filter(|it| !it.is_null());
        core::iter::successors(Some(self.state().fiber), parent)
    }

    /// It is greater in a callee than in its caller, also across fibers and host functions.
    pub(crate) fn depth(&self) -> (usize, usize) {
        // SAFETY: those fibers are live.
        let calls = self.running_fibers().map(|fiber| unsafe { (*fiber).calls });
        (self.state().calls.reentries, calls.sum())
    }

    /// Innermost first.
    pub(crate) fn running_calls(&self) -> Vec<RunningCall> {
        let mut calls = Vec::new();
        for fiber in self.running_fibers() {
            let first = calls.len();
            // SAFETY: every frame is parked or published.
            _ = unsafe {
                walk::fiber(self.context.as_ptr(), fiber, |found| {
                    let (level, place) = (calls.len() - first, walk::describe(&found.call));
                    calls.push(RunningCall {
                        fiber,
                        level,
                        place,
                    });
                    ControlFlow::<()>::Continue(())
                })
            };
        }
        calls
    }

    /// While `look` runs, a fiber of `None` is that of `call`, which is still running.
    pub(crate) fn viewing<T>(&self, call: &RunningCall, look: impl FnOnce(&Self) -> T) -> T {
        self.state().viewed_fiber.set(call.fiber);
        let _undo = Unview(self.state());
        look(self)
    }
}

struct Unview<'a>(&'a Context);

impl Drop for Unview<'_> {
    fn drop(&mut self) {
        self.0.viewed_fiber.set(ptr::null_mut());
    }
}
