//! An `.await` that gives a row its value. The callee or the fiber runs above the row's handler, and nothing is parked.

use core::marker::PhantomData;
use core::ptr;

use super::format::resumes_in_place;
use super::interpret::interpret;
use super::registers::{Cache, Registers};
use crate::engines::interpreter::{frames, lasting_properties};
use crate::machine::Machine;
use crate::runtime::{
    Call, Context, Exchange, Frame, Freezer, Frozen, Function, MOST_FROZEN, Position, Status,
};
use crate::spec::{Properties, Type};
use crate::word::Word;

/// Where a frame of `function` at `slots` ends.
#[inline(always)]
pub unsafe fn frame_end(function: *const Function, slots: *mut u64) -> *mut u64 {
    // SAFETY: the caller gives a frame.
    unsafe { slots.add((*function).frame_slots() as usize) }
}

/// See `Context::await_call`.
#[inline(never)]
pub unsafe fn call(
    context: *mut Context,
    callee: &Function,
    env: u64,
    end: *mut u64,
    types: &'static [&'static [Type]; 2],
) -> *const u64 {
    // SAFETY: the promises of `await_call`.
    unsafe {
        Context::await_call(context, (callee, env), end, types, || {
            let (caller, entry) = ((*context).frame, callee.interpreter_entry.get());
            let begins = callee.has_slot_types(types)
                && !entry.is_null()
                && !callee.is_compiled.get()
                && frames::push(context, callee, entry, end, env, true);
            begins.then(|| {
                frames::run_above(context, caller, || {
                    interpret(entry, Registers::entering(context, callee, end))
                })
            })
        })
    }
}

/// The values that a row sends to a fiber, or gets from one.
#[inline(always)]
pub unsafe fn exchanged(context: *mut Context) -> *mut u64 {
    // SAFETY: the caller gives a live context.
    unsafe { (&raw mut (*context).arguments[Exchange::FIRST_VALUE]).cast() }
}

/// `Context::resume_frozen`. It gives the row's outputs, or null.
#[inline(never)]
pub unsafe fn resume<M: Machine>(context: *mut Context) -> *const u64 {
    // SAFETY: the promises of that.
    unsafe {
        match Context::resume_frozen::<Interpreted<M>>(context) {
            Status::Done => exchanged(context),
            Status::Failed => ptr::null(),
        }
    }
}

/// Its own word is where the row's outputs go, or null if its code can't go on right after it. The engine must then stop.
#[inline(never)]
pub unsafe fn suspend<M: Machine>(context: *mut Context) {
    // SAFETY: the row has published its frame, past which nothing is live.
    unsafe {
        let [exchange, outputs, ..] = (*context).arguments;
        let (exchange, innermost) = (&*<*const Exchange>::from_bits(exchange), (*context).frame);
        let count = innermost.offset_from_unsigned((*context).entry_frame);
        let records = frame_end((*innermost).function, (*innermost).slots).cast::<Frame>();
        if !Context::may_freeze::<Interpreted<M>>(context, exchange)
            || Context::resumer_record(context) != (*context).entry_frame
            || count > MOST_FROZEN
            || records.wrapping_add(count).cast() > (*context).stack_end
            || outputs == 0
        {
            let _failed = Context::suspend_slowly(context);
            return;
        }
        for position in 0..count {
            records
                .add(position)
                .write(Frame::read(innermost.sub(position)));
        }
        Context::suspend_frozen(
            context,
            exchange,
            Word::from_bits(outputs),
            (records, count),
        );
    }
}

struct Interpreted<M>(PhantomData<M>);

impl<M: Machine> Freezer for Interpreted<M> {
    type Frozen = Frame;
    const IS_DEBUGGABLE: bool = M::SPEC.debuggable;

    #[inline(always)]
    unsafe fn has_room(context: *mut Context) -> bool {
        // SAFETY: it is running.
        unsafe {
            Context::may_nest(context)
                && (*context).frame.wrapping_add(MOST_FROZEN) < (*context).frame_limit
        }
    }

    unsafe fn freeze(context: *mut Context, call: &Call, inner: Option<&Call>) -> Option<Frame> {
        let Position::Interpreted(position) = call.position else {
            return None;
        };
        // SAFETY: the call is the context's.
        unsafe {
            let properties = lasting_properties(M::SPEC.ops, call.op());
            let goes_on = inner.map_or(resumes_in_place(properties), |inner| {
                properties.contains(Properties::CALLS) && Self::slots(call) == inner.slots
            });
            goes_on.then(|| frames::record_of(context, call, position))
        }
    }

    /// Where its outputs go.
    fn slots(call: &Call) -> *mut u64 {
        call.operands().wrapping_add(call.floor() as usize)
    }

    #[inline(always)]
    unsafe fn run(context: *mut Context, frozen: &Frozen, exchange: &Exchange) -> Status {
        // SAFETY: `has_room` has found room for the records, and the innermost waits for what was sent.
        unsafe {
            let (resumer, records) = ((*context).frame, frozen.calls.cast::<Frame>());
            let innermost = resumer.add(frozen.count as usize);
            for position in 0..frozen.count as usize {
                innermost
                    .sub(position)
                    .write(Frame::read(records.add(position)));
            }
            (*context).frame = innermost;
            frames::move_down(exchanged(context), frozen.slots, exchange.sent.len());
            let registers = Registers {
                cache: Cache::of_slot(frozen.slots),
                ..Registers::entering(context, (*records).function, (*records).slots)
            };
            Context::nested(context, || {
                frames::run_above(context, resumer, || {
                    interpret((*records).position, registers)
                })
            })
        }
    }

    unsafe fn take_results(_: *mut Context, _: &Function, _: *mut u64) {}
}
