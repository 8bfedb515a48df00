//! Resuming and suspending for an engine that [freezes](super::frozen) calls where it can.
//!
//! Both take in `Context::arguments` the row's `Exchange`, a word of their own, and then the values that it
//! sends. The values that it waits for come back in the place of those.

use core::ptr;

use super::context::{Activation, Context};
use super::driver::{Nested, output_types};
use super::fiber::{FiberData, FiberState, Parked};
use super::frame::{Call, FEW_SPILL_SLOTS, Frame};
use super::frozen::{Exchange, Frozen};
use super::function::Function;
use super::status::{Status, StubExit};
use super::walk;
use crate::ids::Fiber;
use crate::spec::Type;
use crate::word::Word;

/// How many calls a suspension freezes, whose return addresses fit in the spill slots, and how many parked ones a resumption does.
pub const MOST_FROZEN: usize = FEW_SPILL_SLOTS;
const MOST_UNPARKED: usize = MOST_FROZEN / 2;

/// An engine that switches fibers itself.
///
/// # Safety
///
/// Each method needs `context` to be running the engine, and the calls to be its own.
pub trait Freezer {
    /// What it keeps of a call.
    type Frozen;
    /// False only if the machine is not.
    const IS_DEBUGGABLE: bool;

    /// Whether it can run frozen calls above those that it is running.
    unsafe fn has_room(context: *mut Context) -> bool;
    /// Gives nothing unless `call` can go on when `inner` returns, or without that, when it is resumed.
    unsafe fn freeze(
        context: *mut Context,
        call: &Call,
        inner: Option<&Call>,
    ) -> Option<Self::Frozen>;
    /// The slots that it needs to know of the innermost call.
    fn slots(innermost: &Call) -> *mut u64;
    /// Goes on with the calls, which get what `exchange` has sent.
    unsafe fn run(context: *mut Context, frozen: &Frozen, exchange: &Exchange) -> Status;
    /// Puts the results of the outermost, which has just returned, in the slots of its frame.
    unsafe fn take_results(context: *mut Context, function: &Function, slots: *mut u64);
}

impl Context {
    /// Its own word is the fiber.
    ///
    /// # Safety
    ///
    /// The engine has called it from a safepoint, with the arguments that the module lists.
    #[inline(always)]
    pub unsafe fn resume_frozen<F: Freezer>(context: *mut Context) -> Status {
        // SAFETY: the caller's promise. The activation is taken off the list before it ends.
        unsafe {
            let exchange = &*<*const Exchange>::from_bits((*context).arguments[0]);
            let Some(fiber) = (*context).fibers.find(Fiber((*context).arguments[1])) else {
                return Self::resume_slowly(context);
            };
            let frozen = &raw mut (*fiber).frozen;
            if !Self::has_room_to_nest(context) || !F::has_room(context) {
                return Self::resume_slowly(context);
            } else if (*frozen).exchange.awaited_key != exchange.sent_key {
                rarely();
                if !Self::freeze::<F>(context, fiber, exchange.sent) {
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

            let status = F::run(context, &*frozen, exchange);

            (*context).calls.activation = activation.outer;
            [(*context).stack_limit, (*context).stack_end] = limits;
            if !(*frozen).is_suspended() {
                return Self::take_over(context, fiber, status, exchange, F::take_results);
            }
            ((*fiber).state, (*fiber).parent) = (FiberState::Yielded, ptr::null_mut());
            (*context).fiber = activation.fiber;
            if F::IS_DEBUGGABLE && Self::may_be_debugged(context) {
                let caller = Self::awaiting_call(context);
                return Self::finish_exchange(context, &caller, Status::Done, exchange);
            }
            Status::Done
        }
    }

    /// Whether the calls above the activation's records may be frozen, for a row that suspends with `exchange`.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub unsafe fn may_freeze<F: Freezer>(context: *const Context, exchange: &Exchange) -> bool {
        // SAFETY: the caller's promise. An activation with a key has resumed the running fiber.
        unsafe {
            (*(*context).calls.activation).awaited_key == exchange.sent_key
                && (*(*context).fiber).rare.is_none()
                && !(F::IS_DEBUGGABLE && Self::may_be_debugged(context))
        }
    }

    /// The record beneath those of the running fiber's calls, if `may_freeze`.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub unsafe fn resumer_record(context: *const Context) -> *mut Frame {
        // SAFETY: the caller's promise.
        unsafe { (*(*context).calls.activation).records }
    }

