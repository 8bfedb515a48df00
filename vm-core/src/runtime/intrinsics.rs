//! The intrinsics that need the runtime. Bodies call them directly, and machine code through thunks.
//!
//! Each needs `context` to be running the row that calls it, with its frame published.

#![allow(
    clippy::undocumented_unsafe_blocks,
    clippy::missing_safety_doc,
    reason = "the module states it once"
)]

use alloc::format;

use super::context::{Context, known_place};
use super::fiber::{FiberData, FiberState, Parked};
use super::frame::Progress;
use super::function::Function;
use super::request::Request;
use super::slot::{Slot, default_words, slots_of};
use super::status::Status;
use super::{release, walk};
use crate::error::{Error, ErrorKind};
use crate::ids::{Entry, Fiber};
use crate::spec::{Properties, Type};
use crate::word::Word;

/// What a row hands control to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    /// With the callee and its environment.
    Call,
    TailCall,
    Return,
    /// With the fiber.
    Resume,
    Suspend,
}

impl Context {
    /// Adds a slot to those that the next `transfer` saves or sends.
    #[inline]
    pub unsafe fn send_slot(context: *mut Context, ty: Type, bits: u64) {
        unsafe { (*context).transit.push(Slot { ty, bits }) };
    }

    /// One of the running fiber's saved slots.
    #[inline]
    pub unsafe fn saved_word(context: *const Context, position: usize) -> u64 {
        unsafe { (&(*(*context).fiber).saved)[position].bits }
    }

    /// Stops the engine. A `continuation` is one past its number, and its variables have been sent.
    #[inline(never)]
    pub unsafe fn transfer(
        context: *mut Context,
        transfer: Transfer,
        sends_window: bool,
        continuation: u16,
        target: u64,
        env: u64,
    ) -> Status {
        unsafe {
            let continuation = continuation.checked_sub(1);
            let callee = || Self::callee(context, Function::at(Entry::from_bits(target)), env);
            (*context).request = Some(match transfer {
                Transfer::Call => Request::Call(callee()),
                Transfer::TailCall => Request::TailCall(callee()),
                Transfer::Return => Request::Return,
                Transfer::Resume => Request::Resume(Fiber(target)),
                Transfer::Suspend => Request::Suspend,
            });
            (*context).continuation = continuation;
            Self::park(context, Progress::Begun);
            if sends_window {
                let call = *(*(*context).fiber).last_call().expect("a row is running");
                Self::send_window(context, &call);
            }
            Self::send_any(context, continuation);
        }
        Status::Failed
    }

    /// Adds the extras to what the row that has just been parked sends, if it sends any number.
    #[inline]
    pub(super) unsafe fn send_any(context: *mut Context, continuation: Option<u16>) {
        unsafe {
            let spec = (*context).spec();
            if (*context).surplus != 0
                && let Some(call) = (*(*context).fiber).last_call()
                && spec.ops[usize::from(call.opcode())].can(Properties::SENDS_ANY)
            {
                let saved = continuation.map(|index| spec.continuations[usize::from(index)].saved);
                Self::send_extras(context, saved.map_or(0, <[_]>::len));
            }
        }
    }

    /// Takes the callee and its environment.
    pub unsafe extern "C" fn tail_call(context: *mut Context) -> Status {
        unsafe {
            let [callee, env, ..] = (*context).arguments;
            Self::transfer(context, Transfer::TailCall, true, 0, callee, env)
        }
    }

    /// Drops what a call that is about to end owns, but for its instruction's inputs.
    pub unsafe extern "C" fn release_frame(context: *mut Context) -> Status {
        unsafe {
            let record = (*context).frame;
            let is_interpreted =
                record != (*(*context).calls.activation).records && !(*record).function.is_null();
            // Most functions need no look at the instruction.
            if is_interpreted
                && let code = (*(*record).function).code()
                && !code.abandons_owned
            {
                release::drop_locals(
                    context,
                    &code.locals,
                    (*record).slots,
                    &raw mut (*record).env,
                );
            } else if let Some(walk::Found { call, env, .. }) = walk::innermost(context) {
                call.materialize(call.floor());
                release::drop_operands(context, &call, 0..call.floor());
                release::drop_locals(context, &call.function().code().locals, call.slots, env);
            }
        }
        Status::Done
    }

    /// Drops the operands that the jump by the label or the table at `position` is about to leave.
    #[inline(never)]
    pub unsafe fn release_edge(context: *mut Context, position: usize, index: u32) {
        unsafe {
            let call = walk::innermost(context).expect("a row is running").call;
            let edge = call
                .function()
                .code()
                .edge(call.op(), call.instruction(), position, index);
            let kept = call.floor() + u32::from(call.op().kept_on_jump) - edge.keep;
            release::drop_operands(context, &call, kept - edge.drop..kept);
        }
    }

    /// Takes a slot's address and the number of its type, and replaces the value there with a clone.
    pub unsafe extern "C" fn clone_in_place(context: *mut Context) -> Status {
        unsafe {
            let [slot, ty, ..] = (*context).arguments;
            Self::clone_enum(context, Type::Value(ty as u8), Word::from_bits(slot));
        }
        Status::Done
    }

    #[inline(never)]
    pub unsafe fn drop_enum(context: *mut Context, ty: Type, tag: u64, payload: u64) {
        unsafe { release::drop_value(context, ty, [tag, payload]) };
    }

    #[inline(never)]
    pub unsafe fn clone_enum(context: *mut Context, ty: Type, slots: *mut [u64; 2]) {
        unsafe { *slots = release::clone_value(context, ty, *slots) };
    }

