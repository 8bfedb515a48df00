//! Exceptions and errors: finding the handler, and dropping the calls on the way to it.

use alloc::sync::Arc;
use core::ptr;

use super::state::{Driver, Next};
use crate::error::{Error, Trap};
use crate::program::Handler;
use crate::runtime::context::{Context, Failure};
use crate::runtime::fiber::{Cleanup, FiberData, FiberState, Parked, Unwinding};
use crate::runtime::frame::Call;
use crate::runtime::request::Resume;
use crate::runtime::status::Status;
use crate::runtime::{release, walk};
use crate::word::Word;

impl Driver<'_> {
    /// Ends a plain call after a failure that needed none of its frames.
    #[cold]
    pub(super) unsafe fn abandon(&mut self) -> Next {
        unsafe {
            release::truncate(self.context, &raw mut (*self.context).transit, 0);
            while !self.is_in_first_fiber() {
                let fiber = self.fiber();
                fiber.state = FiberState::Failed;
                let parent = core::mem::take(&mut fiber.parent);
                (*self.context).fiber = if parent.is_null() {
                    (*self.activation).fiber
                } else {
                    parent
                };
            }
            self.drop_entries_above(self.first_entry());
            Next::Done(Status::Failed)
        }
    }

    #[inline(always)]
    unsafe fn drop_entries_above(&mut self, count: usize) {
        unsafe {
            while self.fiber().entries.len() > count {
                release::drop_entry(self.context, (*self.context).fiber);
            }
            self.shrink();
        }
    }

    /// Gives a failure that nothing handles to the host.
    #[cold]
    unsafe fn give_up(&mut self, failure: Failure) -> Next {
        unsafe {
            self.yield_to_host();
            (*self.context).failure = Some(Context::announce(self.context, failure));
            self.abandon()
        }
    }

    /// Acts on `Context::failure`.
    #[cold]
    pub(super) unsafe fn fail(&mut self) -> Next {
        unsafe {
            let failure = (*self.context)
                .failure
                .take()
                .expect("whatever fails records why");
            match failure {
                Failure::Error(error) => self.throw_error(error, false),
                #[cfg(feature = "std")]
                panic => self.fail_past_handlers(panic),
            }
        }
    }

    /// Engines keep nothing for a handler where only such a failure can happen.
    unsafe fn fail_past_handlers(&mut self, failure: Failure) -> Next {
        unsafe {
            if !self.is_in_first_fiber()
                && let Some(call) = self.fiber().last_call()
            {
                call.is_past_handlers = true;
            }
            self.give_up(failure)
        }
    }

    #[cold]
    pub(super) unsafe fn unwind_for_host(&mut self, fiber: *mut FiberData, error: Error) -> Next {
        unsafe {
            ((*self.activation).resumed, (*self.activation).waiter) = (fiber, fiber);
            self.switch_to(fiber);
            self.throw_error(error, true)
        }
    }

    #[cold]
    unsafe fn throw_error(&mut self, error: Error, is_closing: bool) -> Next {
        unsafe {
            let context = self.context;
            release::truncate(context, &raw mut (*context).transit, 0);
            release::drop_extras(context);
            // One that has a backtrace has been through `on-throw` in a call from the host.
            let is_new = error.backtrace().is_none();
            let (value, error) = match Context::take_exception(context, &error) {
                Some(value) => (value, (!is_new).then_some(error)),
                None => match self.convert(&error) {
                    Ok(Some(value)) => (value, Some(error)),
                    Ok(None) => return self.fail_past_handlers(Failure::Error(error)),
                    Err(failure) => return self.fail_past_handlers(failure),
                },
            };
            self.throw(
                value,
                is_new,
                Unwinding {
                    error,
                    caught_at: None,
                    is_closing,
                },
            )
        }
    }

    /// The exception that the host makes of an error, if any handler could get it.
    unsafe fn convert(&mut self, error: &Error) -> Result<Option<[u64; 2]>, Failure> {
        unsafe {
            let (context, spec) = (self.context, self.spec());
            let is_fatal = matches!(error.trap(), Some(Trap::OutOfFuel | Trap::Interrupted))
                || (*context).calls.are_stranded;
            let Some(thunk) = (*context).generated.to_exception.filter(|_| !is_fatal) else {
                return Ok(None);
            };
            if self.search(|call| call.handler(spec).is_some()).is_none() {
                return Ok(None);
            }
            self.yield_to_host();
            (*context).arguments[0] = ptr::from_ref(error).to_bits();
            self.run_hook(|| thunk(context))?;
            let [first, second, is_some, ..] = (*context).arguments;
            Ok((is_some != 0).then_some([first, second]))
        }
    }

    unsafe fn run_hook(&mut self, hook: impl FnOnce() -> Status) -> Result<(), Failure> {
        unsafe {
            let context = self.context;
            let had_spare = core::mem::replace(&mut (*context).calls.has_spare_stack, true);
            self.yield_to_host();
            let status = hook();
            ((*context).calls.has_spare_stack, (*context).request) = (had_spare, None);
            match status {
                Status::Done => Ok(()),
                Status::Failed => Err((*context)
                    .failure
                    .take()
                    .expect("whatever fails records why")),
            }
        }
    }

    /// The innermost of this activation's calls that `test` accepts: its fiber and its entry.
    #[inline(always)]
    unsafe fn search(
        &self,
        mut test: impl FnMut(&Call) -> bool,
    ) -> Option<(*mut FiberData, usize)> {
        unsafe {
            let mut fiber = (*self.context).fiber;
            while !fiber.is_null() {
                let is_first = fiber == (*self.activation).fiber;
                let first = if is_first {
                    (*self.activation).entries
                } else {
                    0
                };
                let entries = &(&(*fiber).entries)[first..];
                if let Some(entry) = entries
                    .iter()
                    .rposition(|entry| matches!(entry, Parked::Call(call) if test(call)))
                {
                    return Some((fiber, first + entry));
                }
                fiber = if is_first {
                    ptr::null_mut()
                } else {
                    (*fiber).parent
                };
            }
            None
        }
    }

    #[inline]
    pub(super) unsafe fn throw_from_row(&mut self, value: [u64; 2], is_rethrow: bool) -> Next {
        unsafe {
            if (*self.context).surplus != 0 {
                release::drop_extras(self.context);
            }
            let entry = self.fiber().entries.len() - 1;
            let cleanup = self
                .fiber()
                .rare
                .as_mut()
                .filter(|_| is_rethrow)
                .and_then(|rare| {
                    while rare
                        .cleanups
                        .pop_if(|cleanup| cleanup.entry > entry)
                        .is_some()
                    {}
                    rare.cleanups.pop_if(|cleanup| cleanup.entry == entry)
                });
            self.throw(
                value,
                !is_rethrow,
                cleanup.map_or_else(Unwinding::default, |it| it.unwinding),
            )
        }
    }

    #[inline(always)]
    unsafe fn throw(
        &mut self,
        mut value: [u64; 2],
        is_new: bool,
        mut unwinding: Unwinding,
    ) -> Next {
        unsafe {
            let (context, spec) = (self.context, self.spec());
            if let Some(thunk) = (*context).generated.on_throw.filter(|_| is_new) {
                (&mut (*context).arguments)[..2].copy_from_slice(&value);
                if let Err(failure) = self.run_hook(|| thunk(context)) {
                    return self.fail_past_handlers(failure);
                }
                value = [(*context).arguments[0], (*context).arguments[1]];
            }
            // A clean-up's search holds for as long as the calls that it looked at are there.
            let entries = self.fiber().entries.len();
            let is_known = unwinding.caught_at.is_some_and(|entry| entry + 1 < entries)
                || unwinding
                    .error
                    .as_ref()
                    .is_some_and(|error| error.backtrace().is_some())
                    && !is_new
                    && self.runs_cleanups(&unwinding);
            if !is_known {
                unwinding.caught_at = None;
                match self.search(|call| call.handler(spec).is_some_and(|handler| handler.catches))
                {
                    Some((fiber, entry)) => {
                        while (*context).fiber != fiber && !self.runs_cleanups(&unwinding) {
                            self.fiber().state = FiberState::Failed;
                            (*context).fiber = core::mem::take(&mut self.fiber().parent);
                        }
                        unwinding.caught_at = ((*context).fiber == fiber).then_some(entry);
                    }
                    None => {
                        let error = unwinding
                            .error
                            .get_or_insert_with(|| Error::exception(Arc::default()));
                        error.locate(|| walk::backtrace(context));
                    }
                }
            }
            self.unwind(value, unwinding)
        }
    }

    /// Whether the running fiber unwinds for an exception that it does not catch. Any other fails
    /// with its frames as they are.
    unsafe fn runs_cleanups(&self, unwinding: &Unwinding) -> bool {
        unsafe { unwinding.is_closing || self.is_in_first_fiber() }
    }

    #[inline(always)]
    unsafe fn unwind(&mut self, value: [u64; 2], unwinding: Unwinding) -> Next {
        unsafe {
            let (context, spec) = (self.context, self.spec());
            loop {
                let (fiber, first) = (self.fiber(), self.first_entry());
                if unwinding.caught_at.is_some() || self.runs_cleanups(&unwinding) {
                    let found = fiber.entries.iter().enumerate().skip(first).rev().find_map(
                        |(entry, parked)| match parked {
                            Parked::Call(call) => Some((entry, call.handler(spec)?)),
                            _ => None,
                        },
                    );
                    if let Some((entry, handler)) = found {
                        return self.catch(entry, handler, value, unwinding);
                    }
                }
                if self.is_in_first_fiber() || fiber.parent.is_null() {
                    return self.uncaught(value, unwinding);
                } else if unwinding.is_closing {
                    self.drop_entries_above(0);
                }
                fiber.state = FiberState::Failed;
                (*context).fiber = core::mem::take(&mut fiber.parent);
            }
        }
    }

    #[cold]
    unsafe fn uncaught(&mut self, value: [u64; 2], unwinding: Unwinding) -> Next {
        unsafe {
            let context = self.context;
            let error = unwinding
                .error
                .unwrap_or_else(|| Error::exception(Arc::default()));
            match (error.exception_token(), self.spec().exception) {
                (Some(token), _) => Context::keep_exception(context, token, value),
                (None, Some(ty)) => release::drop_value(context, ty, value),
                (None, None) => {}
            }
            let fiber = (*context).fiber;
            let next = self.give_up(Failure::Error(error));
            if unwinding.is_closing {
                release::empty_fiber(context, fiber);
            }
            next
        }
    }

    #[inline(always)]
    unsafe fn catch(
        &mut self,
        entry: usize,
        handler: Handler,
        value: [u64; 2],
        unwinding: Unwinding,
    ) -> Next {
        unsafe {
            let spec = self.spec();
            self.drop_entries_above(entry + 1);
            if handler.is_cleanup {
                let cleanups = &mut self.fiber().rare().cleanups;
                while cleanups.pop_if(|cleanup| cleanup.entry >= entry).is_some() {}
                cleanups.push(Cleanup { entry, unwinding });
            }
            let call = *self.top();
            release::drop_above(self.context, &call, handler.height);
            let slot = call.operands().add(handler.height as usize);
            *slot = value[0];
            if spec.exception.is_some_and(|ty| spec.as_enum(ty).is_some()) {
                *slot.add(1) = value[1];
            }
            if self.stays_in_engine(&call)
                && let Some(next) = self.resume(call, Resume::At(handler.target))
            {
                return next;
            }
            self.detach_at(handler.target)
        }
    }
}