    /// Suspends the running fiber, whose engine must then leave all of its calls.
    ///
    /// # Safety
    ///
    /// `may_freeze`, and the engine has put them at `calls`. The rest is as in `Frozen`.
    #[inline(always)]
    pub unsafe fn suspend_frozen<T>(
        context: *mut Context,
        exchange: &'static Exchange,
        slots: *mut u64,
        (calls, count): (*mut T, usize),
    ) {
        // SAFETY: the caller's promise.
        let frozen = unsafe { &mut (*(*context).fiber).frozen };
        (frozen.exchange, frozen.count) = (exchange, count as u32);
        (frozen.slots, frozen.calls) = (slots, calls.cast());
    }

    /// Suspends it by parking its calls.
    ///
    /// # Safety
    ///
    /// As for `resume_frozen`.
    #[cold]
    #[inline(never)]
    pub unsafe fn suspend_slowly(context: *mut Context) -> Status {
        // SAFETY: the arguments are as the module says.
        unsafe {
            Self::begin_suspend(context);
            Self::await_slowly(context)
        }
    }

    /// Whether a debugger may need a call of the running fiber.
    #[inline(always)]
    unsafe fn may_be_debugged(context: *const Context) -> bool {
        // SAFETY: the context and its running fiber are live.
        let (context, fiber) = unsafe { (&*context, &*(*context).fiber) };
        fiber.rare.is_some() || context.edited.len() | context.breakpoints.len() != 0
    }

    /// Takes the innermost calls from a fiber's list, if they are the engine's and wait for just `sent`.
    #[inline(never)]
    unsafe fn freeze<F: Freezer>(
        context: *mut Context,
        data: *mut FiberData,
        sent: &[Type],
    ) -> bool {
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
            let calls = innermost.end().cast::<F::Frozen>();
            let room = limits[1].addr().saturating_sub(calls.addr()) / size_of::<F::Frozen>();
            let most = (fiber.entries.len() - segment.first_entry).min(MOST_UNPARKED.min(room));
            let (mut outermost, mut count) = (innermost, 0);
            // A callee may have taken the place of one with other results.
            let is_variadic = (*context).spec().variadic.is_some();
            let fits = |call: &Call, inner: &Call| {
                !is_variadic
                    || output_types(call, call.floor())[..] == *inner.function().signature().results
            };
            while count < most
                && let Some(&Parked::Call(call)) = fiber.entries.last()
                && !call.is_past_handlers
                && !call.function().code().reads_varargs
                && let Some(frozen) = F::freeze(context, &call, (count != 0).then_some(&outermost))
                && (count == 0 || fits(&call, &outermost))
            {
                calls.add(count).write(frozen);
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
                slots: F::slots(&innermost),
                calls: calls.cast(),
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
            Self::await_slowly(context)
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
    unsafe fn await_slowly(context: *mut Context) -> Status {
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
        take_results: unsafe fn(*mut Context, &Function, *mut u64),
    ) -> Status {
        // SAFETY: the resumer's record is the innermost again. Nothing runs before the results are taken.
        unsafe {
            let (function, slots) = ((*fiber).frozen.function, (*fiber).frozen.first_slots);
            if status == Status::Done {
                take_results(context, &*function, slots);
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
                let status = Self::nested(context, || {
                    Self::resume_in_place(context, start, caller.end(), exchange.awaited)
                });
                Self::give_results(context, caller.end(), exchange.awaited);
                Self::finish_exchange(context, &caller, status, exchange)
            })
        }
    }

    /// `finish_await`, with the results in the arguments.
    #[cold]
    #[inline(never)]
    unsafe fn finish_exchange(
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
