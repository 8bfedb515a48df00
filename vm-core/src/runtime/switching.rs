//! Resuming and suspending for machine code, which [freezes](super::frozen) calls where it can.
//!
//! Both take in `Context::arguments` the row's `Exchange`, a word of their own, and then the values that it
//! sends. The values that it waits for come back in the place of those.

use core::ptr;

use super::context::{Activation, Context};
use super::driver::Nested;
use super::fiber::{FiberData, FiberState, Parked};
use super::frame::{Call, FEW_SPILL_SLOTS, Position};
use super::frozen::{Exchange, Frozen};
use super::function::Function;
use super::status::{Status, StubExit};
use super::walk;
use crate::ids::Fiber;
use crate::spec::Type;
use crate::word::Word;

/// How many return addresses fit in the spill slots, and how many parked calls are frozen at once.
const MOST_FROZEN: usize = FEW_SPILL_SLOTS;
const MOST_UNPARKED: usize = MOST_FROZEN / 2;

impl Context {
    /// Its own word is the fiber. `run` goes on with frozen calls under a new record, and `take_result`
    /// puts the result of a function that has returned in the slots of its frame.
    ///
    /// # Safety
    ///
    /// Compiled code has called it from a safepoint, with the arguments that the module lists.
    #[inline(always)]
    pub unsafe fn resume_for_code<const DEBUGGABLE: bool>(
        context: *mut Context,
        run: impl FnOnce(&Frozen) -> Status,
        take_result: unsafe fn(*mut Context, &Function, *mut u64),
    ) -> Status {
        // SAFETY: the caller's promise. The activation is taken off the list before it ends.
        unsafe {
            let exchange = &*<*const Exchange>::from_bits((*context).arguments[0]);
            let Some(fiber) = (*context).fibers.find(Fiber((*context).arguments[1])) else {
                return Self::resume_slowly(context);
            };
            let frozen = &raw mut (*fiber).frozen;
            if !Self::has_room_to_nest(context) {
                return Self::resume_slowly(context);
            } else if (*frozen).exchange.awaited_key != exchange.sent_key {
                rarely();
                if !Self::freeze(context, fiber, exchange.sent) {
                    return Self::resume_slowly(context);
                }
            }
            (*context).arguments[0] = StubExit::RESUMED;
            let (outer, resumer) = ((*context).calls.activation, (*context).fiber);
            let activation = Activation {
                waiter: (*outer).waiter,
                is_nested: true,
                awaited_key: exchange.awaited_key,
                // Only a driver reads these.
                calls: 0,
                segment: ptr::null(),
                ..Activation::within(&*context, ptr::null_mut())
            };
            let limits = [(*context).stack_limit, (*context).stack_end];
            [(*context).stack_limit, (*context).stack_end] = (*frozen).limits;
            (*frozen).exchange = &Exchange::NONE;
            ((*fiber).state, (*fiber).parent) = (FiberState::Running, resumer);
            ((*context).fiber, (*context).calls.activation) = (fiber, &raw const activation);

            let status = run(&*frozen);

            (*context).calls.activation = activation.outer;
            [(*context).stack_limit, (*context).stack_end] = limits;
            if !(*frozen).is_suspended() {
                return Self::take_over(context, fiber, status, exchange, take_result);
            }
            ((*fiber).state, (*fiber).parent) = (FiberState::Yielded, ptr::null_mut());
            (*context).fiber = activation.fiber;
            if DEBUGGABLE && Self::may_be_debugged(context) {
                let caller = Self::awaiting_call(context);
                return Self::finish_for_code(context, &caller, Status::Done, exchange);
            }
            Status::Done
        }
    }

    /// Its own word is the end of the row's frame. If it succeeds, the calls are frozen, and the code must leave
    /// its record. The return addresses are `stride` bytes apart.
    ///
    /// # Safety
    ///
    /// As for `resume_for_code`.
    #[inline(always)]
    pub unsafe fn suspend_for_code<const DEBUGGABLE: bool>(
        context: *mut Context,
        stride: usize,
    ) -> Status {
        // SAFETY: the caller's promise. An activation with a key has resumed the running fiber.
        unsafe {
            let [exchange, end, ..] = (*context).arguments;
            let exchange: &'static Exchange = &*<*const Exchange>::from_bits(exchange);
            let (record, fiber) = (&*(*context).frame, (*context).fiber);
            let activation = &*(*context).calls.activation;
            let count = (record.env as usize - record.position.addr()) / stride - 1;
            if activation.awaited_key != exchange.sent_key
                || activation.records.add(1) != (*context).frame
                || count > MOST_FROZEN
                || (*fiber).rare.is_some()
                || DEBUGGABLE && Self::may_be_debugged(context)
            {
                Self::begin_suspend(context);
                return Self::await_for_code(context);
            }
            let (frozen, addresses) = (&mut (*fiber).frozen, <*mut usize>::from_bits(end));
            (frozen.exchange, frozen.count) = (exchange, count as u32);
            (frozen.slots, frozen.addresses) = (record.slots, addresses);
            let copy = |position| {
                *addresses.add(position) = *record.position.add(position * stride).cast::<usize>();
            };
            copy(0);
            (1..count).for_each(copy);
            Status::Done
        }
    }

    /// Whether a debugger may need a call of the running fiber.
    #[inline(always)]
    unsafe fn may_be_debugged(context: *const Context) -> bool {
        // SAFETY: the context and its running fiber are live.
        let (context, fiber) = unsafe { (&*context, &*(*context).fiber) };
        fiber.rare.is_some() || context.edited.len() | context.breakpoints.len() != 0
    }

