//! Beginning and replacing calls.

use super::state::{Driver, Next};
use crate::error::Trap;
use crate::runtime::context::Context;
use crate::runtime::fiber::Parked;
use crate::runtime::frame::Call;
use crate::runtime::function::Function;
use crate::runtime::hooks::Event;
use crate::runtime::release;
use crate::runtime::request::{Callee, Request};
use crate::runtime::status::{Fault, Status};

impl Driver<'_> {
    /// Calls `callee` with the values in transit, in a frame that would start at `wanted`.
    #[inline]
    pub(super) unsafe fn call(&mut self, callee: Callee, wanted: *mut u64) -> Next {
        unsafe {
            let (context, function) = (self.context, &*callee.function);
            let slots = match self.place_arguments(function, wanted) {
                Ok(slots) => slots,
                Err(next) => {
                    release::drop_env(context, callee.info, callee.env);
                    return next;
                }
            };
            if self.must_step(function) {
                return self.begin_detached(callee, slots);
            }
            let status = self.launch(callee, slots);
            self.after_run(status, function, slots)
        }
    }

    /// Where the host's call can start, if its arguments fit the function and the engine can run it at once.
    #[inline(always)]
    pub(super) unsafe fn find_start(&mut self, function: &Function) -> Option<*mut u64> {
        unsafe {
            let is_ready = function.is_prepared() && !self.must_step(function);
            is_ready.then(|| self.find_room(function, (*self.activation).base).ok())?
        }
    }

    /// Has the engine run a call whose arguments are at `slots`.
    #[inline(always)]
    pub(super) unsafe fn launch(&mut self, callee: Callee, slots: *mut u64) -> Status {
        unsafe {
            let (context, function) = (self.context, &*callee.function);
            ((*context).call_info, (*context).call_env) = (callee.info, callee.env);
            ((*context).calls.launched, (*context).calls.wants_stop) = (slots, false);
            let (fiber, calls) = ((*context).fiber, self.fiber().calls);
            // A tail call may leave the function, which must still be there to tell its results.
            function.pin();
            let status = Context::catch_above(context, (*context).frame, || {
                ((*context).operations.run)(context, function, slots, callee.env)
            });
            function.unpin();
            if status == Status::Failed
                && matches!((*context).request, Some(Request::Unwind))
                && (*fiber).calls == calls
            {
                // The call never began.
                for (slot, &ty) in function.signature().params.iter().enumerate().rev() {
                    release::drop_slot(context, ty, slots.add(slot));
                }
            }
            status
        }
    }

    /// Moves the values in transit to a new frame, and gives its slots.
    #[inline(always)]
    unsafe fn place_arguments(
        &mut self,
        function: &Function,
        wanted: *mut u64,
    ) -> Result<*mut u64, Next> {
        unsafe {
            let context = self.context;
            if !function.is_prepared() {
                let arguments = core::mem::take(&mut (*context).transit);
                self.yield_to_host();
                let is_prepared = Context::prepare(context, function).is_some();
                (*context).transit = arguments;
                if !is_prepared {
                    release::truncate(context, &raw mut (*context).transit, 0);
                    return Err(Next::Stopped);
                }
            }
            // Extra arguments are outside the stack, and count against it all the same.
            if self.fiber().saved.len() + (*context).transit.len()
                > self.most_slots().min(u32::MAX as usize / 2)
            {
                return Err(self.raise(Fault::STACK_OVERFLOW));
            }
            let slots = self
                .find_room(function, wanted)
                .map_err(|error| match error.trap() {
                    Some(Trap::StackOverflow) => self.raise(Fault::STACK_OVERFLOW),
                    _ => self.error(error),
                })?;
            let params = &function.signature().params;
            if !self.fit(params) {
                return Err(self.raise(Fault::SIGNATURE_MISMATCH));
            }
            let transit = &mut (*context).transit;
            if transit.len() > params.len() && function.code().reads_varargs {
                let (start, slots) = (
                    self.fiber().saved.len() as u32,
                    (transit.len() - params.len()) as u32,
                );
                self.fiber().entries.push(Parked::Varargs { start, slots });
                self.fiber().saved.extend(transit.drain(params.len()..));
            }
            release::truncate(context, transit, params.len());
            Context::unload_transit(context, slots);
            Ok(slots)
        }
    }

    /// Does what an engine's prologue would.
    unsafe fn begin_detached(&mut self, callee: Callee, slots: *mut u64) -> Next {
        unsafe {
            let (spec, function) = (self.spec(), &*callee.function);
            let mut call = Call::detached(function, slots, 0);
            let locals = function.code().named_locals(spec);
            for (slot, &ty) in locals
                .iter()
                .enumerate()
                .skip(function.signature().params.len())
            {
                *slots.add(slot) = spec.default_bits(ty);
            }
            if spec.has_call_info {
                *slots.add(locals.len()) = callee.info;
            }
            *call.env_slot() = callee.env;
            call.events = Event::Call.bit() | Event::Line.bit();
            self.fiber().push_call(call);
            Next::Step
        }
    }

    pub(super) unsafe fn tail_call(&mut self, callee: Callee) -> Next {
        unsafe {
            let (context, slots) = (self.context, self.top().slots);
            release::drop_entry(context, (*context).fiber);
            if self.fiber().entries.len() > self.first_entry()
                && matches!(self.fiber().entries.last(), Some(Parked::Varargs { .. }))
            {
                release::drop_entry(context, (*context).fiber);
            }
            // The callee's frame belongs to the segment that this one was in.
            let entries = self.fiber().entries.len();
            let mut segment = self.fiber().segment.as_deref_mut();
            while let Some(inner) = segment.filter(|segment| segment.first_entry > entries) {
                inner.first_entry = entries;
                segment = inner.outer.as_deref_mut();
            }
            Next::Call(callee, slots)
        }
    }
}