    /// Takes a value's two words and the number of its type, and drops it.
    pub unsafe extern "C" fn drop_words(context: *mut Context) -> Status {
        unsafe {
            let [tag, payload, ty, ..] = (*context).arguments;
            release::drop_value(context, Type::Value(ty as u8), [tag, payload]);
        }
        Status::Done
    }

    /// Drops the values in the `len` slots at `slots`, which are of the enum `ty`.
    #[inline(never)]
    pub unsafe fn release_window(context: *mut Context, ty: Type, slots: *mut u64, len: usize) {
        (0..len)
            .step_by(2)
            .rev()
            .for_each(|slot| unsafe { release::drop_slot(context, ty, slots.add(slot)) });
    }

    /// Fails unless `entry` is a function of this Vm.
    #[cold]
    #[inline(never)]
    pub unsafe fn check_entry(context: *mut Context, entry: Entry) -> Status {
        unsafe {
            if let Err(error) = (*context).loads.function(entry) {
                return Self::fail(context, error);
            }
            (*context).known_entries[known_place(entry.to_bits())] = entry.to_bits();
        }
        Status::Done
    }

    /// It needs no running row. `env` has no other owner.
    pub(super) unsafe fn spawn(
        context: *mut Context,
        entry: Entry,
        env: [u64; 2],
    ) -> Result<Fiber, Error> {
        unsafe {
            if let Err(error) = (*context).can_keep() {
                release::drop_env(context, env[0], env[1]);
                return Err(error);
            }
            release::drop_orphans(context);
            let (spec, limit) = ((*context).spec(), (*context).config.fiber_limit);
            let mut fiber = FiberData::new(FiberState::New);
            fiber.saved = spec
                .env
                .into_iter()
                .flat_map(|ty| slots_of(spec, ty, env))
                .collect();
            let function = (*context).loads.function(entry).and_then(|function| {
                if (*context).fibers.count() >= limit as usize {
                    return Err(Error::new(
                        ErrorKind::Limit,
                        format!("there can be at most {limit} fibers"),
                    ));
                }
                Ok(core::ptr::from_ref(function))
            });
            let function =
                function.inspect_err(|_| release::truncate(context, &raw mut fiber.saved, 0))?;
            (*function).pin();
            fiber.entries = alloc::vec![Parked::Start(function)];
            Ok((*context).fibers.add(fiber))
        }
    }

    /// Leaves the fiber in `arguments`.
    #[inline(never)]
    pub unsafe fn spawn_for_row(
        context: *mut Context,
        entry: Entry,
        first: u64,
        second: u64,
    ) -> Status {
        unsafe {
            Self::answer(
                context,
                Self::spawn(context, entry, [first, second]).map(Word::to_bits),
            )
        }
    }

    /// Leaves the answer in `arguments`.
    #[inline(never)]
    pub unsafe fn is_finished(context: *mut Context, fiber: Fiber) -> Status {
        unsafe {
            let state = (*context).fibers.get(fiber).map(|fiber| (*fiber).state);
            Self::answer(
                context,
                state
                    .map(|state| matches!(state, FiberState::Finished | FiberState::Failed).into()),
            )
        }
    }

    unsafe fn answer(context: *mut Context, result: Result<u64, Error>) -> Status {
        unsafe {
            match result {
                Ok(bits) => (*context).arguments[0] = bits,
                Err(error) => return Self::fail(context, error),
            }
        }
        Status::Done
    }

    /// The slots of the running call's extra arguments.
    pub(super) unsafe fn varargs<'a>(context: *const Context) -> &'a [Slot] {
        unsafe {
            let Some(found) = walk::innermost(context) else {
                return &[];
            };
            // Only a call that the driver began has any.
            let is_launched =
                found.entry.is_some() || found.call.slots == (*context).calls.launched;
            let fiber = &*found.fiber;
            let activation = &*(*context).calls.activation;
            let first = if found.fiber == activation.fiber {
                activation.entries
            } else {
                0
            };
            match fiber.entries[first.min(found.entries_beneath)..found.entries_beneath] {
                [.., Parked::Varargs { start, slots }] if is_launched => {
                    &fiber.saved[start as usize..][..slots as usize]
                }
                _ => &[],
            }
        }
    }

    #[inline(never)]
    pub unsafe fn vararg_count(context: *const Context) -> u32 {
        unsafe {
            let spec = (*context).spec();
            (Self::varargs(context).len() / spec.variadic.map_or(1, |ty| spec.slot_count(ty)))
                as u32
        }
    }

    /// A clone of an extra argument, or the default past the last.
    #[inline(never)]
    pub unsafe fn vararg(context: *mut Context, index: u32) -> (u64, u64) {
        unsafe {
            let spec = (*context).spec();
            let ty = spec.variadic.expect("the macro has checked");
            let value = Self::varargs(context)
                .chunks(spec.slot_count(ty))
                .nth(index as usize);
            let words = value.map_or(default_words(spec, ty), |slots| {
                [slots[0].bits, slots[slots.len() - 1].bits]
            });
            release::clone_value(context, ty, words).into()
        }
    }

    /// Makes the extras clones of the extra arguments from the one at `first` on.
    #[inline(never)]
    pub unsafe fn spread_varargs(context: *mut Context, first: u32) {
        unsafe {
            release::drop_extras(context);
            let spec = (*context).spec();
            let ty = spec.variadic.expect("the macro has checked");
            for slots in Self::varargs(context)
                .chunks(spec.slot_count(ty))
                .skip(first as usize)
            {
                let words =
                    release::clone_value(context, ty, [slots[0].bits, slots[slots.len() - 1].bits]);
                (*context).extras.extend(slots_of(spec, ty, words));
                (*context).surplus += 1;
            }
        }
    }
}