    /// Takes the innermost calls from a fiber's list, if they are compiled and wait for just `sent`.
    #[inline(never)]
    unsafe fn freeze(context: *mut Context, data: *mut FiberData, sent: &[Type]) -> bool {
        // SAFETY: the fiber is the context's, and its stack has spill slots past every frame.
        unsafe {
            if (*data).state != FiberState::Yielded
                || (*data).frozen.is_suspended()
                || (*data).awaits != Some(sent)
                || (*context).depth_limited
                || (*context).calls.has_spare_stack
                || (*data).rare.is_some()
                || !(*context).breakpoints.is_empty()
            {
                return false;
            }
            let fiber = &mut *data;
            let (Some(&Parked::Call(innermost)), Some(segment)) =
                (fiber.entries.last(), &fiber.segment)
            else {
                return false;
            };
            let limits = segment.limits((*context).config.stack_slots);
            let most = MOST_UNPARKED.min(fiber.entries.len() - segment.first_entry);
            let addresses = innermost.end().cast::<usize>();
            let (mut outermost, mut count) = (innermost, 0);
            while count < most
                && let Some(&Parked::Call(call)) = fiber.entries.last()
                && let Position::Compiled(address) = call.position
                && let stop = Self::compiled_stop(context, address)
                && stop.is_in_whole_function
                && (count != 0 || stop.is_exchange)
                && !call.is_past_handlers
                && !call.function().code().reads_varargs
                && call.slots.wrapping_add(stop.shift as usize) == outermost.slots
                && (count == 0) == (stop.shift == 0)
                && call.function().memory == innermost.function().memory
            {
                *addresses.add(count) = address;
                fiber.pop_call(&call);
                (outermost, count) = (call, count + 1);
            }
            if count == 0 {
                return false;
            }
            outermost.function().pin();
            let mut all = (*context).fibers.frozen.borrow_mut();
            fiber.frozen = Frozen {
                exchange: &Exchange::NONE,
                slots: innermost.slots,
                addresses,
                count: count as u32,
                place: all.len() as u32,
                limits,
                function: outermost.function(),
                first_slots: outermost.slots,
            };
            all.push(data);
            true
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn resume_slowly(context: *mut Context) -> Status {
        // SAFETY: the arguments are as the module says.
        unsafe {
            Self::begin_resume(context, (*context).arguments[1]);
            Self::await_for_code(context)
        }
    }

    /// The innermost call, whose row waits.
    unsafe fn awaiting_call(context: *const Context) -> Call {
        // SAFETY: the trampoline has published it.
        unsafe { walk::innermost(context) }
            .expect("a row is running")
            .call
    }

    /// Serves the request that has begun as it would be for a body.
    #[cold]
    #[inline(never)]
    unsafe fn await_for_code(context: *mut Context) -> Status {
        // SAFETY: the arguments are as the module says, and the row has given up its values.
        unsafe {
            let [exchange, _, values @ ..] = (*context).arguments;
            let Exchange { sent, awaited, .. } = *<*const Exchange>::from_bits(exchange);
            Self::catch(context, || {
                for (&ty, bits) in sent.iter().zip(values) {
                    Self::send_slot(context, ty, bits);
                }
                let caller = Self::awaiting_call(context);
                let results =
                    Self::await_in_place(context, caller.function(), caller.slots, awaited);
                if results.is_null() {
                    return Status::Failed;
                }
                Self::give_results(context, results, awaited);
                Status::Done
            })
        }
    }

    unsafe fn give_results(context: *mut Context, results: *const u64, types: &[Type]) {
        // SAFETY: an exchange has no more values than the arguments have room for.
        unsafe {
            let values = (&raw mut (*context).arguments).cast::<u64>();
            *values = StubExit::RESUMED;
            values
                .add(Exchange::FIRST_VALUE)
                .copy_from(results, types.len());
        }
    }

    /// Has a driver go on with a fiber whose frozen calls have returned or been parked.
    #[cold]
    #[inline(never)]
    unsafe fn take_over(
        context: *mut Context,
        fiber: *mut FiberData,
        status: Status,
        exchange: &Exchange,
        take_result: unsafe fn(*mut Context, &Function, *mut u64),
    ) -> Status {
        // SAFETY: the resumer's record is the innermost again. Nothing runs before the results are taken.
        unsafe {
            let (function, slots) = ((*fiber).frozen.function, (*fiber).frozen.first_slots);
            if status == Status::Done {
                take_result(context, &*function, slots);
            }
            (*context).end_frozen(fiber);
            let running = core::mem::replace(&mut (*context).fiber, (*fiber).parent);
            let start = Nested::AfterRun {
                running,
                status,
                function,
                slots,
            };
            let caller = Self::awaiting_call(context);
            Self::catch(context, || {
                (*context).calls.nested += 1;
                let status = Self::resume_in_place(context, start, caller.end(), exchange.awaited);
                (*context).calls.nested -= 1;
                Self::give_results(context, caller.end(), exchange.awaited);
                Self::finish_for_code(context, &caller, status, exchange)
            })
        }
    }

    /// `finish_await`, with the results in the arguments.
    #[cold]
    #[inline(never)]
    unsafe fn finish_for_code(
        context: *mut Context,
        caller: &Call,
        status: Status,
        exchange: &Exchange,
    ) -> Status {
        // SAFETY: the row of `caller` has waited in place.
        unsafe {
            let values = (&raw mut (*context).arguments).cast::<u64>();
            let results = (values.add(Exchange::FIRST_VALUE), exchange.awaited);
            Self::finish_await(context, caller.function(), caller.slots, status, results)
        }
    }
}

/// Marks its path as unlikely.
#[cold]
#[inline(always)]
fn rarely() {}
